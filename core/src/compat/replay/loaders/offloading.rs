//! What OpenMP's standard has both runtimes do: number the devices, choose one, and fall back on the CPU.

use crate::compat::replay::{Cause, Devices, Instead, PresentedGpu, Refusal, Replay, Scenario};
use crate::compat::{Loader, Outcome, StepKind};
use crate::machine::environment::{DEFAULT_DEVICE, TARGET_OFFLOAD};

/// A runtime's devices in its own order: an agent for each.
pub(super) struct Numbered<'d>(Vec<(usize, &'d PresentedGpu)>);

impl<'d> Numbered<'d> {
    pub(super) fn of(devices: &'d Devices, is_kept: impl Fn(&PresentedGpu) -> bool) -> Self {
        let kept = devices.agents.iter().filter(|agent| is_kept(agent));
        let mut all: Vec<_> =
            kept.flat_map(|agent| agent.stands_for.iter().map(move |&ordinal| (ordinal, agent))).collect();
        all.sort_by_key(|&(ordinal, _)| ordinal);
        Self(all)
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether a GPU that is no device comes before this one in ROCr's list.
    pub(super) fn skips_one_before(&self, agent: &PresentedGpu) -> bool {
        self.0.iter().filter(|&&(ordinal, _)| ordinal < agent.ordinal).count() < agent.ordinal
    }

    pub(super) fn get(&self, number: usize) -> Option<&'d PresentedGpu> {
        self.0.get(number).map(|&(_, agent)| agent)
    }
}

impl Scenario<'_> {
    /// The version that the question gives for this runtime.
    pub(super) fn installed(&self, loader: Loader) -> Option<u32> {
        self.loader_version?.of(loader)
    }
}

impl Replay<'_> {
    fn offload_is(&self, policy: &str) -> bool {
        self.env.get(TARGET_OFFLOAD).is_some_and(|value| value.trim().eq_ignore_ascii_case(policy))
    }

    pub(super) fn offload_is_mandatory(&self) -> bool {
        self.offload_is("mandatory")
    }

    pub(super) fn allow_offload(&self) -> Result<(), Refusal> {
        if self.offload_is("disabled") {
            Err(Cause::OffloadDisabled.fails(StepKind::Device, None).with(Instead::Cpu))
        } else {
            Ok(())
        }
    }

    /// The number of the device that a region goes to unless the program names one.
    pub(super) fn default_device(&self) -> usize {
        self.env.get(DEFAULT_DEVICE).and_then(|value| value.trim().parse().ok()).unwrap_or(0)
    }

    /// What becomes of a program whose runtime leaves our GPU out and keeps `others`. With none, and if offload is
    /// mandatory, the runtime prints `complaint`.
    pub(super) fn left_out(&self, refusal: Refusal, others: usize, complaint: &str) -> Refusal {
        let refusal = Refusal { status: None, ..refusal };
        match others {
            _ if refusal.outcome != Outcome::Fails => refusal,
            0 if self.offload_is_mandatory() => Refusal { status: Some(complaint.to_owned()), ..refusal },
            0 => refusal.with(Instead::Cpu),
            _ if self.default_device() < others => refusal.with(Instead::AnotherGpu),
            _ => refusal,
        }
    }

    /// The same where ROCr itself has left it out. If that lists other GPUs, their verdicts say what becomes of the program.
    pub(super) fn unlisted(&self, refusal: &Refusal, complaint: &str) -> Refusal {
        let is_decided = !refusal.cause.stops_the_runtime() && !self.lists_another_gpu();
        if is_decided { self.left_out(refusal.clone(), 0, complaint) } else { refusal.clone() }
    }

    pub(super) fn lists_another_gpu(&self) -> bool {
        let is_listed =
            |gpu| Replay { scenario: &Scenario { gpu, ..self.scenario.clone() }, world: self.world }.listing().is_ok();
        (0..self.host.len()).filter(|&gpu| gpu != self.gpu).any(is_listed)
    }
}
