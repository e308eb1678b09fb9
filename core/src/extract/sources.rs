//! The files that an extraction is taken from.

use std::io;

use super::Extraction;
use crate::input::Source;
use crate::read::Reader;

/// The files that an inventory was read from, each under the path that it was read under.
///
/// A pair of a path and a [`Source`] is one, and so is a list of such pairs.
pub trait Sources {
    /// Calls [`Reader::extract`] on each file.
    fn deliver(&self, extraction: &Extraction<'_>);
}

impl<P: AsRef<str>, S: Source> Sources for (P, S) {
    fn deliver(&self, extraction: &Extraction<'_>) {
        Reader::new().extract(self.0.as_ref(), &self.1, extraction);
    }
}

impl<T: Sources> Sources for [T] {
    fn deliver(&self, extraction: &Extraction<'_>) {
        self.iter().for_each(|file| file.deliver(extraction));
    }
}

impl<T: Sources> Sources for Vec<T> {
    fn deliver(&self, extraction: &Extraction<'_>) {
        self.as_slice().deliver(extraction);
    }
}

impl Reader<'_> {
    /// Reads one file again, under the same `path`, to deliver its part of an extraction.
    ///
    /// [`Extraction::run`] does this for every file, and says what went wrong.
    pub fn extract(&self, path: &str, source: &impl Source, extraction: &Extraction<'_>) {
        if extraction.needs(path) {
            self.read_again(path, &ExtractionSource { path, source, extraction }, extraction);
        }
    }
}

/// Gives the extraction the errors of a source, and ends the read once the extraction has stopped.
struct ExtractionSource<'a> {
    path: &'a str,
    source: &'a dyn Source,
    extraction: &'a Extraction<'a>,
}

impl Source for ExtractionSource<'_> {
    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if !self.extraction.has_stopped() {
            match self.source.read_exact_at(offset, buffer) {
                Ok(()) => return Ok(()),
                Err(error) => self.extraction.source_failed(self.path, error),
            }
        }
        // The problems of a second read are dropped, so this needs no text.
        Err(io::ErrorKind::Other.into())
    }
}
