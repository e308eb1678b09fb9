//! The ELF notes of a code object: MessagePack metadata from v3 on, small binary records before.

use goblin::elf::note::{Note, NoteDataIterator};
use goblin::elf::program_header::PT_NOTE;
use goblin::elf::section_header::SHT_NOTE;
use goblin::elf::{ProgramHeader, SectionHeader};

use super::kernels::KernelFacts;
use super::metadata;
use crate::compact::OrderBy;
use crate::elf::Elf;
use crate::input::{Fields, Window};
use crate::inventory::LegacyIsa;
use crate::problem::{Fault, Result};
use crate::registry::{Processor, Version};

const NT_AMD_HSA_CODE_OBJECT_VERSION: u32 = 1;
const NT_AMD_HSA_HSAIL: u32 = 2;
const NT_AMD_HSA_ISA_VERSION: u32 = 3;
const NT_AMD_HSA_METADATA: u32 = 10;
const NT_AMDGPU_METADATA: u32 = 32;

/// The finalizer's v1 objects declare 8 and pad to 4, as everything else does.
const NOTE_ALIGNMENT: usize = 4;

#[derive(Default)]
pub(super) struct Notes {
    /// `None` where no note describes the kernels.
    pub(super) kernels: Option<KernelFacts>,
    pub(super) has_legacy_metadata: bool,
    pub(super) legacy_version: Option<u8>,
    isa_version: Option<Version>,
    finalized: bool,
}

impl Notes {
    pub(super) fn read(
        window: &mut Window<'_>,
        elf: &Elf,
        sections: &[SectionHeader],
        segments: &[ProgramHeader],
        processor: Option<&Processor>,
    ) -> Result<Self> {
        let mut notes = Self::default();
        for_each(window, elf, sections, segments, &mut |note| notes.add(note, processor))?;
        Ok(notes)
    }

    pub(super) fn legacy_isa(&self) -> Option<LegacyIsa> {
        self.legacy_version.and(self.isa_version).map(|version| LegacyIsa { version, finalized: self.finalized })
    }

    fn add(&mut self, note: &Note<'_>, processor: Option<&Processor>) -> Option<()> {
        let small = |at| u8::try_from(note.desc.u32_at(at)?).ok();
        match (note.name.trim_end_matches('\0'), note.n_type) {
            // An object linked from several has a note from each.
            _ if is_metadata(note) => {
                let facts = self.kernels.get_or_insert_with(|| KernelFacts::for_processor(processor));
                metadata::for_each_kernel(note.desc, |kernel| facts.add(kernel))?;
            }
            ("AMD", NT_AMD_HSA_CODE_OBJECT_VERSION) => {
                self.legacy_version = small(0).filter(|major| (1..=2).contains(major))
            }
            ("AMD", NT_AMD_HSA_ISA_VERSION) => {
                self.isa_version = Some(Version { major: small(4)?, minor: small(8)?, stepping: small(12)? });
            }
            ("AMD", NT_AMD_HSA_HSAIL) => self.finalized = true,
            ("AMD", NT_AMD_HSA_METADATA) => self.has_legacy_metadata = true,
            _ => {}
        }
        Some(())
    }
}

pub(super) fn is_metadata(note: &Note<'_>) -> bool {
    note.n_type == NT_AMDGPU_METADATA && note.name.trim_end_matches('\0') == "AMDGPU"
}

/// `visit` gives `None` for a note that is malformed.
pub(super) fn for_each(
    window: &mut Window<'_>,
    elf: &Elf,
    sections: &[SectionHeader],
    segments: &[ProgramHeader],
    visit: &mut dyn FnMut(&Note<'_>) -> Option<()>,
) -> Result<()> {
    let in_sections = sections.iter().filter(|section| section.sh_type == SHT_NOTE);
    let in_segments = segments.iter().filter(|segment| segment.p_type == PT_NOTE && sections.is_empty());
    let mut places: Vec<(u64, u64)> = in_sections
        .map(|section| (section.sh_offset, section.sh_size))
        .chain(in_segments.map(|segment| (segment.p_offset, segment.p_filesz)))
        .filter(|&(_, size)| size > 0)
        .collect();
    places.order_by(|&place| place);
    if places.windows(2).any(|pair| pair[1].0 - pair[0].0 < pair[0].1) {
        return Err(Fault::damaged(elf.base, "its note sections overlap"));
    }
    for (offset, size) in places {
        let data = elf.bytes(window, offset, size, "its notes")?;
        for note in (NoteDataIterator { data, size: data.len(), offset: 0, ctx: (NOTE_ALIGNMENT, elf.ctx) }) {
            let note = note.map_err(|_| Fault::damaged(elf.base, "one of its notes runs past its section"))?;
            visit(&note).ok_or_else(|| Fault::damaged(elf.base, "its metadata note is malformed"))?;
        }
    }
    Ok(())
}
