//! Windows, where HIP and OpenCL stand on PAL, the graphics driver's library, and not on ROCr.

use serde::Deserialize;

use super::Targets;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WindowsRules {
    /// There is a HIP SDK or a build of TheRock with this number.
    pub(crate) is_released: bool,
    pub(crate) source: String,
    /// Those that PAL offers as a device.
    pub(crate) gpus: Targets,
    /// Those that its own copy of ROCr's loader takes.
    pub(crate) generics: Targets,
    /// Those for which AMD builds rocBLAS and the other libraries there.
    pub(crate) library_gpus: Targets,
}
