//! A request's body, in a temporary file that has no name and so cannot be left behind.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures_util::StreamExt;
use gfxfit_core::Source;
use gfxfit_live::{Failure, FailureCode, LAUNCH_BYTES};
use positioned_io::ReadAt;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout_at};

use crate::listener::STALL_TIMEOUT;

/// A client that averages less is holding its place, not uploading.
const SLOWEST_BYTES_PER_SECOND: u64 = 10_000;

/// What is left of the body.
#[derive(Clone)]
pub(crate) struct SpooledBody {
    file: Arc<File>,
    start: u64,
    end: u64,
}

impl SpooledBody {
    pub(crate) async fn spool(body: Body, largest: u64) -> Result<Self, Failure> {
        let within_limit = |size: u64| match size <= largest {
            true => Ok(size),
            false => Err(Failure::new(
                FailureCode::TooLarge,
                format!("the server takes no more than {}", words::bytes(largest)),
            )),
        };
        within_limit(body.size_hint().lower())?;
        let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(spool_failed)?);
        let (mut chunks, mut size, started) = (body.into_data_stream(), 0, Instant::now());
        loop {
            let earned = started + Duration::from_secs(size / SLOWEST_BYTES_PER_SECOND);
            let next = timeout_at(earned.min(Instant::now()) + STALL_TIMEOUT, chunks.next()).await;
            let Some(chunk) = next.map_err(|_| Failure::new(FailureCode::Stalled, "the upload stalled"))? else {
                break;
            };
            let chunk = chunk.map_err(|_| Failure::usage(format!("the upload was cut off after {size} bytes")))?;
            size = within_limit(size + chunk.len() as u64)?;
            file.write_all(&chunk).await.map_err(spool_failed)?;
        }
        file.flush().await.map_err(spool_failed)?;
        Ok(Self::of(file.into_std().await, size))
    }

    pub(crate) fn of(file: File, size: u64) -> Self {
        Self { file: Arc::new(file), start: 0, end: size }
    }

    /// `range` lies within it.
    pub(crate) fn part(&self, range: &Range<u64>) -> Self {
        Self { file: self.file.clone(), start: self.start + range.start, end: self.start + range.end }
    }

    /// Takes bytes from the front: a launch's argument, or a run's submission. `count` is as the query has it.
    pub(crate) fn take(&mut self, count: &str) -> Result<Vec<u8>, Failure> {
        let most = self.size().min(LAUNCH_BYTES);
        let count = count.parse().ok().filter(|&count: &usize| count as u64 <= most).ok_or_else(|| {
            Failure::usage(format!("the query must say how many bytes of the body each part has: {most} at most here"))
        })?;
        let mut bytes = vec![0; count];
        self.read_exact_at(0, &mut bytes).map_err(spool_failed)?;
        self.start += count as u64;
        Ok(bytes)
    }
}

impl Source for SpooledBody {
    fn size(&self) -> u64 {
        self.end - self.start
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        ReadAt::read_exact_at(&*self.file, self.start + offset, buffer)
    }
}

fn spool_failed(error: io::Error) -> Failure {
    Failure::internal(format!("the server cannot keep the upload in a temporary file: {error}"))
}
