//! Byte patterns that tell what a host binary's code may do, in ELF and on Windows alike.

use std::io;

use crate::contents::Contents;

/// Parts of the names of the calls that tell GPUs apart: HIP's, HSA's and PyTorch's.
pub(crate) const GPU_QUERIES: [&str; 6] = [
    "DeviceProperties",
    "hipDeviceGetAttribute",
    "hipDeviceGetName",
    "hipDeviceComputeCapability",
    "hsa_agent_get_info",
    "hsa_isa_get_info",
];
/// `HIPF`, then version 1. The address of a bundle follows.
pub(crate) const WRAPPER_HEAD: u64 = 0x1_4849_5046;
pub(crate) const LONGEST_X86_INSTRUCTION: u64 = 7;

pub(crate) const ASKS_FOR_GPU: &str =
    "its host code asks which GPU it has and may choose kernels by that, so only an identical GPU's code will do";
pub(crate) const ELSEWHERE: &str = "its bundles lie among its own data, where its code may find them by offset";
pub(crate) const FOUND_OTHERWISE: &str = "its own code finds a bundle by its address, and may go by offsets within it";
pub(crate) const NO_WRAPPER: &str = "it does not hand each of its bundles to HIP in the usual way";

pub(crate) fn names_a_processor(constants: &Contents) -> io::Result<bool> {
    for at in constants.find(b"gfx")? {
        if constants.slice(at + 3..at + 4).to_vec()?.iter().any(u8::is_ascii_digit) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn has_any(contents: &Contents, names: &[&str]) -> io::Result<bool> {
    names.iter().try_fold(false, |found, name| Ok(found || !contents.find(name.as_bytes())?.is_empty()))
}

/// The address that each `lea distance(%rip), %register` makes.
pub(crate) fn x86_leas(code: &[u8], address: u64) -> impl Iterator<Item = u64> {
    memchr::memchr_iter(0x8d, code).filter_map(move |at| {
        let [prefix, _, operands, distance @ ..] = *code.get(at.checked_sub(1)?..)?.first_chunk::<7>()?;
        let (is_lea, next) = (matches!(prefix, 0x48 | 0x4c) && operands & 0xc7 == 0x05, address + at as u64 + 6);
        is_lea.then(|| next.wrapping_add_signed(i32::from_le_bytes(distance).into()))
    })
}
