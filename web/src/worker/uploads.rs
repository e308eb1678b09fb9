//! The GPU code of the files, made ready to send.

use gfxfit_core::{ExtractError, Inventory};
use gfxfit_live::{Batch, Failure, Fingerprint};
use web_sys::Blob;

use super::blob_source::BlobSource;
use super::packing::BlobParts;
use crate::messages::{PickedFile, Prepared, Upload, UploadRequest};

pub(super) fn prepare(files: &[PickedFile], inventory: &Inventory, upload: &UploadRequest) -> Prepared {
    let batch = Batch::new(inventory, &upload.roster, &upload.scope, &upload.question, upload.kernel.as_deref())?;
    let no_room = || Failure::usage("the browser has no room for this much GPU code. Try `gfxfit verify`");
    let parts = BlobParts::default();
    // The batch itself reports an image that is missing.
    if let Err(ExtractError::Receiver(_)) = batch.extraction(&|bytes| parts.push(&[bytes])).run(files) {
        return Err(no_room());
    }
    let images = Blob::new_with_blob_sequence(&parts.0).map_err(|_| no_room())?;
    let mut submission = batch.finish()?;
    if let Some(name) = upload.fingerprint.clone() {
        let sources = files.iter().map(|picked| Ok(BlobSource::new(picked.file.clone())));
        submission.file =
            Fingerprint::of(name, sources).map_err(|_| Failure::usage("the file has changed. Choose it again"))?;
    }
    Ok(Upload { submission, images })
}
