//! The runtime offers no GPU, or the program takes the wrong one.

use super::{Finding, Standing};
use crate::compat::explain::builds::is_usually_built;
use crate::compat::explain::case::Case;
use crate::compat::explain::described::suit_to_user;
use crate::compat::explain::tables::Sign;
use crate::compat::{Code, Fix, Verdict};
use crate::machine::environment::{CUDA_VISIBLE, HIP_VISIBLE, OVERRIDE, PRE_VEGA, ROCR_VISIBLE};
use crate::registry::Processor;
use crate::release::{self, Libgomp, OldGpus, Table};

/// The two compute units of a desktop Ryzen, which are there to drive a screen.
const DISPLAY_GPU: &str = "gfx1036";
/// Few people have an older release, so a GPU that this one knows is taken to be known.
const OLDEST_COMMON_RELEASE: &str = "6.0";

pub(super) fn took_integrated(case: &Case) -> Option<Finding> {
    let (integrated, card) = (case.failed().filter(|gpu| gpu.apu)?, case.discrete().next()?);
    let title = format!("The program took the integrated GPU, {}, and not the {} card.", integrated.name, card.name);
    let finding = Finding::new(Standing::Shown, Code::WrongGpu, title).with([hide_integrated(case)]);
    Some(finding.saying(if case.has(Sign::Windows) { "Windows has no override." } else { "" }))
}

pub(super) fn wrong_gpu(plain: Finding, case: &Case) -> Option<Finding> {
    if let Some(finding) = took_integrated(case).or_else(|| about_another_card(case)) {
        return Some(finding);
    }
    let Some(gpu) = case.gpu() else { return Some(plain) };
    let is_alone = case.processors().all(|other| other.name == gpu.name);
    if is_alone && case.clues.lists_every_gpu {
        return None;
    }
    if gpu.apu {
        let title = format!("{} is a CPU's integrated GPU, which may not be the one that you meant.", gpu.name);
        let standing = if gpu.name == DISPLAY_GPU { Standing::Shown } else { Standing::Unlikely };
        let finding = Finding::new(standing, Code::WrongGpu, title);
        return Some(finding.saying("If the machine also has a card, use that.").with([hide_integrated(case)]));
    }
    if !case.clues.failed.is_empty() || case.chooses_gpus() {
        return None;
    }
    let has_integrated = case.processors().any(|gpu| gpu.apu) || case.has(Sign::SecondGpu);
    let has_code = is_usually_built(case, &gpu.name);
    // Instinct GPUs are in servers, whose CPUs have no graphics.
    let may_have_integrated = has_integrated || (gpu.major() != 9 && has_code);
    // Windows lists the integrated GPU first, so programs take it.
    let is_likely = has_code && (has_integrated || (may_have_integrated && case.has(Sign::Windows)));
    let standing = if is_likely { Standing::Likely } else { Standing::Possible };
    Some(plain.ranked(standing).with(may_have_integrated.then(|| hide_integrated(case))))
}

/// The log contradicts the GPU that the user gives.
pub(super) fn about_another_card(case: &Case) -> Option<Finding> {
    let given = case.gpu()?;
    let is_given_logged = case.clues.gpus.iter().any(|gpu| gpu.processor == given.name);
    // Within a generation, an override that the log does not show would account for it, and may well be right.
    let is_unrelated = |logged: &Processor| !is_given_logged && !logged.apu && logged.major() != given.major();
    let logged = case.strangers().find(|it| case.clues.failed.contains(&it.name) || is_unrelated(it))?;
    let title = format!("The program failed on {}, and not on the {} that you give.", logged.name, given.name);
    let finding = Finding::new(Standing::Shown, Code::WrongGpu, title);
    if case.has(Sign::Windows) {
        return Some(finding.saying("It took another GPU: choose yours with HIP_VISIBLE_DEVICES."));
    }
    let why = "Either an override makes yours act as that, or it took another GPU: choose with HIP_VISIBLE_DEVICES.";
    let again = format!("If you did mean {}, ask again and give no GPU.", logged.name);
    Some(
        finding
            .saying(why)
            .saying(&again)
            .with([Fix::unsetting(OVERRIDE, "If it is set, here or by a launcher, take it out.")]),
    )
}

fn hide_integrated(case: &Case) -> Fix {
    let cards = case.processors().enumerate().filter(|(_, gpu)| !gpu.apu).map(|(index, _)| index.to_string());
    let has_both = case.processors().any(|gpu| gpu.apu) && case.discrete().next().is_some();
    let (usual, tool) = if case.has(Sign::Windows) { ("1", "hipInfo") } else { ("0", "rocminfo") };
    let indexes = if has_both { cards.collect::<Vec<_>>().join(",") } else { usual.to_owned() };
    let mut message = format!("{HIP_VISIBLE}={indexes} hides the integrated GPU, so that the program takes the card.");
    if !(has_both && case.clues.lists_every_gpu) {
        message += &format!(" That is the card's usual index: count the GPUs from 0 as {tool} lists them.");
    }
    Fix::setting(HIP_VISIBLE, &indexes, message)
}

pub(super) fn access(plain: Finding, case: &Case) -> Finding {
    // A container or a service has rights of its own.
    let is_same_user = !case.has(Sign::Container) && !case.has(Sign::Service);
    if case.clues.lists_every_gpu && is_same_user { plain.ranked(Standing::Unlikely) } else { plain }
}

