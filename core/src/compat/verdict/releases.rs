//! One GPU's outcome on every release, and whether the answer turns on which one the user has.

use words::list;

use crate::compat::Outcome;
use crate::compat::concerns::Assessment;
use crate::compat::replay::{Cause, Scenario};
use crate::compat::subject::Subject;
use crate::machine::Os;
use crate::release::{LATEST, Release, spans};

fn how_to_tell(os: Os) -> &'static str {
    match os {
        Os::Linux | Os::Wsl => "`hipconfig --version` shows yours, as does `cat /opt/rocm/.info/version`.",
        Os::Windows => "The driver brings HIP. The properties of its amdhip64 DLL, in System32, describe the release.",
    }
}

/// What is known of the user's release.
#[derive(Clone, Copy)]
pub(in crate::compat) struct KnownRelease<'a> {
    pub(in crate::compat) source: ReleaseSource,
    /// Where it is known only to be one of these, the answer is a yes only if it is on them all.
    pub(in crate::compat) candidates: &'a [Release],
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::compat) enum ReleaseSource {
    Given,
    /// The input brings its runtime along, so the installed release plays no part.
    Shipped,
    Unstated,
}

pub(super) struct AcrossReleases<'a> {
    pub(super) source: ReleaseSource,
    /// The release that is taken if nothing speaks against it.
    asked: &'a Release,
    how_to_tell: &'static str,
    listed: Vec<OnRelease<'a>>,
    pub(super) candidates: Vec<(&'a Release, Assessment<'a>)>,
}

#[derive(Clone, Copy)]
struct OnRelease<'a> {
    release: &'a Release,
    outcome: Outcome,
    /// Another GPU of the host fails the load for this one.
    is_spoiled: bool,
}

/// A release on which the input does not load, although it does on another that the user may have.
pub(super) struct TurningPoint<'a> {
    pub(super) release: &'a Release,
    pub(super) message: String,
}

impl<'a> AcrossReleases<'a> {
    pub(super) fn of(
        subject: &'a Subject<'a>,
        releases: &'a [Release],
        asked: &Scenario<'a>,
        known: KnownRelease<'a>,
    ) -> Self {
        let assess = |release| Assessment::of(subject, &Scenario { release, ..asked.clone() });
        let on = |release| {
            let Assessment { judgement, outcome, .. } = assess(release);
            let spoils = |cause: &Cause| matches!(cause, Cause::SpoiledBy { .. } | Cause::GetsOtherGpusCode { .. });
            OnRelease {
                release,
                outcome,
                is_spoiled: judgement.typical_trial().refusals().any(|refusal| spoils(&refusal.cause)),
            }
        };
        let shipped = (known.source == ReleaseSource::Shipped).then(|| on(asked.release));
        let exists = |release: &&Release| asked.os != Os::Windows || release.rules.windows.is_released;
        let listed = releases.iter().filter(|release| release.listed).filter(exists);
        Self {
            source: known.source,
            asked: asked.release,
            how_to_tell: how_to_tell(asked.os),
            listed: listed
                .map(|release| shipped.map_or_else(|| on(release), |own| OnRelease { release, ..own }))
                .collect(),
            candidates: known.candidates.iter().filter(exists).map(|release| (release, assess(release))).collect(),
        }
    }

    pub(super) fn outcomes(&self) -> Vec<(&'a Release, Outcome)> {
        let is_undecided = self.source == ReleaseSource::Shipped && self.differing_candidate().is_some();
        self.listed.iter().map(|on| (on.release, if is_undecided { Outcome::Depends } else { on.outcome })).collect()
    }

    pub(super) fn turning_point(&self) -> Option<TurningPoint<'a>> {
        let if_unstated = || match self.source {
            ReleaseSource::Unstated => self.spoiling_release().or_else(|| self.only_unreleased_source()),
            ReleaseSource::Given | ReleaseSource::Shipped => None,
        };
        self.differing_candidate().or_else(if_unstated)
    }

    /// Another GPU of the host has made `release` the one to judge by. That matters here if it changes the outcome.
    pub(super) fn turning_point_at(&self, release: &'a Release) -> Option<TurningPoint<'a>> {
        let on = |wanted: &Release| {
            let candidates = self.candidates.iter().map(|(release, assessment)| (*release, assessment.outcome));
            candidates.chain(self.outcomes()).find(|(other, _)| other.name == wanted.row).map(|(_, outcome)| outcome)
        };
        let (one, other) = (self.asked.title(), release.title());
        let message = format!(
            "It depends on the ROCm release: the answer differs between {one} and {other}. {}",
            self.how_to_tell
        );
        (on(release) != on(self.asked)).then_some(TurningPoint { release, message })
    }

    /// The newest of the candidates that fare worse than the best.
    fn differing_candidate(&self) -> Option<TurningPoint<'a>> {
        let has = |outcome| self.candidates.iter().any(|(_, assessment)| assessment.outcome == outcome);
        let best = [Outcome::Loads, Outcome::Depends].into_iter().find(|&outcome| has(outcome))?;
        let (better, worse): (Vec<_>, Vec<_>) =
            self.candidates.iter().partition(|(_, assessment)| assessment.outcome == best);
        let names = |some: &[&(&Release, Assessment<'_>)]| list(some.iter().map(|(release, _)| &release.name), "and");
        let (verb, release) = (if best == Outcome::Loads { "loads" } else { "may load" }, worse.last()?.0);
        let others = if worse.iter().all(|(_, assessment)| assessment.outcome.is_no()) { "not" } else { "may not" };
        let how_to_tell = match self.source {
            ReleaseSource::Shipped => {
                "It brings its own ROCm, whose file names do not show the release. Give that release."
            }
            ReleaseSource::Given | ReleaseSource::Unstated => self.how_to_tell,
        };
        let (better, worse) = (names(&better), names(&worse));
        let message =
            format!("It depends on the ROCm release: it {verb} with {better} but {others} with {worse}. {how_to_tell}");
        Some(TurningPoint { release, message })
    }

    fn of_amd(&self) -> impl DoubleEndedIterator<Item = &OnRelease<'a>> {
        self.listed.iter().filter(|on| !on.release.is_debian())
    }

    /// Where another GPU spoils the load on some of AMD's releases only, the newest of those.
    fn spoiling_release(&self) -> Option<TurningPoint<'a>> {
        let release = self.of_amd().rfind(|on| on.is_spoiled)?.release;
        let loading = spans(self.of_amd().map(|on| (on.release.name.as_str(), on.outcome == Outcome::Loads)));
        let message = format!(
            "It depends on the ROCm release: with the other GPUs visible, it loads with {loading}. {}",
            self.how_to_tell
        );
        (!loading.is_empty()).then_some(TurningPoint { release, message })
    }

    fn only_unreleased_source(&self) -> Option<TurningPoint<'a>> {
        let loading: Vec<&str> =
            self.of_amd().filter(|on| on.outcome == Outcome::Loads).map(|on| on.release.name.as_str()).collect();
        let message = "It depends on the ROCm release: it loads with a runtime built from current source, and with no \
            numbered release that gfxfit knows.";
        (loading == [LATEST] && self.asked.name != LATEST)
            .then(|| TurningPoint { release: self.asked, message: message.to_owned() })
    }
}
