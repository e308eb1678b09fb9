//! Room for more program headers. The table stays where it is, since GNU strip and old kernels expect it there.

use std::ops::Range;

use gfxfit_core::Source;
use goblin::elf64::dynamic::{self as tag, Dyn};
use goblin::elf64::program_header::{PF_W, PT_LOAD, PT_PHDR};
use goblin::elf64::section_header::{self as kind, SHF_ALLOC, SHF_WRITE, SectionHeader};
use goblin::elf64::sym::Sym;

use super::references::{SHT_RELR, SYMBOL_VALUE};
use super::tables::{Elf, Extent, SEGMENT_BYTES, has_flag, holds, overlap, records};
use crate::contents::{Contents, Patches};
use crate::error::{Failure, Result, keep_unless};

const NO_ROOM: &str = "it has no room for another program header";
/// Only headers and the dynamic section say where these are.
const MOVABLE: [u32; 11] = [
    kind::SHT_NOTE,
    kind::SHT_HASH,
    kind::SHT_GNU_HASH,
    kind::SHT_DYNSYM,
    kind::SHT_STRTAB,
    kind::SHT_GNU_VERSYM,
    kind::SHT_GNU_VERDEF,
    kind::SHT_GNU_VERNEED,
    kind::SHT_RELA,
    SHT_RELR,
    kind::SHT_DYNAMIC,
];
const DT_RELR: u64 = 36;
/// The dynamic entries that hold their addresses.
const TAGS: [u64; 10] = [
    tag::DT_HASH,
    tag::DT_GNU_HASH,
    tag::DT_SYMTAB,
    tag::DT_STRTAB,
    tag::DT_VERSYM,
    tag::DT_VERDEF,
    tag::DT_VERNEED,
    tag::DT_RELA,
    tag::DT_JMPREL,
    DT_RELR,
];
const DYNAMIC_VALUE: u64 = 8;
/// No table needs more.
const LARGEST_ALIGNMENT: u64 = 64;

/// A table with room, and the sections that have made way for it.
pub(super) struct Room {
    /// These move only just past the table, to this offset.
    first: Option<(Displaced, u64)>,
    /// These go to the new segment.
    pub(super) rest: Displaced,
}

/// Sections that lay together, on their way elsewhere.
pub(super) struct Displaced {
    sections: Vec<usize>,
    /// The segments that only describe them, as that of the notes does.
    segments: Vec<usize>,
    /// Where they lay in the file, and in memory.
    place: Range<u64>,
    address: u64,
    alignment: u64,
    pub(super) bytes: Contents,
}

impl Room {
    /// For a table of this many segments.
    pub(super) fn make(elf: &mut Elf, segments: usize) -> Result<Self> {
        // patchelf adds a header for each note and one more, and overwrites a section that is out of order.
        let spare = elf.sections_of(&[kind::SHT_NOTE]).count() + 2;
        let [needed, wanted] = [segments, segments + spare].map(|it| elf.header.e_phoff + it as u64 * SEGMENT_BYTES);
        let mut tried = elf.clone();
        if let Ok(room) = Self::with_first_kept_near(&mut tried, needed, wanted) {
            *elf = tried;
            return Ok(room);
        }
        Ok(Self { first: None, rest: Displaced::take(elf, elf.header.e_phoff, needed, wanted)? })
    }

    /// With no section to push aside, two runs of patchelf leave an empty segment, which GNU strip then misplaces.
    fn with_first_kept_near(elf: &mut Elf, needed: u64, wanted: u64) -> Result<Self> {
        let table = elf.header.e_phoff;
        let start = sections_after(elf, table).first().map_or(wanted, |(_, section)| section.sh_offset);
        keep_unless(start < wanted, NO_ROOM)?;
        let first = Displaced::take(elf, table, start + 1, start + 1)?;
        let offset = first.first_offset_from(needed);
        let place = offset..offset + first.bytes.size();
        let rest = Displaced::take(elf, first.place.end, place.end, wanted.max(place.end))?;
        elf.splice(place, first.bytes.clone());
        Ok(Self { first: Some((first, offset)), rest })
    }

