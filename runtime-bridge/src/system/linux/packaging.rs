//! The distribution, and the state of its package manager. `root` is `/`, except in tests.

use std::path::Path;

use super::files::{matching, name, text};

const SOURCES: [&str; 4] = [
    "etc/apt/sources.list.d/*.list",
    "etc/apt/sources.list.d/*.sources",
    "etc/yum.repos.d/*.repo",
    "etc/zypp/repos.d/*.repo",
];
const UNFINISHED: [&str; 3] = ["half-installed", "half-configured", "unpacked"];

pub(super) fn distribution(root: &Path) -> Option<String> {
    let release = text(root.join("etc/os-release"));
    release.lines().find_map(|line| Some(line.strip_prefix("PRETTY_NAME=")?.trim_matches('"').to_owned()))
}

/// Each file that names a release of ROCm in AMD's repository, with that release.
pub(super) fn repositories(root: &Path) -> Vec<(String, String)> {
    let release = |line: &str| {
        let (_, rest) = line.split('#').next()?.split_once("repo.radeon.com/rocm/")?;
        Some(rest.split(['/', ' ']).nth(1)?.to_owned())
    };
    let mut found = Vec::new();
    for file in SOURCES.iter().flat_map(|pattern| matching(root, pattern)) {
        let text = text(&file);
        // The address of the signing key has no release.
        let releases = text.lines().filter_map(release).filter(|release| !release.is_empty());
        found.extend(releases.map(|release| (name(&file), release)));
    }
    found.dedup();
    found
}

pub(super) fn half_installed(root: &Path) -> Vec<String> {
    let unfinished = |record: &str| {
        let field = |name| record.lines().find_map(|line| line.strip_prefix(name));
        let package = field("Package: ")
            .filter(|it| ["amdgpu", "rocm", "hip-", "hsa-"].iter().any(|start| it.starts_with(start)))?;
        UNFINISHED.contains(&field("Status: ")?.rsplit(' ').next()?).then(|| package.to_owned())
    };
    text(root.join("var/lib/dpkg/status")).split("\n\n").filter_map(unfinished).collect()
}
