//! Packages with one build of a library for each ROCm release, such as `libbitsandbytes_rocm63.so`.

use std::collections::HashMap;

use super::Owners;
use crate::file_path::FilePath;
use crate::inventory::{Inventory, OtherFile};
use crate::release::{self, NEWEST_SONAME, Release, RocmLibrary};
use words::pattern;

/// A major number, and a minor one if the name has it.
type ReleaseNumbers = (u32, Option<u32>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SiblingBuild {
    own: ReleaseNumbers,
    /// Ascending.
    all: Vec<ReleaseNumbers>,
}

/// How a build stands to a release. Of a set of builds, all but one are `Another`.
#[derive(PartialEq)]
pub(crate) enum Fit {
    Exact,
    /// None is exact, and this is the closest that can link with the release.
    Nearest,
    /// None can link with it, and this one speaks for them all.
    None,
    Another,
}

/// The host binaries of one package that have GPU code or link ROCm, and whose paths differ only in the release that they name.
/// `top` is the folder that holds the input.
pub(super) fn builds<'a>(
    inventory: &'a Inventory,
    owners: &Owners<'a>,
    top: &FilePath,
) -> HashMap<&'a FilePath, SiblingBuild> {
    let with_code = inventory.binaries().iter().filter(|binary| binary.kind.is_host_code()).map(|binary| &binary.path);
    let links_rocm = |file: &&OtherFile| file.needs.iter().any(|name| RocmLibrary::named(name).is_some());
    let without_code = inventory.other_files().iter().filter(links_rocm).map(|file| &file.path);
    let mention = pattern!(r"(?i)rocm[-_]?(10|[4-9])(?:[._]?(\d{1,2}))?(?:\.\d+)*");
    let mut families: HashMap<_, Vec<(&FilePath, ReleaseNumbers)>> = HashMap::new();
    for path in with_code.chain(without_code) {
        let within_input = path.below(top).with_slashes();
        let Some(found) = mention.captures_iter(&within_input).last() else { continue };
        let number = |group| found.get(group).and_then(|digits| digits.as_str().parse().ok());
        let family = (owners.of_file(path), within_input.replace(&found[0], "\0"));
        families.entry(family).or_default().extend(number(1).map(|major| (path, (major, number(2)))));
    }
    let mut builds = HashMap::new();
    for members in families.into_values() {
        let all = ascending(members.iter().map(|&(_, numbers)| numbers).collect());
        builds.extend(
            members
                .into_iter()
                .filter(|_| all.len() > 1)
                .map(|(path, own)| (path, SiblingBuild { own, all: all.clone() })),
        );
    }
    builds
}

fn ascending(mut all: Vec<ReleaseNumbers>) -> Vec<ReleaseNumbers> {
    all.sort();
    all.dedup();
    all
}

fn name((major, minor): ReleaseNumbers) -> String {
    minor.map_or_else(|| major.to_string(), |minor| format!("{major}.{minor}"))
}

impl SiblingBuild {
    pub(crate) fn fit(&self, release: &Release) -> Fit {
        let (major, minor) = release.numbers().unwrap_or((u32::MAX, 0));
        let is_for =
            |build: &ReleaseNumbers, (major, minor)| build.0 == major && build.1.is_none_or(|own| own == minor);
        let exact = self.all.iter().rfind(|build| release.all_numbers().any(|numbers| is_for(build, numbers)));
        let linkable = || self.all.iter().filter(|build| build.0.min(NEWEST_SONAME) == release.rules.hip.soname);
        let nearest = linkable().rfind(|&&build| build <= (major, Some(minor))).or_else(|| linkable().next());
        let chosen = [(exact, Fit::Exact), (nearest, Fit::Nearest), (self.all.last(), Fit::None)]
            .into_iter()
            .find_map(|(build, fit)| Some((build?, fit)));
        chosen.filter(|(build, _)| **build == self.own).map_or(Fit::Another, |(_, fit)| fit)
    }

    pub(super) fn hip_soname(&self) -> u32 {
        self.own.0.min(NEWEST_SONAME)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.all.iter().copied().map(name).collect()
    }

    /// The releases that these builds are for, oldest first.
    pub(crate) fn releases(builds: &[Self], releases: &[Release]) -> Vec<Release> {
        let all = ascending(builds.iter().map(|build| build.own).collect());
        let release = |(major, minor): ReleaseNumbers| {
            let of_major = releases
                .iter()
                .filter(|release| release.listed)
                .filter_map(Release::numbers)
                .filter(|numbers| numbers.0 == major);
            release::named(releases, &name((major, minor.or(of_major.map(|(_, minor)| minor).max()).or(Some(0))))).ok()
        };
        all.into_iter().filter_map(release).collect()
    }
}
