//! Knowing a file by its first bytes.

use crate::fatbin::{bundle, compressed, cuda};
use crate::input::Fields;
use crate::inventory::FileKind;
use crate::{elf, mach};

/// How much of a file [`sniff`] looks at.
pub(super) const HEAD: u64 = 1024;

pub(super) enum Format {
    /// A file with tables worth walking.
    HostElf,
    /// A file that is searched from end to end.
    Flat(FileKind),
    /// Something that may hold GPU code where a search cannot see it.
    Opaque(&'static str),
    /// Too short to be the thing that it begins as.
    CutInMagic,
}

pub(super) fn sniff(head: &[u8]) -> Format {
    const OPAQUE: &[(&[u8], &str)] = &[
        (b"PK\x03\x04", "a zip archive or wheel"),
        (b"!<arch>\n", "a static archive or Debian package"),
        (b"\xed\xab\xee\xdb", "an RPM package"),
        (b"\x1f\x8b\x08", "gzip data"),
        (b"\xfd7zXZ\0", "xz data"),
        (b"\x28\xb5\x2f\xfd", "zstd data"),
        (b"BZh", "bzip2 data"),
        (b"KPAK", "a kpack archive"),
        (b"AKS2", "an AOTriton archive"),
        (b"\x10\xff\x10\xad", "an LLVM offload binary"),
    ];
    if let Some((_, what)) = OPAQUE.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Format::Opaque(what);
    }
    Format::Flat(match head {
        [] => FileKind::Empty,
        _ if mach::is_code_object(head) => FileKind::CodeObject,
        _ if head.starts_with(elf::MAGIC) && head.u16_at(18) == Some(cuda::EM_CUDA) => FileKind::Cuda,
        _ if head.starts_with(elf::MAGIC) => return Format::HostElf,
        _ if head.starts_with(bundle::MAGIC) => FileKind::Bundle,
        _ if head.starts_with(compressed::MAGIC) && !is_text(head) => FileKind::Bundle,
        _ if [elf::MAGIC, bundle::MAGIC, compressed::MAGIC]
            .iter()
            .any(|magic| head.len() > 2 && magic.starts_with(head)) =>
        {
            return Format::CutInMagic;
        }
        _ if head.starts_with(bundle::BITCODE_MAGIC) => FileKind::Bitcode,
        _ if head.starts_with(bundle::SPIRV_MAGIC) => FileKind::Spirv,
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => FileKind::Macos,
        [b'M', b'Z', ..] if !is_text(head) => FileKind::Windows,
        _ if head.starts_with(b"version https://git-lfs.github.com/spec/") => FileKind::GitLfsPointer,
        _ if head.get(257..262) == Some(b"ustar") => return Format::Opaque("a tar archive"),
        _ if is_text(head) => FileKind::Text,
        _ => FileKind::Data,
    })
}

fn is_text(head: &[u8]) -> bool {
    let is_utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    is_utf16 || head.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace() || byte == 0x1b)
}
