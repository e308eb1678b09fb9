//! Checking predictions on a live host: what it reports, what to send it, and what its answers add up to.
//!
//! Nothing here touches a runtime or a network. `gfxfit-runtime-bridge` does the one, and its callers the other.

mod batch;
mod data;
mod dispatch;
mod doctor;
mod failure;
mod fleet;
mod forecast;
mod host;
mod host_check;
mod host_kind;
mod host_run;
mod image;
mod launch;
mod limits;
mod load_plan;
mod markdown;
mod member;
mod numbers;
mod program;
mod report;
mod request;
mod run;
mod run_report;
mod scope;
mod scrubbing;
mod selftest_record;
mod submission;
mod token_access;
mod trouble;
mod untried;
mod verification;
mod wording;

pub use batch::Batch;
pub use data::DataFile;
pub use dispatch::Dispatch;
pub use doctor::{
    Card, DeviceAccess, DeviceGroup, Diagnosis, DriverGpu, ExaminedGpu, Finding, FindingCode, GpuSource, Install,
    InstallKind, KernelModule, Place, PlaceKind, Platform, Severity, System,
};
pub use failure::{Failure, FailureCode};
pub use fleet::{Fleet, Group, Roster};
pub use forecast::{Forecast, GroupForecast};
pub use host::Host;
pub use host_run::{HostRun, Stage};
pub use image::{Image, Prediction};
pub use launch::{Launch, tolerance};
pub use limits::{LAUNCH_BYTES, LONGEST_DIAGNOSIS, NUMBER_FILE_BYTES, PATIENCE};
pub use load_plan::{Item, LoadPlan};
pub use member::{Activity, Change, Member, Status};
pub use numbers::Number;
pub use program::Obstacle;
pub use request::{Request, can_be_set_remotely};
pub use run::Run;
pub use run_report::{LoadedLibrary, MissingLibrary, RunProcess, RunReport, screening_question};
pub use scope::{LeftOut, RunScope, Scope};
pub use selftest_record::{SelftestRecord, SelftestState};
pub use submission::{Fingerprint, HostPlan, Submission, Untried};
pub use token_access::TokenAccess;
pub use trouble::Trouble;
pub use untried::require_drivable;
pub use verification::{GpuResult, Load, Observed, Verification, Warning};
