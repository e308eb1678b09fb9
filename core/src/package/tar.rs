//! Tar archives. The tar crate decodes the headers; its own walker cannot hand members to other threads.

use std::ops::Range;

use tar::Header;

use super::{Body, Members, name};
use crate::input::Window;
use crate::limits::{NAME_BYTES, PAX_BYTES};
use crate::problem::{Fault, Result};

const BLOCK: u64 = 512;
const SIZE: Range<usize> = 124..136;
const CHECKSUM: Range<usize> = 148..156;
const MAGIC: Range<usize> = 257..265;
/// Where a further block of a sparse file's map says whether there is yet another.
const MAP_GOES_ON: usize = 504;

/// The oldest tar format has no magic, and a damaged header no right checksum.
pub(super) fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(MAGIC), Some(b"ustar\x0000" | b"ustar  \0")) || is_header(head)
}

fn is_header(bytes: &[u8]) -> bool {
    let Some(block) = bytes.get(..512) else { return false };
    let Ok(stored) = Header::from_byte_slice(block).cksum() else { return false };
    let summed = || block.iter().enumerate().map(|(at, &byte)| if CHECKSUM.contains(&at) { b' ' } else { byte });
    // Some old writers add the bytes up as signed.
    stored == summed().map(u32::from).sum::<u32>()
        || i64::from(stored) == summed().map(|byte| i64::from(byte.cast_signed())).sum::<i64>()
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// What extension headers say about the member that follows them.
#[derive(Default, PartialEq)]
struct Extended {
    name: Option<String>,
    link: Option<String>,
    size: Option<u64>,
    sparse: bool,
    /// It began in an earlier volume.
    continued: bool,
}

pub(super) fn walk(members: &mut Members<'_, '_, '_>) -> Result<()> {
    let (mut position, mut extended) = (0, Extended::default());
    loop {
        members.window.release(position);
        // The end blocks are optional: the layers of images often have none.
        if members.window.peek(position, 1)?.is_empty() && extended == Extended::default() {
            return Ok(());
        }
        let block = members.window.exact(position, BLOCK, "its list of members")?;
        if is_blank(block) {
            // The end is two such blocks. After only one, tar stops with a warning and leaves the rest.
            let is_end = is_blank(members.window.peek(position + BLOCK, BLOCK)?);
            return if is_end { Ok(()) } else { Err(Fault::damaged(position, "a member's header is blank")) };
        }
        let header = Header::from_byte_slice(block).clone();
        // A volume's label has no size.
        let size = header.entry_size().ok().or(is_blank(&block[SIZE]).then_some(0)).filter(|_| is_header(block));
        let size = size.ok_or_else(|| Fault::damaged(position, "a member's header is corrupt"))?;
        let start = position + BLOCK;
        let mut end = start.saturating_add(size);
        let long_name =
            |window: &mut Window<'_>| window.exact(start, size.min(NAME_BYTES), "a member's name").map(name);
        match header.entry_type().as_byte() {
            b'L' => extended.name = Some(long_name(members.window)?),
            b'K' => extended.link = Some(long_name(members.window)?),
            b'x' | b'X' => extended.read_pax(members.window, start..end)?,
            b'g' => {
                let mut global = Extended::default();
                global.read_pax(members.window, start..end)?;
                extended.continued |= global.continued;
            }
            _ => end = read_member(members, &header, std::mem::take(&mut extended), start..end)?,
        }
        members.window.pass_to(end, "a member")?;
        // A writer that leaves out the end blocks may leave out the last padding too, but never a part of it.
        position = end.next_multiple_of(BLOCK);
        if !members.window.peek(end, 1)?.is_empty() {
            members.window.require(position, "a member")?;
        }
    }
}

/// Returns where the member's data ends.
fn read_member(
    members: &mut Members<'_, '_, '_>,
    header: &Header,
    extended: Extended,
    data: Range<u64>,
) -> Result<u64> {
    let (at, kind, mut start) = (data.start - BLOCK, header.entry_type().as_byte(), data.start);
    let mut has_more_map = kind == b'S' && header.as_gnu().is_some_and(tar::GnuHeader::is_extended);
    while has_more_map {
        members.window.release(start);
        has_more_map = members.window.exact(start, BLOCK, "a member's header")?[MAP_GOES_ON] != 0;
        start += BLOCK;
    }
    let end = start.saturating_add(extended.size.unwrap_or(data.end - data.start));
    let path = extended.name.unwrap_or_else(|| name(&header.path_bytes()));
    let link = || extended.link.unwrap_or_else(|| name(&header.link_name_bytes().unwrap_or_default()));
    let body = match kind {
        b'V' => return Ok(end),
        _ if kind == b'M' || extended.continued => {
            return members.skipped(&path, at, "it begins in an earlier volume of the archive").map(|()| end);
        }
        _ if kind == b'S' || extended.sparse => {
            return members.skipped(&path, at, "it is stored as a sparse file").map(|()| end);
        }
        b'1' => Body::HardLink(link()),
        b'2' => Body::SymbolicLink(link()),
        b'3' | b'4' | b'6' => Body::Special,
        b'5' | b'D' => Body::Folder,
        _ if path.ends_with('/') => Body::Folder,
        // GNU tar unpacks a kind that it does not know as a file.
        _ => return members.stored(&path, start..end).map(|()| end),
    };
    members.other(&path, at, body)?;
    // Some writers give a link or a folder a size, with no data to go with it.
    let next = members.window.peek(start, BLOCK)?;
    Ok(if is_blank(next) || is_header(next) { start } else { end })
}

impl Extended {
    /// Each record is `LENGTH KEY=VALUE` and a line end. Only the length tells its end, as a value may hold anything.
    fn read_pax(&mut self, window: &mut Window<'_>, range: Range<u64>) -> Result<()> {
        if range.end - range.start > PAX_BYTES {
            let most = words::bytes(PAX_BYTES);
            return Err(Fault::too_large(range.start, format!("a member's header is longer than {most}")));
        }
        let corrupt = || Fault::damaged(range.start, "a member's extended header is corrupt");
        let mut records = window.exact(range.start, range.end - range.start, "a member's header")?;
        while records.first().is_some_and(|&byte| byte != 0) {
            let (key, value);
            (key, value, records) = pax_record(records).ok_or_else(corrupt)?;
            match key {
                // A sparse file's `path` is a stand-in.
                b"path" if self.sparse && self.name.is_some() => {}
                b"path" => self.name = Some(name(value)),
                b"GNU.sparse.name" => (self.name, self.sparse) = (Some(name(value)), true),
                b"linkpath" => self.link = Some(name(value)),
                b"size" => self.size = Some(number(value).ok_or_else(corrupt)?),
                b"GNU.volume.filename" => self.continued = true,
                _ => self.sparse |= key.starts_with(b"GNU.sparse."),
            }
        }
        Ok(())
    }
}

/// The first record's key and value, and the records after it.
fn pax_record(records: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let digits = memchr::memchr(b' ', records)?;
    let (record, rest) = records.split_at_checked(usize::try_from(number(&records[..digits])?).ok()?)?;
    let pair = record.get(digits + 1..)?.strip_suffix(b"\n")?;
    let equals = memchr::memchr(b'=', pair)?;
    Some((&pair[..equals], &pair[equals + 1..], rest))
}

fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.parse().ok()
}
