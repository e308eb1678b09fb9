//! Fixes. Each is a few changes to the scenario, offered only if everything loads once they are made.

mod change;
mod fix;
mod mend;
mod openmp;
mod rebuild;
mod remedy;
mod search;
mod shell;
mod wording;

use std::collections::BTreeSet;

use self::change::{Change, Cost};
pub use self::fix::{Action, Fix};
use self::search::{FixSearch, nearest_first};
pub use self::shell::Shell;
use self::wording::FixWording;
use super::concerns::{Assessment, Concern};
use super::edits::Mending;
use super::replay::{Cause, Refusal, Scenario};
use super::subject::Subject;
use super::{Note, Outcome};
use crate::problem::ProblemKind;
use crate::release::Release;

#[derive(Default)]
pub(super) struct FoundFixes<'a> {
    /// Best first.
    fixes: Vec<Changes<'a>>,
    /// An override that loads the code, but that the GPU or some kernel would not survive.
    pub(super) withheld: Option<Note>,
}

type Changes<'a> = Vec<Change<'a>>;

impl<'a> FoundFixes<'a> {
    pub(super) fn described(
        &self,
        subject: &Subject<'_>,
        scenario: &Scenario<'_>,
        assessment: &Assessment<'_>,
    ) -> Vec<Fix> {
        let wording = || FixWording { subject, scenario, packages: packages_in_need(subject, assessment) };
        if assessment.outcome == Outcome::NoGpuCode && !subject.cuda_files.is_empty() {
            return vec![wording().rocm_build()];
        }
        if self.fixes.is_empty() {
            return Vec::new();
        }
        let wording = wording();
        self.fixes.iter().map(|changes| wording.fix(changes)).collect()
    }

    /// The same fixes for another GPU of the same kind, each tried again. That spares the search for them.
    pub(super) fn for_twin(&self, subject: &Subject<'_>, scenario: &Scenario<'a>) -> Self {
        let scenario = &Scenario { input_is_incomplete: false, ..scenario.clone() };
        let mut search = FixSearch { subject, scenario, withheld: self.withheld.clone() };
        let again = |changes: &Changes<'a>| match &changes[..] {
            // The one was tried on every GPU that it leaves, and the other changes the files for all twins.
            [Change::HideIntegrated(..)] | [Change::Mend { .. }, ..] => Some(changes.clone()),
            _ => search.complete(changes.iter().filter_map(|change| change.aimed_at(scenario)).collect()),
        };
        Self { fixes: self.fixes.iter().filter_map(again).collect(), withheld: search.withheld }
    }
}

/// `elsewhere` has the outcome on each release that the user could move to.
pub(super) fn find<'a>(
    subject: &Subject<'_>,
    scenario: &Scenario<'a>,
    assessment: &Assessment<'_>,
    elsewhere: &[(&'a Release, Outcome)],
) -> FoundFixes<'a> {
    // Nothing but another download mends a file that is cut short.
    let is_cut_short = subject.problems.iter().any(|problem| problem.kind == ProblemKind::Truncated);
    if assessment.outcome == Outcome::Unknown || is_cut_short {
        return FoundFixes::default();
    }
    let can_be_rewritten = subject.problems.is_empty() && Mending::could_help(assessment);
    let mend = can_be_rewritten.then(|| mend::find(subject, scenario)).flatten();
    if assessment.needs_no_fix() {
        return FoundFixes { fixes: Vec::from_iter(mend), withheld: None };
    }
    // Nor does a setting or a flag mend a damaged one. Its reason says what does.
    let is_damage = |refusal: &Refusal| matches!(refusal.cause, Cause::Damaged(_));
    if assessment.judgement.typical_trial().refusals().any(is_damage) {
        return FoundFixes::default();
    }
    // Damage elsewhere in the input is no reason to keep quiet about what is certainly wrong.
    let scenario = &Scenario { input_is_incomplete: false, ..scenario.clone() };
    let mut search = FixSearch { subject, scenario, withheld: None };
    let mut fixes = Vec::from_iter(search.on_discrete_gpus());
    fixes.extend(search.on_one_release(&[]));
    fixes.extend(search.another_release(elsewhere));
    let needs_other_release = assessment.concerns.iter().any(|it| matches!(it, Concern::NeedsOtherRelease(_)));
    if fixes.is_empty() || (needs_other_release && fixes.iter().all(|changes| cost(changes) > Cost::Release)) {
        let has_any = !fixes.is_empty();
        let mut with_another_release = nearest_first(elsewhere, scenario.release)
            .filter(|release| !has_any || subject.linking.outside.iter().all(|need| need.what.comes_with(release)))
            .map(|release| search.on_one_release(&[Change::Release(release, None)]));
        let combined = with_another_release.find(|fixes| !fixes.is_empty()).unwrap_or_default();
        fixes.extend(combined.into_iter().filter(|changes| !has_any || cost(changes) == Cost::Release));
    }

    if fixes.iter().any(|changes| cost(changes) == Cost::Reinstall) {
        fixes.retain(|changes| cost(changes) < Cost::OtherBuild);
    }
    fixes.extend(mend);
    let mut best = simplest(fixes, subject);
    if best.iter().any(|changes| cost(changes) == Cost::Rebuild) && subject.is_prebuilt() {
        let installs: Vec<_> =
            best.iter().filter_map(|changes| change::as_install(changes, scenario.release)).collect();
        best = simplest([best, installs].concat(), subject);
    }
    let needs_no_override = best.iter().any(|changes| cost(changes) <= Cost::Override);
    let withheld = search.withheld.take().or_else(|| (!needs_no_override).then(|| search.unsafe_override()).flatten());
    FoundFixes { fixes: best, withheld }
}

fn cost(changes: &Changes<'_>) -> Cost {
    changes.iter().map(Change::cost).max().unwrap_or(Cost::Variable)
}

/// Best first, less any that only add to a better one.
fn simplest<'a>(mut fixes: Vec<Changes<'a>>, subject: &Subject<'_>) -> Vec<Changes<'a>> {
    fixes.sort_by_key(|changes| (cost(changes), changes.len()));
    let actions = |changes: &Changes<'_>| changes.iter().map(|change| change.action(subject)).collect::<Vec<_>>();
    let mut best: Vec<Changes<'a>> = Vec::new();
    for changes in fixes {
        if !best.iter().any(|simpler| actions(simpler).iter().all(|action| actions(&changes).contains(action))) {
            best.push(changes);
        }
    }
    best
}

/// The owners of the files that do not load.
fn packages_in_need(
    subject: &Subject<'_>,
    Assessment { judgement, concerns, outcome }: &Assessment<'_>,
) -> Vec<String> {
    let is_refused = |group_shape| !matches!(judgement.outcome_of(group_shape), Outcome::Loads | Outcome::NoGpuCode);
    let refused = subject.groups.iter().filter(|group| is_refused(group.group_shape)).flat_map(|group| &group.files);
    let curable = concerns.iter().filter(|concern| !concern.outlasts_fixes()).flat_map(Concern::files);
    let for_cuda = subject.cuda_files.iter().filter(|_| *outcome == Outcome::NoGpuCode);
    let files = refused.copied().chain(curable.copied()).chain(for_cuda.copied());
    let names: BTreeSet<&String> = files.filter_map(|file| Some(&subject.owners.of_file(file)?.name)).collect();
    names.into_iter().cloned().collect()
}
