//! Scratch in a file with no name, which goes with the process.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use gfxfit_core::Source;
use positioned_io::{RandomAccessFile, ReadAt, WriteAt};

use crate::contents::Contents;
use crate::storage::Scratch;

pub(super) struct ScratchFile {
    folder: PathBuf,
    /// It is made when first needed.
    file: Option<Arc<RandomAccessFile>>,
    size: u64,
}

struct Kept {
    file: Arc<RandomAccessFile>,
    offset: u64,
    size: u64,
}

impl ScratchFile {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, file: None, size: 0 }
    }
}

impl Scratch for ScratchFile {
    fn keep(&mut self, bytes: &[u8]) -> io::Result<Contents> {
        let file = match self.file.clone() {
            Some(file) => file,
            None => Arc::new(tempfile::tempfile_in(&self.folder).and_then(RandomAccessFile::try_new)?),
        };
        (&*file).write_all_at(self.size, bytes)?;
        let kept = Kept { file: file.clone(), offset: self.size, size: bytes.len() as u64 };
        (self.file, self.size) = (Some(file), self.size + kept.size);
        Ok(Contents::new(kept))
    }
}

impl Source for Kept {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        ReadAt::read_exact_at(&*self.file, self.offset + offset, buffer)
    }
}
