//! The libraries that the input links, and the kpack archives and kernel files that they open. Nothing is run.

mod kpack;
mod linker;
mod opencl;
mod root;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use gfxfit_core::{FilePath, FileSource, FoundLibraries, Inventory, Linkage, SearchScope};

#[cfg(target_os = "linux")]
pub(crate) use self::kpack::archives as kpack_archives;
pub use self::linker::Linker;
use self::linker::{Candidate, Dependant};
use super::Inputs;

/// Adds the libraries that `inventory` links, and theirs in turn. It was read from `inputs`.
pub(super) fn add_to(inventory: Inventory, inputs: &Inputs, linker: &Linker) -> Inventory {
    let mut walk = LibraryWalk::new(&inventory, KnownFiles::new(&inventory, inputs), linker);
    while let Some(dependant) = walk.waiting.pop_front() {
        dependant.linkage.needs.iter().for_each(|name| walk.follow(name, &dependant));
    }
    let LibraryWalk { own, installed, mut known_files, .. } = walk;
    let own = own.read(inputs, &mut known_files);
    let mut opened = known_files.new_archives(&inventory);
    // A library that is given alone, with no search asked for, is judged alone.
    if linker.scope != SearchScope::OwnPaths {
        opened.extend(known_files.new_kernel_folders(&inventory));
    }
    let archives = inputs.read_found(opened);

    let mut found = FoundLibraries::new(linker.scope);
    found.glibc = linker.glibc();
    found.libraries = [own, archives].into_iter().collect();
    found.installed = installed.read(inputs, &mut known_files);
    inventory.with_libraries(found)
}

struct LibraryWalk<'a> {
    inventory: &'a Inventory,
    linker: &'a Linker,
    waiting: VecDeque<Dependant>,
    /// The linker loads one library for each name, so what was given or found stands for any other copy.
    known_names: HashSet<String>,
    /// By name, the given libraries that have yet to be met as another's dependency.
    given: HashMap<&'a str, (&'a FilePath, Linkage)>,
    known_files: KnownFiles,
    own: FoundFiles,
    installed: FoundFiles,
}

impl<'a> LibraryWalk<'a> {
    fn new(inventory: &'a Inventory, known_files: KnownFiles, linker: &'a Linker) -> Self {
        let linkages: HashMap<&FilePath, Linkage> = inventory.linkages().collect();
        let files = linkages.keys().map(|&path| (path.file_name(), path));
        let links = inventory.links().iter().filter_map(|link| Some((link.path.file_name(), link.target.as_ref()?)));
        let given: HashMap<_, _> =
            files.chain(links).filter_map(|(name, path)| Some((name, (path, linkages.get(path)?.clone())))).collect();
        let dependant = |(path, mut linkage): (&FilePath, Linkage)| {
            linkage.needs.extend(inventory.opened_by(path.file_name()).map(str::to_owned));
            if linker.scope == SearchScope::Host && linkage.needs.iter().any(|name| name.starts_with("libOpenCL.so")) {
                linkage.needs.extend(opencl::drivers_of_rocm());
            }
            linker.given(known_files.folder_of(path).as_deref(), linkage, None)
        };
        Self {
            inventory,
            linker,
            waiting: inventory.linkages().map(dependant).collect(),
            known_names: given.keys().map(|&name| name.to_owned()).collect(),
            given,
            known_files,
            own: FoundFiles::default(),
            installed: FoundFiles::default(),
        }
    }

    fn follow(&mut self, name: &str, dependant: &Dependant) {
        // A given library inherits the DT_RPATH of whatever links it, and may find its own libraries only so.
        if dependant.hands_down_rpath()
            && let Some((path, linkage)) = self.given.remove(name)
        {
            let folder = self.known_files.folder_of(path);
            self.waiting.push_back(self.linker.given(folder.as_deref(), linkage, Some(dependant)));
        }
        if self.known_names.contains(name) {
            return;
        }
        let linkage_at = |path: &Path| Linkage::of(&FileSource::open(path).ok()?);
        match self.linker.find(name, dependant, linkage_at) {
            Some(Candidate::Library { under, file, mut library }) => {
                library.linkage.needs.extend(self.inventory.opened_by(name).map(str::to_owned));
                let found = if library.is_installed { &mut self.installed } else { &mut self.own };
                // The real file's name has the whole version, which for HIP tells the release.
                found.links.push(Inventory::link(&under.to_string_lossy(), Some(&file.to_string_lossy())));
                if self.known_files.insert(&file) {
                    found.files.push(file);
                }
                self.known_names.insert(name.to_owned());
                self.waiting.push_back(library);
            }
            Some(Candidate::DanglingLink(link)) => self.own.links.push(Inventory::link(&link.to_string_lossy(), None)),
            None => {}
        }
    }
}

