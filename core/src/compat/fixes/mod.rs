//! Fixes. Each is a few changes to the scenario, offered only if everything loads once they are made.

mod change;
mod fix;
mod rebuild;
mod remedy;

use std::collections::BTreeSet;

use self::change::Change;
pub use self::fix::{Action, Fix};
use self::rebuild::Rebuild;
use self::remedy::remedy;
use super::concerns::{Assessment, Concern};
use super::replay::{Cause, Refusal, Scenario};
use super::subject::Subject;
use super::{Note, Outcome};
use crate::compat::Code;
use crate::machine::environment::{self, OVERRIDE, ROCR_VISIBLE};
use crate::problem::ProblemKind;
use crate::registry::Processor;
use crate::registry::Safety;
use crate::registry::overrides::assess;
use crate::release::{Release, spans};

/// One change can uncover the next obstacle. More than this many is no longer a line to paste.
const LONGEST_FIX: usize = 4;

#[derive(Default)]
pub(super) struct FoundFixes<'a> {
    /// Best first.
    fixes: Vec<Changes<'a>>,
    /// An override that loads the code, but that some kernel would not survive.
    pub(super) withheld: Option<Note>,
}

type Changes<'a> = Vec<Change<'a>>;

impl<'a> FoundFixes<'a> {
    pub(super) fn described(&self, subject: &Subject<'_>, scenario: &Scenario<'_>) -> Vec<Fix> {
        self.fixes.iter().map(|changes| change::describe(changes, subject, scenario)).collect()
    }

    /// The same fixes for another GPU of the same kind, each tried again. That spares the search for them.
    pub(super) fn for_twin(&self, subject: &Subject<'_>, scenario: &Scenario<'a>) -> Self {
        let scenario = &Scenario { input_is_incomplete: false, ..scenario.clone() };
        let mut search = FixSearch { subject, scenario, withheld: self.withheld.clone() };
        let aimed = |changes: &Changes<'a>| changes.iter().filter_map(|change| change.aimed_at(scenario)).collect();
        let fixes = self.fixes.iter().filter_map(|changes| search.complete(aimed(changes))).collect();
        Self { fixes, withheld: search.withheld }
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
    let is_cut_short = subject.inventory.problems().iter().any(|problem| problem.kind == ProblemKind::Truncated);
    if assessment.needs_no_fix() || assessment.outcome == Outcome::Unknown || is_cut_short {
        return FoundFixes::default();
    }
    // Nor does a setting or a flag mend a damaged one. Its reason says what does.
    let is_damage = |refusal: &Refusal| matches!(refusal.cause, Cause::Damaged(_));
    if assessment.judgement.typical_trial().refusals().any(is_damage) {
        return FoundFixes::default();
    }
    // Damage elsewhere in the input is no reason to keep quiet about what is certainly wrong.
    let scenario = &Scenario { input_is_incomplete: false, ..scenario.clone() };
    let mut search = FixSearch { subject, scenario, withheld: None };
    let mut fixes = search.on_one_release(&[]);
    fixes.extend(search.another_release(elsewhere));
    if fixes.is_empty() {
        let mut with_another_release = nearest_first(elsewhere, scenario.release)
            .map(|release| search.on_one_release(&[Change::Release(release, None)]));
        fixes = with_another_release.find(|fixes| !fixes.is_empty()).unwrap_or_default();
    }

    fixes.sort_by_key(|changes| (changes.iter().map(Change::cost).max(), changes.len()));
    let actions = |changes: &Changes<'_>| changes.iter().map(|change| change.action(subject)).collect::<Vec<_>>();
    let mut best: Vec<Changes<'a>> = Vec::new();
    for changes in fixes {
        if !best.iter().any(|simpler| actions(simpler).iter().all(|action| actions(&changes).contains(action))) {
            best.push(changes);
        }
    }
    FoundFixes { fixes: best, withheld: search.withheld }
}

/// AMD's releases: the newer ones going up, then the older ones going down.
fn nearest_first<'a>(elsewhere: &[(&'a Release, Outcome)], current: &Release) -> impl Iterator<Item = &'a Release> {
    let amd: Vec<&Release> =
        elsewhere.iter().map(|&(release, _)| release).filter(|release| !release.is_debian()).collect();
    let name = &current.row;
    let place = amd
        .iter()
        .position(|release| *name == release.name || name.starts_with(&format!("{}.", release.name)))
        .unwrap_or(0);
    let order: Vec<&Release> = amd[place..].iter().chain(amd[..place].iter().rev()).copied().collect();
    order.into_iter()
}

struct FixSearch<'s, 'a> {
    subject: &'s Subject<'s>,
    scenario: &'s Scenario<'a>,
    withheld: Option<Note>,
}

