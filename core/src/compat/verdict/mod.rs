//! From a replay to a verdict that a person can act on.

mod causes;
mod concerns;
mod evidence;
mod facts;
mod headline;
mod no_code;
mod other_loaders;
mod packages;
mod reasons;
mod releases;
mod steps;
mod warnings;
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;

pub(super) use self::packages::add_packages;
use self::releases::AcrossReleases;
pub(super) use self::releases::{KnownRelease, ReleaseSource};
use self::wording::Wording;
use super::concerns::{Assessment, Concern};
use super::fixes::FoundFixes;
use super::replay::{Judgement, Scenario, Trial};
use super::subject::{Fit, Subject};
use super::{BinaryOutcome, Loader, Note, Outcome, Picked, Verdict, fixes};
use crate::compat::Code;
use crate::file_path::FilePath;
use crate::machine::environment;
use crate::registry::TargetId;
use crate::release::Release;

/// Where else to look, when the input is fine.
fn advice(loader: Option<Loader>) -> &'static str {
    match loader {
        None | Some(Loader::Hip | Loader::HipModule | Loader::Hsa) => {
            "If the program still fails, the cause is elsewhere: another library that it loads, kernels that it \
             compiles at run time, or the driver. Check its whole folder or wheel, and run it with AMD_LOG_LEVEL=1."
        }
        Some(Loader::OpenMp) => {
            "If the runtime cannot open libhsa-runtime64.so, the program runs on the CPU without a word. \
             `gfxfit doctor PROGRAM` checks that, and OMP_TARGET_OFFLOAD=MANDATORY makes the program stop."
        }
        Some(Loader::Libgomp) => {
            "If libgomp's amdgcn plugin is not installed, the program runs on the CPU without a word. \
             `gfxfit doctor PROGRAM` checks that, and OMP_TARGET_OFFLOAD=MANDATORY makes the program stop."
        }
        Some(Loader::OpenCl) => "If the program finds no GPU, see that `clinfo` lists it, or run `gfxfit doctor`.",
    }
}

/// One GPU's scenario and how it came out.
struct Case<'a> {
    subject: &'a Subject<'a>,
    releases: &'a [Release],
    scenario: &'a Scenario<'a>,
    judgement: &'a Judgement,
    concerns: &'a [Concern<'a>],
    /// The scenario is for one of several releases, on which the outcomes differ.
    depends_on_release: bool,
    outcome: Outcome,
}

/// One verdict for each scenario.
pub(super) fn verdicts<'a>(
    subject: &'a Subject<'a>,
    releases: &'a [Release],
    scenarios: &[Scenario<'a>],
    known: KnownRelease<'a>,
) -> Vec<Verdict> {
    let hosts = scenarios.chunk_by(|one, next| one.host.as_ptr() == next.host.as_ptr());
    hosts.flat_map(|host| on_one_host(subject, releases, host, known)).collect()
}

fn on_one_host<'a>(
    subject: &'a Subject<'a>,
    releases: &'a [Release],
    scenarios: &[Scenario<'a>],
    known: KnownRelease<'a>,
) -> Vec<Verdict> {
    // The other releases and the search for fixes are nearly all of the work, and twins share them.
    let mut firsts = HashMap::new();
    let first_twin = |(index, scenario)| TwinKey::of(scenario).map_or(index, |key| *firsts.entry(key).or_insert(index));
    let first_twins: Vec<usize> = scenarios.iter().enumerate().map(first_twin).collect();
    let mut surveys = BTreeMap::new();
    for &first in &first_twins {
        surveys.entry(first).or_insert_with(|| AcrossReleases::of(subject, releases, &scenarios[first], known));
    }
    // A host has one ROCm, so all of its GPUs are judged by the same.
    let release = surveys.values().find_map(AcrossReleases::turning_point).map(|point| point.release);

    let mut fixes = HashMap::new();
    let judge = |(scenario, first): (&Scenario<'a>, usize)| {
        let scenario = Scenario { release: release.unwrap_or(scenario.release), ..scenario.clone() };
        let (verdict, found) = verdict(subject, releases, &scenario, &surveys[&first], fixes.get(&first));
        fixes.entry(first).or_insert(found);
        verdict
    };
    scenarios.iter().zip(first_twins).map(judge).collect()
}

