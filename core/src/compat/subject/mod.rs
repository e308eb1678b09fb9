//! An inventory arranged for judging.
//!
//! A [`Loadable`] is one thing that a loader is handed: a bundle or a code object. A [`Group`] is the loadables whose
//! outcomes add up to one answer, such as a library's bundles. Thousands of either look the same to a loader, so each
//! is reduced to its [`Shape`] or its [`GroupShape`], and only the distinct ones are replayed.

mod arrange;
mod caveats;
mod kpack;
mod linking;
mod platform;
mod runtime;
mod shape;
mod siblings;
mod tensile;

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

pub(crate) use kpack::KpackShape;
pub(crate) use linking::{Absence, Affected, LinkProblem, Linking, OutsideLibrary};
pub(crate) use platform::OtherLoader;
pub(super) use runtime::shipped_release;
pub(crate) use shape::{BundleShape, Content, EntryShape, GroupShape, Object, Role, Shape};
pub(crate) use siblings::{Fit, SiblingBuild};

use words::{count, number};

use super::replay::Trial;
use super::{Loader, Note};
use crate::file_path::FilePath;
use crate::inventory::{Bundle, CodeObject, FileKind, Inventory};
use crate::problem::Problem;
use crate::registry::TargetId;

pub(crate) struct Subject<'a> {
    /// What sentences call the input.
    pub(crate) name: String,
    /// `2 of 3 files`, if a filter has left some out.
    pub(crate) selection: Option<String>,
    pub(crate) inventory: &'a Inventory,
    /// Each distinct one once.
    pub(crate) group_shapes: Vec<GroupShape>,
    /// In the order of the input.
    pub(crate) groups: Vec<Group<'a>>,
    /// The indexes of the groups that are a choice among code objects.
    pub(crate) alternatives: Vec<usize>,
    /// The group shapes that no library has, so that they cannot be opened after HIP has started.
    pub(crate) only_in_programs: BTreeSet<usize>,
    pub(crate) linking: Linking<'a>,
    pub(crate) other_loaders: platform::OtherLoaders<'a>,
    /// The release of the runtime that the input brings with it, if it does and says which.
    pub(crate) shipped_release: Option<String>,
    /// Warnings that hold whatever the GPU.
    pub(crate) caveats: Vec<Note>,
}

/// A library's bundles, or a set of code objects that are alternatives.
pub(crate) struct Group<'a> {
    pub(crate) path: FilePath,
    /// An index into [`Subject::group_shapes`].
    pub(crate) group_shape: usize,
    /// For each shape in that, the loadables that have it.
    pub(crate) loadables: Vec<Vec<Loadable<'a>>>,
}

