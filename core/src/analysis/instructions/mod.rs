//! The instructions of kernels: counted, listed, and set side by side.

mod counts;
mod disassembly;
mod function;
mod side_by_side;

pub use self::counts::InstructionCounts;
pub(super) use self::counts::{ClassSet, Counted, count_all};
pub use self::disassembly::{Disassembly, KernelPlace};
pub use self::function::{Function, Line};
pub use self::side_by_side::{LinePair, side_by_side};
