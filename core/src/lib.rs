#![doc = include_str!("../README.md")]

// Shared with the command and the page, and no part of the API.
#[doc(hidden)]
pub mod analysis;
mod codec;
mod compat;
mod context;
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
// Shared with the server and the page, and no part of the API.
#[doc(hidden)]
pub mod privacy;
mod problem;
mod read;
mod registry;
mod targets;
mod versioned;

pub use compat::{
    BinaryOutcome, ErrorMatch, ExpectedTargets, Explanation, Fix, Loader, Note, Outcome, Picked, Question,
    QuestionError, Report, Safety, Step, StepKind, Table, TargetMismatch, Verdict, check, explain, releases,
};
pub use context::Observer;
pub use extract::{Extract, ExtractError, Extraction, Location, Sources, plan_extraction};
pub use fatbin::host::Linkage;
#[cfg(any(unix, windows))]
pub use input::FileSource;
pub use input::Source;
pub use inventory::{
    Binary, Bundle, CodeObject, Compression, Entry, FileKind, FoundLibraries, Inventory, Link, Module, ModuleForm,
    OtherFile, Payload, SearchScope, Summary, TargetSummary,
};
pub use problem::{Problem, ProblemKind};
pub use read::{FolderEntry, Reader};
pub use registry::{IsaName, NameError, TargetId};
pub use targets::{
    Comparison, FeatureEntry, GccDefaults, IsaReport, Lookup, Target, compare_targets, look_up, targets,
};
pub use versioned::Versioned;