/// All that tells a GPU from another of its host. Twins have the same.
#[derive(PartialEq, Eq, Hash)]
struct TwinKey<'s> {
    target: &'s TargetId,
    /// The runtimes go through the GPUs in order, so which kinds come before it matters.
    kinds_before: BTreeSet<&'s TargetId>,
}

impl<'s> TwinKey<'s> {
    /// `None` if a variable singles GPUs out by number.
    fn of(scenario: &'s Scenario<'_>) -> Option<Self> {
        let (before, from_ours) = scenario.host.split_at(scenario.gpu);
        let kinds_before = before.iter().map(|gpu| &gpu.target).collect();
        let key = Self { target: &from_ours[0].target, kinds_before };
        (!scenario.env.replayed().any(environment::singles_out_gpus)).then_some(key)
    }
}

/// `of_twin` has the fixes that were found for a twin, if there has been one.
fn verdict<'a>(
    subject: &'a Subject<'a>,
    releases: &'a [Release],
    scenario: &Scenario<'a>,
    survey: &AcrossReleases<'a>,
    of_twin: Option<&FoundFixes<'a>>,
) -> (Verdict, FoundFixes<'a>) {
    let turning_point = survey.turning_point().or_else(|| survey.turning_point_at(scenario.release));
    let assessment = Assessment::of(subject, scenario);
    let Assessment { judgement, concerns, .. } = &assessment;
    let depends_on_release = turning_point.is_some();
    let outcome = if depends_on_release { Outcome::Depends } else { assessment.outcome };
    let case = Case { subject, releases, scenario, judgement, concerns, depends_on_release, outcome };

    let (trial, real, gpu) = (judgement.typical_trial(), scenario.real(scenario.gpu), &scenario.host[scenario.gpu]);
    let mut reasons = Vec::from_iter(turning_point.map(|point| Note::new(Code::DependsOnRelease, point.message)));
    reasons.extend(case.reasons(trial));
    let is_shipped = survey.source == ReleaseSource::Shipped;
    let everywhere = survey.outcomes();
    let found = match of_twin {
        Some(found) => found.for_twin(subject, scenario),
        None => fixes::find(subject, scenario, &assessment, if is_shipped { &[] } else { &everywhere }),
    };
    let mut warnings = case.warnings(trial);
    warnings.extend(found.withheld.clone());
    let refusal = trial.decisive().and_then(|(_, _, load)| load.refusal.as_ref());
    let names_all_releases = survey.source == ReleaseSource::Unstated && !depends_on_release;
    let used = case.used_loader(trial);
    let verdict = Verdict {
        gpu: gpu.target.clone(),
        device: Some(scenario.gpu).filter(|_| scenario.host.len() > 1),
        product: gpu.product.clone().or_else(|| real.products.first().cloned()),
        family: real.family.clone(),
        outcome,
        message: case.headline(trial, if names_all_releases { &everywhere } else { &[] }),
        rocm: scenario.release.name.clone(),
        os: scenario.os,
        loader: used.map(|used| used.loader),
        loader_version: used.and_then(|used| used.version),
        error: refusal.and_then(|refusal| refusal.status.clone()).filter(|_| outcome.is_no()),
        picked: case.picked(trial),
        reasons,
        warnings,
        fixes: found.described(subject, scenario, &assessment),
        advice: (outcome == Outcome::Loads).then(|| advice(used.map(|used| used.loader)).to_owned()),
        steps: case.steps(trial),
        isas: case.isas(),
        missing_tables: case.missing_tables(trial).into_iter().map(|(_, table)| table).collect(),
        releases: everywhere.iter().map(|(release, outcome)| (release.name.clone(), *outcome)).collect(),
        binaries: case.binaries(&survey.candidates),
        packages: Vec::new(),
        evidence: case.evidence(used),
    };
    (verdict, found)
}

