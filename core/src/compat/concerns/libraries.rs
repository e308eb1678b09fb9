//! Concerns about the libraries that the input links.

use indexmap::IndexSet;

use super::{Concern, programs};
use crate::compat::Outcome;
use crate::compat::replay::{Judgement, Scenario};
use crate::compat::subject::{Absence, Affected, Fit, LinkProblem, SiblingBuild, Subject};
use crate::machine::Os;
use crate::release::{Known, LibrarySupport, Release, RocmLibrary};

pub(super) fn concerns<'s>(
    subject: &'s Subject<'s>,
    scenario: &Scenario<'_>,
    judgement: &Judgement,
) -> Vec<Concern<'s>> {
    if scenario.os == Os::Windows {
        return of_dlls(subject, scenario);
    }
    let (linking, release) = (&subject.linking, scenario.release);
    let problems = linking.problems.iter().filter(|problem| is_used(problem.build.as_ref(), release));
    let problems = problems
        .filter(|problem| !programs::is_moved(problem.what, scenario) && !gives_way_to_wsl(problem.what, scenario));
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

/// Under WSL, people take a package's own ROCr away so that it gets AMD's build for WSL.
fn gives_way_to_wsl(problem: LinkProblem<'_>, scenario: &Scenario<'_>) -> bool {
    let (LinkProblem::Missing { name, absence: Absence::NotShipped } | LinkProblem::Deleted(name)) = problem else {
        return false;
    };
    scenario.os == Os::Wsl && RocmLibrary::named(name).is_some_and(|it| it.is_rocr() && !it.is_renamed)
}

/// A library is for fewer GPUs on Windows than on Linux, and never for more.
fn of_dlls<'s>(subject: &'s Subject<'s>, scenario: &Scenario<'_>) -> Vec<Concern<'s>> {
    let (release, processor) = (scenario.release, &scenario.real(scenario.gpu).name);
    let is_built = |name: &str| {
        release.rules.windows.library_gpus.has(processor) == Known::Yes
            && RocmLibrary::named(name).is_some_and(|it| it.coverage(release, processor) == LibrarySupport::Built)
    };
    let in_doubt = subject.outside_dlls.iter().filter(|(name, _)| !is_built(name));
    let mut concerns: Vec<_> = in_doubt.map(|(name, files)| Concern::DllNotChecked { name, files }).collect();
    let is_of_folder = |problem: &&Affected<'_, LinkProblem<'_>>| {
        matches!(problem.what, LinkProblem::NoKernelFolder { .. } | LinkProblem::Deleted(_) | LinkProblem::NoCode)
            && !programs::is_moved(problem.what, scenario)
    };
    concerns.extend(subject.linking.problems.iter().filter(is_of_folder).map(Concern::Link));
    concerns
}

/// The libraries with GPU code that the input links on this release and system, and does not include.
pub(in crate::compat) fn unseen<'s>(subject: &Subject<'s>, scenario: &Scenario<'_>) -> IndexSet<&'s str> {
    if scenario.os == Os::Windows {
        return subject.outside_dlls.keys().copied().collect();
    }
    let used = subject.linking.outside.iter().filter(|need| is_used(need.build.as_ref(), scenario.release));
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
