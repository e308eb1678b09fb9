//! Knowing a file by its first bytes.

use super::catalogue;
use crate::fatbin::{bundle, compressed, cuda, host, ir, kernel_archive, kpack, offload_binary};
use crate::input::Fields;
use crate::inventory::FileKind;
use crate::package::Package;
use crate::{elf, mach};

/// How much of a file [`sniff`] looks at: SQLite's first page, which has its schema.
pub(super) const HEAD: u64 = 4096;

/// Containers that may hold GPU code where a search cannot see it.
const OPAQUE: [(&[u8], &str); 15] = [
    (b"!<thin>\n", "a thin archive"),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    (b"Rar!\x1a\x07", "a RAR archive"),
    (b"\x04\x22\x4d\x18", "LZ4 data"),
    (b"\x02\x21\x4c\x18", "LZ4 data"),
    (b"LZIP\x01", "lzip data"),
    (b"\x89LZO\0\r\n", "lzop data"),
    (b"\x1f\x9d\x90", "data from `compress`"),
    (b"xar!\0", "a xar archive"),
    (b"MSWIM\0\0\0", "a Windows image"),
    (b"hsqs", "a SquashFS image"),
    (b"MSCF\0\0\0\0", "a Windows cabinet"),
    (b"QFI\xfb\0\0\0", "a QEMU disk image"),
    (b"KDMV\x01\0\0\0", "a VMware disk image"),
    (b"vhdxfile", "a Hyper-V disk image"),
];

const BY_MAGIC: [(&[u8], FileKind); 8] = [
    (compressed::MAGIC, FileKind::Bundle),
    (offload_binary::MAGIC, FileKind::OffloadBinary),
    (kpack::MAGIC, FileKind::Kpack),
    (kernel_archive::MAGIC, FileKind::Aotriton),
    (bundle::BITCODE_MAGIC, FileKind::Bitcode),
    (bundle::SPIRV_MAGIC, FileKind::Spirv),
    (b"\xcf\xfa\xed\xfe", FileKind::Macos),
    (b"MZ", FileKind::Windows),
];

pub(super) enum Format {
    Package(Package),
    HostElf,
    Windows,
    TextBundle,
    /// A file with no tables to walk.
    Flat(FileKind),
    Opaque(&'static str),
    /// Too short to be the thing that it begins as.
    CutInMagic,
}

pub(super) fn sniff(head: &[u8]) -> Format {
    let contains = |needle: &[u8]| memchr::memmem::find(head, needle).is_some();
    let is_cut_from = |magic: &[u8]| {
        head.len() > 2 && head.len() < magic.len() + 4 && head.iter().zip(magic).all(|(ours, its)| ours == its)
    };
    if let Some(package) = Package::recognise(head) {
        return Format::Package(package);
    }
    if let Some(what) = opaque(head) {
        return Format::Opaque(what);
    }
    Format::Flat(match head {
        [] => FileKind::Empty,
        _ if mach::is_code_object(head) => FileKind::CodeObject,
        _ if head.starts_with(elf::MAGIC) && head.u16_at(18) == Some(cuda::EM_CUDA) => FileKind::Cuda,
        _ if head.starts_with(elf::MAGIC) => return Format::HostElf,
        _ if host::is_pe(head) || host::is_coff_object(head) => return Format::Windows,
        _ if head.starts_with(bundle::MAGIC) => FileKind::Bundle,
        _ if [elf::MAGIC, bundle::MAGIC, compressed::MAGIC].into_iter().any(is_cut_from) => return Format::CutInMagic,
        _ if catalogue::is_catalogue(head) => FileKind::TensileCatalogue,
        _ if head.starts_with(b"version https://git-lfs.github.com/spec/") => FileKind::GitLfsPointer,
        _ if head.starts_with(b"SQLite format 3\0") && contains(b"kern_db") => FileKind::KernelDatabase,
        // A text bundle begins with its first marker. Source code that only mentions one does not.
        _ if is_text(head) && memchr::memmem::find(head, ir::TEXT_START).is_some_and(|at| at < 8) => {
            return Format::TextBundle;
        }
        _ if is_text(head) => FileKind::Text,
        _ => BY_MAGIC.iter().find(|(magic, _)| head.starts_with(magic)).map_or(FileKind::Data, |&(_, kind)| kind),
    })
}

pub(super) fn is_gpu_code(head: &[u8]) -> bool {
    matches!(sniff(head), Format::Flat(FileKind::CodeObject | FileKind::Bundle))
}

pub(super) fn opaque(head: &[u8]) -> Option<&'static str> {
    OPAQUE.iter().find(|(magic, _)| head.starts_with(magic)).map(|&(_, what)| what)
}

pub(super) fn is_text(head: &[u8]) -> bool {
    let is_utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    is_utf16 || head.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace() || byte == 0x1b)
}
