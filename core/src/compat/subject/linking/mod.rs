//! What the dynamic linker makes of the input: the ROCm libraries that it must find elsewhere, and what stops it.

mod graph;
mod problems;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;

use self::graph::{Graph, Supply};
pub(crate) use self::problems::{Absence, LinkProblem};
use super::arrange::Layout;
use super::{Group, SiblingBuild};
use crate::file_path::FilePath;
use crate::inventory::{HostFile, Inventory};
use crate::release::{Release, RocmLibrary};

#[derive(Default)]
pub(crate) struct Linking<'a> {
    graph: Rc<Graph<'a>>,
    pub(crate) outside: Vec<Affected<'a, OutsideLibrary<'a>>>,
    pub(crate) problems: Vec<Affected<'a, LinkProblem<'a>>>,
    /// For the files of each sibling build, and for all others, the group shapes that their fatal problems leave unharmed.
    pub(crate) unharmed: HashMap<Option<SiblingBuild>, BTreeSet<usize>>,
}

/// The files that have one need or one problem.
pub(crate) struct Affected<'a, T> {
    pub(crate) what: T,
    pub(crate) files: Vec<&'a FilePath>,
    /// Where they belong to one of several sibling builds, it counts only if that one is used.
    pub(crate) build: Option<SiblingBuild>,
}

/// A library of ROCm's that the input links and does not include.
#[derive(Clone)]
pub(crate) struct OutsideLibrary<'a> {
    pub(crate) name: &'a str,
    pub(crate) library: RocmLibrary<'a>,
    pub(crate) hip_sonames: Option<Vec<u32>>,
    /// HIP names each version of its symbols for the release that added it, as in `hip_6.2`. This is the newest needed.
    pub(crate) oldest_release: Option<(u32, u32)>,
}

impl OutsideLibrary<'_> {
    pub(crate) fn is_missing_from(&self, release: &Release) -> bool {
        self.hip_sonames.as_ref().is_some_and(|sonames| !sonames.contains(&release.rules.hip.soname))
    }

    /// Whether the release has the library, with all that the input needs of it.
    pub(crate) fn comes_with(&self, release: &Release) -> bool {
        let is_too_old = release.numbers().zip(self.oldest_release).is_some_and(|(numbers, oldest)| numbers < oldest);
        !self.is_missing_from(release) && !is_too_old
    }
}

fn oldest_release(file: &HostFile<'_>, library: &str) -> Option<(u32, u32)> {
    let numbers = |version: &str| {
        let (major, minor) = version.strip_prefix("hip_")?.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    };
    file.facts.version_needs.iter().filter(|need| need.library == library).filter_map(|need| numbers(&need.name)).max()
}

impl<'a> Linking<'a> {
    pub(super) fn of(judged: &'a Inventory, whole: &'a Inventory, layout: &Layout<'a>, groups: &[Group<'_>]) -> Self {
        let (graph, builds) = (Graph::new(judged, whole), &layout.builds);
        let involved = involved_files(&graph);
        let kept: HashSet<&FilePath> = judged.kernel_folders().map(|(library, _)| library).collect();
        let without_folder = layout.tensile.without_folder.iter().filter(|((library, _), _)| kept.contains(library));
        let without_folder = without_folder
            .map(|&((library, name), is_certain)| (LinkProblem::NoKernelFolder { name, is_certain }, library));
        let found = problems::find(&graph, &involved, judged, whole).into_iter().chain(without_folder);
        let problems = grouped(found.chain(problems::deleted(&layout.owners, &involved, judged)), builds);

        let missing = problems.iter().filter_map(|shared| match shared.what {
            // Its name still tells the release.
            LinkProblem::Missing { name, absence } if absence != Absence::Private => Some(name),
            _ => None,
        });
        let missing: HashSet<&str> = missing.collect();
        let needs = involved.iter().flat_map(|file| {
            let outside = file.needs.iter().filter(|name| graph.supply(name) == Supply::Nothing);
            outside.map(|name| ((name.as_str(), oldest_release(file, name)), file.path))
        });
        let outside = grouped(needs, builds).into_iter().filter_map(|Affected { what, files, build }| {
            let (name, oldest_release) = what;
            let library = RocmLibrary::named(name).filter(|_| !missing.contains(name))?;
            let what = OutsideLibrary { name, library, hip_sonames: library.hip_sonames(), oldest_release };
            Some(Affected { what, files, build })
        });
        let mut outside: Vec<Affected<'a, OutsideLibrary<'a>>> = outside.collect();
        let linked: Vec<RocmLibrary<'a>> = outside.iter().map(|shared| shared.what.library).collect();
        outside.retain(|shared| !linked.iter().any(|&other| shared.what.library.only_extends(other)));
        Self { outside, unharmed: unharmed(&graph, &problems, groups), problems, graph: graph.into() }
    }

    /// The same, of only some files. `groups` are theirs.
    pub(super) fn among(&self, files: &HashSet<&'a FilePath>, groups: &[Group<'_>]) -> Self {
        let problems = among(&self.problems, files);
        let (outside, graph) = (among(&self.outside, files), Rc::clone(&self.graph));
        Self { outside, unharmed: unharmed(&graph, &problems, groups), problems, graph }
    }

    /// These files, and all that link them, in order.
    pub(super) fn with_dependants(&self, files: impl IntoIterator<Item = &'a FilePath>) -> BTreeSet<&'a FilePath> {
        self.graph.with_dependants(files).into_iter().collect()
    }

    /// One package's files, and all that they link.
    pub(super) fn with_dependencies(&self, own: &HashSet<&'a FilePath>) -> HashSet<&'a FilePath> {
        self.graph.with_dependencies(own)
    }

    /// The files that cannot be loaded, and all that link them. `release` is the one that was given, if any was.
    pub(crate) fn unlinkable(&self, release: Option<&Release>) -> HashSet<&'a FilePath> {
        let broken = self.problems.iter().filter(|problem| problem.what.is_fatal()).flat_map(|problem| &problem.files);
        let is_lacking = |need: &&Affected<'a, OutsideLibrary<'a>>| {
            need.build.is_none() && release.is_some_and(|release| !need.what.comes_with(release))
        };
        let for_other_release = self.outside.iter().filter(is_lacking).flat_map(|need| &need.files);
        self.graph.with_dependants(broken.chain(for_other_release).copied())
    }

    /// The newest HIP that everything can link with, as far as names tell. `None` if they tell nothing, or disagree.
    pub(crate) fn common_hip_soname(&self) -> Option<u32> {
        let for_every_build = self.outside.iter().filter(|shared| shared.build.is_none());
        let choices: Vec<&Vec<u32>> = for_every_build.filter_map(|shared| shared.what.hip_sonames.as_ref()).collect();
        choices.first()?.iter().copied().filter(|soname| choices.iter().all(|others| others.contains(soname))).max()
    }
}

