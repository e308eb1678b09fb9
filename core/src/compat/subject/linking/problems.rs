//! What would stop the dynamic linker, or a library as it starts.

use std::collections::{HashMap, HashSet};

use super::graph::{Graph, Supply};
use super::uses_gpu;
use crate::compat::subject::{Owner, Owners, runtime};
use crate::file_path::FilePath;
use crate::inventory::{FileKind, HostDefect, HostFile, Inventory, OffloadModel, SearchScope, VersionNeed};
use crate::release::{RocmLibrary, without_hash};
use words::pattern;

/// From this release on, `dlopen` refuses a library that asks for an executable stack.
const GLIBC_WITHOUT_EXECUTABLE_STACKS: (u32, u32) = (2, 41);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LinkProblem<'a> {
    Missing {
        name: &'a str,
        absence: Absence,
    },
    /// The library is there, and too old.
    MissingVersion(&'a VersionNeed),
    Refused(&'a HostDefect),
    ExecutableStack,
    /// Nothing links it, but it lies beside GPU code and is named as something that a program opens.
    DanglingLink,
    /// The same, for a file that is empty or holds something else, as a failed download or build leaves.
    NoCode,
    /// rocBLAS or hipBLASLt, without the folder of this name that has its kernel files.
    NoKernelFolder {
        name: &'static str,
        is_certain: bool,
    },
    /// A MIOpen that links no compiler, and so starts the clang that it was built with.
    ExternalCompiler,
    /// The library of this name, which its OpenMP runtime opens to reach a GPU, is not there.
    NoOffloadPlugin(&'static str),
    /// An installer's record lists a library of this name, and there is none.
    Deleted(&'a str),
}

/// How we know that a library is not there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Absence {
    DanglingLink,
    NotALibrary,
    /// The package brings its own ROCm, and this part was left out.
    NotShipped,
    NotInImage,
    /// It goes by a name that only its own wheel or build machine has, and was not given.
    Private,
    NotFound,
    /// Not found either, but `import torch` and the like load it before any extension asks for it.
    MayBeLoadedAlready,
}

impl LinkProblem<'_> {
    pub(crate) fn is_fatal(self) -> bool {
        match self {
            Self::Missing { absence, .. } => !matches!(absence, Absence::Private | Absence::MayBeLoadedAlready),
            Self::MissingVersion(_) | Self::Refused(_) | Self::NoOffloadPlugin(_) => true,
            Self::NoKernelFolder { is_certain, .. } => is_certain,
            Self::ExecutableStack | Self::DanglingLink | Self::NoCode | Self::ExternalCompiler | Self::Deleted(_) => {
                false
            }
        }
    }
}

/// Each problem with the path that has it.
pub(super) fn find<'a>(
    graph: &Graph<'a>,
    involved: &[&HostFile<'a>],
    judged: &'a Inventory,
    whole: &Inventory,
) -> Vec<(LinkProblem<'a>, &'a FilePath)> {
    let search = whole.search.as_ref();
    let surroundings = Surroundings {
        scope: search.map_or(SearchScope::OwnPaths, |search| search.scope),
        is_all_read: whole.is_all_listed(),
        ships_rocm: ships_rocm(graph, whole),
        shipped_hips: whole.host_files().filter_map(hip_soname).collect(),
    };
    let glibc = search.and_then(|search| search.glibc);
    // The glibc that was found is certain to meet only the libraries that were found with it, unless this is the host.
    let may_refuse_stack_of = |path: &FilePath| {
        let glibc = glibc.filter(|_| surroundings.scope == SearchScope::Host || whole.was_found(path));
        glibc.is_none_or(|version| version >= GLIBC_WITHOUT_EXECUTABLE_STACKS)
    };
    // What a program links is loaded at its start, when the stack can still be made executable.
    let programs = involved.iter().filter(|file| file.kind == FileKind::Program).map(|file| file.path);
    let loaded_at_start = graph.with_dependencies(&programs.collect());

    let offloading = judged.binaries().iter().filter_map(|binary| Some((&binary.path, binary.offload?)));
    let offloading: HashMap<_, _> = offloading.collect();

    let mut problems = Vec::new();
    for file in involved {
        let is_in_image = whole.is_in_image(file.path);
        let missing = file.needs.iter().filter_map(|name| {
            let absence = match graph.supply(name) {
                Supply::Nothing if is_in_image => surroundings.absence_from_image(name),
                supply => surroundings.absence(file, name, supply),
            }?;
            Some(LinkProblem::Missing { name, absence })
        });
        let has_refused_stack =
            file.facts.executable_stack && may_refuse_stack_of(file.path) && !loaded_at_start.contains(file.path);
        let own = [
            file.facts.defect.as_ref().map(LinkProblem::Refused),
            has_refused_stack.then_some(LinkProblem::ExecutableStack),
            starts_a_compiler(file).then_some(LinkProblem::ExternalCompiler),
            offloading.get(file.path).and_then(|&model| surroundings.missing_plugin(graph, model, is_in_image)),
        ];
        problems.extend(
            own.into_iter()
                .flatten()
                .chain(missing)
                .chain(missing_versions(graph, file, whole))
                .map(|problem| (problem, file.path)),
        );
    }
    let linked: HashSet<&str> = involved.iter().flat_map(|file| file.needs).map(String::as_str).collect();
    problems.extend(names_without_code(judged).filter(|(_, path)| !linked.contains(path.file_name())));
    problems
}

/// What the packages that use the GPU, or are named as if they did, have lost. Each comes with the record that lists it.
pub(super) fn deleted<'a>(
    owners: &Owners<'a>,
    involved: &[&HostFile<'a>],
    judged: &Inventory,
) -> Vec<(LinkProblem<'a>, &'a FilePath)> {
    let users: HashSet<_> =
        involved.iter().filter(|file| uses_gpu(file)).map(|file| owners.of_file(file.path)).collect();
    let records: HashSet<&FilePath> = judged.sidecars().map(|(path, _)| path).collect();
    let bears_on_gpu = |record: &FilePath| {
        let is_named_so = |owner: &Owner| pattern!(r"rocm|^(?:lib)?(?:amd)?hip").is_match(&owner.name);
        users.contains(&owners.of_file(record)) || owners.of_file(record).is_some_and(is_named_so)
    };
    let deleted = owners.deleted.iter().filter(|(record, _)| records.contains(record) && bears_on_gpu(record));
    deleted.map(|&(record, name)| (LinkProblem::Deleted(name), record)).collect()
}

fn starts_a_compiler(file: &HostFile<'_>) -> bool {
    let is = |name: &str, stems: &[&str]| RocmLibrary::named(name).is_some_and(|it| stems.contains(&it.stem()));
    let links = |stems| file.needs.iter().any(|name| is(name, stems));
    is(file.path.file_name(), &["libMIOpen"]) && links(&["libamdhip64"]) && !links(&["libhiprtc", "libamd_comgr"])
}

/// For each library, the first version that the file needs of it and that no library of that name has.
fn missing_versions<'a>(graph: &Graph<'a>, file: &HostFile<'a>, whole: &Inventory) -> Vec<LinkProblem<'a>> {
    let is_missing = |need: &&VersionNeed| {
        // A package's copy of the C or C++ library may be for a cross-compiler, and never be loaded.
        let is_loaded = |path: &FilePath| {
            !is_on_every_system(&need.library)
                || whole.was_found(path)
                || (whole.is_in_image(path) && whole.is_in_image(file.path))
        };
        let mut suppliers = graph.suppliers(&need.library).filter(|(path, _)| is_loaded(path)).peekable();
        suppliers.peek().is_some()
            && suppliers.all(|(_, it)| !it.versions.is_empty() && !it.versions.contains(&need.hash))
    };
    let by_library = file.facts.version_needs.chunk_by(|one, next| one.library == next.library);
    by_library.filter_map(|needs| needs.iter().find(is_missing)).map(LinkProblem::MissingVersion).collect()
}

struct Surroundings {
    scope: SearchScope,
    /// Otherwise the library may be in the part that was not.
    is_all_read: bool,
    ships_rocm: bool,
    shipped_hips: HashSet<u32>,
}

/// Its N, if the file is a `libamdhip64.so.N`.
fn hip_soname(file: HostFile<'_>) -> Option<u32> {
    runtime::hip_soname(file.facts.soname.as_deref().unwrap_or(file.path.file_name()))
}

impl Surroundings {
    fn absence(&self, file: &HostFile<'_>, name: &str, supply: Supply) -> Option<Absence> {
        let rocm = || RocmLibrary::named(name);
        match supply {
            Supply::Library => None,
            Supply::NotALibrary => Some(Absence::NotALibrary),
            _ if !self.is_all_read => None,
            Supply::DanglingLink => Some(Absence::DanglingLink),
            Supply::Nothing if self.scope == SearchScope::OwnPaths => {
                let looks_only_inside = self.ships_rocm && file.search_path().all(|folder| folder.starts_with('$'));
                let was_renamed_for_its_wheel =
                    |library: RocmLibrary<'_>| library.is_renamed && file.path.is_in_package();
                let is_left_out = |library: RocmLibrary<'_>| {
                    (looks_only_inside && !self.is_of_another_release(library)) || was_renamed_for_its_wheel(library)
                };
                let is_private =
                    name.contains('/') || name.split_once(".so").and_then(|(stem, _)| without_hash(stem)).is_some();
                let left_out = rocm().filter(|&library| library.is_amds() && is_left_out(library));
                left_out.map(|_| Absence::NotShipped).or(is_private.then_some(Absence::Private))
            }
            Supply::Nothing if is_on_every_system(name) => None,
            Supply::Nothing if self.scope == SearchScope::System && rocm().is_some_and(RocmLibrary::is_runtime) => None,
            Supply::Nothing if is_loaded_by_a_framework(name) => Some(Absence::MayBeLoadedAlready),
            Supply::Nothing => Some(Absence::NotFound),
        }
    }

    fn missing_plugin(
        &self,
        graph: &Graph<'_>,
        model: OffloadModel,
        is_in_image: bool,
    ) -> Option<LinkProblem<'static>> {
        let (runtime, plugin) = model.runtime_and_plugin();
        // LLVM's is ROCr itself. If there is none and this is not the host, the question says which the program will meet.
        let is_expected = model == OffloadModel::GccOpenMp || graph.supply(OffloadModel::ROCR) == Supply::Library;
        let was_sought =
            self.scope == SearchScope::Host || (is_expected && (is_in_image || self.scope == SearchScope::System));
        let has_it_built_in = |file: &HostFile<'_>| file.needs.iter().any(|name| name.starts_with(plugin));
        let mut runtimes = graph.files.iter().filter(|file| file.path.file_name().starts_with(runtime));
        let is_missing = runtimes.any(|file| !has_it_built_in(file)) && graph.supply(plugin) != Supply::Library;
        (was_sought && self.is_all_read && is_missing).then_some(LinkProblem::NoOffloadPlugin(plugin))
    }

    fn is_of_another_release(&self, library: RocmLibrary<'_>) -> bool {
        let is_foreign = |sonames: Vec<u32>| !sonames.iter().any(|soname| self.shipped_hips.contains(soname));
        !self.shipped_hips.is_empty() && library.hip_sonames().is_some_and(is_foreign)
    }

    /// An image is all that a container has. The runtime is the exception: the question says which one it will meet.
    fn absence_from_image(&self, name: &str) -> Option<Absence> {
        let is_provided = is_on_every_system(name) || RocmLibrary::named(name).is_some_and(RocmLibrary::is_runtime);
        (self.is_all_read && !is_provided).then_some(Absence::NotInImage)
    }
}

