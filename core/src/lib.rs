#![doc = include_str!("../README.md")]

pub mod analysis;
mod codec;
mod compat;
mod context;
mod demangle;
pub mod edits;
mod elf;
mod extract;
mod fatbin;
mod file_path;
mod input;
mod inventory;
mod limits;
mod mach;
mod machine;
mod message_pack;
mod package;
mod problem;
mod question_error;
mod read;
mod registry;
mod release;
mod targets;
mod versioned;

pub use compat::{
    Action, Bearing, BinaryOutcome, Code, ErrorMatch, ExpectedTargets, Explanation, Fix, Loader, Note, Outcome,
    PackageVerdict, ParsedQuestion, Picked, Question, Report, Selection, Shell, Step, StepKind, TargetMismatch,
    Verdict, check, explain,
};
pub use context::Observer;
pub use extract::{Extract, ExtractError, Extraction, Location, PlannedLoad, Sources, plan_extraction, plan_loads};
pub use file_path::FilePath;
#[cfg(any(unix, windows))]
pub use input::FileSource;
pub use input::Source;
pub use inventory::{
    Binary, Bundle, CodeObject, Compression, Entry, FileKind, FoundLibraries, Inventory, Link, Linkage, LoadError,
    Module, ModuleForm, OtherFile, Payload, SearchScope, Summary, TargetSummary,
};
pub use machine::{Agent, Device, Gpu, Machine, Os, RuntimeReport, SkippedGpu, variables};
pub use problem::{Problem, ProblemKind};
pub use question_error::{QuestionError, QuestionErrorKind};
pub use read::{FolderEntry, Piece, ReadPiece, Reader};
pub use registry::{IsaName, NameError, Safety, TargetId};
pub use release::{ReleaseName, Table, is_rocm_library, look_up_release, releases};
pub use targets::{
    Comparison, FeatureEntry, GccDefaults, IsaReport, Lookup, TableEntry, Target, compare_targets, look_up, targets,
};
pub use versioned::Versioned;
