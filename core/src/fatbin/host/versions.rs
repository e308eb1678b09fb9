//! Symbol versions: those that a file asks of its libraries, and those that it defines.
//!
//! Each table is a chain of records, which ld.so follows in `_dl_check_map_versions`.

use std::ops::Range;

use goblin::elf::dynamic::{DT_VERDEF, DT_VERNEED};
use goblin::elf::program_header::PF_W;
use scroll::Pread;

use super::dynamic::{Dynamic, Segments};
use super::memo::is_library_name;
use crate::elf::Elf;
use crate::input::Window;
use crate::inventory::VersionNeed;
use crate::limits::{SYMBOL_VERSIONS, VERSION_TABLE_REACH};
use crate::problem::Result;

/// `VER_FLG_WEAK`: ld.so only warns if this version is missing.
const WEAK: u16 = 2;

/// What a forward scan must remember, since it learns only later where the tables are. A linker puts them early in the
/// first segment, and patchelf moves them to writable segments that it adds.
pub(super) fn likely_places(segments: &Segments) -> impl Iterator<Item = Range<u64>> {
    let added = segments.loads().rev().filter(|segment| segment.p_flags & PF_W != 0).take(2);
    let likely = segments.loads().take(1).chain(added);
    likely.map(|segment| segment.p_offset..segment.p_offset.saturating_add(segment.p_filesz.min(VERSION_TABLE_REACH)))
}

pub(super) fn needed(
    window: &mut Window<'_>,
    elf: &Elf,
    segments: &Segments,
    dynamic: &Dynamic,
) -> Result<Vec<VersionNeed>> {
    let (mut needs, mut records_left) = (Vec::new(), SYMBOL_VERSIONS);
    let first = dynamic.value(DT_VERNEED).and_then(|address| segments.offset_of(address));
    for library in chain(window, elf, first, Record::LIBRARY, &mut records_left)? {
        let [name, first_version] = [4, 8].map(|at| library.word(elf, at));
        let (name, first) = (dynamic.string(window, name)?, library.offset.checked_add(first_version.into()));
        let versions = chain(window, elf, first.filter(|_| is_library_name(&name)), Record::NEED, &mut records_left)?;
        for version in versions.iter().filter(|version| version.half_word(elf, 4) & WEAK == 0) {
            let version_name = dynamic.string(window, version.word(elf, 8))?;
            needs.push(VersionNeed { library: name.clone(), name: version_name, hash: version.word(elf, 0) });
        }
    }
    Ok(needs)
}

/// The hashes of their names.
pub(super) fn defined(window: &mut Window<'_>, elf: &Elf, segments: &Segments, dynamic: &Dynamic) -> Result<Vec<u32>> {
    let mut records_left = SYMBOL_VERSIONS;
    let first = dynamic.value(DT_VERDEF).and_then(|address| segments.offset_of(address));
    let definitions = chain(window, elf, first, Record::DEFINITION, &mut records_left)?;
    Ok(definitions.iter().map(|definition| definition.word(elf, 8)).collect())
}

struct Record {
    offset: u64,
    bytes: Vec<u8>,
}

impl Record {
    /// The sizes of `Verneed`, `Vernaux` and `Verdef`. Each ends in the distance to the next, or in zero.
    const LIBRARY: usize = 16;
    const NEED: usize = 16;
    const DEFINITION: usize = 20;

    fn word(&self, elf: &Elf, at: usize) -> u32 {
        self.bytes.pread_with(at, elf.ctx.le).unwrap_or_default()
    }

    fn half_word(&self, elf: &Elf, at: usize) -> u16 {
        self.bytes.pread_with(at, elf.ctx.le).unwrap_or_default()
    }
}

/// Empty unless all of it is there, since a part would make the rest look absent. What a forward scan did not remember
/// reads as zeros.
fn chain(
    window: &mut Window<'_>,
    elf: &Elf,
    mut next: Option<u64>,
    size: usize,
    records_left: &mut usize,
) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    while let Some(offset) = next {
        let record = Record { offset, bytes: window.peek(offset, size as u64)?.to_vec() };
        if record.bytes.len() < size || record.word(elf, 0) == 0 || *records_left == 0 {
            return Ok(Vec::new());
        }
        *records_left -= 1;
        next = Some(record.word(elf, size - 4))
            .filter(|&distance| distance > 0)
            .map(|distance| offset + u64::from(distance));
        records.push(record);
    }
    Ok(records)
}
