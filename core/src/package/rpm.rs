//! RPM packages: two headers to step over, then a compressed cpio archive.

use super::{Codec, Members};
use crate::problem::{Fault, Result};

pub(super) const MAGIC: &[u8] = &[0xed, 0xab, 0xee, 0xdb];

const LEAD_BYTES: u64 = 96;
const HEADER_MAGIC: &[u8] = &[0x8e, 0xad, 0xe8];
const CPIO_HEADER_BYTES: u64 = 110;
const CPIO_END: &str = "TRAILER!!!";
const S_IFMT: u64 = 0o170_000;
const S_IFREG: u64 = 0o100_000;

pub(super) fn walk(members: &mut Members<'_, '_, '_>) -> Result<()> {
    let mut position = LEAD_BYTES;
    // The signature, which is padded, then the package's own header.
    for alignment in [8, 1] {
        members.window.release(position);
        let header = members.window.exact(position, 16, "its header")?;
        let [entries, bytes] =
            [8, 12].map(|at| header[at..at + 4].iter().fold(0, |value, &byte| value << 8 | u64::from(byte)));
        if !header.starts_with(HEADER_MAGIC) {
            return Err(Fault::damaged(position, "its header is corrupt"));
        }
        position = (position + 16 + 16 * entries + bytes).next_multiple_of(alignment);
    }
    members.window.release(position);
    let head = members.window.exact(position, 8, "its payload")?;
    match Codec::recognise(head).or(head.starts_with(b"0707").then_some(Codec::Stored)) {
        Some(codec) => members.unpack(codec, position),
        None => Err(Fault::unsupported(position, "its payload is in none of gzip, xz, zstd and bzip2")),
    }
}

/// The "new ASCII" format, and RPM's own, which begins `07070X`.
pub(super) fn is_cpio(head: &[u8]) -> bool {
    let is_header = |length| head.get(6..length).is_some_and(|fields: &[u8]| fields.iter().all(u8::is_ascii_hexdigit));
    ((head.starts_with(b"070701") || head.starts_with(b"070702")) && is_header(110))
        || (head.starts_with(b"07070X") && is_header(14))
}

pub(super) fn walk_cpio(members: &mut Members<'_, '_, '_>) -> Result<()> {
    let mut position = 0;
    loop {
        members.window.release(position);
        let header = members.window.exact(position, CPIO_HEADER_BYTES, "its list of members")?;
        if header.starts_with(b"07070X") {
            return Err(Fault::unsupported(
                position,
                "its payload is in RPM's form for files over 4 GB: unpack it with rpm2archive",
            ));
        }
        let field = |index: usize| u64::from_str_radix(str::from_utf8(&header[6 + 8 * index..][..8]).ok()?, 16).ok();
        let (true, Some(mode), Some(size), Some(name_length)) = (is_cpio(header), field(1), field(6), field(11)) else {
            return Err(Fault::damaged(position, "a member's header is corrupt"));
        };
        let name = members.window.c_string(position + CPIO_HEADER_BYTES, name_length)?;
        let start = (position + CPIO_HEADER_BYTES + name_length).next_multiple_of(4);
        if name == CPIO_END {
            return Ok(());
        }
        // Of several hard links, only the last has the data.
        if mode & S_IFMT == S_IFREG && size > 0 {
            members.stored(&name, start..start + size)?;
        }
        position = (start + size).next_multiple_of(4);
    }
}
