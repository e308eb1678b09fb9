//! An inventory arranged for judging: what must load, what is one choice among several, and what is the same twice.

mod arrange;
mod caveats;
mod kpack;
mod shape;
mod siblings;

use std::rc::Rc;

pub(crate) use kpack::KpackShape;
pub(crate) use shape::{BundleShape, Content, EntryShape, Object, Pattern, Role, Shape};
pub(crate) use siblings::{Build, Fit};

use super::replay::Trial;
use super::{Loader, Note};
use crate::inventory::{Bundle, CodeObject, Inventory};
use crate::problem::Problem;
use crate::registry::TargetId;
use crate::words::file_name;

pub(crate) struct Subject<'a> {
    /// What sentences call the input.
    pub(crate) name: String,
    pub(crate) inventory: &'a Inventory,
    /// Each distinct pattern once.
    pub(crate) patterns: Vec<Pattern>,
    /// In the order of the input.
    pub(crate) parts: Vec<Part<'a>>,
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
        Self::arranged(name(inventory), inventory, arrange::arrange(inventory))
    }

    /// A fat binary that is known only by description.
    pub(crate) fn of_shape(name: &str, shape: Shape, inventory: &'a Inventory) -> Self {
        let mut arrangement = arrange::Arrangement::default();
        arrangement.add(name, Pattern::new(Role::Required, Loader::Hip), vec![Piece::Described(shape)]);
        Self::arranged(name.to_owned(), inventory, arrangement)
    }

    fn arranged(name: String, inventory: &'a Inventory, arrangement: arrange::Arrangement<'a>) -> Self {
        let (patterns, parts) = (arrangement.patterns.into_iter().collect(), arrangement.parts);
        Self { name, inventory, patterns, parts, caveats: caveats::caveats(inventory) }
    }

    /// The release of the runtime that the input brings with it, if it does and says which.
    pub(crate) fn shipped_release(&self) -> Option<String> {
        caveats::shipped_release(self.inventory)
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

    /// The HIP that the input links, or the newest if its files differ.
    pub(crate) fn hip_soname(&self) -> Option<u32> {
        self.patterns.iter().filter_map(|pattern| pattern.hip_soname).max()
    }

    /// Whether the input is a single bundle or code object.
    pub(crate) fn is_one_piece(&self) -> bool {
        self.parts.iter().flat_map(|part| &part.pieces).map(Vec::len).sum::<usize>() == 1
    }
}

fn name(inventory: &Inventory) -> String {
    // A member stands for its package: that is what the user gave.
    let given = |path: &'_ str| path.find('!').unwrap_or(path.len());
    let binaries = inventory.binaries().iter().map(|binary| binary.path.as_str());
    let others = inventory.other_files().iter().map(|file| file.path.as_str());
    let problems = inventory.problems().iter().map(|problem| problem.path.as_str());
    match file_name(common_folder(binaries.chain(others).chain(problems).map(|path| &path[..given(path)]))) {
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
