//! A zip's central directory, which has the last word on what the members are, what they are called and which are links.

use std::sync::Arc;

use super::{END_RECORD, EXTRA_ZIP64, ZIP64_END_RECORD, extra_field};
use crate::context::Context;
use crate::input::{Fields, Window};
use crate::package;
use crate::package::contents::{Body, Contents, Member};
use crate::package::cpio::{S_IFLNK, S_IFMT};
use crate::problem::{Fault, Result};

pub(super) const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";
const ZIP64_LOCATOR: &[u8] = b"PK\x06\x07";
const ZIP64_LOCATOR_BYTES: u64 = 20;
const SIGNATURE: &[u8] = b"PK\x05\x05";
const HEADER_BYTES: u64 = 46;
const END_BYTES: usize = 22;
/// What a record counts for among the dense bytes.
const RECORD_COST: u64 = 16;
const MADE_ON_DOS: u8 = 0;

pub(super) const SPLIT: &str = "it is one part of a split zip. Join the parts with `zip -s 0 NAME.zip --out whole.zip`";

pub(super) struct Directory {
    entries: Vec<Entry>,
    /// What to add to its offsets, which are out if something was put before the zip or taken from there.
    shift: u64,
}

struct Entry {
    name: String,
    offset: u64,
    checksum: u32,
    is_link: bool,
}

/// A member as its local header has it.
pub(super) struct Local {
    pub(super) offset: u64,
    pub(super) checksum: u32,
}

/// What the records at the end say.
struct End {
    disk: u64,
    entries: u64,
    offset: u64,
}

impl Directory {
    /// Also returns where it ends.
    pub(super) fn read(window: &mut Window<'_>, start: u64, context: &Context<'_>) -> Result<(Self, u64)> {
        let budget = context.budget();
        let (mut entries, mut at, mut wide) = (Vec::new(), start, None);
        let end = loop {
            window.release(at);
            budget.count(RECORD_COST);
            budget.check(at)?;
            let length = match window.exact(at, 4, "its directory")? {
                CENTRAL_HEADER => {
                    let (entry, length) = Entry::read(window, at)?;
                    budget.listed(size_of::<Entry>() + entry.name.len());
                    entries.push(entry);
                    length
                }
                ZIP64_END_RECORD => {
                    let record = window.exact(at, 56, "its directory")?;
                    let [length, entries, offset] = [4, 32, 48].map(|at| record.u64_at(at).unwrap_or_default());
                    wide = Some(End { disk: record.u32_at(16).unwrap_or_default().into(), entries, offset });
                    length.saturating_add(12)
                }
                ZIP64_LOCATOR => ZIP64_LOCATOR_BYTES,
                SIGNATURE => 6 + u64::from(window.exact(at, 6, "its directory")?.u16_at(4).unwrap_or_default()),
                END_RECORD => {
                    let record = window.exact(at, END_BYTES as u64, "its directory")?;
                    let [disk, entries, comment] =
                        [4, 10, 20].map(|at| u64::from(record.u16_at(at).unwrap_or_default()));
                    at += END_BYTES as u64 + comment;
                    break wide.unwrap_or(End { disk, entries, offset: record.u32_at(16).unwrap_or_default().into() });
                }
                _ => return Err(Fault::damaged(at, "its directory is corrupt")),
            };
            at = at.saturating_add(length);
        };
        if end.disk != 0 {
            return Err(Fault::unsupported(0, SPLIT));
        }
        // Some writers let the narrow count wrap round, or stop at its top.
        if end.entries % 0x1_0000 != entries.len() as u64 % 0x1_0000 && end.entries != 0xffff {
            return Err(Fault::damaged(start, "its directory is corrupt"));
        }
        Ok((Self { entries, shift: start.wrapping_sub(end.offset) }, at))
    }

    /// The members that it lists. `read` are those that the walk met, and `locals` their headers.
    pub(super) fn choose(self, read: Vec<Member>, locals: &[Local], context: &Context<'_>) -> Result<Vec<Member>> {
        let mut read: Vec<Option<Member>> = read.into_iter().map(Some).collect();
        let member = |entry: Entry| {
            let Entry { name, offset, checksum, is_link } = entry;
            let index = locals.binary_search_by_key(&offset.wrapping_add(self.shift), |local| local.offset).ok();
            let index = index.filter(|&index| locals[index].checksum == checksum);
            let body = match index.and_then(|index| read.get_mut(index)?.take()).map(|member| member.body) {
                _ if name.ends_with('/') => Body::Folder,
                Some(Body::File(contents)) => match &contents.text {
                    Some(target) if is_link && contents.inventory.problems.is_empty() => {
                        Body::SymbolicLink(package::name(target.as_bytes()))
                    }
                    _ => Body::File(contents),
                },
                _ => {
                    let fault = Fault::damaged(0, "it is not where, or not what, the zip's directory says");
                    let contents = Contents::unread(context.member(&name, offset)?.path(), fault);
                    context.budget().listed(contents.weight());
                    Body::File(Arc::new(contents))
                }
            };
            Ok(Member { name, body })
        };
        self.entries.into_iter().map(member).collect()
    }
}

impl Entry {
    /// Also returns its length.
    fn read(window: &mut Window<'_>, at: u64) -> Result<(Self, u64)> {
        let fixed = window.exact(at, HEADER_BYTES, "its directory")?;
        let [name_length, extra_length, comment_length, mode] =
            [28, 30, 32, 40].map(|at| fixed.u16_at(at).unwrap_or_default());
        let [checksum, packed_size, size, offset] = [16, 20, 24, 42].map(|at| fixed.u32_at(at).unwrap_or_default());
        let is_from_dos = fixed[5] == MADE_ON_DOS;
        let variable = u64::from(name_length) + u64::from(extra_length);
        let (raw_name, extra) =
            window.exact(at + HEADER_BYTES, variable, "its directory")?.split_at(name_length.into());

        // The zip64 field has only those numbers that did not fit, and the offset is the third.
        let before = [size, packed_size].into_iter().filter(|&narrow| narrow == u32::MAX).count();
        let wide =
            extra_field(extra, EXTRA_ZIP64).filter(|_| offset == u32::MAX).and_then(|field| field.u64_at(8 * before));
        let name = package::name(raw_name);
        let entry = Self {
            name: if is_from_dos { name.replace('\\', "/") } else { name },
            offset: wide.unwrap_or(offset.into()),
            checksum,
            is_link: u64::from(mode) & S_IFMT == S_IFLNK,
        };
        Ok((entry, HEADER_BYTES + variable + u64::from(comment_length)))
    }
}

/// For a file that does not begin as a zip but ends as one, in `tail`: why it is not read.
pub(crate) fn ending_of(tail: &[u8]) -> Option<&'static str> {
    let is_last =
        |record: &&[u8]| record.u16_at(20).is_some_and(|comment| record.len() == END_BYTES + usize::from(comment));
    let record = memchr::memmem::find_iter(tail, END_RECORD).map(|at| &tail[at..]).find(is_last)?;
    match (record.u16_at(4)?, record.u16_at(10)?) {
        (_, 0) => None,
        (0 | u16::MAX, _) => {
            Some("it ends in a zip, behind other data. Unpack it with unzip, and give gfxfit the files")
        }
        _ => Some(SPLIT),
    }
}
