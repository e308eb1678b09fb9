//! The environment variables that change what a runtime sees or chooses.

use std::collections::BTreeMap;

pub(crate) const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
pub(crate) const XNACK: &str = "HSA_XNACK";
pub(crate) const SRAMECC: &str = "HSA_ENABLE_SRAMECC";
pub(crate) const ROCR_VISIBLE: &str = "ROCR_VISIBLE_DEVICES";
pub(crate) const HIP_VISIBLE: &str = "HIP_VISIBLE_DEVICES";
pub(crate) const CUDA_VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
pub(crate) const FORCE_SPIRV: &str = "HIP_FORCE_SPIRV_CODEOBJECT";
pub(crate) const KPACK_DISABLE: &str = "ROCM_KPACK_DISABLE";
pub(crate) const KPACK_PATH: &str = "ROCM_KPACK_PATH";
pub(crate) const KPACK_PATH_PREFIX: &str = "ROCM_KPACK_PATH_PREFIX";
pub(crate) const COMGR_CACHE: &str = "AMD_COMGR_CACHE";
pub(crate) const ROCBLAS_KERNELS: &str = "ROCBLAS_TENSILE_LIBPATH";
pub(crate) const HIPBLASLT_KERNELS: &str = "HIPBLASLT_TENSILE_LIBPATH";
pub(crate) const OPENCL_VISIBLE: &str = "GPU_DEVICE_ORDINAL";
pub(crate) const PRE_VEGA: &str = "ROC_ENABLE_PRE_VEGA";
pub(crate) const DXG_DETECTION: &str = "HSA_ENABLE_DXG_DETECTION";
pub(crate) const TARGET_OFFLOAD: &str = "OMP_TARGET_OFFLOAD";
pub(crate) const DEFAULT_DEVICE: &str = "OMP_DEFAULT_DEVICE";
const MODEL_TOPOLOGY: &str = "HSA_MODEL_TOPOLOGY";

const REPLAYED: [&str; 18] = [
    OVERRIDE,
    XNACK,
    SRAMECC,
    ROCR_VISIBLE,
    HIP_VISIBLE,
    CUDA_VISIBLE,
    FORCE_SPIRV,
    KPACK_DISABLE,
    KPACK_PATH,
    KPACK_PATH_PREFIX,
    COMGR_CACHE,
    ROCBLAS_KERNELS,
    HIPBLASLT_KERNELS,
    OPENCL_VISIBLE,
    PRE_VEGA,
    DXG_DETECTION,
    TARGET_OFFLOAD,
    DEFAULT_DEVICE,
];
/// Not replayed: these change how code loads.
const CHANGE_LOADING: [&str; 4] =
    ["HIP_USE_RUNTIME_UNBUNDLER", "HSA_DISABLE_GFX12_STRICT", "HSA_HOTSWAP_ENABLE", "LOADER_USE_DYNSYM"];
/// Not replayed: these change which GPUs a runtime lists, or with which features.
const CHANGE_GPUS: [&str; 3] = ["GPU_ENABLE_PAL", "HSA_IGNORE_SRAMECC_MISREPORT", MODEL_TOPOLOGY];
const PATHS: [&str; 5] = [KPACK_PATH, KPACK_PATH_PREFIX, ROCBLAS_KERNELS, HIPBLASLT_KERNELS, MODEL_TOPOLOGY];

/// Sets a variable, or unsets it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Assignment {
    pub(crate) name: String,
    /// Always empty for a variable that does not affect loading, whose value may be a secret.
    pub(crate) value: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Environment(BTreeMap<String, String>);

