//! A PE image's headers and sections, and putting them together again.

use std::ops::Range;

use gfxfit_core::Source;
use goblin::pe::header::{COFF_MACHINE_X86_64, CoffHeader, SIZEOF_COFF_HEADER};
use goblin::pe::section_table::{
    IMAGE_SCN_CNT_INITIALIZED_DATA, IMAGE_SCN_CNT_UNINITIALIZED_DATA, IMAGE_SCN_MEM_DISCARDABLE, IMAGE_SCN_MEM_EXECUTE,
    SIZEOF_SECTION_TABLE, SectionTable,
};
use scroll::{LE, Pread};

use crate::contents::{Contents, Patches};
use crate::error::{Failure, Result, keep_unless};

const MALFORMED: &str = "its headers are malformed";
const TOO_LARGE: &str = "it would be larger than the 2 GiB that Windows loads";
const LARGEST_IMAGE: u64 = 1 << 31;
const PE32_PLUS: u16 = 0x20b;
/// The name of a fat binary's section once its bundles have moved to a new one.
const VACATED: [u8; 8] = *b".hip_old";

// Offsets in the DOS header, in the COFF header, and in the optional header.
const PE_POINTER: u64 = 0x3c;
const SECTION_COUNT: u64 = 2;
const SYMBOL_TABLE: u64 = 8;
const IMAGE_BASE: u64 = 24;
const SECTION_ALIGNMENT: u64 = 32;
const FILE_ALIGNMENT: u64 = 36;
const IMAGE_SIZE: u64 = 56;
const HEADERS_SIZE: u64 = 60;
const CHECKSUM: u64 = 64;
const DIRECTORY_COUNT: u64 = 108;
const DIRECTORIES: u64 = 112;

// Places in the list of directories.
pub(super) const EXPORTS: u64 = 0;
const CERTIFICATES: u64 = 4;
const DEBUG: u64 = 6;
/// A row of the debug directory has its data's address here, and next its offset in the file.
const DEBUG_ROW: (usize, u64) = (28, 20);

pub(super) struct Image {
    /// As far as the end of the section table.
    headers: Contents,
    coff: u64,
    pub(super) base: u64,
    pub(super) sections: Vec<Section>,
    pub(super) is_signed: bool,
    /// MinGW leaves a table of symbols after the sections.
    symbols: Contents,
}

pub(super) struct Section {
    pub(super) header: SectionTable,
    /// Less the padding that the file adds.
    pub(super) contents: Contents,
}

impl Section {
    pub(super) fn in_file(&self) -> Range<u64> {
        let start = u64::from(self.header.pointer_to_raw_data);
        start..start + self.contents.size()
    }

    pub(super) fn in_memory(&self) -> Range<u64> {
        let start = u64::from(self.header.virtual_address);
        start..start + u64::from(self.header.virtual_size)
    }

    pub(super) fn is_code(&self) -> bool {
        self.header.characteristics & IMAGE_SCN_MEM_EXECUTE != 0
    }

    /// Relocations and debug information, which the program never reads.
    pub(super) fn is_discarded(&self) -> bool {
        self.header.characteristics & IMAGE_SCN_MEM_DISCARDABLE != 0
    }
}

pub(super) fn number<const BYTES: usize>(contents: &Contents, at: u64) -> Result<u64> {
    let mut bytes = [0; 8];
    keep_unless(at + BYTES as u64 <= contents.size(), MALFORMED)?;
    contents.read_exact_at(at, &mut bytes[..BYTES])?;
    Ok(u64::from_le_bytes(bytes))
}

fn narrow(value: u64) -> Result<u32> {
    u32::try_from(value).ok().filter(|_| value < LARGEST_IMAGE).ok_or(Failure::Kept(TOO_LARGE))
}

