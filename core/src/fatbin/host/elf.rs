//! A host ELF file's tables.

use std::ops::Range;

use goblin::elf::dynamic::{DT_NEEDED, DT_NULL, DT_RPATH, DT_RUNPATH, DT_STRTAB, Dyn};
use goblin::elf::header::{ET_EXEC, ET_REL};
use goblin::elf::program_header::{PT_DYNAMIC, PT_INTERP, PT_LOAD};
use goblin::elf::section_header::{SHT_DYNSYM, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB};
use goblin::elf::{ProgramHeader, SectionHeader};

use super::Host;
use super::layout::{Layout, Section};
use crate::compact::OrderBy;
use crate::elf::{Elf, stored_size};
use crate::input::{Source, Window};
use crate::inventory::FileKind;
use crate::limits::{NAME_BYTES, NEEDED_LIBRARIES, SECTIONS};
use crate::problem::Result;
use crate::words::clipped;

/// Enough for the longest entry ID. With `-ffunction-sections` there is a long name for every function.
const SECTION_NAME_CHARACTERS: usize = 128;

/// What the dynamic linker goes by to find a file's libraries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linkage {
    /// `e_machine`. The linker passes over a library for another machine.
    pub machine: u16,
    /// `DT_NEEDED`.
    pub needs: Vec<String>,
    /// `DT_RPATH`, as written.
    pub rpath: Option<String>,
    /// `DT_RUNPATH`, as written.
    pub runpath: Option<String>,
}

impl Linkage {
    /// `None` if `source` is no ELF file that can be read.
    pub fn of(source: &impl Source) -> Option<Self> {
        let mut window = Window::over(source);
        HostElf::open(&mut window).and_then(|host| host.linkage(&mut window)).ok()
    }
}

pub(crate) struct HostElf {
    elf: Elf,
    segments: Vec<ProgramHeader>,
}

impl Host for HostElf {
    fn open(window: &mut Window<'_>) -> Result<Self> {
        let elf = Elf::open(window, 0..u64::MAX)?;
        Ok(Self { segments: elf.segments(window)?, elf })
    }

    fn kind(&self) -> FileKind {
        match self.elf.header.e_type {
            ET_REL => FileKind::Object,
            kind if kind == ET_EXEC || self.segment(PT_INTERP).is_some() => FileKind::Program,
            _ => FileKind::Library,
        }
    }

    fn declared_end(&self) -> u64 {
        self.elf.length(&[], &self.segments)
    }

    fn tables(&self) -> Vec<Range<u64>> {
        let header = &self.elf.header;
        let count = if header.e_shnum == 0 && header.e_shoff > 0 { SECTIONS } else { header.e_shnum.into() };
        let dynamic = self.segment(PT_DYNAMIC).map(|segment| (segment.p_offset, segment.p_filesz));
        let places = dynamic.into_iter().chain([(header.e_shoff, count * u64::from(header.e_shentsize))]);
        places.map(|(offset, size)| offset..offset.saturating_add(size)).collect()
    }

    fn layout(&self, window: &mut Window<'_>) -> Result<Layout> {
        let mut headers = self.elf.sections(window)?;
        // A file of debug information keeps the segment table of the file that it was split from.
        window.require(
            self.elf.length(&headers, if headers.is_empty() { &self.segments } else { &[] }),
            "its last section",
        )?;
        let has_dynamic_table = headers.is_empty() || headers.iter().any(|header| header.sh_type == SHT_DYNSYM);
        let mut needs = if has_dynamic_table { self.linkage(window)?.needs } else { Vec::new() };
        // The forward scan remembers no other names.
        needs.retain(|name| name.ends_with(".so") || name.contains(".so."));

        let names = self.elf.section_names(&headers).cloned();
        headers.retain(|header| stored_size(header) > 0);
        headers.order_by(|header| header.sh_name);
        let section = |header: &SectionHeader| {
            Ok(Section {
                name: clipped(
                    &self.elf.string(window, names.as_ref(), header.sh_name as u64)?,
                    SECTION_NAME_CHARACTERS,
                ),
                range: header.sh_offset..header.sh_offset + header.sh_size,
                is_table: matches!(header.sh_type, SHT_SYMTAB | SHT_DYNSYM | SHT_STRTAB | SHT_REL | SHT_RELA),
            })
        };
        let sections = headers.iter().map(section).collect::<Result<_>>()?;
        Layout::new(window, sections, needs)
    }
}

impl HostElf {
    fn segment(&self, kind: u32) -> Option<&ProgramHeader> {
        self.segments.iter().find(|segment| segment.p_type == kind)
    }

    /// From the segments, as the dynamic linker reads it: tools that repair wheels move these tables about.
    fn linkage(&self, window: &mut Window<'_>) -> Result<Linkage> {
        let (ctx, machine) = (self.elf.ctx, self.elf.header.e_machine);
        let Some(dynamic) = self.segment(PT_DYNAMIC) else { return Ok(Linkage { machine, ..Linkage::default() }) };
        let table = self.elf.bytes(window, dynamic.p_offset, dynamic.p_filesz, "its dynamic table")?;
        let entries = table
            .chunks_exact(Dyn::size(ctx.container))
            .map_while(|entry| scroll::Pread::pread_with::<Dyn>(entry, 0, ctx).ok());
        let entries: Vec<Dyn> = entries.take_while(|entry| entry.d_tag != DT_NULL).collect();
        let strings = entries.iter().find(|entry| entry.d_tag == DT_STRTAB).and_then(|strings| {
            self.segments.iter().filter(|segment| segment.p_type == PT_LOAD).find_map(|segment| {
                let within = strings.d_val.checked_sub(segment.p_vaddr).filter(|&within| within < segment.p_filesz)?;
                segment.p_offset.checked_add(within)
            })
        });
        let mut texts = |tag| {
            let tagged = entries.iter().filter(|entry| entry.d_tag == tag).take(NEEDED_LIBRARIES);
            tagged
                .filter_map(|entry| strings?.checked_add(entry.d_val))
                .map(|place| window.c_string(place, NAME_BYTES))
                .collect::<Result<Vec<_>>>()
        };
        Ok(Linkage {
            machine,
            needs: texts(DT_NEEDED)?,
            rpath: texts(DT_RPATH)?.pop(),
            runpath: texts(DT_RUNPATH)?.pop(),
        })
    }
}
