//! Zip archives, and so wheels and `.conda` files, by their local headers: the central directory comes too late for a
//! pipe, and a download that was cut short has none.

use std::ops::Range;

use super::Members;
use crate::codec::{Codec, checksummed};
use crate::input::{Cursor, Fields, Window};
use crate::inventory::Inventory;
use crate::limits::PROBLEMS_PER_FILE;
use crate::problem::{Fault, Result};
use crate::read::{self, Context};

const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";
const END_RECORD: &[u8] = b"PK\x05\x06";
const DESCRIPTOR: &[u8] = b"PK\x07\x08";
const HEADER_BYTES: u64 = 30;
const FLAG_ENCRYPTED: u16 = 1;
/// The checksum and the sizes follow the data.
const FLAG_DESCRIPTOR: u16 = 1 << 3;
const EXTRA_ZIP64: u16 = 1;

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(LOCAL_HEADER) || head.starts_with(END_RECORD)
}

struct Header {
    name: String,
    flags: u16,
    method: u16,
    checksum: u32,
    /// Empty, at its start, if only a descriptor has the size.
    data: Range<u64>,
}

pub(super) fn walk(members: &mut Members<'_, '_, '_>) -> Result<()> {
    let (mut position, mut damaged_places) = (0, Vec::new());
    loop {
        members.window.release(position);
        position = match members.window.exact(position, 4, "its directory")? {
            LOCAL_HEADER => read_member(members, position)?,
            CENTRAL_HEADER | END_RECORD => break,
            // Whatever is here, the members after it may be whole.
            _ => {
                damaged_places.push(position);
                let next =
                    members.window.find(LOCAL_HEADER, position)?.filter(|_| damaged_places.len() < PROBLEMS_PER_FILE);
                let Some(next) = next else { break };
                next
            }
        };
    }
    if let Some(&first) = damaged_places.first() {
        return Err(Fault::damaged(first, "there is no member where one should begin"));
    }
    members.window.find(END_RECORD, position)?.map(drop).ok_or_else(|| Fault::truncated(position, "its directory"))
}

/// Returns where the next header should be.
fn read_member(members: &mut Members<'_, '_, '_>, at: u64) -> Result<u64> {
    let Header { name, flags, method, checksum, data } = Header::read(members.window, at)?;
    let has_descriptor = flags & FLAG_DESCRIPTOR != 0;
    let codec = match method {
        _ if flags & FLAG_ENCRYPTED != 0 => Err("it is encrypted".to_owned()),
        0 => Ok(Codec::Stored),
        8 => Ok(Codec::Deflate),
        12 => Ok(Codec::Bzip2),
        93 => Ok(Codec::Zstd),
        95 => Ok(Codec::Xz),
        _ => Err(format!("gfxfit does not know zip's compression method {method}")),
    };
    members.window.release(data.start);

    // Deflate finds its own end. For anything else, the descriptor has to be looked for.
    if has_descriptor && codec == Ok(Codec::Deflate) {
        let context = members.context.member(&name, at)?;
        let (inventory, actual, end) = unpack(members.window, data.start..u64::MAX, Codec::Deflate, &context);
        let descriptor = read_descriptor(members.window, data.start..end)?;
        members.jobs.add(if name.ends_with('/') {
            Inventory::default()
        } else {
            checked(inventory, descriptor.map(|(sum, _)| sum) == Some(actual), &context)
        });
        return Ok(descriptor.map_or(end, |(_, next)| next));
    }
    let (data, checksum, next) =
        if has_descriptor { find_descriptor(members.window, data.start)? } else { (data.clone(), checksum, data.end) };
    match codec {
        _ if name.ends_with('/') => members.context.budget().member(at)?,
        Err(why) => members.skipped(&name, at, &why)?,
        Ok(codec) => {
            let context = members.context.member(&name, at)?;
            members.jobs.start(members.window, data.clone(), move |window| {
                let (inventory, actual, _) = unpack(window, data, codec, &context);
                checked(inventory, actual == checksum, &context)
            });
        }
    }
    members.window.pass_to(next, &format!("its member {name}"))?;
    Ok(next)
}

