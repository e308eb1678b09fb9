//! The ways into a runtime.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::question_error::{QuestionError, QuestionErrorKind};

/// The three ways in which GPU code reaches a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Loader {
    /// A fat binary linked into a program, which registers it with HIP.
    Hip,
    /// `hipModuleLoadData`.
    HipModule,
    /// ROCr's own loader, which takes no bundles.
    Hsa,
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hip => "hip",
            Self::HipModule => "hip-module",
            Self::Hsa => "hsa",
        })
    }
}

impl FromStr for Loader {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        let named = [Self::Hip, Self::HipModule, Self::Hsa]
            .into_iter()
            .find(|loader| text.eq_ignore_ascii_case(&loader.to_string()));
        named.ok_or_else(|| {
            QuestionError::new(QuestionErrorKind::Option, "the loader is one of hip, hip-module and hsa")
        })
    }
}
