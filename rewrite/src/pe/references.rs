//! All that points at a Windows image's bundles. As in ELF, anything but one wrapper for each keeps the file as it is.

use std::collections::BTreeSet;
use std::io;

use super::image::{EXPORTS, Image, Section, number};
use crate::contents::Contents;
use crate::error::{Failure, Result, keep_unless};
use crate::host_signs::{FOUND_OTHERWISE, LONGEST_X86_INSTRUCTION, NO_WRAPPER, WRAPPER_HEAD, x86_leas};

const WRAPPERS: &[u8; 8] = b".hipFatB";
/// Where the export directory has the number of its addresses, and where it has their table.
const EXPORT_COUNT: u64 = 20;
const EXPORT_TABLE: u64 = 28;

/// The wrappers' section, and for each pointer in it, its offset and the index of its bundle.
///
/// `addresses` are the bundles', in rising order.
pub(super) fn find(image: &Image, fatbin: usize, addresses: &[u64]) -> Result<(usize, Vec<(u64, usize)>)> {
    let wrappers = image.section_named(WRAPPERS).ok_or(Failure::Kept(NO_WRAPPER))?;
    let (contents, span) = (&image.sections[wrappers].contents, image.sections[fatbin].in_memory());
    let mut pointers = Vec::new();
    for at in contents.find(&WRAPPER_HEAD.to_le_bytes())? {
        let address = number::<8>(contents, at + 8)?;
        if span.contains(&address.wrapping_sub(image.base)) {
            pointers.push((at + 8, addresses.binary_search(&address).or(Err(Failure::Kept(NO_WRAPPER)))?));
        }
    }
    let wrapped: BTreeSet<usize> = pointers.iter().map(|&(_, bundle)| bundle).collect();
    keep_unless(wrapped.len() == addresses.len(), NO_WRAPPER)?;

    let is_bundle = |address: u64| addresses.binary_search(&address).is_ok();
    for (index, section) in image.sections.iter().enumerate() {
        let is_searched = ![fatbin, wrappers].contains(&index) && !section.is_discarded();
        keep_unless(!is_searched || !has_address(section, image.base, is_bundle)?, FOUND_OTHERWISE)?;
    }
    keep_unless(!exports(image)?.iter().any(|address| span.contains(address)), FOUND_OTHERWISE)?;
    Ok((wrappers, pointers))
}

fn has_address(section: &Section, base: u64, is_wanted: impl Fn(u64) -> bool) -> io::Result<bool> {
    let mut found = false;
    section.contents.chunks(LONGEST_X86_INSTRUCTION - 1, |start, chunk| {
        found |= match section.is_code() {
            true => x86_leas(chunk, base + section.in_memory().start + start).any(&is_wanted),
            false => chunk.as_chunks().0.iter().any(|&word| is_wanted(u64::from_le_bytes(word))),
        };
        Ok(())
    })?;
    Ok(found)
}

/// Their addresses, counted from the image's base.
fn exports(image: &Image) -> Result<Vec<u64>> {
    let at = |address: u64, size: u64| -> Contents {
        let place = image.place_of(address);
        place.map(|(section, at)| image.sections[section].contents.slice(at..at + size)).unwrap_or_default()
    };
    let directory = image.directory(EXPORTS)?;
    if directory.is_empty() {
        return Ok(Vec::new());
    }
    let directory = at(directory.start, EXPORT_TABLE + 4);
    let table = at(number::<4>(&directory, EXPORT_TABLE)?, 4 * number::<4>(&directory, EXPORT_COUNT)?).to_vec()?;
    Ok(table.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect())
}
