//! What can be read of a host without starting a runtime. `gfxfit-runtime-bridge` reads it.

use std::collections::BTreeMap;

use gfxfit_core::variables::{affects_loading, meant_by};

use super::Install;

/// The facts that a [`Diagnosis`](super::Diagnosis) rests on, beside the runtime's own report.
#[derive(Clone, Debug, Default)]
pub struct System {
    /// Such as `Ubuntu 24.04.1 LTS`.
    pub distribution: Option<String>,
    /// As `uname -r` prints it.
    pub kernel: String,
    /// How programs reach a GPU.
    pub platform: Platform,
    /// Whether this process is in one.
    pub in_container: bool,
    /// The name of the user.
    pub user: Option<String>,
    /// Their home folder.
    pub home: Option<String>,

    /// AMD's GPUs on the PCI bus.
    pub cards: Vec<Card>,
    /// `/dev/kfd`.
    pub kfd: DeviceAccess,
    /// The GPUs in the driver's topology.
    pub gpus: Vec<DriverGpu>,
    /// The amdgpu kernel module.
    pub module: KernelModule,

    /// Every ROCm that was found.
    pub installs: Vec<Install>,
    /// The runtime's libraries that the dynamic linker takes from elsewhere than ROCr, with the folder of each.
    pub stray_libraries: Vec<(String, String)>,
    /// The folder of ROCm's commands, if it has one and `PATH` has none of them.
    pub commands_off_path: Option<String>,
    /// The package manager's files that name AMD's repository, each with the release that it is for.
    pub repositories: Vec<(String, String)>,
    /// The packages of ROCm and of the driver that dpkg has not finished with.
    pub half_installed: Vec<String>,
    /// The size of `/dev/shm`.
    pub shared_memory_bytes: Option<u64>,

    /// The variables for which [`System::cares_about`] holds.
    pub variables: BTreeMap<String, String>,
    /// The folders that those name and that do not exist, each after its variable.
    pub missing_folders: Vec<(String, String)>,
}

/// How programs reach a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    /// Through amdgpu.
    #[default]
    Linux,
    /// They cannot.
    Wsl1,
    /// Through the driver of Windows.
    Wsl2 {
        /// `/dev/dxg` is there.
        has_device: bool,
        /// So is `libdxcore.so`, which WSL supplies.
        has_dxcore: bool,
    },
    /// Through that driver and a HIP that comes with it, neither of which gfxfit asks.
    Windows,
}

/// A GPU on the PCI bus.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// `domain:bus:device.function`.
    pub pci: String,
    /// Among AMD's.
    pub device_id: u16,
    /// The kernel's driver that has it.
    pub driver: Option<String>,
    /// The IOMMU translates its addresses.
    pub is_translated: bool,
}

/// A GPU that the kernel's driver has, whatever a runtime makes of it.
#[derive(Clone, Debug, Default)]
pub struct DriverGpu {
    /// As ROCr numbers them, which is what an override for one node goes by.
    pub node: u32,
    /// Kernels before 5.15 do not tell.
    pub processor: Option<String>,
    /// `domain:bus:device.function`.
    pub pci: String,
    /// Such as `/dev/dri/renderD128`.
    pub render_node: String,
    /// To that.
    pub access: DeviceAccess,
}

/// What comes of opening a device.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DeviceAccess {
    /// It opens.
    #[default]
    Opens,
    /// It does not exist.
    Missing,
    /// Its mode refuses this user. With the group that may open it, if there is one.
    Denied(Option<DeviceGroup>),
    /// A cgroup refuses it to this process, whoever runs that.
    Withheld,
    /// With the system's words.
    Fails(String),
}

/// The group that may open a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceGroup {
    /// Its number.
    pub id: u32,
    /// A container seldom has a name for its host's group.
    pub name: Option<String>,
    /// The user has joined it, though this login began before that.
    pub lists_user: bool,
}

/// The amdgpu kernel module.
#[derive(Clone, Debug, Default)]
pub struct KernelModule {
    /// Whether it is.
    pub is_loaded: bool,
    /// The file of modprobe's that blacklists it.
    pub blacklisted_in: Option<String>,
    /// The word on the kernel's command line that keeps it out.
    pub boot_option: Option<String>,
    /// Whether DKMS has built it for the running kernel. `None` if it is not DKMS's to build.
    pub is_built_by_dkms: Option<bool>,
    /// The firmware lets only signed modules load.
    pub has_secure_boot: bool,
}

impl System {
    /// Variables that each name one folder.
    pub const FOLDER_VARIABLES: [&str; 7] = [
        "ROCM_PATH",
        "ROCM_HOME",
        "HIP_PATH",
        "HSA_PATH",
        "HIP_DEVICE_LIB_PATH",
        "ROCBLAS_TENSILE_LIBPATH",
        "HIPBLASLT_TENSILE_LIBPATH",
    ];
    /// The dynamic linker's list of folders.
    pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
    /// Variables that tell a compiler which GPUs to build for.
    pub(super) const TARGET_VARIABLES: [&str; 4] =
        ["TRITON_OVERRIDE_ARCH", "PYTORCH_ROCM_ARCH", "HCC_AMDGPU_TARGET", "GPU_ARCHS"];

    /// Whether a variable bears on a diagnosis. The value of any other may be a secret.
    pub fn cares_about(name: &str) -> bool {
        let is_listed = Self::FOLDER_VARIABLES.contains(&name) || Self::TARGET_VARIABLES.contains(&name);
        is_listed || name == Self::LIBRARY_PATH || affects_loading(name) || meant_by(name).is_some()
    }

    /// `Debian 12, Linux 6.1.0, in a container`.
    pub(super) fn title(&self) -> String {
        let wsl = match self.platform {
            Platform::Windows => return "Windows".to_owned(),
            Platform::Linux => None,
            Platform::Wsl1 => Some("under WSL 1"),
            Platform::Wsl2 { .. } => Some("under WSL 2"),
        };
        let kernel = format!("Linux {}", self.kernel);
        let parts = [self.distribution.as_deref(), Some(&kernel), wsl, self.in_container.then_some("in a container")];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
