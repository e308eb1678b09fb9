//! Taking GPU code out of the input, in a second read.

mod extraction;
mod loads;
mod location;
mod plan;
mod sources;

pub use extraction::{ExtractError, Extraction};
pub use loads::{PlannedLoad, plan_loads};
pub use location::Location;
pub use plan::{Extract, plan_extraction};
pub use sources::Sources;
