//! From a replay to a verdict that a person can act on.

mod causes;
mod reasons;
mod steps;
mod warnings;

use indexmap::IndexMap;

use self::causes::Wording;
use super::release::{LATEST, Release, spans};
use super::replay::{Cause, Judgement, Scenario, Trial};
use super::subject::{Fit, Subject};
use super::{BinaryOutcome, Note, Outcome, Picked, Verdict, fixes};
use crate::words::list;

const ADVICE: &str = "If the program still fails, the cause is elsewhere: another library that it loads, kernels that it \
    compiles at run time, or the driver. Check its whole folder or wheel, and run it with AMD_LOG_LEVEL=1.";

/// One GPU's scenario and how it came out.
struct Case<'a> {
    subject: &'a Subject<'a>,
    releases: &'a [Release],
    scenario: &'a Scenario<'a>,
    judgement: &'a Judgement,
    outcome: Outcome,
}

/// What is known of the user's release.
#[derive(Clone, Copy)]
pub(super) enum Knowledge<'a> {
    Given,
    /// The input brings its runtime along, so the installed release plays no part.
    Shipped,
    /// With the releases that the input has separate builds for, if it has.
    Unknown {
        builds: &'a [Release],
    },
}

pub(super) fn verdict<'a>(
    subject: &Subject<'_>,
    releases: &'a [Release],
    asked: &Scenario<'a>,
    knowledge: Knowledge<'a>,
) -> Verdict {
    let is_shipped = matches!(knowledge, Knowledge::Shipped);
    let judge_on = |release| {
        (release, Scenario { release: if is_shipped { asked.release } else { release }, ..asked.clone() }.judge())
    };
    let elsewhere: Vec<(&Release, Judgement)> =
        releases.iter().filter(|release| release.listed).map(judge_on).collect();
    let (builds, turning_point) = match knowledge {
        Knowledge::Given | Knowledge::Shipped => (Vec::new(), None),
        Knowledge::Unknown { builds } => {
            let builds: Vec<_> = builds.iter().map(judge_on).collect();
            let turning_point = differing_build(&builds).or_else(|| spoiling_release(&elsewhere));
            (builds, turning_point)
        }
    };
    let scenario =
        &Scenario { release: turning_point.as_ref().map_or(asked.release, |&(release, _)| release), ..asked.clone() };
    let judgement = &scenario.judge();
    let outcome = if turning_point.is_some() { Outcome::Depends } else { judgement.outcome };
    let case = Case { subject, releases, scenario, judgement, outcome };

    let (trial, real, gpu) = (judgement.telling(), scenario.real(scenario.gpu), &scenario.host[scenario.gpu]);
    let (mut reasons, mut warnings) = (case.reasons(trial), case.warnings(trial));
    if let Some((_, clause)) = &turning_point {
        let message = format!(
            "It depends on the ROCm release: {clause}. `hipconfig --version` shows yours, as does `cat /opt/rocm/.info/version`."
        );
        reasons.insert(0, Note::new("depends-on-release", message));
    }
    let found = fixes::find(subject, scenario, judgement, if is_shipped { &[] } else { &elsewhere });
    warnings.extend(found.withheld);
    let refusal = trial.decisive().and_then(|(_, _, load)| load.refusal.as_ref());
    Verdict {
        gpu: gpu.target.clone(),
        device: Some(scenario.gpu).filter(|_| scenario.host.len() > 1),
        product: gpu.product.clone().or_else(|| real.products.first().cloned()),
        family: real.family.clone(),
        outcome,
        message: case.sentence(
            Some(&elsewhere[..]).filter(|_| matches!(knowledge, Knowledge::Unknown { .. }) && turning_point.is_none()),
        ),
        rocm: scenario.release.name.clone(),
        loader: trial.decisive().map(|(pattern, ..)| trial.patterns[pattern].loader),
        error: refusal.and_then(|refusal| refusal.status.clone()).filter(|_| outcome.is_no()),
        picked: case.picked(trial),
        reasons,
        warnings,
        fixes: found.fixes,
        advice: (outcome == Outcome::Loads).then(|| ADVICE.to_owned()),
        steps: case.steps(trial),
        isas: case.isas(),
        missing_tables: case.missing_tables(trial).into_iter().map(|(_, table)| table).collect(),
        releases: elsewhere.iter().map(|(release, judged)| (release.name.clone(), judged.outcome)).collect(),
        binaries: case.binaries(&builds),
        evidence: scenario.release.evidence(),
    }
}

/// Where some of a package's builds load and some do not: the newest release whose build does not, and a clause.
fn differing_build<'a>(builds: &[(&'a Release, Judgement)]) -> Option<(&'a Release, String)> {
    let (loading, others): (Vec<_>, Vec<_>) = builds.iter().partition(|(_, judged)| judged.outcome == Outcome::Loads);
    let names = |builds: &[&(&Release, Judgement)]| list(builds.iter().map(|(release, _)| &release.name), "and");
    let clause =
        format!("there is a build for each, and it loads with {} but not with {}", names(&loading), names(&others));
    others.last().filter(|_| !loading.is_empty()).map(|(release, _)| (*release, clause))
}

