//! What comes after "does it load": kernels, size, two builds compared, and a target list to build for.

mod caveats;
mod diff;
mod kernels;
mod library;
mod plan;
mod size;

pub use diff::{Build, Diff, Gate, KernelChange, Loss, Regression, Side, TargetChange, UnusedLine, diff};
pub use kernels::{Column, Detail, Kernel, KernelReader, KernelTable, Selection, Sorting, write_csv};
pub use plan::{BuildPlan, GenericChoice, Saving, plan};
pub use size::{ByteRange, Bytes, FileSize, SizeReport, StreamReader, Streams, TargetSize, size};

pub use crate::mach::Figures;
pub use crate::registry::occupancy::Limit;
