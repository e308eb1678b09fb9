//! Concerns about the libraries that the input links.

use indexmap::IndexSet;

use super::{Concern, programs};
use crate::compat::Outcome;
use crate::compat::replay::{Judgement, Scenario};
use crate::compat::subject::{Fit, SiblingBuild, Subject};
use crate::release::{LibrarySupport, Release};

pub(super) fn concerns<'s>(
    subject: &'s Subject<'s>,
    scenario: &Scenario<'_>,
    judgement: &Judgement,
) -> Vec<Concern<'s>> {
    let (linking, release) = (&subject.linking, scenario.release);
    let problems = linking.problems.iter().filter(|problem| is_used(problem.build.as_ref(), release));
    let problems = problems.filter(|problem| !programs::is_moved(problem.what, scenario));
    let mut concerns: Vec<Concern<'s>> = problems.map(Concern::Link).collect();

    // A library looks for code for the GPU that it is shown, which an override changes.
    let agent = judgement.typical_trial().agent.as_ref();
    let processor = agent.map_or(&scenario.real(scenario.gpu).name, |agent| &agent.isa.processor);
    for need in linking.outside.iter().filter(|need| is_used(need.build.as_ref(), release)) {
        if !scenario.is_relinked && !need.what.comes_with(release) {
            concerns.push(Concern::NeedsOtherRelease(need));
            continue;
        }
        concerns.extend(match need.what.library.coverage(release, processor) {
            LibrarySupport::HasNoGpuCode | LibrarySupport::Built => None,
            LibrarySupport::NotBuilt(library) => {
                Some(Concern::LibraryLacksGpu { processor: processor.clone(), library, need })
            }
            LibrarySupport::NotListed => Some(Concern::LibraryNotChecked(need)),
        });
    }
    concerns
}

/// The libraries with GPU code that the input links on this release and does not include.
pub(in crate::compat) fn unseen<'s>(subject: &Subject<'s>, release: &Release) -> IndexSet<&'s str> {
    let used = subject.linking.outside.iter().filter(|need| is_used(need.build.as_ref(), release));
    used.filter(|need| need.what.library.runs_gpu_code()).map(|need| need.what.name).collect()
}

/// Where no sibling build suits the release, the loader's replay has said so already.
fn is_used(build: Option<&SiblingBuild>, release: &Release) -> bool {
    build.is_none_or(|build| matches!(build.fit(release), Fit::Exact | Fit::Nearest))
}

/// `fails`, or `partial` if some library is out of harm's way and loads.
pub(super) fn fatal_outcome(subject: &Subject<'_>, judgement: &Judgement, concerns: &[Concern<'_>]) -> Outcome {
    let needs_other_release = concerns.iter().any(|concern| matches!(concern, Concern::NeedsOtherRelease(_)));
    // Built for one release throughout, it is of no use on another, even if some member links nothing of ROCm's.
    if needs_other_release && subject.linking.common_hip_soname().is_some() {
        return Outcome::Fails;
    }
    let is_harmed = |group_shape: usize| {
        concerns.iter().any(|concern| match concern {
            Concern::Link(problem) if concern.is_fatal() => {
                !subject.linking.unharmed[&problem.build].contains(&group_shape)
            }
            Concern::NeedsOtherRelease(need) => {
                need.build.is_some() && need.build == subject.group_shapes[group_shape].build
            }
            Concern::AllStubs { .. } => concern.is_fatal(),
            _ => false,
        })
    };
    let unharmed = (0..subject.group_shapes.len()).filter(|&group_shape| !is_harmed(group_shape));
    Outcome::of_all(unharmed.map(|group_shape| judgement.outcome_of(group_shape)).chain([Outcome::Fails]))
}