/// Where another GPU spoils the load on some of AMD's releases only: the newest of those, and a clause.
fn spoiling_release<'a>(elsewhere: &[(&'a Release, Judgement)]) -> Option<(&'a Release, String)> {
    let amd = || elsewhere.iter().filter(|(release, _)| !release.is_debian());
    let is_spoiled = |judged: &Judgement| {
        judged
            .telling()
            .refusals()
            .any(|refusal| matches!(refusal.cause, Cause::SpoiledBy { .. } | Cause::GetsOtherGpusCode { .. }))
    };
    let (release, _) = amd().rfind(|(_, judged)| is_spoiled(judged))?;
    let loading = spans(amd().map(|(release, judged)| (release.name.as_str(), judged.outcome == Outcome::Loads)));
    (!loading.is_empty()).then(|| (*release, format!("beside the other GPUs it loads on {loading}")))
}

impl Case<'_> {
    fn wording<'t>(&'t self, trial: &'t Trial) -> Wording<'t> {
        Wording { scenario: self.scenario, releases: self.releases, agent: trial.agent.as_ref() }
    }

    fn depends_on_release(&self) -> bool {
        self.outcome == Outcome::Depends && self.judgement.outcome != Outcome::Depends
    }

    /// With `elsewhere`, the sentence names all the releases on which the outcome holds.
    fn sentence(&self, elsewhere: Option<&[(&Release, Judgement)]>) -> String {
        let (name, gpu) = (&self.subject.name, self.scenario.host[self.scenario.gpu].title());
        let amd: Vec<_> = elsewhere.unwrap_or_default().iter().filter(|(release, _)| !release.is_debian()).collect();
        let holds: Vec<_> =
            amd.iter().map(|(release, judged)| (release.name.as_str(), judged.outcome == self.outcome)).collect();
        let rocm = match spans(holds.iter().copied()) {
            spans if spans.is_empty() || self.scenario.release.judged_as.is_some() => self.scenario.release.title(),
            spans if spans == LATEST => "the latest ROCm source, unlike the numbered releases".to_owned(),
            _ if holds.iter().all(|&(_, holds)| holds) => "any ROCm release".to_owned(),
            spans => format!("ROCm {spans}"),
        };
        match self.outcome {
            Outcome::Loads => format!("{name} loads on {gpu} with {rocm}."),
            Outcome::Fails => format!("{name} does not load on {gpu} with {rocm}."),
            Outcome::Partial => format!("{name} loads only in part on {gpu} with {rocm}."),
            Outcome::Depends if self.depends_on_release() => {
                format!("{name} may load on {gpu}, depending on the ROCm release.")
            }
            Outcome::Depends => format!("{name} may load on {gpu} with {rocm}."),
            Outcome::Unknown => format!("{name} cannot be judged for {gpu}."),
            Outcome::NoGpuCode => format!("{name} has no AMD GPU code to load on {gpu}."),
        }
    }

    fn picked(&self, trial: &Trial) -> Option<Picked> {
        let (pattern, shape, load) =
            trial.decisive().filter(|_| self.outcome == Outcome::Loads && self.subject.is_one_piece())?;
        let header = self.scenario.patterns[pattern].shapes[shape].content(load.entry)?.object()?.header;
        Some(Picked { target: header.shown_target(self.scenario.registry), code_object_version: header.version()? })
    }

    /// A feature that differs from world to world is left out.
    fn isas(&self) -> Vec<crate::TargetId> {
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

    /// With `builds`, each of a package's builds is judged on the release that it is for.
    fn binaries(&self, builds: &[(&Release, Judgement)]) -> Vec<BinaryOutcome> {
        let mut outcomes: IndexMap<&str, Outcome> = IndexMap::new();
        for part in &self.subject.parts {
            let pattern = &self.scenario.patterns[part.pattern];
            let own = builds
                .iter()
                .find(|(release, _)| pattern.build.as_ref().is_some_and(|build| build.fit(release) == Fit::Exact));
            let judged = match own.map_or(self.judgement, |(_, judged)| judged).outcome_of(part.pattern) {
                Outcome::NoGpuCode => continue,
                judged if judged.is_no() && self.depends_on_release() && builds.is_empty() => Outcome::Depends,
                judged => judged,
            };
            let outcome = outcomes.entry(&part.path).or_insert(judged);
            *outcome = Outcome::of_all([*outcome, judged]);
        }
        for problem in self.subject.inventory.problems() {
            let outcome = outcomes.entry(&problem.path).or_insert(Outcome::Unknown);
            *outcome = outcome.doubted();
        }
        outcomes.into_iter().map(|(path, outcome)| BinaryOutcome { path: path.to_owned(), outcome }).collect()
    }
}
