//! What some GPUs load, on every release that could be meant, and so what may go.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ptr;

use words::{list, pattern, short_list};

use super::{BundleEdit, ContentEdit, Edit, Edits, FileEdit, NewBundle, out_of_reach};
use crate::compat::ParsedQuestion;
use crate::compat::concerns::Assessment;
use crate::compat::replay::{Scenario, Trial};
use crate::compat::subject::{Loadable, Role, Shape, Subject};
use crate::file_path::FilePath;
use crate::inventory::{Binary, Bundle, CodeObject, Entry, FileKind, Inventory, Payload};
use crate::machine::environment::XNACK;
use crate::question_error::QuestionError;
use crate::registry::{EntryId, Registry, TargetId};
use crate::release::Release;

/// Those that clang writes. More releases read the first.
const COMPRESSED_VERSIONS: [u16; 2] = [2, 3];
const NOT_LOADED: &str = "these GPUs load none of it with this release, so there is no telling what it should keep";

impl ParsedQuestion {
    pub(crate) fn slim(&self, inventory: &Inventory, compress: bool) -> Result<Edits, QuestionError> {
        let judged = inventory.filtered(&self.filter)?;
        let mut whole = Subject::of_selection(&judged, inventory);
        let packages = whole.installed_packages();
        let subjects: Vec<&Subject<'_>> = [&whole].into_iter().chain(packages.iter().map(|it| &it.subject)).collect();

        let chosen = compress.then(|| self.compressed_version(&subjects));
        let compressed_version = chosen.clone().and_then(Result::ok);
        let mut needs = Needs { compressed_version, ..Needs::new(&self.registry) };
        needs.gpus.extend(self.gpus().map(|gpu| gpu.target.clone()));
        for subject in subjects {
            for release in self.possible_releases(subject) {
                for scenario in self.ways_to_run(subject, &release) {
                    let scenario = compressed_version.into_iter().fold(scenario, with_compression);
                    scenario.judge().trials().for_each(|trial| needs.add(subject, &scenario, trial));
                }
            }
        }
        let files = needs.edits(&whole);
        let files = with_emptied_packages(files, inventory).into_iter().map(|file| within_reach(file, inventory));
        Ok(Edits::new(files.collect(), chosen.and_then(Result::err).into_iter().collect(), inventory))
    }

    /// Where none was given or shipped, they are all possible.
    fn possible_releases(&self, subject: &Subject<'_>) -> Vec<Release> {
        let (release, of_its_major) = self.releases_for(subject);
        let is_open = self.release.is_none() && subject.shipped_release.is_none();
        let mut possible = if is_open { self.releases.to_vec() } else { of_its_major };
        // It may be one that has no rules of its own.
        possible.extend(Some(release).filter(|release| possible.iter().all(|it| it.name != release.name)));
        possible
    }

