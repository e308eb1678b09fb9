//! The GPU code of the files, made ready to send.

use std::sync::{Mutex, PoisonError};

use gfxfit_core::Inventory;
use gfxfit_core::live::{Batch, Failure, Fingerprint};
use js_sys::Array;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use super::file_source::FileSource;
use super::packing::{blob, extract};
use crate::messages::{PickedFile, Prepared, Upload, UploadRequest};

pub(super) fn prepare(files: &[PickedFile], inventory: &Inventory, upload: &UploadRequest) -> Prepared {
    let batch = Batch::new(inventory, &upload.roster, &upload.scope, &upload.question, upload.kernel.as_deref())?;
    let parts = Mutex::new(Vec::new());
    let keep = |bytes: &[u8]| parts.lock().unwrap_or_else(PoisonError::into_inner).push(blob(&[bytes]));
    extract(files, &batch.extraction(&keep));
    let parts: Result<Array, JsValue> =
        parts.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect();
    let no_room = |_| Failure::usage("the browser has no room for this much GPU code. Try `gfxfit verify`");
    let (images, mut submission) =
        (parts.and_then(|parts| Blob::new_with_blob_sequence(&parts)).map_err(no_room)?, batch.finish()?);
    if let Some(name) = upload.fingerprint.clone() {
        let sources = files.iter().map(|picked| Ok(FileSource::new(picked.file.clone())));
        submission.file =
            Fingerprint::of(name, sources).map_err(|_| Failure::usage("the file has changed. Choose it again"))?;
    }
    Ok(Upload { submission, images })
}
