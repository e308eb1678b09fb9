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
mod host_kind;
mod host_limits;
mod image;
mod launch;
mod numbers;
mod plan;
mod program;
mod report;
mod request;
mod run;
mod scrubbing;
mod verification;
mod wording;

pub use batch::{Assignment, Batch, Fingerprint, Submission, Untried};
pub use dispatch::Dispatch;
pub use failure::{Failure, FailureCode};
pub use fleet::{Change, Fleet, Group, Member, Roster, Scope, SelftestRecord, Status};
pub use forecast::{Forecast, GroupForecast};
pub(crate) use host::Card;
pub use host::{Agent, Host, SkippedGpu};
pub use image::{Image, Prediction};
pub use launch::{Launch, tolerance};
pub use numbers::Number;
pub use plan::{Item, Plan};
pub use program::Obstacle;
pub use request::Request;
pub use run::{HostRun, Run, Stage};
pub use verification::{GpuResult, Load, Observed, Verification, Warning};

pub use crate::compat::environment::{affects_loading, can_be_set_from_afar, shareable};
pub use crate::compat::release_name;
pub use crate::limits::{LAUNCH_BYTES, NUMBER_FILE_BYTES};
pub use crate::mach::{Parameter, Signature};
