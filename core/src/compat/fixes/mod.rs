//! Fixes. Each is a few changes to the scenario, offered only if everything loads once they are made.

mod change;
mod rebuild;

use self::change::Change;
use self::rebuild::Rebuild;
use super::environment::{self, FORCE_SPIRV, HIP_VISIBLE, OVERRIDE, ROCR_VISIBLE};
use super::release::{Known, Release, spans};
use super::replay::{Cause, Judgement, Scenario, Trial};
use super::subject::{Content, Shape, Subject};
use super::{Fix, Loader, Note, Outcome, Safety, kernels};
use crate::compact::OrderBy;
use crate::registry::overrides::assess;
use crate::registry::{Feature, Processor};

/// One change can uncover the next obstacle. More than this many is no longer a line to paste.
const LONGEST_FIX: usize = 4;

#[derive(Default)]
pub(super) struct Found {
    pub(super) fixes: Vec<Fix>,
    /// An override that loads the code, but that some kernel would not survive.
    pub(super) withheld: Option<Note>,
}

type Changes<'a> = Vec<Change<'a>>;

pub(super) fn find<'a>(
    subject: &Subject<'_>,
    scenario: &Scenario<'a>,
    judgement: &Judgement,
    elsewhere: &[(&'a Release, Judgement)],
) -> Found {
    if matches!(judgement.outcome, Outcome::Loads | Outcome::Unknown | Outcome::NoGpuCode) {
        return Found::default();
    }
    // Damage elsewhere in the input is no reason to keep quiet about what is certainly wrong.
    let scenario = &Scenario { input_is_incomplete: false, ..scenario.clone() };
    let mut search = Search { subject, scenario, withheld: None };
    let mut fixes = search.on_one_release(&[]);
    let loading: Vec<&Release> =
        elsewhere.iter().filter(|(_, judged)| judged.outcome == Outcome::Loads).map(|&(release, _)| release).collect();
    fixes.extend(
        nearest_first(elsewhere, scenario.release)
            .find(|release| loading.iter().any(|other| other.name == release.name))
            .map(|release| {
                let amd = elsewhere.iter().filter(|(release, _)| !release.is_debian());
                vec![Change::Release(
                    release,
                    Some(spans(amd.map(|(release, judged)| (release.name.as_str(), judged.outcome == Outcome::Loads)))),
                )]
            }),
    );
    if fixes.is_empty() {
        let mut with_another_release = nearest_first(elsewhere, scenario.release)
            .map(|release| search.on_one_release(&[Change::Release(release, None)]));
        fixes = with_another_release.find(|fixes| !fixes.is_empty()).unwrap_or_default();
    }

    fixes.order_by(|changes| (changes.iter().map(Change::cost).max(), changes.len()));
    let texts = |changes: &Changes<'_>| changes.iter().map(|change| change.text(subject)).collect::<Vec<_>>();
    let mut best: Vec<Changes<'a>> = Vec::new();
    for changes in fixes {
        if !best.iter().any(|simpler| texts(simpler).iter().all(|text| texts(&changes).contains(text))) {
            best.push(changes);
        }
    }
    Found {
        fixes: best.iter().map(|changes| change::describe(changes, subject, scenario)).collect(),
        withheld: search.withheld,
    }
}

/// AMD's releases: the newer ones going up, then the older ones going down.
fn nearest_first<'a>(elsewhere: &[(&'a Release, Judgement)], current: &Release) -> impl Iterator<Item = &'a Release> {
    let amd: Vec<&Release> =
        elsewhere.iter().map(|&(release, _)| release).filter(|release| !release.is_debian()).collect();
    let name = current.judged_as.as_ref().unwrap_or(&current.name);
    let place = amd
        .iter()
        .position(|release| *name == release.name || name.starts_with(&format!("{}.", release.name)))
        .unwrap_or(0);
    let order: Vec<&Release> = amd[place..].iter().chain(amd[..place].iter().rev()).copied().collect();
    order.into_iter()
}

struct Search<'s, 'a> {
    subject: &'s Subject<'s>,
    scenario: &'s Scenario<'a>,
    withheld: Option<Note>,
}