    /// Each GPU alone and among the others, and in both XNACK modes unless one was given.
    fn ways_to_run<'a>(&'a self, subject: &'a Subject<'_>, release: &'a Release) -> Vec<Scenario<'a>> {
        let mut ways = self.scenarios(subject, release);
        let all: Vec<_> = self.gpus().cloned().collect();
        let in_other_company = |(index, way): (usize, &Scenario<'a>)| {
            let (host, gpu) = if way.host.len() == 1 { (all.clone(), index) } else { (vec![all[index].clone()], 0) };
            Scenario { host: host.into(), gpu, ..way.clone() }
        };
        let others: Vec<_> = ways.iter().enumerate().filter(|_| all.len() > 1).map(in_other_company).collect();
        ways.extend(others);
        let with_xnack = |way: &Scenario<'a>| {
            let mut way = way.clone();
            way.env.set(XNACK, Some("1"));
            way
        };
        let may_have_it = |way: &&Scenario<'a>| way.env.get(XNACK).is_none() && way.real(way.gpu).xnack;
        let others: Vec<_> = ways.iter().filter(may_have_it).map(with_xnack).collect();
        [ways, others].concat()
    }

    /// One that no release does worse with. The error is a sentence that says which would.
    fn compressed_version(&self, subjects: &[&Subject<'_>]) -> Result<u16, String> {
        let harmed_by = |version: u16| -> Vec<String> {
            let is_harmed = |subject: &Subject<'_>, release: &Release| {
                self.scenarios(subject, release).into_iter().any(|scenario| {
                    let [before, after] = [scenario.clone(), with_compression(scenario, version)]
                        .map(|scenario| Assessment::of(subject, &scenario));
                    let is_worse = after.outcome.rank() < before.outcome.rank()
                        || after.judgement.outcome.rank() < before.judgement.outcome.rank()
                        || after.concerns.len() > before.concerns.len();
                    is_worse && !before.outcome.is_no()
                })
            };
            let harmed = subjects.iter().flat_map(|subject| {
                self.possible_releases(subject).into_iter().filter(|release| is_harmed(subject, release))
            });
            harmed.map(|release| release.name).collect::<indexmap::IndexSet<_>>().into_iter().collect()
        };
        let tried = COMPRESSED_VERSIONS.map(|version| (version, harmed_by(version)));
        tried.iter().find(|(_, harmed)| harmed.is_empty()).map(|&(version, _)| version).ok_or_else(|| {
            let names = short_list(&tried[0].1, 4);
            let advice = if self.release.is_none() { " Name the release that you use, if it is another." } else { "" };
            format!("Nothing is compressed, since ROCm {names} would not be sure to read that rightly.{advice}")
        })
    }
}

fn with_compression(mut scenario: Scenario<'_>, version: u16) -> Scenario<'_> {
    for shape in scenario.group_shapes.to_mut().iter_mut().flat_map(|group_shape| &mut group_shape.shapes) {
        if let Shape::Bundle(bundle) = shape {
            bundle.compressed_version.get_or_insert(version);
        }
    }
    scenario
}

/// What the GPUs were seen to load. Bundles and objects are known by their addresses in the inventory.
struct Needs<'a> {
    registry: &'a Registry,
    /// As they were named, and as an override presents them.
    gpus: HashSet<TargetId>,
    entries: HashMap<*const Bundle, BTreeSet<usize>>,
    objects: HashSet<*const CodeObject>,
    /// Those that the loaded code is for.
    processors: BTreeSet<String>,
    compressed_version: Option<u16>,
}

impl<'a> Needs<'a> {
    fn new(registry: &'a Registry) -> Self {
        let (gpus, entries, objects, processors) = Default::default();
        Self { registry, gpus, entries, objects, processors, compressed_version: None }
    }

    fn add(&mut self, subject: &Subject<'_>, scenario: &Scenario<'_>, trial: &Trial) {
        self.gpus.extend(trial.active_override(scenario).map(|(_, pretended)| TargetId::plain(&pretended.name)));
        for group in &subject.groups {
            let loads = trial.group_shapes[group.group_shape].loads.iter().filter(|(_, load)| load.refusal.is_none());
            for (loadable, entry) in
                loads.flat_map(|(shape, load)| group.loadables[*shape].iter().map(|loadable| (loadable, load.entry)))
            {
                if let Loadable::Bundle(bundle) = loadable {
                    self.entries.entry(*bundle).or_default().extend(entry);
                }
                if let Some(object) = loadable.object(entry).filter(|&object| self.objects.insert(object)) {
                    self.processors.insert(object.target.processor.clone());
                }
            }
        }
    }

    /// A program that opens files by name may want any that its GPU can run, and not only the best.
    fn may_want(&self, object: &CodeObject) -> bool {
        let Some(code) = self.registry.named(&object.target.processor) else { return true };
        let suits = |gpu: &TargetId| {
            let contradicts = object.target.named_features().any(|(feature, on)| gpu.get(feature) == Some(!on));
            !contradicts && self.registry.named(&gpu.processor).is_some_and(|gpu| gpu.runs_code_for(code))
        };
        self.objects.contains(&ptr::from_ref(object)) || self.gpus.iter().any(suits)
    }

