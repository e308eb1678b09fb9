//! Which of the host's GPUs a program is offered.

use gfxfit_core::{Bearing, Code, Fix, Outcome, ParsedQuestion, Verdict};
use indexmap::IndexMap;
use words::list;

use super::FindingCode::{IntegratedGpu, Reason};
use super::Severity::{Error, Note, Warning};
use super::{ExaminedGpu, Finding, GpuSource, only_changes_variables};
use crate::{FailureCode, Host};

/// From a replay of the runtime's start, which also finds and tries the fixes. `of_packages` has a verdict for each GPU, or
/// none.
pub(super) fn findings(question: &ParsedQuestion, host: &Host, of_packages: &[Verdict]) -> Vec<Finding> {
    let (verdicts, devices) = (question.check_devices().verdicts, host.runtime_report().devices());
    let is_in_hip = |index: usize| {
        devices.get(index).and_then(|it| it.agent).is_some_and(|agent| host.agents[agent].hip_device.is_some())
    };
    let is_refused = |index: usize| verdicts[index].outcome.is_no() && !is_in_hip(index);
    let has_one = (0..verdicts.len()).any(|index| !is_refused(index));
    let mut findings = Vec::new();
    for (index, (verdict, gpu)) in verdicts.iter().zip(question.gpus()).enumerate() {
        let is_telling = |code: Code| match code.bearing() {
            Bearing::Load => is_refused(index),
            _ => code == Code::OverrideUnsafe,
        };
        let Some(reason) = verdict.reasons.iter().find(|reason| is_telling(reason.code)) else { continue };
        let severity = match verdict.outcome {
            _ if has_one && (gpu.is_integrated() || reason.code == Code::GpuHidden) => Note,
            Outcome::Fails if !has_one => Error,
            _ => Warning,
        };
        let state = if is_refused(index) { "cannot use" } else { "may fail on" };
        let message = format!("Programs {state} {}. {}", gpu.title(), reason.message);
        let fixes = fixes(reason.code, verdict, of_packages.get(index));
        findings.push(Finding { code: Reason(reason.code), severity, message, fixes });
    }
    findings.extend(hidden_from_rocr(host).filter(|_| findings.iter().all(|it| it.code != Reason(Code::GpuHidden))));
    findings
}

/// Variables that also make a package load come first, since the package may need more than the GPU back.
fn fixes(code: Code, of_device: &Verdict, of_packages: Option<&Verdict>) -> Vec<Fix> {
    let mut packages = of_packages.into_iter().flat_map(|verdict| &verdict.packages);
    let package = packages.find(|package| package.reasons.iter().any(|reason| reason.code == code));
    let cures = package.into_iter().flat_map(|package| &package.fixes).filter(|fix| only_changes_variables(fix));
    // An old release that reads the variable in another way is no way to mend that.
    let own = of_device.fixes.iter().filter(|fix| code != Code::GpuHidden || only_changes_variables(fix));
    let mut by_text = IndexMap::<&str, Fix>::new();
    cures.chain(own).for_each(|fix| _ = by_text.entry(&fix.text).or_insert_with(|| fix.clone()));
    if by_text.is_empty() {
        let why = "gfxfit knows no ROCm release or safe override that helps. Many programs can use Vulkan instead.";
        return vec![Fix::advice("another GPU", why)];
    }
    by_text.into_values().collect()
}

/// By their indexes in ROCr's list. `None` if there are none.
pub(super) fn use_only(gpus: impl Iterator<Item = usize>) -> Option<Fix> {
    let indexes: Vec<String> = gpus.map(|index| index.to_string()).collect();
    let message = format!("Use only GPU {}, where everything loads.", list(&indexes, "and"));
    (!indexes.is_empty()).then(|| Fix::setting("HIP_VISIBLE_DEVICES", &indexes.join(","), message))
}

/// The fix for a GPU that fails only because another one has no code.
pub(super) fn hide_spoilers(verdicts: &[Verdict]) -> Option<Fix> {
    let is_spoiled = |verdict: &&Verdict| verdict.reasons.iter().all(|reason| reason.code == Code::SpoiledByOtherGpu);
    let packages = verdicts.iter().filter(is_spoiled).flat_map(|verdict| &verdict.packages);
    packages.flat_map(|package| &package.fixes).find(|fix| only_changes_variables(fix)).cloned()
}

/// The replay never sees a GPU that ROCr has left out of its list.
fn hidden_from_rocr(host: &Host) -> Option<Finding> {
    let problem = host.problems.iter().find(|problem| problem.code == FailureCode::GpuHidden)?;
    let severity = if host.agents.is_empty() { Error } else { Note };
    let fix = Fix::unsetting("ROCR_VISIBLE_DEVICES", "Unset it, unless a scheduler has set it for your job.");
    Some(Finding::new(severity, Reason(Code::GpuHidden), &problem.message, fix))
}

/// Many programs take device 0, or spread their work over all the GPUs.
pub(super) fn integrated_beside_discrete(gpus: &[ExaminedGpu]) -> Option<Finding> {
    let listed = || gpus.iter().filter(|gpu| gpu.source == GpuSource::Runtime);
    let in_hip = || listed().enumerate().filter(|(_, gpu)| gpu.agent.hip_device.is_some());
    let (_, integrated) = in_hip().find(|(_, gpu)| gpu.integrated)?;
    let discrete: Vec<String> =
        in_hip().filter(|(_, gpu)| !gpu.integrated).map(|(index, _)| index.to_string()).collect();
    discrete.first()?;
    let (severity, risk) = match integrated.agent.hip_device {
        Some(0) => (Warning, "It is device 0, which most programs take."),
        _ => (Note, "Those that use every GPU can fail or slow down on it."),
    };
    let message = format!("Programs also see the CPU's integrated GPU, {}. {risk}", integrated.agent.processor);
    let fix = Fix::setting(
        "HIP_VISIBLE_DEVICES",
        &discrete.join(","),
        format!("Show them only GPU {}.", list(&discrete, "and")),
    );
    Some(Finding::new(severity, IntegratedGpu, message, fix))
}
