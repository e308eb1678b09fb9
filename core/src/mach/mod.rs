//! One code object: its ELF header and flags, its notes and its symbols.

mod code;
mod figures;
mod findings;
pub(crate) mod flags;
mod kernels;
mod metadata;
mod notes;
mod object;
mod producer;
mod relocations;
mod signature;
mod stubs;
mod symbols;
mod tables;

use std::collections::BTreeSet;
use std::ops::Range;

use goblin::elf::header::{EI_ABIVERSION, EI_OSABI, EM_AMDGPU, ET_DYN};

pub(crate) use self::code::{MachineCode, Routine};
pub use self::figures::Figures;
pub(crate) use self::figures::{Described, FiguresFields, for_each_described};
use self::findings::Findings;
use self::flags::ELFOSABI_AMDGPU_HSA;
use self::notes::Notes;
pub(crate) use self::object::WholeObject;
pub use self::signature::{Parameter, Signature};
use self::symbols::Symbols;
use self::tables::ElfTables;
use crate::elf;
use crate::input::{Fields, Window};
use crate::inventory::{Breaks, CodeObject, Header, StubKernels};
use crate::limits::UNDEFINED_SYMBOLS_LISTED;
use crate::problem::Result;
use crate::registry::Registry;

/// How a code object may come to be loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Any,
    /// As part of a host binary's fat binary. Its dynamic symbols are then of no use, and are left unread.
    Registered,
}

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
///
/// Damage inside it is recorded in the object. Only one whose header or end cannot be found is a fault.
pub(crate) fn decode(window: &mut Window<'_>, extent: Range<u64>) -> Result<CodeObject> {
    decode_for(Usage::Any, window, extent)
}

pub(crate) fn decode_for(usage: Usage, window: &mut Window<'_>, extent: Range<u64>) -> Result<CodeObject> {
    let mut findings = Findings::default();
    let tables = ElfTables::read(window, extent, &mut findings)?;
    let elf = &tables.elf;
    let mut header = Header {
        is_64_bit: elf.ctx.is_big(),
        os_abi: elf.header.e_ident[EI_OSABI],
        abi_version: elf.header.e_ident[EI_ABIVERSION],
        flags: elf.header.e_flags,
        legacy_version: None,
        legacy_isa: None,
    };
    let registry = Registry::built_in();
    let notes = Notes::read(window, &tables, registry.with_mach(header.mach()), &mut findings)?;
    (header.legacy_version, header.legacy_isa) = (notes.legacy_version, notes.legacy_isa());

    let version = header.version();
    // v1 predates linking: it is a relocatable file with segments of its own kinds.
    let linked = tables.loads().next().is_some() || elf.header.e_type == ET_DYN || version == Some(1);
    // Anything else is refused for what it is, or goes to a linker, or is loaded by other rules.
    let is_checked = linked && header.is_64_bit && header.os_abi == ELFOSABI_AMDGPU_HSA && version >= Some(2);
    if is_checked {
        tables.check(&mut findings);
        let has_isa = version > Some(2) || header.legacy_isa.is_some();
        findings.demand(has_isa, Breaks::Rocr, "it has lost the note that names its processor");
    }
    // ROCr looks in `.symtab` alone, which `strip` removes.
    let (own_table, mut disregarded) = (tables.symbol_table(), Findings::default());
    let in_symbols = if is_checked && own_table.is_some() { &mut findings } else { &mut disregarded };
    let table = own_table.or(tables.dynamic_symbol_table());
    let symbols = table.map(|table| Symbols::read(window, &tables, table, linked, in_symbols)).transpose()?;
    let symbols = symbols.unwrap_or_default();
    let has_symbols = own_table.is_some() && symbols.has_globals;

    let mut undefined: BTreeSet<String> = symbols.undefined.iter().cloned().collect();
    if is_checked {
        undefined.extend(relocations::check(window, &tables, &mut findings)?);
    }
    if is_checked && has_symbols {
        let described = notes.kernels.as_ref().map(|_| &notes.kernel_symbols[..]);
        symbols.check_kernels(window, &tables, described, &mut findings)?;
        notes.check_for_hip(symbols.kernels, &mut findings);
        tables.check_for_hip(window, &mut findings)?;
        if usage == Usage::Any {
            symbols::check_as_module(window, &tables, &notes.kernel_names, &mut findings)?;
        }
    }

    let mut stubs = Vec::new();
    if let Some(table) = table.filter(|_| is_checked) {
        let processor = registry.with_mach(header.mach());
        let trapping = stubs::among(&symbols.functions, window, (elf, &tables.sections), processor)?;
        stubs = symbols.kernels_among(&trapping, window, &tables, table)?;
    }

    let compiler_version = if usage == Usage::Any { producer::version(window, &tables)? } else { None };
    let has_metadata = notes.kernels.is_some() || notes.has_legacy_metadata;
    let described = notes.kernels.unwrap_or_default();
    let kernels = described.count.max(symbols.kernels);
    Ok(CodeObject {
        offset: elf.base,
        size: tables.size,
        target: header.shown_target(registry),
        version,
        flags: header.flags,
        generic_version: Some(header.generic_version()).filter(|&version| version > 0),
        linked,
        kernels,
        undefined_symbols: undefined.into_iter().take(UNDEFINED_SYMBOLS_LISTED).collect(),
        damage: findings.0,
        header,
        has_metadata,
        stripped: kernels > 0 && !has_symbols,
        hostcall_kernels: described.hostcall,
        heavy_kernels: described.heavy.into_values().collect(),
        stub_kernels: StubKernels::of(stubs),
        compiler_version,
        audits: Vec::new(),
    })
}
