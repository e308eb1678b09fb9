//! Sorting an inventory's GPU code into groups.
//!
//! Code that is linked into a host binary is a group of that file's own. Files that a program opens by name, such as
//! `.hsaco` files, share a group with their neighbours, since the program takes only those for its GPU.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::group::Arrangement;
use super::per_gpu::{self, Family};
use super::platform::system_of;
use super::tensile::{self, Tensile};
use super::{
    GroupShape, Loadable, OpenMpProgram, Owner, Owners, Role, SiblingBuild, compilers, kpack, openmp, runtime,
};
use crate::compat::Loader;
use crate::file_path::FilePath;
use crate::inventory::{Binary, Bundle, FileKind, Inventory, OtherFile, TritonKernel};
use crate::machine::Os;
use crate::release::{Compiler, RocmLibrary};

/// What the whole input says about its files, whichever of them a filter has left.
pub(super) struct Layout<'a> {
    /// The folder that holds the input.
    top: FilePath,
    pub(super) owners: Owners<'a>,
    pub(super) builds: HashMap<&'a FilePath, SiblingBuild>,
    pub(super) tensile: Tensile<'a>,
    families: HashMap<&'a FilePath, Family>,
    triton_kernels: HashMap<FilePath, &'a TritonKernel>,
    cached_folders: HashSet<FilePath>,
    library_names: HashSet<&'a str>,
    libgomp: Option<u32>,
}

impl<'a> Layout<'a> {
    pub(super) fn of(whole: &'a Inventory) -> Self {
        let top = whole.holding_folder();
        let sonames = whole.host_files().filter_map(|file| file.facts.soname.as_deref());
        let names =
            whole.names().map(FilePath::file_name).filter(|name| name.contains(".so") || name.ends_with(".dll"));
        let owners = Owners::of(whole);
        Self {
            builds: super::siblings::builds(whole, &owners, &top),
            owners,
            tensile: Tensile::of(whole, &top),
            families: per_gpu::families(whole, &top),
            triton_kernels: whole.triton_kernels(),
            cached_folders: compilers::cached_folders(whole),
            library_names: names.chain(sonames).collect(),
            libgomp: openmp::installed_libgomp(whole),
            top,
        }
    }
}

pub(super) fn arrange<'a>(inventory: &'a Inventory, layout: &Layout<'a>) -> Arrangement<'a> {
    // A runtime's own kernels have no vote beside a program's.
    let (of_runtime, mut judged): (Vec<&Binary>, Vec<&Binary>) =
        inventory.binaries().iter().partition(|binary| runtime::library_named(binary.path.file_name()).is_some());
    let mut arrangement = without_own_code(inventory, layout);
    if arrangement.groups.is_empty() && judged.iter().all(|binary| binary.kind == FileKind::Bitcode) {
        if let Some(hip) = given_hip(inventory).filter(|_| layout.tensile.without_folder.is_empty()) {
            // The question is then whether the runtime itself works on the GPU.
            let system = hip.as_str().ends_with(".dll").then_some(Os::Windows);
            let group_shape = GroupShape { system, ..GroupShape::new(Role::Runtime, Loader::Hip) };
            arrangement.add(hip, vec![hip], group_shape, vec![Loadable::Elsewhere]);
            return arrangement;
        }
        judged.splice(..0, of_runtime.into_iter().filter(|binary| !inventory.was_found(&binary.path)));
    }

    let mut arrangement = Sorter::new(inventory, &judged, layout, arrangement).sort(&judged);
    // Among other code a broken file is only a problem. Alone, it is the thing to judge.
    if let ([binary], [], [problem, ..]) = (&judged[..], &arrangement.groups[..], inventory.problems()) {
        let group_shape = GroupShape::new(Role::Required, Loader::HipModule);
        arrangement.add(&binary.path, vec![&binary.path], group_shape, vec![Loadable::Broken(problem)]);
    }
    // Many libraries can use OpenCL, so beside other GPU code that says nothing about the program.
    if arrangement.groups.is_empty() {
        let links_opencl = |file: &&OtherFile| is_program_or_library(file.kind) && links_opencl(&file.needs);
        for file in inventory.other_files().iter().filter(links_opencl).filter(|it| !inventory.was_found(&it.path)) {
            let compiled = GroupShape::new(Role::Compiled(Compiler::OpenCl), Loader::OpenCl);
            let group_shape = GroupShape { system: system_of(file.kind), ..compiled };
            arrangement.add(&file.path, vec![&file.path], group_shape, vec![Loadable::Elsewhere]);
        }
    }
    arrangement
}