    fn edits(&self, subject: &Subject<'_>) -> Vec<FileEdit> {
        let files_where = |is_wanted: &dyn Fn(&Role) -> bool| -> HashSet<&FilePath> {
            let groups = subject.groups.iter().filter(|it| is_wanted(&subject.group_shapes[it.group_shape].role));
            groups.flat_map(|group| group.files.iter().copied()).collect()
        };
        let per_gpu = files_where(&|role| matches!(role, Role::PerGpu { .. }));
        let (required, judged) = (files_where(&|role| *role == Role::Required), files_where(&|_| true));
        let is_spare = |binary: &Binary| {
            let is_found_by_name = match binary.kind {
                FileKind::CodeObject | FileKind::Bundle => !required.contains(&binary.path),
                FileKind::Kpack | FileKind::Aotriton => true,
                _ => per_gpu.contains(&binary.path),
            };
            let is_machine_code = |entry: &Entry| matches!(entry.payload, Payload::CodeObject(_) | Payload::Empty);
            is_found_by_name
                && binary.modules.is_empty()
                && binary.bundles.iter().flat_map(|bundle| &bundle.entries).all(is_machine_code)
                && binary.all_code_objects().next().is_some()
                && binary.all_code_objects().all(|object| object.linked && !self.may_want(object))
        };
        let of_binary = |binary: &Binary| match is_spare(binary) {
            true => {
                let targets = targets_of(binary.all_code_objects());
                Some(FileEdit::of(binary, Edit::Remove, format!("it is only for {targets}")))
            }
            false => self.with_fewer_entries(binary),
        };
        // ROCm's runtime has no vote, and its own few kernels stay.
        let binaries = subject.inventory.binaries().iter();
        let binaries = binaries.filter(|binary| judged.contains(&binary.path) || binary.kind == FileKind::Kpack);
        binaries.filter_map(of_binary).chain(self.spare_catalogues(subject.inventory)).collect()
    }

    fn with_fewer_entries(&self, binary: &Binary) -> Option<FileEdit> {
        let keep = |reason: &str| Some(FileEdit::of(binary, Edit::Keep, reason));
        let bundles: Vec<BundleEdit> = binary.bundles.iter().map(|bundle| self.of_bundle(bundle)).collect();
        let mut unbundled = binary.code_objects.iter().filter(|object| !self.may_want(object));
        let what_stays = match unbundled.next() {
            Some(_) if binary.kind.is_host_code() => Some("its code for other GPUs lies raw in its data"),
            Some(_) => Some("gfxfit does not take such a file apart"),
            None => None,
        };
        if bundles.iter().all(|bundle| bundle.new.is_none()) {
            let is_unused = |bundle: &Bundle| {
                !self.entries.contains_key(&ptr::from_ref(bundle))
                    && bundle.code_objects().any(|object| !self.may_want(object))
            };
            let unused = binary.bundles.iter().any(is_unused).then_some(NOT_LOADED);
            return keep(what_stays.or(unused)?);
        }
        let dropped = binary.bundles.iter().flat_map(|bundle| {
            let entries = bundle.entries.iter().enumerate().filter(|&(index, _)| !self.keeps(bundle, index));
            entries.map(|(_, entry)| entry_name(entry))
        });
        let dropped = short_list(dropped.collect::<indexmap::IndexSet<_>>(), 4);
        let is_packed = |bundle: &BundleEdit| {
            bundle.compression.is_none() && bundle.new.as_ref().is_some_and(|new| new.compressed_version.is_some())
        };
        let changes = [
            (!dropped.is_empty()).then(|| format!("loses its code for {dropped}")),
            bundles.iter().any(is_packed).then(|| "is compressed".to_owned()),
        ];
        let rest = what_stays.map(|_| ". Code that lies raw in its data stays").unwrap_or_default();
        let reason = format!("it {}{rest}", list(changes.into_iter().flatten(), "and"));
        match ContentEdit::of_bundles(binary, bundles) {
            Ok(edit) => Some(FileEdit::of(binary, Edit::Rewrite(edit), reason)),
            Err(why) => keep(why),
        }
    }

