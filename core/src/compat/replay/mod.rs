//! The runtime's own steps, replayed: see the GPU, choose an entry, read its ISA, match the agent, link.

mod alternatives;
mod cause;
mod devices;
mod gates;
mod loaders;
mod platforms;
mod programs;
mod trial;
mod world;

use std::borrow::Cow;
use std::ops::Deref;

pub(crate) use cause::{Cause, Instead, Refusal};
pub(crate) use devices::PresentedGpu;
use devices::{Devices, ordinals};
pub(crate) use loaders::Load;
pub(crate) use trial::Trial;
pub(crate) use world::Fact;
use world::{Explored, World};

use super::subject::{GroupShape, ShippedRocr};
use super::{Loader, Outcome};
use crate::compat::loader::LoaderVersion;
use crate::machine::environment::Environment;
use crate::machine::{Gpu, Os};
use crate::registry::{Processor, Registry};
use crate::release::{Release, Rules, Table};

/// Everything that decides a load. A fix is a change to one of these, tried again.
#[derive(Clone)]
pub(crate) struct Scenario<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) release: &'a Release,
    pub(crate) host: Cow<'a, [Gpu]>,
    /// The one being judged.
    pub(crate) gpu: usize,
    pub(crate) os: Os,
    /// The machine runs Windows and the input is for Linux, so it is judged under WSL though nobody said so.
    pub(crate) assumes_wsl: bool,
    /// Variables were given that only ROCr reads, and this system has none.
    pub(crate) ignores_variables: bool,
    pub(crate) env: Environment,
    /// `None` leaves each group its usual loader.
    pub(crate) loader: Option<Loader>,
    /// `None` leaves each OpenMP program its usual runtime.
    pub(crate) loader_version: Option<LoaderVersion>,
    pub(crate) shipped_rocr: Option<ShippedRocr<'a>>,
    pub(crate) group_shapes: Cow<'a, [GroupShape]>,
    /// Some of the input was not read, so code that was not seen may yet be there.
    pub(crate) input_is_incomplete: bool,
    /// A fix has built the input for this GPU, so the counts of its code objects no longer hold.
    pub(crate) is_rebuilt: bool,
    /// A fix has linked it with this release's libraries.
    pub(crate) is_relinked: bool,
}

/// A scenario's trials in every world.
pub(crate) struct Judgement {
    pub(crate) outcome: Outcome,
    worlds: Vec<Explored<Trial>>,
}

impl Scenario<'_> {
    pub(crate) fn judge(&self) -> Judgement {
        let worlds = world::explore(|world| Replay { scenario: self, world }.trial());
        let outcome = Outcome::across_worlds(worlds.iter().map(|world| world.result.outcome));
        Judgement { outcome: if self.input_is_incomplete { outcome.doubted() } else { outcome }, worlds }
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.release.rules
    }

    /// The processor that a GPU really has, whatever an override says.
    pub(crate) fn real(&self, gpu: usize) -> &Processor {
        self.registry
            .named(&self.host[gpu].target.processor)
            .expect("a GPU is only ever made from a row of the registry")
    }

    pub(crate) fn loader_of(&self, group_shape: &GroupShape) -> Loader {
        self.loader.unwrap_or(group_shape.loader)
    }

    /// A GPU's KFD topology node. Unless we were told, one CPU node is taken to come first.
    pub(crate) fn node(&self, gpu: usize) -> u32 {
        self.host[gpu].node.unwrap_or_else(|| u32::try_from(gpu + 1).unwrap_or(u32::MAX))
    }
}

impl Judgement {
    /// The trial to tell the user about: one with the overall outcome, or else one in which something is refused.
    pub(crate) fn typical_trial(&self) -> &Trial {
        let rank = |trial: &&Trial| (trial.outcome != self.outcome, trial.outcome == Outcome::Loads);
        self.trials().min_by_key(rank).unwrap_or(&self.worlds[0].result)
    }

    /// Where worlds differ in what they load, the first that loads anything speaks for them.
    pub(crate) fn loading_trial(&self) -> Option<&Trial> {
        self.trials().find(|trial| trial.loads().any(|(.., load)| load.refusal.is_none()))
    }

    pub(crate) fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.worlds.iter().map(|world| &world.result)
    }

    pub(crate) fn deciding_facts(&self) -> Vec<Fact> {
        world::deciding_facts(&self.worlds, |trial| trial.outcome)
    }

    pub(crate) fn outcome_of(&self, group_shape: usize) -> Outcome {
        Outcome::across_worlds(self.trials().map(|trial| trial.group_shapes[group_shape].outcome))
    }
}

/// A scenario in one world.
struct Replay<'a> {
    scenario: &'a Scenario<'a>,
    world: &'a World,
}

impl<'a> Deref for Replay<'a> {
    type Target = Scenario<'a>;

    fn deref(&self) -> &Scenario<'a> {
        self.scenario
    }
}

impl Replay<'_> {
    fn lists(&self, table: Table, name: &str) -> bool {
        let unsettled = || self.rules().targets.unsettled.iter().any(|target| target == name);
        self.release.tables.has(table, name) || (unsettled() && self.world.assume(Fact::RuntimeKnowsNewTarget))
    }
}
