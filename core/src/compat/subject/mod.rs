//! An inventory arranged for judging: what must load, what is one choice among several, and what is the same twice.

mod arrange;
mod caveats;
mod kpack;
mod linking;
mod platform;
mod runtime;
mod shape;
mod siblings;

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

pub(crate) use kpack::KpackShape;
pub(crate) use linking::{Absence, LinkProblem, Linking, OutsideLibrary, Shared};
pub(crate) use platform::OtherLoader;
pub(crate) use shape::{BundleShape, Content, EntryShape, Object, Pattern, Role, Shape};
pub(crate) use siblings::{Build, Fit};

use words::{count, file_name, number};

use super::replay::Trial;
use super::{Loader, Note};
use crate::inventory::{Bundle, CodeObject, FileKind, Inventory};
use crate::problem::Problem;
use crate::registry::TargetId;

pub(crate) struct Subject<'a> {
    /// What sentences call the input.
    pub(crate) name: String,
    /// `2 of 3 files`, if a filter has left some out.
    pub(crate) selection: Option<String>,
    pub(crate) inventory: &'a Inventory,
    /// Each distinct pattern once.
    pub(crate) patterns: Vec<Pattern>,
    /// In the order of the input.
    pub(crate) parts: Vec<Part<'a>>,
    /// The indexes of the parts that are a choice among code objects.
    pub(crate) alternatives: Vec<usize>,
    /// The patterns that no library has, so that they cannot be opened after HIP has started.
    pub(crate) only_in_programs: BTreeSet<usize>,
    pub(crate) linking: Linking<'a>,
    pub(crate) other_loaders: platform::OtherLoaders<'a>,
    /// The release of the runtime that the input brings with it, if it does and says which.
    pub(crate) shipped_release: Option<String>,
    /// Warnings that hold whatever the GPU.
    pub(crate) caveats: Vec<Note>,
}

/// A library's bundles, or a set of code objects that are alternatives.
pub(crate) struct Part<'a> {
    pub(crate) path: String,
    pub(crate) pattern: usize,
    /// For each shape of the pattern, the things that have it.
    pub(crate) pieces: Vec<Vec<Piece<'a>>>,
}

#[derive(Clone)]
pub(crate) enum Piece<'a> {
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

impl<'a> Piece<'a> {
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
        let builds = siblings::builds(whole);
        let arrangement = arrange::arrange(judged, &builds);
        let linking = Linking::of(judged, whole, &builds, &arrangement.parts);
        let selection = selection(judged, whole);
        let name = selection.as_ref().map_or_else(|| name(whole), |selection| format!("{} ({selection})", name(whole)));
        let shipped_release = runtime::shipped_release(whole);
        Self { selection, linking, shipped_release, ..Self::arranged(name, judged, arrangement) }
    }

    /// A fat binary that is known only by description.
    pub(crate) fn of_shape(name: &str, shape: Shape, inventory: &'a Inventory) -> Self {
        let mut arrangement = arrange::Arrangement::default();
        arrangement.add(name, Pattern::new(Role::Required, Loader::Hip), vec![Piece::Described(shape)]);
        Self::arranged(name.to_owned(), inventory, arrangement)
    }

    fn arranged(name: String, inventory: &'a Inventory, arrangement: arrange::Arrangement<'a>) -> Self {
        let (patterns, parts): (Vec<Pattern>, _) = (arrangement.patterns.into_iter().collect(), arrangement.parts);
        let is_a_choice = |part: &usize| patterns[parts[*part].pattern].role == Role::Alternatives;
        Self {
            name,
            selection: None,
            inventory,
            alternatives: (0..parts.len()).filter(is_a_choice).collect(),
            only_in_programs: only_in_programs(inventory, &parts),
            linking: Linking::default(),
            other_loaders: platform::other_loaders(inventory, &parts),
            shipped_release: None,
            caveats: caveats::caveats(inventory),
            patterns,
            parts,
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

    /// The code objects that load in a trial of this subject's own shapes.
    pub(crate) fn loaded_objects(&self, trial: &Trial) -> Vec<&'a CodeObject> {
        let of_part = |part: &Part<'a>| {
            let loaded = trial.patterns[part.pattern].loads.iter().filter(|(_, load)| load.refusal.is_none());
            loaded
                .flat_map(|(shape, load)| part.pieces[*shape].iter().filter_map(|piece| piece.object(load.entry)))
                .collect::<Vec<_>>()
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// The HIP that the input's links call for, or the newest if its files differ.
    pub(crate) fn hip_soname(&self) -> Option<u32> {
        let linked = self.linking.outside.iter().filter_map(|need| need.what.hip_sonames.as_ref()?.last().copied());
        let newest = || self.patterns.iter().filter_map(|pattern| pattern.hip_soname).chain(linked).max();
        self.linking.common_hip_soname().or_else(newest)
    }

    /// Whether the input is a single bundle or code object.
    pub(crate) fn is_one_piece(&self) -> bool {
        self.parts.iter().flat_map(|part| &part.pieces).map(Vec::len).sum::<usize>() == 1
    }
}

fn only_in_programs(inventory: &Inventory, parts: &[Part<'_>]) -> BTreeSet<usize> {
    let programs = inventory.binaries().iter().filter(|binary| binary.kind == FileKind::Program);
    let programs: HashSet<&str> = programs.map(|binary| binary.path.as_str()).collect();
    let patterns = |of_programs: bool| -> BTreeSet<usize> {
        let wanted = parts.iter().filter(|part| programs.contains(part.path.as_str()) == of_programs);
        wanted.map(|part| part.pattern).collect()
    };
    &patterns(true) - &patterns(false)
}

/// As [`Subject::selection`].
fn selection(judged: &Inventory, whole: &Inventory) -> Option<String> {
    let files = |inventory: &Inventory| inventory.file_paths().collect::<HashSet<_>>().len();
    let counts = (!std::ptr::eq(judged, whole)).then(|| (files(judged), files(whole)));
    counts
        .filter(|(kept, all)| kept < all)
        .map(|(kept, all)| format!("{} of {}", number(kept as u64), count(all, "file")))
}

fn name(inventory: &Inventory) -> String {
    // A member stands for its package: that is what the user gave.
    let given = |path: &'_ str| path.find('!').unwrap_or(path.len());
    let paths = inventory.file_paths().filter(|path| !inventory.was_found(path));
    match file_name(common_folder(paths.map(|path| &path[..given(path)]))) {
        "" | "." | ".." | "-" => "The input".to_owned(),
        name => name.to_owned(),
    }
}

/// The one path, or else the deepest folder or package that holds them all.
fn common_folder<'a>(paths: impl Iterator<Item = &'a str>) -> &'a str {
    let separators = ['/', '\\', '!'];
    let holds = |folder: &str, path: &str| {
        path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(separators))
    };
    let common = paths.reduce(|mut folder, path| {
        while !folder.is_empty() && !holds(folder, path) {
            folder = &folder[..folder.rfind(separators).unwrap_or(0)];
        }
        folder
    });
    common.filter(|folder| !folder.is_empty()).unwrap_or(".")
}
