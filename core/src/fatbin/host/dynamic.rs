//! A host ELF file as the dynamic linker sees it: by its segments alone. Tools that repair wheels move its tables about.

use std::ops::Range;

use goblin::elf::ProgramHeader;
use goblin::elf::dynamic::{DT_NULL, DT_STRTAB, Dyn};
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD};

use crate::elf::Elf;
use crate::input::{Window, c_string};
use crate::limits::{NAME_BYTES, NEEDED_LIBRARIES};
use crate::problem::Result;

pub(super) struct Segments(pub(super) Vec<ProgramHeader>);

impl Segments {
    /// Of several, ld.so keeps the last.
    pub(super) fn of_type(&self, kind: u32) -> Option<&ProgramHeader> {
        self.0.iter().rfind(|segment| segment.p_type == kind)
    }

    pub(super) fn loads(&self) -> impl DoubleEndedIterator<Item = &ProgramHeader> {
        self.0.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    /// The segment that brings `size` bytes of the file to `address`.
    pub(super) fn holding(&self, address: u64, size: u64) -> Option<&ProgramHeader> {
        let end_within = |segment: &ProgramHeader| address.checked_sub(segment.p_vaddr)?.checked_add(size);
        self.loads().rfind(|segment| end_within(segment).is_some_and(|end| end <= segment.p_filesz))
    }

    pub(super) fn offset_of(&self, address: u64) -> Option<u64> {
        let segment = self.holding(address, 1)?;
        segment.p_offset.checked_add(address - segment.p_vaddr)
    }

    /// Where the dynamic table lies in the file.
    pub(super) fn dynamic_table(&self) -> Option<Range<u64>> {
        let segment = self.of_type(PT_DYNAMIC)?;
        let start = self.offset_of(segment.p_vaddr)?;
        Some(start..start.saturating_add(segment.p_filesz))
    }
}

/// The entries of the dynamic table.
#[derive(Default)]
pub(super) struct Dynamic {
    entries: Vec<Dyn>,
    /// Where its strings lie in the file.
    strings: Option<u64>,
}

impl Dynamic {
    pub(super) fn read(window: &mut Window<'_>, elf: &Elf, segments: &Segments) -> Result<Self> {
        let Some(place) = segments.dynamic_table() else { return Ok(Self::default()) };
        let table = elf.bytes(window, place.start, place.end - place.start, "its dynamic table")?;
        let rows = table.chunks_exact(Dyn::size(elf.ctx.container));
        let entries = rows.map_while(|row| scroll::Pread::pread_with::<Dyn>(row, 0, elf.ctx).ok());
        let mut dynamic = Self { entries: entries.take_while(|entry| entry.d_tag != DT_NULL).collect(), strings: None };
        dynamic.strings = dynamic.value(DT_STRTAB).and_then(|address| segments.offset_of(address));
        Ok(dynamic)
    }

    pub(super) fn values(&self, tag: u64) -> impl DoubleEndedIterator<Item = u64> {
        self.entries.iter().filter(move |entry| entry.d_tag == tag).map(|entry| entry.d_val)
    }

    /// Of several, ld.so keeps the last.
    pub(super) fn value(&self, tag: u64) -> Option<u64> {
        self.values(tag).next_back()
    }

    pub(super) fn text(&self, window: &mut Window<'_>, tag: u64, most: u64) -> Result<Option<String>> {
        let place = self.value(tag).and_then(|index| self.strings?.checked_add(index));
        place.map(|place| window.peek(place, most).map(c_string)).transpose()
    }

    /// The string at `index` of its string table.
    pub(super) fn string(&self, window: &mut Window<'_>, index: u32) -> Result<String> {
        let place = self.strings.and_then(|strings| strings.checked_add(index.into()));
        place.map_or(Ok(String::new()), |place| window.c_string(place, NAME_BYTES))
    }

    pub(super) fn texts(&self, window: &mut Window<'_>, tag: u64, most: u64) -> Result<Vec<String>> {
        let places = self.values(tag).take(NEEDED_LIBRARIES).filter_map(|index| self.strings?.checked_add(index));
        places.map(|place| window.c_string(place, most)).collect()
    }
}
