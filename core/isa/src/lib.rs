#![doc = include_str!("../README.md")]

// The generator reads the layouts and tries out the printers. They change with the tables.
#[allow(missing_docs)]
pub mod encoding;
#[allow(missing_docs)]
pub mod field;
#[allow(missing_docs)]
pub mod names;
#[allow(missing_docs)]
pub mod print;
#[allow(missing_docs)]
pub mod processor;
#[allow(missing_docs)]
pub mod row;
#[allow(missing_docs)]
pub mod slot;

mod addresses;
mod class;
mod comparison;
mod function;
mod instruction;
mod loops;
mod table;
mod traps;

pub use class::{Class, Classes, Flow, Mix};
pub use comparison::{Comparison, Reading};
pub use function::{Entry, Function, Line};
pub use instruction::{Instruction, Instructions, Isa};
#[doc(inline)]
pub use processor::Wave;
pub use traps::may_always_trap;
