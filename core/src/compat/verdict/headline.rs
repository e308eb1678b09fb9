//! A verdict's first sentence.

use super::Case;
use crate::compat::Outcome;
use crate::compat::replay::{Instead, Trial};
use crate::release::{Basis, Release, spans};

impl Case<'_> {
    /// Given the outcomes `everywhere`, it names all the releases on which this one holds.
    pub(super) fn headline(&self, trial: &Trial, everywhere: &[(&Release, Outcome)]) -> String {
        if !self.subject.inventory.cut_short().is_empty() {
            return self.subject.summary();
        }
        let (name, gpu) = (&self.subject.name, self.scenario.host[self.scenario.gpu].title());
        let loader = self.used_loader(trial).and_then(|used| used.unless_usual()).filter(|_| self.has_one_loader());
        let loader = loader.map(|loader| format!("{loader} and ")).unwrap_or_default();
        let rocm = format!("{loader}{}{}", self.releases_named(everywhere), self.scenario.os.unless_usual());
        let concern = |is_fatal: bool| self.concerns.iter().find(|concern| concern.is_fatal() == is_fatal);
        let on_cpu = || self.falls_back_on_cpu(trial).then(|| "it runs on the CPU, without a word".to_owned());
        let because = concern(true).map(|concern| self.words(concern).gist).or_else(on_cpu);
        let because = because.map(|clause| format!(": {clause}")).unwrap_or_default();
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

    fn has_one_loader(&self) -> bool {
        let mut loaders = self.scenario.group_shapes.iter().map(|group_shape| self.scenario.loader_of(group_shape));
        loaders.next().is_some_and(|first| loaders.all(|other| other == first))
    }

    fn falls_back_on_cpu(&self, trial: &Trial) -> bool {
        self.outcome == Outcome::Fails && trial.refusals().all(|refusal| refusal.instead == Some(Instead::Cpu))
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
