//! The stable names of reasons, warnings and causes. docs/verdicts.md lists them for users.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a [`Code`] says about a program, and so what a real load of its GPU code can add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    /// It is about whether the runtime takes the GPU code.
    Load,
    /// It is a doubt about that, which a real load settles.
    LoadDoubt,
    /// It stops the program, even if all of its GPU code loads.
    Program,
    /// It may stop the program, even then.
    ProgramDoubt,
    /// It never decides an outcome.
    Remark,
}

/// Each row gives a variant, its name in JSON and its bearing, so that none can be left out.
macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $bearing:ident;)*) => {
        /// What a [`Note`](super::Note) is about. It prints and serializes as its [name](Code::as_str).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
            /// In JSON from a later gfxfit, one that this version does not know.
            #[serde(other, rename = "other")]
            Other,
        }

        impl Code {
            /// Its name, such as `no-code-for-gpu`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other => "other",
                }
            }

            /// What it says about a program.
            pub fn bearing(self) -> Bearing {
                match self {
                    $(Self::$variant => Bearing::$bearing,)*
                    Self::Other => Bearing::ProgramDoubt,
                }
            }
        }
    };
}

codes! {
    // The runtime does not offer the GPU.
    /// ROCr does not know the GPU.
    GpuUnknownToRuntime = "gpu-unknown-to-runtime", Load;
    /// ROCr knows the GPU, and HIP does not.
    GpuUnknownToHip = "gpu-unknown-to-hip", Load;
    /// The release cannot start on a host with this GPU.
    GpuTooOld = "gpu-too-old", Load;
    /// A variable hides the GPU.
    GpuHidden = "gpu-hidden", Load;
    /// The override's value stops the runtime from starting.
    MalformedOverride = "malformed-override", Load;
    /// So does an override to another generation.
    OverrideChangesMajor = "override-changes-major", Load;
    /// A live host has no HIP that lists the GPU.
    NotInHip = "not-in-hip", Load;
    /// The runtime of Windows, or that of WSL, does not offer the GPU.
    GpuUnknownToPlatform = "gpu-unknown-to-platform", Load;
    /// The runtime in use cannot reach a GPU under WSL.
    WslRuntime = "wsl-runtime", Program;
    /// The program or its runtime passes over the GPU, by a list or a default of its own.
    GpuPassedOver = "gpu-passed-over", Load;

    // No code is chosen.
    /// Nothing was built for the GPU's processor.
    NoCodeForGpu = "no-code-for-gpu", Load;
    /// The code is for the other XNACK mode.
    XnackMismatch = "xnack-mismatch", Load;
    /// The code is for the other SRAM ECC mode.
    SrameccMismatch = "sramecc-mismatch", Load;
    /// The generic code is of too old a version.
    GenericVersion = "generic-version", Load;
    /// Generic code is there, and HIP does not choose it.
    GenericNotChosen = "generic-not-chosen", Load;
    /// The code is there, under a label that HIP does not understand.
    LabelNotUnderstood = "label-not-understood", Load;
    /// The one entry that suits the GPU goes to another.
    EntryWentToOtherGpu = "entry-went-to-other-gpu", Load;
    /// There is only SPIR-V, which the release does not compile.
    SpirvNotSupported = "spirv-not-supported", Load;
    /// A variable asks for SPIR-V, and there is none.
    SpirvForced = "spirv-forced", Load;
    /// Another visible GPU fails the load for this one.
    SpoiledByOtherGpu = "spoiled-by-other-gpu", Load;
    /// Only HIP takes a bundle, and it was given to HSA or another loader.
    BundleGivenToHsa = "bundle-given-to-hsa", Load;
    /// The release cannot unpack the bundle.
    CompressionNotRead = "compression-not-read", Load;
    /// The compressed bundle is over 4 GiB.
    BundleTooLarge = "bundle-too-large", Load;
    /// The bundle's table is longer than HIP reads.
    BundleTableTooLong = "bundle-table-too-long", Load;
    /// The GPU's kpack archive is not there.
    CodeElsewhere = "code-elsewhere", Load;
    /// The code has yet to go through a compiler or a linker.
    LinkerInput = "linker-input", Load;

    // The chosen code is refused.
    /// The release does not load this version of code object.
    CodeObjectVersion = "code-object-version", Load;
    /// The release does not know the code's target.
    TargetUnknownToRuntime = "target-unknown-to-runtime", Load;
    /// Which of the runtime's tables lack that target.
    MissingFromTables = "missing-from-tables", Load;
    /// gfxfit does not know the code's processor.
    UnknownMach = "unknown-mach", Load;
    /// The code was built for another driver.
    NotForRocm = "not-for-rocm", Load;
    /// The code object is a relocatable file.
    NotLinked = "not-linked", Load;
    /// The entry holds bitcode or text.
    NotMachineCode = "not-machine-code", Load;
    /// The code uses a symbol that it does not define.
    UndefinedSymbol = "undefined-symbol", Load;
    /// The code object has lost its symbol table.
    Stripped = "stripped", Load;
    /// The code object has no metadata note.
    NoMetadata = "no-metadata", Load;
    /// The code object is cut short.
    Truncated = "truncated", Load;
    /// The code object is broken inside.
    Damaged = "damaged", Load;
    /// It is the debug information that was split from a code object.
    DebugFile = "debug-file", Load;

    // Something is not known.
    /// It depends on the GPU's XNACK mode.
    DependsOnXnack = "depends-on-xnack", Load;
    /// It depends on the GPU's SRAM ECC mode.
    DependsOnSramecc = "depends-on-sramecc", Load;
    /// It depends on the ROCm release.
    DependsOnRelease = "depends-on-release", Load;
    /// It depends on a behaviour of the release that is not established.
    DependsOnRuntime = "depends-on-runtime", Load;
    /// It depends on a variable that gfxfit does not replay.
    DependsOnVariable = "depends-on-variable", Load;
    /// Such a variable is set.
    VariableNotReplayed = "variable-not-replayed", Load;
    /// A part of the input could not be read.
    Unread = "unread", Load;
    /// A file was never downloaded from Git LFS.
    GitLfsPointer = "git-lfs-pointer", Load;
    /// The input has no AMD GPU code.
    NoGpuCode = "no-gpu-code", Load;

    // Doubts that a real load settles.
    /// gfxfit has no rules for the release.
    NearestRelease = "nearest-release", LoadDoubt;
    /// The GPU gets SPIR-V or bitcode, whose compilation can still fail.
    CompiledAtLoad = "compiled-at-load", LoadDoubt;
    /// HIP reads past the end of a version 1 compressed bundle.
    CompressedV1 = "compressed-v1", LoadDoubt;

    // The program stops, whatever its GPU code does.
    /// It links the libraries of another release.
    NeedsOtherHip = "needs-other-hip", Program;
    /// None of its sibling builds is for this release.
    NoBuildForRelease = "no-build-for-release", Program;
    /// Tensile has no catalogue for the GPU.
    NoKernelFiles = "no-kernel-files", Program;
    /// Files that Tensile's catalogue names are not there, or their whole folder is not.
    KernelFilesMissing = "kernel-files-missing", Program;
    /// The compiler that it runs has no such target.
    CompilerLacksGpu = "compiler-lacks-gpu", Program;
    /// Triton would launch a kernel with more LDS than the GPU has.
    LdsTooLarge = "lds-too-large", Program;
    /// comgr's cache gives one compressed bundle the code of another.
    ComgrCache = "comgr-cache", Program;
    /// Its code is in kpack archives, which are not read.
    KpackNotRead = "kpack-not-read", Program;
    /// The chosen kpack archive lacks this library's code.
    ArchiveLacksCode = "archive-lacks-code", Program;
    /// A library that it needs is not there.
    MissingLibrary = "missing-library", Program;
    /// A library is there, and lacks a symbol version that it needs.
    MissingSymbolVersion = "missing-symbol-version", Program;
    /// The dynamic linker refuses a host binary.
    HostBinaryRefused = "host-binary-refused", Program;
    /// Every kernel that the GPU gets only traps or asserts.
    AllStubs = "all-stubs", Program;
    /// Its OpenMP runtime is of another version than it needs.
    OpenMpVersion = "openmp-version", Program;
    /// The GPU or the runtime cannot meet one of its `requires` directives.
    RequirementNotMet = "requirement-not-met", Program;
    /// A variable keeps OpenMP from using the GPU.
    OffloadDisabled = "offload-disabled", Program;
    /// OpenMP goes on without this GPU, on the CPU or on another, and prints nothing.
    SilentFallback = "silent-fallback", Program;

    // The program may stop, though its GPU code loads.
    /// An unsafe override is in effect.
    OverrideUnsafe = "override-unsafe", ProgramDoubt;
    /// Under the override in effect, only kernels with few registers launch.
    OverrideKernelDependent = "override-kernel-dependent", ProgramDoubt;
    /// The override in effect suits the instructions that were read.
    OverrideInstructionsChecked = "override-instructions-checked", ProgramDoubt;
    /// The runtime takes code for another processor.
    ForeignCode = "foreign-code", ProgramDoubt;
    /// A kernel has more registers than fit the GPU.
    WorkgroupTooLarge = "workgroup-too-large", ProgramDoubt;
    /// Another GPU voids a library that is opened after HIP has started.
    LateLibrary = "late-library", ProgramDoubt;
    /// The GPU has far fewer code objects than another.
    FewCodeObjects = "few-code-objects", ProgramDoubt;
    /// gfxfit has no rules for this version of the loader, or for it on this system.
    LoaderNotReplayed = "loader-not-replayed", ProgramDoubt;
    /// Unless the program chooses this GPU, OpenMP uses one that cannot run it.
    DefaultDevice = "default-device", ProgramDoubt;
    /// It is for Windows, and the system is another.
    WindowsBinary = "windows-binary", ProgramDoubt;
    /// It is for Linux, and the machine runs Windows.
    LinuxBinary = "linux-binary", ProgramDoubt;
    /// It links GPU libraries that were not read.
    LibrariesNotChecked = "libraries-not-checked", ProgramDoubt;
    /// The kernel files of rocBLAS or hipBLASLt were not seen.
    KernelFilesNotChecked = "kernel-files-not-checked", ProgramDoubt;
    /// It runs a compiler whose targets are not known.
    CompilerNotChecked = "compiler-not-checked", ProgramDoubt;
    /// An environment has packages for different major releases.
    MixedReleases = "mixed-releases", ProgramDoubt;
    /// A package is built for NVIDIA's GPUs.
    CudaBuild = "cuda-build", ProgramDoubt;
    /// A library asks for an executable stack.
    ExecutableStack = "executable-stack", ProgramDoubt;

    // Only ever warnings.
    /// The override in effect is to an identical processor.
    OverrideIdentical = "override-identical", Remark;
    /// The override in effect is safe.
    OverrideSafe = "override-safe", Remark;
    /// An override would load the code, and is not offered.
    OverrideWithheld = "override-withheld", Remark;
    /// Some kernels only trap or assert.
    StubKernels = "stub-kernels", Remark;
    /// A kernel asks for a hostcall buffer.
    NeedsPcieAtomics = "needs-pcie-atomics", Remark;
    /// It may compile kernels as it runs.
    CompilesAtRunTime = "compiles-at-run-time", Remark;
    /// It has a MIOpen kernel database, which is not read.
    KernelDatabase = "kernel-database", Remark;
    /// XNACK is taken to be off.
    XnackAssumedOff = "xnack-assumed-off", Remark;
    /// The GPU's topology node was guessed.
    NodeAssumed = "node-assumed", Remark;
    /// A variable plays no part in loading.
    VariableIgnored = "variable-ignored", Remark;

    // Only ever possible causes of an error.
    /// Some releases crash where they have no code.
    CrashOnMissingCode = "crash-on-missing-code", Remark;
    /// The user may not open the GPU.
    NoAccess = "no-access", Remark;
    /// The GPU's memory is full.
    OutOfMemory = "out-of-memory", Remark;
    /// An override is left over from another GPU.
    StaleOverride = "stale-override", Remark;
    /// A call or a launch was given a wrong argument.
    WrongArgument = "wrong-argument", Remark;
    /// The program ran on another GPU than the one that was meant.
    WrongGpu = "wrong-gpu", Remark;
    /// A variable tells a compiler to build for another processor.
    WrongTargetVariable = "wrong-target-variable", Remark;
    /// The kernel's driver is not loaded, or has not taken the GPU.
    DriverNotReady = "driver-not-ready", Remark;
    /// The driver is too old for the runtime.
    DriverTooOld = "driver-too-old", Remark;
    /// The GPU's firmware is missing or faulty.
    Firmware = "firmware", Remark;
    /// A known fault of the kernel's driver.
    DriverBug = "driver-bug", Remark;
    /// A message that programs that work print too.
    Harmless = "harmless", Remark;
    /// The GPU stopped answering.
    GpuHang = "gpu-hang", Remark;
    /// A kernel touched memory that is not its own.
    MemoryFault = "memory-fault", Remark;
    /// A compiler finds no headers.
    MissingHeaders = "missing-headers", Remark;
    /// ROCm's compiler, linker or device libraries are not found.
    MissingToolchain = "missing-toolchain", Remark;
    /// A kernel that is compiled at run time does not compile.
    KernelBuildFailed = "kernel-build-failed", Remark;
    /// Two copies of LLVM are in one process.
    TwoLlvms = "two-llvms", Remark;
    /// A library cannot use its cache.
    CacheUnusable = "cache-unusable", Remark;
    /// The program has no part for ROCm, or has not loaded it.
    NoRocmBackend = "no-rocm-backend", Remark;
    /// Two packages were not built for each other.
    MismatchedPackages = "mismatched-packages", Remark;
    /// A library has no kernel for this operation on this GPU.
    UnsupportedOperation = "unsupported-operation", Remark;
    /// Processes or GPUs cannot share memory.
    SharingFailed = "sharing-failed", Remark;
    /// No kernel has the name that was asked for.
    WrongKernelName = "wrong-kernel-name", Remark;
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl PartialEq<&str> for Code {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}
