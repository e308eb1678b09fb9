//! `HSA_OVERRIDE_GFX_VERSION` as the cause.

use words::sentence;

use super::code::is_in_nearly_every_build;
use super::{Finding, Standing};
use crate::compat::explain::builds::{is_usually_built, other_builds};
use crate::compat::explain::case::Case;
use crate::compat::explain::described::likely_overrides;
use crate::compat::{Code, Fix};
use crate::machine::environment::OVERRIDE;
use crate::registry::Safety;
use crate::registry::overrides::assess;

const USUAL_STAND_IN: &str = "gfx1100";
const NOT_SHOWN: &str = "The log does not show whether it is set.";

pub(super) fn stale(plain: Finding, case: &Case) -> Option<Finding> {
    let Some(pretended) = case.pretended() else {
        return case.clues.failed.is_empty().then(|| plain.saying(NOT_SHOWN));
    };
    let is_rare = !is_usually_built(case, &pretended.name);
    let standing = match case.real_gpu() {
        Some(real) if real.name == pretended.name => return None,
        Some(real) if is_in_nearly_every_build(real) || real.major() != pretended.major() => Standing::Shown,
        _ if is_rare => Standing::Shown,
        _ if is_in_nearly_every_build(pretended) => Standing::Unlikely,
        _ => Standing::Likely,
    };
    Some(in_place_of_it(plain.ranked(standing).saying(&format!("Here that is {}.", pretended.name)), case))
}

pub(super) fn malformed(plain: Finding, case: &Case) -> Option<Finding> {
    match case.question.env.get(OVERRIDE) {
        None => Some(plain.ranked(Standing::Unlikely)),
        Some(_) if case.pretended().is_some() => None,
        Some(_) => {
            let finding = plain.ranked(Standing::Shown).saying("The value here names no processor.");
            Some(in_place_of_it(finding, case))
        }
    }
}

pub(super) fn unsafe_one(plain: Finding, case: &Case) -> Option<Finding> {
    let Some(pretended) = case.pretended() else { return Some(plain.saying(NOT_SHOWN)) };
    let Some(real) = case.real_gpu() else { return Some(plain) };
    let (safety, why) = assess(real, pretended);
    let standing = match safety {
        Safety::Identical | Safety::Safe => return None,
        Safety::KernelDependent | Safety::InstructionsChecked => Standing::Likely,
        Safety::Unsafe if real.major() == pretended.major() => Standing::Likely,
        Safety::Unsafe => Standing::Shown,
    };
    Some(in_place_of_it(plain.ranked(standing).saying(&sentence(&why)), case))
}

pub(super) fn short_of_registers(plain: Finding, case: &Case) -> Option<Finding> {
    let real = case.real_gpu()?;
    let Some(pretended) = case.pretended() else {
        // Most guides give these GPUs the override to the largest of their family.
        let usual = case.question.registry.named(USUAL_STAND_IN).filter(|it| it.major() == real.major())?;
        let finding = plain.ranked(Standing::Likely).saying(NOT_SHOWN);
        return (real.vgprs.0 < usual.vgprs.0).then(|| in_place_of_it(finding, case));
    };
    let (safety, why) = assess(real, pretended);
    let finding = plain.ranked(Standing::Shown).saying(&sentence(&why));
    (safety == Safety::KernelDependent).then(|| in_place_of_it(finding, case))
}

/// Adds the ways to do without this override: none at all, a safer one, or a build for the real GPU.
fn in_place_of_it(finding: Finding, case: &Case) -> Finding {
    let unset = Fix::unsetting(OVERRIDE, "Remove the override. If a launcher sets it, remove it there.");
    let finding = finding.about_variable(OVERRIDE);
    let Some(real) = case.real_gpu().filter(|real| !is_in_nearly_every_build(real)) else {
        return finding.with([unset]);
    };
    let mut fixes: Vec<Fix> = likely_overrides(case, real).into_iter().map(|(_, fix)| fix).collect();
    if finding.note.code == Code::OverrideKernelDependent {
        fixes.retain(|fix| fix.safety != Some(Safety::KernelDependent));
    }
    fixes.insert(if is_usually_built(case, &real.name) { 0 } else { fixes.len() }, unset);
    finding.with(fixes).with(other_builds(case, &real.name))
}
