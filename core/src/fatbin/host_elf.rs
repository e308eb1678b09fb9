//! A host ELF file, by either of two routes that must agree.
//!
//! The section walk reads the tables first, goes straight to `.hip_fatbin` and leaves out sections that cannot hold GPU
//! code. The forward scan passes over everything and meets the tables last.

use std::ops::Range;

use goblin::elf::dynamic::{DT_NEEDED, DT_NULL, DT_STRTAB, Dyn};
use goblin::elf::header::{ET_EXEC, ET_REL};
use goblin::elf::program_header::{PT_DYNAMIC, PT_INTERP, PT_LOAD};
use goblin::elf::section_header::{SHT_DYNSYM, SHT_REL, SHT_RELA, SHT_STRTAB, SHT_SYMTAB};
use goblin::elf::{ProgramHeader, SectionHeader};

use super::Finds;
use super::memo::Memo;
use super::scan::{Plan, scan};
use crate::elf::{Elf, stored_size};
use crate::input::Window;
use crate::inventory::FileKind;
use crate::limits::{NAME_BYTES, SECTIONS};
use crate::problem::{Fault, Result};
use crate::read::Context;

const FATBIN_SECTION: &str = ".hip_fatbin";
/// Sections with GPU code in forms that are not read.
const UNSUPPORTED_SECTIONS: [&str; 3] = [".llvm.offloading", ".rocm_kpack_ref", "__CLANG_OFFLOAD_BUNDLE__hip"];
const REMEMBERED_NAMES: &[&str] =
    &[FATBIN_SECTION, ".so", ".llvm.offloading", ".rocm_kpack_ref", "__CLANG_OFFLOAD_BUNDLE__"];
/// A program links a few dozen libraries.
const MOST_NEEDED: usize = 1024;

pub(crate) fn read<'a>(window: &mut Window<'a>, context: &'a Context<'a>) -> (FileKind, Finds) {
    let opened = Elf::open(window, 0..u64::MAX).and_then(|elf| Ok((elf.segments(window)?, elf)));
    let (segments, elf) = match opened {
        Ok(opened) => opened,
        Err(fault) => {
            let finds = scan(window, Plan::everything(), context).0;
            return (FileKind::Data, [finds, fault.within("the ELF file", 0).into()].into_iter().collect());
        }
    };
    let kind = match elf.header.e_type {
        ET_REL => FileKind::Object,
        kind if kind == ET_EXEC || segments.iter().any(|segment| segment.p_type == PT_INTERP) => FileKind::Program,
        _ => FileKind::Library,
    };
    let mut plan = Plan { declared_end: elf.length(&[], &segments), ..Plan::everything() };

    let ((finds, covered), layout) = if window.is_seekable() {
        let layout = Layout::read(window, &elf, &segments);
        if let Ok(layout) = &layout {
            plan.ranges = layout.ranges_to_scan();
        }
        (scan(window, plan, context), layout)
    } else {
        let mut memo = Memo::new(tables(&elf, &segments), REMEMBERED_NAMES);
        let scanned = scan(window, Plan { memo: Some(&mut memo), ..plan }, context);
        memo.size = window.finish();
        let layout = match memo.is_full() {
            true => Err(Fault::too_large(0, "its tables are too large to remember while reading forwards")),
            false => Layout::read(&mut Window::over(&memo), &elf, &segments),
        };
        (scanned, layout)
    };
    let from_layout = match layout {
        Ok(layout) => layout.into_finds(&covered, &finds.faults),
        Err(fault) => {
            let offset = fault.offset;
            fault.within("the file", offset).into()
        }
    };
    (kind, [finds, from_layout].into_iter().collect())
}

/// Where the section table and the dynamic table will turn up.
fn tables(elf: &Elf, segments: &[ProgramHeader]) -> Vec<Range<u64>> {
    let header = &elf.header;
    let count = if header.e_shnum == 0 && header.e_shoff > 0 { SECTIONS } else { header.e_shnum.into() };
    let dynamic = segments.iter().find(|segment| segment.p_type == PT_DYNAMIC);
    let places = dynamic.map(|segment| (segment.p_offset, segment.p_filesz));
    let places = places.into_iter().chain([(header.e_shoff, count * u64::from(header.e_shentsize))]);
    places.map(|(offset, size)| offset..offset.saturating_add(size)).collect()
}

struct Layout {
    sections: Vec<Section>,
    needs: Vec<String>,
}

struct Section {
    name: String,
    kind: u32,
    range: Range<u64>,
}

