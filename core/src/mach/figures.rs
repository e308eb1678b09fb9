//! What each kernel of a code object uses: from its note, and from its descriptor where the note is silent.

use goblin::elf::Sym;
use goblin::elf::sym::STT_OBJECT;
use serde::{Deserialize, Serialize};

use super::{WholeObject, metadata, notes};
use crate::input::{Fields, Window, clamped};
use crate::message_pack::Values;
use crate::problem::Result;
use crate::registry::Processor;

pub(super) const LEGACY_HEADER_BYTES: u32 = 256;

/// `None` is a figure that the file does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Figures {
    /// From gfx90a on, with the accumulation registers among them.
    pub vgprs: Option<u32>,
    /// Accumulation registers.
    pub agprs: Option<u32>,
    /// Scalar registers.
    pub sgprs: Option<u32>,
    /// Vector registers that were spilled.
    pub vgpr_spills: Option<u32>,
    /// Scalar ones. They take no scratch while there are vector registers to hold them.
    pub sgpr_spills: Option<u32>,
    /// Bytes for each workgroup: the static ones, and `dynamic_lds`.
    pub lds: Option<u32>,
    /// The bytes of it that are added at launch, where Triton's JSON or the question tells. JSON leaves it out otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dynamic_lds: Option<u32>,
    /// Bytes for each thread.
    pub scratch: Option<u32>,
    /// Threads in a wave.
    pub wave_size: Option<u32>,
    /// Bytes of machine code, less the functions that it calls.
    pub code_size: Option<u32>,
    /// The most threads that it was compiled for.
    pub declared_workgroup: Option<u32>,
    /// The note has no register counts, so they are what the descriptor sets aside.
    pub from_descriptor: bool,
    /// It recurses or calls through pointers, so it needs more scratch than the compiler could count.
    #[serde(default)]
    pub dynamic_stack: bool,
    /// Its every path ends in a trap or a failed assertion. It loads, and stops the program when it is launched.
    #[serde(default)]
    pub stub: bool,
    #[serde(skip)]
    pub(crate) reserved: [u32; 2],
    #[serde(skip)]
    pub(crate) workgroup_is_exact: bool,
    #[serde(skip)]
    pub(crate) cu_mode: bool,
}

/// All of them, for another process. The JSON of [`Figures`] leaves some out.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Figures")]
pub(crate) struct FiguresFields {
    vgprs: Option<u32>,
    agprs: Option<u32>,
    sgprs: Option<u32>,
    vgpr_spills: Option<u32>,
    sgpr_spills: Option<u32>,
    lds: Option<u32>,
    dynamic_lds: Option<u32>,
    scratch: Option<u32>,
    wave_size: Option<u32>,
    code_size: Option<u32>,
    declared_workgroup: Option<u32>,
    from_descriptor: bool,
    dynamic_stack: bool,
    stub: bool,
    reserved: [u32; 2],
    workgroup_is_exact: bool,
    cu_mode: bool,
}

impl Figures {
    /// In place of any that it has.
    pub(crate) fn with_dynamic_lds(self, bytes: u32) -> Self {
        let fixed = self.lds.unwrap_or(0).saturating_sub(self.dynamic_lds.unwrap_or(0));
        Self { lds: Some(fixed.saturating_add(bytes)), dynamic_lds: Some(bytes), ..self }
    }
}

pub(crate) struct Described<'a> {
    pub(crate) name: &'a [u8],
    /// What its code is called, which is nearly always the same.
    pub(crate) symbol: &'a [u8],
    /// The note's list, still encoded.
    pub(crate) arguments: &'a [u8],
    pub(crate) figures: Figures,
}

pub(crate) fn for_each_described(object: &WholeObject<'_>, mut visit: impl FnMut(Described<'_>)) -> Result<()> {
    let (window, mut has_notes) = (&mut Window::over(&object.bytes), false);
    notes::for_each(
        window,
        &object.elf,
        &object.sections,
        &object.segments,
        &mut |note| match notes::is_metadata(note) {
            true => metadata::for_each_kernel(note.desc, |kernel| {
                has_notes = true;
                visit(described(kernel, object));
            })
            .map(drop),
            false => Some(()),
        },
    )?;
    for &name in object.descriptors.keys().filter(|_| !has_notes) {
        visit(Described { name, symbol: name, arguments: &[], figures: object.figures(name) });
    }
    Ok(())
}

