//! The search for repairs after which an input loads.

mod files;
mod sibling;

use indexmap::IndexSet;

use super::{Edits, Repair};
use crate::compat::concerns::{Assessment, Concern};
use crate::compat::replay::{Cause, Scenario};
use crate::compat::subject::{LinkProblem, Shape, Subject};
use crate::compat::{Outcome, ParsedQuestion};
use crate::file_path::FilePath;
use crate::inventory::Inventory;
use crate::question_error::QuestionError;
use crate::release::Known;

/// One repair can uncover the need for the next, and libraries can need different siblings.
const MOST_REPAIRS: usize = 8;

/// Repairs that were tried.
#[derive(Default)]
pub(crate) struct Mending {
    /// Each with the group shapes that it is for.
    pub(crate) repairs: Vec<(Repair, Vec<usize>)>,
    /// The libraries that ask for an executable stack.
    pub(crate) stacks: IndexSet<FilePath>,
    /// Something else may still go wrong, which another fix could help.
    pub(crate) leaves_a_doubt: bool,
}

#[derive(Debug)]
pub(crate) enum Unmendable {
    /// The instructions of `sibling`'s code would tell, and have not been read.
    Unread { gpu: String, sibling: String },
    /// With a clause that says why.
    Because(String),
}

impl ParsedQuestion {
    pub(crate) fn mend(&self, inventory: &Inventory) -> Result<Result<Edits, Unmendable>, QuestionError> {
        let judged = inventory.filtered(&self.filter)?;
        let mut subject = Subject::of_selection(&judged, inventory);
        // This settles the release of an environment, as it does for a verdict.
        subject.installed_packages();
        let (release, candidates) = self.releases_for(&subject);
        let releases = if candidates.is_empty() { vec![release] } else { candidates };
        let mut all = Mending::default();
        for scenario in releases.iter().flat_map(|release| self.scenarios(&subject, release)) {
            match Mending::find(&subject, &scenario) {
                Ok(mending) => {
                    all.repairs.extend(mending.repairs);
                    all.stacks.extend(mending.stacks);
                }
                Err(why) => return Ok(Err(why)),
            }
        }
        Ok(all.edits(&subject, &self.registry))
    }
}

impl Mending {
    pub(crate) fn find(subject: &Subject<'_>, scenario: &Scenario<'_>) -> Result<Self, Unmendable> {
        let (mut scenario, mut mending) = (scenario.clone(), Self::default());
        loop {
            let assessment = Assessment::of(subject, &scenario);
            let next = next_repair(subject, &scenario, &assessment)?;
            let is_new = |next: &_| !mending.repairs.contains(next) && mending.repairs.len() < MOST_REPAIRS;
            let Some((repair, group_shapes)) = next.filter(is_new) else {
                if assessment.outcome.is_no() || assessment.outcome == Outcome::Unknown {
                    let gpu = &scenario.real(scenario.gpu).name;
                    return Err(Unmendable::Because(format!("no change to its files cures what stops it on {gpu}")));
                }
                let stacks = assessment.concerns.iter().filter(|concern| asks_for_a_stack(concern));
                mending.stacks.extend(stacks.flat_map(Concern::files).map(|&path| path.clone()));
                return Ok(Self { leaves_a_doubt: !assessment.needs_no_fix(), ..mending });
            };
            for &group_shape in &group_shapes {
                repair.apply(&mut scenario.group_shapes.to_mut()[group_shape], scenario.registry);
            }
            mending.repairs.push((repair, group_shapes));
        }
    }

    pub(crate) fn could_help(assessment: &Assessment<'_>) -> bool {
        !assessment.needs_no_fix() || assessment.concerns.iter().any(asks_for_a_stack)
    }
}

fn asks_for_a_stack(concern: &Concern<'_>) -> bool {
    matches!(concern, Concern::Link(problem) if problem.what == LinkProblem::ExecutableStack)
}

fn next_repair(
    subject: &Subject<'_>,
    scenario: &Scenario<'_>,
    Assessment { judgement, concerns, .. }: &Assessment<'_>,
) -> Result<Option<(Repair, Vec<usize>)>, Unmendable> {
    let (trial, rules) = (judgement.typical_trial(), scenario.rules());
    let readable =
        Some(2).filter(|&it| rules.hip.compressed_bundles.has(it) == Known::Yes && !rules.hip.cache_mixes_up_bundles);
    let where_outcome = |is_wanted: &dyn Fn(Outcome) -> bool| {
        let all = 0..scenario.group_shapes.len();
        all.filter(|&group_shape| is_wanted(judgement.outcome_of(group_shape))).collect::<Vec<_>>()
    };
    let refused = trial.decisive().and_then(|(group, shape, load)| Some((group, shape, load.refusal.as_ref()?)));
    let Some((group_shape, shape, refusal)) = refused else {
        let is_cured = |it: &Concern<'_>| matches!(it, Concern::ComgrCache { .. } | Concern::CompressedV1 { .. });
        let used = where_outcome(&|outcome| outcome != Outcome::NoGpuCode);
        return Ok(concerns.iter().any(is_cured).then_some((Repair::Repack(readable), used)));
    };
    let ailing = where_outcome(&|outcome| !matches!(outcome, Outcome::Loads | Outcome::NoGpuCode));
    let bundle = match &scenario.group_shapes[group_shape].shapes[shape] {
        Shape::Bundle(bundle) => Some(bundle),
        _ => None,
    };
    let hides_own_code = bundle.into_iter().flat_map(|bundle| &bundle.entries).any(|entry| {
        let built_for = entry.header_target(scenario.registry);
        let code = built_for.as_ref().and_then(|target| scenario.registry.named(&target.processor));
        code.is_some_and(|code| scenario.real(scenario.gpu).runs_code_for(code))
            && entry.label().meant_target(scenario.registry) != built_for
    });
    let repair = match refusal.cause {
        Cause::CompressionNotRead { .. } => Repair::Repack(readable),
        Cause::CompressedBundleTooLarge => Repair::Repack(None),
        Cause::GenericNotSought { .. } if bundle.is_some_and(|it| it.compressed_version.is_some()) => {
            Repair::Repack(None)
        }
        Cause::LabelNotUnderstood { .. } => Repair::Labels,
        Cause::NoCode { .. } if hides_own_code => Repair::Labels,
        // Under an override the host code sees one GPU, and a relabelled copy would be for another.
        Cause::NoCode { .. } | Cause::OtherProcessor { .. } | Cause::NoKernelFiles { was_there: false, .. }
            if trial.active_override(scenario).is_none() =>
        {
            return sibling::find(subject, scenario, group_shape, &ailing).map(Some);
        }
        _ => return Ok(None),
    };
    Ok(Some((repair, ailing)))
}
