//! Variables that are left over or misspelt. Those that hide a GPU or stop the runtime show in `devices.rs`.

use gfxfit_core::variables::{affects_loading, meant_by};
use gfxfit_core::{Code, Fix, Outcome, Shell};

use super::FindingCode::{MisspeltVariable, Reason, StaleVariable};
use super::Severity::{Note, Warning};
use super::{ExaminedGpu, Finding, JudgedHost, System};

pub(super) const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
const AND_PROFILE: &str = "Unset it, and take it out of your shell's profile.";

pub(super) fn findings(system: &System, host: &JudgedHost, gpus: &[ExaminedGpu]) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        system.variables.iter().filter_map(|(name, value)| misspelt(name, value, host)).collect();
    findings.extend(system.missing_folders.iter().map(|(name, folder)| missing_folder(system, name, folder)));
    findings.extend(other_install(system));
    findings.extend(
        System::TARGET_VARIABLES.into_iter().filter_map(|name| other_target(name, system.variables.get(name)?, gpus)),
    );
    findings
}

/// For an override without which all that was examined loads.
pub(super) fn needless_override(value: &str, has_packages: bool) -> Finding {
    let (severity, needs) = match has_packages {
        true => (Warning, "everything here loads without it"),
        false => (Note, "the runtime sees the GPU without it"),
    };
    let message = format!("{OVERRIDE}={value} is set, and {needs}. A GPU is fastest and safest with its own code.");
    let fix = Fix::unsetting(OVERRIDE, "Unset it, and set it only for a program that needs it.");
    Finding::new(severity, Reason(Code::StaleOverride), message, fix)
}

fn misspelt(name: &str, value: &str, host: &JudgedHost) -> Option<Finding> {
    let meant = meant_by(name).filter(|_| !affects_loading(name))?;
    let corrected = Fix::setting(meant, value, "Set this in its place, if that is what you meant.");
    let verdicts = host.parsed(&[corrected.text_for(Shell::Posix)]).map(|question| question.check_devices().verdicts);
    let does_harm = verdicts.is_ok_and(|verdicts| verdicts.iter().all(|verdict| verdict.outcome != Outcome::Loads));
    let fix = match does_harm {
        true => Fix::unsetting(name, "Take it out. Under the right name, this value would not suit the GPU."),
        false => corrected,
    };
    Some(Finding::new(
        Warning,
        MisspeltVariable,
        format!("{name} is set, and ROCm does not read it. It reads {meant}."),
        fix,
    ))
}

fn missing_folder(system: &System, name: &str, folder: &str) -> Finding {
    let message = format!("{name} names {folder}, which does not exist.");
    if name != System::LIBRARY_PATH {
        return Finding::new(Warning, StaleVariable, message, Fix::unsetting(name, AND_PROFILE));
    }
    let folders = system.variables.get(name).into_iter().flat_map(|folders| folders.split(':'));
    let is_missing = |folder: &&str| system.missing_folders.iter().any(|(_, missing)| missing == folder);
    let fix = match folders.filter(|folder| !is_missing(folder)).collect::<Vec<_>>().join(":") {
        rest if rest.is_empty() => Fix::unsetting(name, AND_PROFILE),
        rest => Fix::setting(name, &rest, "Remove the folders that do not exist."),
    };
    Finding::new(Note, StaleVariable, message, fix)
}

/// Compilers and some libraries go by `ROCM_PATH`, and the dynamic linker does not.
fn other_install(system: &System) -> Option<Finding> {
    let named = system.installs.iter().find(|install| install.is_rocm_path && !install.wins)?;
    let winner = system.installs.iter().find(|install| install.wins)?;
    let message = format!("ROCM_PATH names {}, but programs get {}.", named.title(), winner.title());
    Some(Finding::new(
        Warning,
        StaleVariable,
        message,
        Fix::setting("ROCM_PATH", &winner.path, "Point it at the ROCm that programs get."),
    ))
}

fn other_target(name: &str, value: &str, gpus: &[ExaminedGpu]) -> Option<Finding> {
    let targets: Vec<&str> = value.split([';', ',', ' ', ':']).filter(|word| word.starts_with("gfx")).collect();
    let is_served = |gpu: &ExaminedGpu| targets.iter().any(|&it| it == gpu.agent.processor || it.ends_with("-generic"));
    let gpu =
        gpus.iter().min_by_key(|gpu| gpu.integrated).filter(|_| !targets.is_empty() && !gpus.iter().any(is_served))?;
    let processor = &gpu.agent.processor;
    let message = format!("{name}={value} has code compiled for another GPU than this {processor}.");
    let fix = Fix::setting(name, processor, "Name this GPU, unless you build for another machine.");
    Some(Finding::new(Warning, StaleVariable, message, fix))
}
