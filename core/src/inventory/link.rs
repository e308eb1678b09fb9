//! Other names for files and folders.

use serde::Serialize;

use crate::file_path::FilePath;

/// A symbolic link, or a further name of a hard-linked file. What it leads to is listed once, under its own path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Link {
    /// As for [`Binary::path`](super::Binary::path).
    pub path: FilePath,
    /// The path of the file or folder that it leads to in the end. `None` if it leads nowhere in the input.
    /// The root of a package is the package's path and a `!`.
    pub target: Option<FilePath>,
}
