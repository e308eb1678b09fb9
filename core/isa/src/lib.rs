#![doc = include_str!("../README.md")]

// The generator reads the layouts and tries out the printers. They are no part of the API.
#[doc(hidden)]
pub mod encoding;
#[doc(hidden)]
pub mod field;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod print;
#[doc(hidden)]
pub mod processor;
#[doc(hidden)]
pub mod row;
#[doc(hidden)]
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
