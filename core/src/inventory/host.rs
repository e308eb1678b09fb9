//! What a host ELF file asks of the dynamic linker, and how its GPU code gets loaded.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{FileKind, Inventory};
use crate::file_path::FilePath;
use crate::release::RocmLibrary;

/// A host ELF file, with or without GPU code.
#[derive(Clone, Copy)]
pub(crate) struct HostFile<'a> {
    pub(crate) path: &'a FilePath,
    pub(crate) kind: FileKind,
    pub(crate) needs: &'a [String],
    pub(crate) facts: &'a HostFacts,
    pub(crate) has_gpu_code: bool,
}

/// What the dynamic linker goes by to find a file's libraries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linkage {
    /// `e_machine`. The linker passes over a library for another machine.
    pub machine: u16,
    /// `DT_NEEDED`.
    pub needs: Vec<String>,
    /// `DT_RPATH`, as written.
    pub rpath: Option<String>,
    /// `DT_RUNPATH`, as written.
    pub runpath: Option<String>,
}

impl Inventory {
    pub(crate) fn host_files(&self) -> impl Iterator<Item = HostFile<'_>> {
        let with_code = self.binaries.iter().map(|file| (&file.path, file.kind, &file.needs, &file.host, true));
        let others = self.other_files.iter().map(|file| (&file.path, file.kind, &file.needs, &file.host, false));
        with_code.chain(others).filter_map(|(path, kind, needs, facts, has_gpu_code)| {
            Some(HostFile { path, kind, needs, facts: facts.as_deref()?, has_gpu_code })
        })
    }

    /// Each host ELF file, with what the dynamic linker goes by to find its libraries. Those in a container image are
    /// left out, since they see no folder but the image's.
    pub fn linkages(&self) -> impl Iterator<Item = (&FilePath, Linkage)> {
        self.host_files().filter(|file| !self.is_in_image(file.path)).map(|HostFile { path, needs, facts, .. }| {
            let (rpath, runpath) = (facts.rpath.clone(), facts.runpath.clone());
            (path, Linkage { machine: facts.machine, needs: needs.to_vec(), rpath, runpath })
        })
    }

    /// What is opened by name once `library` is loaded, for the sake of an OpenMP program among these files.
    pub fn opened_by(&self, library: &str) -> impl Iterator<Item = &'static str> + use<> {
        let opens = |model: OffloadModel| {
            let (runtime, plugin) = model.runtime_and_plugin();
            let is_used = || self.binaries.iter().any(|binary| binary.offload == Some(model));
            (library.starts_with(runtime) && is_used()).then_some([plugin, OffloadModel::ROCR])
        };
        [OffloadModel::LlvmOpenMp, OffloadModel::GccOpenMp].into_iter().find_map(opens).into_iter().flatten()
    }

    /// Each rocBLAS and hipBLASLt, with the name of the folder beside it that has its kernel files. A hipBLASLt may
    /// have no GPU code but that.
    pub fn kernel_folders(&self) -> impl Iterator<Item = (&FilePath, &'static str)> {
        let with_code = self.binaries.iter().map(|file| (&file.path, file.kind));
        let files = with_code.chain(self.other_files.iter().map(|file| (&file.path, file.kind)));
        files.filter(|(_, kind)| matches!(kind, FileKind::Library | FileKind::Windows)).filter_map(|(path, _)| {
            let stem = RocmLibrary::named(path.file_name())?.stem();
            Some((path, ["rocblas", "hipblaslt"].into_iter().find(|&folder| stem.trim_start_matches("lib") == folder)?))
        })
    }
}

impl HostFile<'_> {
    /// The folders of its `DT_RUNPATH`, or else of its `DT_RPATH`.
    pub(crate) fn search_path(&self) -> impl Iterator<Item = &str> {
        let list = self.facts.runpath.as_deref().or(self.facts.rpath.as_deref());
        list.unwrap_or_default().split(':').filter(|folder| !folder.is_empty())
    }
}

/// What ld.so goes by, apart from the libraries that the file needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HostFacts {
    /// `e_machine`. ld.so passes over a library for another machine.
    pub(crate) machine: u16,
    pub(crate) soname: Option<String>,
    /// As written, or empty if it has only folders relative to the working directory.
    pub(crate) rpath: Option<String>,
    /// Likewise. Even an empty one turns `rpath` off.
    pub(crate) runpath: Option<String>,
    /// glibc 2.41 and later will not `dlopen` such a library. A program may have one, and so may what it links.
    pub(crate) executable_stack: bool,
    pub(crate) defect: Option<HostDefect>,
    /// The symbol versions that it cannot load without.
    pub(crate) version_needs: Vec<VersionNeed>,
    /// The hashes of the versions that it defines. With none, ld.so only warns of a version that is asked for.
    pub(crate) versions: Vec<u32>,
}

