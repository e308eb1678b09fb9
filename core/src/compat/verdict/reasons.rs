//! Why an outcome is not a plain yes, and where in the input the trouble is.

use std::collections::{BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};
use words::{count, list, number, short_list};

use super::Case;
use super::wording::Wording;
use crate::compat::Code;
use crate::compat::concerns::Concern;
use crate::compat::replay::{Cause, Instead, Trial};
use crate::compat::subject::{Group, Loadable};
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
            reasons.extend(self.cuda_build());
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
        reasons.extend(self.silent_fallback(trial));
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

    fn silent_fallback(&self, trial: &Trial) -> Option<Note> {
        let message = match trial.refusals().find_map(|refusal| refusal.instead)? {
            Instead::Cpu => {
                "The program then runs on the CPU, and prints nothing. OMP_TARGET_OFFLOAD=MANDATORY makes it stop instead."
            }
            Instead::AnotherGpu => "OpenMP leaves this GPU out of its devices without a word, and uses the others.",
        };
        let was_asked_for =
            trial.refusals().any(|it| matches!(it.cause, Cause::OffloadDisabled | Cause::NoDefaultDevice { .. }));
        let message = if was_asked_for { message.split_inclusive('.').next()? } else { message };
        Some(Note::new(Code::SilentFallback, message))
    }

    fn cuda_build(&self) -> Option<Note> {
        let (name, files) = (&self.subject.name, &self.subject.cuda_files);
        let files = Some(short_list(files.iter().map(|file| file.file_name()), 2)).filter(|_| !files.is_empty())?;
        let place = if files == *name { String::new() } else { format!(" ({files})") };
        Some(Note::new(Code::CudaBuild, format!("{name} is a CUDA build{place}, which cannot use an AMD GPU.")))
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
        let problems: Vec<&Problem> = self.subject.problems.iter().copied().filter(bears_on_this_gpu).collect();
        let (listed, rest) = problems.split_at(problems.len().min(PROBLEMS_LISTED));
        let more = (!rest.is_empty()).then(|| format!("{} could not be read either.", count(rest.len(), "more place")));
        listed.iter().copied().map(note).chain(more.map(|message| Note::new(Code::Unread, message))).collect()
    }

    /// One for each distinct cause, with the files that it strikes.
    fn refusals(&self, trial: &Trial) -> Vec<Note> {
        let mut struck: IndexMap<String, (Note, IndexSet<String>)> = IndexMap::new();
        let mut by_group_shape = HashMap::new();
        for group in &self.subject.groups {
            let tried = &trial.group_shapes[group.group_shape];
            let notes =
                by_group_shape.entry(group.group_shape).or_insert_with(|| self.notes_of(trial, group.group_shape));
            for (note, shapes) in notes.iter() {
                let (_, places) = struck.entry(note.message.clone()).or_insert((note.clone(), IndexSet::new()));
                places.insert(place(group, shapes, tried.loads.iter().map(|(shape, _)| shape)));
            }
        }
        let located = |(note, places): (Note, IndexSet<String>)| {
            if places.iter().all(|place| *place == self.subject.name || place == "-" || place == ".") {
                return note;
            }
            Note { message: format!("{}: {}", short_list(places, 4), note.message), ..note }
        };
        struck.into_values().take(REASONS_LISTED).map(located).collect()
    }

    /// Each distinct refusal in a group shape, with the shapes that meet it.
    fn notes_of(&self, trial: &Trial, group_shape: usize) -> Vec<(Note, Vec<usize>)> {
        let (wording, tried) = (self.wording(trial), &trial.group_shapes[group_shape]);
        let causes = || tried.loads.iter().filter_map(|(shape, load)| Some((*shape, &load.refusal.as_ref()?.cause)));
        // One file's bundles that lack the GPU share a reason, whatever else each of them has.
        let offered = causes().flat_map(|(_, cause)| match cause {
            Cause::NoCode { offered } => offered.clone(),
            _ => Vec::new(),
        });
        let no_code = Cause::NoCode { offered: offered.collect() };
        let mut notes: IndexMap<String, (Note, Vec<usize>)> = IndexMap::new();
        for (shape, cause) in causes().filter(|(_, cause)| !self.has_its_own_reason(cause)) {
            let note =
                wording.cause(if matches!(cause, Cause::NoCode { .. }) { &no_code } else { cause }, tried.loader);
            notes.entry(note.message.clone()).or_insert((note, Vec::new())).1.push(shape);
        }
        notes.into_values().collect()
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
        let refusal = load.refusal.as_ref().filter(|refusal| !matches!(refusal.cause, Cause::ForOtherSystem { .. }))?;
        let stops_early = refusal.step < StepKind::Entry;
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

/// A group's name, and how much of it is struck if that is not all that was tried.
fn place<'s>(group: &Group<'_>, struck: &'s [usize], tried: impl Iterator<Item = &'s usize>) -> String {
    let size = |shape: &usize| group.loadables[*shape].iter().filter(|it| !matches!(it, Loadable::Elsewhere)).count();
    let first = struck.first().map(|&shape| &group.loadables[shape][0]);
    let (struck, all): (usize, usize) = (struck.iter().map(size).sum(), tried.map(size).sum());
    if let Some(Loadable::Triton(.., path)) = first.filter(|_| struck == 1 && all > 1) {
        return path.last_names(2).to_owned();
    }
    let is_bundled = matches!(group.loadables[0][0], Loadable::Bundle(_) | Loadable::Kpack(_));
    let (name, all_of_them) = (short_name(&group.path), count(all, if is_bundled { "bundle" } else { "code object" }));
    if (1..all).contains(&struck) {
        format!("{name} ({} of {all_of_them})", number(struck as u64))
    } else {
        name.to_owned()
    }
}

/// Tensile's folders are all called "library", and Debian puts a version before that.
pub(super) fn short_name(path: &FilePath) -> &str {
    match path.file_name() {
        "library" if path.parent().file_name().starts_with(|first: char| first.is_ascii_digit()) => path.last_names(3),
        "library" => path.last_names(2),
        name => name,
    }
}
