//! The DLLs that a Windows image imports. Working images have odd tables, so one that cannot be followed is passed over.

use std::ops::Range;

use super::memo::is_library_name;
use crate::input::{Fields, Window};
use crate::limits::{NAME_BYTES, NEEDED_LIBRARIES};
use crate::problem::Result;

const PE32_PLUS: u16 = 0x20b;
/// Where the optional header's list of tables begins.
const DIRECTORIES: usize = 112;
/// For imports and for delayed ones: the table's place in that list, the size of its rows, and where a row has the name.
const TABLES: [(usize, u64, usize); 2] = [(1, 20, 12), (13, 32, 4)];

#[derive(Default)]
pub(super) struct Imports {
    /// Each section's address, and its place in the file.
    sections: Vec<(u64, Range<u64>)>,
    /// Each table's place in the file, the size of its rows, and where a row has the name.
    tables: Vec<(Range<u64>, u64, usize)>,
}

impl Imports {
    pub(super) fn new(optional_header: &[u8], sections: Vec<(u64, Range<u64>)>) -> Self {
        let mut imports = Self { sections, tables: Vec::new() };
        let table = |(index, row_bytes, name_at): (usize, u64, usize)| {
            let address = optional_header.u32_at(DIRECTORIES + 8 * index)?;
            let start = imports.offset_of(address).filter(|_| optional_header.u16_at(0) == Some(PE32_PLUS))?;
            Some((start..start + row_bytes * NEEDED_LIBRARIES as u64, row_bytes, name_at))
        };
        imports.tables = TABLES.into_iter().filter_map(table).collect();
        imports
    }

    pub(super) fn places(&self) -> impl Iterator<Item = Range<u64>> {
        self.tables.iter().map(|(place, ..)| place.clone())
    }

    /// Only those that a forward scan remembers, so that both routes agree.
    pub(super) fn names(&self, window: &mut Window<'_>) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for (place, row_bytes, name_at) in &self.tables {
            for row in (0..NEEDED_LIBRARIES as u64).map(|index| place.start + index * row_bytes) {
                let address = window.peek(row, *row_bytes)?.u32_at(*name_at);
                let Some(name) = address.and_then(|address| self.offset_of(address)) else { break };
                names.push(window.c_string(name, NAME_BYTES)?);
            }
        }
        names.retain(|name| is_library_name(name));
        Ok(names)
    }

    fn offset_of(&self, address: u32) -> Option<u64> {
        self.sections.iter().find_map(|(start, place)| {
            Some(place.start + u64::from(address).checked_sub(*start)?).filter(|offset| place.contains(offset))
        })
    }
}