/// A staged tree has none of these, and the machine that it goes to has them all.
fn is_on_every_system(name: &str) -> bool {
    pattern!(r"^(?:ld-linux.*|ld64|lib(?:c|m|dl|rt|util|pthread|gcc_s|stdc\+\+))\.so\.").is_match(name)
}

fn is_loaded_by_a_framework(name: &str) -> bool {
    ["libtorch", "libc10", "libtensorflow_", "libpython"].iter().any(|start| name.starts_with(start))
}

/// Whether the input has a HIP for its own use. HIP's own package has one too, and leaves the rest to other packages.
fn ships_rocm(graph: &Graph<'_>, whole: &Inventory) -> bool {
    let is_hip = |name: &str| RocmLibrary::named(name).is_some_and(RocmLibrary::is_hip);
    // Files that were dropped one by one are no package.
    let is_packaged = |path: &FilePath| *path != path.file_name() && !whole.was_found(path);
    let uses_it = |file: &HostFile<'_>| {
        let is_runtime = RocmLibrary::named(file.path.file_name()).is_some_and(RocmLibrary::is_runtime);
        let links_it = file.needs.iter().any(|name| is_hip(name) && graph.supply(name) == Supply::Library);
        !is_runtime && links_it && file.search_path().any(|folder| folder.starts_with('$'))
    };
    whole.file_paths().any(|path| is_hip(path.file_name()) && is_packaged(path)) && graph.files.iter().any(uses_it)
}