impl Image {
    pub(super) fn parse(file: &Contents) -> Result<Self> {
        keep_unless(file.slice(0..2).to_vec()? == b"MZ", "it has yet to be linked")?;
        let coff = number::<4>(file, PE_POINTER)? + 4;
        let optional = coff + SIZEOF_COFF_HEADER as u64;
        let header =
            CoffHeader::parse(&file.slice(coff..optional).to_vec()?, &mut 0).or(Err(Failure::Kept(MALFORMED)))?;
        let is_x86_64 = header.machine == COFF_MACHINE_X86_64 && number::<2>(file, optional)? == u64::from(PE32_PLUS);
        keep_unless(is_x86_64, "it is for another processor than x86-64")?;

        let table = optional + u64::from(header.size_of_optional_header);
        let table_end = table + u64::from(header.number_of_sections) * SIZEOF_SECTION_TABLE as u64;
        let section = |row: &[u8; SIZEOF_SECTION_TABLE]| {
            let word = |at| row.pread_with::<u32>(at, LE).unwrap_or_default();
            let header = SectionTable {
                name: *row.first_chunk().unwrap_or(&[0; 8]),
                virtual_size: word(8),
                virtual_address: word(12),
                size_of_raw_data: word(16),
                pointer_to_raw_data: word(20),
                characteristics: word(36),
                ..SectionTable::default()
            };
            let (start, size) = (header.pointer_to_raw_data.into(), header.size_of_raw_data.min(header.virtual_size));
            Section { contents: file.slice(start..start + if start == 0 { 0 } else { size.into() }), header }
        };
        let sections = file.slice(table..table_end).to_vec()?.as_chunks().0.iter().map(section).collect();
        let (headers, base) = (file.slice(0..table_end), number::<8>(file, optional + IMAGE_BASE)?);
        let mut image = Self { headers, coff, base, sections, is_signed: false, symbols: Contents::default() };
        keep_unless(image.sections.len() == usize::from(header.number_of_sections) && image.is_in_order()?, MALFORMED)?;
        image.account_for_the_rest(file, header.pointer_to_symbol_table.into())?;
        Ok(image)
    }

    fn is_in_order(&self) -> Result<bool> {
        let (in_memory, in_file) = (self.field(SECTION_ALIGNMENT)?, self.field(FILE_ALIGNMENT)?);
        let follows = |pair: &[Section]| pair[0].in_memory().end <= pair[1].in_memory().start;
        // With less than a page, the file has to be laid out as memory is.
        let are_usual = in_memory.is_power_of_two() && in_file.is_power_of_two() && in_memory >= in_file.max(4096);
        Ok(are_usual && in_file <= 1 << 16 && self.base < 1 << 63 && self.sections.windows(2).all(follows))
    }

    /// Only sections, symbols and a signature are written again, so the file must have nothing else.
    fn account_for_the_rest(&mut self, file: &Contents, symbols: u64) -> Result<()> {
        const APPENDED: &str = "data follows its sections, as in an installer, and its code may find that by offset";
        let signature = self.directory(CERTIFICATES)?;
        self.is_signed = !signature.is_empty();
        keep_unless(!self.is_signed || signature.end >= file.size(), APPENDED)?;
        let mut end = if self.is_signed { signature.start } else { file.size() };
        if symbols > 0 {
            (self.symbols, end) = (file.slice(symbols..end), symbols);
        }

        let mut stored: Vec<Range<u64>> =
            self.sections.iter().map(Section::in_file).filter(|it| !it.is_empty()).collect();
        stored.sort_by_key(|place| place.start);
        let mut position = self.headers.size();
        for place in stored.into_iter().chain(std::iter::once(end..end)) {
            keep_unless(place.start >= position, MALFORMED)?;
            // Linkers pad code with traps, so only what is longer than a section's padding counts.
            let gap = position.next_multiple_of(self.field(FILE_ALIGNMENT)?).min(place.start)..place.start;
            let gap = if position == self.headers.size() { position..place.start } else { gap };
            keep_unless(file.slice(gap).is_blank()?, APPENDED)?;
            position = place.end;
        }
        Ok(())
    }

    fn optional(&self) -> u64 {
        self.coff + SIZEOF_COFF_HEADER as u64
    }

    fn field(&self, at: u64) -> Result<u64> {
        number::<4>(&self.headers, self.optional() + at)
    }

    /// Its addresses. Those of the certificates are offsets in the file.
    pub(super) fn directory(&self, index: u64) -> Result<Range<u64>> {
        if index >= self.field(DIRECTORY_COUNT)? {
            return Ok(0..0);
        }
        let start = self.field(DIRECTORIES + 8 * index)?;
        Ok(start..start + self.field(DIRECTORIES + 8 * index + 4)?)
    }

    pub(super) fn section_named(&self, name: &[u8; 8]) -> Option<usize> {
        self.sections.iter().position(|section| section.header.name == *name && section.contents.size() > 0)
    }

    /// The section that has an address, and the address's offset in it.
    pub(super) fn place_of(&self, address: u64) -> Option<(usize, u64)> {
        let index = self.sections.iter().position(|section| section.in_memory().contains(&address))?;
        Some((index, address - self.sections[index].in_memory().start))
    }

