//! A reason, a warning or a possible cause.

use serde::{Deserialize, Serialize};

use super::Code;
use crate::registry::TargetId;

/// A reason, a warning or a possible cause. The facts that its message names are fields too, and JSON has those that apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Note {
    /// A stable name for scripts. docs/verdicts.md lists them.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub code: Code,
    /// For people. The wording may change.
    pub message: String,
    /// The targets that the code in question is built for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetId>,
    /// The libraries or kpack archives that are missing, unfit or not checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<String>,
    /// The symbol or the symbol version that is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The environment variable that it comes of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The index of the host's GPU that it comes of, where that need not be the verdict's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<usize>,
    /// For an unsafe override, the processor whose instructions could tell more and were not read. See
    /// [`audit`](crate::analysis::audit).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread_target: Option<String>,
}

impl Note {
    /// With no facts but its message.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (targets, libraries, symbol, variable, device, unread_target) = Default::default();
        Self { code, message: message.into(), targets, libraries, symbol, variable, device, unread_target }
    }

    /// Its targets and libraries, each with a label, where there are more of them than a sentence lists.
    pub fn long_lists(&self) -> Vec<(String, Vec<String>)> {
        const SHORT: usize = 5;
        let lists =
            [("target", self.targets.iter().map(ToString::to_string).collect()), ("library", self.libraries.clone())];
        let long = lists.into_iter().filter(|(_, items)| items.len() > SHORT);
        long.map(|(noun, items)| (format!("All {}", words::count(items.len(), noun)), items)).collect()
    }

    /// Each once, oldest first.
    pub(crate) fn with_targets<'a>(self, targets: impl IntoIterator<Item = &'a TargetId>) -> Self {
        let distinct: std::collections::BTreeSet<&TargetId> = targets.into_iter().collect();
        Self { targets: distinct.into_iter().cloned().collect(), ..self }
    }

    pub(crate) fn with_libraries(self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { libraries: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    pub(crate) fn with_symbol(self, name: &str) -> Self {
        Self { symbol: Some(name.to_owned()), ..self }
    }

    pub(crate) fn with_variable(self, name: &str) -> Self {
        Self { variable: Some(name.to_owned()), ..self }
    }

    pub(crate) fn with_device(self, index: usize) -> Self {
        Self { device: Some(index), ..self }
    }
}
