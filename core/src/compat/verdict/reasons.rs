//! Why an outcome is not a plain yes, and where in the input the trouble is.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use words::{count, list, number, short_list};

use super::Case;
use super::wording::Wording;
use crate::compat::Code;
use crate::compat::concerns::Concern;
use crate::compat::replay::{Cause, Trial};
use crate::compat::subject::{Loadable, Role};
use crate::compat::{Note, Outcome, StepKind};
use crate::file_path::FilePath;
use crate::inventory::FileKind;
use crate::problem::Problem;
use crate::release::Table;

/// A package can fail in as many ways as it has libraries.
pub(super) const REASONS_LISTED: usize = 12;
const PROBLEMS_LISTED: usize = 3;

impl Case<'_> {
    pub(super) fn reasons(&self, trial: &Trial) -> Vec<Note> {
        let wording = self.wording(trial);
        let mut reasons = Vec::new();
        if self.outcome == Outcome::NoGpuCode {
            reasons.push(Note::new(Code::NoGpuCode, self.subject.summary()));
        }
        if self.outcome == Outcome::Depends {
            reasons.extend(self.judgement.deciding_facts().iter().map(|fact| wording.fact(fact)));
        }
        reasons.extend(self.concern_notes(|concern| concern.is_fatal()));
        reasons.extend(self.refusals(trial));
        if self.is_in_doubt() {
            reasons.extend(self.concern_notes(|concern| !concern.is_fatal()));
        }

        reasons.extend(self.also_no_code(trial));
        let missing = self.missing_tables(trial);
        if let (Some((target, _)), tables) = (missing.first(), missing.iter().map(|(_, table)| table.title())) {
            let rocm = self.scenario.release.title();
            reasons.push(Note::new(
                Code::MissingFromTables,
                format!("In {rocm}, {target} is missing from {}.", list(tables, "and")),
            ));
        }
        reasons.extend(self.unread());
        reasons
    }

    fn unread(&self) -> Vec<Note> {
        let inventory = self.subject.inventory;
        let is_pointer = |path: &FilePath| {
            inventory.other_files().iter().any(|file| file.kind == FileKind::GitLfsPointer && file.path == *path)
        };
        let note = |Problem { path, offset, message, .. }: &Problem| match is_pointer(path) {
            true => Note::new(Code::GitLfsPointer, format!("{}: {message}", path.file_name())),
            false => Note::new(Code::Unread, format!("{}, at byte {}: {message}", path.file_name(), number(*offset))),
        };
        let bears_on_this_gpu = |problem: &&Problem| !problem.is_confined || self.outcome == Outcome::Unknown;
        let problems: Vec<&Problem> = inventory.problems().iter().filter(bears_on_this_gpu).collect();
        let (listed, rest) = problems.split_at(problems.len().min(PROBLEMS_LISTED));
        let more = (!rest.is_empty()).then(|| format!("{} could not be read either.", count(rest.len(), "more place")));
        listed.iter().copied().map(note).chain(more.map(|message| Note::new(Code::Unread, message))).collect()
    }

    /// One for each distinct cause, with the files that it strikes.
    fn refusals(&self, trial: &Trial) -> Vec<Note> {
        let wording = self.wording(trial);
        // Bundles that lack the GPU share one reason, whatever else each of them has.
        let offered = trial.refusals().flat_map(|refusal| match &refusal.cause {
            Cause::NoCode { offered } => offered.clone(),
            _ => Vec::new(),
        });
        let no_code = Cause::NoCode { offered: offered.collect() };
        let mut struck: IndexMap<String, (Note, IndexMap<usize, usize>)> = IndexMap::new();
        for (group_shape, shape, load) in trial.loads() {
            let Some(refusal) = load.refusal.as_ref().filter(|refusal| !self.has_its_own_reason(&refusal.cause)) else {
                continue;
            };
            let cause = if matches!(refusal.cause, Cause::NoCode { .. }) { &no_code } else { &refusal.cause };
            let note = wording.cause(cause, trial.group_shapes[group_shape].loader);
            let (_, groups) = struck.entry(note.message.clone()).or_insert((note, IndexMap::new()));
            for (index, group) in
                self.subject.groups.iter().enumerate().filter(|(_, group)| group.group_shape == group_shape)
            {
                *groups.entry(index).or_default() += group.loadables[shape].len();
            }
        }

        let is_everywhere = struck.len() == 1 && trial.outcome != Outcome::Partial && self.subject.groups.len() == 1;
        let has_found_code = self.subject.groups.iter().any(|group| self.subject.inventory.was_found(&group.path));
        let needs_no_place = (is_everywhere || self.subject.is_one_loadable()) && !has_found_code;
        let place = |(&index, &loadables): (&usize, &usize)| {
            let (group, loads) =
                (&self.subject.groups[index], &trial.group_shapes[self.subject.groups[index].group_shape].loads);
            let all: usize = loads.iter().map(|(shape, _)| group.loadables[*shape].len()).sum();
            let noun = if matches!(group.loadables[0][0], Loadable::Bundle(_) | Loadable::Kpack(_)) {
                "bundle"
            } else {
                "code object"
            };
            // Tensile's folders are all called "library".
            let is_store = matches!(self.scenario.group_shapes[group.group_shape].role, Role::Tensile { .. });
            let name = group.path.last_names(if is_store { 2 } else { 1 });
            if loadables < all {
                format!("{name} ({} of {})", number(loadables as u64), count(all, noun))
            } else {
                name.to_owned()
            }
        };
        let located = |(note, groups): (Note, IndexMap<usize, usize>)| {
            if needs_no_place {
                return note;
            }
            let places: IndexSet<String> = groups.iter().map(place).collect();
            Note { message: format!("{}: {}", short_list(places, 4), note.message), ..note }
        };
        struck.into_values().take(REASONS_LISTED).map(located).collect()
    }

    fn has_its_own_reason(&self, cause: &Cause) -> bool {
        match cause {
            Cause::NeedsOtherHip { .. } => {
                self.concerns.iter().any(|concern| matches!(concern, Concern::NeedsOtherRelease(_)))
            }
            _ => *cause == Cause::Unread,
        }
    }

    /// A load that stops before it looks at the code would otherwise hide that there is none for this GPU.
    fn also_no_code(&self, trial: &Trial) -> Option<Note> {
        let (group_shape, _, load) = trial.decisive()?;
        let real = self.scenario.real(self.scenario.gpu);
        let shapes = &self.scenario.group_shapes[group_shape].shapes;
        let offered: Vec<_> = shapes.iter().flat_map(|shape| shape.targets(self.scenario.registry)).collect();
        let has_code =
            offered.iter().any(|code| code.processor == real.name || Some(&code.processor) == real.generic.as_ref());
        let stops_early = load.refusal.as_ref()?.step < StepKind::Entry;
        let wording = Wording { agent: None, ..self.wording(trial) };
        (stops_early && !has_code && !offered.is_empty() && !self.scenario.input_is_incomplete)
            .then(|| wording.cause(&Cause::NoCode { offered }, trial.group_shapes[group_shape].loader))
    }

    /// The first target that this GPU needs and the release lacks, with every table that it is missing from.
    pub(super) fn missing_tables(&self, trial: &Trial) -> Vec<(String, Table)> {
        let (registry, tables) = (self.scenario.registry, &self.scenario.release.tables);
        let gpu =
            trial.agent.as_ref().map_or(&self.scenario.real(self.scenario.gpu).name, |agent| &agent.isa.processor);
        let generic = registry.named(gpu).and_then(|processor| processor.generic.as_ref());
        let offered = |group_shape: usize, shape: usize| -> BTreeSet<String> {
            self.scenario.group_shapes[group_shape].shapes[shape]
                .targets(registry)
                .into_iter()
                .map(|target| target.processor)
                .collect()
        };
        let needed = trial.loads().find_map(|(group_shape, shape, load)| match &load.refusal.as_ref()?.cause {
            Cause::GpuUnknownToRocr { presented } | Cause::GpuUnknownToHip { presented } => Some(presented.clone()),
            Cause::GenericNotSought { generic } => Some(generic.clone()),
            Cause::TargetUnknownToRelease { target } => Some(target.processor.clone()),
            Cause::VersionNotRead { .. } | Cause::OtherProcessor { .. } => {
                generic.filter(|generic| offered(group_shape, shape).contains(*generic)).cloned()
            }
            _ => None,
        });
        let Some(target) = needed.and_then(|name| registry.named(&name)) else { return Vec::new() };
        let lacks = |table: &Table| match table {
            Table::GenericVersions => target.is_generic() && !tables.has(*table, &target.name),
            Table::HipGenericMap => generic == Some(&target.name) && !tables.has(*table, gpu),
            _ => !tables.has(*table, &target.name),
        };
        Table::ALL.into_iter().filter(lacks).map(|table| (target.name.clone(), table)).collect()
    }
}
