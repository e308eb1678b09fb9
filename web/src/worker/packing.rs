//! Code objects as a file for the browser to save.

use std::io;

use gfxfit_core::{Extract, ExtractError, Extraction, Inventory, Question, plan_extraction};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsValue;
use web_sys::{Blob, File};

use crate::messages::{Packed, PickedFile, Wanted};

const TAR_BLOCK: usize = 512;
pub(super) const NO_ROOM: &str = "The browser has no room for that download. Try the gfxfit command.";

pub(super) fn pack(files: &[PickedFile], inventory: &Inventory, wanted: &Wanted) -> Packed {
    let plan = plan(inventory, wanted)?;
    let is_archive = plan.len() > 1;
    let parts = BlobParts::default();
    let receive = |extract: &Extract, bytes: &[u8]| match is_archive {
        true => parts.push(&[tar_header(&extract.name, bytes.len()).as_bytes(), bytes, tar_padding(bytes.len())]),
        false => parts.push(&[bytes]),
    };
    Extraction::try_new(&plan, receive).run(files).map_err(|error| match error {
        ExtractError::Receiver(_) => NO_ROOM,
        _ => "The file has changed since it was read. Choose it again.",
    })?;
    if is_archive {
        parts.push(&[&[0; 2 * TAR_BLOCK]]).map_err(|_| NO_ROOM)?;
    }
    let path = if is_archive { "code-objects.tar" } else { &plan[0].name }.to_owned();
    let file = File::new_with_blob_sequence(&parts.0, &path).map_err(|_| NO_ROOM)?;
    Ok(PickedFile { path, file })
}

fn plan(inventory: &Inventory, wanted: &Wanted) -> Result<Vec<Extract>, String> {
    let question = if let Wanted::Picked(question) = wanted { question } else { &Question::default() };
    let mut plan = plan_extraction(inventory, question).map_err(|error| error.to_string())?;
    if let Wanted::One { source, bundle_offset, offset } = wanted {
        plan.retain(|extract| {
            (extract.source.as_str(), &extract.bundle_offset, &extract.offset) == (source, bundle_offset, offset)
        });
    }
    if plan.is_empty() {
        Err("No code object loads on that GPU, so there is nothing to download.".to_owned())
    } else {
        Ok(plan)
    }
}

fn tar_header(name: &str, size: usize) -> tar::Header {
    let mut header = tar::Header::new_ustar();
    // `set_path` is not implemented for wasm32. The names are short and have no folders.
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size as u64);
    header.set_mode(0o644);
    header.set_entry_type(tar::EntryType::Regular);
    header.set_cksum();
    header
}

fn tar_padding(size: usize) -> &'static [u8] {
    &[0; TAR_BLOCK][..size.next_multiple_of(TAR_BLOCK) - size]
}

/// A file in the making, as blobs, which the browser may keep on disk.
#[derive(Default)]
pub(super) struct BlobParts(pub(super) Array);

impl BlobParts {
    pub(super) fn push(&self, pieces: &[&[u8]]) -> io::Result<()> {
        self.0.push(&blob(pieces).map_err(|_| io::ErrorKind::OutOfMemory)?.into());
        Ok(())
    }
}

fn blob(pieces: &[&[u8]]) -> Result<Blob, JsValue> {
    Blob::new_with_u8_array_sequence(&pieces.iter().copied().map(Uint8Array::from).collect::<Array>())
}
