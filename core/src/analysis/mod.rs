//! What comes after "does it load": kernels, size, two builds compared, a target list to build for, and the atlas.

mod atlas;
mod csv;
mod demangle;
mod diff;
mod diff_text;
mod gate;
mod kernel;
mod plan;
mod selection;
mod size;
mod table;

pub use self::csv::write_csv;
pub use atlas::{Comparison, FeatureEntry, Lookup, compare, look_up};
pub use diff::{Build, Diff, KernelChange, Side, TargetChange, diff};
pub use gate::{Gate, Regression};
pub use kernel::{Column, Kernel};
pub use plan::{BuildPlan, GenericChoice, Saving, plan};
pub use selection::{Detail, Selection, Sorting};
pub use size::{Bytes, FileSize, SizeReport, TargetSize, account, size};
pub use table::{KernelReader, KernelTable};

pub use crate::mach::Figures;
pub use crate::registry::occupancy::Limit;