fn is_program_or_library(kind: FileKind) -> bool {
    matches!(kind, FileKind::Program | FileKind::Library | FileKind::Windows)
}

fn links_opencl(needs: &[String]) -> bool {
    needs.iter().any(|name| name.starts_with("libOpenCL.so") || name == "OpenCL.dll")
}

/// The one that a host binary hands the code objects that lie raw in its data.
fn loader_of_raw_code(binary: &Binary) -> Loader {
    let links_rocm = binary.needs.iter().any(|name| RocmLibrary::named(name).is_some());
    match binary.kind {
        _ if links_opencl(&binary.needs) && binary.bundles.is_empty() && !links_rocm => Loader::OpenCl,
        FileKind::Windows => Loader::HipModule,
        _ => Loader::Hsa,
    }
}

/// The groups of files that use the GPU with no code of their own: they compile it, or leave it to ROCm's libraries.
fn without_own_code<'a>(inventory: &'a Inventory, layout: &Layout<'a>) -> Arrangement<'a> {
    let mut arrangement = Arrangement::default();
    let mut add = |path: &FilePath, file: &'a FilePath, group_shape: GroupShape| {
        let group_shape = GroupShape { build: layout.builds.get(file).cloned(), ..group_shape };
        arrangement.add(path, vec![file], group_shape, vec![Loadable::Elsewhere]);
    };
    for backend in compilers::triton_backends(inventory) {
        let (folder, triton) = compilers::triton(backend, &layout.owners);
        add(&folder.or_dot(), backend, GroupShape::new(Role::Compiled(triton), Loader::HipModule));
    }
    for file in inventory.other_files().iter().filter(|file| runtime::library_named(file.path.file_name()).is_none()) {
        let needs = || file.needs.iter().filter_map(|name| Some((name.as_str(), RocmLibrary::named(name)?)));
        // What an ELF file links is the dynamic linker's matter.
        let hip_soname = hip_soname(&file.needs).filter(|_| file.kind == FileKind::Windows);
        let own =
            |role| GroupShape { system: system_of(file.kind), hip_soname, ..GroupShape::new(role, Loader::HipModule) };
        if needs().any(|(_, library)| library.is_hiprtc()) {
            add(&file.path, &file.path, own(Role::Compiled(Compiler::Hiprtc)));
        } else if needs().any(|(name, library)| library.runs_gpu_code() && !layout.library_names.contains(name)) {
            add(&file.path, &file.path, own(Role::Runtime));
        }
    }
    arrangement
}

fn given_hip(inventory: &Inventory) -> Option<&FilePath> {
    inventory.file_paths().find(|path| runtime::is_hip(path) && !inventory.was_found(path))
}

/// The archive that a file is in, and the installed package that it belongs to.
type Home<'b> = (FilePath, Option<&'b Owner>);

