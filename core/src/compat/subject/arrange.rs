//! Sorting an inventory's GPU code into groups.
//!
//! Code that is linked into a host binary is a group of that file's own. Files that a program opens by name, such as
//! `.hsaco` files, share a group with their neighbours, since the program takes only those for its GPU.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::tensile::{self, Catalogued};
use super::{Group, GroupShape, Loadable, Role, Shape, SiblingBuild, kpack, runtime};
use crate::compat::Loader;
use crate::file_path::FilePath;
use crate::inventory::{Binary, Bundle, FileKind, Inventory};
use crate::release::RocmLibrary;

#[derive(Default)]
pub(super) struct Arrangement<'a> {
    pub(super) group_shapes: IndexSet<GroupShape>,
    pub(super) groups: Vec<Group<'a>>,
}

impl<'a> Arrangement<'a> {
    /// Fills in the shapes of `group_shape`. With no loadables, there is no group.
    pub(super) fn add(&mut self, path: &FilePath, mut group_shape: GroupShape, all: Vec<Loadable<'a>>) {
        let mut by_shape: IndexMap<Shape, Vec<Loadable<'a>>> = IndexMap::new();
        for loadable in all {
            by_shape.entry(loadable.shape(group_shape.loader)).or_default().push(loadable);
        }
        if by_shape.is_empty() {
            return;
        }
        let (shapes, loadables) = by_shape.into_iter().unzip();
        group_shape.shapes = shapes;
        let (index, _) = self.group_shapes.insert_full(group_shape);
        self.groups.push(Group { path: path.clone(), group_shape: index, loadables });
    }
}

pub(super) fn arrange<'a>(
    inventory: &'a Inventory,
    top: &FilePath,
    builds: &HashMap<&FilePath, SiblingBuild>,
) -> Arrangement<'a> {
    // A runtime's own kernels have no vote beside a program's.
    let (of_runtime, mut judged): (Vec<&Binary>, Vec<&Binary>) =
        inventory.binaries().iter().partition(|binary| runtime::library_named(binary.path.file_name()).is_some());
    let has_program = judged.iter().any(|binary| binary.kind != FileKind::Bitcode);
    if !has_program {
        if let Some(hip) = given_hip(inventory) {
            // The question is then whether the runtime itself works on the GPU.
            let mut arrangement = Arrangement::default();
            arrangement.add(hip, GroupShape::new(Role::Runtime, Loader::Hip), vec![Loadable::Input(None)]);
            return arrangement;
        }
        judged.splice(..0, of_runtime.into_iter().filter(|binary| !inventory.was_found(&binary.path)));
    }

    let mut arrangement = Sorter::new(inventory, &judged, top, builds).sort(&judged);
    // Among other code a broken file is only a problem. Alone, it is the thing to judge.
    if let ([binary], [], [problem, ..]) = (&judged[..], &arrangement.groups[..], inventory.problems()) {
        let group_shape = GroupShape::new(Role::Required, Loader::HipModule);
        arrangement.add(&binary.path, group_shape, vec![Loadable::Broken(problem)]);
    }
    arrangement
}

fn given_hip(inventory: &Inventory) -> Option<&FilePath> {
    let is_hip = |path: &FilePath| runtime::library_named(path.file_name()).is_some_and(RocmLibrary::is_hip);
    inventory.file_paths().find(|path| is_hip(path) && !inventory.was_found(path))
}

/// A group that several files share. Each has the path of its package, or for Tensile of its folder.
#[derive(Clone, PartialEq, Eq, Hash)]
enum SharedGroup {
    Loose(FilePath),
    Aotriton(FilePath),
    LinkerInputs(FilePath),
    Tensile(FilePath),
}

struct Sorter<'a, 'b> {
    /// The folder that holds the input.
    top: &'b FilePath,
    builds: &'b HashMap<&'b FilePath, SiblingBuild>,
    tensile_folders: IndexMap<FilePath, Catalogued>,
    kpack_archives: Vec<&'a Binary>,
    /// The input is one file, so it is that file which must load.
    is_one_file: bool,
    arrangement: Arrangement<'a>,
    shared: IndexMap<SharedGroup, Vec<(&'a FilePath, Loadable<'a>)>>,
}

