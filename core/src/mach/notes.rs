//! The ELF notes of a code object: MessagePack metadata from v3 on, small binary records before.

use goblin::elf::note::{Note, NoteDataIterator};
use goblin::elf::program_header::PT_NOTE;
use goblin::elf::section_header::SHT_NOTE;
use goblin::elf::{ProgramHeader, SectionHeader};

use super::findings::Findings;
use super::kernels::KernelFacts;
use super::metadata;
use super::symbols::{KernelNames, NameHash};
use super::tables::ElfTables;
use crate::elf::Elf;
use crate::input::{Fields, Window};
use crate::inventory::Breaks::Hip;
use crate::inventory::LegacyIsa;
use crate::problem::{Fault, ProblemKind, Result};
use crate::registry::{Processor, Version};

const NT_AMD_HSA_CODE_OBJECT_VERSION: u32 = 1;
const NT_AMD_HSA_HSAIL: u32 = 2;
const NT_AMD_HSA_ISA_VERSION: u32 = 3;
const NT_AMD_HSA_METADATA: u32 = 10;
const NT_AMDGPU_METADATA: u32 = 32;

/// The finalizer's v1 objects declare 8 and pad to 4, as everything else does.
const NOTE_ALIGNMENT: usize = 4;
/// LLVM reads no segment of notes that declares another.
const SEGMENT_ALIGNMENTS: [u64; 4] = [0, 1, 4, 8];

/// The offset and size of some notes.
type NoteRange = (u64, u64);

#[derive(Default)]
pub(super) struct Notes {
    /// `None` where no note describes the kernels.
    pub(super) kernels: Option<KernelFacts>,
    /// The symbol that each of them names.
    pub(super) kernel_symbols: Vec<NameHash>,
    pub(super) kernel_names: Vec<KernelNames>,
    /// The first thing that HIP needs and the metadata lacks.
    lack: Option<&'static str>,
    /// Some note should have a list of kernels, and has none that can be found.
    lacks_kernels: bool,
    pub(super) has_legacy_metadata: bool,
    pub(super) legacy_version: Option<u8>,
    isa_version: Option<Version>,
    finalized: bool,
}

impl Notes {
    /// comgr looks in the segments, and in the sections only if those have no metadata. ROCr knows only sections.
    pub(super) fn read(
        window: &mut Window<'_>,
        tables: &ElfTables,
        processor: Option<&Processor>,
        findings: &mut Findings,
    ) -> Result<Self> {
        let mut note_segments = tables.segments.iter().filter(|segment| segment.p_type == PT_NOTE);
        let is_readable = |segment: &ProgramHeader| {
            tables.holds(segment.p_offset, segment.p_filesz) && SEGMENT_ALIGNMENTS.contains(&segment.p_align)
        };
        let are_readable = note_segments.all(is_readable);
        findings.demand(are_readable, Hip, "its segment of notes is malformed");
        let (segments, sections) = (in_segments(&tables.segments), in_sections(&tables.sections));
        let mut read = |places: &[NoteRange]| {
            let mut notes = Self::default();
            match visit_places(window, &tables.elf, places, &mut |note| notes.add(note, processor)) {
                Err(fault) if fault.kind == ProblemKind::Damaged => findings.add(Hip, "its metadata note is malformed"),
                other => other?,
            }
            Ok(notes)
        };
        if are_readable && segments != sections {
            let notes = read(&segments)?;
            if notes.kernels.is_some() {
                return Ok(notes);
            }
        }
        read(&sections)
    }

    /// What CLR's `createKernelMetadataMap` and `postLoad` need, of an object whose symbols have so many kernels.
    pub(super) fn check_for_hip(&self, kernels: u64, findings: &mut Findings) {
        self.lack.into_iter().for_each(|what| findings.add(Hip, what));
        let has_unlisted = self.lacks_kernels && self.kernels.is_some() && kernels > self.kernel_symbols.len() as u64;
        findings.demand(!has_unlisted, Hip, "its metadata has lost its list of kernels");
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
                let outline = metadata::for_each_kernel(note.desc, |kernel| {
                    facts.add(kernel);
                    self.kernel_symbols.push(NameHash::of(kernel.symbol));
                    self.kernel_names.push(kernel.names());
                    self.lack = self.lack.or(kernel.lack());
                })?;
                self.lack = self.lack.or((!outline.has_version).then_some("its metadata has lost its version"));
                self.lacks_kernels |= !outline.has_kernels;
            }
            ("AMD", NT_AMD_HSA_CODE_OBJECT_VERSION) => {
                self.legacy_version = small(0).filter(|major| (1..=2).contains(major))
            }
            ("AMD", NT_AMD_HSA_ISA_VERSION) => {
                self.isa_version = Some(Version { major: small(4)?, minor: small(8)?, stepping: small(12)? });
            }
            ("AMD", NT_AMD_HSA_HSAIL) => self.finalized = true,
            ("AMD", NT_AMD_HSA_METADATA) => self.has_legacy_metadata = true,
            ("AMDGPU", _) | (_, NT_AMDGPU_METADATA) => self.lacks_kernels = true,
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
    let places = if sections.is_empty() { in_segments(segments) } else { in_sections(sections) };
    visit_places(window, elf, &places, visit)
}

fn in_sections(sections: &[SectionHeader]) -> Vec<NoteRange> {
    let notes = sections.iter().filter(|section| section.sh_type == SHT_NOTE);
    in_order(notes.map(|section| (section.sh_offset, section.sh_size)))
}

fn in_segments(segments: &[ProgramHeader]) -> Vec<NoteRange> {
    let notes = segments.iter().filter(|segment| segment.p_type == PT_NOTE);
    in_order(notes.map(|segment| (segment.p_offset, segment.p_filesz)))
}

fn in_order(places: impl Iterator<Item = NoteRange>) -> Vec<NoteRange> {
    let mut places: Vec<NoteRange> = places.filter(|&(_, size)| size > 0).collect();
    places.sort_unstable();
    places
}

fn visit_places(
    window: &mut Window<'_>,
    elf: &Elf,
    places: &[NoteRange],
    visit: &mut dyn FnMut(&Note<'_>) -> Option<()>,
) -> Result<()> {
    if places.windows(2).any(|pair| pair[1].0 - pair[0].0 < pair[0].1) {
        return Err(Fault::damaged(elf.base, "its note sections overlap"));
    }
    for &(offset, size) in places {
        let data = elf.bytes(window, offset, size, "its notes")?;
        // `strip` can leave a segment of zeros where a note was.
        if data.iter().all(|&byte| byte == 0) {
            continue;
        }
        for note in (NoteDataIterator { data, size: data.len(), offset: 0, ctx: (NOTE_ALIGNMENT, elf.ctx) }) {
            let note = note.map_err(|_| Fault::damaged(elf.base, "one of its notes runs past its section"))?;
            visit(&note).ok_or_else(|| Fault::damaged(elf.base, "its metadata note is malformed"))?;
        }
    }
    Ok(())
}
