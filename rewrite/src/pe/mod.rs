//! Windows DLLs and programs. No code or data moves in memory but the bundles, so no relocation changes.

mod image;
mod references;

use gfxfit_core::Source;
use gfxfit_core::edits::HostEdit;

use self::image::Image;
use crate::bundle;
use crate::contents::{Contents, Patches};
use crate::error::{Failure, Result, keep_unless};
use crate::file::Edited;
use crate::host_signs::{ASKS_FOR_GPU, ELSEWHERE, GPU_QUERIES, has_any, names_a_processor};
use crate::storage::Storage;

/// An image cuts its section names to 8 bytes.
const FATBIN: &[u8; 8] = b".hip_fat";
const UNSIGNED: &str = "Its signature would no longer hold, so that is removed: sign it again if you need one.";

pub(crate) fn edited(old: Contents, edit: &HostEdit, storage: &dyn Storage) -> Result<Edited> {
    let mut image = Image::parse(&old)?;
    let fatbin = image.section_named(FATBIN).ok_or(Failure::Kept(ELSEWHERE))?;
    keep_unless(!edit.must_not_ask_for_gpu || !asks_for_gpu(&image, fatbin)?, ASKS_FOR_GPU)?;

    let section = &image.sections[fatbin];
    let (place, address) = (section.in_file(), image.base + u64::from(section.header.virtual_address));
    let inside = bundle::within(&place, &edit.bundles)?;
    let addresses: Vec<u64> = inside.iter().map(|bundle| address + (bundle.offset - place.start)).collect();
    let (wrappers, pointers) = references::find(&image, fatbin, &addresses)?;
    let packed = bundle::repack(&section.contents, place.start, &inside, storage)?;

    let (address, mut patches) = (image.replace(fatbin, packed.contents)?, Patches::default());
    for (at, bundle) in pointers {
        patches.put(at, &(address + packed.places[bundle].0).to_le_bytes());
    }
    let wrappers = &mut image.sections[wrappers].contents;
    *wrappers = wrappers.clone().patched(patches);
    Ok(Edited { remark: image.is_signed.then_some(UNSIGNED), contents: image.finish()? })
}

/// Its imports' names and its strings are both in its read-only data.
fn asks_for_gpu(image: &Image, fatbin: usize) -> Result<bool> {
    let data =
        image.sections.iter().enumerate().filter(|(index, it)| *index != fatbin && !it.is_code() && !it.is_discarded());
    for (_, section) in data.filter(|(_, section)| section.contents.size() > 0) {
        if has_any(&section.contents, &GPU_QUERIES)? || names_a_processor(&section.contents)? {
            return Ok(true);
        }
    }
    Ok(false)
}
