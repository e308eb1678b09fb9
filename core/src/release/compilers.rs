//! Compilers that a program runs to get its GPU code, as `core/data/compilers.toml` describes them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use words::clipped;

use crate::registry::built_in_table;

#[derive(Deserialize)]
struct CompilerTable {
    triton: IndexMap<String, String>,
}

static TABLE: LazyLock<CompilerTable> = LazyLock::new(|| built_in_table(include_str!("../../data/compilers.toml")));

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Compiler {
    /// It comes with HIP, and knows every GPU that HIP does.
    Hiprtc,
    /// With its version, if that is known.
    Triton(Option<String>),
}

impl Compiler {
    /// `None` if that is not known.
    pub(crate) fn has(&self, processor: &str) -> Option<bool> {
        let Self::Triton(version) = self else { return Some(true) };
        let version = version.as_deref()?;
        let is_listed =
            lists(TABLE.triton.get(&format!("{}.{}", version.split('.').next()?, minor(version)?))?, processor);
        // A suffix marks someone's own build, which may have more targets.
        (is_listed || !version.contains('+')).then_some(is_listed)
    }

    /// The newest Triton that has the processor.
    pub(crate) fn triton_for(processor: &str) -> Option<Self> {
        let (version, _) = TABLE.triton.iter().rfind(|(_, targets)| lists(targets, processor))?;
        Some(Self::Triton(Some(version.clone())))
    }

    pub(crate) fn title(&self) -> String {
        match self {
            Self::Hiprtc => "hiprtc".to_owned(),
            Self::Triton(None) => "Triton".to_owned(),
            Self::Triton(Some(version)) => format!("Triton {}", clipped(version, 40)),
        }
    }
}

fn minor(version: &str) -> Option<u32> {
    version.split(['.', '+']).nth(1)?.parse().ok()
}

fn lists(targets: &str, processor: &str) -> bool {
    targets.split_whitespace().any(|target| target == processor)
}
