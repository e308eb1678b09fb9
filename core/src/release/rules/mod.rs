//! The behaviours that a release selects among, in one part for each runtime and platform. `core/data/releases.toml`
//! gives the values.

mod hip;
mod opencl;
mod rocr;
mod windows;
mod wsl;

use serde::Deserialize;

pub(crate) use self::hip::{LateLibrary, Matcher, SpirvSearch, UnmatchedGpu};
pub(crate) use self::opencl::OldGpus;
pub(crate) use self::wsl::DxgRoute;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rules {
    pub(crate) targets: TargetRules,
    pub(crate) rocr: rocr::RocrRules,
    pub(crate) hip: hip::HipRules,
    pub(crate) opencl: opencl::OpenClRules,
    pub(crate) windows: windows::WindowsRules,
    pub(crate) wsl: wsl::WslRules,
}

/// What is not known of its tables of targets.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TargetRules {
    /// A target or code object version that is new to us may be known to it.
    pub(crate) still_changing: bool,
    /// Those that its tables may or may not list.
    pub(crate) unsettled: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Known {
    Yes,
    #[default]
    No,
    Unsettled,
}

impl Known {
    fn of(is_certain: bool, is_unsettled: bool) -> Self {
        match (is_certain, is_unsettled) {
            (true, _) => Self::Yes,
            (_, true) => Self::Unsettled,
            _ => Self::No,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Versions {
    pub(crate) yes: Vec<u16>,
    unsettled: Vec<u16>,
}

impl Versions {
    pub(crate) fn has(&self, version: u16) -> Known {
        Known::of(self.yes.contains(&version), self.unsettled.contains(&version))
    }
}

/// Processors or generics, separated by spaces.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Targets {
    yes: String,
    unsettled: String,
}

impl Targets {
    pub(crate) fn has(&self, name: &str) -> Known {
        Known::of(lists(&self.yes, name), lists(&self.unsettled, name))
    }
}

pub(super) fn lists(targets: &str, name: &str) -> bool {
    targets.split_whitespace().any(|target| target == name)
}
