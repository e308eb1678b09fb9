//! All that points at bundles. HIP's compiler leads to each through one wrapper, and anything else keeps the file as it is.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use goblin::elf64::header::ET_EXEC;
use goblin::elf64::reloc::{Rela, r_sym};
use goblin::elf64::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHT_DYNSYM, SHT_PROGBITS, SHT_RELA, SHT_SYMTAB};
use goblin::elf64::sym::{SIZEOF_SYM, Sym};

use super::host_code;
use super::tables::{Elf, Extent, has_flag, records};
use crate::contents::Patches;
use crate::error::{Failure, Result, keep_unless};
use crate::host_signs::{FOUND_OTHERWISE, NO_WRAPPER, WRAPPER_HEAD};

pub(super) const SHT_RELR: u32 = 19;
const WORD: u64 = 8;
const ADDEND: u64 = 16;
pub(super) const SYMBOL_VALUE: u64 = 8;
const SYMBOL_SIZE: u64 = 16;

/// Fields of eight bytes, by their section's index and their offset in it, since sections may move.
pub(super) struct References(Vec<(usize, u64, Value)>);

#[derive(Clone, Copy)]
enum Value {
    AddressOf(usize),
    SizeOf(usize),
    SectionEnd,
}

/// The bundles as they lie now.
struct Bundles<'a> {
    section: usize,
    span: Range<u64>,
    addresses: &'a [u64],
}

impl Bundles<'_> {
    fn at(&self, address: u64) -> Option<usize> {
        self.addresses.binary_search(&address).ok()
    }
}

impl References {
    /// `addresses` are the bundles', in rising order.
    pub(super) fn find(elf: &Elf, section: usize, addresses: &[u64]) -> Result<Self> {
        let bundles = Bundles { section, span: elf.sections[section].in_memory(), addresses };
        let wrappers = elf.section_named(".hipFatBinSegment").ok_or(Failure::Kept(NO_WRAPPER))?;
        let (words, base) =
            (records::<u64>(&elf.bytes_of(&elf.sections[wrappers]), |_| true)?, elf.sections[wrappers].sh_addr);
        let pointers = words.windows(2).filter(|pair| pair[0].1 == WRAPPER_HEAD).map(|pair| pair[1]);
        let mut pointers: HashMap<u64, u64> = pointers.map(|(at, stored)| (base + at, stored)).collect();

        let mut found = Self(Vec::new());
        let stored = pointers.iter().filter_map(|(slot, &stored)| Some((slot - base, bundles.at(stored)?)));
        found.0.extend(stored.map(|(at, bundle)| (wrappers, at, Value::AddressOf(bundle))));
        found.add_symbols(elf, &bundles)?;
        found.add_relocations(elf, &bundles, &mut pointers)?;

        let inside = pointers.values().filter(|address| bundles.span.contains(address));
        keep_unless(inside.collect::<BTreeSet<_>>().into_iter().eq(addresses), NO_WRAPPER)?;
        let is_stored = is_stored_elsewhere(elf, &bundles, wrappers)?;
        keep_unless(!is_stored && !host_code::takes_address(elf, addresses)?, FOUND_OTHERWISE)?;
        Ok(found)
    }

    fn add_symbols(&mut self, elf: &Elf, bundles: &Bundles<'_>) -> Result<()> {
        for (table, header) in elf.sections_of(&[SHT_SYMTAB, SHT_DYNSYM]) {
            let is_inside = |symbol: &Sym| {
                let span = bundles.span.start..=bundles.span.end;
                usize::from(symbol.st_shndx) == bundles.section && span.contains(&symbol.st_value)
            };
            for (at, symbol) in records(&elf.bytes_of(header), is_inside)? {
                let Some(bundle) = bundles.at(symbol.st_value) else {
                    keep_unless(symbol.st_value == bundles.span.end, FOUND_OTHERWISE)?;
                    self.0.push((table, at + SYMBOL_VALUE, Value::SectionEnd));
                    continue;
                };
                self.0.push((table, at + SYMBOL_VALUE, Value::AddressOf(bundle)));
                self.0.extend((symbol.st_size > 0).then_some((table, at + SYMBOL_SIZE, Value::SizeOf(bundle))));
            }
        }
        Ok(())
    }

