//! Telling the page how far a request has got.

use std::sync::{Mutex, PoisonError};

use gfxfit_core::{CodeObject, Extraction, Observer};
use gfxfit_messages::{Advance, Message};

const INTERVAL_MS: f64 = 80.0;

/// What has not been told yet, and when something last was.
#[derive(Default)]
pub(crate) struct Untold(Mutex<(Advance, f64)>);

impl Untold {
    pub(crate) fn add(&self, change: impl FnOnce(&mut Advance)) {
        let (advance, told) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(advance);
        let now = js_sys::Date::now();
        if now - *told >= INTERVAL_MS {
            *told = now;
            crate::post(&Message::Advance(std::mem::take(advance)));
        }
    }
}

impl Drop for Untold {
    fn drop(&mut self) {
        let (advance, _) = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        crate::post(&Message::Advance(std::mem::take(advance)));
    }
}

/// A first read goes by bytes.
pub(crate) struct ReadProgress {
    size: u64,
    untold: Untold,
}

impl ReadProgress {
    pub(crate) fn of(size: u64) -> Self {
        Self { size: size.max(1), untold: Untold::default() }
    }
}

impl Observer for ReadProgress {
    fn advanced(&self, bytes: u64) {
        self.untold.add(|advance| advance.part += bytes as f64 / self.size as f64);
    }

    fn found(&self, object: &CodeObject) {
        self.untold.add(|advance| advance.found.add(object));
    }
}

/// A second read skips most bytes, so it goes by the pieces that it has delivered.
pub(crate) struct ExtractionProgress<'a> {
    extraction: &'a Extraction<'a>,
    counted: Mutex<usize>,
    untold: Untold,
}

impl<'a> ExtractionProgress<'a> {
    pub(crate) fn of(extraction: &'a Extraction<'a>) -> Self {
        Self { extraction, counted: Mutex::default(), untold: Untold::default() }
    }

    pub(crate) fn update(&self) {
        let (delivered, all) = self.extraction.progress();
        let new =
            delivered - std::mem::replace(&mut *self.counted.lock().unwrap_or_else(PoisonError::into_inner), delivered);
        if new > 0 {
            self.untold.add(|advance| advance.part += new as f64 / all as f64);
        }
    }
}

impl Observer for ExtractionProgress<'_> {
    fn advanced(&self, _: u64) {
        self.update();
    }
}
