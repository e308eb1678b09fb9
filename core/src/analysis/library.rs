//! Libraries, and which of them a GPU loses. A library is a file, or the files whose paths differ only in a target.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use indexmap::IndexSet;

use crate::compat::{FileOutcome, Outcome, Reached};
use crate::file_path::FilePath;
use crate::inventory::Inventory;
use words::pattern;

/// The libraries of one build, by numbers that it shares with the build that it is compared with.
pub(super) struct Libraries {
    /// For each of the inventory's binaries.
    pub(super) of_file: Vec<usize>,
    /// For each number, whether this build has that library.
    pub(super) has: Vec<bool>,
    /// Some of the build was not read, so what seems absent may be there.
    is_incomplete: bool,
}

/// What there is to recognise a build's libraries by.
pub(super) struct BuildFiles<'a> {
    pub(super) inventory: &'a Inventory,
    /// Of each binary, within the build.
    pub(super) paths: Vec<FilePath>,
    /// The same, of the files that have no GPU code.
    pub(super) other_paths: Vec<FilePath>,
    /// Of each binary, a number for each kernel's name.
    pub(super) kernels: &'a dyn Fn(usize) -> Vec<usize>,
}

/// A file in which a GPU is lost, as an index into the binaries of one build.
#[derive(Clone, Copy)]
pub(super) enum Blamed {
    /// It loaded, and nothing takes its place.
    Before(usize),
    /// It does not load.
    After(usize),
}

impl Libraries {
    pub(super) fn of(inventory: &Inventory) -> Self {
        let mut names = IndexSet::new();
        let number = |path: &FilePath| names.insert_full(without_target(&path.with_slashes())).0;
        let of_file = inventory.binaries().iter().map(|binary| &binary.path).map(number).collect();
        Self { of_file, has: vec![true; names.len()], is_incomplete: !inventory.problems().is_empty() }
    }

    /// Those that only one build has are paired by ever looser likenesses, and those that are alike become one.
    pub(super) fn paired(builds: &[BuildFiles<'_>; 2]) -> [Self; 2] {
        let mut names = IndexSet::new();
        let numbers = builds.each_ref().map(|build| {
            build
                .paths
                .iter()
                .map(|path| names.insert_full(without_target(&path.with_slashes())).0)
                .collect::<Vec<usize>>()
        });
        let mut pairing = Pairing { numbers, count: names.len() };
        let name = |unpaired: Unpaired| names[unpaired.library].as_str();
        pairing.join(|unpaired| Some(without_versions(name(unpaired))));
        pairing.join(|unpaired| Some(without_versions(name(unpaired)).replace(|it: char| it.is_ascii_digit(), "")));
        pairing.join(|unpaired| Some(without_versions(last_name(name(unpaired)))));

        let kernels = |unpaired: Unpaired| (builds[unpaired.side].kernels)(unpaired.file);
        let mut of_unpaired = [HashSet::new(), HashSet::new()];
        pairing.unpaired_files().into_iter().for_each(|unpaired| of_unpaired[unpaired.side].extend(kernels(unpaired)));
        pairing.join(|unpaired| {
            kernels(unpaired).into_iter().filter(|name| of_unpaired[1 - unpaired.side].contains(name)).min()
        });
        if [0, 1].into_iter().all(|side| pairing.has(side).into_iter().filter(|&has| has).count() == 1) {
            pairing.join(|_| Some(()));
        }

        [0, 1].map(|side| {
            let (inventory, mut has) = (builds[side].inventory, pairing.has(side));
            let catalogued = tensile_catalogues(inventory);
            for (library, name) in names.iter().enumerate() {
                has[library] |= last_name(name).split_once('.').is_some_and(|(stem, _)| catalogued.contains(stem));
            }
            // A library that is still there, but with no GPU code, has not gone: every GPU has lost it.
            let emptied = builds[side]
                .other_paths
                .iter()
                .filter_map(|path| names.get_index_of(&without_target(&path.with_slashes())));
            emptied.for_each(|library| has[library] = true);
            Self { of_file: pairing.numbers[side].clone(), has, is_incomplete: !inventory.problems().is_empty() }
        })
    }

    fn outcomes(&self, reached: &Reached<'_>) -> Vec<FileOutcome> {
        let mut outcomes = vec![FileOutcome::of(Outcome::NoGpuCode); self.has.len()];
        self.of_file.iter().zip(&reached.files).for_each(|(&library, &file)| outcomes[library].add(file));
        outcomes
    }
}

/// The files in which a GPU fares worse `after` than `before`. With none, it is not lost.
pub(super) fn losses(before: (&Libraries, &Reached<'_>), after: (&Libraries, &Reached<'_>)) -> Vec<Blamed> {
    let ((old, reached_before), (new, reached_after)) = (before, after);
    let (was, is) = (old.outcomes(reached_before), new.outcomes(reached_after));
    let whole_is_worse = FileOutcome::of(reached_after.outcome).is_worse_than(FileOutcome::of(reached_before.outcome));
    let is_lost = |library: usize| match (old.has[library], new.has[library]) {
        _ if new.is_incomplete && is[library].outcome == Outcome::NoGpuCode => false,
        (true, true) => is[library].is_worse_than(was[library]),
        // A library may come or go, so long as the GPU runs the build as well as it did.
        (true, false) => whole_is_worse && !reached_after.has_any() && was[library].has_any(),
        (false, _) => whole_is_worse && falls_short(is[library]),
    };

    let files = |libraries: &Libraries, reached: &Reached<'_>, is_to_blame: &dyn Fn(usize, FileOutcome) -> bool| {
        let all = libraries.of_file.iter().zip(&reached.files).enumerate();
        all.filter(|&(_, (&library, &file))| is_to_blame(library, file)).map(|(index, _)| index).collect::<Vec<_>>()
    };
    let failing = files(new, reached_after, &|library, file| is_lost(library) && falls_short(file));
    let mut gone =
        files(old, reached_before, &|library, file| is_lost(library) && !falls_short(is[library]) && file.has_any());
    // A set of files can fail as a whole, with no one of them at fault.
    if whole_is_worse && failing.is_empty() && gone.is_empty() {
        gone = files(old, reached_before, &|library, file| file.has_any() && !is[library].has_any());
    }
    if whole_is_worse && failing.is_empty() && gone.is_empty() {
        gone = files(old, reached_before, &|_, file| file.has_any());
    }
    failing.into_iter().map(Blamed::After).chain(gone.into_iter().map(Blamed::Before)).collect()
}

