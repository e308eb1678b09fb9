//! What comes after "does it load": a build's kernels, its size, two builds compared, and the targets to build for.
//!
//! Read a [`Build`] once, and then ask it any number of questions.
//!
//! | Call | Answers as | With |
//! | --- | --- | --- |
//! | [`Build::kernels`] | `gfxfit kernels` | each kernel's registers, spills and occupancy |
//! | [`Build::disassemble`] | `gfxfit disasm` | each kernel's instructions |
//! | [`Build::check`] | `gfxfit check` | a verdict that also reads the instructions, where an override turns on them |
//! | [`Build::size`] | `gfxfit size` | each target's bytes, and the GPUs that dropping it would lose |
//! | [`diff`] | `gfxfit diff` | what got worse between two builds |
//! | [`plan`], [`Build::plan`] | `gfxfit plan` | the shortest list of targets for some GPUs |
//!
//! ```
//! use gfxfit_core::Question;
//! use gfxfit_core::analysis::{Build, Gate, Regression, diff};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let old = Build::read("old.hsaco", std::fs::read("../tests/fixtures/spills-0.hsaco")?);
//! let new = Build::read("new.hsaco", std::fs::read("../tests/fixtures/spills-1.hsaco")?);
//! let every_gpu = Question::default();
//!
//! let kernels = new.kernels(&every_gpu)?;
//! let spilling: Vec<_> = kernels.iter().filter(|kernel| kernel.figures.vgpr_spills > Some(0)).collect();
//! assert_eq!(spilling[0].demangled, "convolve(float volatile*)");
//!
//! let changes = diff(&old, &new, &every_gpu, &Gate::default())?;
//! assert_eq!(changes.passed, Some(false));
//! assert!(changes.failed_on.contains(&Regression::Spills));
//! # Ok(())
//! # }
//! ```
//!
//! Each answer lists what could not be read as its `problems`. A gate should not pass while there are any.

mod audit;
mod build;
mod caveats;
mod diff;
mod instructions;
mod kernels;
mod library;
mod plan;
mod size;

pub use gfxfit_isa::Class;

pub(crate) use self::audit::audit_pairs;
pub use self::audit::{audit, check_with_audits};
pub use self::build::Build;
pub use self::diff::{
    ChangeKind, Diff, Gate, KernelChange, KernelUsage, Loss, Regression, TargetChange, UnusedLine, diff,
};
pub use self::instructions::{Disassembly, Function, InstructionCounts, KernelPlace, Line, LinePair, side_by_side};
pub use self::kernels::{Kernel, KernelTask, Kernels, Metric, OccupancyCurve, ReadKernels, SortKey};
pub use self::plan::{BuildPlan, GenericChoice, GenericFit, Saving, plan};
pub use self::size::{ByteRange, Bytes, FileSize, SizeReport, Slimmed, TargetSize};
pub use crate::compat::{Cover, shortest_cover};
pub use crate::demangle::demangle;
pub use crate::mach::{Figures, Parameter, Signature};
pub use crate::registry::occupancy::Limit;
