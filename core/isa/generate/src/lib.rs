//! Makes data/opcodes.txt and data/names.txt of gfxfit-isa.
//!
//! A packaged LLVM has no description of its instructions, only a disassembler. So this has it print each opcode with one
//! field changed at a time, and finds the slots of data/encodings.txt that print all of those answers alike.

mod fit;
mod forms;
mod llvm;
mod names;
mod probe;
mod tables;

use std::env;
use std::path::PathBuf;

use gfxfit_isa::processor::Processor;

pub use self::llvm::{Answer, Disassembler, Llvm};
pub use self::probe::Prober;
pub use self::tables::Tables;

const NEW_IN_23: &str = "gfx1154..gfx1172,gfx12-5-generic";

/// The release of LLVM that is the authority on a processor: 22, or 23 for what that lacks.
pub fn authority(processor: Processor) -> u32 {
    if processor.is_in(NEW_IN_23) { 23 } else { 22 }
}

/// Opens the library that `GFXFIT_LLVM_22` or `GFXFIT_LLVM_23` names.
///
/// # Panics
///
/// If that fails.
pub fn open(release: u32) -> Llvm {
    let variable = format!("GFXFIT_LLVM_{release}");
    let path = env::var_os(&variable).map(PathBuf::from).unwrap_or_else(|| panic!("{variable} is not set: use ./dev"));
    Llvm::open(&path).unwrap_or_else(|error| panic!("cannot open {}: {error}", path.display()))
}
