//! An ELF file with its headers taken out, so that they can change along with its bytes.

use std::ops::Range;

use gfxfit_core::Source;
use goblin::elf64::header::Header;
use goblin::elf64::program_header::{PT_LOAD, PT_PHDR, ProgramHeader};
use goblin::elf64::section_header::{SHF_ALLOC, SHT_NOBITS, SectionHeader};
use scroll::ctx::{SizeWith, TryFromCtx, TryIntoCtx};
use scroll::{Endian, LE, Pread, Pwrite};

use crate::contents::{Contents, Patches};
use crate::error::{Failure, Result, keep_unless};

const UNSOUND: &str = "its ELF headers do not agree with each other";
const HEADER_BYTES: u16 = 64;
const SECTION_BYTES: u16 = 64;
pub(super) const SEGMENT_BYTES: u64 = 56;
/// Above any real address, and low enough that no sum overflows.
const ADDRESS_LIMIT: u64 = 1 << 56;
const LARGEST_PAGE: u64 = 1 << 30;

#[derive(Clone)]
pub(crate) struct Elf {
    pub(super) contents: Contents,
    pub(super) header: Header,
    pub(crate) segments: Vec<ProgramHeader>,
    pub(crate) sections: Vec<SectionHeader>,
    names: Vec<u8>,
}

/// Of a section or a segment.
pub(crate) trait Extent {
    fn in_file(&self) -> Range<u64>;
    fn in_memory(&self) -> Range<u64>;
}

impl Extent for SectionHeader {
    fn in_file(&self) -> Range<u64> {
        self.sh_offset..self.sh_offset.saturating_add(if self.sh_type == SHT_NOBITS { 0 } else { self.sh_size })
    }

    fn in_memory(&self) -> Range<u64> {
        self.sh_addr..self.sh_addr.saturating_add(self.sh_size)
    }
}

impl Extent for ProgramHeader {
    fn in_file(&self) -> Range<u64> {
        self.p_offset..self.p_offset.saturating_add(self.p_filesz)
    }

    fn in_memory(&self) -> Range<u64> {
        self.p_vaddr..self.p_vaddr.saturating_add(self.p_memsz)
    }
}

pub(super) fn has_flag(section: &SectionHeader, flag: u32) -> bool {
    section.sh_flags & u64::from(flag) != 0
}

