//! ROCm's OpenCL. It is built from the same source as HIP, and shares HIP's tables and code object versions.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OpenClRules {
    pub(crate) is_measured: bool,
    pub(crate) gfx8: OldGpus,
    /// The status for code that passes CLR's own checks, where that is known.
    pub(crate) refused_by_rocr: Option<String>,
}

/// Whether it lists a GPU that is older than Vega.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OldGpus {
    /// With `ROC_ENABLE_PRE_VEGA`.
    OnRequest,
    /// Unless that variable turns it off.
    ByDefault,
    #[default]
    Never,
}
