//! ROCm's own libraries, as `core/data/libraries.toml` describes them.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Basis, Release};
use crate::registry::built_in_table;
use words::pattern;

const HIP: &str = "libamdhip64";
const ROCR: &str = "libhsa-runtime64";
const HIPRTC: &str = "libhiprtc";

/// What any program that uses the GPU gets from the release, whichever math libraries it has.
const RUNTIME: [&str; 7] =
    [HIP, ROCR, HIPRTC, "libhiprtc-builtins", "libamd_comgr", "libamdocl64", "librocprofiler-register"];

#[derive(Deserialize)]
struct LibraryTable {
    library: Vec<GpuLibrary>,
    unlisted: Vec<String>,
    sonames: HashMap<String, HashMap<String, Vec<u32>>>,
    build: Vec<TargetLists>,
}

#[derive(Deserialize)]
struct GpuLibrary {
    name: String,
    files: Vec<String>,
    #[serde(default)]
    calls: Vec<String>,
    extends: Option<String>,
}

#[derive(Deserialize)]
struct TargetLists {
    releases: Vec<String>,
    usual: String,
    own: HashMap<String, String>,
}

static TABLE: LazyLock<LibraryTable> = LazyLock::new(|| built_in_table(include_str!("../../data/libraries.toml")));

/// A library of ROCm's, or one that runs GPU code on top of it, known by its file name.
#[derive(Clone, Copy)]
pub(crate) struct RocmLibrary<'a> {
    /// The name up to `.so`, less any hash that auditwheel added. A DLL has that of its twin on Linux.
    stem: &'a str,
    /// What follows `.so.`.
    version: Option<&'a str>,
    /// Its name has such a hash, so only the wheel that it was renamed for has it.
    pub(crate) is_renamed: bool,
    pub(crate) is_dll: bool,
}

/// Whether a release's build of a library has code for a processor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LibrarySupport {
    HasNoGpuCode,
    Built,
    /// With the name of the library that lacks it: this one, or one that it calls.
    NotBuilt(&'static str),
    NotListed,
}

