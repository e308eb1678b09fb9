//! What a forward scan remembers of a host file.
//!
//! ELF's section table comes last and the names that it points at come earlier. So the scan keeps the tables, and the
//! few names that matter, and afterwards the same parser that walks a real file reads this sparse copy of it.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use memchr::memmem;

use super::openmp;
use crate::fatbin::magics::OVERLAP;
use crate::input::{Source, clamped};
use crate::limits::{REMEMBERED_BYTES, SEARCH_PATH_BYTES};

/// A name is remembered if it has one of these in it.
const NAMES: [&str; 8] =
    [".hip", ".so\0", ".so.", ".dll\0", ".rocm_kpack_ref", ".tgtimg", "offload", "__CLANG_OFFLOAD_BUNDLE__"];
/// kpack's marker and wrappers, each with how much to remember from just before it on.
const RECORDS: [(&str, u64); 2] = [("kpack_search_paths", 64 << 10), ("HIPK", 24)];
const MOST_TABLES: usize = 64;
/// How far from a keyword its name may begin or end: half of [`OVERLAP`].
const REACH: usize = 512;
/// A search path begins with a slash, or has one of these near its start.
const IN_SEARCH_PATHS: [&str; 2] = ["ORIGIN", ":/"];

/// Whether a forward scan remembers this name of a library.
pub(super) fn is_library_name(name: &str) -> bool {
    name.ends_with(".so") || name.contains(".so.") || name.ends_with(".dll")
}

/// Whether a forward scan remembers this RPATH: it does any that leads somewhere whatever the working directory.
pub(super) fn is_search_path(text: &[u8]) -> bool {
    let start = &text[..text.len().min(REACH)];
    let has_keyword = || IN_SEARCH_PATHS.iter().any(|keyword| memmem::find(start, keyword.as_bytes()).is_some());
    let is_absolute = matches!(start, [b'/', next, ..] if next.is_ascii_graphic());
    !start.iter().any(u8::is_ascii_control) && (is_absolute || has_keyword())
}

/// The strings of `chunk` that could be search paths. One that the chunk cuts short is given the greatest length.
fn search_paths(chunk: &[u8]) -> Vec<Range<usize>> {
    let mut paths = Vec::new();
    for keyword in IN_SEARCH_PATHS.into_iter().chain(["\0/"]) {
        let (finder, mut from) = (memmem::Finder::new(keyword), 0);
        while let Some(at) = finder.find(&chunk[from..]).map(|at| from + at) {
            let earliest = at.saturating_sub(REACH);
            let start = memchr::memrchr(0, &chunk[earliest..=at]).map(|nul| earliest + nul + 1);
            let end = memchr::memchr(0, &chunk[at + 1..]).map(|nul| at + 1 + nul);
            from = end.unwrap_or(chunk.len());
            if let Some(start) = start.filter(|&start| is_search_path(&chunk[start..from])) {
                paths.push(start..end.unwrap_or(usize::MAX).min(start + clamped(SEARCH_PATH_BYTES)));
            }
        }
    }
    paths
}

/// Reads as the file did where it was remembered, and as zeros elsewhere.
pub(in crate::fatbin) struct Memo {
    tables: Vec<Range<u64>>,
    /// By offset. They never overlap.
    pieces: BTreeMap<u64, Vec<u8>>,
    held: u64,
    may_be_openmp: bool,
    pub(super) size: u64,
}

impl Memo {
    pub(super) fn new(tables: Vec<Range<u64>>) -> Self {
        Self { tables, pieces: BTreeMap::new(), held: 0, may_be_openmp: false, size: 0 }
    }

    /// Whether anything was passed over for lack of room.
    pub(super) fn is_full(&self) -> bool {
        self.held >= REMEMBERED_BYTES
    }

    pub(in crate::fatbin) fn offer(&mut self, offset: u64, chunk: &[u8]) {
        if self.is_full() {
            return;
        }
        let mut records = Vec::new();
        for (keyword, length) in RECORDS {
            let found = memmem::find_iter(chunk, keyword).map(|at| offset + at as u64);
            records.extend(found.map(|at| at.saturating_sub(OVERLAP / 2)..at + length));
        }
        records
            .extend(search_paths(chunk).into_iter().map(|path| offset + path.start as u64..offset + path.end as u64));
        let chunk_end = offset + chunk.len() as u64;
        let within_chunk = |at: u64| clamped(at.saturating_sub(offset)).min(chunk.len());
        let mut wanted: Vec<_> = self
            .tables
            .iter()
            .chain(&records)
            .map(|table| within_chunk(table.start)..within_chunk(table.end))
            .collect();
        self.tables.retain(|table| table.end > offset);
        self.tables.extend(
            records
                .into_iter()
                .filter(|record| record.end > chunk_end)
                .take(MOST_TABLES.saturating_sub(self.tables.len())),
        );
        for keyword in NAMES {
            let mut from = 0;
            while let Some(at) = memmem::find(&chunk[from..], keyword.as_bytes()).map(|at| from + at) {
                let (earliest, latest) = (at.saturating_sub(REACH), chunk.len().min(at + REACH));
                let start = memchr::memrchr(0, &chunk[earliest..at]).map_or(earliest, |nul| earliest + nul + 1);
                let end = memchr::memchr(0, &chunk[at..latest]).map(|nul| at + nul);
                wanted.extend(end.map(|end| start..end));
                from = end.unwrap_or(at).max(at + 1);
            }
        }
        self.may_be_openmp = self.may_be_openmp || memmem::find(chunk, openmp::IN_REGION_NAMES.as_bytes()).is_some();
        if self.may_be_openmp {
            wanted.extend(openmp::possible_records(chunk));
        }
        for range in wanted {
            self.keep(offset + range.start as u64, &chunk[range]);
        }
    }

    /// Stores the parts of `bytes` that are not stored yet.
    fn keep(&mut self, offset: u64, bytes: &[u8]) {
        let end = offset + bytes.len() as u64;
        let stored: Vec<Range<u64>> =
            self.overlapping(offset..end).map(|(at, piece)| at..at + piece.len() as u64).collect();
        let mut from = offset;
        for next in stored.into_iter().chain(std::iter::once(end..end)) {
            if from < next.start && !self.is_full() {
                let piece = bytes[clamped(from - offset)..clamped(next.start - offset)].to_vec();
                self.held += (piece.len() + size_of::<(u64, Vec<u8>)>()) as u64;
                self.pieces.insert(from, piece);
            }
            from = from.max(next.end);
        }
    }

    fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        let before = self.pieces.range(..range.start).next_back();
        let before = before.filter(|(at, piece)| **at + piece.len() as u64 > range.start);
        before.into_iter().chain(self.pieces.range(range)).map(|(&at, piece)| (at, piece.as_slice()))
    }
}

impl Source for Memo {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.fill(0);
        for (at, piece) in self.overlapping(offset..offset + buffer.len() as u64) {
            let piece = &piece[clamped(offset.saturating_sub(at))..];
            let target = &mut buffer[clamped(at.saturating_sub(offset))..];
            let length = piece.len().min(target.len());
            target[..length].copy_from_slice(&piece[..length]);
        }
        Ok(())
    }
}