impl HostFacts {
    /// About the memory that its symbol versions take.
    pub(crate) fn version_bytes(&self) -> usize {
        let needs = self.version_needs.iter().map(|need| size_of_val(need) + need.library.len() + need.name.len());
        needs.sum::<usize>() + size_of_val(&self.versions[..])
    }
}

/// A symbol version that a file asks of one of its libraries, such as `GLIBC_2.38` of `libc.so.6`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct VersionNeed {
    pub(crate) library: String,
    pub(crate) name: String,
    pub(crate) hash: u32,
}

/// Why ld.so refuses a file, or crashes on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum HostDefect {
    IdentVersion,
    OsAbi(u8),
    AbiVersion(u8),
    IdentPadding,
    Version,
    Machine(u16),
    Type(u16),
    NoLoadableSegments,
    MisalignedSegment,
    SegmentPastEnd,
    /// They overlap, are out of order or do not fit in memory.
    SegmentLayout,
    /// What must be read, written or run lies in a segment that forbids it.
    SegmentPermissions,
    /// It points at something that no segment loads. Holds a name for that.
    NotLoaded(Cow<'static, str>),
    NoDynamicSection,
    /// Holds the entry that is missing or impossible.
    DynamicEntry(Cow<'static, str>),
}

impl HostDefect {
    /// What ld.so prints. `None` where it crashes, or passes over the file.
    pub(crate) fn linker_message(&self) -> Option<&'static str> {
        Some(match self {
            Self::IdentVersion => "ELF file version ident does not match current one",
            Self::OsAbi(_) => "ELF file OS ABI invalid",
            Self::AbiVersion(_) => "ELF file ABI version invalid",
            Self::IdentPadding => "nonzero padding in e_ident",
            Self::Version => "ELF file version does not match current one",
            Self::Type(_) => "only ET_DYN and ET_EXEC can be loaded",
            Self::NoLoadableSegments => "object file has no loadable segments",
            Self::MisalignedSegment => "ELF load command address/offset not page-aligned",
            Self::NoDynamicSection => "object file has no dynamic section",
            _ => return None,
        })
    }
}

/// A clause about the file, such as `it has no dynamic section (ld.so says "…")`.
impl fmt::Display for HostDefect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IdentVersion | Self::Version => write!(f, "its ELF header gives a version that does not exist"),
            Self::OsAbi(abi) => write!(f, "its ELF header gives OS ABI {abi}, which is not Linux"),
            Self::AbiVersion(version) => write!(f, "its ELF header gives ABI version {version}, which glibc lacks"),
            Self::IdentPadding => write!(f, "its ELF header has data where zeros belong"),
            Self::Machine(machine) => write!(f, "its ELF header gives machine {machine}, which is no host for ROCm"),
            Self::Type(kind) => write!(f, "its ELF header gives type {kind}, which is no library or program"),
            Self::NoLoadableSegments => write!(f, "it has no segment to load"),
            Self::MisalignedSegment => write!(f, "one of its segments is not aligned to a page"),
            Self::SegmentPastEnd => write!(f, "one of its segments runs past the end of the file"),
            Self::SegmentLayout => write!(f, "its segments overlap, are out of order or do not fit in memory"),
            Self::SegmentPermissions => write!(f, "one of its segments has the wrong permissions"),
            Self::NotLoaded(what) => write!(f, "none of its segments holds its {what}"),
            Self::NoDynamicSection => write!(f, "it has no dynamic section"),
            Self::DynamicEntry(tag) => write!(f, "{tag} in its dynamic section is missing or wrong"),
        }?;
        self.linker_message().map_or(Ok(()), |message| write!(f, " (ld.so says \"{message}\")"))
    }
}

/// Whose OpenMP runtime loads a host binary's GPU code, in place of HIP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum OffloadModel {
    /// libomptarget.
    LlvmOpenMp,
    /// libgomp, which also serves OpenACC.
    GccOpenMp,
}

impl OffloadModel {
    /// The soname of the runtime under both.
    pub(crate) const ROCR: &str = "libhsa-runtime64.so.1";

    /// How its runtime's file name begins, and the library that this opens by name to reach a GPU.
    pub(crate) fn runtime_and_plugin(self) -> (&'static str, &'static str) {
        match self {
            Self::LlvmOpenMp => ("libomptarget.so", "libhsa-runtime64.so"),
            Self::GccOpenMp => ("libgomp.so", "libgomp-plugin-gcn.so.1"),
        }
    }
}

/// What an OpenMP program's `requires` directives ask of a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Requirements {
    pub(crate) unified_address: bool,
    pub(crate) shared_memory: bool,
}
