//! What ROCr and GCC say of a target.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::registry::{Processor, built_in_table};

/// What `hsa_isa_get_info_alt` gives, as read in ROCr's `isa.cpp`. An agent has limits of its own, which `agents` shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct IsaReport {
    /// Threads in a workgroup, in all and along each axis.
    pub max_workgroup_size: u32,
    /// Threads in a grid along each axis. Their product has no limit.
    pub max_grid_dimensions: [u32; 3],
    /// `base`, and on two early APUs `full` too.
    pub profiles: Vec<String>,
    /// Whether f16 arithmetic is at least as fast as f32.
    pub fast_f16: bool,
    /// The default rounding of floating point.
    pub rounding: String,
    /// Fine-grained barriers in a workgroup.
    pub max_fbarriers: u32,
}

impl IsaReport {
    pub(super) fn of(processor: &Processor) -> Self {
        let is_full = ["gfx700", "gfx801"].contains(&processor.name.as_str());
        Self {
            max_workgroup_size: Processor::LARGEST_WORKGROUP,
            max_grid_dimensions: [i32::MAX.cast_unsigned(), u16::MAX.into(), u16::MAX.into()],
            profiles: ["base"].into_iter().chain(is_full.then_some("full")).map(str::to_owned).collect(),
            fast_f16: processor.generation() >= 8,
            rounding: "nearest".to_owned(),
            max_fbarriers: 32,
        }
    }
}

/// How GCC 16 builds for a target unless told otherwise. Its code always has waves of 64, each workgroup on one compute unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GccDefaults {
    /// Its name for the instruction set, such as `RDNA2`.
    pub isa: String,
    /// What it defines for the family, such as `__GFX10__`.
    #[serde(rename = "macro")]
    pub family_macro: String,
    /// `off` or `any`.
    pub xnack: Option<String>,
    /// Likewise.
    pub sramecc: Option<String>,
    /// The registers a lane that libgomp assumes.
    pub vgprs: u32,
}

#[derive(Deserialize)]
struct GccTable {
    group: Vec<IsaGroup>,
}

#[derive(Deserialize)]
struct IsaGroup {
    targets: Vec<String>,
    #[serde(flatten)]
    defaults: GccDefaults,
}

impl GccDefaults {
    pub(super) fn of(name: &str) -> Option<Self> {
        static TABLE: LazyLock<GccTable> = LazyLock::new(|| built_in_table(include_str!("../../data/gcc.toml")));
        TABLE
            .group
            .iter()
            .find(|group| group.targets.iter().any(|target| target == name))
            .map(|group| group.defaults.clone())
    }
}
