//! Which of the input's files the dynamic linker would load for which.

use std::collections::{HashMap, HashSet};

use crate::file_path::FilePath;
use crate::inventory::{FileKind, HostFacts, HostFile, Inventory};

/// What the input has under a name that a file links. Where it has several things, the best counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Supply {
    Nothing,
    DanglingLink,
    /// Debug information, a damaged or empty file, or text, as a checkout without symbolic links leaves.
    NotALibrary,
    Library,
}

/// Files go by name alone: a launcher may put any folder of a package on the library path.
#[derive(Default)]
pub(super) struct Graph<'a> {
    pub(super) files: Vec<HostFile<'a>>,
    supplies: HashMap<&'a str, Supply>,
    /// The paths of the files that answer to each name.
    suppliers: HashMap<&'a str, Vec<&'a FilePath>>,
    /// The names that each path answers to.
    names: HashMap<&'a FilePath, Vec<&'a str>>,
    facts: HashMap<&'a FilePath, &'a HostFacts>,
}

impl<'a> Graph<'a> {
    /// A file that a filter left out of `judged` is still there for the dynamic linker, so `whole` supplies the names.
    pub(super) fn new(judged: &'a Inventory, whole: &'a Inventory) -> Self {
        let mut graph = Self { files: linked_files(judged).collect(), ..Self::default() };
        let is_unloadable =
            |kind| matches!(kind, FileKind::Text | FileKind::Empty | FileKind::Data | FileKind::DebugInfo);
        let unloadable = whole.other_files().iter().filter(|file| is_unloadable(file.kind));
        let unloadable: HashSet<&FilePath> = unloadable.map(|file| &file.path).collect();
        let supply = |path| if unloadable.contains(path) { Supply::NotALibrary } else { Supply::Library };

        for path in whole.file_paths() {
            graph.add(path.file_name(), supply(path), Some(path));
        }
        for link in whole.links() {
            let target = link.target.as_ref();
            graph.add(link.path.file_name(), target.map_or(Supply::DanglingLink, supply), target);
        }
        // ldconfig makes the link for a soname, and a library that is loaded already is known by it.
        for file in linked_files(whole) {
            graph.facts.insert(file.path, file.facts);
            graph.add(file.facts.soname.as_deref().unwrap_or_default(), Supply::Library, Some(file.path));
        }
        graph
    }

    fn add(&mut self, name: &'a str, supply: Supply, path: Option<&'a FilePath>) {
        let Some(ending) = name.find(".so") else { return };
        // libfoo.so.1.2 stands for libfoo.so.1 too, since a wheel or a dropped folder has lost the link.
        let major_end = name.get(ending + ".so.".len()..).and_then(|version| version.find('.'));
        let short = major_end.filter(|_| supply == Supply::Library).map(|end| &name[..ending + ".so.".len() + end]);
        for name in [name].into_iter().chain(short) {
            let best = self.supplies.entry(name).or_insert(supply);
            *best = supply.max(*best);
            if let Some(path) = path {
                self.suppliers.entry(name).or_default().push(path);
                self.names.entry(path).or_default().push(name);
            }
        }
    }

    pub(super) fn supply(&self, name: &str) -> Supply {
        self.supplies.get(base_name(name)).copied().unwrap_or(Supply::Nothing)
    }

    /// The libraries that answer to a name.
    pub(super) fn suppliers(&self, name: &str) -> impl Iterator<Item = (&'a FilePath, &'a HostFacts)> {
        let paths = self.suppliers.get(base_name(name)).into_iter().flatten();
        paths.filter_map(|&path| Some((path, *self.facts.get(path)?)))
    }

    /// These files, and all that link them, directly or not.
    pub(super) fn with_dependants(&self, paths: impl IntoIterator<Item = &'a FilePath>) -> HashSet<&'a FilePath> {
        let mut linking: HashMap<&'a str, Vec<&'a FilePath>> = HashMap::new();
        for file in &self.files {
            file.needs.iter().for_each(|name| linking.entry(base_name(name)).or_default().push(file.path));
        }
        reachable(paths, &self.names, linking)
    }

    /// These files, and all that they link, directly or not. A library among them stands for any other of its name.
    pub(super) fn with_dependencies(&self, paths: &HashSet<&'a FilePath>) -> HashSet<&'a FilePath> {
        let needs = |file: &HostFile<'a>| (file.path, file.needs.iter().map(|name| base_name(name)).collect());
        let mut suppliers = self.suppliers.clone();
        suppliers.retain(|_, namesakes| !namesakes.iter().any(|path| paths.contains(path)));
        reachable(paths.iter().copied(), &self.files.iter().map(needs).collect(), suppliers)
    }
}

/// Goes from paths to names and from names to paths until nothing is new. Each name is followed once.
fn reachable<'a>(
    start: impl IntoIterator<Item = &'a FilePath>,
    names_of: &HashMap<&'a FilePath, Vec<&'a str>>,
    mut paths_of: HashMap<&'a str, Vec<&'a FilePath>>,
) -> HashSet<&'a FilePath> {
    let (mut waiting, mut reached) = (Vec::from_iter(start), HashSet::new());
    while let Some(path) = waiting.pop() {
        if reached.insert(path) {
            let names = names_of.get(path).into_iter().flatten();
            waiting.extend(names.filter_map(|name| paths_of.remove(name)).flatten());
        }
    }
    reached
}

/// An object file is nothing to the dynamic linker.
fn linked_files(inventory: &Inventory) -> impl Iterator<Item = HostFile<'_>> {
    inventory.host_files().filter(|file| file.kind != FileKind::Object)
}

/// A `DT_NEEDED` may be a whole path.
fn base_name(need: &str) -> &str {
    need.rsplit('/').next().unwrap_or(need)
}
