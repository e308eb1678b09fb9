//! `--deps`: the libraries that the input links, found as glibc's dynamic linker finds them. Nothing is run.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::CStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gfxfit_core::{Inventory, Linkage, words};

use super::{Inputs, OpenFile};

const CACHE: &str = "/etc/ld.so.cache";
const CACHE_MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const DEFAULT_FOLDERS: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// A file whose libraries are still to be found.
struct Dependant {
    needs: Vec<String>,
    /// `None` for a member of a package.
    machine: Option<u16>,
    /// Its own `DT_RPATH`, then those of the files that led to it.
    rpath: Vec<PathBuf>,
    runpath: Option<Vec<PathBuf>>,
}

/// Adds the libraries that `inventory` links, and theirs in turn. `library_path` is `LD_LIBRARY_PATH`.
pub(crate) fn with_libraries(inventory: Inventory, library_path: &str) -> Result<Inventory> {
    let binaries = inventory.binaries().iter().map(|binary| (&binary.path, &binary.needs));
    let given: Vec<_> = binaries.chain(inventory.other_files().iter().map(|file| (&file.path, &file.needs))).collect();
    // The linker loads one library for each name, so what was given stands for any other copy.
    let mut names: HashSet<String> = given.iter().map(|(path, _)| words::file_name(path).to_owned()).collect();
    let mut files: HashSet<PathBuf> = given.iter().filter_map(|(path, _)| fs::canonicalize(path).ok()).collect();
    let dependant = |&(path, needs): &(&String, &Vec<String>)| {
        let on_disk = fs::canonicalize(path).ok().and_then(|path| Dependant::at(&path, &[]));
        on_disk.unwrap_or_else(|| Dependant { needs: needs.clone(), machine: None, rpath: Vec::new(), runpath: None })
    };
    let mut waiting: VecDeque<Dependant> = given.iter().filter(|(_, needs)| !needs.is_empty()).map(dependant).collect();

    let search = Search { library_path: folders(library_path, Path::new(".")), cache: cache() };
    let mut found = Vec::new();
    while let Some(dependant) = waiting.pop_front() {
        for name in &dependant.needs {
            let Some((path, library)) = search.find(name, &dependant).filter(|_| names.insert(name.clone())) else {
                continue;
            };
            // The real file's name has the whole version, which for HIP tells the release.
            let real = fs::canonicalize(path)?;
            if files.insert(real.clone()) {
                found.push(real);
                waiting.push_back(library);
            }
        }
    }
    Ok([inventory, Inputs::at(&found)?.read()?].into_iter().collect())
}

impl Dependant {
    fn at(path: &Path, inherited: &[PathBuf]) -> Option<Self> {
        let linkage = Linkage::of(&OpenFile::at(Some(path).filter(|path| path.is_file())?).ok()?)?;
        let origin = path.parent()?;
        let runpath = linkage.runpath.map(|list| folders(&list, origin));
        let own = linkage.rpath.filter(|_| runpath.is_none()).map(|list| folders(&list, origin)).unwrap_or_default();
        Some(Self { needs: linkage.needs, machine: Some(linkage.machine), rpath: [&own, inherited].concat(), runpath })
    }
}

struct Search {
    library_path: Vec<PathBuf>,
    cache: HashMap<String, Vec<PathBuf>>,
}

impl Search {
    /// In the order of ld.so(8).
    fn find(&self, name: &str, dependant: &Dependant) -> Option<(PathBuf, Dependant)> {
        let rpath = dependant.rpath.iter().filter(|_| dependant.runpath.is_none());
        let listed =
            rpath.chain(&self.library_path).chain(dependant.runpath.iter().flatten()).map(|folder| folder.join(name));
        let cached = self.cache.get(name).into_iter().flatten().cloned();
        let searched = listed.chain(cached).chain(DEFAULT_FOLDERS.map(|folder| Path::new(folder).join(name)));
        let candidates: Vec<PathBuf> = if name.contains('/') { vec![name.into()] } else { searched.collect() };
        let suits = |library: &Dependant| dependant.machine.is_none() || library.machine == dependant.machine;
        candidates
            .into_iter()
            .find_map(|path| Dependant::at(&path, &dependant.rpath).filter(suits).map(|library| (path, library)))
    }
}

fn folders(list: &str, origin: &Path) -> Vec<PathBuf> {
    let origin = origin.to_string_lossy();
    // An empty item is the working folder.
    let folder = |item: &str| Path::new(".").join(item.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin));
    list.split([':', ';']).filter(|_| !list.is_empty()).map(folder).collect()
}

/// A header of 48 bytes with the count at 20, then rows of 24 that point at a name and at a path.
fn cache() -> HashMap<String, Vec<PathBuf>> {
    let file = fs::read(CACHE).unwrap_or_default();
    // Before glibc 2.32 a table in an older format comes first.
    let start = file.windows(CACHE_MAGIC.len()).position(|bytes| bytes == CACHE_MAGIC);
    let table = &file[start.unwrap_or(file.len())..];
    let number = |at: usize| Some(u32::from_ne_bytes(*table.get(at..)?.first_chunk()?) as usize);
    let text = |at: usize| CStr::from_bytes_until_nul(table.get(number(at)?..)?).ok()?.to_str().ok();
    let mut paths = HashMap::<_, Vec<_>>::new();
    for (name, path) in (0..number(20).unwrap_or(0)).map_while(|row| text(52 + 24 * row).zip(text(56 + 24 * row))) {
        paths.entry(name.to_owned()).or_default().push(path.into());
    }
    paths
}
