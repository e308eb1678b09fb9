//! Values and files as blobs, which the browser may keep on disk.

use gfxfit_messages::Parcel;
use js_sys::{Array, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use web_sys::{Blob, FileReaderSync};

use crate::{OUT_OF_STEP, Result};

pub(crate) const NO_ROOM: &str = "the browser has no room for that. Try the gfxfit command";

pub(crate) fn of_bytes(pieces: &[&[u8]]) -> Result<Parcel> {
    let arrays: Array = pieces.iter().copied().map(Uint8Array::from).collect();
    Ok(Parcel(Blob::new_with_u8_array_sequence(&arrays).map_err(|_| NO_ROOM)?))
}

/// For another worker.
pub(crate) fn wrap(value: &impl Serialize) -> Result<Parcel> {
    of_bytes(&[&postcard::to_allocvec(value).map_err(|_| OUT_OF_STEP)?])
}

pub(crate) fn unwrap<T: DeserializeOwned>(Parcel(blob): &Parcel) -> Result<T> {
    let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(blob)).map_err(|_| NO_ROOM)?;
    Ok(postcard::from_bytes(&Uint8Array::new(&buffer).to_vec()).map_err(|_| OUT_OF_STEP)?)
}

/// The items of several lists.
pub(crate) fn unwrap_all<T: DeserializeOwned>(parcels: &[Parcel]) -> Result<Vec<T>> {
    let lists = parcels.iter().map(unwrap::<Vec<T>>).collect::<Result<Vec<_>>>()?;
    Ok(lists.into_iter().flatten().collect())
}

/// A file in the making.
#[derive(Default)]
pub(crate) struct Parts(pub(crate) Array);

impl Parts {
    pub(crate) fn push(&self, pieces: &[&[u8]]) -> std::io::Result<()> {
        self.0.push(&of_bytes(pieces).map_err(|_| std::io::ErrorKind::OutOfMemory)?.0);
        Ok(())
    }
}

impl std::io::Write for Parts {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.push(&[bytes]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
