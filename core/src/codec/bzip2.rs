//! bzip2 streams, one after another. Starting one clears megabytes, however short it is, so each is paid for.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;

use crate::input::Meter;

/// What a stream counts for in the budget.
const STREAM_BYTES: u64 = 1024;

pub(super) struct Streams<'a, R> {
    /// `None` only while one gives way to the next.
    current: Option<BzDecoder<R>>,
    meter: &'a dyn Meter,
}

impl<'a, R: BufRead> Streams<'a, R> {
    pub(super) fn new(input: R, meter: &'a dyn Meter) -> Self {
        meter.count(STREAM_BYTES);
        Self { current: Some(BzDecoder::new(input)), meter }
    }
}

impl<R: BufRead> Read for Streams<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.current {
            let read = stream.read(buffer)?;
            if read > 0 || buffer.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
            self.meter.check(0)?;
            self.current = self.current.take().and_then(|ended| Self::new(ended.into_inner(), self.meter).current);
        }
        Ok(0)
    }
}
