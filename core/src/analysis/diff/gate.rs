//! What makes a comparison fail.

use serde::{Deserialize, Serialize};
use words::clipped;

use crate::compat::QuestionError;

/// A way to get worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Regression {
    /// A kernel spills more vector registers, or takes more scratch.
    Spills,
    /// A SIMD holds fewer of its waves.
    Occupancy,
    /// A GPU is lost.
    Coverage,
    /// A kernel was removed. This is a regression only for a gate that names it.
    Kernels,
}

/// As the user writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// Regressions by name, separated by commas, or `none`. By default, all but `kernels`.
    pub fail_on: Option<String>,
    /// Kernels and GPUs that may get worse, one to a line. `*` stands for anything, and `#` begins a comment.
    pub allowed: String,
}

impl Gate {
    /// Those that it fails on.
    pub fn regressions(&self) -> Result<Vec<Regression>, QuestionError> {
        let Some(names) = self.fail_on.as_deref().map(str::to_ascii_lowercase) else {
            return Ok(vec![Regression::Spills, Regression::Occupancy, Regression::Coverage]);
        };
        let is_separator = |character: char| ",;".contains(character) || character.is_whitespace();
        let names: Vec<&str> = names.split(is_separator).filter(|name| !name.is_empty()).collect();
        let is_known = |name: &str| name == "none" || Regression::ALL.iter().any(|known| known.name() == name);
        let choices = "a comparison can fail on spills, occupancy, coverage and kernels, or on none";
        match names.iter().find(|name| !is_known(name)) {
            Some(name) => Err(QuestionError(format!("{choices}, but not on “{}”", clipped(name, 40)))),
            None if names.is_empty() => Err(QuestionError(choices.to_owned())),
            None => Ok(Regression::ALL.into_iter().filter(|known| names.contains(&known.name())).collect()),
        }
    }
}

impl Regression {
    /// Each there is.
    pub const ALL: [Self; 4] = [Self::Spills, Self::Occupancy, Self::Coverage, Self::Kernels];

    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        ["spills", "occupancy", "coverage", "kernels"][self as usize]
    }
}