impl Layout {
    fn read(window: &mut Window<'_>, elf: &Elf, segments: &[ProgramHeader]) -> Result<Self> {
        let mut headers = elf.sections(window)?;
        // A file of debug information keeps the segment table of the file that it was split from.
        let length = elf.length(&headers, if headers.is_empty() { segments } else { &[] });
        window.require(length, "its last section")?;
        let has_dynamic_table = headers.is_empty() || headers.iter().any(|header| header.sh_type == SHT_DYNSYM);
        let needs = if has_dynamic_table { needed_libraries(window, elf, segments)? } else { Vec::new() };

        let names = elf.section_names(&headers).cloned();
        headers.retain(|header| stored_size(header) > 0);
        headers.sort_by_key(|header| header.sh_name);
        let section = |header: &SectionHeader| {
            let name = crate::words::clipped(&elf.string(window, names.as_ref(), header.sh_name as u64)?, 128);
            Ok(Section { name, kind: header.sh_type, range: header.sh_offset..header.sh_offset + header.sh_size })
        };
        let mut sections = headers.iter().map(section).collect::<Result<Vec<_>>>()?;
        sections.sort_by_key(|section| section.range.start);
        Ok(Self { sections, needs })
    }

    /// The fat binary first, so that results come early; then whatever else could hide a code object.
    fn ranges_to_scan(&self) -> Vec<Range<u64>> {
        let (mut first, mut rest, mut position) = (Vec::new(), Vec::new(), 0);
        for section in &self.sections {
            let is_table = matches!(section.kind, SHT_SYMTAB | SHT_DYNSYM | SHT_STRTAB | SHT_REL | SHT_RELA);
            let is_barren = is_table || section.name.starts_with(".debug_") || section.name == ".eh_frame";
            if section.range.start >= position && (is_barren || section.name == FATBIN_SECTION) {
                rest.push(position..section.range.start);
                first.extend((!is_barren).then(|| section.range.clone()));
                position = section.range.end;
            }
        }
        first.into_iter().chain(rest).chain(std::iter::once(position..u64::MAX)).collect()
    }

    /// A bundle with a broken header looks like no bundle at all, so every byte of `.hip_fatbin` must be accounted for.
    fn into_finds(self, covered: &[Range<u64>], known_faults: &[Fault]) -> Finds {
        let mut faults = Vec::new();
        for Section { name, range, .. } in &self.sections {
            if UNSUPPORTED_SECTIONS.iter().any(|prefix| name.starts_with(prefix)) {
                faults
                    .push(Fault::unsupported(range.start, format!("the GPU code that {name} describes was not read")));
            }
        }
        if let Some(Section { range, .. }) = self.sections.iter().find(|section| section.name == FATBIN_SECTION) {
            let inside = covered.iter().filter(|stretch| range.contains(&stretch.start)).cloned();
            let mut position = range.start;
            for stretch in inside.chain(std::iter::once(range.end..range.end)) {
                if position < stretch.start && !known_faults.iter().any(|fault| fault.offset == position) {
                    let clause = format!(
                        "{} bytes of {FATBIN_SECTION} are no bundle that gfxfit can read",
                        stretch.start - position
                    );
                    faults.push(Fault::damaged(position, clause));
                }
                position = stretch.end;
            }
        }
        Finds { needs: self.needs, faults, ..Finds::default() }
    }
}

/// From the segments, as the dynamic linker does: tools that repair wheels move these tables about.
fn needed_libraries(window: &mut Window<'_>, elf: &Elf, segments: &[ProgramHeader]) -> Result<Vec<String>> {
    let Some(dynamic) = segments.iter().find(|segment| segment.p_type == PT_DYNAMIC) else { return Ok(Vec::new()) };
    let table = elf.bytes(window, dynamic.p_offset, dynamic.p_filesz, "its dynamic table")?;
    let entries = table.chunks_exact(Dyn::size(elf.ctx.container));
    let entries = entries.map_while(|entry| scroll::Pread::pread_with::<Dyn>(entry, 0, elf.ctx).ok());
    let entries: Vec<Dyn> = entries.take_while(|entry| entry.d_tag != DT_NULL).collect();
    let strings = entries.iter().find(|entry| entry.d_tag == DT_STRTAB).and_then(|strings| {
        segments.iter().filter(|segment| segment.p_type == PT_LOAD).find_map(|segment| {
            let within = strings.d_val.checked_sub(segment.p_vaddr).filter(|&within| within < segment.p_filesz)?;
            segment.p_offset.checked_add(within)
        })
    });
    let needed = entries.iter().filter(|entry| entry.d_tag == DT_NEEDED).take(MOST_NEEDED);
    let places = needed.filter_map(|entry| strings?.checked_add(entry.d_val));
    let mut names = places.map(|place| window.c_string(place, NAME_BYTES)).collect::<Result<Vec<_>>>()?;
    names.retain(|name| name.contains(".so"));
    Ok(names)
}
