//! The search for changes after which everything loads.

use std::collections::BTreeSet;

use super::Changes;
use super::change::{Change, Cost};
use super::rebuild::Rebuild;
use super::remedy::remedy;
use crate::compat::audits::{Evidence, evidence};
use crate::compat::concerns::{Assessment, Concern};
use crate::compat::replay::Scenario;
use crate::compat::subject::Subject;
use crate::compat::{Code, Note, Outcome};
use crate::machine::environment::{self, HIP_VISIBLE, OVERRIDE, ROCR_VISIBLE};
use crate::registry::differences::Differences;
use crate::registry::overrides::assess;
use crate::registry::{Processor, Safety};
use crate::release::{Release, spans};

/// One change can uncover the next obstacle. More than this many is no longer a line to paste.
const LONGEST_FIX: usize = 4;
const COULD_TELL: &str =
    "Its instructions may show otherwise. gfxfit reads those for a GPU that you name, from files and not from a pipe";

pub(super) struct FixSearch<'s, 'a> {
    pub(super) subject: &'s Subject<'s>,
    pub(super) scenario: &'s Scenario<'a>,
    /// Why an override that loads the code is not offered.
    pub(super) withheld: Option<Note>,
}

impl<'a> FixSearch<'_, 'a> {
    /// The nearest release on which nothing else need change.
    pub(super) fn another_release(&self, elsewhere: &[(&'a Release, Outcome)]) -> Option<Changes<'a>> {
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
        let is_in_doubt = |(release, outcome): &(&Release, Outcome)| {
            *outcome == Outcome::Depends && amd.contains(&(&release.name, true))
        };
        let verb = if elsewhere.iter().any(is_in_doubt) { "its own code loads" } else { "it loads" };
        Some(vec![Change::Release(nearest, Some(format!("{verb} with ROCm {}", spans(amd))))])
    }

    pub(super) fn on_one_release(&mut self, first: &[Change<'a>]) -> Vec<Changes<'a>> {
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
        if !fixes.iter().any(|changes| changes[first.len()..].iter().all(|change| change.cost() == Cost::Variable)) {
            fixes.extend(self.best_override(first));
        }
        fixes
    }

    /// On a host with both kinds of GPU, leaving the integrated ones out. For one of those it is a fix if the discrete
    /// ones then load everything.
    pub(super) fn on_discrete_gpus(&self) -> Option<Changes<'a>> {
        let scenario = self.scenario;
        let discrete: Vec<usize> = (0..scenario.host.len()).filter(|&gpu| !scenario.real(gpu).apu).collect();
        if discrete.len() == scenario.host.len() {
            return None;
        }
        let on = |gpu: usize| Scenario { gpu, ..scenario.clone() };
        let ordinal = |&gpu: &usize| Some(on(gpu).judge().typical_trial().agent.as_ref()?.ordinal);
        let hide = match scenario.group_shapes.iter().all(|group_shape| scenario.loader_of(group_shape).is_hip()) {
            true => Change::HideIntegrated(HIP_VISIBLE, discrete.iter().map(ordinal).collect::<Option<_>>()?),
            false => Change::HideIntegrated(ROCR_VISIBLE, discrete.clone()),
        };
        let is_cured = |&gpu: &usize| {
            let mut scenario = on(gpu);
            hide.apply(&mut scenario);
            Assessment::of(self.subject, &scenario).needs_no_fix()
        };
        (!discrete.is_empty() && discrete.iter().all(is_cured)).then(|| vec![hide])
    }

    /// The overrides that people would try: to a processor of the same generation that the input has code for. Those that
    /// instructions could clear come first.
    fn unsafe_relatives(&self) -> Vec<&'a Processor> {
        let (scenario, real) = (self.scenario, self.scenario.real(self.scenario.gpu));
        let shapes = scenario.group_shapes.iter().flat_map(|group_shape| &group_shape.shapes);
        let targets = shapes.flat_map(|shape| shape.targets(scenario.registry));
        let offered: BTreeSet<String> = targets.map(|target| target.processor).collect();
        let others = offered.iter().filter(|_| !offered.contains(&real.name));
        let mut relatives: Vec<&Processor> = others.filter_map(|name| scenario.registry.named(name)).collect();
        relatives.retain(|other| other.major() == real.major() && assess(real, other).0 == Safety::Unsafe);
        relatives.sort_by_cached_key(|other| {
            (!could_clear(real, other), other.generic != real.generic, other.family != real.family)
        });
        relatives
    }

    /// Why the first of those that loads the code is not offered.
    pub(super) fn unsafe_override(&self) -> Option<Note> {
        let real = self.scenario.real(self.scenario.gpu);
        let tried = |pretended: &'a Processor| {
            let mut scenario = self.scenario.clone();
            Change::Override { variable: OVERRIDE.to_owned(), pretended }.apply(&mut scenario);
            let judgement = Some(scenario.judge()).filter(|judgement| judgement.outcome == Outcome::Loads)?;
            Some((pretended, evidence(&self.subject.loaded_objects(judgement.typical_trial()), real, pretended)))
        };
        let mut loading = self.unsafe_relatives().into_iter().filter_map(tried);
        let (pretended, first) = loading.next()?;
        let is_promising = |(_, evidence): &(_, Evidence)| matches!(evidence, Evidence::Unread { could_clear: true });
        let (why, unread) = match first {
            Evidence::Clear => return None,
            Evidence::Against(why) => (why, loading.find(is_promising).map(|(next, _)| next)),
            Evidence::Unread { could_clear: true } => {
                (format!("{}. {COULD_TELL}", assess(real, pretended).1), Some(pretended))
            }
            Evidence::Unread { could_clear: false } => (assess(real, pretended).1, Some(pretended)),
            Evidence::None => (assess(real, pretended).1, None),
        };
        let (name, version) = (&pretended.name, pretended.version?);
        let message =
            format!("{OVERRIDE}={version} would load the {name} code, but is unsafe, so it is not offered: {why}.");
        Some(Note { unread_target: unread.map(|it| it.name.clone()), ..Note::new(Code::OverrideWithheld, message) })
    }

    /// Adds what each refusal calls for until everything loads.
    pub(super) fn complete(&mut self, mut changes: Changes<'a>) -> Option<Changes<'a>> {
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
            // Whoever builds or installs anew has no use for an override. Triton alone compiles for what it is shown.
            let goes_with_override = match next {
                Change::Unset(_) => false,
                Change::Triton { .. } => true,
                _ => next.cost() == Cost::Variable,
            };
            if changes.len() == LONGEST_FIX || is_repeat || (is_overriding && !goes_with_override) {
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

        let by_instructions = self.unsafe_relatives().into_iter().filter(|other| could_clear(real, other));
        let candidates = candidates.into_iter().map(|(_, other)| other).chain(by_instructions);
        let forms: Vec<Changes<'a>> = candidates.flat_map(|other| self.override_forms(other)).collect();
        forms.into_iter().find_map(|form| self.complete([first, &form].concat()))
    }

    /// The plain variable renames every GPU, so among others that it would harm it is aimed at one, or they are hidden.
    fn override_forms(&self, pretended: &'a Processor) -> Vec<Changes<'a>> {
        let scenario = self.scenario;
        let plain = Change::Override { variable: OVERRIDE.to_owned(), pretended };
        let safety = |name: &str| scenario.registry.named(name).map(|real| assess(real, pretended).0);
        let processors: BTreeSet<&str> = scenario.host.iter().map(|gpu| gpu.target.processor()).collect();
        let ours = safety(scenario.host[scenario.gpu].target.processor());
        // Instructions were read for this processor alone.
        let suits = |name: &str| safety(name) <= ours && (ours != Some(Safety::Unsafe) || processors.len() == 1);
        if processors.iter().all(|name| suits(name)) {
            return vec![vec![plain]];
        }
        let per_node =
            Change::Override { variable: environment::override_for_node(scenario.node(scenario.gpu)), pretended };
        vec![vec![per_node], vec![plain, Change::ShowOnly { variable: ROCR_VISIBLE, gpus: vec![scenario.gpu] }]]
    }
}

fn could_clear(real: &Processor, pretended: &Processor) -> bool {
    Differences::between(real, pretended).is_some_and(|differences| differences.unsettled.is_empty())
}

/// Why an override that loads the code is not offered, if its kernels are the cause.
fn withheld(pretended: &Processor, assessment: &Assessment<'_>) -> Option<Note> {
    let mut concerns = assessment.concerns.iter().filter(|_| assessment.judgement.outcome == Outcome::Loads);
    concerns.find_map(|concern| {
        let Concern::WorkgroupTooLarge { kernels } = concern else { return None };
        let name = &pretended.name;
        let message =
            format!("Making the GPU act as {name} would load the code, but is unsafe for this input: {kernels}.");
        Some(Note::new(Code::OverrideWithheld, message))
    })
}

/// AMD's releases: the newer ones going up, then the older ones going down.
pub(super) fn nearest_first<'a>(
    elsewhere: &[(&'a Release, Outcome)],
    current: &Release,
) -> impl Iterator<Item = &'a Release> {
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
