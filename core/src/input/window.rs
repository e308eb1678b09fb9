//! The one view of input that every parser uses.

use std::io::{self, Read};
use std::ops::Range;

use super::{Source, c_string, clamped};
use crate::limits::{HELD_BYTES, NAME_BYTES, TAIL_BYTES};
use crate::problem::{Fault, ProblemKind, Result};

/// The least that is asked of a source, so that neighbouring headers cost one read.
const SOURCE_READ: u64 = 16 << 10;
/// The least that is asked of a stream.
const STREAM_READ: usize = 128 << 10;
/// The most that is copied out of a stream for another thread to work on.
const DETACHED_BYTES: u64 = 16 << 20;

/// A buffer that slides over the input.
///
/// Over a [`Source`] it jumps to wherever it is asked. Over a stream it keeps everything from the last
/// [`Window::release`] on, so a parser may move about within one code object without knowing which it has.
pub(crate) struct Window<'a> {
    feed: Feed<'a>,
    /// Only `..filled` is input; the rest is room.
    buffer: Vec<u8>,
    filled: usize,
    /// The offset of `buffer[0]`.
    start: u64,
    progress: Option<&'a OnProgress<'a>>,
}

/// Is told how many more bytes are dealt with.
type OnProgress<'a> = dyn Fn(u64) + Sync + 'a;

enum Feed<'a> {
    Source { source: &'a dyn Source, range: Range<u64> },
    Stream(Stream<'a>),
}

struct Stream<'a> {
    /// `None` once it has ended or failed.
    reader: Option<Box<dyn Read + Send + 'a>>,
    failure_kind: ProblemKind,
    failure: Option<Fault>,
    released: u64,
}

impl<'a> Window<'a> {
    pub(crate) fn over(source: &'a dyn Source) -> Self {
        Self::new(Feed::Source { source, range: 0..source.size() })
    }

    /// `failure_kind` is what an error from `reader` means: a broken pipe, or damaged compressed data.
    pub(crate) fn along(reader: impl Read + Send + 'a, failure_kind: ProblemKind) -> Self {
        Self::new(Feed::Stream(Stream { reader: Some(Box::new(reader)), failure_kind, failure: None, released: 0 }))
    }

    fn new(feed: Feed<'a>) -> Self {
        Self { feed, buffer: Vec::new(), filled: 0, start: 0, progress: None }
    }