/// A group that several files share.
#[derive(Clone, PartialEq, Eq, Hash)]
enum SharedGroup<'b> {
    Loose(Home<'b>),
    LinkerInputs(Home<'b>),
    TritonCache(Home<'b>),
    /// With its `aotriton.images` folder.
    Aotriton(FilePath),
    /// With its folder.
    Tensile(FilePath),
    /// With its archive.
    PerGpu(FilePath, &'b Family, Option<Os>, Option<u32>),
}

struct Sorter<'a, 'b> {
    layout: &'b Layout<'a>,
    kpack_archives: Vec<&'a Binary>,
    /// The input is one file, so it is that file which must load.
    is_one_file: bool,
    arrangement: Arrangement<'a>,
    shared: IndexMap<SharedGroup<'b>, Vec<(&'a FilePath, Loadable<'a>)>>,
}

impl<'a, 'b> Sorter<'a, 'b> {
    fn new(
        inventory: &Inventory,
        binaries: &[&'a Binary],
        layout: &'b Layout<'a>,
        arrangement: Arrangement<'a>,
    ) -> Self {
        // A folder with catalogues is a group even if it has lost all its code.
        let catalogues = inventory.other_files().iter().filter(|file| file.path.file_name().starts_with("Tensile"));
        let folders = catalogues.map(|file| tensile::folder_of(&file.path, &layout.top));
        let folders = folders.filter(|folder| layout.tensile.folders.contains_key(folder));
        Self {
            layout,
            kpack_archives: binaries.iter().copied().filter(|binary| binary.kind == FileKind::Kpack).collect(),
            is_one_file: matches!(binaries, [only] if !only.path.is_in_package()) && layout.tensile.folders.is_empty(),
            arrangement,
            shared: folders.map(|folder| (SharedGroup::Tensile(folder), Vec::new())).collect(),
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
        let (path, layout) = (&binary.path, self.layout);
        let (neighbours, linker_inputs) = (self.neighbours_of(binary), SharedGroup::LinkerInputs(self.home_of(path)));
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
            } else if let Some(kernel) = layout.triton_kernels.get(path) {
                self.share(&neighbours, binary, Loadable::Triton(object, kernel, path));
            } else if is_opened_by_name {
                self.share(&neighbours, binary, Loadable::Object(object));
            } else {
                raw.push(Loadable::Object(object));
            }
        }
        let openmp = OpenMpProgram::of(binary, layout.libgomp).filter(|_| is_program_or_library(binary.kind));
        for module in binary.modules.iter().map(|module| Loadable::Input(module.target.as_ref())) {
            // OpenMP compiles these when the program starts.
            if openmp.is_some() { raw.push(module) } else { self.share(&linker_inputs, binary, module) }
        }
        if let Some(family) = layout.families.get(path) {
            let family =
                SharedGroup::PerGpu(archive_of(path), family, system_of(binary.kind), hip_soname(&binary.needs));
            required.drain(..).for_each(|loadable| self.share(&family, binary, loadable));
        }

        let own = |role, loader| GroupShape {
            system: system_of(binary.kind),
            hip_soname: hip_soname(&binary.needs),
            build: layout.builds.get(path).cloned(),
            ..GroupShape::new(role, loader)
        };
        // Before LLVM 15, an object file had its OpenMP code in a bundle.
        let is_old_openmp = binary.offload.is_some() && binary.bundles.iter().all(Bundle::is_for_openmp);
        let loader = match binary.kind.is_host_code() {
            true if is_old_openmp => Loader::OpenMp,
            true => Loader::Hip,
            false => Loader::HipModule,
        };
        self.arrangement.add(path, vec![path], own(Role::Required, loader), required);
        let (loader, openmp) = (openmp.map_or_else(|| loader_of_raw_code(binary), |it| it.0), openmp.map(|it| it.1));
        self.arrangement.add(path, vec![path], GroupShape { openmp, ..own(Role::Alternatives, loader) }, raw);
    }

    fn home_of(&self, path: &FilePath) -> Home<'b> {
        (archive_of(path), self.layout.owners.of_file(path))
    }

    /// The group that a file joins if a program opens it by name.
    fn neighbours_of(&self, Binary { path, kind, .. }: &Binary) -> SharedGroup<'b> {
        let folder = tensile::folder_of(path, &self.layout.top);
        // Newer AOTritons keep each kernel's archives for one family of GPUs in a zip of their own.
        let images = || path.ancestors().rfind(|folder| folder.file_name() == "aotriton.images");
        match kind {
            _ if !kind.is_host_code() && self.layout.tensile.folders.contains_key(&folder) => {
                SharedGroup::Tensile(folder)
            }
            FileKind::Aotriton => SharedGroup::Aotriton(images().unwrap_or_else(|| archive_of(path))),
            _ if self.layout.cached_folders.contains(&path.parent()) => SharedGroup::TritonCache(self.home_of(path)),
            _ => SharedGroup::Loose(self.home_of(path)),
        }
    }

    /// A program finds such a bundle by its name, as it does a loose code object.
    fn is_named_for_gpu(&self, binary: &Binary, bundle: &Bundle) -> bool {
        let processors: HashSet<&str> = bundle.code_objects().map(|object| object.target.processor()).collect();
        let path = binary.path.below(&self.layout.top);
        processors.len() == 1 && processors.iter().all(|name| path.as_str().contains(name))
    }

    fn share(&mut self, group: &SharedGroup<'b>, binary: &'a Binary, loadable: Loadable<'a>) {
        self.shared.entry(group.clone()).or_default().push((&binary.path, loadable));
    }

    fn add_shared_groups(mut self) -> Arrangement<'a> {
        // Bitcode with no label, such as ROCm's device libraries, says nothing about the code beside it.
        let is_unlabelled = |(_, loadable): &(&FilePath, Loadable<'_>)| matches!(loadable, Loadable::Input(None));
        if !self.arrangement.groups.is_empty() || !self.shared.values().flatten().all(is_unlabelled) {
            self.shared.values_mut().for_each(|members| members.retain(|member| !is_unlabelled(member)));
        }
        for (group, members) in self.shared {
            let (mut files, mut loadables): (IndexSet<&'a FilePath>, Vec<Loadable<'a>>) = members.into_iter().unzip();
            let mut path = FilePath::common(files.iter().copied());
            let by_name = |role| GroupShape::new(role, Loader::HipModule);
            let group_shape = match group {
                SharedGroup::Loose(_) => by_name(Role::Alternatives),
                SharedGroup::LinkerInputs(_) => by_name(Role::LinkerInputs),
                SharedGroup::Aotriton(_) => by_name(Role::PerGpu { is_optional: false }),
                SharedGroup::PerGpu(_, &Family { is_optional, .. }, system, hip_soname) => {
                    GroupShape { system, hip_soname, ..GroupShape::new(Role::PerGpu { is_optional }, Loader::Hip) }
                }
                SharedGroup::TritonCache(_) => {
                    loadables.push(Loadable::Elsewhere);
                    let cached = files.iter().filter_map(|&file| self.layout.triton_kernels.get(file).copied());
                    by_name(Role::Compiled(compilers::writer_of(cached)))
                }
                SharedGroup::Tensile(folder) => {
                    loadables.push(Loadable::Elsewhere);
                    let tensile = &self.layout.tensile.folders[&folder];
                    files.extend(tensile.catalogues.iter().chain(&tensile.libraries));
                    path = folder;
                    by_name(Role::Tensile(tensile.files.clone().into()))
                }
            };
            self.arrangement.add(&path.or_dot(), files.into_iter().collect(), group_shape, loadables);
        }
        self.arrangement
    }
}

/// The package that a file is in, where a static archive counts as part of the package around it. It is empty for none.
pub(super) fn archive_of(path: &FilePath) -> FilePath {
    let is_static_archive = |package: &FilePath| [".a", ".lib"].iter().any(|ending| package.as_str().ends_with(ending));
    path.packages().rfind(|package| !is_static_archive(package)).unwrap_or_default()
}

fn hip_soname(needs: &[String]) -> Option<u32> {
    needs.iter().find_map(|name| runtime::hip_soname(name))
}
