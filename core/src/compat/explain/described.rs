//! Verdicts on a program that is known only by the targets that a log lists for it.

use super::case::Case;
use crate::compat::question::ParsedQuestion;
use crate::compat::subject::{Shape, Subject};
use crate::compat::{Action, Code, Fix, Verdict};
use crate::inventory::Inventory;
use crate::machine::environment::OVERRIDE;
use crate::machine::paste::OfferKind;
use crate::machine::{Machine, Os};
use crate::registry::overrides::assess;
use crate::registry::{EntryId, Processor, Safety, TargetId};
use crate::release;

/// The last release whose log lists a bundle's entries.
pub(super) const RELEASE_THAT_LISTS_ENTRIES: &str = "5.7";
/// One that every release loads. A log does not tell the version.
const CODE_OBJECT_VERSION: u8 = 4;
/// The processors of each family that builds most often have, the commonest first.
const OFTEN_BUILT: [&str; 8] = ["gfx1030", "gfx1100", "gfx1102", "gfx1151", "gfx1150", "gfx1201", "gfx900", "gfx1010"];
/// A log with a list has got past these, so a verdict that stops at one was given the wrong release or variables.
const BEFORE_ANY_CODE: [Code; 7] = [
    Code::GpuUnknownToPlatform,
    Code::GpuUnknownToRuntime,
    Code::GpuUnknownToHip,
    Code::GpuTooOld,
    Code::GpuHidden,
    Code::MalformedOverride,
    Code::OverrideChangesMajor,
];

/// One for each GPU, if the log lists a bundle's entries, or has another list that leaves a GPU out.
pub(super) fn verdicts(case: &Case) -> Vec<Verdict> {
    let mut question = case.question.clone();
    if question.machines.is_empty() {
        return Vec::new();
    }
    if !case.clues.bundle_entries.is_empty() {
        let by_form = release::named(&question.releases, RELEASE_THAT_LISTS_ENTRIES).ok();
        question.release = question.release.or(by_form);
        return judge(case, "The logged bundle", case.clues.bundle_entries.clone(), question);
    }
    let Some(offer) = &case.clues.offer else { return Vec::new() };
    let name = match offer.kind {
        OfferKind::KernelFiles => "This rocBLAS",
        OfferKind::Supported | OfferKind::Images | OfferKind::Build => "This build",
    };
    if offer.kind == OfferKind::Supported {
        let alone = |gpu| Machine { gpus: vec![gpu], ..Machine::default() };
        question.machines = case.question.gpus().cloned().map(alone).collect();
        question.env = question.env.for_any_gpu();
    }
    let mut verdicts = judge(case, name, offer.targets.iter().map(entry_id).collect(), question);
    for verdict in &mut verdicts {
        // The list is no bundle, so HIP's steps and its status are not this program's.
        (verdict.error, verdict.loader, verdict.steps) = (None, None, Vec::new());
        let lacks_code = verdict.reasons.iter_mut().filter(|reason| reason.code == Code::NoCodeForGpu);
        lacks_code.filter(|_| offer.kind == OfferKind::KernelFiles).for_each(|it| it.code = Code::NoKernelFiles);
    }
    if verdicts.iter().any(lacks_code) { verdicts } else { Vec::new() }
}

pub(super) fn lacks_code(verdict: &Verdict) -> bool {
    verdict.outcome.is_no() && !verdict.reasons.iter().any(|reason| BEFORE_ANY_CODE.contains(&reason.code))
}

/// Overrides to the processors that the program is likely to have, each tried on a program that has only that one.
pub(super) fn likely_overrides(case: &Case, real: &Processor) -> Vec<(String, Fix)> {
    let registry = &case.question.registry;
    let commoner = OFTEN_BUILT.iter().take_while(|name| **name != real.name).filter_map(|name| registry.named(name));
    let may_be_there = |name: &str| {
        case.clues.offer.as_ref().is_none_or(|offer| offer.targets.iter().any(|target| target.processor == name))
    };
    let is_in_effect = |name: &str| case.pretended().is_some_and(|pretended| pretended.name == name);
    let mut stand_ins: Vec<&Processor> =
        commoner.filter(|it| may_be_there(&it.name) && !is_in_effect(&it.name)).collect();
    stand_ins.retain(|other| assess(real, other).0 != Safety::Unsafe);
    stand_ins.sort_by_key(|other| assess(real, other).0);

    let tried = |stand_in: &Processor| {
        let mut question = case.question.clone();
        question.env.set(OVERRIDE, None);
        let verdicts = judge(case, "The program", vec![entry_id(&TargetId::plain(&stand_in.name))], question);
        let own = verdicts.into_iter().find(|verdict| verdict.gpu.processor == real.name)?;
        let mut fix = own.lone_override()?.clone();
        fix.message = format!("This works only if the program has {} code. {}", stand_in.name, fix.message);
        Some((stand_in.name.clone(), fix))
    };
    stand_ins.into_iter().filter_map(tried).take(2).collect()
}

fn entry_id(target: &TargetId) -> String {
    format!("hipv4-{}{target}", EntryId::USUAL_TRIPLE)
}

fn judge(case: &Case, name: &str, ids: Vec<String>, mut question: ParsedQuestion) -> Vec<Verdict> {
    let shape = Shape::compiled(ids.into_iter(), CODE_OBJECT_VERSION, &question.registry);
    let inventory = Inventory::default();
    // A program that has come as far as its code has been given the GPU.
    question.os = question.os.filter(|&os| os != Os::Wsl);
    question.machines.iter_mut().for_each(|machine| machine.os = None);
    let mut verdicts = crate::compat::answer(&Subject::of_shape(name, shape, &inventory), &[], question).verdicts;
    verdicts.iter_mut().for_each(|verdict| suit_to_user(verdict, case));
    verdicts
}

/// The replay does not know who built the program.
pub(super) fn suit_to_user(verdict: &mut Verdict, case: &Case) {
    let compiles = |fix: &Fix| fix.actions.iter().any(|action| matches!(action, Action::Rebuild { .. }));
    if case.is_prebuilt() && verdict.fixes.iter().any(compiles) {
        verdict.fixes.retain(|fix| !compiles(fix));
        verdict.fixes.extend(super::builds::other_builds(case, &verdict.gpu.processor));
    }
}
