//! A code object that is all in memory: its symbols, and the bytes that they point at.

use std::collections::{HashMap, HashSet};

use goblin::elf::section_header::{SHT_DYNSYM, SHT_SYMTAB};
use goblin::elf::sym::{STT_FUNC, STT_NOTYPE, STT_OBJECT};
use goblin::elf::{ProgramHeader, SectionHeader, Sym};
use indexmap::IndexMap;

use super::stubs;
use super::symbols::{self, STT_AMDGPU_HSA_KERNEL};
use crate::elf::{Elf, stored_size};
use crate::input::{Window, clamped};
use crate::limits::KERNEL_NAME_BYTES;
use crate::problem::{Fault, Result};
use crate::registry::Processor;

/// Symbols can share the bytes of their names, but no linker makes them share this much.
const NAME_BYTES_PER_BYTE: usize = 16;

pub(crate) struct WholeObject<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) processor: Option<&'a Processor>,
    pub(super) elf: Elf,
    pub(super) sections: Vec<SectionHeader>,
    pub(super) segments: Vec<ProgramHeader>,
    pub(super) functions: HashMap<&'a [u8], Sym>,
    /// By the kernel's name. Up to version 2 it is a header, which the kernel's code follows.
    pub(super) descriptors: IndexMap<&'a [u8], Sym>,
    /// The symbols of no type in its code. Hand-written assembly leaves its labels so, and often its kernels.
    pub(super) labels: Vec<(&'a [u8], Sym)>,
    /// The places of the functions that always trap.
    stubs: HashSet<(usize, u64)>,
}

impl<'a> WholeObject<'a> {
    pub(crate) fn read(bytes: &'a [u8], processor: Option<&'a Processor>) -> Result<Self> {
        let window = &mut Window::over(&bytes);
        let elf = Elf::open(window, 0..u64::MAX)?;
        let (segments, sections) = (elf.segments(window)?, elf.sections(window)?);
        let (functions, descriptors, labels, stubs) = Default::default();
        let mut object = Self { bytes, processor, elf, sections, segments, functions, descriptors, labels, stubs };
        object.add_symbols(window)?;
        let functions: Vec<Sym> = object.functions.values().copied().collect();
        let stubs = stubs::among(&functions, window, (&object.elf, &object.sections), processor).unwrap_or_default();
        object.stubs = stubs.iter().map(|symbol| (symbol.st_shndx, symbol.st_value)).collect();
        Ok(object)
    }

    fn add_symbols(&mut self, window: &mut Window<'_>) -> Result<()> {
        let of_type = |kind| self.sections.iter().find(|section| section.sh_type == kind);
        let Some(table) = of_type(SHT_SYMTAB).or(of_type(SHT_DYNSYM)) else { return Ok(()) };
        let names = self.contents(table.sh_link as usize).unwrap_or_default();
        let mut room = self.bytes.len().saturating_mul(NAME_BYTES_PER_BYTE);
        for symbol in &symbols::parse(window, &self.elf, table)? {
            let is_in_code = || self.sections.get(symbol.st_shndx).is_some_and(SectionHeader::is_executable);
            let kind = symbol.st_type();
            if !matches!(kind, STT_FUNC | STT_OBJECT | STT_AMDGPU_HSA_KERNEL) && (kind != STT_NOTYPE || !is_in_code()) {
                continue;
            }
            let rest = names.get(symbol.st_name..).unwrap_or_default();
            let rest = &rest[..rest.len().min(KERNEL_NAME_BYTES)];
            let name = &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())];
            room = room.checked_sub(name.len()).ok_or_else(|| Fault::damaged(0, "its symbols' names overlap"))?;
            match (kind, name.strip_suffix(b".kd")) {
                (STT_FUNC, _) => _ = self.functions.insert(name, symbol),
                (STT_NOTYPE, _) => self.labels.push((name, symbol)),
                (STT_OBJECT, Some(kernel)) => _ = self.descriptors.insert(kernel, symbol),
                (STT_OBJECT, None) => {}
                _ => _ = self.descriptors.insert(name, symbol),
            }
        }
        Ok(())
    }

    pub(crate) fn has_kernels(&self) -> bool {
        !self.descriptors.is_empty()
    }

    pub(super) fn contents(&self, section: usize) -> Option<&'a [u8]> {
        let section = self.sections.get(section)?;
        self.bytes.get(clamped(section.sh_offset)..)?.get(..clamped(stored_size(section)))
    }

    /// Where a symbol lies within its section. In version 1 its value is that already, whatever the section's address.
    pub(super) fn offset_of(&self, symbol: &Sym) -> Option<u64> {
        Some(symbol.st_value.checked_sub(self.sections.get(symbol.st_shndx)?.sh_addr).unwrap_or(symbol.st_value))
    }

    pub(super) fn is_stub(&self, function: &Sym) -> bool {
        self.stubs.contains(&(function.st_shndx, function.st_value))
    }
}
