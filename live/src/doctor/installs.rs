//! The ROCm installs of a host, and what is wrong with the one that was started.

use gfxfit_core::Fix;
use serde::{Deserialize, Serialize};

use super::FindingCode::{MixedRuntime, NoHip, NoRuntime, RuntimeFailed, RuntimeNotForWsl, UntestedRelease};
use super::Severity::{Error, Note, Warning};
use super::finding::read_kernel_log;
use super::{Finding, Platform, System};
use crate::{Failure, FailureCode, Host};

const DXG_DETECTION: &str = "HSA_ENABLE_DXG_DETECTION";

/// One copy of ROCm's runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Install {
    /// As `--rocm-path` takes it.
    pub path: String,
    /// The folder of its libraries.
    pub libraries: String,
    /// The release, as `--rocm` takes it. `None` if its files do not tell.
    pub rocm: Option<String>,
    /// Where it came from.
    pub kind: InstallKind,
    /// It is the one for programs that bring no ROCm of their own.
    pub wins: bool,
    /// `ROCM_PATH` leads to it.
    #[serde(skip)]
    pub is_rocm_path: bool,
    /// The names in the folder of its libraries.
    #[serde(skip)]
    pub files: Vec<String>,
    /// Under WSL, whether its ROCr knows the way to the driver of Windows.
    #[serde(skip)]
    pub is_for_wsl: bool,
}

/// Where an [`Install`] came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum InstallKind {
    /// AMD's packages, under `/opt`.
    Amd,
    /// The distribution's packages.
    Distribution,
    /// A conda environment.
    Conda,
    /// AMD's rocm-sdk wheels.
    RocmSdk,
    /// A wheel that brings its own, as PyTorch's does.
    Wheel,
    /// An app, or any other folder.
    Other,
}

impl Install {
    /// `ROCm 6.3 from conda, in /opt/conda`.
    pub(super) fn title(&self) -> String {
        let from = match self.kind {
            InstallKind::Amd => " from AMD",
            InstallKind::Distribution => " from the distribution",
            InstallKind::Conda => " from conda",
            InstallKind::RocmSdk => " from the rocm-sdk wheels",
            InstallKind::Wheel => " inside a wheel",
            InstallKind::Other => "",
        };
        format!("ROCm {}{from}, in {}", self.rocm.as_deref().unwrap_or("of an unknown release"), self.path)
    }

    fn has(&self, library: &str) -> bool {
        self.files.iter().any(|name| name == library)
    }
}

impl System {
    /// The fix for libraries that the dynamic linker does not find, if one install has them all.
    pub(crate) fn library_path_fix(&self, libraries: &[String]) -> Option<Fix> {
        let has_all = |install: &&Install| !libraries.is_empty() && libraries.iter().all(|name| install.has(name));
        let install = self.installs.iter().filter(has_all).min_by_key(|install| !install.wins)?;
        let others = self.variables.get(Self::LIBRARY_PATH).filter(|folders| !folders.is_empty());
        // Last, since the rest of the folder must not take the place of what is found already.
        let value =
            others.map_or_else(|| install.libraries.clone(), |others| format!("{others}:{}", install.libraries));
        Some(Fix::setting(Self::LIBRARY_PATH, &value, format!("Put {} on the library path.", install.title())))
    }
}

/// `is_explained` says that another finding tells why the runtime lists no GPU.
pub(super) fn findings(system: &System, host: &Host, is_explained: bool) -> Vec<Finding> {
    let under_wsl = matches!(system.platform, Platform::Wsl2 { has_device: true, has_dxcore: true });
    let mut findings = if under_wsl { of_wsl(system, host) } else { Vec::new() };
    let is_explained = is_explained || !findings.is_empty();
    findings.extend(host.problems.iter().filter_map(|problem| of_problem(system, problem, is_explained)));
    let winner = system.installs.iter().find(|install| install.wins);
    findings.extend(
        winner.into_iter().flat_map(|winner| system.stray_libraries.iter().map(|it| stray(system, winner, it))),
    );
    findings
}

