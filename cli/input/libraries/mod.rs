//! The libraries that the input links, and the kpack archives that it points at. Nothing is run.

mod linker;
mod root;

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gfxfit_core::{FoundLibraries, Inventory, Linkage};

pub(crate) use self::linker::Linker;
use self::linker::{Dependant, Lookup};
use super::{Inputs, OpenFile};

/// Files that were found, to be read, and the links that led to them or nowhere.
#[derive(Default)]
struct Finds {
    files: Vec<PathBuf>,
    links: Vec<Inventory>,
}

/// Adds the libraries that `inventory` links, and theirs in turn.
pub(crate) fn with_libraries(inventory: Inventory, linker: &Linker) -> Result<Inventory> {
    let mut walk = Walk::new(&inventory, linker);
    while let Some(dependant) = walk.waiting.pop_front() {
        dependant.linkage.needs.iter().for_each(|name| walk.follow(name, &dependant));
    }
    let Walk { own, installed, mut known_files, .. } = walk;
    let mut found = FoundLibraries::new(linker.scope);
    found.glibc = linker.glibc();
    found.libraries = [own.read(&mut known_files)?, archives_of(&inventory, &mut known_files)?].into_iter().collect();
    found.installed = installed.read(&mut known_files)?;
    Ok(inventory.with_libraries(found))
}

struct Walk<'a> {
    linker: &'a Linker,
    waiting: VecDeque<Dependant>,
    /// The linker loads one library for each name, so what was given or found stands for any other copy.
    known_names: HashSet<String>,
    /// By name, the given libraries that have yet to be met as another's dependency.
    given: HashMap<&'a str, (&'a str, Linkage)>,
    known_files: HashSet<PathBuf>,
    own: Finds,
    installed: Finds,
}

impl<'a> Walk<'a> {
    fn new(inventory: &'a Inventory, linker: &'a Linker) -> Self {
        let linkages: HashMap<&str, Linkage> = inventory.linkages().collect();
        let files = linkages.keys().map(|&path| (words::file_name(path), path));
        let links =
            inventory.links().iter().filter_map(|link| Some((words::file_name(&link.path), link.target.as_deref()?)));
        let given: HashMap<_, _> =
            files.chain(links).filter_map(|(name, path)| Some((name, (path, linkages.get(path)?.clone())))).collect();
        let with_code = inventory.binaries().iter().map(|binary| binary.path.as_str());
        Self {
            linker,
            waiting: inventory.linkages().map(|(path, linkage)| linker.given(path, linkage, None)).collect(),
            known_names: given.keys().map(|&name| name.to_owned()).collect(),
            known_files: with_code
                .chain(linkages.keys().copied())
                .filter_map(|path| fs::canonicalize(path).ok())
                .collect(),
            given,
            own: Finds::default(),
            installed: Finds::default(),
        }
    }

    fn follow(&mut self, name: &str, dependant: &Dependant) {
        // A given library inherits the DT_RPATH of whatever links it, and may find its own libraries only so.
        if let Some((path, linkage)) = dependant.hands_down_rpath().then(|| self.given.remove(name)).flatten() {
            self.waiting.push_back(self.linker.given(path, linkage, Some(dependant)));
        }
        if self.known_names.contains(name) {
            return;
        }
        let linkage_at = |path: &Path| Linkage::of(&OpenFile::at(path).ok()?);
        match self.linker.find(name, dependant, linkage_at) {
            Lookup::Found { under, file, library } => {
                let finds = if library.is_installed { &mut self.installed } else { &mut self.own };
                // The real file's name has the whole version, which for HIP tells the release.
                finds.links.push(Inventory::link(&under.to_string_lossy(), Some(&file.to_string_lossy())));
                if self.known_files.insert(file.clone()) {
                    finds.files.push(file);
                }
                self.known_names.insert(name.to_owned());
                self.waiting.push_back(library);
            }
            Lookup::Dangling(link) => self.own.links.push(Inventory::link(&link.to_string_lossy(), None)),
            Lookup::Nothing => {}
        }
    }
}

impl Finds {
    fn read(self, known_files: &mut HashSet<PathBuf>) -> Result<Inventory> {
        let libraries = Inputs::found(self.files).read()?;
        let archives = archives_of(&libraries, known_files)?;
        Ok([libraries, archives].into_iter().chain(self.links).collect())
    }
}

fn archives_of(inventory: &Inventory, known_files: &mut HashSet<PathBuf>) -> Result<Inventory> {
    let mut patterns = HashSet::new();
    for library in inventory.binaries().iter().filter(|binary| !binary.kpack_archives.is_empty()) {
        let Some(folder) = fs::canonicalize(&library.path).ok().and_then(|path| Some(path.parent()?.to_owned())) else {
            continue;
        };
        for archive in library.kpack_archives.iter().map(|archive| folder.join(archive)) {
            // A manifest stands for the archives beside it.
            let is_manifest = archive.extension().is_some_and(|extension| extension == "kpm");
            let archive = if is_manifest { archive.with_file_name("@GFXARCH@.kpack") } else { archive };
            patterns.insert(glob::Pattern::escape(&archive.to_string_lossy()).replace("@GFXARCH@", "*"));
        }
    }
    let matches = patterns.iter().filter_map(|pattern| glob::glob(pattern).ok()).flatten().flatten();
    let archives =
        matches.filter(|path| path.extension().is_some_and(|extension| extension == "kpack") && path.is_file());
    let mut archives: Vec<PathBuf> =
        archives.filter(|path| fs::canonicalize(path).is_ok_and(|real| known_files.insert(real))).collect();
    archives.sort();
    Inputs::found(archives).read()
}