    /// Gives a section new contents, and returns the address at which they will be.
    ///
    /// Windows allows no gap between sections, so one that shrinks keeps its size in memory. One that outgrows its place
    /// is left empty, and a new one at the end takes the contents.
    pub(super) fn replace(&mut self, index: usize, contents: Contents) -> Result<u64> {
        let (start, alignment) = (self.sections[index].in_memory().start, self.field(SECTION_ALIGNMENT)?);
        let fits = self.sections.get(index + 1).is_none_or(|next| start + contents.size() <= next.in_memory().start);
        let mut header = self.sections[index].header.clone();
        if fits {
            header.virtual_size = header.virtual_size.max(narrow(contents.size())?);
            self.sections[index] = Section { header, contents };
            return Ok(self.base + start);
        }
        let characteristics =
            header.characteristics & !IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_CNT_UNINITIALIZED_DATA;
        let vacated = SectionTable { name: VACATED, characteristics, ..header.clone() };
        self.sections[index] = Section { header: vacated, contents: Contents::default() };
        let start = self.end_in_memory().next_multiple_of(alignment);
        (header.virtual_address, header.virtual_size) = (narrow(start)?, narrow(contents.size())?);
        self.sections.push(Section { header, contents });
        Ok(self.base + start)
    }

    fn end_in_memory(&self) -> u64 {
        self.sections.last().map_or(0, |section| section.in_memory().end)
    }

    pub(super) fn finish(mut self) -> Result<Contents> {
        let (alignment, optional) = (self.field(FILE_ALIGNMENT)?, self.optional());
        let table = optional + number::<2>(&self.headers, self.coff + 16)?;
        let table_end = table + (self.sections.len() * SIZEOF_SECTION_TABLE) as u64;
        let headers_size = table_end.next_multiple_of(alignment).max(self.field(HEADERS_SIZE)?);
        let has_room = self.sections.first().is_some_and(|first| headers_size <= first.in_memory().start);
        keep_unless(has_room && headers_size % alignment == 0, "its headers have no room for another section")?;

        let mut end = headers_size;
        for Section { header, contents } in &mut self.sections {
            header.size_of_raw_data = narrow(contents.size().next_multiple_of(alignment))?;
            header.pointer_to_raw_data = if contents.size() == 0 { 0 } else { narrow(end)? };
            end += u64::from(header.size_of_raw_data);
        }
        self.update_debug_directory()?;

        let mut patches = Patches::default();
        let mut put = |at: u64, value: u64| narrow(value).map(|value| patches.put(at, &value.to_le_bytes()));
        put(self.coff + SYMBOL_TABLE, if self.symbols.size() == 0 { 0 } else { end })?;
        put(optional + IMAGE_SIZE, self.end_in_memory().next_multiple_of(self.field(SECTION_ALIGNMENT)?))?;
        put(optional + HEADERS_SIZE, headers_size)?;
        // Windows checks it only for drivers, and takes 0 for none.
        put(optional + CHECKSUM, 0)?;
        if self.is_signed {
            patches.put(optional + DIRECTORIES + 8 * CERTIFICATES, &[0; 8]);
        }
        let count = u16::try_from(self.sections.len()).or(Err(Failure::Kept(MALFORMED)))?;
        patches.put(self.coff + SECTION_COUNT, &count.to_le_bytes());

        let mut file = self.headers.slice(0..table).patched(patches);
        file.append(Contents::new(self.sections.iter().flat_map(|section| row(&section.header)).collect::<Vec<u8>>()));
        for section in self.sections {
            file.pad_to(section.in_file().start);
            file.append(section.contents);
        }
        file.pad_to(end);
        file.append(self.symbols);
        Ok(file)
    }

    /// It is the one table that has offsets in the file.
    fn update_debug_directory(&mut self) -> Result<()> {
        let (directory, (row_bytes, address_at)) = (self.directory(DEBUG)?, DEBUG_ROW);
        let Some((index, start)) = self.place_of(directory.start) else { return Ok(()) };
        let mut patches = Patches::default();
        for row in (start..start + (directory.end - directory.start)).step_by(row_bytes) {
            let data = self.place_of(number::<4>(&self.sections[index].contents, row + address_at)?);
            let offset = data.map_or(0, |(section, at)| self.sections[section].in_file().start + at);
            patches.put(row + address_at + 4, &narrow(offset)?.to_le_bytes());
        }
        let contents = &mut self.sections[index].contents;
        *contents = contents.clone().patched(patches);
        Ok(())
    }
}

/// An image has no relocations or line numbers for a section.
fn row(header: &SectionTable) -> Vec<u8> {
    let SectionTable { virtual_size, virtual_address, size_of_raw_data, pointer_to_raw_data, characteristics, .. } =
        *header;
    let words = [virtual_size, virtual_address, size_of_raw_data, pointer_to_raw_data, 0, 0, 0, characteristics];
    header.name.into_iter().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
}