impl<'a> Search<'_, 'a> {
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
        let mut fixes: Vec<Changes<'a>> = starts.filter_map(|start| Some(self.complete(then(start))?.0)).collect();
        // An override is a last resort among variables.
        if !fixes.iter().any(|changes| changes[first.len()..].iter().all(|change| change.cost() == 0)) {
            fixes.extend(self.best_override(first));
        }
        fixes
    }

    /// Adds what each refusal calls for until everything loads.
    fn complete(&self, mut changes: Changes<'a>) -> Option<(Changes<'a>, Judgement)> {
        let mut scenario = self.scenario.clone();
        changes.iter().for_each(|change| change.apply(&mut scenario));
        // A change may undo an earlier one, as when two bundles want opposite XNACK modes, so the rounds are counted.
        for _ in 0..=2 * LONGEST_FIX {
            let judgement = scenario.judge();
            if judgement.outcome == Outcome::Loads {
                return Some((changes, judgement));
            }
            let next = remedy(&scenario, judgement.telling())?;
            let is_overriding = changes.iter().any(|change| matches!(change, Change::Override { .. }));
            let is_repeat = changes.iter().any(|change| change.text(self.subject) == next.text(self.subject));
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
        candidates.order_by(|&(safety, _)| safety);

        for (safety, pretended) in candidates {
            let mut forms = self.override_forms(pretended).into_iter();
            let Some((changes, judgement)) = forms.find_map(|form| self.complete([first, &form].concat())) else {
                continue;
            };
            let too_heavy = kernels::unlaunchable(&self.subject.loaded_objects(judgement.telling()), real);
            match too_heavy.filter(|_| safety == Safety::KernelDependent) {
                None => return Some(changes),
                Some(clause) => {
                    let message = format!(
                        "Passing the GPU off as {} would load the code, but is unsafe for this input: {clause}.",
                        pretended.name
                    );
                    self.withheld.get_or_insert(Note::new("override-withheld", message));
                }
            }
        }
        None
    }

    /// The plain variable renames every GPU, so among others that it would harm it is aimed at one, or they are hidden.
    fn override_forms(&self, pretended: &'a Processor) -> Vec<Changes<'a>> {
        let scenario = self.scenario;
        let plain = Change::Override { variable: OVERRIDE.to_owned(), pretended };
        if (0..scenario.host.len())
            .all(|gpu| assess(scenario.real(gpu), pretended).0 <= assess(scenario.real(scenario.gpu), pretended).0)
        {
            return vec![vec![plain]];
        }
        let per_node =
            Change::Override { variable: environment::override_for_node(scenario.node(scenario.gpu)), pretended };
        vec![vec![per_node], vec![plain, Change::ShowOnly { variable: ROCR_VISIBLE, gpus: vec![scenario.gpu] }]]
    }
}

/// The change that answers a trial's decisive refusal most directly.
fn remedy<'a>(scenario: &Scenario<'a>, trial: &Trial) -> Option<Change<'a>> {
    let (pattern, shape, load) = trial.decisive()?;
    let (shape, rules, real) =
        (&scenario.patterns[pattern].shapes[shape], scenario.rules(), scenario.real(scenario.gpu));
    let overridden_by = trial
        .agent
        .as_ref()
        .filter(|agent| agent.isa.processor != real.name)
        .and_then(|agent| agent.overridden_by.clone());
    let rebuild = match &load.refusal.as_ref()?.cause {
        Cause::MalformedOverride { variable } | Cause::OverrideChangesMajor { variable, .. } => {
            return Some(Change::Unset(variable.clone()));
        }
        Cause::Hidden { variable } => return Some(Change::Unset((*variable).to_owned())),
        Cause::SpirvForced => return Some(Change::Unset(FORCE_SPIRV.to_owned())),
        Cause::SpoiledBy { usable, .. }
        | Cause::OtherGpuCrashesHip { usable, .. }
        | Cause::GetsOtherGpusCode { usable, .. } => {
            return Some(Change::ShowOnly { variable: HIP_VISIBLE, gpus: usable.clone() });
        }
        Cause::EntryWentToOtherGpu | Cause::TooManyKindsOfGpu => {
            return Some(Change::ShowOnly { variable: HIP_VISIBLE, gpus: vec![trial.agent.as_ref()?.ordinal] });
        }
        // HSA_ENABLE_SRAMECC is not offered: it changes what the runtime reports, and not the memory.
        Cause::FeatureDiffers { code, feature: Feature::Xnack } if trial.agent.as_ref()?.isa.xnack.is_some() => {
            return Some(Change::Xnack(code.xnack?));
        }
        Cause::NoCode { .. } | Cause::OtherProcessor { .. } if overridden_by.is_some() => {
            return overridden_by.map(Change::Unset);
        }
        Cause::NoCode { .. }
        | Cause::OtherProcessor { .. }
        | Cause::GenericNotSought { .. }
        | Cause::TargetUnknownToRelease { .. } => Rebuild::ForProcessor(real.name.clone()),
        Cause::VersionNotRead { .. } => {
            let versions = if trial.patterns[pattern].loader == Loader::Hsa {
                &rules.rocr_code_objects
            } else {
                &rules.hip_code_objects
            };
            Rebuild::CodeObjectVersion(u8::try_from(*versions.yes.last()?).ok()?)
        }
        Cause::CompressionNotRead { .. } if rules.compressed_bundles.has(2) == Known::Yes => {
            Rebuild::CompressedVersion(2)
        }
        Cause::CompressionNotRead { .. } | Cause::CompressedBundleTooLarge => Rebuild::Uncompressed,
        Cause::ArchiveLacksCode { archive, hidden: Some(_), .. } => Rebuild::RemoveArchive(archive.clone()),
        Cause::Unlinked if matches!(shape, Shape::Bare(_)) => Rebuild::Link,
        Cause::NotMachineCode if shape.content(load.entry) == Some(&Content::Bitcode) => {
            Rebuild::WithoutRelocatableCode
        }
        Cause::BundleGivenToHsa => {
            let as_module = Scenario { loader: Some(Loader::HipModule), ..scenario.clone() }.judge();
            let (Shape::Bundle(bundle), Some((.., load))) = (shape, as_module.telling().decisive()) else {
                return None;
            };
            let id = load.entry.and_then(|entry| bundle.entries.get(entry))?.id.clone();
            Rebuild::Unbundle { id, gpu: scenario.host[scenario.gpu].target.clone() }
        }
        _ => return None,
    };
    Some(Change::Rebuild(rebuild))
}
