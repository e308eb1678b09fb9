//! What makes a comparison fail.

use glob::Pattern;
use serde::{Deserialize, Serialize};

use crate::compat::QuestionError;
use crate::paste::pattern;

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
}

/// As the user writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// Regressions by name, separated by commas, or `none`. By default, all.
    pub fail_on: Option<String>,
    /// Kernels and GPUs that may get worse, one to a line. `*` stands for anything, and `#` begins a comment.
    pub allowed: String,
}

impl Gate {
    pub(super) fn regressions(&self) -> Result<Vec<Regression>, QuestionError> {
        let Some(names) = self.fail_on.as_deref().map(str::to_ascii_lowercase) else {
            return Ok(Regression::ALL.into());
        };
        let names: Vec<&str> = names.split([',', ';', ' ']).filter(|name| !name.is_empty()).collect();
        let is_known = |name: &&str| *name == "none" || Regression::ALL.iter().any(|known| known.name() == *name);
        match !names.is_empty() && names.iter().all(is_known) {
            true => Ok(Regression::ALL.into_iter().filter(|known| names.contains(&known.name())).collect()),
            false => {
                Err(QuestionError("a comparison can fail on spills, occupancy and coverage, or on none".to_owned()))
            }
        }
    }

    pub(super) fn patterns(&self) -> Result<Vec<Pattern>, QuestionError> {
        // A lambda's name has a # in it, with no space before.
        let lines = self.allowed.lines().map(|line| pattern!(r"(^|\s)#.*").replace(line, "").trim().to_owned());
        let glob = |line: String| pattern!(r"\*+").split(&line).map(Pattern::escape).collect::<Vec<_>>().join("*");
        let patterns = lines.filter(|line| !line.is_empty()).map(|line| Pattern::new(&glob(line)));
        patterns
            .collect::<Result<_, _>>()
            .map_err(|error| QuestionError(format!("the allow-list is malformed: {}", error.msg)))
    }
}

impl Regression {
    /// Each there is.
    pub const ALL: [Self; 3] = [Self::Spills, Self::Occupancy, Self::Coverage];

    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        ["spills", "occupancy", "coverage"][self as usize]
    }
}
