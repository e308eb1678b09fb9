//! A verdict's first sentence.

use super::Case;
use crate::compat::Outcome;
use crate::release::{Basis, Release, spans};

impl Case<'_> {
    /// Given the outcomes `everywhere`, it names all the releases on which this one holds.
    pub(super) fn headline(&self, everywhere: &[(&Release, Outcome)]) -> String {
        if !self.subject.inventory.cut_short().is_empty() {
            return self.subject.summary();
        }
        let (name, gpu) = (&self.subject.name, self.scenario.host[self.scenario.gpu].title());
        let rocm = self.releases_named(everywhere);
        let concern = |is_fatal: bool| self.concerns.iter().find(|concern| concern.is_fatal() == is_fatal);
        let because = concern(true).map(|concern| format!(": {}", self.words(concern).gist)).unwrap_or_default();
        let but = concern(false).map(|concern| format!(", but {}", self.words(concern).gist)).unwrap_or_default();
        match self.outcome {
            Outcome::Loads => format!("{name} loads on {gpu} with {rocm}."),
            Outcome::Fails => format!("{name} does not load on {gpu} with {rocm}{because}."),
            Outcome::Partial => format!("{name} loads only in part on {gpu} with {rocm}{because}."),
            Outcome::Depends if self.depends_on_release => {
                format!("{name} may load on {gpu}, depending on the ROCm release.")
            }
            Outcome::Depends => format!("{name} may load on {gpu} with {rocm}{but}."),
            Outcome::Unknown if !self.subject.problems.is_empty() => {
                format!("{name} cannot be judged for {gpu}: some of it could not be read.")
            }
            Outcome::Unknown => format!("{name} cannot be judged for {gpu}."),
            Outcome::NoGpuCode => format!("{name} has no AMD GPU code to load on {gpu}."),
        }
    }

    fn releases_named(&self, everywhere: &[(&Release, Outcome)]) -> String {
        let amd = everywhere.iter().filter(|(release, _)| !release.is_debian());
        let holds: Vec<_> = amd.map(|(release, outcome)| (release.name.as_str(), *outcome == self.outcome)).collect();
        match spans(holds.iter().copied()) {
            spans if spans.is_empty() || self.scenario.release.basis != Basis::OwnRow => self.scenario.release.title(),
            _ if holds.iter().all(|&(_, holds)| holds) => {
                let debians_loads = everywhere.iter().any(|(_, outcome)| *outcome == Outcome::Loads);
                let is_amds_only = self.outcome.is_no() && debians_loads;
                if is_amds_only { "any of AMD's ROCm releases" } else { "any ROCm release" }.to_owned()
            }
            spans => format!("ROCm {spans}"),
        }
    }
}
