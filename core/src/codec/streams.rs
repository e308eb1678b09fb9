//! gzip or bzip2 streams, one after another, and then perhaps the zeros that pad a pipe's or a tape's last block.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

use crate::input::Budget;
use crate::problem::Fault;

/// A decoder of one stream.
pub(super) trait StreamDecoder: Read {
    type Input: BufRead;
    /// What starting one counts for in the budget, as it clears its tables however short it is.
    const COST: u64;
    fn start(input: Self::Input) -> Self;
    fn input(&mut self) -> &mut Self::Input;
    fn into_input(self) -> Self::Input;
}

impl<R: BufRead> StreamDecoder for BzDecoder<R> {
    type Input = R;
    const COST: u64 = 1024;

    fn start(input: R) -> Self {
        Self::new(input)
    }

    fn input(&mut self) -> &mut R {
        self.get_mut()
    }

    fn into_input(self) -> R {
        self.into_inner()
    }
}

impl<R: BufRead> StreamDecoder for GzDecoder<R> {
    type Input = R;
    const COST: u64 = 32;

    fn start(input: R) -> Self {
        Self::new(input)
    }

    fn input(&mut self) -> &mut R {
        self.get_mut()
    }

    fn into_input(self) -> R {
        self.into_inner()
    }
}

pub(super) struct Streams<'a, S> {
    /// `None` after the last.
    current: Option<S>,
    budget: &'a Budget,
}

impl<'a, S: StreamDecoder> Streams<'a, S> {
    pub(super) fn new(input: S::Input, budget: &'a Budget) -> Self {
        budget.count(S::COST);
        Self { current: Some(S::start(input)), budget }
    }
}

impl<S: StreamDecoder> Read for Streams<'_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.current {
            let read = stream.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            if stream.input().fill_buf()?.first().is_none_or(|&byte| byte == 0) {
                return skip_padding(stream.input()).map(|()| 0);
            }
            self.budget.check(0)?;
            self.current = self.current.take().and_then(|ended| Self::new(ended.into_input(), self.budget).current);
        }
        Ok(0)
    }
}

/// Fails unless all the rest is zeros.
fn skip_padding(input: &mut impl BufRead) -> io::Result<()> {
    loop {
        let rest = input.fill_buf()?;
        if rest.is_empty() {
            return Ok(());
        }
        if rest.iter().any(|&byte| byte != 0) {
            return Err(Fault::damaged(0, "other data follows its compressed stream").into());
        }
        let length = rest.len();
        input.consume(length);
    }
}