fn of_problem(system: &System, Failure { code, message }: &Failure, is_explained: bool) -> Option<Finding> {
    let install = |what: &str| {
        Fix::advice(
            what,
            "Install it from AMD or your distribution, or install programs that bring their own, as PyTorch's ROCm wheels do.",
        )
    };
    Some(match code {
        FailureCode::NoRuntime if system.installs.is_empty() => Finding::new(
            Error,
            NoRuntime,
            "There is no ROCm on this machine, in any of the usual places.",
            install("an install of ROCm"),
        ),
        FailureCode::NoRuntime if system.installs.iter().any(|install| install.wins) => {
            Finding::new(Error, NoRuntime, message, install("a whole ROCm"))
        }
        FailureCode::NoRuntime => {
            let message = "No runtime was started, since ROCm is only inside programs that bring their own.";
            let fix = Fix::command(&["gfxfit", "doctor", "--rocm-path", &system.installs[0].path], "Try that one.");
            Finding::new(Note, NoRuntime, message, fix)
        }
        FailureCode::NoHip => Finding::new(Warning, NoHip, message, install("ROCm's HIP runtime")),
        FailureCode::RuntimeFailed | FailureCode::GpuSkipped | FailureCode::NotInHip if !is_explained => {
            let severity = if *code == FailureCode::RuntimeFailed { Error } else { Warning };
            Finding::new(severity, RuntimeFailed, message, read_kernel_log("The kernel's log may say why."))
        }
        FailureCode::UntestedRelease | FailureCode::UnknownRelease => {
            let fix = Fix::command(&["gfxfit", "verify", "PATH"], "A real load settles any doubt about a file.");
            Finding::new(Note, UntestedRelease, message, fix)
        }
        _ => return None,
    })
}

fn stray(system: &System, winner: &Install, (library, folder): &(String, String)) -> Finding {
    let message = format!("{library} comes from {folder}, and the rest of the runtime from {}.", winner.libraries);
    let others = system.variables.get(System::LIBRARY_PATH).into_iter().flat_map(|folders| folders.split(':'));
    let folders: Vec<&str> =
        [winner.libraries.as_str()].into_iter().chain(others.filter(|it| !it.is_empty())).collect();
    let fix = match winner.has(library) {
        true => Fix::setting(System::LIBRARY_PATH, &folders.join(":"), "Put one install before the other."),
        false => Fix::advice("one whole ROCm", "Remove one of the two, and install all parts of the other."),
    };
    Finding::new(Warning, MixedRuntime, message, fix)
}

fn of_wsl(system: &System, host: &Host) -> Vec<Finding> {
    let wsl_build = || {
        Fix::advice(
            "ROCm's runtime for WSL",
            "Install it as AMD's guide for WSL says, with the Windows driver that the guide names.",
        )
    };
    let suited = system.installs.iter().find(|install| install.is_for_wsl);
    let mut findings = Vec::new();
    for install in system.installs.iter().filter(|install| !install.is_for_wsl) {
        let fix = match suited.filter(|_| install.kind == InstallKind::Wheel) {
            Some(suited) => Fix::command(
                &[
                    "cp",
                    "-b",
                    &format!("{}/libhsa-runtime64.so.1", suited.libraries),
                    &format!("{}/libhsa-runtime64.so", install.libraries),
                ],
                "Give the wheel the runtime for WSL in place of its own. This keeps a copy of the old file.",
            ),
            None => wsl_build(),
        };
        let is_in_use = install.wins || !matches!(install.kind, InstallKind::Amd | InstallKind::Distribution);
        let message = format!("{} cannot see a GPU under WSL: it knows only Linux's driver.", install.title());
        findings.push(Finding::new(if is_in_use { Error } else { Note }, RuntimeNotForWsl, message, fix));
    }
    if let Some(suited) = suited.filter(|suited| suited.wins && host.agents.is_empty()) {
        let needs_variable =
            suited.files.iter().any(|name| name.starts_with("librocdxg")) && !host.env.contains_key(DXG_DETECTION);
        let finding =
            |fix| Finding::new(Error, RuntimeFailed, "WSL passes a GPU through, but the runtime lists none.", fix);
        let ask =
            Fix::setting(DXG_DETECTION, "1", "Before ROCm 7.13, it looks for the driver of Windows only if told to.");
        findings.push(if needs_variable { finding(ask).or(wsl_build()) } else { finding(wsl_build()) });
    }
    findings
}
