//! Will this binary run on this AMD GPU, and if not, why?
//!
//! A [`Reader`] turns a file into an [`Inventory`] of its GPU code, and [`check`] replays ROCm's loader over that.
//!
//! ```
//! use gfxfit_core::{Outcome, Question, Reader, check};
//!
//! # let library = include_bytes!("../../tests/fixtures/libradeon.so");
//! let inventory = Reader::new().read("libradeon.so", &library);
//! let report = check(&inventory, &Question::about("RX 6700 XT"))?;
//!
//! let verdict = &report.verdicts[0];
//! assert_eq!(verdict.outcome, Outcome::Fails);
//! assert_eq!(verdict.fixes[0].text, "HSA_OVERRIDE_GFX_VERSION=10.3.0");
//! # Ok::<(), gfxfit_core::QuestionError>(())
//! ```
//!
//! The crate lives under a few constraints:
//!
//! - No files, network or browser types, so it builds for wasm32. Bytes come through a [`Source`] or a stream.
//! - The input is never held whole, and offsets are `u64` everywhere.
//! - Bad input becomes a [`Problem`], and what was not read is unknown, never absent.
//! - Messages quote names from the input as they are. Escape them for wherever they are shown.

// Shared with the command and the page, and no part of the API.
#[doc(hidden)]
pub mod analysis;
mod compat;
mod elf;
mod extract;
mod fatbin;
mod input;
mod inventory;
mod limits;
// Shared with the bridge, the server and the page, and no part of the API.
#[doc(hidden)]
pub mod live;
mod mach;
mod message_pack;
mod package;
mod paste;
mod problem;
mod read;
mod registry;
mod targets;
// Shared with the command and the page, and no part of the API.
#[doc(hidden)]
pub mod words;

pub use compat::{
    BinaryOutcome, ErrorMatch, ExpectedTargets, Explanation, Fix, Loader, Note, Outcome, Picked, Question,
    QuestionError, Report, Safety, Step, StepKind, Table, TargetMismatch, Verdict, check, explain, releases,
};
pub use extract::{Extract, Extraction, plan_extraction};
pub use fatbin::host::Linkage;
pub use input::{Observer, Source};
pub use inventory::{
    Binary, Bundle, CodeObject, Compression, Entry, FileKind, Inventory, Module, ModuleForm, OtherFile, Payload,
    Summary, TargetSummary,
};
pub use problem::{Problem, ProblemKind};
pub use read::Reader;
pub use registry::{IsaName, NameError, TargetId};
pub use targets::{GccDefaults, IsaReport, Target, targets};