    /// Has all that refers to the sections follow them, now that the rest lie at `offset` and `address`.
    pub(super) fn settle(self, elf: &mut Elf, offset: u64, address: u64) -> Result<()> {
        let near =
            self.first.iter().map(|(it, at)| (it, *at, it.address.wrapping_add(at.wrapping_sub(it.place.start))));
        let moves: Vec<_> = near.chain([(&self.rest, offset, address)]).collect();
        moves.iter().for_each(|&(displaced, offset, address)| displaced.move_headers(elf, offset, address));
        let new_address = |old: u64| {
            let within = |it: &Displaced| old.checked_sub(it.address).filter(|&past| past < it.bytes.size());
            moves.iter().find_map(|(displaced, _, address)| Some(address.wrapping_add(within(displaced)?)))
        };

        let mut fields = Vec::new();
        for (_, table) in elf.sections_of(&[kind::SHT_DYNAMIC]) {
            let entries = records(&elf.bytes_of(table), |entry: &Dyn| TAGS.contains(&entry.d_tag))?;
            fields.extend(entries.iter().map(|(at, entry)| (table.sh_offset + at + DYNAMIC_VALUE, entry.d_val)));
        }
        for (_, table) in elf.sections_of(&[kind::SHT_SYMTAB, kind::SHT_DYNSYM]) {
            let has_moved = |symbol: &Sym| moves.iter().any(|(it, ..)| it.sections.contains(&symbol.st_shndx.into()));
            let symbols = records(&elf.bytes_of(table), has_moved)?;
            fields.extend(symbols.iter().map(|(at, symbol)| (table.sh_offset + at + SYMBOL_VALUE, symbol.st_value)));
        }
        let mut patches = Patches::default();
        for (field, new) in fields.into_iter().filter_map(|(field, old)| Some((field, new_address(old)?))) {
            patches.put(field, &new.to_le_bytes());
        }
        elf.patch(patches);
        Ok(())
    }
}

impl Displaced {
    /// Clears the file from `start` to `needed`, and on to `wanted` as far as it can.
    fn take(elf: &mut Elf, start: u64, needed: u64, wanted: u64) -> Result<Self> {
        let table = elf.header.e_phoff;
        let load = elf.load_of(&(table..table + SEGMENT_BYTES)).ok_or(Failure::Kept(NO_ROOM))?;
        let following = sections_after(elf, start);
        let first = following.first().map_or(start, |(_, section)| section.sh_offset);
        let (mut sections, mut place, mut alignment) = (Vec::new(), first..first, 1);
        for (index, section) in following {
            let is_movable = (MOVABLE.contains(&section.sh_type) || elf.name_of(section) == b".interp")
                && has_flag(section, SHF_ALLOC)
                && holds(&elf.segments[load].in_file(), &section.in_file());
            if section.sh_offset >= if is_movable { wanted } else { needed } && !splits_a_segment(elf, &place) {
                break;
            }
            keep_unless(is_movable && section.sh_offset >= start, NO_ROOM)?;
            sections.push(index);
            place.end = place.end.max(section.in_file().end);
            alignment = section.sh_addralign.min(LARGEST_ALIGNMENT).next_power_of_two().max(alignment);
        }
        keep_unless(needed <= elf.contents.size() && !(table..needed).contains(&elf.header.e_shoff), NO_ROOM)?;

        let segments = described(elf).filter(|(_, it)| overlap(it, &place)).map(|(index, _)| index).collect();
        let segment = &mut elf.segments[load];
        let address = segment.p_vaddr + place.start.saturating_sub(segment.p_offset);
        segment.p_filesz = segment.p_filesz.max(needed - segment.p_offset);
        segment.p_memsz = segment.p_memsz.max(segment.p_filesz);
        let bytes = elf.contents.slice(place.clone());
        elf.splice(place.clone(), Contents::zeros(bytes.size()));
        Ok(Self { sections, segments, place, address, alignment, bytes })
    }

    /// The first at which they are aligned as they were.
    pub(super) fn first_offset_from(&self, offset: u64) -> u64 {
        offset + self.place.start.wrapping_sub(offset) % self.alignment
    }

    /// What their segment needs, besides being read.
    pub(super) fn flags(&self, elf: &Elf) -> u32 {
        if self.sections.iter().any(|&index| has_flag(&elf.sections[index], SHF_WRITE)) { PF_W } else { 0 }
    }

    fn move_headers(&self, elf: &mut Elf, offset: u64, address: u64) {
        let new_place = |old: u64| {
            let past = old.wrapping_sub(self.place.start);
            (offset.wrapping_add(past), address.wrapping_add(past))
        };
        for &index in &self.sections {
            let section = &mut elf.sections[index];
            (section.sh_offset, section.sh_addr) = new_place(section.sh_offset);
        }
        for &index in &self.segments {
            let segment = &mut elf.segments[index];
            (segment.p_offset, segment.p_vaddr) = new_place(segment.p_offset);
            segment.p_paddr = segment.p_vaddr;
        }
    }
}

/// With their indexes, in file order.
fn sections_after(elf: &Elf, offset: u64) -> Vec<(usize, &SectionHeader)> {
    let mut sections: Vec<_> = elf.sections.iter().enumerate().collect();
    sections.retain(|(_, section)| section.in_file().end > offset && !section.in_file().is_empty());
    sections.sort_by_key(|(_, section)| section.sh_offset);
    sections
}

/// The index and the bytes of each segment that loads nothing itself.
fn described(elf: &Elf) -> impl Iterator<Item = (usize, Range<u64>)> {
    let segments = elf.segments.iter().enumerate().filter(|(_, it)| ![PT_LOAD, PT_PHDR].contains(&it.p_type));
    segments.map(|(index, segment)| (index, segment.in_file()))
}

/// One segment of notes may span several sections, which then move together.
fn splits_a_segment(elf: &Elf, place: &Range<u64>) -> bool {
    described(elf).any(|(_, segment)| overlap(&segment, place) && !holds(place, &segment))
}
