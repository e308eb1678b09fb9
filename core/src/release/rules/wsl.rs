//! WSL 2, where ROCr has to reach the driver of Windows through `/dev/dxg`.

use serde::Deserialize;

use super::Targets;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WslRules {
    pub(crate) source: String,
    /// That of its ordinary ROCr, which is the one that a wheel ships.
    pub(crate) route: DxgRoute,
    /// AMD made a separate ROCr for WSL with this number.
    pub(crate) has_own_build: bool,
    /// They go by PCI ID, so a processor is unsettled if only some of its cards are listed.
    pub(crate) gpus: Targets,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DxgRoute {
    /// It knows only `/dev/kfd`.
    #[default]
    None,
    /// It opens librocdxg if `HSA_ENABLE_DXG_DETECTION` is 1.
    OnRequest,
    /// It opens librocdxg unless that is 0.
    ByDefault,
}
