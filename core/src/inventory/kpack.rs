//! The two halves of a library whose GPU code is kept in kpack archives.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kpack {
    /// The library: an archive knows its bundles as `name#N`.
    Reference { name: String, bundles: Vec<u32>, search_paths: Vec<String> },
    /// `targets` are those that the archive says it has, which is all that the loader chooses by.
    Archive { targets: Vec<String>, entries: Vec<KpackEntry> },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct KpackEntry {
    /// `name#N`.
    pub(crate) key: String,
    pub(crate) target: String,
    /// An index into the archive's code objects. `None` if it could not be read.
    pub(crate) object: Option<usize>,
}