/// A library's name before `.so`, less the hash that auditwheel added to it. `None` if it has none.
pub(crate) fn without_hash(name: &str) -> Option<&str> {
    let (stem, hash) = name.rsplit_once('-')?;
    (hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(stem)
}

impl<'a> RocmLibrary<'a> {
    pub(crate) fn named(file_name: &'a str) -> Option<Self> {
        if let Some(name) = file_name.strip_suffix(".dll") {
            return Self::of_dll(name);
        }
        let (name, rest) = file_name.split_once(".so").filter(|(name, _)| name.starts_with("lib"))?;
        let stem = without_hash(name).unwrap_or(name);
        let library = Self { stem, version: rest.strip_prefix('.'), is_renamed: stem != name, is_dll: false };
        (library.is_amds() || library.runs_gpu_code()).then_some(library)
    }

    /// The runtime's have a version in their names, as in `amdhip64_6` and `hiprtc0604`. Some others begin with `lib`.
    fn of_dll(name: &'a str) -> Option<Self> {
        let found = pattern!(r"^(?:lib)?(amdhip64|[a-zA-Z_-]*?[a-zA-Z])_?(\d*)$").captures(name)?;
        let others = TABLE.library.iter().flat_map(|library| &library.files).chain(&TABLE.unlisted).map(String::as_str);
        let mut stems = RUNTIME.into_iter().chain(others);
        let stem = stems.find(|stem| stem.trim_start_matches("lib").eq_ignore_ascii_case(&found[1]))?;
        let version = Some(found.get(2)?.as_str()).filter(|digits| !digits.is_empty());
        // HIP 5 has no number.
        Some(Self { stem, version: version.or((stem == HIP).then_some("5")), is_renamed: false, is_dll: true })
    }

    /// Whether it is a part of ROCm itself.
    pub(crate) fn is_amds(self) -> bool {
        const STARTS: [&str; 6] = ["libroc", "libhip", "libamd_", "libhsa", "libtensilelite", "liborigami"];
        const OTHERS: [&str; 5] = [HIP, "libamdocl64", "libMIOpen", "librccl", "libmigraphx"];
        // RocksDB, the Roc toolkit and HiPACE++ only begin alike.
        let is_namesake = || pattern!(r"^lib(?:rock|roc$|hipace|hipo)").is_match(self.stem);
        STARTS.iter().chain(&OTHERS).any(|start| self.stem.starts_with(start)) && !is_namesake()
    }

    pub(crate) fn stem(self) -> &'a str {
        self.stem
    }

    pub(crate) fn is_hiprtc(self) -> bool {
        self.stem == HIPRTC
    }

    pub(crate) fn is_hip(self) -> bool {
        self.stem == HIP
    }

    pub(crate) fn is_rocr(self) -> bool {
        self.stem == ROCR
    }

    pub(crate) fn is_runtime(self) -> bool {
        RUNTIME.contains(&self.stem)
    }

    pub(crate) fn runs_gpu_code(self) -> bool {
        self.row().is_some() || TABLE.unlisted.iter().any(|stem| stem == self.stem)
    }

    /// Whether a program that links both needs only `other`.
    pub(crate) fn only_extends(self, other: Self) -> bool {
        self.row().zip(other.row()).is_some_and(|(own, other)| own.extends.as_ref() == Some(&other.name))
    }

    /// The number after `.so.`, which changes when programs must be linked again.
    pub(crate) fn soname(self) -> Option<u32> {
        self.version?.split('.').next()?.parse().ok()
    }

    /// The release that a runtime's full file name tells, or the major number if it tells no more.
    pub(crate) fn release(self) -> Option<String> {
        let version = self.version?;
        if self.is_hip() {
            return Some(version.to_owned());
        }
        if self.is_dll {
            let (major, minor) = version.split_at_checked(2).filter(|_| self.is_hiprtc())?;
            return Some(format!("{}.{}", major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?));
        }
        // AMD's own builds end in the release: libhsa-runtime64.so.1.14.60303.
        let packed: u32 = version.split('.').nth(2)?.parse().ok().filter(|&packed| packed >= 10_000)?;
        Some(format!("{}.{}.{}", packed / 10_000, packed / 100 % 100, packed % 100))
    }

    /// The N of each `libamdhip64.so.N` that a library of this very name came with. `None` if the name does not tell.
    pub(crate) fn hip_sonames(self) -> Option<Vec<u32>> {
        let soname = self.soname()?;
        if [HIP, HIPRTC].contains(&self.stem) {
            return Some(vec![soname]);
        }
        TABLE.sonames.get(self.stem)?.get(&soname.to_string()).cloned()
    }

    pub(crate) fn coverage(self, release: &Release, processor: &str) -> LibrarySupport {
        if !self.runs_gpu_code() {
            return LibrarySupport::HasNoGpuCode;
        }
        let is_newer_than_we_know = !self.is_dll
            && self.soname().is_some()
            && TABLE.sonames.contains_key(self.stem)
            && self.hip_sonames().is_none();
        // A distribution chooses its own targets, so AMD's list cannot stand in for its list.
        let has_list = !is_newer_than_we_know && release.basis != Basis::SameVersion;
        let build = TABLE.build.iter().find(|build| has_list && build.releases.contains(&release.row));
        let (Some(library), Some(build)) = (self.row(), build) else { return LibrarySupport::NotListed };
        let lacks_it = |name: &&String| {
            let processors = build.own.get(*name).unwrap_or(&build.usual);
            !processors.split_whitespace().any(|listed| listed == processor)
        };
        let lacking = [&library.name].into_iter().chain(&library.calls).find(lacks_it);
        lacking.map_or(LibrarySupport::Built, |name| LibrarySupport::NotBuilt(name))
    }

    fn row(self) -> Option<&'static GpuLibrary> {
        TABLE.library.iter().find(|library| library.files.iter().any(|stem| stem == self.stem))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Registry;

    #[test]
    fn the_lists_name_only_known_things_and_cover_every_release() {
        for build in &TABLE.build {
            let processors = build.own.values().chain([&build.usual]).flat_map(|list| list.split_whitespace());
            processors.for_each(|name| assert!(Registry::built_in().named(name).is_some(), "{name}"));
            build.own.keys().for_each(|name| assert!(TABLE.library.iter().any(|row| row.name == *name), "{name}"));
        }
        let has_list = |name: &String| TABLE.build.iter().any(|build| build.releases.contains(name));
        let without: Vec<_> = Release::built_in().iter().map(|row| &row.name).filter(|name| !has_list(name)).collect();
        assert_eq!(without, ["5.2.3-debian"]);
    }
}
