//! What could not be read, and where.

use std::io;

use serde::{Deserialize, Serialize};

use crate::file_path::FilePath;

/// A part of the input that could not be read. Its contents are unknown, never taken to be absent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Problem {
    /// The file; `outer.whl!lib/inner.so` for a member of a package.
    pub path: FilePath,
    /// Where in that file the unreadable part begins.
    pub offset: u64,
    /// What sort of problem it is.
    pub kind: ProblemKind,
    /// A sentence for people.
    pub message: String,
    /// It lies within one entry of a bundle, so it matters only to a GPU that gets that entry.
    #[serde(skip)]
    pub(crate) is_confined: bool,
}

/// The sorts of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// The data ends before what it announces does.
    Truncated,
    /// The data contradicts itself.
    Damaged,
    /// A form or version that gfxfit cannot read.
    Unsupported,
    /// Past one of the limits on size, count or nesting.
    TooLarge,
    /// The bytes could not be had from the disk, the pipe or the browser.
    Unreadable,
}

/// A problem that has yet to learn which file it is in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) kind: ProblemKind,
    pub(crate) offset: u64,
    /// A clause that says what is wrong, with no capital or full stop.
    clause: String,
    /// As for a [`Problem`].
    pub(crate) is_confined: bool,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub(crate) fn new(kind: ProblemKind, offset: u64, clause: impl Into<String>) -> Self {
        Self { kind, offset, clause: clause.into(), is_confined: false }
    }

    pub(crate) fn truncated(offset: u64, what: &str) -> Self {
        Self::new(ProblemKind::Truncated, offset, format!("the data ends before {what} does"))
    }

    pub(crate) fn damaged(offset: u64, clause: impl Into<String>) -> Self {
        Self::new(ProblemKind::Damaged, offset, clause)
    }

    /// Of a piece that the first read found.
    pub(crate) fn not_delivered() -> Self {
        Self::damaged(0, "it could not be read a second time")
    }

    pub(crate) fn unsupported(offset: u64, clause: impl Into<String>) -> Self {
        Self::new(ProblemKind::Unsupported, offset, clause)
    }

    pub(crate) fn too_large(offset: u64, clause: impl Into<String>) -> Self {
        Self::new(ProblemKind::TooLarge, offset, clause)
    }

    pub(crate) fn unreadable(offset: u64, error: &io::Error) -> Self {
        Self::new(ProblemKind::Unreadable, offset, error.to_string())
    }

    /// Says what was being read: `subject` is a noun phrase such as "the bundle".
    pub(crate) fn within(self, subject: &str, offset: u64) -> Self {
        let state = match self.kind {
            ProblemKind::Truncated => "is cut short",
            ProblemKind::Damaged => "is damaged",
            ProblemKind::TooLarge => "is past a limit",
            ProblemKind::Unsupported | ProblemKind::Unreadable => "was not read",
        };
        Self::new(self.kind, offset, format!("{subject} {state}: {}", self.clause))
    }

    /// Moves a fault in decompressed data to where the compressed data lies.
    pub(crate) fn at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    pub(crate) fn in_file(self, path: &FilePath) -> Problem {
        let message = words::sentence(&self.clause);
        Problem { path: path.clone(), offset: self.offset, kind: self.kind, message, is_confined: self.is_confined }
    }
}

/// A fault passes through a decompressor as an `io::Error`, and [`Fault::from_io`] gets it back.
impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}

impl Fault {
    /// `kind` is what a failure means when it is neither an early end nor a fault of the layer below.
    pub(crate) fn from_io(error: io::Error, kind: ProblemKind, offset: u64) -> Self {
        match error.downcast::<Self>() {
            Ok(fault) => fault.at(offset),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::truncated(offset, "the stream"),
            Err(error) => Self::new(kind, offset, error.to_string()),
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.clause)
    }
}

impl std::error::Error for Fault {}