/// Also returns the checksum of the member, and where its data ended.
fn unpack(window: &mut Window<'_>, data: Range<u64>, codec: Codec, context: &Context<'_>) -> (Inventory, u32, u64) {
    let mut stream = if codec == Codec::Stored {
        Cursor::new(window, data)
    } else {
        Cursor::metered(window, data, context.budget())
    };
    let (inventory, checksum) = checksummed(codec.decoder(&mut stream, context.budget()), |plain| {
        read::file(&mut context.unpacking(codec, plain), context)
    });
    (inventory, checksum, stream.position())
}

fn checked(mut inventory: Inventory, checksum_is_right: bool, context: &Context<'_>) -> Inventory {
    if !checksum_is_right && inventory.problems.is_empty() {
        inventory.other_files.retain(|file| file.path != context.path());
        inventory
            .problems
            .push(Fault::damaged(0, "its checksum is wrong").within("the file", 0).in_file(context.path()));
    }
    inventory
}

impl Header {
    fn read(window: &mut Window<'_>, at: u64) -> Result<Self> {
        let fixed = window.exact(at, HEADER_BYTES, "a member's header")?;
        let [flags, method, name_length, extra_length] = [6, 8, 26, 28].map(|at| fixed.u16_at(at).unwrap_or_default());
        let [checksum, narrow_size] = [14, 18].map(|at| fixed.u32_at(at).unwrap_or_default());
        let variable = u64::from(name_length) + u64::from(extra_length);
        let (name, mut extra) =
            window.exact(at + HEADER_BYTES, variable, "a member's header")?.split_at(name_length.into());

        let mut size = u64::from(narrow_size);
        while let (Some(id), Some(length)) = (extra.u16_at(0), extra.u16_at(2)) {
            // In a local header this field has both sizes, the unpacked one first.
            if id == EXTRA_ZIP64 && narrow_size == u32::MAX {
                size = extra.u64_at(if length >= 16 { 12 } else { 4 }).unwrap_or(size);
            }
            extra = extra.get(4 + usize::from(length)..).unwrap_or_default();
        }
        let start = at + HEADER_BYTES + variable;
        Ok(Self {
            name: String::from_utf8_lossy(name).into_owned(),
            flags,
            method,
            checksum,
            data: start..start.saturating_add(size),
        })
    }
}

/// The checksum in the descriptor after `data`, and that descriptor's end. Its signature is optional, and nothing says
/// how wide its sizes are, so the form is the one that gives the right size and is followed by another header.
fn read_descriptor(window: &mut Window<'_>, data: Range<u64>) -> Result<Option<(u32, u64)>> {
    let (bytes, size) = (window.peek(data.end, 26)?, data.end - data.start);
    let skipped = if bytes.starts_with(DESCRIPTOR) { 4 } else { 0 };
    let forms = [(12, bytes.u32_at(skipped + 4).map(u64::from)), (20, bytes.u64_at(skipped + 4))];
    let fits = |&(length, declared): &(usize, Option<u64>)| {
        declared == Some(size) && bytes.get(skipped + length..).is_some_and(|next| next.starts_with(b"PK"))
    };
    Ok(forms
        .into_iter()
        .find(fits)
        .and_then(|(length, _)| Some((bytes.u32_at(skipped)?, data.end + (skipped + length) as u64))))
}

/// Returns the data's range, its checksum and the descriptor's end. A stream holds the data meanwhile.
fn find_descriptor(window: &mut Window<'_>, start: u64) -> Result<(Range<u64>, u32, u64)> {
    const CHUNK: u64 = 64 << 10;
    for chunk in (start..).step_by(crate::input::clamped(CHUNK)) {
        window.require(chunk + 1, "a member")?;
        let candidates: Vec<usize> = memchr::memmem::find_iter(window.peek(chunk, CHUNK + 3)?, DESCRIPTOR).collect();
        for end in candidates.into_iter().map(|at| chunk + at as u64) {
            if let Some((checksum, next)) = read_descriptor(window, start..end)? {
                return Ok((start..end, checksum, next));
            }
        }
    }
    Err(Fault::truncated(start, "a member"))
}
