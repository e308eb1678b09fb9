//! What comes after "does it load": kernels, size, two builds compared, a target list to build for, and the atlas.

mod atlas;
mod demangle;
mod diff;
mod diff_text;
mod kernel;
mod plan;
mod selection;
mod size;
mod table;

pub use atlas::{Comparison, FeatureEntry, Lookup, compare, look_up};
pub use diff::{Build, Diff, Gate, KernelChange, Regression, Side, TargetChange, diff};
pub use kernel::{Column, Kernel, write_csv};
pub use plan::{BuildPlan, GenericChoice, Saving, plan};
pub use selection::{Detail, Selection, Sorting};
pub use size::{Bytes, FileSize, SizeReport, TargetSize, size};
pub use table::{KernelReader, KernelTable};

pub use crate::mach::Figures;
pub use crate::registry::occupancy::Limit;
