//! Every way that a load can be refused. `verdict/causes.rs` has the words.

use crate::compat::{Outcome, StepKind};
use crate::inventory::Damage;
use crate::machine::Os;
use crate::registry::{Feature, TargetId};
use crate::release::Compiler;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    ForOtherSystem {
        system: Os,
    },
    /// Both are versions of LLVM.
    LinksOtherOpenMp {
        linked: u32,
        installed: u32,
    },
    /// In this cause and the others, `runtime` is the version of the loader's LLVM or GCC.
    OpenMpOfOtherCompiler {
        compiler: u32,
        runtime: Option<u32>,
    },
    NeedsOtherHip {
        soname: u32,
    },
    NoBuildForRelease {
        builds: Vec<String>,
    },
    MalformedOverride {
        variable: String,
    },
    OverrideChangesMajor {
        variable: String,
        gpu: usize,
    },
    OldGpuStopsRuntime {
        gpu: usize,
    },
    /// `presented` is the processor after any override.
    GpuUnknownToRocr {
        presented: String,
    },
    GpuUnknownToHip {
        presented: String,
    },
    OtherGpuCrashesHip {
        gpu: usize,
        usable: Vec<usize>,
    },
    Hidden {
        variable: &'static str,
    },
    /// On Windows or under WSL.
    GpuUnknownToPlatform,
    RocrNotForWsl,
    DxgNotSought,
    OpenClHidesGpu,
    OffloadDisabled,
    /// OpenMP has only so many.
    NoDefaultDevice {
        devices: usize,
    },
    LibgompLacksGpu {
        runtime: Option<u32>,
    },
    RequirementNotMet {
        directive: &'static str,
        runtime: Option<u32>,
    },
    SharedMemoryNeedsXnack,

    /// Only HIP takes one.
    BundleNotTaken,
    OpenMpNeedsLaterRocr {
        runtime: Option<u32>,
    },
    OpenMpSeesOnlyGeneric {
        generic: String,
        runtime: Option<u32>,
    },
    OpenMpRefusesVersion {
        version: Option<u8>,
        runtime: Option<u32>,
    },
    OpenMpLacksTarget {
        target: String,
        runtime: Option<u32>,
    },
    CompressionNotRead {
        version: u16,
    },
    CompressedBundleTooLarge,
    TableTooLong,
    NoCode {
        offered: Vec<TargetId>,
    },
    /// The bundle has the code, under a label that this matcher does not take.
    LabelNotUnderstood {
        id: String,
    },
    GenericNotSought {
        generic: String,
    },
    GenericSoughtWithSramecc {
        generic: String,
    },
    EntryWentToOtherGpu,
    TooManyKindsOfGpu,
    SpirvNotSought,
    SpirvNotTranslated,
    SpirvForced,
    KpackNotRead,
    KpackDisabled,
    /// `usable` has HIP's indexes of the GPUs that are like ours.
    GetsOtherGpusCode {
        gpu: usize,
        usable: Vec<usize>,
    },
    /// `wanted` is the archive's path from the library; `offered` is what the archives at hand have.
    ArchiveMissing {
        wanted: String,
        offered: Vec<TargetId>,
    },
    /// `hidden` is an archive that has the code and is not tried.
    ArchiveLacksCode {
        archive: String,
        key: String,
        hidden: Option<String>,
    },
    NoKernelFiles {
        catalogued: Vec<String>,
        /// The GPU's kernels are there, so its catalogue was too.
        was_there: bool,
    },
    /// The catalogue for the GPU leads to these, and they are not there.
    KernelFilesMissing {
        files: Vec<String>,
    },
    CompilerLacksGpu(Compiler),
    CompilerNeedsLaterHip(Compiler),
    AwaitsLinking,
    /// `usable` has HIP's indexes of the GPUs that do have an entry.
    SpoiledBy {
        gpu: usize,
        usable: Vec<usize>,
    },

    Unread,
    Truncated,
    Damaged(Damage),
    NotMachineCode,
    NotForRocm {
        os_abi: u8,
        is_64_bit: bool,
    },
    /// `None` is a version newer than we know.
    VersionNotRead {
        version: Option<u8>,
        abi_version: u8,
    },
    MachUnknownToUs {
        mach: u8,
    },
    TargetUnknownToRelease {
        target: TargetId,
    },
    /// The object fixes a feature that the runtime does not give its processor.
    FeatureUnknownToRelease {
        target: TargetId,
        feature: Feature,
    },
    GenericNotOnWindows {
        generic: String,
    },
    NoMetadata,

    OtherProcessor {
        code: TargetId,
    },
    GenericVersionTooOld {
        found: u8,
        needed: u8,
    },
    FeatureDiffers {
        code: TargetId,
        feature: Feature,
    },

    Unlinked,
    UndefinedSymbol {
        name: String,
    },
    Stripped,
    /// Triton compares the bytes of LDS before it loads a kernel.
    LdsTooLarge {
        needed: u32,
        limit: u32,
    },

    VariableNotReplayed {
        variable: String,
    },
}

/// A cause, with where it strikes and what the user would see.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(crate) cause: Cause,
    pub(crate) step: StepKind,
    pub(crate) outcome: Outcome,
    pub(crate) status: Option<String>,
    pub(crate) instead: Option<Instead>,
}

/// Where an OpenMP program runs in place of the GPU, with no message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Instead {
    Cpu,
    AnotherGpu,
}

impl Refusal {
    pub(crate) fn with(self, instead: Instead) -> Self {
        Self { instead: Some(instead), ..self }
    }

    /// With a loader's own message, if it is a definite "no".
    pub(crate) fn saying(self, status: &str) -> Self {
        Self { status: (self.outcome == Outcome::Fails).then(|| status.to_owned()), ..self }
    }
}

impl Cause {
    /// Whether the code was sound once, and something has happened to it since.
    pub(crate) fn is_harm(&self) -> bool {
        matches!(self, Self::Truncated | Self::Damaged(_) | Self::Stripped)
    }

    /// Whether ROCr does not start at all.
    pub(crate) fn stops_the_runtime(&self) -> bool {
        matches!(
            self,
            Self::MalformedOverride { .. } | Self::OverrideChangesMajor { .. } | Self::OldGpuStopsRuntime { .. }
        )
    }

    /// A definite "no". Where releases.toml leaves the status unsettled, none is given.
    pub(crate) fn fails(self, step: StepKind, status: Option<&str>) -> Refusal {
        let status = status.filter(|&status| status != "unsettled").map(str::to_owned);
        Refusal { cause: self, step, outcome: Outcome::Fails, status, instead: None }
    }

    pub(crate) fn leaves_open(self, step: StepKind) -> Refusal {
        Refusal { cause: self, step, outcome: Outcome::Depends, status: None, instead: None }
    }

    pub(crate) fn leaves_unknown(self, step: StepKind) -> Refusal {
        Refusal { cause: self, step, outcome: Outcome::Unknown, status: None, instead: None }
    }
}
