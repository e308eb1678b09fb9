//! Code objects as a file for the browser to save.

use std::sync::{Mutex, PoisonError};

use gfxfit_core::{Extract, Extraction, Inventory, Question, Reader, plan_extraction};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;
use web_sys::{Blob, File};

use super::file_source::FileSource;
use crate::messages::{Packed, PickedFile, Wanted};

const TAR_BLOCK: usize = 512;
pub(super) const NO_ROOM: &str = "The browser has no room for that download. Try the gfxfit command.";

pub(super) fn pack(files: &[PickedFile], inventory: &Inventory, wanted: &Wanted) -> Packed {
    let plan = plan(inventory, wanted)?;
    let is_archive = plan.len() > 1;
    // As blobs, which the browser may keep on disk.
    let parts = Mutex::new(Vec::new());
    let receive = |extract: &Extract, bytes: &[u8]| {
        let part = if is_archive { tar_member(&extract.name, bytes) } else { blob(&[bytes]) };
        parts.lock().unwrap_or_else(PoisonError::into_inner).push(part);
    };
    extract(files, &Extraction::new(&plan, &receive));

    let mut parts = parts.into_inner().unwrap_or_else(PoisonError::into_inner);
    if parts.len() < plan.len() {
        return Err("The file has changed since it was read. Choose it again.".to_owned());
    }
    parts.extend(is_archive.then(|| blob(&[&[0; 2 * TAR_BLOCK]])));
    let path = if is_archive { "code-objects.tar" } else { &plan[0].name }.to_owned();
    let parts: Result<Array, JsValue> = parts.into_iter().collect();
    let file = parts.and_then(|parts| File::new_with_blob_sequence(&parts, &path)).map_err(|_| NO_ROOM)?;
    Ok(PickedFile { path, file })
}

pub(super) fn extract(files: &[PickedFile], extraction: &Extraction<'_>) {
    let reader = Reader::new();
    files.iter().for_each(|picked| reader.extract(&picked.path, &FileSource::new(picked.file.clone()), extraction));
}

fn plan(inventory: &Inventory, wanted: &Wanted) -> Result<Vec<Extract>, String> {
    let question = if let Wanted::Picked(question) = wanted { question } else { &Question::default() };
    let mut plan = plan_extraction(inventory, question).map_err(|error| error.to_string())?;
    if let Wanted::One { source, bundle_offset, offset } = wanted {
        plan.retain(|extract| {
            (&extract.source, &extract.bundle_offset, &extract.offset) == (source, bundle_offset, offset)
        });
    }
    if plan.is_empty() {
        Err("No code object loads on that GPU, so there is nothing to download.".to_owned())
    } else {
        Ok(plan)
    }
}

fn tar_member(name: &str, bytes: &[u8]) -> Result<Blob, JsValue> {
    let mut header = tar::Header::new_ustar();
    // `set_path` is not implemented for wasm32. The names are short and have no folders.
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(bytes.len() as u64);
    header.set_mode(0o644);
    header.set_entry_type(tar::EntryType::Regular);
    header.set_cksum();
    blob(&[header.as_bytes(), bytes, &[0; TAR_BLOCK][..bytes.len().next_multiple_of(TAR_BLOCK) - bytes.len()]])
}

pub(super) fn blob(pieces: &[&[u8]]) -> Result<Blob, JsValue> {
    Blob::new_with_u8_array_sequence(&pieces.iter().copied().map(Uint8Array::from).collect::<Array>())
}