impl Case<'_> {
    fn wording<'t>(&'t self, trial: &'t Trial) -> Wording<'t> {
        Wording { scenario: self.scenario, releases: self.releases, agent: trial.agent.as_ref() }
    }

    fn picked(&self, trial: &Trial) -> Option<Picked> {
        let is_loaded = self.judgement.outcome == Outcome::Loads && !self.outcome.is_no();
        let (group_shape, shape, load) = trial.decisive().filter(|_| is_loaded && self.subject.is_one_loadable())?;
        let header = self.scenario.group_shapes[group_shape].shapes[shape].content(load.entry)?.object()?.header;
        Some(Picked { target: header.shown_target(self.scenario.registry), code_object_version: header.version()? })
    }

    /// A feature that differs from world to world is left out.
    fn isas(&self) -> Vec<TargetId> {
        let agents = self.judgement.trials().filter_map(|trial| trial.agent.as_ref());
        let lists =
            agents.map(|agent| [agent.isa.clone()].into_iter().chain(agent.generic.clone()).collect::<Vec<_>>());
        let agreed = lists.reduce(|mut agreed, other| {
            for (isa, other) in agreed.iter_mut().zip(other) {
                isa.sramecc = isa.sramecc.filter(|_| isa.sramecc == other.sramecc);
                isa.xnack = isa.xnack.filter(|_| isa.xnack == other.xnack);
            }
            agreed
        });
        agreed.unwrap_or_default()
    }

    /// Each of a package's sibling builds is judged on the release that it is for, if that is among `candidates`.
    fn binaries(&self, candidates: &[(&Release, Assessment<'_>)]) -> Vec<BinaryOutcome> {
        let mut outcomes: IndexMap<&FilePath, Outcome> = IndexMap::new();
        for group in &self.subject.groups {
            let build = self.scenario.group_shapes[group.group_shape].build.as_ref();
            let own =
                candidates.iter().find(|(release, _)| build.is_some_and(|build| build.fit(release) == Fit::Exact));
            let (judgement, concerns) =
                own.map_or((self.judgement, self.concerns), |(_, own)| (&own.judgement, &own.concerns));
            let is_all_stubs =
                |concern: &Concern<'_>| matches!(concern, Concern::AllStubs { .. }) && concern.is_fatal();
            let judged = match judgement.outcome_of(group.group_shape) {
                Outcome::NoGpuCode => continue,
                judged if judged.is_no() && self.depends_on_release && own.is_none() => Outcome::Depends,
                Outcome::Loads if concerns.iter().any(is_all_stubs) => Outcome::Fails,
                Outcome::Loads if concerns.iter().any(|concern| self.covers(concern, group.group_shape)) => {
                    Outcome::Depends
                }
                judged => judged,
            };
            let outcome = outcomes.entry(&group.path).or_insert(judged);
            *outcome = Outcome::of_all([*outcome, judged]);
        }
        let of_candidates = candidates.iter().flat_map(|(_, assessment)| &assessment.concerns);
        for concern in self.concerns.iter().chain(of_candidates).filter(|_| self.outcome != Outcome::NoGpuCode) {
            for &path in concern.files() {
                let outcome = outcomes.entry(path).or_insert(Outcome::Loads);
                match *outcome {
                    Outcome::Loads | Outcome::Depends
                        if matches!(concern, Concern::ComgrCache { are_several: true, .. }) =>
                    {
                        *outcome = Outcome::Partial;
                    }
                    _ if concern.is_fatal() => *outcome = Outcome::Fails,
                    Outcome::Loads => *outcome = Outcome::Depends,
                    _ => {}
                }
            }
        }
        for problem in self.subject.problems.iter().filter(|problem| !problem.is_confined) {
            let outcome = outcomes.entry(&problem.path).or_insert(Outcome::Unknown);
            *outcome = outcome.doubted();
        }
        outcomes.into_iter().map(|(path, outcome)| BinaryOutcome { path: path.clone(), outcome }).collect()
    }

    /// Whether a doubt that names no files is about the code of a group shape.
    fn covers(&self, concern: &Concern<'_>, group_shape: usize) -> bool {
        concern.files().is_empty() && concern.group_shape(self.subject).is_none_or(|own| own == group_shape)
    }
}
