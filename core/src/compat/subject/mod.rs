//! An inventory arranged for judging: what must load, what is one choice among several, and what is the same twice.

mod shape;

use std::collections::{BTreeMap, HashMap};

pub(crate) use shape::{BundleShape, Content, EntryShape, Object, Pattern, Role, Shape};

use super::Loader;
use super::replay::Trial;
use crate::inventory::{Binary, Bundle, CodeObject, FileKind, Inventory};
use crate::problem::Problem;
use crate::words::file_name;

pub(crate) struct Subject<'a> {
    /// What sentences call the input.
    pub(crate) name: String,
    pub(crate) inventory: &'a Inventory,
    /// Each distinct pattern once.
    pub(crate) patterns: Vec<Pattern>,
    /// In the order of the input.
    pub(crate) parts: Vec<Part<'a>>,
}

/// A library's bundles, or a set of code objects that are alternatives.
pub(crate) struct Part<'a> {
    pub(crate) path: String,
    pub(crate) pattern: usize,
    /// For each shape of the pattern, the things that have it.
    pub(crate) pieces: Vec<Vec<Piece<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Bundle(&'a Bundle),
    Object(&'a CodeObject),
    /// A file that began as GPU code and could not be read.
    Broken(&'a Problem),
    /// A bundle that a log describes.
    Described,
}

impl<'a> Piece<'a> {
    /// The code object that a loader ends up with when it chooses `entry`.
    fn object(self, entry: Option<usize>) -> Option<&'a CodeObject> {
        match self {
            Self::Bundle(bundle) => bundle.entries.get(entry?)?.code_object(),
            Self::Object(object) => Some(object),
            Self::Broken(_) | Self::Described => None,
        }
    }

    fn shape(self, loader: Loader) -> Shape {
        let mut shape = match self {
            Self::Bundle(bundle) => bundle.into(),
            Self::Object(object) => Shape::Bare(object.into()),
            Self::Broken(problem) => Shape::Bare(problem.kind.into()),
            Self::Described => Shape::Bare(Content::Unread),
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
        let mut builder = Builder::default();
        let mut loose = Vec::new();
        for binary in inventory.binaries() {
            let (path, soname) = (binary.path.as_str(), hip_soname(binary));
            let bundles = binary.bundles.iter().map(Piece::Bundle);
            let objects = binary.code_objects.iter().map(Piece::Object);
            let standalone = matches!(binary.kind, FileKind::CodeObject | FileKind::Bundle);
            let loader = if binary.kind.is_host_code() { Loader::Hip } else { Loader::HipModule };
            builder.add(path, Role::Required, loader, soname, bundles);
            if standalone {
                loose.extend(objects.map(|object| (path, object)));
            } else {
                builder.add(path, Role::Alternatives, Loader::Hsa, soname, objects);
            }
        }
        let folder = common_folder(loose.iter().map(|&(path, _)| path));
        builder.add(folder, Role::Alternatives, Loader::HipModule, None, loose.iter().map(|&(_, object)| object));

        // Among other code a broken file is only a problem; alone, it is the thing to judge.
        if let ([binary], [], [problem, ..]) = (inventory.binaries(), &builder.parts[..], inventory.problems()) {
            builder.add(&binary.path, Role::Required, Loader::HipModule, None, [Piece::Broken(problem)]);
        }
        let patterns: BTreeMap<usize, Pattern> =
            builder.patterns.into_iter().map(|(pattern, index)| (index, pattern)).collect();
        Self { name: name(inventory), inventory, patterns: patterns.into_values().collect(), parts: builder.parts }
    }

    /// A fat binary that is known only by description.
    pub(crate) fn of_shape(name: &str, shape: Shape, inventory: &'a Inventory) -> Self {
        let pattern = Pattern { role: Role::Required, loader: Loader::Hip, hip_soname: None, shapes: vec![shape] };
        let part = Part { path: name.to_owned(), pattern: 0, pieces: vec![vec![Piece::Described]] };
        Self { name: name.to_owned(), inventory, patterns: vec![pattern], parts: vec![part] }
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

#[derive(Default)]
struct Builder<'a> {
    patterns: HashMap<Pattern, usize>,
    parts: Vec<Part<'a>>,
}

impl<'a> Builder<'a> {
    fn add(
        &mut self,
        path: &str,
        role: Role,
        loader: Loader,
        hip_soname: Option<u32>,
        all: impl IntoIterator<Item = Piece<'a>>,
    ) {
        let (mut shapes, mut pieces, mut places) = (Vec::new(), Vec::<Vec<_>>::new(), HashMap::new());
        for piece in all {
            let place = *places.entry(piece.shape(loader)).or_insert_with_key(|shape| {
                shapes.push(shape.clone());
                pieces.push(Vec::new());
                shapes.len() - 1
            });
            pieces[place].push(piece);
        }
        if !shapes.is_empty() {
            let next = self.patterns.len();
            let pattern = *self.patterns.entry(Pattern { role, loader, hip_soname, shapes }).or_insert(next);
            self.parts.push(Part { path: path.to_owned(), pattern, pieces });
        }
    }
}

fn hip_soname(binary: &Binary) -> Option<u32> {
    binary.needs.iter().find_map(|name| name.strip_prefix("libamdhip64.so.")?.split('.').next()?.parse().ok())
}

fn name(inventory: &Inventory) -> String {
    let binaries = inventory.binaries().iter().map(|binary| binary.path.as_str());
    let others = inventory.other_files().iter().map(|file| file.path.as_str());
    let problems = inventory.problems().iter().map(|problem| problem.path.as_str());
    match file_name(common_folder(binaries.chain(others).chain(problems))) {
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
