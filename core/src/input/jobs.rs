//! Independent pieces of work: on rayon's threads with the `threads` feature, otherwise on the spot.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::Window;
use crate::limits::QUEUED_BYTES;

#[cfg(feature = "threads")]
use rayon::{Scope, in_place_scope};
#[cfg(not(feature = "threads"))]
use unthreaded::{Scope, in_place_scope};

/// What a waiting job takes apart from its bytes.
const JOB_BYTES: u64 = 1024;

/// Each with its job's number.
type Results<T> = Arc<Mutex<Vec<(usize, T)>>>;

pub(crate) struct Jobs<'s, 'a, T> {
    scope: &'s Scope<'a>,
    results: Results<T>,
    started: usize,
    queued_bytes: Arc<AtomicU64>,
}

/// Runs `produce`, waits for the jobs that it starts, and returns their results in the order they were started.
pub(crate) fn run_jobs<'a, T: Send + 'a, R>(produce: impl FnOnce(&mut Jobs<'_, 'a, T>) -> R) -> (R, Vec<T>) {
    let results = Results::default();
    let produced = in_place_scope(|scope| {
        produce(&mut Jobs { scope, results: results.clone(), started: 0, queued_bytes: Arc::default() })
    });
    let mut results = std::mem::take(&mut *results.lock().unwrap_or_else(PoisonError::into_inner));
    results.sort_by_key(|&(index, _)| index);
    (produced, results.into_iter().map(|(_, result)| result).collect())
}

impl<'a, T: Send + 'a> Jobs<'_, 'a, T> {
    /// Has `work` read `range` of the window, on another thread if that is affordable.
    pub(crate) fn start(
        &mut self,
        window: &mut Window<'a>,
        range: Range<u64>,
        work: impl FnOnce(&mut Window<'a>) -> T + Send + 'a,
    ) {
        let has_room = cfg!(feature = "threads") && self.queued_bytes.load(Ordering::Relaxed) < QUEUED_BYTES;
        let Some(mut detached) = has_room.then(|| window.detach(range)).flatten() else {
            return self.add(work(window));
        };
        let (index, results, queued_bytes) = (self.started, self.results.clone(), self.queued_bytes.clone());
        let weight = JOB_BYTES + detached.held_bytes();
        self.started += 1;
        queued_bytes.fetch_add(weight, Ordering::Relaxed);
        self.scope.spawn(move |_| {
            let result = work(&mut detached);
            results.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
            queued_bytes.fetch_sub(weight, Ordering::Relaxed);
        });
    }

    /// Adds a result that took no job, in its place in the order.
    pub(crate) fn add(&mut self, result: T) {
        self.results.lock().unwrap_or_else(PoisonError::into_inner).push((self.started, result));
        self.started += 1;
    }
}

#[cfg(not(feature = "threads"))]
mod unthreaded {
    pub(super) struct Scope<'a>(std::marker::PhantomData<&'a ()>);

    impl Scope<'_> {
        pub(super) fn spawn(&self, job: impl FnOnce(&Self)) {
            job(self);
        }
    }

    pub(super) fn in_place_scope<'a, R>(work: impl FnOnce(&Scope<'a>) -> R) -> R {
        work(&Scope(std::marker::PhantomData))
    }
}