impl<'a> FixSearch<'_, 'a> {
    /// The nearest release on which nothing else need change.
    fn another_release(&self, elsewhere: &[(&'a Release, Outcome)]) -> Option<Changes<'a>> {
        let will_do = |&(release, outcome): &(&'a Release, Outcome)| match outcome {
            Outcome::Loads | Outcome::NoGpuCode => true,
            Outcome::Depends => {
                Assessment::of(self.subject, &Scenario { release, ..self.scenario.clone() }).needs_no_fix()
            }
            _ => false,
        };
        let amd = elsewhere.iter().filter(|(release, _)| !release.is_debian());
        let amd: Vec<(&str, bool)> = amd.map(|judged| (judged.0.name.as_str(), will_do(judged))).collect();
        let nearest =
            nearest_first(elsewhere, self.scenario.release).find(|release| amd.contains(&(&release.name, true)))?;
        Some(vec![Change::Release(nearest, Some(spans(amd)))])
    }

    fn on_one_release(&mut self, first: &[Change<'a>]) -> Vec<Changes<'a>> {
        let then = |changes: Changes<'a>| [first, &changes].concat();
        let real = self.scenario.real(self.scenario.gpu);
        let unsets = self
            .scenario
            .env
            .replayed()
            .chain(self.scenario.env.not_replayed())
            .map(|name| vec![Change::Unset(name.to_owned())]);
        let starts =
            [Vec::new(), vec![Change::Rebuild(Rebuild::ForProcessor(real.name.clone()))]].into_iter().chain(unsets);
        let mut fixes: Vec<Changes<'a>> = starts.filter_map(|start| self.complete(then(start))).collect();
        // An override is a last resort among variables.
        if !fixes.iter().any(|changes| changes[first.len()..].iter().all(|change| change.cost() == 0)) {
            fixes.extend(self.best_override(first));
        }
        fixes
    }

    /// Adds what each refusal calls for until everything loads.
    fn complete(&mut self, mut changes: Changes<'a>) -> Option<Changes<'a>> {
        let mut scenario = self.scenario.clone();
        changes.iter().for_each(|change| change.apply(&mut scenario));
        // A change may undo an earlier one, as when two bundles want opposite XNACK modes, so the rounds are counted.
        for _ in 0..=2 * LONGEST_FIX {
            let assessment = Assessment::of(self.subject, &scenario);
            if assessment.needs_no_fix() {
                return Some(changes);
            }
            let pretended = changes.iter().find_map(|change| match change {
                Change::Override { pretended, .. } => Some(*pretended),
                _ => None,
            });
            if let Some(pretended) = pretended {
                self.withheld = self.withheld.take().or_else(|| withheld(pretended, &assessment));
            }
            let (next, is_overriding) = (remedy(&scenario, &assessment)?, pretended.is_some());
            let is_repeat = changes.iter().any(|change| change.action(self.subject) == next.action(self.subject));
            if changes.len() == LONGEST_FIX
                || is_repeat
                || (is_overriding && (next.cost() > 0 || matches!(next, Change::Unset(_))))
            {
                return None;
            }
            next.apply(&mut scenario);
            changes.retain(|change| {
                change.assignment().is_none_or(|(name, _)| next.assignment().is_none_or(|(next, _)| next != name))
            });
            changes.push(next);
        }
        None
    }

    fn best_override(&mut self, first: &[Change<'a>]) -> Option<Changes<'a>> {
        let (scenario, real) = (self.scenario, self.scenario.real(self.scenario.gpu));
        let relatives = scenario
            .registry
            .processors()
            .iter()
            .filter(|other| other.major() == real.major() && other.name != real.name);
        let mut candidates: Vec<(Safety, &Processor)> = relatives
            .map(|other| (assess(real, other).0, other))
            .filter(|&(safety, _)| safety != Safety::Unsafe)
            .collect();
        candidates.sort_by_key(|&(safety, _)| safety);

        let forms: Vec<Changes<'a>> =
            candidates.into_iter().flat_map(|(_, other)| self.override_forms(other)).collect();
        forms.into_iter().find_map(|form| self.complete([first, &form].concat()))
    }

    /// The plain variable renames every GPU, so among others that it would harm it is aimed at one, or they are hidden.
    fn override_forms(&self, pretended: &'a Processor) -> Vec<Changes<'a>> {
        let scenario = self.scenario;
        let plain = Change::Override { variable: OVERRIDE.to_owned(), pretended };
        let safety = |name: &str| scenario.registry.named(name).map(|real| assess(real, pretended).0);
        let processors: BTreeSet<&str> = scenario.host.iter().map(|gpu| gpu.target.processor()).collect();
        let ours = safety(scenario.host[scenario.gpu].target.processor());
        if processors.into_iter().all(|name| safety(name) <= ours) {
            return vec![vec![plain]];
        }
        let per_node =
            Change::Override { variable: environment::override_for_node(scenario.node(scenario.gpu)), pretended };
        vec![vec![per_node], vec![plain, Change::ShowOnly { variable: ROCR_VISIBLE, gpus: vec![scenario.gpu] }]]
    }
}

/// Why an override that loads the code is not offered, if its kernels are the cause.
fn withheld(pretended: &Processor, assessment: &Assessment<'_>) -> Option<Note> {
    let mut concerns = assessment.concerns.iter().filter(|_| assessment.judgement.outcome == Outcome::Loads);
    concerns.find_map(|concern| {
        let Concern::WorkgroupTooLarge { kernels } = concern else { return None };
        let name = &pretended.name;
        let message =
            format!("Passing the GPU off as {name} would load the code, but is unsafe for this input: {kernels}.");
        Some(Note::new(Code::OverrideWithheld, message))
    })
}