/// The files that have GPU code or link ROCm, those that link them, and all that these link. A broken library elsewhere
/// in an image has no bearing on the GPU.
fn involved_files<'g, 'a>(graph: &'g Graph<'a>) -> Vec<&'g HostFile<'a>> {
    let users = graph.with_dependants(graph.files.iter().filter(|file| uses_gpu(file)).map(|file| file.path));
    let involved = graph.with_dependencies(&users);
    graph.files.iter().filter(|file| involved.contains(file.path)).collect()
}

fn uses_gpu(file: &HostFile<'_>) -> bool {
    file.has_gpu_code || file.needs.iter().any(|name| RocmLibrary::named(name).is_some())
}

fn among<'a, T: Clone>(all: &[Affected<'a, T>], wanted: &HashSet<&'a FilePath>) -> Vec<Affected<'a, T>> {
    let narrowed = all.iter().map(|Affected { what, files, build }| Affected {
        what: what.clone(),
        files: files.iter().copied().filter(|file| wanted.contains(file)).collect(),
        build: build.clone(),
    });
    narrowed.filter(|affected| !affected.files.is_empty()).collect()
}

fn grouped<'a, T: Eq + std::hash::Hash>(
    finds: impl IntoIterator<Item = (T, &'a FilePath)>,
    builds: &HashMap<&FilePath, SiblingBuild>,
) -> Vec<Affected<'a, T>> {
    let mut groups: IndexMap<(T, Option<&SiblingBuild>), Vec<&'a FilePath>> = IndexMap::new();
    for (what, path) in finds {
        groups.entry((what, builds.get(path))).or_default().push(path);
    }
    groups.into_iter().map(|((what, build), files)| Affected { what, files, build: build.cloned() }).collect()
}

/// A file that cannot be loaded takes all that link it along. Loose kernel files do not count as unharmed, since they
/// need some library to open them.
fn unharmed<'a>(
    graph: &Graph<'a>,
    problems: &[Affected<'a, LinkProblem<'a>>],
    groups: &[Group<'_>],
) -> HashMap<Option<SiblingBuild>, BTreeSet<usize>> {
    let mut broken: HashMap<Option<SiblingBuild>, Vec<&'a FilePath>> = HashMap::new();
    for problem in problems.iter().filter(|problem| problem.what.is_fatal()) {
        broken.entry(problem.build.clone()).or_default().extend(&problem.files);
    }
    let host_paths: HashSet<&FilePath> = graph.files.iter().map(|file| file.path).collect();
    let group_shapes = |(build, files)| {
        let harmed = graph.with_dependants(files);
        let is_unharmed = |path: &FilePath| host_paths.contains(path) && !harmed.contains(path);
        (build, groups.iter().filter(|group| is_unharmed(&group.path)).map(|group| group.group_shape).collect())
    };
    broken.into_iter().map(group_shapes).collect()
}