    fn of_bundle(&self, bundle: &Bundle) -> BundleEdit {
        let mut new = NewBundle::like(bundle);
        let kept = new.entries.into_iter().enumerate().filter(|&(index, _)| self.keeps(bundle, index));
        new.entries = kept.map(|(_, entry)| entry).collect();
        if self.entries.contains_key(&ptr::from_ref(bundle)) {
            new.compressed_version = new.compressed_version.or(self.compressed_version);
        }
        BundleEdit::new(bundle, new)
    }

    /// What is not understood stays, and so does all of a bundle that nothing was loaded from.
    fn keeps(&self, bundle: &Bundle, index: usize) -> bool {
        let entry = &bundle.entries[index];
        let is_understood = match &entry.payload {
            Payload::CodeObject(object) => self.registry.named(&object.target.processor).is_some(),
            Payload::Spirv => entry.is_amd(),
            _ => false,
        };
        !is_understood || self.entries.get(&ptr::from_ref(bundle)).is_none_or(|picked| picked.contains(&index))
    }

    /// Tensile's catalogues and MIOpen's databases have no code that tells whose they are, so their names do.
    fn spare_catalogues(&self, inventory: &Inventory) -> Vec<FileEdit> {
        let files = inventory.other_files().iter();
        let files = files.filter(|file| matches!(file.kind, FileKind::TensileCatalogue | FileKind::KernelDatabase));
        let spare = files.filter_map(|file| {
            // MIOpen adds the number of compute units with no gap, as in gfx90a68.kdb.
            let named = pattern!(r"gfx[0-9a-f]+").find(file.path.file_name())?.as_str();
            let mut needed = self.gpus.iter().map(|gpu| &gpu.processor).chain(&self.processors);
            let processor = self.registry.processors().iter().find(|it| named.starts_with(&it.name))?;
            let reason = format!("it is only for {}", processor.name);
            let is_needed = needed.any(|name| named.starts_with(name.trim_end_matches("-strict")));
            (!is_needed).then(|| FileEdit::new(&file.path, Some(file.size), Edit::Remove, reason))
        });
        spare.collect()
    }
}

fn entry_name(entry: &Entry) -> &str {
    entry.code_object().map_or_else(|| EntryId::split(&entry.id).target, |object| object.target.processor())
}

fn targets_of<'o>(objects: impl Iterator<Item = &'o CodeObject>) -> String {
    short_list(objects.map(|object| &object.target).collect::<BTreeSet<_>>(), 4)
}

/// A package that would lose all its files goes itself, as each of AOTriton's zips for other GPUs does.
fn with_emptied_packages(files: Vec<FileEdit>, inventory: &Inventory) -> Vec<FileEdit> {
    let removed: HashSet<&FilePath> = files.iter().filter(|it| it.edit == Edit::Remove).map(|it| &it.path).collect();
    let staying = inventory.file_paths().filter(|path| path.is_in_package() && !removed.contains(path));
    let staying: HashSet<FilePath> = staying.flat_map(FilePath::packages).collect();
    let mut seen = HashSet::new();
    let lifted = |file: FileEdit| {
        let emptied = file.path.packages().find(|package| !staying.contains(package));
        match emptied {
            Some(path) => seen.insert(path.clone()).then_some(FileEdit { path, size: None, ..file }),
            None => Some(file),
        }
    };
    files.into_iter().filter_map(lifted).collect()
}

fn within_reach(file: FileEdit, inventory: &Inventory) -> FileEdit {
    match out_of_reach(&file.path, inventory) {
        Some(why) => FileEdit { edit: Edit::Keep, reason: why.to_owned(), ..file },
        None => file,
    }
}
