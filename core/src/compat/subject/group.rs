//! The things that a loader is handed, and the groups that they fall into.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::{Content, GroupShape, KpackShape, Shape};
use crate::compat::Loader;
use crate::compat::replay::{Cause, Trial};
use crate::file_path::FilePath;
use crate::inventory::{Bundle, CodeObject, TritonKernel};
use crate::problem::Problem;
use crate::registry::TargetId;

/// A library's bundles, or a set of code objects that are alternatives.
#[derive(Clone)]
pub(crate) struct Group<'a> {
    pub(crate) path: FilePath,
    /// Those that hold its code, or that use it.
    pub(crate) files: Vec<&'a FilePath>,
    /// An index into [`Subject::group_shapes`](super::Subject::group_shapes).
    pub(crate) group_shape: usize,
    /// For each shape in that, the loadables that have it.
    pub(crate) loadables: Rc<[Vec<Loadable<'a>>]>,
}

impl<'a> Group<'a> {
    /// See [`Subject::loaded_objects`](super::Subject::loaded_objects).
    pub(crate) fn loaded_objects(&self, trial: &Trial) -> impl Iterator<Item = &'a CodeObject> {
        let loads = trial.group_shapes[self.group_shape].loads.iter();
        let loaded = loads
            .filter(|(_, load)| load.refusal.as_ref().is_none_or(|it| matches!(it.cause, Cause::LdsTooLarge { .. })));
        loaded
            .flat_map(|(shape, load)| self.loadables[*shape].iter().filter_map(|loadable| loadable.object(load.entry)))
    }
}

#[derive(Clone)]
pub(crate) enum Loadable<'a> {
    Bundle(&'a Bundle),
    Object(&'a CodeObject),
    /// A code object that has Triton's JSON beside it.
    Triton(&'a CodeObject, &'a TritonKernel, &'a FilePath),
    /// A file that began as GPU code and could not be read.
    Broken(&'a Problem),
    /// A bundle that a log describes.
    Described(Shape),
    /// A bundle that is kept in kpack archives, with the code object for each of its offers.
    Kpack(Rc<(KpackShape, Vec<Option<&'a CodeObject>>)>),
    /// Something for a linker, and the target that it is for if it says.
    Input(Option<&'a TargetId>),
    /// Code that is compiled later, is in ROCm's libraries, or is missing.
    Elsewhere,
}

impl<'a> Loadable<'a> {
    /// The code object that a loader ends up with when it chooses `entry`.
    pub(crate) fn object(&self, entry: Option<usize>) -> Option<&'a CodeObject> {
        match self {
            Self::Bundle(bundle) => bundle.entries.get(entry?)?.code_object(),
            Self::Object(object) | Self::Triton(object, ..) => Some(object),
            Self::Kpack(kpack) => *kpack.1.get(entry?)?,
            Self::Broken(_) | Self::Described(_) | Self::Input(_) | Self::Elsewhere => None,
        }
    }

    fn shape(&self, loader: Loader) -> Shape {
        let mut shape = match self {
            Self::Bundle(bundle) => (*bundle).into(),
            Self::Object(object) | Self::Triton(object, ..) => Shape::Bare((*object).into()),
            Self::Broken(problem) => Shape::Bare(problem.kind.into()),
            Self::Described(shape) => shape.clone(),
            Self::Kpack(kpack) => Shape::Kpack(kpack.0.clone()),
            Self::Input(target) => Shape::Input(target.cloned()),
            Self::Elsewhere => Shape::Elsewhere,
        };
        if let (Self::Triton(_, kernel, _), Shape::Bare(Content::Object(object))) = (self, &mut shape) {
            object.launch_lds = kernel.shared;
        }
        // A library that is cut short does not load "in part": what the whole one would do is simply not known.
        let cut =
            shape.contents_mut().into_iter().filter(|content| loader == Loader::Hip && **content == Content::Truncated);
        cut.for_each(|content| *content = Content::Unread);
        shape
    }
}

#[derive(Default)]
pub(super) struct Arrangement<'a> {
    pub(super) group_shapes: IndexSet<GroupShape>,
    pub(super) groups: Vec<Group<'a>>,
}

impl<'a> Arrangement<'a> {
    /// Fills in the shapes of `group_shape`. With no loadables, there is no group.
    pub(super) fn add(
        &mut self,
        path: &FilePath,
        files: Vec<&'a FilePath>,
        mut group_shape: GroupShape,
        all: Vec<Loadable<'a>>,
    ) {
        let mut by_shape: IndexMap<Shape, Vec<Loadable<'a>>> = IndexMap::new();
        for loadable in all {
            by_shape.entry(loadable.shape(group_shape.loader)).or_default().push(loadable);
        }
        if by_shape.is_empty() {
            return;
        }
        let (shapes, loadables): (_, Vec<_>) = by_shape.into_iter().unzip();
        group_shape.shapes = shapes;
        let (index, _) = self.group_shapes.insert_full(group_shape);
        self.groups.push(Group { path: path.clone(), files, group_shape: index, loadables: loadables.into() });
    }

    /// Adds a group of another arrangement.
    pub(super) fn copy(&mut self, group: &Group<'a>, group_shape: &GroupShape) {
        let (group_shape, _) = self.group_shapes.insert_full(group_shape.clone());
        self.groups.push(Group { group_shape, ..group.clone() });
    }
}
