//! The program has no code that the GPU can take.

use words::list;

use super::{Finding, Standing, devices};
use crate::compat::explain::builds::{is_usually_built, other_builds, rebuild};
use crate::compat::explain::case::Case;
use crate::compat::explain::clues::TRITON_ARCH;
use crate::compat::explain::described::{lacks_code, likely_overrides};
use crate::compat::explain::tables::Sign;
use crate::compat::{Code, Fix, Verdict};
use crate::machine::paste::OfferKind;
use crate::registry::Processor;
use crate::release::{Known, Libgomp, Rules};

/// Hardly a build lacks these, unless it is for one kind of machine.
const IN_NEARLY_EVERY_BUILD: [&str; 5] = ["gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100"];

pub(super) fn is_in_nearly_every_build(processor: &Processor) -> bool {
    IN_NEARLY_EVERY_BUILD.contains(&processor.name.as_str())
}

/// Whether the build may be from before the GPU was common. Those for Windows came later than that.
fn may_predate(case: &Case, gpu: &Processor) -> bool {
    !is_in_nearly_every_build(gpu) && case.question.release.is_none() && !case.has(Sign::Windows)
}

pub(super) fn no_code(plain: Finding, case: &Case, verdicts: &[Verdict]) -> Option<Finding> {
    if let Some(settled) = settled(case, verdicts) {
        return Some(settled);
    }
    let Some(gpu) = case.presented_gpu() else {
        let for_instinct = "This image is built for Instinct GPUs, so a Radeon needs another. No override can help.";
        return Some(plain.saying(if case.has(Sign::InstinctImage) { for_instinct } else { "" }));
    };
    if is_listed(case, gpu) {
        let why = format!("The log lists {} among a build's targets, so it would be another library.", gpu.name);
        return Some(plain.ranked(Standing::Unlikely).saying(&why));
    }
    let standing = match case.clues.failed.contains(&gpu.name) {
        true => Standing::Shown,
        false if !is_usually_built(case, &gpu.name) || may_predate(case, gpu) => Standing::Likely,
        false if !is_in_nearly_every_build(gpu) => Standing::Possible,
        // The programs that are made for everyone have the commonest Radeons.
        false if case.is_prebuilt() && !case.has(Sign::Vllm) && gpu.major() != 9 => Standing::Unlikely,
        false => Standing::Possible,
    };
    Some(with_ways_out(plain.ranked(standing), case, !case.is_prebuilt()))
}

pub(super) fn no_kernel_files(plain: Finding, case: &Case, verdicts: &[Verdict]) -> Option<Finding> {
    if let Some(settled) = settled(case, verdicts) {
        return Some(settled);
    }
    let Some(gpu) = case.presented_gpu() else { return Some(plain) };
    // Older releases do not say which GPU they failed on, and it may be another.
    let is_about_it = !case.clues.failed.is_empty() || !is_usually_built(case, &gpu.name) || may_predate(case, gpu);
    let plain = plain.ranked(if is_about_it { Standing::Shown } else { Standing::Possible });
    if !is_listed(case, gpu) && !is_in_nearly_every_build(gpu) {
        return Some(with_ways_out(plain, case, false));
    }
    let why = format!("Nearly every rocBLAS is built for {}, so this copy has probably lost its files.", gpu.name);
    let reinstall = Fix::advice(
        "a whole copy of rocBLAS",
        "Install it again, or copy the rocblas/library folder of the same release beside the library.",
    );
    Some(plain.saying(&why).with([reinstall]).with(other_builds(case, &gpu.name)))
}

/// What an image's name, an integrated GPU or a list of targets leaves no doubt about.
fn settled(case: &Case, verdicts: &[Verdict]) -> Option<Finding> {
    if let Some(gpu) = case.gpu().filter(|gpu| case.has(Sign::InstinctImage) && gpu.major() != 9) {
        let title = format!("This image is built for Instinct GPUs, and has no code for {}.", gpu.name);
        let finding = Finding::new(Standing::Shown, Code::NoCodeForGpu, title);
        return Some(finding.saying("No override can help.").with(other_builds(case, &gpu.name)));
    }
    if let Some(contradiction) = devices::about_another_card(case) {
        return Some(devices::took_integrated(case).unwrap_or(contradiction));
    }
    // Ollama and TensorFlow pass over a GPU that they have no code for, so hiding it changes nothing.
    let passes_over = case.clues.offer.as_ref().is_some_and(|offer| offer.kind == OfferKind::Supported);
    let is_about = |verdict: &Verdict| case.gpu().is_some_and(|gpu| gpu.name == verdict.gpu.processor);
    let failed = verdicts.iter().filter(|verdict| lacks_code(verdict)).min_by_key(|verdict| !is_about(verdict));
    let by_list = || failed.and_then(|verdict| Finding::of_verdict(Standing::Shown, &verdict.message, verdict));
    devices::took_integrated(case).filter(|_| !passes_over).or_else(by_list)
}

fn is_listed(case: &Case, gpu: &Processor) -> bool {
    case.clues.offer.iter().flat_map(|offer| &offer.targets).any(|target| target.processor == gpu.name)
}

