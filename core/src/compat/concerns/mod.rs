//! What the loader's steps do not check and a yes still needs: the libraries, the platform, and that the code suits the
//! real GPU.

mod code;
mod libraries;
mod loaders;
mod programs;

pub(super) use self::libraries::unseen as unseen_libraries;
use super::replay::{Judgement, Scenario};
use super::subject::{Affected, LinkProblem, OutsideLibrary, Subject};
use super::{Loader, Outcome};
use crate::file_path::FilePath;
use crate::release::{Basis, Compiler};

/// A reason, beyond the loader's own, why the program may not run. `verdict/concerns.rs` has the words.
pub(crate) enum Concern<'s> {
    /// The release has no rules of its own.
    NearestRelease,
    /// `why` is a clause about the two processors, or about an instruction.
    UnsafeOverride {
        variable: String,
        pretended: String,
        why: String,
        /// Its instructions could tell more, and were not read.
        is_unread: bool,
    },
    /// The input's instructions allow this override, and some of the program's code was not among them.
    UnseenInstructions {
        variable: String,
    },
    /// Every kernel that loads is a stub: of the whole input, or else of these files.
    AllStubs {
        names: String,
        files: Vec<&'s FilePath>,
    },
    /// Only kernels that fit the real GPU survive this override, and those of some libraries were not seen.
    UnseenKernels {
        variable: String,
        why: String,
    },
    /// The runtime takes code for a processor that is not like the real one.
    ForeignCode {
        group_shape: usize,
        code: String,
        why: String,
    },
    /// With a clause that names the kernels.
    WorkgroupTooLarge {
        kernels: String,
    },
    /// `usable` has HIP's indexes of the GPUs that have code.
    LateLibrary {
        group_shape: usize,
        usable: Vec<usize>,
    },
    CompiledAtLoad {
        group_shape: usize,
    },
    CompressedV1 {
        group_shape: usize,
    },
    /// Among a group's alternatives, `best` has `most` and this GPU only `own`.
    FewCodeObjects {
        group: usize,
        own: usize,
        most: usize,
        best: String,
    },
    /// comgr's cache is on. With several compressed bundles it is certain to mix them up, and with one it may.
    ComgrCache {
        files: Vec<&'s FilePath>,
        are_several: bool,
    },
    CompilerNotChecked {
        group_shape: usize,
        compiler: Compiler,
    },
    CatalogueNotRead {
        group_shape: usize,
    },
    /// The variable names a folder of kernel files, which was not seen.
    KernelFolderMoved {
        variable: &'static str,
    },
    /// The machine runs Windows, where a Linux binary takes WSL.
    LinuxBinary,
    /// AMD made no release with this number for Windows.
    NoWindowsRelease,
    /// Under WSL, the input's own ROCr needs librocdxg, which it does not bring.
    DxgLibraryNotSeen,
    /// This host was searched, and has no ROCm among its OpenCL drivers.
    NoOpenClDriver,
    /// There are no rules for this version of it, or for it on this system.
    LoaderNotKnown {
        group_shape: usize,
        loader: Loader,
    },
    /// OpenMP has to compile the program's bitcode.
    JitImage {
        group_shape: usize,
    },
    /// Unless the program chooses, OpenMP uses `gpu`, on which it would end.
    FailingDefault {
        group_shape: usize,
        gpu: usize,
    },
    /// AMD's build of the library for Windows is not known to have the GPU.
    DllNotChecked {
        name: &'s str,
        files: &'s [&'s FilePath],
    },
    /// The release has no library of this name, or too old a one.
    NeedsOtherRelease(&'s Affected<'s, OutsideLibrary<'s>>),
    /// `library` is the one that the release does not build for `processor`.
    LibraryLacksGpu {
        processor: String,
        library: &'static str,
        need: &'s Affected<'s, OutsideLibrary<'s>>,
    },
    /// There is no list of the GPUs that the library is built for.
    LibraryNotChecked(&'s Affected<'s, OutsideLibrary<'s>>),
    Link(&'s Affected<'s, LinkProblem<'s>>),
}

impl<'s> Concern<'s> {
    /// The files that have it, where it comes of what they link.
    pub(crate) fn files(&self) -> &[&'s FilePath] {
        match self {
            Self::DllNotChecked { files, .. } => files,
            Self::NeedsOtherRelease(need) | Self::LibraryLacksGpu { need, .. } | Self::LibraryNotChecked(need) => {
                &need.files
            }
            Self::Link(problem) => &problem.files,
            Self::ComgrCache { files, .. } | Self::AllStubs { files, .. } => files,
            Self::NearestRelease
            | Self::UnsafeOverride { .. }
            | Self::UnseenInstructions { .. }
            | Self::UnseenKernels { .. }
            | Self::ForeignCode { .. }
            | Self::WorkgroupTooLarge { .. }
            | Self::LateLibrary { .. }
            | Self::CompiledAtLoad { .. }
            | Self::CompressedV1 { .. }
            | Self::FewCodeObjects { .. }
            | Self::CompilerNotChecked { .. }
            | Self::CatalogueNotRead { .. }
            | Self::KernelFolderMoved { .. }
            | Self::NoWindowsRelease
            | Self::DxgLibraryNotSeen
            | Self::NoOpenClDriver
            | Self::LoaderNotKnown { .. }
            | Self::JitImage { .. }
            | Self::FailingDefault { .. }
            | Self::LinuxBinary => &[],
        }
    }

    /// The code that has it, where that is not all of the input's.
    pub(crate) fn group_shape(&self, subject: &Subject<'_>) -> Option<usize> {
        match *self {
            Self::ForeignCode { group_shape, .. }
            | Self::LateLibrary { group_shape, .. }
            | Self::CompiledAtLoad { group_shape }
            | Self::CompilerNotChecked { group_shape, .. }
            | Self::CatalogueNotRead { group_shape }
            | Self::LoaderNotKnown { group_shape, .. }
            | Self::JitImage { group_shape }
            | Self::FailingDefault { group_shape, .. }
            | Self::CompressedV1 { group_shape } => Some(group_shape),
            Self::FewCodeObjects { group, .. } => Some(subject.groups[group].group_shape),
            _ => None,
        }
    }

    /// Whether it is certain to stop something. The others are doubts.
    pub(crate) fn is_fatal(&self) -> bool {
        match self {
            Self::NeedsOtherRelease(_) => true,
            Self::Link(problem) => problem.what.is_fatal(),
            Self::ComgrCache { are_several, .. } => *are_several,
            Self::AllStubs { files, .. } => files.is_empty(),
            _ => false,
        }
    }

    fn may_hide_code(&self) -> bool {
        match self {
            Self::Link(problem) => matches!(problem.what, LinkProblem::Deleted(_) | LinkProblem::NoKernelFolder { .. }),
            _ => matches!(self, Self::KernelFolderMoved { .. }),
        }
    }

    /// Whether it is a doubt that no variable or rebuild would settle, so that a fix for something else may leave it.
    pub(crate) fn outlasts_fixes(&self) -> bool {
        match self {
            Self::NearestRelease | Self::UnseenKernels { .. } | Self::LibraryNotChecked(_) | Self::LinuxBinary => true,
            Self::CompilerNotChecked { .. } | Self::CatalogueNotRead { .. } | Self::KernelFolderMoved { .. } => true,
            Self::NoWindowsRelease | Self::DxgLibraryNotSeen | Self::LoaderNotKnown { .. } => true,
            Self::DllNotChecked { .. } | Self::NoOpenClDriver => true,
            Self::UnseenInstructions { .. } => true,
            Self::Link(_) | Self::AllStubs { .. } => !self.is_fatal(),
            _ => false,
        }
    }
}

/// The whole answer for one GPU on one release.
pub(crate) struct Assessment<'s> {
    /// What the loader alone does.
    pub(crate) judgement: Judgement,
    pub(crate) concerns: Vec<Concern<'s>>,
    pub(crate) outcome: Outcome,
}

impl<'s> Assessment<'s> {
    pub(crate) fn of(subject: &'s Subject<'s>, scenario: &Scenario<'_>) -> Self {
        let judgement = scenario.judge();
        let mut concerns = libraries::concerns(subject, scenario, &judgement);
        concerns.extend(code::concerns(subject, scenario, &judgement));
        concerns.extend(programs::concerns(subject, scenario, &judgement));
        concerns.extend((scenario.release.basis == Basis::Nearest).then_some(Concern::NearestRelease));
        concerns.extend(loaders::concerns(subject, scenario, &judgement));
        let outcome = match judgement.outcome {
            _ if concerns.iter().any(Concern::is_fatal) => libraries::fatal_outcome(subject, &judgement, &concerns),
            Outcome::Loads if !concerns.is_empty() => Outcome::Depends,
            Outcome::NoGpuCode if concerns.iter().any(Concern::may_hide_code) => Outcome::Depends,
            outcome => outcome,
        };
        Self { judgement, concerns, outcome }
    }

    /// Whether everything loads, with nothing left that a fix could help.
    pub(crate) fn needs_no_fix(&self) -> bool {
        let loads = matches!(self.judgement.outcome, Outcome::Loads | Outcome::NoGpuCode);
        loads && self.concerns.iter().all(Concern::outlasts_fixes)
    }
}
