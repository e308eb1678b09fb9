//! A code object's section and segment tables, and what the runtimes demand of them.
//!
//! ROCr reads them with libelf, in libamdhsacode's `pullElf`. HIP reads them before that with ELFIO and with LLVM.

use std::ops::Range;

use goblin::elf::header::{EI_VERSION, ET_DYN, ET_EXEC, ET_REL, EV_CURRENT};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::{SHT_DYNSYM, SHT_NULL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
use goblin::elf::{ProgramHeader, SectionHeader, Sym};

use super::findings::Findings;
use crate::elf::{Elf, is_debug_file, stored_size};
use crate::input::Window;
use crate::inventory::Breaks::{self, Hip, HipModules, Rocr};
use crate::inventory::Damage;
use crate::problem::{ProblemKind, Result};

/// Linkers put the section table last. A tool that edits the file may add sections this far behind it.
const APPENDED_WITHIN: u64 = 1 << 20;
/// An offset this large wraps around, or leaves the memory of any process.
const ADDRESS_SPACE: u64 = 1 << 47;
/// Memory that no section accounts for. A linker pads only to pages, and ROCr allocates and clears all of it.
const UNEXPLAINED_MEMORY: u64 = 1 << 30;

const OUTSIDE: &str = "one of its sections lies outside it";

pub(super) struct ElfTables {
    pub(super) elf: Elf,
    /// One that lies outside the object is left empty, as libelf leaves it.
    pub(super) sections: Vec<SectionHeader>,
    pub(super) segments: Vec<ProgramHeader>,
    pub(super) size: u64,
}

impl ElfTables {
    /// Fails only if the object's end cannot be found.
    pub(super) fn read(window: &mut Window<'_>, extent: Range<u64>, findings: &mut Findings) -> Result<Self> {
        let mut elf = Elf::open(window, extent)?;
        let (segment_row, section_row) = elf.row_sizes();
        let header = &mut elf.header;
        let wrong_rows = "its ELF header gives a wrong size for the rows of a table";
        findings.demand(header.e_shentsize == section_row || header.e_shoff == 0, Rocr, wrong_rows);
        findings.demand(header.e_phentsize == segment_row || header.e_phnum == 0, Hip, wrong_rows);
        (header.e_phentsize, header.e_shentsize) = (segment_row, section_row);

        let mut tables = Self { sections: elf.sections(window)?, segments: Vec::new(), size: 0, elf };
        if tables.sections.is_empty() {
            tables.segments = tables.elf.segments(window)?;
            tables.size = tables.elf.length(&[], &tables.segments);
            window.require(tables.elf.range(0, tables.size, "its last segment")?.end, "its last segment")?;
            return Ok(tables);
        }
        tables.size = tables.measure(window)?;
        let header = tables.elf.header;
        if tables.holds(header.e_phoff, u64::from(header.e_phnum) * u64::from(segment_row)) {
            tables.segments = tables.elf.segments(window)?;
        } else if header.e_phnum > 0 {
            findings.add(Rocr, "its segment table lies outside it");
        }
        for index in 0..tables.sections.len() {
            let section = &tables.sections[index];
            // Given no size, the runtimes take the object to end with the section that has the greatest offset.
            findings.demand(section.sh_offset <= tables.size + APPENDED_WITHIN, HipModules, OUTSIDE);
            findings.demand(section.sh_offset < ADDRESS_SPACE, Rocr, OUTSIDE);
            if stored_size(section) > 0 && !tables.holds(section.sh_offset, section.sh_size) {
                tables.readers_of(index).into_iter().for_each(|breaks| findings.add(breaks, OUTSIDE));
                (tables.sections[index].sh_offset, tables.sections[index].sh_size) = (0, 0);
            }
        }
        Ok(tables)
    }

    /// To the end of the section table, or of the sections that follow it if the input has them.
    fn measure(&self, window: &mut Window<'_>) -> Result<u64> {
        let header = &self.elf.header;
        let table_end = header.e_shoff + self.sections.len() as u64 * u64::from(header.e_shentsize);
        let mut later: Vec<_> = self.sections.iter().filter(|section| section.sh_offset > header.e_shoff).collect();
        later.retain(|section| stored_size(section) > 0);
        later.sort_by_key(|section| section.sh_offset);
        let mut end = table_end;
        for section in later {
            if section.sh_offset > end.saturating_add(APPENDED_WITHIN) {
                break;
            }
            let place = self.elf.range(section.sh_offset, section.sh_size, "its last section");
            match place.and_then(|place| window.require(place.end, "its last section")) {
                Ok(()) => end = end.max(section.sh_offset + section.sh_size),
                Err(fault) if fault.kind == ProblemKind::Truncated => break,
                Err(fault) => return Err(fault),
            }
        }
        Ok(end)
    }

    pub(super) fn holds(&self, offset: u64, size: u64) -> bool {
        offset.checked_add(size).is_some_and(|end| end <= self.size)
    }

    /// ROCr takes code and data from the segments, and so needs only the tables. HIP copies every section that is
    /// smaller than the object.
    fn readers_of(&self, index: usize) -> Option<Breaks> {
        let is_name_table = index == usize::from(self.elf.header.e_shstrndx);
        let has_symbol_names = self.symbol_table().is_some_and(|table| table.sh_link as usize == index);
        let is_table = matches!(self.sections[index].sh_type, SHT_SYMTAB | SHT_RELA);
        if is_name_table || has_symbol_names || is_table {
            Some(Rocr)
        } else {
            (self.sections[index].sh_size < self.size).then_some(Hip)
        }
    }

    /// ROCr takes the last.
    pub(super) fn symbol_table(&self) -> Option<&SectionHeader> {
        self.sections.iter().rfind(|section| section.sh_type == SHT_SYMTAB)
    }

    /// LLVM takes the first.
    pub(super) fn dynamic_symbol_table(&self) -> Option<&SectionHeader> {
        self.sections.iter().find(|section| section.sh_type == SHT_DYNSYM)
    }

    /// The string table that a symbol table names.
    pub(super) fn names_of(&self, table: &SectionHeader) -> Option<&SectionHeader> {
        self.sections.get(table.sh_link as usize).filter(|names| names.sh_type == SHT_STRTAB)
    }

    pub(super) fn loads(&self) -> impl DoubleEndedIterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    /// The addresses that ROCr allocates: from the first loadable segment in the table to the end of the last.
    pub(super) fn memory(&self) -> Range<u64> {
        let start = self.loads().next().map_or(0, |first| first.p_vaddr);
        start..self.loads().next_back().map_or(0, |last| last.p_vaddr.saturating_add(last.p_memsz))
    }

    /// For a linked object of version 2 or later.
    pub(super) fn check(&self, findings: &mut Findings) {
        if is_debug_file(&self.sections) {
            findings.0 = Some(Damage::DEBUG_FILE);
        }
        let header = &self.elf.header;
        let is_current = header.e_ident[EI_VERSION] == EV_CURRENT && header.e_version == u32::from(EV_CURRENT);
        findings.demand(is_current, Rocr, "its ELF header gives a version that does not exist");
        let is_loadable = matches!(header.e_type, ET_DYN | ET_EXEC | ET_REL);
        findings.demand(is_loadable, Hip, "its ELF header gives a type that cannot be loaded");
        self.check_segments(findings);
        // An object with no sections at all was stripped of them.
        if !self.sections.is_empty() {
            self.check_sections(findings);
        }
    }

    /// HIP finds the names of the symbols by their section's name.
    pub(super) fn check_for_hip(&self, window: &mut Window<'_>, findings: &mut Findings) -> Result<()> {
        let names = self.elf.section_names(&self.sections);
        let mut is_found = false;
        for section in self.sections.iter().rev().filter(|section| section.sh_type == SHT_STRTAB) {
            is_found = is_found || self.elf.string(window, names, section.sh_name as u64)? == ".strtab";
        }
        findings.demand(is_found, Hip, "it has no section named .strtab");
        Ok(())
    }

    fn check_segments(&self, findings: &mut Findings) {
        let memory = self.memory();
        findings.demand(self.loads().next().is_some(), Rocr, "it has no segment to load");
        for load in self.loads().filter(|load| load.p_filesz > 0) {
            findings.demand(self.holds(load.p_offset, load.p_filesz), Rocr, "one of its segments lies outside it");
            let fits = load.p_vaddr >= memory.start && load.p_vaddr.saturating_add(load.p_filesz) <= memory.end;
            findings.demand(fits, Rocr, "its segments are out of order or have wrong sizes");
        }
        let loaded = self.sections.iter().filter(|section| section.is_alloc());
        let used = loaded.map(|section| section.sh_addr.saturating_add(section.sh_size)).max().unwrap_or(u64::MAX);
        let is_explained = memory.end.saturating_sub(used) < UNEXPLAINED_MEMORY;
        findings.demand(is_explained, Rocr, "one of its segments asks for far more memory than it uses");
    }

    fn check_sections(&self, findings: &mut Findings) {
        let header = &self.elf.header;
        let names = self.elf.section_names(&self.sections).filter(|names| names.sh_type == SHT_STRTAB);
        let names_size = names.map_or(0, |names| names.sh_size);
        let is_a_table = self.sections[0].sh_type == SHT_NULL || names.is_some();
        findings.demand(is_a_table, Rocr, "its ELF header does not lead to its section table");
        findings.demand(names.is_some(), Rocr, "its table of section names is missing");
        findings.demand(header.e_shoff.is_multiple_of(8), Hip, "its section table is misaligned");

        let is_section = |index: u32| (index as usize) < self.sections.len();
        for (index, section) in self.sections.iter().enumerate() {
            if index == 0 && section.sh_type == SHT_NULL {
                continue;
            }
            findings.demand(section.sh_type != SHT_NULL, Rocr, "a row of its section table is blank");
            findings.demand((section.sh_name as u64) < names_size, Rocr, "the name of one of its sections is missing");
            let has_links = match section.sh_type {
                SHT_SYMTAB | SHT_DYNSYM | SHT_SYMTAB_SHNDX => is_section(section.sh_link),
                SHT_RELA => is_section(section.sh_link) && is_section(section.sh_info),
                _ => true,
            };
            findings.demand(has_links, Rocr, "one of its tables refers to a section that does not exist");
        }

        let row = Sym::size(self.elf.ctx.container) as u64;
        let has_rows = |table: &SectionHeader| table.sh_entsize == row && table.sh_size.is_multiple_of(row);
        if let Some(table) = self.symbol_table() {
            findings.demand(table.sh_size.is_multiple_of(row), Rocr, "its symbol table has a wrong size");
            findings.demand(has_rows(table), HipModules, "its symbol table has rows of a wrong size");
            findings.demand(self.names_of(table).is_some(), Rocr, "the names of its symbols are missing");
        }
        if let Some(table) = self.dynamic_symbol_table() {
            let is_sound = has_rows(table) && table.sh_offset.is_multiple_of(8) && self.names_of(table).is_some();
            findings.demand(is_sound, HipModules, "its dynamic symbol table is malformed");
        }
    }
}
