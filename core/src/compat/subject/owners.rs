//! Which installed package each file belongs to, by the records of pip, conda and dpkg.

use std::collections::{HashMap, HashSet};

use words::pattern;

use super::compilers;
use crate::file_path::FilePath;
use crate::inventory::{Installer, Inventory, Sidecar};

/// An installed package, or a wheel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    /// The prefix that it is installed in. Packages with the same one may meet in one process.
    pub(crate) prefix: String,
}

#[derive(Default)]
pub(crate) struct Owners<'a> {
    all: Vec<Owner>,
    /// Only the files that a verdict can be about.
    of_file: HashMap<&'a FilePath, usize>,
    /// For each record that lists a library which is not there, the first such name.
    pub(super) deleted: Vec<(&'a FilePath, &'a str)>,
}

/// One installer's record of one package.
struct Record<'a> {
    installer: Installer,
    path: &'a FilePath,
    files: &'a str,
}

impl<'a> Owners<'a> {
    pub(super) fn of(inventory: &'a Inventory) -> Self {
        let (mut records, mut versions) = (Vec::new(), HashMap::new());
        for (path, sidecar) in inventory.sidecars() {
            match sidecar {
                Sidecar::FileList(installer, files) => records.push(Record { installer: *installer, path, files }),
                Sidecar::Versions(all) => {
                    versions.extend(all.iter().map(|(name, version)| ((path.parent(), &**name), version)))
                }
                Sidecar::Catalogue(_) | Sidecar::TritonKernel(_) => {}
            }
        }
        let mut owners = Self::default();
        if records.is_empty() {
            return owners;
        }
        records.sort_by_key(|record| record.installer);
        let candidates = candidates(inventory);
        let libraries: HashSet<&str> = inventory.names().filter_map(|path| library_stem(path.file_name())).collect();
        let is_all_read = inventory.is_all_listed();
        for record in records {
            // conda and dpkg install pip's record of a Python package along with their own.
            if owners.of_file.contains_key(record.path) {
                continue;
            }
            let root = record.root();
            for line in record.files.lines() {
                let Some(namesakes) = candidates.get(line.rsplit('/').next().unwrap_or(line)) else { continue };
                // dpkg still lists under /lib what lies in /usr/lib.
                let places = [joined(&root, line), joined(&root, &format!("usr/{line}"))];
                let files = places.iter().find_map(|place| namesakes.get(place)).into_iter().flatten();
                owners.of_file.extend(files.map(|&file| (file, owners.all.len())));
            }
            if let Some(name) =
                record.first_deleted(&libraries).filter(|_| is_all_read && record.is_with_its_files(inventory))
            {
                owners.deleted.push((record.path, name));
                owners.of_file.insert(record.path, owners.all.len());
            }
            let (name, version) = record.name_and_version();
            let in_status = || versions.get(&(record.path.parent().parent(), name.as_str())).map(|&it| it.clone());
            owners.all.push(Owner { version: version.or_else(in_status), name, prefix: record.prefix(root) });
        }
        owners
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.of_file.is_empty()
    }

    pub(crate) fn of_file(&self, path: &FilePath) -> Option<&Owner> {
        self.of_file.get(path).map(|&index| &self.all[index])
    }
}

/// The files, by the name and then the path that a record would have for them. For a member of an archive, that may
/// be the archive's.
fn candidates(inventory: &Inventory) -> HashMap<String, HashMap<String, Vec<&FilePath>>> {
    let others = inventory.other_files().iter();
    let others = others.filter(|file| file.host.is_some() || file.sidecar.is_some() || file.kind.is_code());
    let files = (inventory.binaries().iter().map(|binary| &binary.path))
        .chain(others.map(|file| &file.path))
        .chain(inventory.problems().iter().map(|problem| &problem.path))
        .chain(compilers::triton_backends(inventory));
    let mut candidates = HashMap::<_, HashMap<_, Vec<_>>>::new();
    for file in files {
        for listed in file.packages().chain([file.clone()]) {
            let namesakes = candidates.entry(listed.file_name().to_owned()).or_default();
            namesakes.entry(joined("", &listed.with_slashes())).or_default().push(file);
        }
    }
    candidates
}

/// With no `.`, and no `..` that a folder before it cancels.
fn joined(folder: &str, relative: &str) -> String {
    let mut names = Vec::new();
    for name in folder.split('/').chain(relative.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|&last| last != "..") => _ = names.pop(),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// The links to a library have the same, so it tells whether the library is there even where they were lost.
fn library_stem(name: &str) -> Option<&str> {
    name.trim_end_matches(|last: char| last == '.' || last.is_ascii_digit()).strip_suffix(".so")
}

impl<'a> Record<'a> {
    /// How many steps up from it its paths begin.
    fn depth(&self) -> usize {
        match self.installer {
            Installer::Pip | Installer::Conda => 2,
            Installer::Dpkg => 5,
        }
    }

    fn root(&self) -> String {
        joined(&self.path.with_slashes(), &"../".repeat(self.depth()))
    }

    /// It is not if only the installer's own folder was given.
    fn is_with_its_files(&self, inventory: &Inventory) -> bool {
        let installers = self.path.ancestors().nth_back(self.depth() - 2).unwrap_or_default();
        self.path.is_in_package() || inventory.folder_around(self.path).is_some_and(|given| !installers.holds(given))
    }

    /// People delete the libraries for other GPUs on purpose.
    fn first_deleted(&self, libraries: &HashSet<&str>) -> Option<&'a str> {
        let inside = self.files.lines().filter(|line| !line.starts_with("..") && !line.contains("gfx"));
        let mut names = inside.filter_map(|line| line.rsplit('/').next());
        names.find(|name| library_stem(name).is_some_and(|stem| !libraries.contains(stem)))
    }

    /// Wheels that were given side by side are taken to be for one environment.
    fn prefix(&self, root: String) -> String {
        match self.installer {
            Installer::Conda | Installer::Dpkg => root,
            Installer::Pip => {
                let above =
                    pattern!(r"(?i)^(.*?)/?lib(?:64)?/(?:python[^/]*/)?(?:site|dist)-packages$").captures(&root);
                above.map(|found| found[1].to_owned()).unwrap_or_default()
            }
        }
    }

    fn name_and_version(&self) -> (String, Option<String>) {
        let (folder, file) = (self.path.parent(), self.path.file_name());
        let split = |text: &str| text.rsplit_once('-').map(|(name, last)| (name.to_owned(), Some(last.to_owned())));
        let named = match self.installer {
            // name-version.dist-info/RECORD, with _ for each - of the name.
            Installer::Pip => split(folder.file_name().trim_end_matches(".dist-info"))
                .map(|(name, version)| (name.replace('_', "-"), version)),
            // name-version-build.json
            Installer::Conda => split(file).and_then(|(rest, _)| split(&rest)),
            // name:architecture.list
            Installer::Dpkg => file.trim_end_matches(".list").split(':').next().map(|name| (name.to_owned(), None)),
        };
        named.unwrap_or_else(|| (self.path.last_names(2).to_owned(), None))
    }
}
