//! Everything in the input on one GPU, and how the single loads add up.

use std::collections::HashMap;

use super::loaders::{Loads, refuse_all};
use super::{Cause, Devices, Fact, Load, PresentedGpu, Refusal, Replay, Scenario};
use crate::compat::subject::{Fit, GroupShape, Role, Shape};
use crate::compat::{Loader, Outcome, StepKind};
use crate::registry::Processor;

/// One replay of the whole input, in one world.
pub(crate) struct Trial {
    /// The GPU as the platform presents it, if it does.
    pub(crate) agent: Option<PresentedGpu>,
    /// One for each group shape.
    pub(crate) group_shapes: Vec<GroupTrial>,
    pub(crate) outcome: Outcome,
}

pub(crate) struct GroupTrial {
    pub(crate) loader: Loader,
    /// The shapes that count for this GPU, by index, and how each fared. Empty for another release's build.
    pub(crate) loads: Vec<(usize, Load)>,
    pub(crate) outcome: Outcome,
}

impl GroupTrial {
    /// Whether any code that is among the files counts for this GPU.
    pub(crate) fn has_code(&self, group_shape: &GroupShape) -> bool {
        self.loads.iter().any(|(shape, _)| group_shape.shapes[*shape] != Shape::Elsewhere)
    }
}

impl Trial {
    /// Each load, with the indexes of its group shape and of its shape within that.
    pub(crate) fn loads(&self) -> impl Iterator<Item = (usize, usize, &Load)> {
        let group_shapes = self.group_shapes.iter().enumerate();
        group_shapes
            .flat_map(|(group_shape, trial)| trial.loads.iter().map(move |(shape, load)| (group_shape, *shape, load)))
    }

    /// The variable that has the GPU pass for another processor, and that processor.
    pub(crate) fn active_override<'s>(&self, scenario: &Scenario<'s>) -> Option<(&str, &'s Processor)> {
        let agent = self.agent.as_ref().filter(|agent| agent.isa.processor != scenario.real(scenario.gpu).name)?;
        Some((agent.overridden_by.as_deref()?, scenario.registry.named(&agent.isa.processor)?))
    }

    pub(crate) fn refusals(&self) -> impl Iterator<Item = &Refusal> {
        self.loads().filter_map(|(_, _, load)| load.refusal.as_ref())
    }

    /// The load that says most about the outcome: the first "no", or else the first doubt, or else the first with an entry.
    pub(crate) fn decisive(&self) -> Option<(usize, usize, &Load)> {
        self.loads().min_by_key(|(_, _, load)| match load.outcome() {
            Outcome::Fails => 0,
            Outcome::Loads if load.entry.is_some() => 2,
            Outcome::Loads => 3,
            _ => 1,
        })
    }
}

impl Replay<'_> {
    pub(super) fn trial(&self) -> Trial {
        let listing = self.listing();
        let mut devices = HashMap::new();
        let try_group = |group_shape: &GroupShape| {
            let loader = self.loader_of(group_shape);
            let devices = devices.entry(loader).or_insert_with(|| self.devices_of(loader, &listing));
            let loads = self.load_group(group_shape, loader, devices);
            GroupTrial { loader, outcome: Outcome::of_all(loads.iter().map(|(_, load)| load.outcome())), loads }
        };
        let mut group_shapes: Vec<GroupTrial> = self.group_shapes.iter().map(try_group).collect();
        self.silence_what_has_no_code(&mut group_shapes);
        let outcome = Outcome::of_all(group_shapes.iter().map(|group_shape| group_shape.outcome));
        let listed = listing.ok().map(|listing| self.devices(&listing, &listing.gpus));
        Trial { agent: listed.map(|mut listed| listed.agents.swap_remove(listed.ours)), group_shapes, outcome }
    }

    /// That a compiler is ready does not make a library whose own code all fails load "in part".
    fn silence_what_has_no_code(&self, trials: &mut [GroupTrial]) {
        let mut both = self.group_shapes.iter().zip(&*trials);
        if both.any(|(group_shape, trial)| trial.outcome.is_no() && trial.has_code(group_shape)) {
            for (group_shape, trial) in self.group_shapes.iter().zip(trials) {
                if trial.outcome == Outcome::Loads && !trial.has_code(group_shape) {
                    (trial.outcome, trial.loads) = (Outcome::NoGpuCode, Vec::new());
                }
            }
        }
    }

    fn load_group(&self, group_shape: &GroupShape, loader: Loader, devices: &Result<Devices, Refusal>) -> Loads {
        let refuse = |cause: Cause| refuse_all(group_shape, &cause.fails(StepKind::Start, None));
        if let Some(system) = group_shape.system.filter(|&system| system != self.os.programs()) {
            // A package may have binaries for both systems.
            let has_own = self.group_shapes.iter().any(|other| other.system == Some(self.os.programs()));
            return if has_own { Vec::new() } else { refuse(Cause::ForOtherSystem { system }) };
        }
        if let Some(build) = &group_shape.build {
            match build.fit(self.release) {
                Fit::Another => return Vec::new(),
                Fit::Exact => {}
                Fit::Nearest if self.world.assume(Fact::NearestBuildIsUsed) => {}
                Fit::Nearest | Fit::None => return refuse(Cause::NoBuildForRelease { builds: build.names() }),
            }
        }
        if group_shape.role == Role::LinkerInputs {
            return self.own_linker_inputs(&group_shape.shapes);
        }
        if let Some(soname) = group_shape.hip_soname.filter(|&soname| soname != self.rules().hip.soname) {
            return refuse(Cause::NeedsOtherHip { soname });
        }
        self.through(loader, group_shape, devices)
    }
}
