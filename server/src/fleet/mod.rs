//! The dashboard: the hosts of a file, what they report, and runs across them.

mod api;
mod headless;
mod hosts_file;
mod metrics;
#[cfg(unix)]
mod permissions;
mod runs;
mod schema;
mod store;
mod watch;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use gfxfit_core::live::Failure;

use self::api::Api;
pub(crate) use self::api::routes;
pub use self::hosts_file::Hosts;
use self::runs::Runs;
use self::store::Store;
pub(crate) use self::watch::Watch;

/// What `gfxfit serve --hosts` was told.
pub struct FleetSettings {
    /// The only ones that are ever contacted.
    pub hosts: Hosts,
    /// The folder of the database.
    pub data: PathBuf,
    /// Between two polls of a host that is up.
    pub poll: Duration,
    /// How long a run is kept. `None` is for ever.
    pub retention: Option<Duration>,
}

pub(crate) fn open(settings: FleetSettings, largest_upload: u64) -> Result<Api, Failure> {
    // Each host that is being asked takes a descriptor. Should the limit stay low, hosts show as down and say why.
    let _ = rlimit::increase_nofile_limit(1 << 16);
    let store = Store::open(&settings.data, settings.retention)?;
    let watch = Arc::new(Watch::new(settings.hosts, settings.poll, store.clone())?);
    Ok(Api { runs: Runs::new(watch.clone(), store), watch, largest_upload })
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
