//! What a code object's instructions showed, when they were read as another processor would.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Audit {
    /// The other processor.
    pub(crate) gpu: String,
    /// The first of the most telling kind.
    pub(crate) obstacle: Option<Obstacle>,
}

/// An instruction that may not do there what it should.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Obstacle {
    pub(crate) kind: ObstacleKind,
    /// The symbol of the function that has it, which may be empty.
    pub(crate) function: String,
    pub(crate) is_kernel: bool,
    /// Its mnemonic or, if only its operands are at fault, all of its text.
    pub(crate) instruction: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ObstacleKind {
    Missing,
    /// The other processor takes its bytes for this.
    ReadAs(String),
    /// This LLVM feature, which only one of the two has, bears on it.
    Touched(String),
    /// It is no instruction that gfxfit knows, even on its own processor.
    Unknown,
}

impl ObstacleKind {
    /// The most telling has the least.
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Missing => 0,
            Self::ReadAs(_) => 1,
            Self::Touched(_) => 2,
            Self::Unknown => 3,
        }
    }
}
