//! What makes a comparison fail.

use serde::{Deserialize, Serialize};
use words::clipped;

use crate::question_error::{QuestionError, QuestionErrorKind};

/// A way to get worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Regression {
    /// A kernel spills more vector registers, or takes more scratch.
    Spills,
    /// A SIMD holds fewer of its waves.
    Occupancy,
    /// A GPU is lost.
    Coverage,
    /// A kernel was removed. This is a regression only for a gate that names it.
    Kernels,
    /// A kernel has lost its matrix, dot or native atomic instructions, or is a new stub.
    Instructions,
}

/// What makes a [`Diff`](super::Diff) fail. The default fails on all but removed kernels, and allows nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// With none, a comparison only reports.
    pub fail_on: Vec<Regression>,
    /// Kernels and GPUs that may get worse, one to a line. `*` stands for anything, and `#` begins a comment.
    pub allow_list: String,
}

impl Default for Gate {
    fn default() -> Self {
        let fail_on = vec![Regression::Spills, Regression::Occupancy, Regression::Coverage, Regression::Instructions];
        Self { fail_on, allow_list: String::new() }
    }
}

impl Gate {
    /// From a list as `--fail-on` takes it, such as `spills,kernels` or `none`.
    ///
    /// # Errors
    ///
    /// If the list is empty, or has a word that is no regression.
    pub fn failing_on(list: &str) -> Result<Self, QuestionError> {
        let list = list.to_ascii_lowercase();
        let is_separator = |character: char| ",;".contains(character) || character.is_whitespace();
        let names: Vec<&str> = list.split(is_separator).filter(|name| !name.is_empty()).collect();
        let is_known = |name: &str| name == "none" || Regression::ALL.iter().any(|known| known.name() == name);
        let choices = "a comparison can fail on spills, occupancy, coverage, instructions and kernels, or on none";
        if let Some(name) = names.iter().find(|name| !is_known(name)) {
            return Err(QuestionError::new(
                QuestionErrorKind::Option,
                format!("{choices}, but not on “{}”", clipped(name, 40)),
            ));
        }
        if names.is_empty() {
            return Err(QuestionError::new(QuestionErrorKind::Option, choices.to_owned()));
        }
        let fail_on = Regression::ALL.into_iter().filter(|known| names.contains(&known.name())).collect();
        Ok(Self { fail_on, ..Self::default() })
    }
}

impl Regression {
    const ALL: [Self; 5] = [Self::Spills, Self::Occupancy, Self::Coverage, Self::Instructions, Self::Kernels];

    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spills => "spills",
            Self::Occupancy => "occupancy",
            Self::Coverage => "coverage",
            Self::Kernels => "kernels",
            Self::Instructions => "instructions",
        }
    }
}