impl<'a, 'b> Sorter<'a, 'b> {
    fn new(
        inventory: &Inventory,
        binaries: &[&'a Binary],
        top: &'b FilePath,
        builds: &'b HashMap<&FilePath, SiblingBuild>,
    ) -> Self {
        let tensile_folders = tensile::folders(inventory, top);
        Self {
            top,
            builds,
            kpack_archives: binaries.iter().copied().filter(|binary| binary.kind == FileKind::Kpack).collect(),
            is_one_file: matches!(binaries, [only] if !only.path.is_in_package()) && tensile_folders.is_empty(),
            arrangement: Arrangement::default(),
            // A folder with catalogues is a group even if it has lost all its code.
            shared: tensile_folders.keys().map(|folder| (SharedGroup::Tensile(folder.clone()), Vec::new())).collect(),
            tensile_folders,
        }
    }

    fn sort(mut self, binaries: &[&'a Binary]) -> Arrangement<'a> {
        // An archive that a library points at is judged as that library's code.
        let claimed = binaries.iter().flat_map(|binary| kpack::archives_of(binary, &self.kpack_archives));
        let claimed: HashSet<&FilePath> = claimed.map(|archive| &archive.path).collect();
        for binary in binaries.iter().filter(|binary| !claimed.contains(&binary.path)) {
            self.add_file(binary);
        }
        self.add_shared_groups()
    }

    fn add_file(&mut self, binary: &'a Binary) {
        let neighbours = self.neighbours_of(binary);
        let linker_inputs = SharedGroup::LinkerInputs(package_of(&binary.path));
        let is_opened_by_name =
            matches!(binary.kind, FileKind::CodeObject | FileKind::Bundle | FileKind::Aotriton | FileKind::Kpack);
        let (mut required, mut raw) = (kpack::bundles_of(binary, &self.kpack_archives), Vec::new());

        for bundle in &binary.bundles {
            let is_for_one_gpu =
                || matches!(neighbours, SharedGroup::Tensile(_)) || self.is_named_for_gpu(binary, bundle);
            if is_opened_by_name && !self.is_one_file && is_for_one_gpu() {
                self.share(&neighbours, binary, Loadable::Bundle(bundle));
            } else {
                required.push(Loadable::Bundle(bundle));
            }
        }
        for object in &binary.code_objects {
            let is_the_whole_input = self.is_one_file && binary.kind == FileKind::CodeObject;
            if !object.linked && !is_the_whole_input {
                self.share(&linker_inputs, binary, Loadable::Input(Some(&object.target)));
            } else if is_opened_by_name {
                self.share(&neighbours, binary, Loadable::Object(object));
            } else {
                raw.push(Loadable::Object(object));
            }
        }
        for module in &binary.modules {
            self.share(&linker_inputs, binary, Loadable::Input(module.target.as_ref()));
        }

        let own = |role, loader| GroupShape {
            hip_soname: hip_soname(binary),
            build: self.builds.get(&binary.path).cloned(),
            ..GroupShape::new(role, loader)
        };
        let loader = if binary.kind.is_host_code() { Loader::Hip } else { Loader::HipModule };
        self.arrangement.add(&binary.path, own(Role::Required, loader), required);
        self.arrangement.add(&binary.path, own(Role::Alternatives, Loader::Hsa), raw);
    }

    /// The group that a file joins if a program opens it by name.
    fn neighbours_of(&self, binary: &Binary) -> SharedGroup {
        let folder = tensile::folder_of(&binary.path, self.top);
        match binary.kind {
            kind if !kind.is_host_code() && self.tensile_folders.contains_key(&folder) => SharedGroup::Tensile(folder),
            FileKind::Aotriton => SharedGroup::Aotriton(package_of(&binary.path)),
            _ => SharedGroup::Loose(package_of(&binary.path)),
        }
    }

    /// A program finds such a bundle by its name, as it does a loose code object.
    fn is_named_for_gpu(&self, binary: &Binary, bundle: &Bundle) -> bool {
        let processors: HashSet<&str> = bundle.code_objects().map(|object| object.target.processor()).collect();
        let path = binary.path.below(self.top);
        processors.len() == 1 && processors.iter().all(|name| path.as_str().contains(name))
    }

    fn share(&mut self, group: &SharedGroup, binary: &'a Binary, loadable: Loadable<'a>) {
        self.shared.entry(group.clone()).or_default().push((&binary.path, loadable));
    }

    fn add_shared_groups(mut self) -> Arrangement<'a> {
        // Bitcode with no label, such as ROCm's device libraries, says nothing about the code beside it.
        let is_unlabelled = |(_, loadable): &(&FilePath, Loadable<'_>)| matches!(loadable, Loadable::Input(None));
        if !self.arrangement.groups.is_empty() || !self.shared.values().flatten().all(is_unlabelled) {
            self.shared.values_mut().for_each(|members| members.retain(|member| !is_unlabelled(member)));
        }
        for (group, members) in self.shared {
            let (paths, mut loadables): (Vec<&FilePath>, Vec<Loadable<'a>>) = members.into_iter().unzip();
            let (path, role) = match group {
                SharedGroup::Loose(_) | SharedGroup::Aotriton(_) => (FilePath::common(paths), Role::Alternatives),
                SharedGroup::LinkerInputs(_) => (FilePath::common(paths), Role::LinkerInputs),
                SharedGroup::Tensile(folder) => {
                    if loadables.is_empty() {
                        loadables.push(Loadable::Input(None));
                    }
                    let catalogued = self.tensile_folders[&folder].clone();
                    (folder, Role::Tensile { catalogued })
                }
            };
            self.arrangement.add(&path.or_dot(), GroupShape::new(role, Loader::HipModule), loadables);
        }
        self.arrangement
    }
}

/// The package that a file is in, where a static archive counts as part of the package around it. It is empty for none.
fn package_of(path: &FilePath) -> FilePath {
    let is_static_archive = |package: &FilePath| [".a", ".lib"].iter().any(|ending| package.as_str().ends_with(ending));
    path.packages().rfind(|package| !is_static_archive(package)).unwrap_or_default()
}

fn hip_soname(binary: &Binary) -> Option<u32> {
    binary.needs.iter().find_map(|name| RocmLibrary::named(name).filter(|library| library.is_hip())?.soname())
}
