//! A stretch of a window as a `BufRead`, to feed a decompressor.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use super::{Budget, Window};
use crate::problem::Fault;

const CHUNK: u64 = 256 << 10;

pub(crate) struct Cursor<'w, 'a> {
    window: &'w mut Window<'a>,
    left: Range<u64>,
    /// The end of what the last `fill_buf` returned.
    chunk_end: u64,
    /// Why the input ended before `left` did.
    fault: Option<Fault>,
    budget: Option<&'w Budget>,
}

impl<'w, 'a> Cursor<'w, 'a> {
    /// `range` may end at `u64::MAX` for data that finds its own end.
    pub(crate) fn new(window: &'w mut Window<'a>, range: Range<u64>) -> Self {
        Self { window, chunk_end: range.start, left: range, fault: None, budget: None }
    }

    /// For compressed data, which can take long to decode into nothing.
    pub(crate) fn metered(window: &'w mut Window<'a>, range: Range<u64>, budget: &'w Budget) -> Self {
        Self { budget: Some(budget), ..Self::new(window, range) }
    }

    pub(crate) fn position(&self) -> u64 {
        self.left.start
    }

    /// Why the input gave less than was asked of it, if it did.
    pub(crate) fn fault(&self) -> Option<Fault> {
        self.fault.clone()
    }

    fn next_chunk(&mut self) -> Result<(), Fault> {
        let position = self.left.start;
        self.budget.map_or(Ok(()), |budget| budget.check(position))?;
        self.window.release(position);
        self.window.require(position + 1, "the compressed stream")?;
        self.chunk_end = position + self.window.peek(position, CHUNK.min(self.left.end - position))?.len() as u64;
        Ok(())
    }
}

impl BufRead for Cursor<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.left.is_empty() {
            return Ok(&[]);
        }
        // A decompressor may look past the end of a whole stream, so running out is for it to object to.
        if self.left.start == self.chunk_end
            && let Err(fault) = self.next_chunk()
        {
            self.fault.get_or_insert(fault);
            return Ok(&[]);
        }
        Ok(self.window.peek(self.left.start, self.chunk_end - self.left.start)?)
    }

    fn consume(&mut self, amount: usize) {
        self.left.start += amount as u64;
        self.window.credit(amount as u64);
        self.budget.inspect(|budget| budget.count(amount as u64));
    }
}

impl Read for Cursor<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}
