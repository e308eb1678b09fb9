//! A host ELF file's tables.

use std::ops::Range;

use goblin::elf::SectionHeader;
use goblin::elf::dynamic::{DT_NEEDED, DT_RPATH, DT_RUNPATH, DT_SONAME};
use goblin::elf::header::{ET_EXEC, ET_REL};
use goblin::elf::program_header::PT_INTERP;
use goblin::elf::section_header::{SHT_DYNSYM, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB};
use words::clipped;

use super::HostFormat;
use super::dynamic::{Dynamic, Segments};
use super::layout::{Layout, LinkRole, Section};
use super::linker::LinkedFile;
use super::memo::{is_library_name, is_search_path};
use super::versions;
use crate::elf::{Elf, is_debug_file, stored_size};
use crate::input::{Source, Window};
use crate::inventory::{FileKind, HostFacts, Linkage};
use crate::limits::{NAME_BYTES, SEARCH_PATH_BYTES, SECTIONS};
use crate::problem::Result;

/// Enough for the longest entry ID. With `-ffunction-sections` there is a long name for every function.
const SECTION_NAME_CHARACTERS: usize = 128;

impl Linkage {
    /// `None` if `source` is no ELF file that can be read.
    pub fn of(source: &impl Source) -> Option<Self> {
        let mut window = Window::over(source);
        HostElf::open(&mut window).and_then(|host| host.linkage(&mut window)).ok()
    }
}

pub(crate) struct HostElf {
    elf: Elf,
    segments: Segments,
}

impl HostFormat for HostElf {
    fn open(window: &mut Window<'_>) -> Result<Self> {
        let elf = Elf::open(window, 0..u64::MAX)?;
        Ok(Self { segments: Segments(elf.segments(window)?), elf })
    }

    fn kind(&self) -> FileKind {
        match self.elf.header.e_type {
            ET_REL => FileKind::Object,
            kind if kind == ET_EXEC || self.segments.of_type(PT_INTERP).is_some() => FileKind::Program,
            _ => FileKind::Library,
        }
    }

    fn declared_end(&self) -> u64 {
        self.elf.length(&[], &self.segments.0)
    }

    fn tables(&self) -> Vec<Range<u64>> {
        let header = &self.elf.header;
        let count = if header.e_shnum == 0 && header.e_shoff > 0 { SECTIONS } else { header.e_shnum.into() };
        let sections = header.e_shoff..header.e_shoff.saturating_add(count * u64::from(header.e_shentsize));
        self.segments
            .dynamic_table()
            .into_iter()
            .chain([sections])
            .chain(versions::likely_places(&self.segments))
            .collect()
    }

    fn layout(&self, window: &mut Window<'_>) -> Result<Layout> {
        let mut headers = self.elf.sections(window)?;
        let segments = if headers.is_empty() { &self.segments.0[..] } else { &[] };
        window.require(self.elf.length(&headers, segments), "its last section")?;
        // A debug file may keep the segment table of the file that it was split from.
        let role = if is_debug_file(&headers) { LinkRole::DebugFile } else { self.as_linked(window)? };

        let names = self.elf.section_names(&headers).cloned();
        headers.retain(|header| stored_size(header) > 0);
        headers.sort_by_key(|header| header.sh_name);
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
        Layout::new(window, sections, role)
    }
}

impl HostElf {
    /// Keeps only the names that a forward scan remembers, so that both routes agree.
    fn as_linked(&self, window: &mut Window<'_>) -> Result<LinkRole> {
        let dynamic = Dynamic::read(window, &self.elf, &self.segments)?;
        let stored = self.segments.loads().filter(|segment| segment.p_filesz > 0);
        let end = stored.map(|segment| segment.p_offset.saturating_add(segment.p_filesz)).max().unwrap_or(0);
        let holds_its_segments = window.require(end, "its last segment").is_ok();
        let image = LinkedFile { elf: &self.elf, segments: &self.segments, dynamic: &dynamic, holds_its_segments };

        let mut needs = dynamic.texts(window, DT_NEEDED, NAME_BYTES)?;
        needs.retain(|name| is_library_name(name));
        let remembered = |path: String| if is_search_path(path.as_bytes()) { path } else { String::new() };
        let facts = HostFacts {
            machine: self.elf.header.e_machine,
            soname: dynamic.text(window, DT_SONAME, NAME_BYTES)?.filter(|name| is_library_name(name)),
            rpath: dynamic.text(window, DT_RPATH, SEARCH_PATH_BYTES)?.map(remembered),
            runpath: dynamic.text(window, DT_RUNPATH, SEARCH_PATH_BYTES)?.map(remembered),
            executable_stack: image.has_executable_stack(),
            defect: image.defect(),
            version_needs: versions::needed(window, &self.elf, &self.segments, &dynamic)?,
            versions: versions::defined(window, &self.elf, &self.segments, &dynamic)?,
        };
        Ok(LinkRole::Elf { needs, facts: Box::new(facts) })
    }

    fn linkage(&self, window: &mut Window<'_>) -> Result<Linkage> {
        let dynamic = Dynamic::read(window, &self.elf, &self.segments)?;
        Ok(Linkage {
            machine: self.elf.header.e_machine,
            needs: dynamic.texts(window, DT_NEEDED, NAME_BYTES)?,
            rpath: dynamic.text(window, DT_RPATH, SEARCH_PATH_BYTES)?,
            runpath: dynamic.text(window, DT_RUNPATH, SEARCH_PATH_BYTES)?,
        })
    }
}
