//! How far a rewrite has got, going by the bytes that it has read of the files that change.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gfxfit_core::Source;

use crate::contents::Contents;

/// Takes each further part of the whole, which is 1.
pub(crate) type OnProgress = Arc<dyn Fn(f64) + Send + Sync>;

/// A file that tells of its share as it is read, and of the rest when it is dropped.
pub(crate) struct Watched {
    file: Contents,
    untold: AtomicU64,
    whole: u64,
    tell: OnProgress,
}

impl Watched {
    pub(crate) fn part_of(whole: u64, file: Contents, tell: &OnProgress) -> Contents {
        Contents::new(Self { untold: file.size().into(), file, whole: whole.max(1), tell: tell.clone() })
    }

    fn advance(&self, bytes: u64) {
        let before =
            self.untold.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| Some(it.saturating_sub(bytes)));
        (self.tell)(before.unwrap_or(0).min(bytes) as f64 / self.whole as f64);
    }
}

impl Source for Watched {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.advance(buffer.len() as u64);
        self.file.read_exact_at(offset, buffer)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.advance(u64::MAX);
    }
}
