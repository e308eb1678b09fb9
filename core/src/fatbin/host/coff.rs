//! Windows images (PE) and object files (COFF). Their section table comes first; only long names come last.

use std::ops::Range;

use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader, SIZEOF_COFF_HEADER};
use goblin::pe::section_table::SIZEOF_SECTION_TABLE;

use super::HostFormat;
use super::imports::Imports;
use super::layout::{Layout, LinkRole, Section};
use crate::input::{Fields, Window, c_string};
use crate::inventory::FileKind;
use crate::limits::SECTIONS;
use crate::problem::{Fault, Result};

const PE_POINTER: usize = 0x3c;
const PE_SIGNATURE: &[u8] = b"PE\0\0";
/// An object file with more than 65,279 sections has another header, and wider symbols.
const BIGOBJ_START: &[u8] = &[0, 0, 0xff, 0xff, 2, 0];
const LONGEST_NAME: u64 = 128;

pub(crate) fn is_pe(head: &[u8]) -> bool {
    let signature = head.u32_at(PE_POINTER).and_then(|at| head.get(at as usize..));
    head.starts_with(b"MZ") && signature.is_some_and(|signature| signature.starts_with(PE_SIGNATURE))
}

/// An object file has no magic: only its machine, no optional header, and a first section with a likely name.
pub(crate) fn is_coff_object(head: &[u8]) -> bool {
    let is_machine = |at| matches!(head.u16_at(at), Some(COFF_MACHINE_X86_64 | COFF_MACHINE_ARM64));
    (head.starts_with(BIGOBJ_START) && is_machine(6))
        || (is_machine(0) && head.u16_at(16) == Some(0) && matches!(head.get(20), Some(b'.' | b'/')))
}

pub(crate) struct Coff {
    /// With their names as the table has them, in 8 bytes.
    sections: Vec<Section>,
    strings: u64,
    imports: Imports,
}

impl HostFormat for Coff {
    fn open(window: &mut Window<'_>) -> Result<Self> {
        let head = window.exact(0, 64, "its header")?;
        let is_image = head.starts_with(b"MZ");
        let (optional_header, count, strings) = if head.starts_with(BIGOBJ_START) {
            let [count, symbols, symbol_count] = [44, 48, 52].map(|at| u64::from(head.u32_at(at).unwrap_or_default()));
            (56..56, count, symbols + 20 * symbol_count)
        } else {
            let start = if is_image { u64::from(head.u32_at(PE_POINTER).unwrap_or_default()) + 4 } else { 0 };
            let header = CoffHeader::parse(window.exact(start, SIZEOF_COFF_HEADER as u64, "its header")?, &mut 0);
            let header = header.map_err(|_| Fault::damaged(start, "its COFF header is malformed"))?;
            let end = start + SIZEOF_COFF_HEADER as u64;
            (
                end..end + u64::from(header.size_of_optional_header),
                header.number_of_sections.into(),
                u64::from(header.pointer_to_symbol_table) + 18 * u64::from(header.number_of_symbol_table),
            )
        };
        if count > SECTIONS {
            return Err(Fault::too_large(0, format!("it has more than {SECTIONS} sections")));
        }
        // goblin's own parser looks long names up in the slice that it is given, which here is the table alone.
        let section = |row: &[u8]| {
            let [virtual_size, address, raw_size, start] =
                [8, 12, 16, 20].map(|at| u64::from(row.u32_at(at).unwrap_or_default()));
            // An image rounds the raw size up.
            let size = if is_image { raw_size.min(virtual_size) } else { raw_size };
            let section = Section { name: c_string(&row[..8]), range: start..start + size, is_table: false };
            (start > 0 && size > 0).then_some((address, section))
        };
        let (start, length) = (optional_header.start, optional_header.end - optional_header.start);
        let headers = window.exact(start, length + count * SIZEOF_SECTION_TABLE as u64, "its section table")?;
        let (optional_header, rows) = headers.split_at(usize::try_from(length).unwrap_or_default());
        let (addresses, sections): (Vec<_>, Vec<_>) =
            rows.chunks_exact(SIZEOF_SECTION_TABLE).filter_map(section).unzip();
        let places = addresses.into_iter().zip(sections.iter().map(|section| section.range.clone()));
        Ok(Self { imports: Imports::new(optional_header, places.collect()), sections, strings })
    }

    fn kind(&self) -> FileKind {
        FileKind::Windows
    }

    fn declared_end(&self) -> u64 {
        self.sections.iter().map(|section| section.range.end).max().unwrap_or(0)
    }

    fn tables(&self) -> Vec<Range<u64>> {
        self.imports.places().chain(std::iter::once(self.strings..self.strings + 4)).collect()
    }

    fn layout(&self, window: &mut Window<'_>) -> Result<Layout> {
        window.require(self.declared_end(), "its last section")?;
        if self.sections.iter().any(|section| section.name.starts_with('/')) {
            let length = window.exact(self.strings, 4, "its string table")?.u32_at(0).unwrap_or_default();
            window.require(self.strings + u64::from(length), "its string table")?;
        }
        let named = |section: &Section| {
            let name = match section.name.strip_prefix('/').and_then(|digits| digits.parse::<u32>().ok()) {
                Some(index) => window.c_string(self.strings + u64::from(index), LONGEST_NAME)?,
                None => section.name.clone(),
            };
            Ok(Section { name, range: section.range.clone(), is_table: false })
        };
        let sections = self.sections.iter().map(named).collect::<Result<_>>()?;
        let needs = self.imports.names(window)?;
        Layout::new(window, sections, LinkRole::Windows { needs })
    }
}
