//! An inventory arranged for judging.
//!
//! A [`Loadable`] is one thing that a loader is handed: a bundle or a code object. A [`Group`] is the loadables whose
//! outcomes add up to one answer, such as a library's bundles. Thousands of either look the same to a loader, so each
//! is reduced to its [`Shape`] or its [`GroupShape`], and only the distinct ones are replayed.

mod arrange;
mod caveats;
mod compilers;
mod group;
mod installed;
mod kpack;
mod linking;
mod openmp;
mod owners;
mod per_gpu;
mod platform;
mod runtime;
mod shape;
mod siblings;
mod tensile;

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

pub(crate) use group::{Group, Loadable};
pub(crate) use installed::InstalledPackage;
pub(crate) use kpack::KpackShape;
pub(crate) use linking::{Absence, Affected, LinkProblem, Linking, OutsideLibrary};
pub(crate) use openmp::OpenMpProgram;
pub(crate) use owners::{Owner, Owners};
pub(crate) use platform::ShippedRocr;
pub(super) use runtime::shipped_release;
pub(crate) use shape::{BundleShape, Content, EntryShape, GroupShape, Object, Role, Shape};
pub(crate) use siblings::{Fit, SiblingBuild};
pub(crate) use tensile::KernelFiles;

use words::{count, number};

use self::arrange::Layout;
use self::group::Arrangement;
use super::replay::Trial;
use super::{Loader, Note};
use crate::file_path::FilePath;
use crate::inventory::{Binary, CodeObject, FileKind, Inventory, OtherFile};
use crate::machine::Os;
use crate::problem::Problem;
use crate::release::{Compiler, Release};

pub(crate) struct Subject<'a> {
    /// What sentences call the input.
    pub(crate) name: String,
    /// `2 of 3 files`, if a filter has left some out.
    pub(crate) selection: Option<String>,
    /// It is neither one package of the input, nor what a filter has left.
    pub(crate) is_whole_input: bool,
    /// All of the input, even where the subject is one package of it.
    pub(crate) inventory: &'a Inventory,
    /// Those of the subject's own files.
    pub(crate) problems: Vec<&'a Problem>,
    /// Each distinct one once.
    pub(crate) group_shapes: Vec<GroupShape>,
    pub(crate) groups: Vec<Group<'a>>,
    /// The indexes of the groups that are a choice among loose code objects.
    pub(crate) alternatives: Vec<usize>,
    /// The group shapes that no library has, so that they cannot be opened after HIP has started.
    pub(crate) only_in_programs: BTreeSet<usize>,
    pub(crate) linking: Linking<'a>,
    pub(crate) outside_dlls: platform::OutsideDlls<'a>,
    pub(crate) owners: Rc<Owners<'a>>,
    /// The files that are built for NVIDIA's GPUs.
    pub(crate) cuda_files: Vec<&'a FilePath>,
    /// The release of the runtime that the input brings with it, if it does and says which.
    pub(crate) shipped_release: Option<String>,
    pub(crate) shipped_rocr: Option<ShippedRocr<'a>>,
    /// The HIP to judge by if no release is given: the one that its links call for.
    pub(crate) hip_soname: Option<u32>,
    /// If no release is given, it is judged on the release of each of these.
    pub(crate) builds: Vec<SiblingBuild>,
    /// Warnings that hold whatever the GPU.
    pub(crate) caveats: Vec<Note>,
    /// Some kernel of the input is a stub, on some GPU.
    pub(crate) has_stubs: bool,
}

impl<'a> Subject<'a> {
    pub(crate) fn of(inventory: &'a Inventory) -> Self {
        Self::of_selection(inventory, inventory)
    }

    /// `judged` is what a filter has left of `whole`. The rest still supplies libraries and a runtime.
    pub(crate) fn of_selection(judged: &'a Inventory, whole: &'a Inventory) -> Self {
        let layout = Layout::of(whole);
        let arrangement = arrange::arrange(judged, &layout);
        let linking = Linking::of(judged, whole, &layout, &arrangement.groups);
        let selection = selection(judged, whole);
        let name = selection.as_ref().map_or_else(|| name(whole), |selection| format!("{} ({selection})", name(whole)));
        Self {
            is_whole_input: selection.is_none(),
            selection,
            problems: judged.problems().iter().collect(),
            cuda_files: platform::cuda_files(judged, whole, &layout.owners),
            owners: layout.owners.into(),
            shipped_release: runtime::shipped_release(whole),
            shipped_rocr: platform::shipped_rocr(whole, |_| true),
            caveats: caveats::caveats(judged),
            ..Self::arranged(name, judged, arrangement, linking)
        }
    }

    /// A program may open OpenCL by name, and then only the question can tell that it builds kernels from source.
    pub(crate) fn assume_opencl_source(&mut self) {
        let is_source = |file: &&OtherFile| file.kind.is_host_code() || file.path.as_str().ends_with(".cl");
        let file = self.inventory.other_files().iter().find(is_source);
        let Some(file) = file.filter(|_| self.groups.is_empty()) else { return };
        let (mut arrangement, role) = (Arrangement::default(), Role::Compiled(Compiler::OpenCl));
        let group_shape =
            GroupShape { system: platform::system_of(file.kind), ..GroupShape::new(role, Loader::OpenCl) };
        arrangement.add(&file.path, vec![&file.path], group_shape, vec![Loadable::Elsewhere]);
        (self.group_shapes, self.groups) = (arrangement.group_shapes.into_iter().collect(), arrangement.groups);
    }

