//! The LLVM offload binary, which clang's new driver and OpenMP use: images, each with a table of strings.

use std::ops::Range;

use super::Finds;
use crate::context::Context;
use crate::input::{Fields, Window};
use crate::inventory::{Module, ModuleForm, OffloadModel};
use crate::limits::BUNDLE_ENTRIES;
use crate::mach;
use crate::problem::{Fault, Result};
use crate::registry::TargetId;

pub(crate) const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];

const HEADER_BYTES: u64 = 32;
const ENTRY_BYTES: u64 = 40;
const IMAGE_BITCODE: u16 = 2;
const IMAGE_SPIRV: u16 = 6;
const OFFLOAD_OPENMP: u16 = 1;
/// Real entries have two or three.
const STRINGS_READ: u64 = 64;

/// Whether a magic met in other data begins an offload binary. It also occurs as an operand in LLVM's own code.
pub(crate) fn is_plausible(head: &[u8]) -> bool {
    let (Some(version), Some(size), Some(entries)) = (head.u32_at(4), head.u64_at(8), head.u64_at(16)) else {
        return false;
    };
    (1..=3).contains(&version) && (HEADER_BYTES..=4096).contains(&entries) && (entries..1 << 40).contains(&size)
}

/// Returns what the binary at `extent.start` holds, and its end.
pub(super) fn read(window: &mut Window<'_>, extent: Range<u64>, context: &Context<'_>) -> Result<(Finds, u64)> {
    let base = extent.start;
    let header = window.exact(base, HEADER_BYTES, "its header")?;
    let (version, [size, entries, last_field]) =
        (header.u32_at(4).unwrap_or_default(), [8, 16, 24].map(|at| header.u64_at(at).unwrap_or_default()));
    // Version 1 has one entry, and gives its size where version 2 gives the count. Version 2 adds a size to each string.
    let (count, pair_bytes) = match version {
        1 => (1, 16),
        2 if last_field <= BUNDLE_ENTRIES => (last_field, 24),
        2 => {
            return Err(Fault::too_large(
                base,
                format!("it claims {last_field} entries, and the limit is {BUNDLE_ENTRIES}"),
            ));
        }
        _ => return Err(Fault::unsupported(base, format!("gfxfit reads versions 1 and 2, and this is {version}"))),
    };
    let within = |offset: u64, length: u64| match offset.checked_add(length) {
        Some(end) if end <= size && (HEADER_BYTES..=extent.end - base).contains(&size) => Ok(base + offset..base + end),
        _ => Err(Fault::damaged(base, "one of its offsets points outside it")),
    };

    let (mut finds, mut images) = (Finds::default(), Vec::new());
    for index in 0..count {
        let entry = window.exact(
            within(entries, count * ENTRY_BYTES)?.start + index * ENTRY_BYTES,
            ENTRY_BYTES,
            "its entries",
        )?;
        let (kind, [strings, string_count, offset, length]) =
            (entry.u16_at(0), [8, 16, 24, 32].map(|at| entry.u64_at(at).unwrap_or_default()));
        if entry.u16_at(2) == Some(OFFLOAD_OPENMP) {
            finds.offload = Some(OffloadModel::LlvmOpenMp);
        }
        let (mut triple, mut arch) = (String::new(), String::new());
        for pair in 0..string_count.min(STRINGS_READ) {
            let pair = window.exact(within(strings, (pair + 1) * pair_bytes)?.end - pair_bytes, 16, "its strings")?;
            let [key, value] = [0, 8].map(|at| pair.u64_at(at).unwrap_or_default());
            match window.c_string(within(key, 1)?.start, 16)?.as_str() {
                "triple" => triple = window.c_string(within(value, 1)?.start, 128)?,
                "arch" => arch = window.c_string(within(value, 1)?.start, 128)?,
                _ => {}
            }
        }
        images.extend((length > 0).then_some((within(offset, length)?, kind, triple, arch)));
    }

    let mut position = base;
    images.sort_by_key(|(range, ..)| range.start);
    for (range, kind, triple, arch) in images {
        if range.start < std::mem::replace(&mut position, range.end) {
            return Err(Fault::damaged(base, "its images overlap"));
        }
        if mach::is_code_object(window.peek(range.start, 64)?) {
            let object = mach::decode(window, range.clone())?;
            context.found(window, range, &object)?;
            finds.objects.push(object);
        } else if triple.starts_with("amdg") || triple.ends_with("-amd-amdhsa") {
            let form = match kind {
                Some(IMAGE_BITCODE) => ModuleForm::Bitcode,
                Some(IMAGE_SPIRV) => ModuleForm::Spirv,
                _ => {
                    return Err(Fault::damaged(
                        base,
                        format!("its image for {arch} is no code object, bitcode or SPIR-V"),
                    ));
                }
            };
            let target = TargetId::literal(&arch).ok().filter(|_| arch.starts_with("gfx"));
            finds.modules.push(Module { offset: range.start, size: range.end - range.start, form, target });
        } else {
            finds.cuda_fatbins += u64::from(triple.starts_with("nvptx"));
        }
    }
    let end = within(0, size)?.end;
    window.require(end, "its last image")?;
    Ok((finds, end))
}