pub(super) fn hidden(plain: Finding, case: &Case) -> Option<Finding> {
    let listed = |name: &'static str| Some((name, case.device_list(name)?));
    let (of_rocr, of_hip) = (listed(ROCR_VISIBLE), listed(HIP_VISIBLE).or_else(|| listed(CUDA_VISIBLE)));
    let first_index = |list: &str| list.split(',').next()?.trim().parse::<usize>().ok();
    let found = |standing, name: &str, title: String, advice: &str| {
        Finding::new(standing, Code::GpuHidden, title).about_variable(name).with([Fix::unsetting(name, advice)])
    };
    if let (Some((_, outer)), Some((name, inner))) = (of_rocr, of_hip)
        && first_index(outer).is_some()
        && first_index(inner).is_some_and(|index| index >= outer.split(',').count())
    {
        let title = format!("{ROCR_VISIBLE} and {name} both apply, and together they hide every GPU.");
        let left = words::count(outer.split(',').count(), "GPU");
        let why = format!("The first leaves {left}, counted from 0 again, and the second picks from that list.");
        return Some(found(Standing::Shown, name, title, "Set only one of the two.").saying(&why));
    }
    let gpus = case.processors().count();
    let hides_all = |(name, list): (&str, &str)| {
        let (standing, title) = match first_index(list) {
            None => (Standing::Shown, format!("{name} is set and names no GPU, which hides them all.")),
            Some(index) if index < gpus.max(1) => return None,
            Some(index) => (Standing::Likely, format!("{name} asks for GPU {index}, which may not be there.")),
        };
        let finding = found(standing, name, title, "Let the program see every GPU.");
        Some(finding.saying("The indexes start at 0 and count no CPUs."))
    };
    if case.chooses_gpus() { of_rocr.into_iter().chain(of_hip).find_map(hides_all) } else { Some(plain) }
}

pub(super) fn unknown_to_runtime(plain: Finding, case: &Case) -> Option<Finding> {
    const CODES: [Code; 4] =
        [Code::GpuUnknownToRuntime, Code::GpuUnknownToHip, Code::GpuTooOld, Code::OverrideChangesMajor];
    let Some(gpu) = case.gpu().filter(|_| !case.has(Sign::Windows)) else { return Some(plain) };
    let is_refused = |verdict: &Verdict| {
        verdict.gpu.processor == gpu.name && verdict.reasons.first().is_some_and(|it| CODES.contains(&it.code))
    };
    let is_release_known = case.question.release.is_some();
    if let Some(mut verdict) = case.question.check_devices().verdicts.into_iter().find(is_refused) {
        suit_to_user(&mut verdict, case);
        let standing = if is_release_known { Standing::Shown } else { Standing::Likely };
        return Finding::of_verdict(standing, "This ROCm does not offer the GPU to programs.", &verdict);
    }
    let oldest = release::named(&case.question.releases, OLDEST_COMMON_RELEASE).ok()?;
    let (first, _) = release::first_release_with(&gpu.name)?;
    let may_be_unknown = !is_release_known && !oldest.tables.has(Table::RocrIsas, &gpu.name);
    may_be_unknown.then(|| plain.saying(&format!("{} needs ROCm {first} or later.", gpu.name)))
}

pub(super) fn unknown_to_libgomp(plain: Finding, case: &Case) -> Option<Finding> {
    let newer = |says: &str| Fix::advice("a newer GCC", says);
    let Some(gpu) = case.presented_gpu().map(|gpu| &gpu.name) else {
        return Some(
            plain.with([newer("Build and run the program with it. `gfxfit check PROGRAM --here` says which.")]),
        );
    };
    match Libgomp::first_with(gpu, None) {
        _ if Libgomp::known().all(|runtime| runtime.may_have(gpu)) => None,
        Some(version) => Some(plain.with([newer(&format!("GCC {version} is the first that has {gpu}."))])),
        None => Some(plain.ranked(Standing::Shown).saying(&format!("No GCC that gfxfit knows has {gpu}."))),
    }
}

pub(super) fn polaris(plain: Finding, case: &Case) -> Option<Finding> {
    let release = case.question.release.as_ref();
    if release.is_some_and(|release| release.rules.rocr.old_gpus_stop_the_runtime) {
        return None;
    }
    let standing = match case.gpu() {
        Some(gpu) if gpu.major() == 8 => Standing::Shown,
        Some(_) => return None,
        None => Standing::Possible,
    };
    let fix = match release.map(|release| release.rules.opencl.gfx8) {
        Some(OldGpus::Never) => {
            Fix::advice("Mesa's OpenCL, Rusticl", "From ROCm 6.0, no variable brings such a GPU back.")
        }
        _ if case.question.env.get(PRE_VEGA).is_some() => return None,
        _ => Fix::setting(PRE_VEGA, "1", "Have OpenCL list a GPU that is older than Vega. That works up to ROCm 5.7."),
    };
    Some(plain.ranked(standing).with([fix]))
}

pub(super) fn is_on_amd(case: &Case) -> bool {
    case.has(Sign::Rocm) || case.processors().next().is_some()
}
