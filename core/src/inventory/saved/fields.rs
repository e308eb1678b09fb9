//! The JSON of a saved inventory. It lists every field again, since the types' own JSON leaves the private ones out.
//!
//! The compiler holds each list to its type. A new field needs a default or a new format, so that old files still load.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::file_path::FilePath;
use crate::inventory::search::LibrarySearch;
use crate::inventory::{
    Audit, Binary, Bundle, CodeObject, Compression, Damage, Entry, FileKind, Header, HeavyKernels, HostFacts,
    Inventory, Kpack, Link, Module, NamedKernels, OffloadModel, Origin, OtherFile, Payload, Requirements, SearchScope,
    Sidecar, StubKernels,
};
use crate::problem::{Problem, ProblemKind};
use crate::registry::TargetId;

/// A module for `#[serde(with)]` on a list, a set or an option of `$item`, each of which goes through `$fields`.
macro_rules! each {
    ($module:ident, $item:ty, $fields:literal) => {
        pub(crate) mod $module {
            use super::*;

            #[derive(Serialize)]
            struct Saved<'a>(#[serde(with = $fields)] &'a $item);

            #[derive(Deserialize)]
            struct Restored(#[serde(with = $fields)] $item);

            pub(crate) fn serialize<'a, S: Serializer>(
                items: impl IntoIterator<Item = &'a $item>,
                serializer: S,
            ) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(items.into_iter().map(Saved))
            }

            pub(crate) fn deserialize<'de, C: Collection<$item>, D: Deserializer<'de>>(from: D) -> Result<C, D::Error> {
                Ok(C::of(Vec::deserialize(from)?.into_iter().map(|Restored(item)| item)))
            }
        }
    };
}

pub(crate) trait Collection<T> {
    fn of(items: impl Iterator<Item = T>) -> Self;
}

impl<T> Collection<T> for Vec<T> {
    fn of(items: impl Iterator<Item = T>) -> Self {
        items.collect()
    }
}

impl<T: Ord> Collection<T> for BTreeSet<T> {
    fn of(items: impl Iterator<Item = T>) -> Self {
        items.collect()
    }
}

impl<T> Collection<T> for Option<T> {
    fn of(mut items: impl Iterator<Item = T>) -> Self {
        items.next()
    }
}

each!(paths, FilePath, "path");
each!(binaries, Binary, "BinaryFields");
each!(other_files, OtherFile, "OtherFileFields");
each!(links, Link, "LinkFields");
each!(problems, Problem, "ProblemFields");
each!(search, LibrarySearch, "SearchFields");
each!(bundles, Bundle, "BundleFields");
each!(compression, Compression, "CompressionFields");
each!(entries, Entry, "EntryFields");
each!(objects, CodeObject, "ObjectFields");

#[derive(Serialize, Deserialize)]
#[serde(remote = "Inventory")]
pub(crate) struct InventoryFields {
    #[serde(with = "binaries")]
    binaries: Vec<Binary>,
    #[serde(with = "other_files")]
    other_files: Vec<OtherFile>,
    #[serde(with = "links")]
    links: Vec<Link>,
    #[serde(with = "problems")]
    problems: Vec<Problem>,
    #[serde(with = "paths")]
    cut_short: Vec<FilePath>,
    #[serde(with = "paths")]
    images: BTreeSet<FilePath>,
    #[serde(with = "paths", default)]
    folders: Vec<FilePath>,
    #[serde(with = "search")]
    search: Option<LibrarySearch>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Binary")]
struct BinaryFields {
    #[serde(with = "path")]
    path: FilePath,
    origin: Origin,
    size: u64,
    kind: FileKind,
    description: String,
    needs: Vec<String>,
    #[serde(with = "bundles")]
    bundles: Vec<Bundle>,
    #[serde(with = "objects")]
    code_objects: Vec<CodeObject>,
    modules: Vec<Module>,
    kpack_archives: Vec<String>,
    kpack: Option<Kpack>,
    host: Option<Box<HostFacts>>,
    offload: Option<OffloadModel>,
    #[serde(default)]
    requirements: Option<Requirements>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OtherFile")]
struct OtherFileFields {
    #[serde(with = "path")]
    path: FilePath,
    size: u64,
    kind: FileKind,
    description: String,
    needs: Vec<String>,
    host: Option<Box<HostFacts>>,
    sidecar: Option<Box<Sidecar>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Link")]
struct LinkFields {
    #[serde(with = "path")]
    path: FilePath,
    #[serde(with = "paths")]
    target: Option<FilePath>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Problem")]
struct ProblemFields {
    #[serde(with = "path")]
    path: FilePath,
    offset: u64,
    kind: ProblemKind,
    message: String,
    is_confined: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LibrarySearch")]
struct SearchFields {
    scope: SearchScope,
    glibc: Option<(u32, u32)>,
    #[serde(with = "paths")]
    found: BTreeSet<FilePath>,
    #[serde(with = "paths")]
    installed: BTreeSet<FilePath>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Bundle")]
struct BundleFields {
    offset: u64,
    size: u64,
    #[serde(with = "compression")]
    compression: Option<Compression>,
    #[serde(with = "entries")]
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Compression")]
struct CompressionFields {
    version: u16,
    #[serde(with = "method")]
    method: MethodName,
    unpacked_size: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Entry")]
struct EntryFields {
    id: String,
    offset: u64,
    size: u64,
    #[serde(with = "PayloadFields")]
    payload: Payload,
    is_garbled: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CodeObject")]
struct ObjectFields {
    offset: u64,
    size: u64,
    target: TargetId,
    version: Option<u8>,
    flags: u32,
    generic_version: Option<u8>,
    linked: bool,
    kernels: u64,
    undefined_symbols: Vec<String>,
    damage: Option<Damage>,
    header: Header,
    has_metadata: bool,
    stripped: bool,
    hostcall_kernels: Option<NamedKernels>,
    heavy_kernels: Vec<HeavyKernels>,
    #[serde(default)]
    stub_kernels: Option<StubKernels>,
    #[serde(default)]
    compiler_version: Option<u32>,
    #[serde(default)]
    audits: Vec<Audit>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Payload")]
enum PayloadFields {
    CodeObject(#[serde(with = "boxed_object")] Box<CodeObject>),
    Bitcode,
    Spirv,
    Empty,
    Other,
    Unread { problem: ProblemKind },
}

mod boxed_object {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(object: &CodeObject, serializer: S) -> Result<S::Ok, S::Error> {
        ObjectFields::serialize(object, serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<CodeObject>, D::Error> {
        ObjectFields::deserialize(deserializer).map(Box::new)
    }
}

/// The input's path, then each member's.
pub(crate) mod path {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(path: &FilePath, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq([path.input()].into_iter().chain(path.members()))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<FilePath, D::Error> {
        let mut names = Vec::<String>::deserialize(deserializer)?.into_iter();
        let input = FilePath::from(names.next().unwrap_or_default().as_str());
        Ok(names.fold(input, |package, name| package.member(&name)))
    }
}

/// Under its own name, serde would try to borrow a `&str` from the file.
type MethodName = &'static str;

mod method {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(method: &MethodName, serializer: S) -> Result<S::Ok, S::Error> {
        method.serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<MethodName, D::Error> {
        Ok(if String::deserialize(deserializer)? == Compression::ZLIB { Compression::ZLIB } else { Compression::ZSTD })
    }
}
