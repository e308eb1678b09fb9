//! One thing that is wrong, or worth knowing.

use gfxfit_core::{Code, Fix, Outcome};
use serde::{Deserialize, Serialize};

/// One thing that is wrong with a host or a program, or worth knowing about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    /// A stable name for scripts. docs/doctor.md lists them.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub code: FindingCode,
    /// How much it matters.
    pub severity: Severity,
    /// For people. The wording may change.
    pub message: String,
    /// Best first. There is at least one.
    pub fixes: Vec<Fix>,
}

/// How much a [`Finding`] matters, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Something will not run.
    Error,
    /// Something may not run.
    Warning,
    /// It matters only to some programs.
    Note,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingCode {
    /// The machine has no AMD GPU, or the driver has none.
    NoGpu,
    /// `/dev/kfd` does not exist, or does not answer.
    NoDriver,
    /// A setting keeps amdgpu from loading.
    DriverBlocked,
    /// DKMS has not built amdgpu for this kernel.
    DriverNotBuilt,
    /// Another driver has the card.
    OtherDriver,
    /// This user may not open `/dev/kfd`.
    NoPermission,
    /// A GPU's render node does not open.
    GpuNotAccessible,
    /// The container was not given the devices.
    ContainerLacksDevices,
    /// WSL passes no GPU through.
    WslLacksGpu,
    /// A runtime cannot reach the GPU under WSL.
    RuntimeNotForWsl,
    /// On Windows, neither the driver nor HIP is examined.
    PartlyExamined,
    /// gfxfit does not know a GPU.
    UnknownGpu,
    /// Programs see an integrated GPU beside a discrete one.
    IntegratedGpu,

    /// There is no ROCm, or it does not open.
    NoRuntime,
    /// There is ROCr, and no HIP.
    NoHip,
    /// ROCr failed, crashed or hung.
    RuntimeFailed,
    /// gfxfit has no rules for the release, or cannot tell it.
    UntestedRelease,
    /// The parts of the runtime come from different installs.
    MixedRuntime,
    /// ROCm's commands are not on `PATH`.
    NotOnPath,
    /// The package manager has sources of different releases.
    MixedRepositories,
    /// The installation of a package did not finish.
    HalfInstalled,
    /// The IOMMU translates between several GPUs.
    IommuTranslates,
    /// `/dev/shm` is small.
    SmallSharedMemory,

    /// A variable names a folder that is gone, another ROCm or another GPU.
    StaleVariable,
    /// A variable's name is nearly one that the runtime reads.
    MisspeltVariable,

    /// The code of a verdict's reason.
    #[serde(untagged)]
    Reason(Code),
}

impl Finding {
    pub(crate) fn new(severity: Severity, code: FindingCode, message: impl Into<String>, fix: Fix) -> Self {
        Self { code, severity, message: message.into(), fixes: vec![fix] }
    }

    pub(crate) fn or(mut self, fix: Fix) -> Self {
        self.fixes.push(fix);
        self
    }

    pub(super) fn add_after_variables(&mut self, fix: Fix) {
        if self.fixes.iter().all(|known| known.text != fix.text) {
            self.fixes.insert(self.fixes.iter().take_while(|known| only_changes_variables(known)).count(), fix);
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Severity {
    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }

    /// The outcome that it is shown like.
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Error => Outcome::Fails,
            Self::Warning => Outcome::Depends,
            Self::Note => Outcome::NoGpuCode,
        }
    }
}

pub(crate) fn only_changes_variables(fix: &Fix) -> bool {
    !fix.actions.is_empty() && fix.variables().count() == fix.actions.len()
}

/// A fix whose text needs a shell, such as a pipe, and whose action is the program alone.
pub(super) fn in_shell(text: &str, arguments: &[&str], message: impl Into<String>) -> Fix {
    let mut fix = Fix::command(arguments, message);
    fix.text = text.to_owned();
    fix
}

pub(super) fn read_kernel_log(message: &str) -> Fix {
    in_shell("sudo dmesg | grep -i -e amdgpu -e kfd", &["sudo", "dmesg"], message)
}
