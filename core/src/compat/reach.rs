//! What each GPU loads of an input, file by file, and what it would load without one of the targets.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ptr;

use indexmap::{IndexMap, IndexSet};

use super::replay::{Judgement, Scenario};
use super::subject::{Content, Fit, Group, GroupShape, Role, Shape, Subject};
use super::{Outcome, ParsedQuestion, surveyed_gpus};
use crate::file_path::FilePath;
use crate::inventory::{Binary, CodeObject, Inventory};
use crate::machine::Machine;
use crate::registry::{Registry, TargetId};
use crate::release::{self, Release};

pub(crate) struct Reach<'a> {
    subject: Subject<'a>,
    question: ParsedQuestion,
    /// Each release, with the indexes of the group shapes that it judges.
    releases: Vec<(Release, Vec<usize>)>,
    /// Indexes into the inventory's binaries.
    file_at: HashMap<&'a FilePath, usize>,
    file_of: HashMap<*const CodeObject, usize>,
    /// The question names no GPU.
    pub(crate) is_survey: bool,
}

/// How an input fares on one GPU.
pub(crate) struct Reached<'a> {
    pub(crate) gpu: TargetId,
    pub(crate) outcome: Outcome,
    /// One for each of the inventory's binaries.
    pub(crate) files: Vec<FileOutcome>,
    /// What loads, in any way that the unstated facts could be. An object may come up twice.
    pub(crate) objects: Vec<&'a CodeObject>,
}

/// How some files fare on one GPU.
#[derive(Clone, Copy)]
pub(crate) struct FileOutcome {
    /// `NoGpuCode` for a file that is an alternative which this GPU does not take.
    pub(crate) outcome: Outcome,
    /// Of the bundles that must all load.
    loaded: usize,
    refused: usize,
}

impl<'a> Reach<'a> {
    /// Over the question's GPUs or, if it names none, over every current one and those that `builds` have code for.
    pub(crate) fn of(inventory: &'a Inventory, builds: &[&Inventory], question: &ParsedQuestion) -> Self {
        let mut question = question.clone();
        let is_survey = question.machines.is_empty();
        if is_survey {
            let gpus: IndexSet<TargetId> = builds.iter().flat_map(|build| survey(build, &question.registry)).collect();
            question.machines = gpus.into_iter().map(Machine::with_one).collect();
        }
        let files = || inventory.binaries().iter().enumerate();
        let objects = |(file, binary): (usize, &'a Binary)| {
            binary.all_code_objects().map(move |object| (ptr::from_ref(object), file))
        };
        let subject = Subject::of(inventory);
        Self {
            releases: releases_by_group_shape(&subject, &question),
            file_at: files().map(|(file, binary)| (&binary.path, file)).collect(),
            file_of: files().flat_map(objects).collect(),
            subject,
            question,
            is_survey,
        }
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.question.registry
    }

    /// What it is judged by, as a sentence names them.
    pub(crate) fn release_titles(&self) -> Vec<String> {
        self.releases.iter().map(|(release, _)| release.title()).collect()
    }