    /// Also sets each wrapper's pointer to what the dynamic linker will make it.
    fn add_relocations(&mut self, elf: &Elf, bundles: &Bundles<'_>, pointers: &mut HashMap<u64, u64>) -> Result<()> {
        for (table, header) in elf.sections_of(&[SHT_RELA]).filter(|(_, header)| has_flag(header, SHF_ALLOC)) {
            let symbols = elf.sections.get(header.sh_link as usize).map(|it| elf.bytes_of(it)).unwrap_or_default();
            let symbols = records(&symbols, |symbol: &Sym| usize::from(symbol.st_shndx) == bundles.section)?;
            let symbols: HashMap<u64, u64> =
                symbols.iter().map(|(at, it)| (at / SIZEOF_SYM as u64, it.st_value)).collect();
            let target = |it: &Rela| match r_sym(it.r_info) {
                0 => Some(it.r_addend.cast_unsigned()),
                symbol => symbols.get(&symbol.into()).map(|value| value.wrapping_add_signed(it.r_addend)),
            };
            let matters = |it: &Rela| {
                let is_inside = |address| bundles.span.contains(&address);
                pointers.contains_key(&it.r_offset) || is_inside(it.r_offset) || target(it).is_some_and(is_inside)
            };
            for (at, relocation) in records(&elf.bytes_of(header), matters)? {
                let pointer = pointers.get_mut(&relocation.r_offset).ok_or(Failure::Kept(FOUND_OTHERWISE))?;
                *pointer = target(&relocation).unwrap_or(0);
                match (bundles.at(*pointer), r_sym(relocation.r_info)) {
                    (Some(bundle), 0) => self.0.push((table, at + ADDEND, Value::AddressOf(bundle))),
                    (Some(_), _) => keep_unless(relocation.r_addend == 0, NO_WRAPPER)?,
                    (None, _) => {}
                }
            }
        }
        Ok(())
    }

    /// `places` has each bundle's new offset in the section, and its size.
    pub(super) fn update(self, elf: &mut Elf, section: usize, places: &[(u64, u64)]) {
        let (mut patches, span) = (Patches::default(), elf.sections[section].in_memory());
        for (table, at, value) in self.0 {
            let value = match value {
                Value::AddressOf(bundle) => span.start + places[bundle].0,
                Value::SizeOf(bundle) => places[bundle].1,
                Value::SectionEnd => span.end,
            };
            patches.put(elf.sections[table].sh_offset + at, &value.to_le_bytes());
        }
        elf.patch(patches);
    }
}

/// With packed relocations, or none, a pointer's value lies in the data itself.
fn is_stored_elsewhere(elf: &Elf, bundles: &Bundles<'_>, wrappers: usize) -> Result<bool> {
    let mut packed = Vec::new();
    for (_, table) in elf.sections_of(&[SHT_RELR]) {
        packed.extend(packed_slots(records::<u64>(&elf.bytes_of(table), |_| true)?.into_iter().map(|(_, word)| word)));
    }
    let is_fixed = elf.header.e_type == ET_EXEC;
    packed.sort_unstable();
    for (index, data) in elf.sections_of(&[SHT_PROGBITS]).filter(|_| is_fixed || !packed.is_empty()) {
        if has_flag(data, SHF_ALLOC) && !has_flag(data, SHF_EXECINSTR) && ![wrappers, bundles.section].contains(&index)
        {
            let words = elf.bytes_of(data).slice(0..data.sh_size / WORD * WORD);
            let found = records(&words, |&word: &u64| bundles.at(word).is_some())?;
            if found.iter().any(|(at, _)| is_fixed || packed.binary_search(&(data.sh_addr + at)).is_ok()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// An even word is an address, and an odd one a map of the 63 words that follow.
fn packed_slots(words: impl Iterator<Item = u64>) -> Vec<u64> {
    let (mut slots, mut next) = (Vec::new(), 0_u64);
    for word in words {
        if word & 1 == 0 {
            slots.push(word);
            next = word.wrapping_add(WORD);
        } else {
            slots.extend((1..64).filter(|bit| word >> bit & 1 == 1).map(|bit| next.wrapping_add((bit - 1) * WORD)));
            next = next.wrapping_add(63 * WORD);
        }
    }
    slots
}
