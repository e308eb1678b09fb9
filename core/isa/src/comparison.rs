//! What becomes of one processor's instructions on another.

use std::ptr;

use crate::instruction::{Instruction, Isa};

/// Compares how two processors read the same bytes.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    other: Isa,
    /// They call their registers and messages alike, so a row that both have prints alike.
    has_same_names: bool,
}

/// See [`Comparison::of`].
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    /// The other processor takes the bytes for the same instruction.
    Same,
    /// It has no instruction of that encoding.
    Missing,
    /// It takes them for this one.
    Other(Instruction),
}

impl Comparison {
    /// For instructions of `own`.
    pub fn new(own: Isa, other: Isa) -> Self {
        Self { other, has_same_names: own.0.names == other.0.names }
    }

    /// How the other processor reads one.
    pub fn of(&self, instruction: &Instruction) -> Reading {
        let theirs = instruction.on(self.other);
        let Some(row) = theirs.row else { return Reading::Missing };
        let has_same_row = self.has_same_names && instruction.row.is_some_and(|own| ptr::eq(own.text, row.text));
        let is_same =
            theirs.size() == instruction.size() && (has_same_row || theirs.to_string() == instruction.to_string());
        if is_same { Reading::Same } else { Reading::Other(theirs) }
    }
}