    /// The files that a program loads whole, of which no GPU loads anything.
    pub(crate) fn idle_files(&self, reached: &[Reached<'_>]) -> Vec<&'a FilePath> {
        let is_required = |group: &&Group<'_>| self.subject.group_shapes[group.group_shape].role == Role::Required;
        let files = self.subject.groups.iter().filter(is_required).filter_map(|group| self.file_at.get(&group.path));
        let idle = files.filter(|&&file| reached.iter().all(|gpu| gpu.files[file].outcome == Outcome::Fails));
        idle.map(|&file| &self.subject.inventory.binaries()[file].path).collect()
    }

    /// The files that the dynamic linker cannot load: damaged ones, those that lack a library, here or in the release
    /// that was given, and all that link them.
    pub(crate) fn unlinkable_files(&self) -> impl Iterator<Item = usize> {
        let unlinkable = self.subject.linking.unlinkable(self.question.release.as_ref());
        let files = self.subject.inventory.binaries().iter().enumerate();
        files.filter(move |(_, file)| unlinkable.contains(&file.path)).map(|(index, _)| index)
    }

    /// Each GPU in turn, were the input to lack the code of `dropped`.
    pub(crate) fn on_each_gpu(&self, dropped: Option<&TargetId>) -> Vec<Reached<'a>> {
        let files = self.subject.inventory.binaries();
        let linker_inputs_alone = |gpu: &TargetId| Reached {
            gpu: gpu.clone(),
            outcome: Outcome::NoGpuCode,
            files: files.iter().map(|file| self.as_linker_input(file, gpu, dropped)).collect(),
            objects: Vec::new(),
        };
        let gpus = self.question.gpus();
        let mut all: Vec<Reached<'a>> = gpus.map(|gpu| linker_inputs_alone(&gpu.target)).collect();

        for (release, indexes) in &self.releases {
            let group_shapes: Vec<GroupShape> =
                indexes.iter().map(|&index| self.group_shape_without(index, dropped)).collect();
            let place_of = |group: &Group<'_>| indexes.binary_search(&group.group_shape).ok();
            let groups: Vec<_> =
                self.subject.groups.iter().filter_map(|group| Some((group, place_of(group)?))).collect();
            for (scenario, reached) in self.question.scenarios(&self.subject, release).into_iter().zip(&mut all) {
                let judgement = Scenario { group_shapes: Cow::Borrowed(&group_shapes), ..scenario }.judge();
                reached.outcome = Outcome::of_all([reached.outcome, judgement.outcome]);
                groups.iter().for_each(|&(group, place)| self.add_group(reached, group, &judgement, place, dropped));
            }
        }
        all
    }

    /// `place` is that of the group's shape among those that were judged.
    fn add_group(
        &self,
        reached: &mut Reached<'a>,
        group: &Group<'a>,
        judgement: &Judgement,
        place: usize,
        dropped: Option<&TargetId>,
    ) {
        let (group_shape, first) = (&self.subject.group_shapes[group.group_shape], reached.objects.len());
        let loads = judgement.trials().flat_map(|trial| &trial.group_shapes[place].loads);
        let chosen: IndexSet<_> =
            loads.filter(|(_, load)| load.refusal.is_none()).map(|(shape, load)| (*shape, load.entry)).collect();
        for &(shape, entry) in &chosen {
            let entry = entry.and_then(|entry| self.entry_before_dropping(&group_shape.shapes[shape], entry, dropped));
            reached.objects.extend(group.loadables[shape].iter().filter_map(|loadable| loadable.object(entry)));
        }

        let mut fared = FileOutcome::of(judgement.outcome_of(place));
        if group_shape.role == Role::Required {
            let loading: HashSet<usize> = chosen.iter().map(|&(shape, _)| shape).collect();
            fared.loaded = loading.iter().map(|&shape| group.loadables[shape].len()).sum();
            fared.refused = group.loadables.iter().map(Vec::len).sum::<usize>() - fared.loaded;
        }
        if let Some(&file) = self.file_at.get(&group.path) {
            reached.files[file].add(fared);
            return;
        }
        // A set of files, of which those that were taken load.
        let taken = FileOutcome::of(if fared.outcome == Outcome::Depends { Outcome::Depends } else { Outcome::Loads });
        for &object in &reached.objects[first..] {
            reached.files[self.file_of[&ptr::from_ref(object)]].add(taken);
        }
    }

    /// Nothing loads what is not yet linked. It covers a GPU or it does not.
    fn as_linker_input(&self, file: &Binary, gpu: &TargetId, dropped: Option<&TargetId>) -> FileOutcome {
        let unlinked = file.code_objects.iter().filter(|object| !object.linked).map(|object| &object.target);
        let mut targets = unlinked.chain(file.modules.iter().filter_map(|module| module.target.as_ref()));
        let covers = |target: &TargetId| {
            let generic = self.registry().named(&gpu.processor).and_then(|processor| processor.generic.as_ref());
            Some(target) != dropped && (target.processor == gpu.processor || Some(&target.processor) == generic)
        };
        FileOutcome::of(if targets.any(covers) { Outcome::Depends } else { Outcome::NoGpuCode })
    }

    fn group_shape_without(&self, index: usize, dropped: Option<&TargetId>) -> GroupShape {
        let mut group_shape = self.subject.group_shapes[index].clone();
        let is_dropped = |content: &Content| self.is_code_for(content, dropped);
        for shape in &mut group_shape.shapes {
            match shape {
                Shape::Bundle(bundle) => bundle.entries.retain(|entry| !is_dropped(&entry.content)),
                Shape::Kpack(kpack) => kpack.offers.retain(|offer| !is_dropped(&offer.content)),
                Shape::Bare(content) if is_dropped(content) => *content = Content::Empty,
                Shape::Input(Some(own)) if Some(&*own) == dropped => *own = TargetId::plain(""),
                Shape::Bare(_) | Shape::Input(_) | Shape::Elsewhere => {}
            }
        }
        group_shape
    }

    fn entry_before_dropping(&self, shape: &Shape, entry: usize, dropped: Option<&TargetId>) -> Option<usize> {
        let is_dropped = |index: usize| shape.content(Some(index)).is_some_and(|it| self.is_code_for(it, dropped));
        (0..).filter(|&index| !is_dropped(index)).nth(entry)
    }

    fn is_code_for(&self, content: &Content, target: Option<&TargetId>) -> bool {
        content
            .object()
            .zip(target)
            .is_some_and(|(object, target)| object.header.shown_target(self.registry()) == *target)
    }
}

impl Reached<'_> {
    /// Takes a file as failing, whatever its GPU code would do.
    pub(crate) fn refuse(&mut self, file: usize) {
        self.files[file] = FileOutcome::of(Outcome::Fails);
        self.outcome = if self.has_any() { Outcome::Partial } else { Outcome::Fails };
    }

