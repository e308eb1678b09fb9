//! A file on disk as a source. It is the crate's only use of a file system.

use std::fs::File;
use std::io;
use std::path::Path;

use positioned_io::ReadAt;

use super::Source;

/// A file on disk, of which only the parts that matter are read. There is none on wasm32.
#[derive(Debug)]
pub struct FileSource {
    file: File,
    size: u64,
}

impl FileSource {
    /// Opens the file at `path`.
    ///
    /// # Errors
    ///
    /// If it does not open, and as [`FileSource::new`].
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        File::open(path).and_then(Self::new)
    }

    /// Takes a file that is open already.
    ///
    /// # Errors
    ///
    /// If it is no regular file. Give a pipe to [`Reader::read_stream`](crate::Reader::read_stream).
    pub fn new(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        // A pipe has a size of 0, and would pass for an empty file.
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Ok(Self { file, size: metadata.len() })
    }
}

impl Source for FileSource {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(offset, buffer)
    }
}
