//! A progress bar on standard error, if that is a terminal and the work takes a while.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use gfxfit_core::{CodeObject, Observer};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that only flashes by is noise.
const QUIET_TIME: Duration = Duration::from_millis(300);
const STEPS: u64 = 1 << 40;

pub(crate) struct Progress {
    bar: ProgressBar,
    started: Instant,
    bytes: AtomicU64,
    objects: AtomicU64,
}

impl Progress {
    /// The size of a pipe is not known.
    pub(crate) fn new(size: Option<u64>) -> Self {
        match size {
            Some(size) => Self::showing(
                ProgressBar::new(size),
                "Reading {bar:30.cyan/dim} {decimal_bytes} of {decimal_total_bytes}  {msg}",
            ),
            None => Self::showing(ProgressBar::no_length(), "Reading {decimal_bytes}  {msg}"),
        }
    }

    pub(crate) fn of_rewrite() -> Self {
        Self::showing(ProgressBar::new(STEPS), "Rewriting {bar:30.cyan/dim} {percent}%")
    }

    /// By a part of the whole, which is 1.
    #[allow(clippy::cast_possible_truncation, reason = "a part is at most 1")]
    pub(crate) fn advance_by(&self, part: f64) {
        self.advanced((part * STEPS as f64) as u64);
    }

    fn showing(bar: ProgressBar, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = bar.with_style(style.progress_chars("━╸─")).with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now(), bytes: 0.into(), objects: 0.into() }
    }

    fn is_shown(&self) -> bool {
        !self.bar.is_hidden() && self.started.elapsed() > QUIET_TIME
    }
}

impl Observer for Progress {
    fn advanced(&self, bytes: u64) {
        let total = self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if self.is_shown() {
            self.bar.set_position(total);
        }
    }

    fn found(&self, _: &CodeObject) {
        let total = self.objects.fetch_add(1, Ordering::Relaxed) + 1;
        if self.is_shown() {
            self.bar.set_message(words::count(total, "code object"));
        }
    }
}
