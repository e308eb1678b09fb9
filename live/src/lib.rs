//! Checking predictions on a live host: what it reports, what to send it, and what its answers add up to.
//!
//! Nothing here touches a runtime or a network. `gfxfit-runtime-bridge` does the one, and its callers the other.

mod batch;
mod data;
mod dispatch;
mod failure;
mod fleet;
mod forecast;
mod host;
mod host_check;
mod host_kind;
mod image;
mod launch;
mod limits;
mod load_plan;
mod numbers;
mod program;
mod report;
mod request;
mod run;
mod scrubbing;
mod verification;
mod wording;

pub use batch::{Batch, Fingerprint, HostPlan, Submission, Untried};
pub use data::DataFile;
pub use dispatch::Dispatch;
pub use failure::{Failure, FailureCode};
pub use fleet::{Change, Fleet, Group, Member, Roster, Scope, SelftestRecord, Status};
pub use forecast::{Forecast, GroupForecast};
pub use host::Host;
pub use image::{Image, Prediction};
pub use launch::{Launch, tolerance};
pub use limits::{LAUNCH_BYTES, NUMBER_FILE_BYTES};
pub use load_plan::{Item, LoadPlan};
pub use numbers::Number;
pub use program::Obstacle;
pub use request::{Request, can_be_set_remotely};
pub use run::{HostRun, Run, Stage};
pub use verification::{GpuResult, Load, Observed, Verification, Warning};
