//! ROCr, the runtime under every loader on Linux.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Known, Versions};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RocrRules {
    // Seeing the GPUs.
    pub(crate) per_node_override: Known,
    pub(crate) empty_override_is_unset: bool,
    pub(crate) override_must_keep_major: bool,
    pub(crate) reads_sramecc_variable: bool,
    /// It throws on the doorbell type of gfx7 and gfx8, and nothing catches that.
    pub(crate) old_gpus_stop_the_runtime: bool,
    /// Processors to which LLVM gives the feature and this runtime does not.
    pub(crate) without_xnack: Vec<String>,
    pub(crate) without_sramecc: Vec<String>,
    /// Where it files a processor under another generic than LLVM does.
    pub(crate) generics: BTreeMap<String, String>,
    /// gfx906 then lists `gfx9-generic:sramecc+`.
    pub(crate) generics_inherit_sramecc: bool,
    /// The `hsa_amd_vmem` functions. 5.7 is the oldest that was seen to have them.
    pub(crate) has_virtual_memory: bool,

    // Loading a code object.
    pub(crate) code_objects: Versions,
    pub(crate) xnack_off_code_loads_without_xnack: bool,
    pub(crate) takes_siblings: bool,
}
