//! Getting at bytes without holding the input: at any offset, or only forwards.

mod budget;
mod cursor;
#[cfg(any(unix, windows))]
mod file;
mod jobs;
mod window;

use std::io;

pub(crate) use budget::Budget;
pub(crate) use cursor::Cursor;
#[cfg(any(unix, windows))]
pub use file::FileSource;
pub(crate) use jobs::{Jobs, run_jobs};
pub(crate) use window::Window;

/// Input that can be read at any offset: a `FileSource`, a browser's `Blob`, or bytes in memory.
pub trait Source: Sync {
    /// The length in bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`. gfxfit never asks for bytes past [`Source::size`].
    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl<T: AsRef<[u8]> + Sync> Source for T {
    fn size(&self) -> u64 {
        self.as_ref().len() as u64
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.as_ref().get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

/// Little-endian fields of a header, `None` past its end.
pub(crate) trait Fields {
    fn u16_at(&self, at: usize) -> Option<u16>;
    fn u32_at(&self, at: usize) -> Option<u32>;
    fn u64_at(&self, at: usize) -> Option<u64>;
}

impl Fields for [u8] {
    fn u16_at(&self, at: usize) -> Option<u16> {
        self.get(at..)?.first_chunk().copied().map(u16::from_le_bytes)
    }

    fn u32_at(&self, at: usize) -> Option<u32> {
        self.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn u64_at(&self, at: usize) -> Option<u64> {
        self.get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
    }
}

/// Narrows a length that is about to be bounded by a slice anyway.
pub(crate) fn clamped(length: u64) -> usize {
    usize::try_from(length).unwrap_or(usize::MAX)
}

/// The text up to the first NUL.
pub(crate) fn c_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]).into_owned()
}
