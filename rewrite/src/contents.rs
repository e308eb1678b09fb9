//! A file that is put together from pieces of others, and read only when it is written out.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use gfxfit_core::Source;

/// Fits a processor's cache, so that a copy passes through memory only once.
const CHUNK_BYTES: u64 = 256 << 10;

/// The bytes of a file, which may be far more than memory holds. A clone shares them.
#[derive(Clone, Default)]
pub struct Contents {
    pieces: Vec<Piece>,
    size: u64,
}

#[derive(Clone)]
struct Piece {
    /// Where it lies in the whole.
    place: Range<u64>,
    source: Arc<dyn Source + Send>,
    /// Of its first byte in `source`.
    offset: u64,
}

impl Contents {
    /// All of `source`.
    pub fn new(source: impl Source + Send + 'static) -> Self {
        let size = source.size();
        Self { pieces: vec![Piece { place: 0..size, source: Arc::new(source), offset: 0 }], size }
    }

    /// Writes all of it.
    ///
    /// # Errors
    ///
    /// Those of its sources, and of `out`.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.chunks(0, |_, chunk| out.write_all(chunk))
    }

    pub(crate) fn zeros(size: u64) -> Self {
        Self::new(Zeros(size))
    }

    /// As much of `range` as there is.
    pub(crate) fn slice(&self, range: Range<u64>) -> Self {
        let mut slice = Self::default();
        for piece in self.pieces_from(range.start).iter().take_while(|piece| piece.place.start < range.end) {
            let (start, end) = (piece.place.start.max(range.start), piece.place.end.min(range.end));
            let offset = piece.offset + (start - piece.place.start);
            slice.push(piece.source.clone(), offset, end.saturating_sub(start));
        }
        slice
    }

    pub(crate) fn append(&mut self, more: Self) {
        more.pieces.into_iter().for_each(|it| self.push(it.source, it.offset, it.place.end - it.place.start));
    }

    pub(crate) fn pad_to(&mut self, size: u64) {
        self.append(Self::zeros(size.saturating_sub(self.size)));
    }

    pub(crate) fn with_replaced(&self, range: Range<u64>, new: Self) -> Self {
        let mut whole = self.slice(0..range.start);
        whole.append(new);
        whole.append(self.slice(range.end..self.size));
        whole
    }

    pub(crate) fn patched(self, patches: Patches) -> Self {
        Self::new(Patched { under: self, patches })
    }

    pub(crate) fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(self.size).map_err(io::Error::other)?];
        self.read_exact_at(0, &mut bytes).map(|()| bytes)
    }

    pub(crate) fn reader(&self) -> BufReader<ContentsReader> {
        BufReader::with_capacity(64 << 10, ContentsReader { contents: self.clone(), position: 0 })
    }

    /// Gives it all in order, with each chunk's offset. A chunk runs `overlap` bytes into the next.
    pub(crate) fn chunks(&self, overlap: u64, mut each: impl FnMut(u64, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let (mut chunk, mut start) = (Vec::new(), 0);
        while start < self.size {
            chunk.resize(usize::try_from((CHUNK_BYTES + overlap).min(self.size - start)).map_err(io::Error::other)?, 0);
            self.read_exact_at(start, &mut chunk)?;
            each(start, &chunk)?;
            start += CHUNK_BYTES;
        }
        Ok(())
    }

    /// The offset of each occurrence.
    pub(crate) fn find(&self, needle: &[u8]) -> io::Result<Vec<u64>> {
        let mut found = Vec::new();
        self.chunks(needle.len() as u64 - 1, |start, chunk| {
            found.extend(memchr::memmem::find_iter(chunk, needle).map(|at| start + at as u64));
            Ok(())
        })?;
        Ok(found)
    }

    pub(crate) fn is_blank(&self) -> io::Result<bool> {
        let mut is_blank = true;
        self.chunks(0, |_, chunk| {
            is_blank &= chunk.iter().all(|&byte| byte == 0);
            Ok(())
        })?;
        Ok(is_blank)
    }

    fn push(&mut self, source: Arc<dyn Source + Send>, offset: u64, length: u64) {
        if length > 0 {
            self.pieces.push(Piece { place: self.size..self.size + length, source, offset });
            self.size += length;
        }
    }

    fn pieces_from(&self, offset: u64) -> &[Piece] {
        &self.pieces[self.pieces.partition_point(|piece| piece.place.end <= offset)..]
    }
}

impl Source for Contents {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let mut pieces = self.pieces_from(offset).iter();
        while !buffer.is_empty() {
            let piece = pieces.next().ok_or(io::ErrorKind::UnexpectedEof)?;
            let (part, rest) = buffer.split_at_mut(at_most(buffer.len(), piece.place.end - offset));
            piece.source.read_exact_at(piece.offset + (offset - piece.place.start), part)?;
            (offset, buffer) = (piece.place.end, rest);
        }
        Ok(())
    }
}

fn at_most(length: usize, limit: u64) -> usize {
    usize::try_from(limit).map_or(length, |limit| limit.min(length))
}

struct Zeros(u64);

impl Source for Zeros {
    fn size(&self) -> u64 {
        self.0
    }

    fn read_exact_at(&self, _: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.fill(0);
        Ok(())
    }
}

/// A few bytes to lay over others. A later one wins.
#[derive(Default)]
pub(crate) struct Patches(BTreeMap<u64, u8>);

impl Patches {
    pub(crate) fn put(&mut self, offset: u64, bytes: &[u8]) {
        self.0.extend((offset..).zip(bytes.iter().copied()));
    }
}

struct Patched {
    under: Contents,
    patches: Patches,
}

impl Source for Patched {
    fn size(&self) -> u64 {
        self.under.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.under.read_exact_at(offset, buffer)?;
        for (at, &byte) in self.patches.0.range(offset..offset + buffer.len() as u64) {
            buffer[at_most(buffer.len(), at - offset)] = byte;
        }
        Ok(())
    }
}

pub(crate) struct ContentsReader {
    contents: Contents,
    position: u64,
}

impl Read for ContentsReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = at_most(buffer.len(), self.contents.size.saturating_sub(self.position));
        self.contents.read_exact_at(self.position, &mut buffer[..length])?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for ContentsReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, self.contents.size)?;
        Ok(self.position)
    }
}

pub(crate) fn sought(to: SeekFrom, position: u64, size: u64) -> io::Result<u64> {
    let sought = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::Current(step) => position.checked_add_signed(step),
        SeekFrom::End(step) => size.checked_add_signed(step),
    };
    Ok(sought.ok_or(io::ErrorKind::InvalidInput)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_and_patches_read_as_one_file() {
        let mut contents = Contents::new(b"0123456789").with_replaced(2..5, Contents::new(b"ab"));
        contents.pad_to(11);
        let mut patches = Patches::default();
        patches.put(3, b"XY");
        let contents = contents.patched(patches);
        assert_eq!(contents.to_vec().unwrap(), b"01aXY6789\0\0");
        assert_eq!(contents.slice(4..99).slice(0..3).to_vec().unwrap(), b"Y67");
        assert!(contents.read_exact_at(10, &mut [0; 2]).is_err());
    }

    #[test]
    fn a_search_finds_once_what_lies_between_two_chunks() {
        for start in CHUNK_BYTES - 4..=CHUNK_BYTES {
            let contents = Contents::zeros(2 * CHUNK_BYTES).with_replaced(start..start, Contents::new(b"gfx"));
            assert_eq!(contents.find(b"gfx").unwrap(), [start]);
        }
    }
}