pub(super) fn holds(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub(super) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// A row of one of ELF's tables.
pub(super) trait Record: SizeWith<Endian> + for<'b> TryFromCtx<'b, Endian, Error = scroll::Error> {}

impl<T: SizeWith<Endian> + for<'b> TryFromCtx<'b, Endian, Error = scroll::Error>> Record for T {}

/// The rows that are wanted, each with its offset in the table.
pub(super) fn records<T: Record>(table: &Contents, is_wanted: impl Fn(&T) -> bool) -> Result<Vec<(u64, T)>> {
    const ROWS_AT_A_TIME: u64 = 16 << 10;
    let (size, mut found, mut start) = (T::size_with(&LE), Vec::new(), 0);
    while start < table.size() {
        let rows = table.slice(start..start + ROWS_AT_A_TIME * size as u64).to_vec()?;
        for row in rows.chunks(size) {
            let record: T = row.pread_with(0, LE).map_err(|_| Failure::Kept(UNSOUND))?;
            found.extend(is_wanted(&record).then_some((start, record)));
            start += size as u64;
        }
    }
    Ok(found)
}

fn put_records<T>(patches: &mut Patches, offset: u64, records: Vec<T>) -> Result<()>
where
    T: SizeWith<Endian> + TryIntoCtx<Endian, Error = scroll::Error>,
{
    let (mut bytes, mut at) = (vec![0; records.len() * T::size_with(&LE)], 0);
    for record in records {
        bytes.gwrite_with(record, &mut at, LE).map_err(|_| Failure::Kept(UNSOUND))?;
    }
    patches.put(offset, &bytes);
    Ok(())
}

impl Elf {
    pub(crate) fn parse(contents: Contents) -> Result<Self> {
        let head = contents.slice(0..HEADER_BYTES.into()).to_vec()?;
        keep_unless(head.starts_with(b"\x7fELF\x02\x01"), "it is no 64-bit little-endian ELF file")?;
        let header = Header::parse(&head).map_err(|_| Failure::Kept(UNSOUND))?;
        let table = |offset: u64, count: u16, row: u16, expected: u64| {
            let size = u64::from(count) * expected;
            let table = contents.slice(offset..offset.saturating_add(size));
            let is_whole = table.size() == size && offset < ADDRESS_LIMIT;
            keep_unless(is_whole && (count == 0 || u64::from(row) == expected), UNSOUND).map(|()| table)
        };
        let segments = table(header.e_phoff, header.e_phnum, header.e_phentsize, SEGMENT_BYTES)?;
        let segments: Vec<ProgramHeader> = records(&segments, |_| true)?.into_iter().map(|(_, it)| it).collect();
        let sections = table(header.e_shoff, header.e_shnum, header.e_shentsize, SECTION_BYTES.into())?;
        let sections: Vec<SectionHeader> = records(&sections, |_| true)?.into_iter().map(|(_, it)| it).collect();

        let fits = |it: &dyn Extent| {
            let (bytes, addresses) = (it.in_file(), it.in_memory());
            (bytes.is_empty() || bytes.end <= contents.size()) && bytes.end.max(addresses.end) < ADDRESS_LIMIT
        };
        let is_aligned = |it: &ProgramHeader| it.p_align.max(1).is_power_of_two() && it.p_align <= LARGEST_PAGE;
        keep_unless(segments.iter().all(|it| fits(it) && is_aligned(it)), UNSOUND)?;
        keep_unless(sections.iter().all(|it| fits(it)), UNSOUND)?;
        let names = sections.get(usize::from(header.e_shstrndx)).map(|names| contents.slice(names.in_file()).to_vec());
        Ok(Self { names: names.transpose()?.unwrap_or_default(), contents, header, segments, sections })
    }

    pub(super) fn name_of(&self, section: &SectionHeader) -> &[u8] {
        let rest = self.names.get(section.sh_name as usize..).unwrap_or_default();
        rest.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub(super) fn section_named(&self, name: &str) -> Option<usize> {
        self.sections.iter().position(|section| self.name_of(section) == name.as_bytes())
    }

    /// Each with its index.
    pub(super) fn sections_of(&self, kinds: &[u32]) -> impl Iterator<Item = (usize, &SectionHeader)> {
        self.sections.iter().enumerate().filter(|(_, section)| kinds.contains(&section.sh_type))
    }

    pub(super) fn bytes_of(&self, section: &SectionHeader) -> Contents {
        self.contents.slice(section.in_file())
    }

    pub(super) fn loads(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    /// The index of the segment that loads these bytes.
    pub(super) fn load_of(&self, bytes: &Range<u64>) -> Option<usize> {
        self.segments.iter().position(|segment| segment.p_type == PT_LOAD && holds(&segment.in_file(), bytes))
    }

    /// Symbols and debugging information lie after this.
    pub(super) fn loaded_end(&self) -> u64 {
        self.loads().map(|segment| segment.in_file().end).max().unwrap_or(0)
    }

    /// Whether something was appended, as an installer's payload is. What reads that may go by its offset.
    pub(super) fn has_trailing_data(&self) -> Result<bool> {
        let table_end = self.header.e_shoff + self.sections.len() as u64 * u64::from(SECTION_BYTES);
        let end = self.sections.iter().map(|it| it.in_file().end).fold(table_end.max(self.loaded_end()), u64::max);
        Ok(!self.contents.slice(end..self.contents.size()).is_blank()?)
    }

    /// Replaces some bytes, and has the headers follow what comes after them.
    pub(super) fn splice(&mut self, range: Range<u64>, new: Contents) {
        let (new_end, moves_loaded) = (range.start + new.size(), range.end < self.loaded_end());
        let follow = |offset: &mut u64| {
            if let Some(past) = offset.checked_sub(range.end) {
                *offset = new_end + past;
            }
        };
        let sections = self.sections.iter_mut().filter(|section| moves_loaded || !has_flag(section, SHF_ALLOC));
        sections.for_each(|section| follow(&mut section.sh_offset));
        self.segments.iter_mut().filter(|_| moves_loaded).for_each(|segment| follow(&mut segment.p_offset));
        follow(&mut self.header.e_shoff);
        follow(&mut self.header.e_phoff);
        self.contents = self.contents.with_replaced(range, new);
    }

    pub(super) fn patch(&mut self, patches: Patches) {
        self.contents = std::mem::take(&mut self.contents).patched(patches);
    }

    /// Writes the headers back.
    pub(super) fn finish(mut self) -> Result<Contents> {
        self.header.e_phnum = u16::try_from(self.segments.len()).map_err(|_| Failure::Kept(UNSOUND))?;
        let table_size = u64::from(self.header.e_phnum) * SEGMENT_BYTES;
        for table in self.segments.iter_mut().filter(|segment| segment.p_type == PT_PHDR) {
            (table.p_filesz, table.p_memsz) = (table_size, table_size);
        }
        let (mut patches, mut head) = (Patches::default(), [0; HEADER_BYTES as usize]);
        head.pwrite_with(self.header, 0, LE).map_err(|_| Failure::Kept(UNSOUND))?;
        patches.put(0, &head);
        put_records(&mut patches, self.header.e_phoff, self.segments)?;
        put_records(&mut patches, self.header.e_shoff, self.sections)?;
        Ok(self.contents.patched(patches))
    }
}
