//! A file, its bundles and their entries.

use std::fmt;

use serde::Serialize;

use super::{CodeObject, FileKind, HostFacts, Kpack, Module, OffloadModel, Origin, Requirements, Sidecar};
use crate::file_path::FilePath;
use crate::problem::ProblemKind;
use crate::registry::EntryId;

/// A file that holds AMD GPU code.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Binary {
    /// As it was given; `outer.whl!lib/inner.so` for a member of a package.
    pub path: FilePath,
    #[serde(skip)]
    pub(crate) origin: Origin,
    /// In bytes.
    pub size: u64,
    /// What sort of file it is, going by its content.
    pub kind: FileKind,
    /// The same in words, such as "a shared library with 111 bundles".
    pub description: String,
    /// The shared libraries that it links.
    pub needs: Vec<String>,
    /// Its offload bundles, in file order.
    pub bundles: Vec<Bundle>,
    /// Code objects outside any bundle: the file itself, or objects lying raw in its data.
    pub code_objects: Vec<CodeObject>,
    /// GPU code outside any bundle that is not yet machine code.
    pub modules: Vec<Module>,
    /// Where its GPU code is kept in kpack archives instead, their paths from this file's folder.
    /// `@GFXARCH@` stands for a target.
    pub kpack_archives: Vec<String>,
    #[serde(skip)]
    pub(crate) kpack: Option<Kpack>,
    /// For a host ELF file whose tables could be read.
    #[serde(skip)]
    pub(crate) host: Option<Box<HostFacts>>,
    /// For a host binary with GPU code that OpenMP loads, and not HIP.
    #[serde(skip)]
    pub(crate) offload: Option<OffloadModel>,
    /// For one of those, unless they were not read.
    #[serde(skip)]
    pub(crate) requirements: Option<Requirements>,
}

impl Binary {
    /// Every code object, bundled or not.
    pub fn all_code_objects(&self) -> impl Iterator<Item = &CodeObject> {
        self.bundles.iter().flat_map(Bundle::code_objects).chain(&self.code_objects)
    }
}

/// A file with no AMD GPU code.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OtherFile {
    /// As for [`Binary::path`].
    pub path: FilePath,
    /// In bytes.
    pub size: u64,
    /// What sort of file it is, going by its content.
    pub kind: FileKind,
    /// The same in words, such as "a CUDA binary".
    pub description: String,
    /// The shared libraries that it links.
    pub needs: Vec<String>,
    /// For a host ELF file. A separate debug file is none.
    #[serde(skip)]
    pub(crate) host: Option<Box<HostFacts>>,
    #[serde(skip)]
    pub(crate) sidecar: Option<Box<Sidecar>>,
}

/// One translation unit's GPU code, with an entry for each target. A runtime picks one entry of each bundle.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Bundle {
    /// Where it begins in its file.
    pub offset: u64,
    /// The bytes that it takes there.
    pub size: u64,
    /// `None` for a plain bundle.
    pub compression: Option<Compression>,
    /// In the order of its table. Empty if the table could not be read.
    pub entries: Vec<Entry>,
}

impl Bundle {
    /// The code objects of its entries.
    pub fn code_objects(&self) -> impl Iterator<Item = &CodeObject> {
        self.entries.iter().filter_map(Entry::code_object)
    }

    pub(crate) fn is_for_openmp(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_amd() && EntryId::split(&entry.id).kind == "openmp")
    }

    /// Intel's SYCL uses the same container.
    pub(crate) fn is_foreign(&self) -> bool {
        !self.entries.is_empty() && !self.entries.iter().any(Entry::is_amd)
    }
}

/// `bundle`, or `bundle, zstd v3, 49.5 kB unpacked`.
impl fmt::Display for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bundle")?;
        self.compression.iter().try_for_each(|Compression { version, method, unpacked_size }| {
            write!(f, ", {method} v{version}, {} unpacked", words::bytes(*unpacked_size))
        })
    }
}

/// How a compressed bundle is stored.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Compression {
    /// The version of the compressed bundle format, 1 to 3.
    pub version: u16,
    /// `zlib` or `zstd`.
    pub method: &'static str,
    /// The size of the plain bundle inside.
    pub unpacked_size: u64,
}

impl Compression {
    pub(crate) const ZLIB: &str = "zlib";
    pub(crate) const ZSTD: &str = "zstd";
}

/// One entry of a [`Bundle`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Entry {
    /// Its label as written, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`. A label can be wrong about the payload.
    pub id: String,
    /// Counted from the start of the plain bundle.
    pub offset: u64,
    /// In bytes, unpacked.
    pub size: u64,
    /// What it holds.
    pub payload: Payload,
    /// All of its bytes are there, and they are not what its label says.
    #[serde(skip)]
    pub(crate) is_garbled: bool,
}

impl Entry {
    /// The payload, if it is a code object.
    pub fn code_object(&self) -> Option<&CodeObject> {
        match &self.payload {
            Payload::CodeObject(object) => Some(object),
            _ => None,
        }
    }

    pub(crate) fn is_amd(&self) -> bool {
        self.code_object().is_some() || EntryId::split(&self.id).is_amd()
    }
}

/// What an [`Entry`] holds, going by its first bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Payload {
    /// AMD GPU machine code.
    CodeObject(Box<CodeObject>),
    /// LLVM bitcode, which is not yet machine code.
    Bitcode,
    /// SPIR-V, which is not yet machine code.
    Spirv,
    /// Nothing, as in the host's entry.
    Empty,
    /// Something that is no AMD GPU code.
    Other,
    /// Not known: there is a [`Problem`](crate::Problem) for it.
    Unread {
        /// The sort of that problem.
        problem: ProblemKind,
    },
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CodeObject(object) => return object.fmt(f),
            Self::Bitcode => "LLVM bitcode, not yet machine code",
            Self::Spirv => "SPIR-V, not yet machine code",
            Self::Empty => "empty",
            Self::Other => "not AMD GPU code",
            Self::Unread { .. } => "could not be read",
        })
    }
}
