//! What the host's code may do, going by its imports and by byte patterns. A false alarm only leaves the file as it is.

use std::io;

use goblin::elf64::header::{EM_AARCH64, EM_X86_64, ET_EXEC};
use goblin::elf64::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHT_PROGBITS, SHT_STRTAB, SectionHeader};

use super::tables::{Elf, has_flag};
use crate::host_signs::{GPU_QUERIES, LONGEST_X86_INSTRUCTION, has_any, names_a_processor, x86_leas};

/// `jmp *%r11; nop`, which GCC writes onto the stack for a nested function.
const X86_TRAMPOLINE: &[u8] = b"\x49\xff\xe3\x90";

pub(super) fn asks_for_gpu(elf: &Elf) -> io::Result<bool> {
    if let Some(constants) = elf.section_named(".rodata")
        && names_a_processor(&elf.bytes_of(&elf.sections[constants]))?
    {
        return Ok(true);
    }
    links_any(elf, &GPU_QUERIES)
}

pub(super) fn runs_code_on_stack(elf: &Elf) -> io::Result<bool> {
    if elf.header.e_machine != EM_X86_64 {
        return links_any(elf, &["__clear_cache", "__trampoline_setup"]);
    }
    code(elf).try_fold(false, |found, code| Ok(found || !elf.bytes_of(code).find(X86_TRAMPOLINE)?.is_empty()))
}

/// Whether an instruction makes one of these addresses, which are in rising order.
pub(super) fn takes_address(elf: &Elf, addresses: &[u64]) -> io::Result<bool> {
    let (is_one, mut found) = (|address: u64| addresses.binary_search(&address).is_ok(), false);
    for section in code(elf) {
        elf.bytes_of(section).chunks(LONGEST_X86_INSTRUCTION - 1, |start, chunk| {
            let address = section.sh_addr + start;
            found |= match elf.header.e_machine {
                EM_X86_64 if elf.header.e_type == ET_EXEC => {
                    x86_leas(chunk, address).chain(x86_moves(chunk)).any(is_one)
                }
                EM_X86_64 => x86_leas(chunk, address).any(is_one),
                EM_AARCH64 => arm_pages(chunk, address).any(is_one),
                _ => false,
            };
            Ok(())
        })?;
    }
    Ok(found)
}

fn code(elf: &Elf) -> impl Iterator<Item = &SectionHeader> {
    elf.sections_of(&[SHT_PROGBITS]).map(|(_, section)| section).filter(|section| has_flag(section, SHF_EXECINSTR))
}

fn links_any(elf: &Elf, names: &[&str]) -> io::Result<bool> {
    let mut tables = elf.sections_of(&[SHT_STRTAB]).filter(|(_, table)| has_flag(table, SHF_ALLOC));
    tables.try_fold(false, |found, (_, table)| Ok(found || has_any(&elf.bytes_of(table), names)?))
}

/// Of each `mov $address, %register`.
fn x86_moves(code: &[u8]) -> impl Iterator<Item = u64> {
    code.windows(5).filter(|it| it[0] & 0xf8 == 0xb8).map(|it| u32::from_le_bytes([it[1], it[2], it[3], it[4]]).into())
}

/// Of each `adrp`. A bundle begins on a page of its own.
fn arm_pages(code: &[u8], address: u64) -> impl Iterator<Item = u64> {
    let words = (address..).step_by(4).zip(code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    words.filter(|(_, word)| word & 0x9f00_0000 == 0x9000_0000).map(|(address, word)| {
        let (high, low) = ((word << 8).cast_signed() >> 13, (word >> 29 & 3).cast_signed());
        (address & !0xfff).wrapping_add_signed(i64::from(high << 2 | low) << 12)
    })
}
