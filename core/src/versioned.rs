//! The envelope of gfxfit's JSON.

use serde::{Deserialize, Serialize};

/// A whole JSON document, as the command prints it and the server sends it: `"schema": 1`, then the value's fields.
///
/// Within one version, fields are only ever added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Versioned<T> {
    schema: u32,
    /// The rest of the document.
    #[serde(flatten)]
    pub value: T,
}

impl<T> Versioned<T> {
    /// With the current version.
    pub fn new(value: T) -> Self {
        Self { schema: 1, value }
    }
}