    /// Whether any of the input loads, or may.
    pub(crate) fn has_any(&self) -> bool {
        self.files.iter().any(|file| file.has_any())
    }
}

impl FileOutcome {
    pub(crate) fn of(outcome: Outcome) -> Self {
        Self { outcome, loaded: 0, refused: 0 }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.outcome = Outcome::of_all([self.outcome, other.outcome]);
        self.loaded += other.loaded;
        self.refused += other.refused;
    }

    pub(crate) fn has_any(self) -> bool {
        matches!(self.outcome, Outcome::Loads | Outcome::Depends | Outcome::Partial)
    }

    /// What cannot be judged is not known to be worse.
    pub(crate) fn is_worse_than(self, before: Self) -> bool {
        match (before.outcome, self.outcome) {
            (Outcome::Partial, Outcome::Partial) => self.loaded < before.loaded && self.refused > before.refused,
            (_, Outcome::Fails | Outcome::NoGpuCode) => before.has_any(),
            (Outcome::Loads, Outcome::Depends | Outcome::Partial) | (Outcome::Depends, Outcome::Partial) => true,
            _ => false,
        }
    }
}

/// A survey leaves XNACK off, and would find no use for code that needs it, so such GPUs are added.
fn survey(inventory: &Inventory, registry: &Registry) -> Vec<TargetId> {
    let current = surveyed_gpus(&Subject::of(inventory), registry).into_iter();
    let is_a_gpu = |target: &TargetId| registry.named(&target.processor).is_some_and(|known| !known.is_generic());
    let with_xnack = inventory.summary().targets.into_keys().filter(|target| target.xnack == Some(true));
    current.chain(with_xnack.filter(is_a_gpu).map(|target| TargetId { sramecc: None, ..target })).collect()
}

/// With no release given or shipped, each library is judged by the one that it was built for.
fn releases_by_group_shape(subject: &Subject<'_>, question: &ParsedQuestion) -> Vec<(Release, Vec<usize>)> {
    let (usual, builds) = question.releases_for(subject);
    let is_settled = question.release.is_some() || question.shipped_release(subject).is_some();
    let own = |group_shape: &GroupShape| match (&group_shape.build, group_shape.hip_soname) {
        _ if is_settled => None,
        (Some(build), _) => builds.iter().find(|release| build.fit(release) == Fit::Exact).cloned(),
        (None, Some(soname)) if soname != usual.rules.hip.soname => {
            Some(release::for_soname(&question.releases, Some(soname)))
        }
        (None, _) => None,
    };
    let mut releases = IndexMap::<String, (Release, Vec<usize>)>::new();
    for (index, group_shape) in subject.group_shapes.iter().enumerate() {
        let release = own(group_shape).unwrap_or_else(|| usual.clone());
        releases.entry(release.name.clone()).or_insert((release, Vec::new())).1.push(index);
    }
    releases.into_values().collect()
}
