//! What a host reports of itself that a replay for its GPUs and release would miss.

use gfxfit_core::{Code, Inventory, Loader, Note, Outcome, Question, QuestionError, Report, Verdict};

use super::Host;

impl Host {
    /// As [`check`](gfxfit_core::check) for this host's GPUs and release. `what_if` is the rest of the question, and is
    /// laid over the host.
    pub fn check(&self, inventory: &Inventory, what_if: &Question) -> Result<Report, QuestionError> {
        let mut report = what_if.parse_for(&self.runtime_report())?.check(inventory)?;
        // A runtime among the files takes the place of the host's.
        if !Question::default().select(inventory)?.ships_runtime {
            self.limit(&mut report, what_if);
        }
        Ok(report)
    }

    /// Takes back each yes of `report` that this host does not bear out.
    pub(super) fn limit(&self, report: &mut Report, what_if: &Question) {
        let is_as_set_up = what_if.rocm.is_none() && what_if.env.is_empty();
        for (device, verdict) in self.runtime_report().devices().iter().zip(&mut report.verdicts) {
            let needs_hip = verdict.loader.is_some_and(Loader::is_hip);
            let is_outside_hip = device.agent.is_some_and(|agent| self.agents[agent].hip_device.is_none());
            let holds_on_any_release = verdict.releases.iter().all(|(_, outcome)| *outcome == Outcome::Loads);
            if verdict.outcome != Outcome::Loads {
                continue;
            } else if needs_hip && is_outside_hip && is_as_set_up {
                let why = "It needs HIP, and the host has no HIP that lists this GPU. `gfxfit agents` there says why.";
                take_back(verdict, Outcome::Fails, "does not load on", Note::new(Code::NotInHip, why));
            } else if self.rocm.is_none() && what_if.rocm.is_none() && !holds_on_any_release {
                let why = "It depends on the ROCm release, which the host does not tell. Give it with --rocm, or \
                           as `rocm` in the hosts file.";
                take_back(verdict, Outcome::Depends, "may load on", Note::new(Code::DependsOnRelease, why));
            } else {
                continue;
            }
            report.message.clone_from(&verdict.message);
        }
    }
}

fn take_back(verdict: &mut Verdict, outcome: Outcome, verb: &str, reason: Note) {
    verdict.message = format!("It {verb} this host's {}.", verdict.gpu);
    (verdict.outcome, verdict.advice, verdict.picked) = (outcome, None, None);
    verdict.binaries.iter_mut().for_each(|binary| binary.outcome = outcome);
    verdict.reasons.push(reason);
}
