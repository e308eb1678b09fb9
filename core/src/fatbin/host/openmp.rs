//! What an OpenMP program's `requires` directives ask for. Each compiler leaves that in a record of the host's data.

use std::ops::Range;

use memchr::memmem;

use crate::input::{Fields, Window};
use crate::inventory::Requirements;
use crate::problem::Result;

/// In the name of every region, which both compilers put ahead of their records.
pub(super) const IN_REGION_NAMES: &str = "_omp_";

/// How the entry of `requires` begins in LLVM's table, and how far on its bits are: from LLVM 20, and before.
const LLVM_ENTRIES: [(&[u8], u64); 2] = [(b"\x01\0\x01\0\x10\0\0\0", 32), (b"\0\0\0\0\0\0\0\0\x10\0\0\0", 12)];
const LLVM_UNIFIED_ADDRESS: u32 = 0x4;
const LLVM_SHARED_MEMORY: u32 = 0x8;

/// mkoffload writes the image's size and address, and then a record that begins with the bits. It is aligned to 16 or 32.
const GCC_DISTANCES: [u64; 2] = [16, 32];
const GCC_UNIFIED_ADDRESS: u64 = 0x10;
/// With `self_maps`, which needs the same of a GPU.
const GCC_SHARED_MEMORY: u64 = 0x20 | 0x400;
const GCC_REVERSE_OFFLOAD: u64 = 0x80;
const GCC_TARGET_USED: u64 = 0x200;

/// Far enough to each side of a match to hold its whole record.
const RECORD_REACH: usize = 48;

/// `entries` is the section in which libomptarget finds the host's side of each kernel.
pub(super) fn of_llvm(window: &mut Window<'_>, entries: Range<u64>) -> Result<Requirements> {
    let mut bits = 0;
    for (start, distance) in LLVM_ENTRIES {
        let mut from = entries.start;
        while let Some(at) = window.find(start, from)?.filter(|at| at + distance < entries.end) {
            bits |= window.peek(at + distance, 4)?.u32_at(0).unwrap_or(0);
            from = at + 1;
        }
    }
    Ok(Requirements {
        unified_address: bits & LLVM_UNIFIED_ADDRESS != 0,
        shared_memory: bits & LLVM_SHARED_MEMORY != 0,
    })
}

/// A stripped program has no symbol for the record, so it is found by the size of the image.
pub(super) fn of_gcc(window: &mut Window<'_>, image_size: u64) -> Result<Requirements> {
    let (mut bits, mut from) = (0, 0);
    while let Some(at) = window.find(&image_size.to_le_bytes(), from)? {
        for distance in GCC_DISTANCES {
            bits |= window.peek(at + distance, 8)?.u64_at(0).filter(|&word| is_gcc_mask(word)).unwrap_or(0);
        }
        from = at + 1;
    }
    Ok(Requirements { unified_address: bits & GCC_UNIFIED_ADDRESS != 0, shared_memory: bits & GCC_SHARED_MEMORY != 0 })
}

fn is_gcc_mask(word: u64) -> bool {
    let wanted = GCC_UNIFIED_ADDRESS | GCC_SHARED_MEMORY;
    word & wanted != 0 && word & !(wanted | GCC_REVERSE_OFFLOAD) == GCC_TARGET_USED
}

/// The parts of `chunk` that a forward scan must remember for those two.
pub(super) fn possible_records(chunk: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let of_llvm = LLVM_ENTRIES.into_iter().flat_map(|(start, _)| memmem::find_iter(chunk, start));
    let second_bytes = memchr::memchr2_iter(0x02, 0x06, chunk).filter_map(|at| at.checked_sub(1));
    let of_gcc = second_bytes.filter(|&at| chunk.u64_at(at).is_some_and(is_gcc_mask));
    of_llvm.chain(of_gcc).map(|at| at.saturating_sub(RECORD_REACH)..chunk.len().min(at + RECORD_REACH))
}
