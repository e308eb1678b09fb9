//! A linked object's dynamic relocations, checked as ROCr's `ApplyDynamicRelocation` applies them.

use std::collections::BTreeSet;

use goblin::elf::RelocSection;
use goblin::elf::section_header::{SHT_DYNSYM, SHT_RELA, SHT_SYMTAB};
use goblin::elf::sym::{STT_FUNC, STT_NOTYPE, STT_OBJECT};

use super::findings::Findings;
use super::symbols::{self, STT_AMDGPU_HSA_KERNEL, is_undefined};
use super::tables::ElfTables;
use crate::input::Window;
use crate::inventory::Breaks::Rocr;
use crate::limits::UNDEFINED_SYMBOLS_LISTED;
use crate::problem::Result;

/// `R_AMDGPU_ABS32_LO`, `ABS32_HI`, `ABS64` and `ABS32`, which need their symbol's address.
const ABSOLUTE: [u32; 4] = [1, 2, 3, 6];
const R_AMDGPU_RELATIVE64: u32 = 13;
const ROW_BYTES: u64 = 24;
/// A linker writes one.
const TABLES_READ: usize = 4;

/// Returns the symbols that they need and that the object does not define.
pub(super) fn check(window: &mut Window<'_>, tables: &ElfTables, findings: &mut Findings) -> Result<Vec<String>> {
    let (elf, memory, mut undefined) = (&tables.elf, tables.memory(), Vec::new());
    // Those that name a section were left by `--emit-relocs`, and ROCr passes over them.
    let dynamic = tables.sections.iter().filter(|section| section.sh_type == SHT_RELA && section.sh_info == 0);
    for section in dynamic.filter(|section| section.sh_size > 0).take(TABLES_READ) {
        let table = tables.sections.get(section.sh_link as usize);
        let table = table.filter(|table| matches!(table.sh_type, SHT_DYNSYM | SHT_SYMTAB));
        let Some(table) = table.filter(|_| section.sh_size.is_multiple_of(ROW_BYTES)) else {
            findings.add(Rocr, "its table of relocations is malformed");
            continue;
        };
        let bytes = elf.contents(window, section)?;
        let rows = RelocSection::parse(bytes, 0, bytes.len(), true, elf.ctx).map_err(|error| elf.malformed(&error))?;
        let mut used = BTreeSet::new();
        for row in &rows {
            let is_known = row.r_type == R_AMDGPU_RELATIVE64 || ABSOLUTE.contains(&row.r_type);
            findings.demand(is_known, Rocr, "one of its relocations is of a type that the loader does not apply");
            findings.demand(memory.contains(&row.r_offset), Rocr, "one of its relocations lies outside its segments");
            let lacks_address = ABSOLUTE.contains(&row.r_type) && row.r_sym == 0 && row.r_addend == Some(0);
            findings.demand(!lacks_address, Rocr, "one of its relocations has lost its symbol");
            used.insert(row.r_sym);
        }

        let (symbols, mut names) = (symbols::parse(window, elf, table)?, Vec::new());
        for index in used {
            let is_usable = symbols.get(index).is_some_and(|symbol| match symbol.st_type() {
                _ if is_undefined(&symbol) => {
                    names.push(symbol.st_name as u64);
                    true
                }
                STT_OBJECT | STT_FUNC | STT_AMDGPU_HSA_KERNEL => memory.contains(&symbol.st_value),
                kind => kind == STT_NOTYPE,
            });
            findings.demand(is_usable, Rocr, "the symbol of one of its relocations is missing or malformed");
        }
        for name in names.into_iter().take(UNDEFINED_SYMBOLS_LISTED) {
            undefined.push(elf.string(window, tables.names_of(table), name)?);
        }
    }
    Ok(undefined)
}