/// Names the GPU, and adds the overrides and the builds that would do for it.
fn with_ways_out(finding: Finding, case: &Case, may_compile: bool) -> Finding {
    let Some(presented) = case.presented_gpu() else { return finding };
    let Some(real) = case.real_gpu() else {
        return finding.saying(&format!("Here the override makes the GPU act as {}.", presented.name));
    };
    let name = &real.name;
    let here = match case.pretended().filter(|pretended| pretended.name != *name) {
        Some(pretended) => format!("Here the override makes {name} act as {}.", pretended.name),
        None if may_compile => format!("Yours is {name}, so it needs a build with --offload-arch={name}."),
        None => format!("Here that is {name}."),
    };
    let (stand_ins, overrides): (Vec<String>, Vec<Fix>) = likely_overrides(case, real).into_iter().unzip();
    let by_override = match &stand_ins[..] {
        [] if case.has(Sign::Windows) => "Windows has no override.".to_owned(),
        [] => String::new(),
        _ => format!("An override can help if there is code for {}.", list(&stand_ins, "or")),
    };
    let flag = if case.has(Sign::Ggml) { "-DGPU_TARGETS" } else { "--offload-arch" };
    let mut builds = other_builds(case, name);
    builds.splice(1..1, may_compile.then(|| rebuild(format!("{flag}={name}"), name)));
    finding.saying(&here).saying(&by_override).with(overrides).with(builds)
}

pub(super) fn no_code_from_gcc(plain: Finding, case: &Case) -> Finding {
    let Some(gpu) = case.gpu() else { return plain };
    let built_for = list(case.clues.offer.iter().flat_map(|offer| &offer.targets), "and");
    let here = if built_for.is_empty() { String::new() } else { format!("It has {built_for}, and not {}.", gpu.name) };
    let finding = plain.ranked(Standing::Shown).saying(&here);
    match Libgomp::first_with(&gpu.name, None) {
        Some(version) => {
            let mut fix = rebuild(format!("-foffload-options=amdgcn-amdhsa=-march={}", gpu.name), &gpu.name);
            fix.message += &format!(" That takes GCC {version} or later.");
            finding.with([fix])
        }
        None => finding.saying(&format!("No GCC that gfxfit knows can build for {}.", gpu.name)),
    }
}

/// For a failure that says nothing itself.
pub(super) fn rarely_built_for(plain: Finding, case: &Case) -> Option<Finding> {
    let gpu = case.presented_gpu().filter(|gpu| !is_listed(case, gpu))?;
    // Ollama takes only the GPUs that it has code for.
    let may_be_older = may_predate(case, gpu) && case.is_prebuilt() && !case.has(Sign::GpuInUse);
    let plain = match is_usually_built(case, &gpu.name) {
        false => plain.ranked(Standing::Likely).saying("Many builds leave this GPU's processor out."),
        true if may_be_older => plain.saying("Older builds leave it out."),
        true => return None,
    };
    Some(with_ways_out(plain, case, false))
}

pub(super) fn triton_variable(plain: Finding, case: &Case) -> Option<Finding> {
    let (told, gpu) = (case.clues.triton_processor.as_ref()?, &case.presented_gpu()?.name);
    let fix = Fix::setting(TRITON_ARCH, gpu, "Name the GPU's own processor. If a launcher sets this, change it there.");
    let finding = plain.ranked(Standing::Shown).saying(&format!("It says {told}, and the GPU is {gpu}."));
    (told != gpu).then(|| finding.about_variable(TRITON_ARCH).with([fix]))
}

pub(super) fn lost_to_comma(plain: Finding, case: &Case) -> Option<Finding> {
    let is_lost = case.presented_gpu().is_none_or(|gpu| ["gfx1030", "gfx1100"].contains(&gpu.name.as_str()));
    is_lost.then(|| plain.ranked(Standing::Shown))
}

pub(super) fn has_xnack(case: &Case) -> bool {
    case.presented_gpu().is_none_or(|gpu| gpu.xnack || gpu.sramecc)
}

/// True where the release is not known.
fn release_may(case: &Case, has_trait: impl Fn(&Rules) -> bool) -> bool {
    case.question.release.as_ref().is_none_or(|release| has_trait(&release.rules))
}

pub(super) fn may_lack_compression(case: &Case) -> bool {
    // A wheel or an app brings the runtime that it was built for.
    !case.is_prebuilt() && release_may(case, |rules| rules.hip.compressed_bundles.has(3) != Known::Yes)
}

pub(super) fn may_lack_version_6(case: &Case) -> bool {
    release_may(case, |rules| rules.hip.code_objects.has(6) != Known::Yes)
}

pub(super) fn missing_archive(plain: Finding, case: &Case) -> Option<Finding> {
    let is_certain = case.question.release.is_some() && case.has(Sign::Torch);
    let extra = case.gpu().filter(|_| case.has(Sign::Torch)).map(|gpu| {
        Fix::advice(format!("torch[device-{}]", gpu.name), "Install this from the index that torch came from.")
    });
    let standing = if is_certain { Standing::Likely } else { Standing::Possible };
    release_may(case, |rules| rules.hip.reads_kpack).then(|| plain.ranked(standing).with(extra))
}
