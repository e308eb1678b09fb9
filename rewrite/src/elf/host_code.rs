//! What the host's code may do, going by its imports and by byte patterns. A false alarm only leaves the file as it is.

use std::io;

use goblin::elf64::header::{EM_AARCH64, EM_X86_64, ET_EXEC};
use goblin::elf64::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHT_PROGBITS, SHT_STRTAB, SectionHeader};

use super::tables::{Elf, has_flag};

/// Parts of the names of the calls that tell GPUs apart: HIP's, HSA's and PyTorch's.
const GPU_QUERIES: [&str; 6] = [
    "DeviceProperties",
    "hipDeviceGetAttribute",
    "hipDeviceGetName",
    "hipDeviceComputeCapability",
    "hsa_agent_get_info",
    "hsa_isa_get_info",
];
/// `jmp *%r11; nop`, which GCC writes onto the stack for a nested function.
const X86_TRAMPOLINE: &[u8] = b"\x49\xff\xe3\x90";

pub(super) fn asks_for_gpu(elf: &Elf) -> io::Result<bool> {
    if let Some(constants) = elf.section_named(".rodata").map(|index| elf.bytes_of(&elf.sections[index])) {
        for at in constants.find(b"gfx")? {
            if constants.slice(at + 3..at + 4).to_vec()?.iter().any(u8::is_ascii_digit) {
                return Ok(true);
            }
        }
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
    const LONGEST_INSTRUCTION: u64 = 7;
    let (is_one, mut found) = (|address: u64| addresses.binary_search(&address).is_ok(), false);
    for section in code(elf) {
        elf.bytes_of(section).chunks(LONGEST_INSTRUCTION - 1, |start, chunk| {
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
    for (_, table) in elf.sections_of(&[SHT_STRTAB]).filter(|(_, table)| has_flag(table, SHF_ALLOC)) {
        for name in names {
            if !elf.bytes_of(table).find(name.as_bytes())?.is_empty() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Of each `lea distance(%rip), %register`.
fn x86_leas(code: &[u8], address: u64) -> impl Iterator<Item = u64> {
    memchr::memchr_iter(0x8d, code).filter_map(move |at| {
        let [prefix, _, operands, distance @ ..] = *code.get(at.checked_sub(1)?..)?.first_chunk::<7>()?;
        let (is_lea, next) = (matches!(prefix, 0x48 | 0x4c) && operands & 0xc7 == 0x05, address + at as u64 + 6);
        is_lea.then(|| next.wrapping_add_signed(i32::from_le_bytes(distance).into()))
    })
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