    pub(crate) fn reporting_to(self, progress: &'a OnProgress<'a>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Counts bytes of a source as dealt with. A stream counts its own as they arrive.
    pub(crate) fn credit(&self, bytes: u64) {
        if let (Some(progress), true) = (self.progress, self.is_seekable()) {
            progress(bytes);
        }
    }

    pub(crate) fn is_seekable(&self) -> bool {
        matches!(self.feed, Feed::Source { .. })
    }

    /// `length` bytes from `offset`, or fewer if the input ends or fails first.
    pub(crate) fn peek(&mut self, offset: u64, length: u64) -> Result<&[u8]> {
        let end = offset.saturating_add(length);
        if offset < self.start || end > self.buffered_end() {
            self.fill(offset..end)?;
        }
        let from = clamped(offset - self.start).min(self.filled);
        Ok(&self.buffer[from..clamped(end - self.start).min(self.filled)])
    }

    /// Exactly `length` bytes. `what` names them if they are missing.
    pub(crate) fn exact(&mut self, offset: u64, length: u64, what: &str) -> Result<&[u8]> {
        self.require(offset.saturating_add(length), what)?;
        self.peek(offset, length)
    }

    /// Fails unless the input goes on at least to `end`.
    pub(crate) fn require(&mut self, end: u64, what: &str) -> Result<()> {
        if !self.is_seekable() && end > self.buffered_end() {
            self.fill(end - 1..end)?;
        }
        match self.known_end() {
            known if known >= end => Ok(()),
            known => Err(self.failure().unwrap_or_else(|| Fault::truncated(known, what))),
        }
    }

    pub(crate) fn c_string(&mut self, offset: u64, most: u64) -> Result<String> {
        self.peek(offset, most.min(NAME_BYTES)).map(c_string)
    }

    /// Promises that nothing before `offset` will be asked for again.
    pub(crate) fn release(&mut self, offset: u64) {
        if let Feed::Stream(stream) = &mut self.feed {
            stream.released = stream.released.max(offset);
        }
    }

    /// The length of the input. A stream is read to its end to find out, and keeps its last [`TAIL_BYTES`].
    pub(crate) fn finish(&mut self) -> u64 {
        self.release(u64::MAX);
        // With everything released little is held, so the one way to fail is the stream's, which `failure` reports.
        let _ = self.require(u64::MAX, "");
        self.known_end()
    }

    /// Why a stream stopped before its end, if it did.
    pub(crate) fn failure(&self) -> Option<Fault> {
        match &self.feed {
            Feed::Source { .. } => None,
            Feed::Stream(stream) => stream.failure.clone(),
        }
    }

    /// A window with the same offsets that another thread can read `range` through. `None` if it would cost too much.
    pub(crate) fn detach(&mut self, range: Range<u64>) -> Option<Self> {
        if let Feed::Source { source, range } = &self.feed {
            return Some(Self {
                progress: self.progress,
                ..Self::new(Feed::Source { source: *source, range: range.clone() })
            });
        }
        let length = Some(range.end - range.start).filter(|&length| length <= DETACHED_BYTES)?;
        let buffer = self.peek(range.start, length).ok()?.to_vec();
        let stream = Stream { reader: None, failure_kind: ProblemKind::Damaged, failure: self.failure(), released: 0 };
        Some(Self { feed: Feed::Stream(stream), filled: buffer.len(), buffer, start: range.start, progress: None })
    }

    /// `range` of a source as a file of its own. A stream has no such thing: use a [`Cursor`](super::Cursor).
    pub(crate) fn part(&self, part: Range<u64>) -> Option<Self> {
        let Feed::Source { source, range } = &self.feed else { return None };
        let within = |offset: u64| range.start.saturating_add(offset).min(range.end);
        Some(Self {
            progress: self.progress,
            ..Self::new(Feed::Source { source: *source, range: within(part.start)..within(part.end) })
        })
    }

    /// The first place from `offset` on where `needle` stands. What lies before it is released.
    pub(crate) fn find(&mut self, needle: &[u8], mut offset: u64) -> Result<Option<u64>> {
        loop {
            self.release(offset);
            let chunk = self.peek(offset, SOURCE_READ + needle.len() as u64)?;
            match memchr::memmem::find(chunk, needle) {
                Some(at) => return Ok(Some(offset + at as u64)),
                None if chunk.len() as u64 <= SOURCE_READ => return Ok(None),
                None => offset += SOURCE_READ,
            }
        }
    }

    /// Moves on to `end`, and fails if the input does not go that far.
    pub(crate) fn pass_to(&mut self, end: u64, what: &str) -> Result<()> {
        self.release(end.saturating_sub(1));
        self.require(end, what)
    }

    pub(crate) fn held_bytes(&self) -> u64 {
        self.buffer.len() as u64
    }

    fn buffered_end(&self) -> u64 {
        self.start + self.filled as u64
    }

    fn known_end(&self) -> u64 {
        match &self.feed {
            Feed::Source { range, .. } => range.end - range.start,
            Feed::Stream(_) => self.buffered_end(),
        }
    }

    fn fill(&mut self, wanted: Range<u64>) -> Result<()> {
        let Feed::Source { source, range } = &self.feed else {
            return self.fill_from_stream(wanted);
        };
        let available = (range.end - range.start).saturating_sub(wanted.start);
        let length = (wanted.end - wanted.start).max(SOURCE_READ).min(available);
        (self.start, self.filled) = (wanted.start, 0);
        if length > 0 {
            grow(&mut self.buffer, length, wanted.start)?;
            let read = source.read_exact_at(range.start + wanted.start, &mut self.buffer[..clamped(length)]);
            read.map_err(|error| Fault::unreadable(wanted.start, &error))?;
            self.filled = clamped(length);
        }
        Ok(())
    }

    fn fill_from_stream(&mut self, wanted: Range<u64>) -> Result<()> {
        let Feed::Stream(stream) = &mut self.feed else { return Ok(()) };
        if wanted.start < self.start {
            return Err(Fault::damaged(wanted.start, "it points back into data that came before it"));
        }
        while let Some(reader) = stream.reader.as_mut().filter(|_| self.start + (self.filled as u64) < wanted.end) {
            // Dropping moves what is kept, so wait until that is the smaller part.
            let released = clamped(stream.released.min(wanted.start).saturating_sub(self.start));
            let droppable = released.min(self.filled.saturating_sub(clamped(TAIL_BYTES)));
            if droppable > 0 && (droppable >= self.filled - droppable || self.filled as u64 >= HELD_BYTES) {
                self.buffer.copy_within(droppable..self.filled, 0);
                (self.start, self.filled) = (self.start + droppable as u64, self.filled - droppable);
            }
            // A package has thousands of small members, so the buffer starts small.
            if self.filled == self.buffer.len() || (self.start > 0 && self.buffer.len() < STREAM_READ) {
                let roomier = (self.buffer.len() as u64 * 3 / 2 + SOURCE_READ).min(HELD_BYTES);
                grow(&mut self.buffer, roomier.max(self.filled as u64 + 1), wanted.start)?;
            }
            let room = (self.buffer.len() - self.filled).min(STREAM_READ);
            match reader.read(&mut self.buffer[self.filled..][..room]) {
                Ok(0) => stream.reader = None,
                Ok(read) => {
                    self.filled += read;
                    self.progress.inspect(|progress| progress(read as u64));
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    stream.failure = Some(Fault::from_io(error, stream.failure_kind, self.start + self.filled as u64));
                    stream.reader = None;
                }
            }
        }
        Ok(())
    }
}

fn grow(buffer: &mut Vec<u8>, length: u64, offset: u64) -> Result<()> {
    let more = clamped(length).saturating_sub(buffer.len());
    if length > HELD_BYTES || buffer.try_reserve_exact(more).is_err() {
        let most = words::bytes(HELD_BYTES.min(length - 1));
        return Err(Fault::too_large(offset, format!("reading it would hold more than {most} in memory")));
    }
    buffer.resize(buffer.len() + more, 0);
    Ok(())
}