impl Environment {
    pub(crate) fn of<'a>(assignments: impl IntoIterator<Item = &'a Assignment>) -> Self {
        let mut env = Self::default();
        assignments.into_iter().for_each(|assignment| env.set(&assignment.name, assignment.value.as_deref()));
        env
    }

    pub(crate) fn set(&mut self, name: &str, value: Option<&str>) {
        _ = match value {
            Some(value) => self.0.insert(name.to_owned(), value.to_owned()),
            None => self.0.remove(name),
        };
    }

    /// Windows has another runtime under HIP, which reads none of ROCr's variables.
    pub(crate) fn without_rocrs(&self) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|name, _| !name.starts_with("HSA_") && !name.starts_with("ROCR_"));
        kept
    }

    /// Without what picks out some of a machine's GPUs.
    pub(crate) fn for_any_gpu(&self) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|name, _| !singles_out_gpus(name));
        kept
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// `1` or `0`. The runtime takes any other value as no request.
    pub(crate) fn switch(&self, name: &str) -> Option<bool> {
        self.get(name).filter(|value| ["0", "1"].contains(value)).map(|value| value == "1")
    }

    /// As CLR reads a flag: `true`, or a number other than 0.
    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| value == "true" || value.parse().is_ok_and(|number: i32| number != 0))
    }

    /// The variables that affect loading, fit to be shown to anyone.
    pub(crate) fn shown(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|(name, _)| affects_loading(name)).map(|(name, value)| match value {
            _ if holds_paths(name) && !value.is_empty() => format!("{name}=..."),
            _ if value.contains([' ', ';', '&', '|']) || value.ends_with(',') => format!("{name}='{value}'"),
            _ => format!("{name}={value}"),
        })
    }

    /// A variable that affects loading, and that the two do not agree on.
    pub(crate) fn first_difference<'a>(&'a self, other: &'a Self) -> Option<&'a String> {
        self.0.keys().chain(other.0.keys()).find(|name| affects_loading(name) && self.get(name) != other.get(name))
    }

    pub(crate) fn replayed(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| REPLAYED.contains(name) || override_node(name).is_some())
    }

    pub(crate) fn not_replayed(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| CHANGE_LOADING.contains(name) || CHANGE_GPUS.contains(name))
    }

    /// Variables that no loader reads, each with the one that was probably meant.
    pub(crate) fn unknown(&self) -> impl Iterator<Item = (&str, Option<&'static str>)> {
        self.0.keys().filter(|name| !affects_loading(name)).map(|name| (name.as_str(), meant_by(name)))
    }
}

fn known() -> impl Iterator<Item = &'static str> {
    REPLAYED.into_iter().chain(CHANGE_LOADING).chain(CHANGE_GPUS)
}

/// The variable that `name` is a slip of the fingers away from.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let of_like_length = known().filter(|known| known.len().abs_diff(name.len()) <= 2);
    let distances = of_like_length.map(|known| (strsim::osa_distance(known, &name.to_ascii_uppercase()), known));
    distances.filter(|&(distance, _)| distance <= 2).min().map(|(_, known)| known)
}

/// The override for one KFD topology node. Nodes count CPUs too, so this is not the HIP device index.
pub(crate) fn override_for_node(node: u32) -> String {
    format!("{OVERRIDE}_{node}")
}

pub(crate) fn override_node(name: &str) -> Option<u32> {
    name.strip_prefix(OVERRIDE)?.strip_prefix('_')?.parse().ok()
}

/// Whether it names GPUs by their numbers.
pub(crate) fn singles_out_gpus(name: &str) -> bool {
    [ROCR_VISIBLE, HIP_VISIBLE, CUDA_VISIBLE, OPENCL_VISIBLE, DEFAULT_DEVICE].contains(&name)
        || override_node(name).is_some()
}

/// Whether a runtime looks at this variable when it finds GPUs or loads code.
pub fn affects_loading(name: &str) -> bool {
    known().any(|known| known == name) || override_node(name).is_some()
}

/// Whether its value is a path, which is private and which no request to a host may name.
pub fn holds_paths(name: &str) -> bool {
    PATHS.contains(&name)
}

/// Whether the GPUs that a runtime reports already show all that this variable does.
pub(crate) fn shows_in_agents(name: &str) -> bool {
    [ROCR_VISIBLE, XNACK, SRAMECC].contains(&name) || CHANGE_GPUS.contains(&name)
}
