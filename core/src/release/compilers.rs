//! Compilers that a program runs to get its GPU code, as `core/data/compilers.toml` describes them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use words::clipped;

use super::Release;
use super::rules::lists;
use crate::registry::built_in_table;

#[derive(Deserialize)]
struct CompilerTable {
    triton_needs: HipNeed,
    triton: IndexMap<String, String>,
}

#[derive(Deserialize)]
struct HipNeed {
    from_version: (u32, u32),
    hip_soname: u32,
}

static TABLE: LazyLock<CompilerTable> = LazyLock::new(|| built_in_table(include_str!("../../data/compilers.toml")));

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Compiler {
    /// It comes with HIP, and knows every GPU that HIP does.
    Hiprtc,
    /// That of ROCm's OpenCL, which likewise knows every GPU that it lists.
    OpenCl,
    /// With its version, if that is known.
    Triton(Option<String>),
}

impl Compiler {
    /// `None` if that is not known.
    pub(crate) fn has(&self, processor: &str) -> Option<bool> {
        let Self::Triton(version) = self else { return Some(true) };
        let version = version.as_deref()?;
        let (major, minor) = numbers(version)?;
        let is_listed = lists(TABLE.triton.get(&format!("{major}.{minor}"))?, processor);
        // A suffix marks someone's own build, which may have more targets.
        (is_listed || !version.contains('+')).then_some(is_listed)
    }

    /// False only if it is known to refuse that release's HIP.
    pub(crate) fn works_with(&self, release: &Release) -> bool {
        let Self::Triton(Some(version)) = self else { return true };
        let HipNeed { from_version, hip_soname } = TABLE.triton_needs;
        numbers(version).is_none_or(|numbers| numbers < from_version) || release.rules.hip.soname >= hip_soname
    }

    /// The newest Triton that has the processor.
    pub(crate) fn triton_for(processor: &str) -> Option<Self> {
        let (version, _) = TABLE.triton.iter().rfind(|(_, targets)| lists(targets, processor))?;
        Some(Self::Triton(Some(version.clone())))
    }

    pub(crate) fn title(&self) -> String {
        match self {
            Self::Hiprtc => "hiprtc".to_owned(),
            Self::OpenCl => "ROCm's OpenCL".to_owned(),
            Self::Triton(None) => "Triton".to_owned(),
            Self::Triton(Some(version)) => format!("Triton {}", clipped(version, 40)),
        }
    }
}

fn numbers(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split(['.', '+']).map_while(|part| part.parse().ok());
    numbers.next().zip(numbers.next())
}