#[derive(Clone)]
pub(crate) enum Loadable<'a> {
    Bundle(&'a Bundle),
    Object(&'a CodeObject),
    /// A file that began as GPU code and could not be read.
    Broken(&'a Problem),
    /// A bundle that a log describes.
    Described(Shape),
    /// A bundle that is kept in kpack archives, with the code object for each of its offers.
    Kpack(Rc<(KpackShape, Vec<Option<&'a CodeObject>>)>),
    /// Something for a linker, and the target that it is for if it says.
    Input(Option<&'a TargetId>),
}

impl<'a> Loadable<'a> {
    /// The code object that a loader ends up with when it chooses `entry`.
    pub(crate) fn object(&self, entry: Option<usize>) -> Option<&'a CodeObject> {
        match self {
            Self::Bundle(bundle) => bundle.entries.get(entry?)?.code_object(),
            Self::Object(object) => Some(object),
            Self::Kpack(kpack) => *kpack.1.get(entry?)?,
            Self::Broken(_) | Self::Described(_) | Self::Input(_) => None,
        }
    }

    fn shape(&self, loader: Loader) -> Shape {
        let mut shape = match self {
            Self::Bundle(bundle) => (*bundle).into(),
            Self::Object(object) => Shape::Bare((*object).into()),
            Self::Broken(problem) => Shape::Bare(problem.kind.into()),
            Self::Described(shape) => shape.clone(),
            Self::Kpack(kpack) => Shape::Kpack(kpack.0.clone()),
            Self::Input(target) => Shape::Input(target.cloned()),
        };
        // A library that is cut short does not load "in part": what the whole one would do is simply not known.
        let cut =
            shape.contents_mut().into_iter().filter(|content| loader == Loader::Hip && **content == Content::Truncated);
        cut.for_each(|content| *content = Content::Unread);
        shape
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn of(inventory: &'a Inventory) -> Self {
        Self::of_selection(inventory, inventory)
    }

    /// `judged` is what a filter has left of `whole`. The rest still supplies libraries and a runtime.
    pub(crate) fn of_selection(judged: &'a Inventory, whole: &'a Inventory) -> Self {
        let top = whole.holding_folder();
        let builds = siblings::builds(whole, &top);
        let arrangement = arrange::arrange(judged, &top, &builds);
        let linking = Linking::of(judged, whole, &builds, &arrangement.groups);
        let selection = selection(judged, whole);
        let name = selection.as_ref().map_or_else(|| name(whole), |selection| format!("{} ({selection})", name(whole)));
        let shipped_release = runtime::shipped_release(whole);
        Self { selection, linking, shipped_release, ..Self::arranged(name, judged, arrangement) }
    }

    /// A fat binary that is known only by description.
    pub(crate) fn of_shape(name: &str, shape: Shape, inventory: &'a Inventory) -> Self {
        let mut arrangement = arrange::Arrangement::default();
        arrangement.add(&name.into(), GroupShape::new(Role::Required, Loader::Hip), vec![Loadable::Described(shape)]);
        Self::arranged(name.to_owned(), inventory, arrangement)
    }

    fn arranged(name: String, inventory: &'a Inventory, arrangement: arrange::Arrangement<'a>) -> Self {
        let (group_shapes, groups): (Vec<GroupShape>, _) =
            (arrangement.group_shapes.into_iter().collect(), arrangement.groups);
        let is_a_choice = |group: &usize| group_shapes[groups[*group].group_shape].role == Role::Alternatives;
        Self {
            name,
            selection: None,
            inventory,
            alternatives: (0..groups.len()).filter(is_a_choice).collect(),
            only_in_programs: only_in_programs(inventory, &groups),
            linking: Linking::default(),
            other_loaders: platform::other_loaders(inventory, &groups),
            shipped_release: None,
            caveats: caveats::caveats(inventory),
            group_shapes,
            groups,
        }
    }

    /// What the input is, in a sentence.
    pub(crate) fn summary(&self) -> String {
        let message = self.inventory.summary().message;
        match &self.selection {
            Some(selection) => format!("{message} The filter left {selection}."),
            None => message,
        }
    }

    /// Whether all of its GPU code that is linked into anything is in Windows binaries.
    pub(crate) fn is_for_windows(&self) -> bool {
        let mut kinds = self.inventory.binaries().iter().map(|binary| binary.kind).filter(|kind| kind.is_host_code());
        kinds.next() == Some(FileKind::Windows) && kinds.all(|kind| kind == FileKind::Windows)
    }

    /// Those that have GPU code or link ROCm.
    pub(crate) fn linux_binaries(&self) -> impl Iterator<Item = &'a FilePath> {
        let with_code = self.inventory.host_files().filter(|file| file.has_gpu_code).map(|file| file.path);
        with_code.chain(self.linking.outside.iter().flat_map(|need| need.files.iter().copied()))
    }

    /// The code objects that load in a trial of this subject's own shapes.
    pub(crate) fn loaded_objects(&self, trial: &Trial) -> Vec<&'a CodeObject> {
        let of_group = |group: &Group<'a>| {
            let loaded = trial.group_shapes[group.group_shape].loads.iter().filter(|(_, load)| load.refusal.is_none());
            loaded
                .flat_map(|(shape, load)| {
                    group.loadables[*shape].iter().filter_map(|loadable| loadable.object(load.entry))
                })
                .collect::<Vec<_>>()
        };
        self.groups.iter().flat_map(of_group).collect()
    }

    /// The HIP that the input's links call for, or the newest if its files differ.
    pub(crate) fn hip_soname(&self) -> Option<u32> {
        let linked = self.linking.outside.iter().filter_map(|need| need.what.hip_sonames.as_ref()?.last().copied());
        let newest = || self.group_shapes.iter().filter_map(|group_shape| group_shape.hip_soname).chain(linked).max();
        self.linking.common_hip_soname().or_else(newest)
    }

    /// Whether the input is a single bundle or code object.
    pub(crate) fn is_one_loadable(&self) -> bool {
        self.groups.iter().flat_map(|group| &group.loadables).map(Vec::len).sum::<usize>() == 1
    }
}

fn only_in_programs(inventory: &Inventory, groups: &[Group<'_>]) -> BTreeSet<usize> {
    let programs = inventory.binaries().iter().filter(|binary| binary.kind == FileKind::Program);
    let programs: HashSet<&FilePath> = programs.map(|binary| &binary.path).collect();
    let group_shapes = |of_programs: bool| -> BTreeSet<usize> {
        let wanted = groups.iter().filter(|group| programs.contains(&group.path) == of_programs);
        wanted.map(|group| group.group_shape).collect()
    };
    &group_shapes(true) - &group_shapes(false)
}

/// As [`Subject::selection`].
pub(super) fn selection(judged: &Inventory, whole: &Inventory) -> Option<String> {
    let files = |inventory: &Inventory| inventory.file_paths().collect::<HashSet<_>>().len();
    let counts = (!std::ptr::eq(judged, whole)).then(|| (files(judged), files(whole)));
    counts
        .filter(|(kept, all)| kept < all)
        .map(|(kept, all)| format!("{} of {}", number(kept as u64), count(all, "file")))
}

fn name(inventory: &Inventory) -> String {
    match inventory.given_path().file_name() {
        "" | "." | ".." | "-" => "The input".to_owned(),
        name => name.to_owned(),
    }
}
