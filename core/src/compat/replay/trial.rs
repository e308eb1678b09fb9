//! Everything in the input on one GPU, and how the single loads add up.

use super::{Cause, Devices, Fact, Load, PresentedGpu, Refusal, Replay, Scenario};
use crate::compat::subject::{Fit, GroupShape, Role, Shape};
use crate::compat::{Loader, Outcome, StepKind};
use crate::registry::Processor;

/// One replay of the whole input, in one world.
pub(crate) struct Trial {
    /// The GPU as ROCr presents it, if it does.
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
        let listing = self.rocr_listing();
        let hip = listing.as_ref().map_err(Cause::clone).and_then(|listing| self.hip_devices(listing));
        let rocr = listing.map(|listing| self.rocr_devices(&listing));
        let try_group = |group_shape: &GroupShape| {
            let loader = self.loader.unwrap_or(group_shape.loader);
            let loads = self.load_group(group_shape, loader, if loader == Loader::Hsa { &rocr } else { &hip });
            GroupTrial { loader, outcome: Outcome::of_all(loads.iter().map(|(_, load)| load.outcome())), loads }
        };
        let mut group_shapes: Vec<GroupTrial> = self.group_shapes.iter().map(try_group).collect();
        self.silence_what_has_no_code(&mut group_shapes);
        let outcome = Outcome::of_all(group_shapes.iter().map(|group_shape| group_shape.outcome));
        Trial { agent: rocr.ok().map(|mut rocr| rocr.agents.swap_remove(rocr.ours)), group_shapes, outcome }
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

    fn load_group(
        &self,
        group_shape: &GroupShape,
        loader: Loader,
        devices: &Result<Devices, Cause>,
    ) -> Vec<(usize, Load)> {
        let refuse_all =
            |refusal: Refusal| (0..group_shape.shapes.len()).map(|shape| (shape, refusal.clone().into())).collect();
        if let Some(build) = &group_shape.build {
            match build.fit(self.release) {
                Fit::Another => return Vec::new(),
                Fit::Exact => {}
                Fit::Nearest if self.world.assume(Fact::NearestBuildIsUsed) => {}
                Fit::Nearest | Fit::None => {
                    return refuse_all(Cause::NoBuildForRelease { builds: build.names() }.fails(StepKind::Start, None));
                }
            }
        }
        if group_shape.role == Role::LinkerInputs {
            return self.own_linker_inputs(&group_shape.shapes);
        }
        if let Some(soname) = group_shape.hip_soname.filter(|&soname| soname != self.rules().hip_soname) {
            return refuse_all(Cause::NeedsOtherHip { soname }.fails(StepKind::Start, None));
        }
        let devices = match devices {
            Ok(devices) => devices,
            Err(cause) => return refuse_all(self.device_refusal(cause.clone(), loader)),
        };
        let agent = &devices.agents[devices.ours];
        let loads = || group_shape.shapes.iter().map(|shape| self.load(shape, loader, devices)).enumerate().collect();
        match &group_shape.role {
            Role::Required => loads(),
            Role::Runtime => vec![(0, Load::default())],
            Role::Tensile(files) => self.through_catalogues(group_shape, files, loads(), agent),
            Role::Compiled(compiler) => self.cached_or_compiled(group_shape, compiler, loads(), agent),
            Role::PerGpu { is_optional: true } => self.optional_alternatives(group_shape, loads(), agent),
            Role::Alternatives | Role::PerGpu { is_optional: false } | Role::LinkerInputs => {
                self.own_alternatives(group_shape, loads(), agent)
            }
        }
    }
}
