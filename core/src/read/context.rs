//! What the parsers of one input share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Reader;
use crate::fatbin::zstd::Decoders;
use crate::input::Observer;
use crate::inventory::CodeObject;
use crate::limits::{EXPANSION_BASE_BYTES, EXPANSION_RATIO};
use crate::problem::{Fault, Result};
use crate::words;

pub(crate) struct Context<'a> {
    pub(crate) zstd: &'a Decoders,
    observer: Option<&'a dyn Observer>,
    /// `None` for a stream.
    size: Option<u64>,
    advanced: AtomicU64,
    expanded: AtomicU64,
}

impl<'a> Context<'a> {
    pub(super) fn new(reader: &'a Reader<'_>, size: Option<u64>) -> Self {
        Self { zstd: &reader.zstd, observer: reader.observer, size, advanced: 0.into(), expanded: 0.into() }
    }

    /// Asks leave to decompress `bytes` more. No size in the input bounds that work, so this budget has to.
    pub(crate) fn expand(&self, bytes: u64) -> Result<()> {
        let input = self.size.unwrap_or_else(|| self.advanced.load(Relaxed));
        let budget = EXPANSION_BASE_BYTES.saturating_add(input.saturating_mul(EXPANSION_RATIO));
        let within_budget = |expanded: u64| expanded.checked_add(bytes).filter(|&total| total <= budget);
        self.expanded
            .fetch_update(Relaxed, Relaxed, within_budget)
            .map(drop)
            .map_err(|_| Fault::too_large(0, format!("the input would unpack to more than {}", words::bytes(budget))))
    }

    pub(crate) fn found(&self, object: &CodeObject) {
        self.observer.inspect(|observer| observer.found(object));
    }

    /// Reports the bytes that were never looked at as dealt with too.
    pub(super) fn complete(&self) {
        self.advanced(self.size.unwrap_or(0));
    }
}

impl Observer for Context<'_> {
    /// Parsers count roughly, so this keeps the total within the size.
    fn advanced(&self, bytes: u64) {
        let after = |before: u64| before.saturating_add(bytes).min(self.size.unwrap_or(u64::MAX));
        let (Ok(before) | Err(before)) = self.advanced.fetch_update(Relaxed, Relaxed, |before| Some(after(before)));
        self.observer.inspect(|observer| observer.advanced(after(before) - before));
    }
}