fn described<'a>(kernel: &metadata::KernelMetadata<'a>, object: &WholeObject<'_>) -> Described<'a> {
    let (mut noted, mut arguments, mut symbol) = (Figures::default(), &[][..], kernel.name);
    Values(kernel.entry).entries(|key, mut value| {
        match key {
            b".args" => arguments = value.0,
            b".symbol" => symbol = value.string().and_then(|name| name.strip_suffix(b".kd")).unwrap_or(symbol),
            b".agpr_count" => noted.agprs = value.number(),
            b".sgpr_count" => noted.sgprs = value.number(),
            b".vgpr_spill_count" => noted.vgpr_spills = value.number(),
            b".sgpr_spill_count" => noted.sgpr_spills = value.number(),
            b".group_segment_fixed_size" => noted.lds = value.number(),
            b".private_segment_fixed_size" => noted.scratch = value.number(),
            b".uses_dynamic_stack" => noted.dynamic_stack = value.flag() == Some(true),
            _ => {}
        }
        Some(())
    });
    let stored = object.figures(symbol);
    let figures = Figures {
        vgprs: kernel.vgprs.or(stored.vgprs),
        sgprs: noted.sgprs.or(stored.sgprs),
        lds: noted.lds.or(stored.lds),
        scratch: noted.scratch.or(stored.scratch),
        wave_size: kernel.wave_size.or(stored.wave_size),
        code_size: stored.code_size,
        declared_workgroup: kernel.required_workgroup.or(kernel.max_workgroup),
        from_descriptor: kernel.vgprs.is_none() && stored.from_descriptor,
        stub: stored.stub,
        reserved: stored.reserved,
        workgroup_is_exact: kernel.required_workgroup.is_some(),
        cu_mode: kernel.wgp_mode.map_or(stored.cu_mode, |wgp_mode| !wgp_mode),
        ..noted
    };
    Described { name: kernel.name, symbol, arguments, figures }
}

impl WholeObject<'_> {
    /// Those that a kernel's symbols and descriptor tell.
    pub(super) fn figures(&self, kernel: &[u8]) -> Figures {
        let size = |symbol: &Sym| u32::try_from(symbol.st_size).ok().filter(|&size| size > 0);
        let stored = self.descriptors.get(kernel).and_then(|symbol| {
            let bytes = self.contents(symbol.st_shndx)?.get(clamped(self.offset_of(symbol)?)..)?;
            match symbol.st_type() {
                STT_OBJECT => descriptor(bytes, self.processor),
                _ => legacy_header(bytes, size(symbol)),
            }
        });
        let (stored, function) = (stored.unwrap_or_default(), self.functions.get(kernel));
        let stub = function.is_some_and(|function| self.is_stub(function));
        Figures { code_size: function.and_then(size).or(stored.code_size), stub, ..stored }
    }
}

fn descriptor(bytes: &[u8], processor: Option<&Processor>) -> Option<Figures> {
    let (resources, wave_size) = (bytes.u32_at(48)?, if bytes.u16_at(56)? & 1 << 10 == 0 { 64 } else { 32 });
    let vgprs = processor.map(|processor| ((resources & 0x3f) + 1) * processor.descriptor_block(wave_size));
    // From gfx10 on every wave gets all of the scalar registers, and the field is unused.
    let counts_sgprs = processor.is_some_and(|processor| processor.waves == [64]);
    let sgprs = counts_sgprs.then_some(((resources >> 6 & 0xf) + 1) * 8);
    Some(Figures {
        vgprs,
        sgprs,
        lds: bytes.u32_at(0),
        scratch: bytes.u32_at(4),
        wave_size: Some(wave_size),
        from_descriptor: true,
        reserved: [vgprs, sgprs].map(Option::unwrap_or_default),
        cu_mode: resources & 1 << 29 == 0,
        ..Figures::default()
    })
}

/// The header that comes before a kernel's code in v1 and v2.
fn legacy_header(bytes: &[u8], symbol_size: Option<u32>) -> Option<Figures> {
    Some(Figures {
        vgprs: Some(bytes.u16_at(86)?.into()),
        sgprs: Some(bytes.u16_at(84)?.into()),
        lds: bytes.u32_at(64),
        scratch: bytes.u32_at(60),
        wave_size: 1_u32.checked_shl((*bytes.get(103)?).into()),
        code_size: symbol_size.and_then(|size| size.checked_sub(LEGACY_HEADER_BYTES)).filter(|&size| size > 0),
        from_descriptor: true,
        ..Figures::default()
    })
}
