//! RPM packages: two headers, then a compressed cpio archive. In format 6, and wherever a file is over 4 GB, the
//! archive's members have only a number, and the second header has their names and sizes.

use std::collections::HashMap;
use std::ops::Range;

use super::cpio::{self, Entry, S_IFLNK, S_IFMT, S_IFREG};
use super::{Codec, Contents, Walked, finish, name, unpack, walk};
use crate::context::Context;
use crate::input::{Budget, Window, clamped};
use crate::limits::RPM_HEADER_BYTES;
use crate::problem::{Fault, Result};

pub(super) const MAGIC: &[u8] = &[0xed, 0xab, 0xee, 0xdb];

const LEAD_BYTES: u64 = 96;
const HEADER_MAGIC: &[u8] = &[0x8e, 0xad, 0xe8];
/// Of a header's start, and of each row of its index.
const ROW_BYTES: u64 = 16;

const FILE_MODES: u64 = 1030;
const FILE_FLAGS: u64 = 1037;
const FILE_DEVICES: u64 = 1095;
const FILE_INODES: u64 = 1096;
const FOLDER_INDEXES: u64 = 1116;
const BASE_NAMES: u64 = 1117;
const FOLDER_NAMES: u64 = 1118;
const LONG_FILE_SIZES: u64 = 5008;
/// The package owns the name, and ships no file for it.
const FLAG_GHOST: u64 = 1 << 6;

pub(super) fn read<'a>(window: &mut Window<'a>, context: &Context<'a>) -> Walked {
    match open(window, context.budget()) {
        Ok((files, codec, start)) => unpack(window, start, codec, context, |payload, context| {
            finish(walk(payload, context, |members| cpio::walk(members, &files)), payload)
        }),
        Err(fault) => (Contents::of_package(context.path(), Vec::new()), Err(fault)),
    }
}

/// The files that the header lists for the payload, and the payload's compression and start.
fn open(window: &mut Window<'_>, budget: &Budget) -> Result<(Vec<Entry>, Codec, u64)> {
    let (_, signature) = extent(window, LEAD_BYTES)?;
    let (rows, whole) = extent(window, signature.end.next_multiple_of(8))?;
    if whole.end - whole.start > RPM_HEADER_BYTES {
        let most = words::bytes(RPM_HEADER_BYTES);
        return Err(Fault::too_large(whole.start, format!("its header is longer than {most}")));
    }
    let bytes = window.exact(whole.start, whole.end - whole.start, "its header")?;
    let (index, data) = bytes.split_at(clamped(rows * ROW_BYTES));
    let files = Header { index, data }.files(budget)?;

    window.release(whole.end);
    let head = window.exact(whole.end, 16, "its payload")?;
    let codec = Codec::recognise(head).or(head.starts_with(b"0707").then_some(Codec::Stored));
    let unknown = || Fault::unsupported(whole.end, "its payload is in none of gzip, xz, lzma, zstd and bzip2");
    Ok((files, codec.ok_or_else(unknown)?, whole.end))
}

/// The number of rows of the header at `at`, and where they and their data lie.
fn extent(window: &mut Window<'_>, at: u64) -> Result<(u64, Range<u64>)> {
    window.release(at);
    let start = window.exact(at, ROW_BYTES, "its header")?;
    if !start.starts_with(HEADER_MAGIC) {
        return Err(Fault::damaged(at, "its header is corrupt"));
    }
    let (rows, data_bytes) = (big_endian(&start[8..12]), big_endian(&start[12..]));
    Ok((rows, at + ROW_BYTES..at + ROW_BYTES + ROW_BYTES * rows + data_bytes))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

struct Header<'a> {
    /// Rows of a tag, a type, an offset into `data` and a count.
    index: &'a [u8],
    data: &'a [u8],
}

impl<'a> Header<'a> {
    /// Empty unless the sizes are the long ones, which is how rpm chooses its own format for the payload.
    fn files(&self, budget: &Budget) -> Result<Vec<Entry>> {
        let (_, folder_count) = self.values(FOLDER_NAMES);
        budget.listed(folder_count * size_of::<&[u8]>());
        budget.check(0)?;
        let folders: Vec<&[u8]> = self.strings(FOLDER_NAMES).collect();
        let places = self.numbers(FOLDER_INDEXES, 4).zip(self.strings(BASE_NAMES));
        let kinds = self.numbers(FILE_MODES, 2).zip(self.numbers(FILE_FLAGS, 4));
        let identities = self.numbers(FILE_DEVICES, 4).zip(self.numbers(FILE_INODES, 4));
        let rows = self.numbers(LONG_FILE_SIZES, 8).zip(places).zip(kinds).zip(identities);

        let (mut files, mut last_with) = (Vec::<Entry>::new(), HashMap::new());
        for (((size, (folder, base)), (mode, flags)), identity) in rows {
            let path = name(folders.get(clamped(folder)).copied().unwrap_or_default()) + &name(base);
            budget.listed(2 * size_of::<Entry>() + path.len());
            budget.check(0)?;
            let kind = mode & S_IFMT;
            let mut entry = Entry { name: path, mode, size, shared: None };
            if kind != S_IFREG && kind != S_IFLNK {
                entry.size = 0;
            }
            // Of a file's names, only the last comes with the data.
            let is_shipped_file = kind == S_IFREG && flags & FLAG_GHOST == 0;
            if let Some(earlier) = is_shipped_file.then(|| last_with.insert(identity, files.len())).flatten() {
                (files[earlier].size, files[earlier].shared, entry.shared) = (0, Some(identity), Some(identity));
            }
            files.push(entry);
        }
        Ok(files)
    }

    /// The data from a tag's first value on, and the number of its values.
    fn values(&self, tag: u64) -> (&'a [u8], usize) {
        let row = self.index.chunks_exact(clamped(ROW_BYTES)).find(|row| big_endian(&row[..4]) == tag);
        let [offset, count] = [8, 12].map(|at| row.map_or(0, |row| clamped(big_endian(&row[at..at + 4]))));
        let data = self.data.get(offset..).unwrap_or_default();
        (data, count.min(data.len()))
    }

    fn numbers(&self, tag: u64, width: usize) -> impl Iterator<Item = u64> {
        let (data, count) = self.values(tag);
        data.chunks_exact(width).take(count).map(big_endian)
    }

    fn strings(&self, tag: u64) -> impl Iterator<Item = &'a [u8]> {
        let (data, count) = self.values(tag);
        data.split(|&byte| byte == 0).take(count)
    }
}
