//! One code object: its ELF header and flags, its notes and its symbols.

mod figures;
pub(crate) mod flags;
mod kernels;
mod metadata;
mod notes;
mod signature;
mod symbols;

use std::ops::Range;

use goblin::elf::header::{EI_ABIVERSION, EI_OSABI, EM_AMDGPU};
use goblin::elf::program_header::PT_LOAD;

pub use self::figures::Figures;
pub(crate) use self::figures::{Described, for_each_described};
use self::notes::Notes;
pub use self::signature::{Parameter, Signature};
use self::symbols::Symbols;
use crate::elf::{self, Elf};
use crate::input::{Fields, Window};
use crate::inventory::{CodeObject, Header};
use crate::problem::Result;
use crate::registry::Registry;

/// Whether these bytes begin an ELF file for an AMD GPU.
pub(crate) fn is_code_object(head: &[u8]) -> bool {
    head.starts_with(elf::MAGIC) && head.u16_at(18) == Some(EM_AMDGPU)
}

/// The stricter test for a header met in the middle of other data.
pub(crate) fn is_plausible(head: &[u8]) -> bool {
    let is_little_endian_elf64 = head.get(4..7) == Some(&[2, 1, 1]);
    is_code_object(head) && is_little_endian_elf64 && head.u32_at(20) == Some(1) && head.u16_at(52) == Some(64)
}

/// Reads the code object that begins at `extent.start`. It may be shorter than `extent`, but not longer.
pub(crate) fn decode(window: &mut Window<'_>, extent: Range<u64>) -> Result<CodeObject> {
    let elf = Elf::open(window, extent)?;
    let segments = elf.segments(window)?;
    let sections = elf.sections(window)?;
    let size = elf.length(&sections, &segments);
    window.require(elf.range(0, size, "its last section")?.end, "its last section")?;

    let mut header = Header {
        is_64_bit: elf.ctx.is_big(),
        os_abi: elf.header.e_ident[EI_OSABI],
        abi_version: elf.header.e_ident[EI_ABIVERSION],
        flags: elf.header.e_flags,
        legacy_version: None,
        legacy_isa: None,
    };
    let registry = Registry::built_in();
    let notes = Notes::read(window, &elf, &sections, &segments, registry.with_mach(header.mach()))?;
    (header.legacy_version, header.legacy_isa) = (notes.legacy_version, notes.legacy_isa());

    let version = header.version();
    // v1 predates linking: it is a relocatable file with segments of its own kinds.
    let linked = segments.iter().any(|segment| segment.p_type == PT_LOAD || version == Some(1));
    let symbols = Symbols::read(window, &elf, &sections, linked, notes.kernels.is_none())?;
    let has_metadata = notes.kernels.is_some() || notes.has_legacy_metadata;
    let described = notes.kernels.unwrap_or_default();
    let kernels = described.count.max(symbols.kernels);
    Ok(CodeObject {
        offset: elf.base,
        size,
        target: header.shown_target(registry),
        version,
        flags: header.flags,
        generic_version: Some(header.generic_version()).filter(|&version| version > 0),
        linked,
        kernels,
        undefined_symbols: symbols.undefined,
        header,
        has_metadata,
        stripped: kernels > 0 && symbols.loadable_objects == 0,
        hostcall_kernels: described.hostcall,
        heavy_kernels: described.heavy.into_values().collect(),
    })
}