    /// A fat binary that is known only by description.
    pub(crate) fn of_shape(name: &str, shape: Shape, inventory: &'a Inventory) -> Self {
        let (mut arrangement, group_shape) = (Arrangement::default(), GroupShape::new(Role::Required, Loader::Hip));
        arrangement.add(&name.into(), Vec::new(), group_shape, vec![Loadable::Described(shape)]);
        Self::arranged(name.to_owned(), inventory, arrangement, Linking::default())
    }

    /// HIP itself, with no program.
    pub(crate) fn of_runtime(inventory: &'a Inventory) -> Self {
        let (mut arrangement, group_shape) = (Arrangement::default(), GroupShape::new(Role::Runtime, Loader::Hip));
        arrangement.add(&"HIP".into(), Vec::new(), group_shape, vec![Loadable::Elsewhere]);
        Self::arranged("HIP".to_owned(), inventory, arrangement, Linking::default())
    }

    fn arranged(name: String, inventory: &'a Inventory, arrangement: Arrangement<'a>, linking: Linking<'a>) -> Self {
        let (group_shapes, groups): (Vec<GroupShape>, _) =
            (arrangement.group_shapes.into_iter().collect(), arrangement.groups);
        let is_a_choice = |group: &usize| group_shapes[groups[*group].group_shape].role == Role::Alternatives;
        Self {
            name,
            selection: None,
            is_whole_input: false,
            inventory,
            problems: Vec::new(),
            alternatives: (0..groups.len()).filter(is_a_choice).collect(),
            only_in_programs: only_in_programs(inventory, &groups),
            outside_dlls: platform::outside_dlls(inventory, &groups),
            owners: Rc::default(),
            cuda_files: Vec::new(),
            shipped_release: None,
            shipped_rocr: None,
            hip_soname: hip_soname(&linking, &group_shapes),
            builds: group_shapes.iter().filter_map(|group_shape| group_shape.build.clone()).collect(),
            caveats: Vec::new(),
            has_stubs: inventory
                .binaries()
                .iter()
                .flat_map(Binary::all_code_objects)
                .any(|it| it.stub_kernels.is_some()),
            linking,
            group_shapes,
            groups,
        }
    }

    /// Whether its user got it ready-made, as a package or an app, and so is unlikely to compile it.
    pub(crate) fn is_prebuilt(&self) -> bool {
        let is_installed = |path: &FilePath| self.owners.of_file(path).is_some();
        let is_packed = |path: &FilePath| !arrange::archive_of(path).is_empty();
        let given = self.inventory.host_files().filter(|file| !self.inventory.was_found(file.path));
        let is_app = || given.filter(|file| file.kind != FileKind::Object).nth(1).is_some();
        self.groups.iter().flat_map(|group| &group.files).any(|path| is_installed(path) || is_packed(path)) || is_app()
    }

    /// Whether a release has all that it links, and suits its compilers.
    pub(crate) fn can_use(&self, release: &Release) -> bool {
        let suits = |group_shape: &GroupShape| match &group_shape.role {
            Role::Compiled(compiler) => compiler.works_with(release),
            _ => true,
        };
        let mut needs = self.linking.outside.iter().filter(|need| need.build.is_none());
        needs.all(|need| need.what.comes_with(release)) && self.group_shapes.iter().all(suits)
    }

    /// What the input is, in a sentence.
    pub(crate) fn summary(&self) -> String {
        let message = self.inventory.summary().message;
        match &self.selection {
            Some(selection) => format!("{message} The filter left {selection}."),
            None => message,
        }
    }

    /// Whether it has binaries for that system that use the GPU. A wheel's name tells too.
    pub(crate) fn is_built_for(&self, system: Os) -> bool {
        let by_other_signs = match system {
            Os::Linux | Os::Wsl => !self.linking.outside.is_empty(),
            Os::Windows => self.inventory.given_path().as_str().ends_with("-win_amd64.whl"),
        };
        by_other_signs || self.group_shapes.iter().any(|group_shape| group_shape.system == Some(system.programs()))
    }

    /// The code objects that load in a trial of this subject's own shapes, or would if Triton let them.
    pub(crate) fn loaded_objects(&self, trial: &Trial) -> Vec<&'a CodeObject> {
        self.groups.iter().flat_map(|group| group.loaded_objects(trial)).collect()
    }

    /// Whether the input is a single bundle or code object.
    pub(crate) fn is_one_loadable(&self) -> bool {
        self.groups.iter().flat_map(|group| &*group.loadables).map(Vec::len).sum::<usize>() == 1
    }
}

/// The one that the links call for, or the newest if they differ.
fn hip_soname(linking: &Linking<'_>, group_shapes: &[GroupShape]) -> Option<u32> {
    let linked = linking.outside.iter().filter_map(|need| need.what.hip_sonames.as_ref()?.last().copied());
    let newest = || group_shapes.iter().filter_map(|group_shape| group_shape.hip_soname).chain(linked).max();
    linking.common_hip_soname().or_else(newest)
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