/// Files that were found, to be read, and the links that led to them or nowhere.
#[derive(Default)]
struct FoundFiles {
    files: Vec<PathBuf>,
    links: Vec<Inventory>,
}

impl FoundFiles {
    fn read(self, inputs: &Inputs, known_files: &mut KnownFiles) -> Inventory {
        let libraries = inputs.read_found(self.files);
        let opened = [known_files.new_archives(&libraries), known_files.new_kernel_folders(&libraries)];
        let opened = inputs.read_found(opened.concat());
        [libraries, opened].into_iter().chain(self.links).collect()
    }
}

/// The files on disk that were given or found, so that none is read twice.
struct KnownFiles {
    /// By the path in the inventory, which cannot spell a name that is not UTF-8.
    on_disk: HashMap<FilePath, PathBuf>,
    real_paths: HashSet<PathBuf>,
}

impl KnownFiles {
    fn new(inventory: &Inventory, inputs: &Inputs) -> Self {
        let on_disk =
            inputs.inputs.iter().map(|input| (FilePath::from(&*input.path.to_string_lossy()), input.path.clone()));
        let mut known = Self { on_disk: on_disk.collect(), real_paths: HashSet::new() };
        let with_code = inventory.binaries().iter().map(|binary| &binary.path);
        let paths = with_code.chain(inventory.linkages().map(|(path, _)| path));
        known.real_paths = paths.filter_map(|path| known.real_path(path)).collect();
        known
    }

    /// Returns whether the file is new.
    fn insert(&mut self, real_path: &Path) -> bool {
        self.on_disk.insert(FilePath::from(&*real_path.to_string_lossy()), real_path.to_owned());
        self.real_paths.insert(real_path.to_owned())
    }

    /// A member of a package has none.
    fn real_path(&self, path: &FilePath) -> Option<PathBuf> {
        dunce::canonicalize(self.on_disk.get(path)?).ok()
    }

    fn folder_of(&self, path: &FilePath) -> Option<PathBuf> {
        self.real_path(path)?.parent().map(Path::to_owned)
    }

    /// The folders in which its rocBLAS and hipBLASLt keep their kernels, less those whose files are known.
    fn new_kernel_folders(&mut self, inventory: &Inventory) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for (library, name) in inventory.kernel_folders() {
            let Some(home) = self.folder_of(library) else { continue };
            // As installed, as Windows has it, and in a build tree.
            let places = [name.to_owned(), format!("../{name}/library"), "../../Tensile/library".to_owned()];
            let mut there = places.iter().filter_map(|place| dunce::canonicalize(home.join(place)).ok());
            let folder = there.find(|folder| folder.is_dir());
            let is_new = |folder: &PathBuf| !self.real_paths.iter().any(|known| known.starts_with(folder));
            folders.extend(folder.filter(is_new).inspect(|folder| _ = self.insert(folder)));
        }
        folders
    }

    /// The kpack archives that the inventory's libraries point at, less those that are known. They become known.
    fn new_archives(&mut self, inventory: &Inventory) -> Vec<PathBuf> {
        let mut references = HashSet::new();
        for library in inventory.binaries() {
            let in_folder = |archive| Some((self.folder_of(&library.path)?, archive));
            references.extend(library.kpack_archives.iter().filter_map(in_folder));
        }
        let archives: BTreeSet<PathBuf> =
            references.iter().flat_map(|(folder, archive)| kpack::archives(folder, archive)).collect();
        archives.into_iter().filter(|path| dunce::canonicalize(path).is_ok_and(|real| self.insert(&real))).collect()
    }
}
