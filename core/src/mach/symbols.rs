//! What a code object's symbol tables tell: its kernels, and what it leaves undefined.

use std::collections::BTreeSet;

use goblin::elf::section_header::{SHN_UNDEF, SHT_DYNSYM, SHT_RELA, SHT_SYMTAB};
use goblin::elf::sym::{STB_LOCAL, STT_COMMON, STT_OBJECT};
use goblin::elf::{RelocSection, SectionHeader, Sym, Symtab};

use crate::compact::OrderBy;
use crate::elf::Elf;
use crate::input::Window;
use crate::limits::UNDEFINED_SYMBOLS_LISTED;
use crate::problem::Result;

pub(super) const STT_AMDGPU_HSA_KERNEL: u8 = 10;

#[derive(Default)]
pub(super) struct Symbols {
    /// Counted only on request: it takes the names, which are most of a large object.
    pub(super) kernels: u64,
    /// Kernels and variables that ROCr would find. It looks in `.symtab` alone, which `strip` removes.
    pub(super) loadable_objects: u64,
    pub(super) undefined: Vec<String>,
}

impl Symbols {
    pub(super) fn read(
        window: &mut Window<'_>,
        elf: &Elf,
        sections: &[SectionHeader],
        linked: bool,
        count_kernels: bool,
    ) -> Result<Self> {
        let of_type = |kind| sections.iter().find(|section| section.sh_type == kind);
        let Some(table) = of_type(SHT_SYMTAB).or(of_type(SHT_DYNSYM)) else { return Ok(Self::default()) };
        let names = sections.get(table.sh_link as usize);
        let (mut found, mut undefined, mut variables) = (Self::default(), Vec::new(), Vec::new());
        for symbol in &parse(window, elf, table)? {
            if is_undefined(&symbol) {
                undefined.push(symbol);
            } else if symbol.st_type() == STT_AMDGPU_HSA_KERNEL {
                found.kernels += 1;
                found.loadable_objects += 1;
            } else if symbol.st_type() == STT_OBJECT {
                found.loadable_objects += u64::from(table.sh_type == SHT_SYMTAB && symbol.st_bind() != STB_LOCAL);
                variables.extend(count_kernels.then_some(symbol.st_name as u64));
            }
        }
        // In table order, so that the window moves through the names once.
        variables.sort_unstable();
        for name in variables {
            found.kernels += u64::from(elf.string(window, names, name)?.ends_with(".kd"));
        }

        // ROCr refuses an undefined variable outright, and any other symbol only if a relocation needs it.
        let mut listed = BTreeSet::new();
        let fatal = |symbol: &&Sym| !linked || matches!(symbol.st_type(), STT_OBJECT | STT_COMMON);
        for symbol in undefined.iter().filter(fatal).take(UNDEFINED_SYMBOLS_LISTED) {
            listed.insert(elf.string(window, names, symbol.st_name as u64)?);
        }
        if linked && !undefined.is_empty() {
            listed.extend(relocated_against_nothing(window, elf, sections)?);
        }
        found.undefined = listed.into_iter().take(UNDEFINED_SYMBOLS_LISTED).collect();
        Ok(found)
    }
}

fn relocated_against_nothing(window: &mut Window<'_>, elf: &Elf, sections: &[SectionHeader]) -> Result<Vec<String>> {
    let dynamic = sections.iter().filter(|section| section.sh_type == SHT_RELA).find_map(|relocations| {
        let table = sections.get(relocations.sh_link as usize).filter(|table| table.sh_type == SHT_DYNSYM)?;
        Some((relocations, table))
    });
    let Some((relocations, table)) = dynamic else { return Ok(Vec::new()) };
    let bytes = elf.contents(window, relocations)?;
    let relocations =
        RelocSection::parse(bytes, 0, bytes.len(), true, elf.ctx).map_err(|error| elf.malformed(&error))?;
    let mut used: Vec<usize> = relocations.iter().map(|relocation| relocation.r_sym).collect();
    used.order_by(|&index| index);
    used.dedup();
    let symbols = parse(window, elf, table)?;
    let undefined = used.into_iter().filter_map(|index| symbols.get(index)).filter(is_undefined);
    let undefined: Vec<Sym> = undefined.take(UNDEFINED_SYMBOLS_LISTED).collect();
    undefined
        .iter()
        .map(|symbol| elf.string(window, sections.get(table.sh_link as usize), symbol.st_name as u64))
        .collect()
}

pub(super) fn parse<'w>(window: &'w mut Window<'_>, elf: &Elf, table: &SectionHeader) -> Result<Symtab<'w>> {
    let bytes = elf.contents(window, table)?;
    match bytes.len() / Sym::size(elf.ctx.container) {
        0 => Ok(Symtab::default()),
        count => Symtab::parse(bytes, 0, count, elf.ctx).map_err(|error| elf.malformed(&error)),
    }
}

fn is_undefined(symbol: &Sym) -> bool {
    symbol.st_shndx == SHN_UNDEF as usize && symbol.st_bind() != STB_LOCAL
}
