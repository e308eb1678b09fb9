//! Which of the input's files the dynamic linker would load for which.

use std::collections::{HashMap, HashSet};

use words::file_name;

use crate::inventory::{FileKind, HostFacts, Inventory};

/// A library or program for the host.
pub(super) struct HostFile<'a> {
    pub(super) path: &'a str,
    pub(super) kind: FileKind,
    pub(super) needs: &'a [String],
    pub(super) facts: &'a HostFacts,
    pub(super) has_gpu_code: bool,
}

impl HostFile<'_> {
    /// The folders of its `DT_RUNPATH`, or else of its `DT_RPATH`.
    pub(super) fn search_path(&self) -> impl Iterator<Item = &str> {
        let list = self.facts.runpath.as_deref().or(self.facts.rpath.as_deref());
        list.unwrap_or_default().split(':').filter(|folder| !folder.is_empty())
    }
}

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
pub(super) struct Graph<'a> {
    pub(super) files: Vec<HostFile<'a>>,
    supplies: HashMap<&'a str, Supply>,
    /// The paths of the files that answer to each name.
    suppliers: HashMap<&'a str, Vec<&'a str>>,
    /// The names that each path answers to.
    names: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Graph<'a> {
    /// A file that a filter left out of `judged` is still there for the dynamic linker, so `whole` supplies the names.
    pub(super) fn new(judged: &'a Inventory, whole: &'a Inventory) -> Self {
        let (supplies, suppliers, names) = Default::default();
        let mut graph = Self { files: host_files(judged), supplies, suppliers, names };
        let is_unloadable =
            |kind| matches!(kind, FileKind::Text | FileKind::Empty | FileKind::Data | FileKind::DebugInfo);
        let unloadable = whole.other_files().iter().filter(|file| is_unloadable(file.kind));
        let unloadable: HashSet<&str> = unloadable.map(|file| file.path.as_str()).collect();
        let supply = |path| if unloadable.contains(path) { Supply::NotALibrary } else { Supply::Library };

        for path in whole.file_paths() {
            graph.add(file_name(path), supply(path), Some(path));
        }
        for link in whole.links() {
            let target = link.target.as_deref();
            graph.add(file_name(&link.path), target.map_or(Supply::DanglingLink, supply), target);
        }
        // ldconfig makes the link for a soname, and a library that is loaded already is known by it.
        for file in host_files(whole) {
            graph.add(file.facts.soname.as_deref().unwrap_or_default(), Supply::Library, Some(file.path));
        }
        graph
    }

    fn add(&mut self, name: &'a str, supply: Supply, path: Option<&'a str>) {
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
        self.supplies.get(file_name(name)).copied().unwrap_or(Supply::Nothing)
    }

    /// These files, and all that link them, directly or not.
    pub(super) fn with_dependants(&self, paths: impl IntoIterator<Item = &'a str>) -> HashSet<&'a str> {
        let mut linking: HashMap<&'a str, Vec<&'a str>> = HashMap::new();
        for file in &self.files {
            file.needs.iter().for_each(|name| linking.entry(file_name(name)).or_default().push(file.path));
        }
        reachable(paths, &self.names, linking)
    }

    /// These files, and all that they link, directly or not.
    pub(super) fn with_dependencies(&self, paths: impl IntoIterator<Item = &'a str>) -> HashSet<&'a str> {
        let needs = |file: &HostFile<'a>| (file.path, file.needs.iter().map(|name| file_name(name)).collect());
        reachable(paths, &self.files.iter().map(needs).collect(), self.suppliers.clone())
    }
}

/// Goes from paths to names and from names to paths until nothing is new. Each name is followed once.
fn reachable<'a>(
    start: impl IntoIterator<Item = &'a str>,
    names_of: &HashMap<&'a str, Vec<&'a str>>,
    mut paths_of: HashMap<&'a str, Vec<&'a str>>,
) -> HashSet<&'a str> {
    let (mut waiting, mut reached) = (Vec::from_iter(start), HashSet::new());
    while let Some(path) = waiting.pop() {
        if reached.insert(path) {
            let names = names_of.get(path).into_iter().flatten();
            waiting.extend(names.filter_map(|name| paths_of.remove(name)).flatten());
        }
    }
    reached
}

fn host_files(inventory: &Inventory) -> Vec<HostFile<'_>> {
    let with_code = inventory.binaries().iter().map(|file| (&file.path, file.kind, &file.needs, &file.host, true));
    let others = inventory.other_files().iter().map(|file| (&file.path, file.kind, &file.needs, &file.host, false));
    let mut files = Vec::new();
    for (path, kind, needs, facts, has_gpu_code) in with_code.chain(others) {
        if let Some(facts) = facts.as_deref().filter(|_| kind != FileKind::Object) {
            files.push(HostFile { path, kind, needs, facts, has_gpu_code });
        }
    }
    files
}
