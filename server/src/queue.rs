//! Work that is done one job at a time, with a bound on how many wait.

use std::sync::Arc;

use gfxfit_live::{Failure, FailureCode};
use gfxfit_runtime_bridge::Control;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

pub(crate) struct Queue {
    places: Arc<Semaphore>,
    turn: Arc<Mutex<()>>,
}

/// A place in the queue. Dropping it, as a client that leaves does, gives the place up.
pub(crate) struct Ticket {
    place: OwnedSemaphorePermit,
    turn: Arc<Mutex<()>>,
}

impl Queue {
    pub(crate) fn new(places: usize) -> Self {
        Self { places: Arc::new(Semaphore::new(places)), turn: Arc::default() }
    }

    pub(crate) fn join(&self) -> Result<Ticket, Failure> {
        let place = self.places.clone().try_acquire_owned();
        let place =
            place.map_err(|_| Failure::new(FailureCode::Busy, "the server's queue is full. Try again in a moment"))?;
        Ok(Ticket { place, turn: self.turn.clone() })
    }
}

impl Ticket {
    /// Waits its turn, then runs `job` on a thread. If this future is dropped, the job's [`Control`] is cancelled.
    pub(crate) async fn run<T: Send + 'static>(
        self,
        job: impl FnOnce(Control) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let held = (self.turn.lock_owned().await, self.place);
        let on_drop = CancelOnDrop(Control::default());
        let control = on_drop.0.clone();
        let thread = tokio::task::spawn_blocking(move || {
            // The next job starts only once this one's child is gone.
            let _held = held;
            job(control)
        });
        thread.await.map_err(Failure::internal)?
    }
}

pub(crate) struct CancelOnDrop(pub(crate) Control);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