fn falls_short(fared: FileOutcome) -> bool {
    fared.outcome.is_no() || fared.outcome == Outcome::Depends
}

/// Two builds' libraries while they are being paired.
struct Pairing {
    /// For each binary of each.
    numbers: [Vec<usize>; 2],
    count: usize,
}

/// A file whose library the other build lacks.
#[derive(Clone, Copy)]
struct Unpaired {
    side: usize,
    file: usize,
    library: usize,
}

impl Pairing {
    fn has(&self, side: usize) -> Vec<bool> {
        let mut has = vec![false; self.count];
        self.numbers[side].iter().for_each(|&library| has[library] = true);
        has
    }

    fn unpaired_files(&self) -> Vec<Unpaired> {
        let of_side = |side: usize| {
            let (others, files) = (self.has(1 - side), self.numbers[side].iter().enumerate());
            files.filter(move |&(_, &library)| !others[library]).map(move |(file, &library)| Unpaired {
                side,
                file,
                library,
            })
        };
        of_side(0).chain(of_side(1)).collect()
    }

    /// Unpaired files with one likeness become one library, if both builds have some.
    fn join<K: Hash + Eq>(&mut self, likeness: impl Fn(Unpaired) -> Option<K>) {
        let (mut groups, mut grouped) = (HashMap::<K, [Vec<usize>; 2]>::new(), HashSet::new());
        for unpaired in self.unpaired_files() {
            if let Some(key) = (!grouped.contains(&unpaired.library)).then(|| likeness(unpaired)).flatten() {
                grouped.insert(unpaired.library);
                groups.entry(key).or_default()[unpaired.side].push(unpaired.library);
            }
        }
        let mut joined: Vec<usize> = (0..self.count).collect();
        for [old, new] in groups.into_values().filter(|sides| sides.iter().all(|side| !side.is_empty())) {
            old.iter().chain(&new).for_each(|&library| joined[library] = new[0]);
        }
        self.numbers.iter_mut().flatten().for_each(|library| *library = joined[*library]);
    }
}

/// A target as the name of a file or a folder spells it, with the mark before it. The first group is its processor.
pub(super) fn target_in_path() -> &'static regex_lite::Regex {
    pattern!(r"[-_.]?(gfx\d[\da-fx]*(?:(?:[-_]\d+)?[-_]generic|-strict)?)(?:[-_:](?:xnack|sramecc)[-+]?)*")
}

fn without_target(path: &str) -> String {
    if path.contains("gfx") { target_in_path().replace_all(path, "").into_owned() } else { path.to_owned() }
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Less version numbers and hashes: auditwheel puts one in a library's name, and Triton names a folder by one.
fn without_versions(path: &str) -> String {
    let path = pattern!(r"(^|/)[\w-]{32,}/").replace_all(path, "$1/");
    let path = pattern!(r"\.so(\.\d+)+").replace_all(&path, ".so");
    pattern!(r"[-_.]?[\da-f]{8,}|\d+(\.\d+)+").replace_all(&path, "").into_owned()
}

/// A Tensile catalogue asks for the code object of its own name, whether or not that is there.
fn tensile_catalogues(inventory: &Inventory) -> HashSet<String> {
    let names = inventory.other_files().iter().map(|file| file.path.file_name());
    let catalogues = names.filter(|name| name.starts_with("TensileLibrary"));
    catalogues.filter_map(|name| Some(without_target(name.split_once(".dat")?.0))).collect()
}
