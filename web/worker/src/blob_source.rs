//! A browser's `File` as a source. Each read costs a millisecond or more however small, so reads are few and large.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use gfxfit_core::{Extraction, Reader, Source, Sources};
use gfxfit_messages::PickedFile;
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, DomException, FileReaderSync};

use crate::progress::ExtractionProgress;

/// A jump usually lands on a code object's section table. Its symbols lie just before that, and the next object's
/// header and notes just after.
const AROUND_A_JUMP: (u64, u64) = (128 << 10, 256 << 10);
/// Reading ahead doubles for as long as the reads follow on from one another.
const MOST_AHEAD: u64 = 8 << 20;
const BLOCKS_KEPT: usize = 4;

pub(crate) struct BlobSource {
    blob: Blob,
    size: u64,
    /// Nothing past here is read ahead.
    end_of_interest: u64,
    /// Newest first. The bytes stay on JavaScript's side until they are wanted.
    blocks: Mutex<VecDeque<(Range<u64>, Uint8Array)>>,
}

impl BlobSource {
    pub(crate) fn new(picked: &PickedFile) -> Self {
        Self::up_to(picked, picked.size())
    }

    /// For a read that is expected to stop at `end`.
    pub(crate) fn up_to(picked: &PickedFile, end: u64) -> Self {
        Self { end_of_interest: end, ..Self::of_blob(picked.file.clone().into(), picked.size()) }
    }

    pub(crate) fn of_blob(blob: Blob, size: u64) -> Self {
        Self { blob, size, end_of_interest: size, blocks: Mutex::default() }
    }
}

fn fetch(blob: &Blob, range: &Range<u64>) -> io::Result<Uint8Array> {
    let part = blob.slice_with_f64_and_f64(range.start as f64, range.end as f64);
    let buffer = part.and_then(|part| FileReaderSync::new()?.read_as_array_buffer(&part));
    let bytes = Uint8Array::new(&buffer.map_err(refusal)?.into());
    (u64::from(bytes.length()) == range.end - range.start).then_some(bytes).ok_or_else(changed)
}

fn changed() -> io::Error {
    io::Error::other("the file has changed since it was chosen")
}

/// A blob and its size. It is for one of thousands, whose caches would together fill the memory.
pub(crate) struct Uncached(pub(crate) Blob, pub(crate) u64);

impl Source for Uncached {
    fn size(&self) -> u64 {
        self.1
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        fetch(&self.0, &(offset..offset + buffer.len() as u64)).map(|bytes| bytes.copy_to(buffer))
    }
}

impl Source for BlobSource {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let mut blocks = self.blocks.lock().unwrap_or_else(PoisonError::into_inner);
        while !buffer.is_empty() {
            let Some((range, bytes)) = blocks.iter().find(|(range, _)| range.contains(&offset)) else {
                let wanted_end = offset + (buffer.len() as u64).min(MOST_AHEAD);
                let range = match blocks.front().filter(|(newest, _)| newest.end == offset) {
                    Some((newest, _)) => {
                        offset..wanted_end.max(offset + (2 * (newest.end - newest.start)).min(MOST_AHEAD))
                    }
                    None if blocks.iter().any(|(older, _)| older.end == offset) => offset..wanted_end,
                    None => offset.saturating_sub(AROUND_A_JUMP.0)..wanted_end + AROUND_A_JUMP.1,
                };
                let range = range.start..range.end.min(wanted_end.max(self.end_of_interest)).min(self.size);
                let bytes = if range.contains(&offset) { fetch(&self.blob, &range)? } else { return Err(changed()) };
                blocks.truncate(BLOCKS_KEPT - 1);
                blocks.push_front((range, bytes));
                continue;
            };
            let end = range.end.min(offset + buffer.len() as u64);
            let within = |position: u64| u32::try_from(position - range.start).map_err(io::Error::other);
            let part = bytes.subarray(within(offset)?, within(end)?);
            let (filled, rest) = buffer.split_at_mut(part.length() as usize);
            part.copy_to(filled);
            (offset, buffer) = (end, rest);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct Files(pub(crate) Arc<[PickedFile]>);

impl Files {
    pub(crate) fn new(files: Vec<PickedFile>) -> Self {
        Self(files.into())
    }

    /// A browser refuses any read of a file that has changed since it was chosen.
    pub(crate) fn ensure_unchanged(&self) -> Result<(), &'static str> {
        let is_readable = |picked| BlobSource::up_to(picked, 1).read_exact_at(0, &mut [0]).is_ok();
        self.0.iter().all(is_readable).then_some(()).ok_or("the file has changed since it was read. Choose it again")
    }
}

impl Sources for Files {
    fn deliver(&self, extraction: &Extraction<'_>) {
        let progress = ExtractionProgress::of(extraction);
        let reader = Reader::new().observed_by(&progress);
        self.0.iter().for_each(|picked| reader.extract(&picked.path, &BlobSource::new(picked), extraction));
        progress.update();
    }
}

fn refusal(error: JsValue) -> io::Error {
    let name = error.dyn_into::<DomException>().map(|exception| exception.name()).unwrap_or_default();
    io::Error::other(format!("the browser cannot read it ({name}), perhaps because it was moved or changed"))
}
