//! What sort of file something is, and how to say so.

use serde::{Deserialize, Serialize};

/// What a file is, going by its content and never by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileKind {
    /// An AMD GPU ELF file, often named `.hsaco` or `.co`.
    CodeObject,
    /// A Clang offload bundle, plain or compressed.
    Bundle,
    /// An LLVM offload binary.
    OffloadBinary,
    /// A kpack archive, which holds the GPU code of libraries that point at it.
    Kpack,
    /// An AOTriton archive of kernels (`.aks2`).
    Aotriton,
    /// One of MIOpen's SQLite caches of compiled kernels. It is not read.
    KernelDatabase,
    /// A file in which rocBLAS or hipBLASLt looks up its kernels (`.dat`).
    TensileCatalogue,
    /// A package with no files in it. Any other package is listed as its files.
    EmptyPackage,
    /// A shared library for the host.
    Library,
    /// A program for the host.
    Program,
    /// An unlinked object file for the host.
    Object,
    /// The debug information of a host binary, split off into a file of its own.
    DebugInfo,
    /// A Windows DLL, program or object file.
    Windows,
    /// A macOS binary.
    Macos,
    /// A file whose only GPU code is NVIDIA's.
    Cuda,
    /// A file whose only GPU code is SYCL's.
    Sycl,
    /// LLVM bitcode.
    Bitcode,
    /// A SPIR-V module.
    Spirv,
    /// What Git leaves in place of a large file that was not downloaded.
    GitLfsPointer,
    /// Text.
    Text,
    /// Zero bytes long.
    Empty,
    /// Anything else.
    Data,
}

impl FileKind {
    /// Whether this is code for a CPU, which carries its GPU code inside.
    pub(crate) fn is_host_code(self) -> bool {
        matches!(self, Self::Library | Self::Program | Self::Object | Self::Windows)
    }

    /// Whether this is code for any processor.
    pub(crate) fn is_code(self) -> bool {
        self.is_host_code() || matches!(self, Self::Cuda | Self::Sycl)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::CodeObject => "an AMD GPU code object",
            Self::Bundle => "an offload bundle",
            Self::OffloadBinary => "an LLVM offload binary",
            Self::Kpack => "a kpack archive",
            Self::Aotriton => "an AOTriton archive",
            Self::KernelDatabase => "a MIOpen kernel database",
            Self::TensileCatalogue => "a Tensile catalogue",
            Self::EmptyPackage => "a package with no files",
            Self::Sycl => "a SYCL binary",
            Self::Library => "a host library",
            Self::Program => "a host program",
            Self::Object => "a host object file",
            Self::DebugInfo => "a host binary's separate debug information",
            Self::Windows => "a Windows binary",
            Self::Macos => "a macOS binary",
            Self::Cuda => "a CUDA binary",
            Self::Bitcode => "LLVM bitcode",
            Self::Spirv => "a SPIR-V module",
            Self::GitLfsPointer => "a Git LFS pointer",
            Self::Text => "text",
            Self::Empty => "empty",
            Self::Data => "data in no format that gfxfit knows",
        }
    }

    /// Completes "The file is …" for a file with no AMD code.
    pub(crate) fn without_amd_code(self) -> String {
        let remark = match self {
            Self::Library | Self::Program | Self::Object | Self::Windows | Self::Macos => " with no GPU code",
            Self::Bundle | Self::OffloadBinary | Self::Kpack | Self::Aotriton => " with no entry for an AMD GPU",
            Self::KernelDatabase => ", which gfxfit does not read",
            Self::TensileCatalogue => ": the kernels that it lists are in other files",
            Self::Sycl => ": its GPU code is not for ROCm",
            Self::Cuda => ": its GPU code is for NVIDIA, not AMD",
            Self::Bitcode | Self::Spirv => ", not yet machine code for any GPU",
            Self::GitLfsPointer => ", not the file itself: run `git lfs pull` to get that",
            Self::Text => ", not a binary",
            Self::CodeObject | Self::DebugInfo | Self::EmptyPackage | Self::Empty | Self::Data => "",
        };
        [self.noun(), remark].concat()
    }
}