/// What lies beside GPU code and is named as code, but has none.
fn names_without_code(inventory: &Inventory) -> impl Iterator<Item = (LinkProblem<'_>, &FilePath)> {
    let with_code: HashSet<FilePath> = inventory.binaries().iter().map(|file| file.path.parent()).collect();
    let ends_with = |path: &FilePath, ending: &str| path.as_str().ends_with(ending);
    // A development package's libfoo.so leads to the library's own package.
    let has_headers = inventory.other_files().iter().any(|file| ends_with(&file.path, ".h"));
    let is_library = move |path: &FilePath| !has_headers && pattern!(r"\.so(?:\.\d+)*$").is_match(path.file_name());
    let is_for_gpu = move |path: &FilePath| [".hsaco", ".co", ".kpack"].iter().any(|ending| ends_with(path, ending));

    let links = inventory.links().iter().filter(|link| link.target.is_none()).map(|link| &link.path);
    let links = links.filter(move |path| is_library(path) || is_for_gpu(path) || ends_with(path, ".dat"));
    let files = inventory.other_files().iter().filter(move |file| match file.kind {
        FileKind::Empty | FileKind::Data => is_for_gpu(&file.path) || is_library(&file.path),
        // A library's name may well hold a linker script.
        FileKind::Text => is_for_gpu(&file.path),
        _ => false,
    });
    let all = links.map(|path| (LinkProblem::DanglingLink, path));
    let all = all.chain(files.map(|file| (LinkProblem::NoCode, &file.path)));
    // macOS keeps a file's attributes in another, whose name begins so.
    all.filter(move |(_, path)| with_code.contains(&path.parent()) && !path.file_name().starts_with("._"))
}
