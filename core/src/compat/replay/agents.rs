//! What the runtime takes a GPU to be.

use super::{Cause, Fact, Replay};
use crate::machine::environment::{self, OVERRIDE, SRAMECC, XNACK};
use crate::registry::{Feature, TargetId, Version};
use crate::release::Table;

/// A GPU as the runtime presents it.
#[derive(Clone, Debug)]
pub(crate) struct PresentedGpu {
    /// Its place in the host.
    pub(crate) gpu: usize,
    /// Its place among ROCr's GPUs, which is what `HIP_VISIBLE_DEVICES` counts.
    pub(crate) ordinal: usize,
    /// Its own ordinal, and those of the later GPUs that are like it and have no agent of their own.
    pub(crate) stands_for: Vec<usize>,
    pub(crate) isa: TargetId,
    pub(crate) generic: Option<TargetId>,
    /// The variable that renamed it.
    pub(crate) overridden_by: Option<String>,
}

impl Replay<'_> {
    /// The override that applies to a GPU, with the variable that holds it.
    pub(super) fn presented_version(&self, gpu: usize) -> Result<Option<(String, Version)>, Cause> {
        let per_node = Some(environment::override_for_node(self.node(gpu))).filter(|name| {
            self.env.get(name).is_some()
                && self.world.settle(self.rules().per_node_override, Fact::PerNodeOverrideIsRead)
        });
        let variable = per_node.unwrap_or_else(|| OVERRIDE.to_owned());
        let value = self.env.get(&variable).filter(|value| !(value.is_empty() && self.rules().empty_override_is_unset));
        match value.map(str::parse::<Version>) {
            None => Ok(None),
            Some(Err(_)) => Err(Cause::MalformedOverride { variable }),
            Some(Ok(version)) if self.rules().override_must_keep_major && version.major != self.real(gpu).major() => {
                Err(Cause::OverrideChangesMajor { variable, gpu })
            }
            Some(Ok(version)) => Ok(Some((variable, version))),
        }
    }

    /// `None` if ROCr does not know the GPU. It has yet to be given its place among the others.
    pub(super) fn agent(&self, gpu: usize, renamed: Option<(String, Version)>) -> Option<PresentedGpu> {
        let (real, (overridden_by, pretended)) = (self.real(gpu), renamed.unzip());
        let by_version = pretended.or(real.version).and_then(|version| self.registry.with_version(version));
        let mut candidates = pretended.is_none().then_some(real).into_iter().chain(by_version);
        let processor = candidates.find(|processor| self.lists(Table::RocrIsas, &processor.name))?;
        let isa = TargetId {
            processor: processor.name.clone(),
            sramecc: self.release.gives(processor, Feature::Sramecc).then(|| self.sramecc(gpu)),
            xnack: self.release.gives(processor, Feature::Xnack).then(|| self.xnack(gpu)),
        };
        let generic = self.rules().rocr_generics.get(&processor.name).or(processor.generic.as_ref());
        let generic = generic
            .and_then(|name| self.registry.named(name))
            .filter(|generic| self.lists(Table::RocrIsas, &generic.name));
        let generic = generic.map(|generic| TargetId {
            processor: generic.name.clone(),
            sramecc: isa.sramecc.filter(|_| generic.sramecc || self.rules().generics_inherit_sramecc),
            xnack: isa.xnack.filter(|_| generic.xnack),
        });
        Some(PresentedGpu { gpu, ordinal: 0, stands_for: Vec::new(), isa, generic, overridden_by })
    }

    fn sramecc(&self, gpu: usize) -> bool {
        let by_variable = self.env.switch(SRAMECC).filter(|_| self.rules().reads_sramecc_variable);
        by_variable
            .or(self.host[gpu].target.sramecc)
            .unwrap_or_else(|| self.real(gpu).sramecc && self.world.assume(Fact::SrameccIsOn))
    }

    /// XNACK is one mode for the whole process, and the driver has the last word on it.
    fn xnack(&self, gpu: usize) -> bool {
        let (real, stated) = (self.real(gpu), self.host[gpu].target.xnack);
        let by_default = || stated.unwrap_or_else(|| real.apu && real.xnack && self.world.assume(Fact::XnackIsOn));
        let allows = |gpu: usize| self.real(gpu).xnack_on_request || self.host[gpu].target.xnack == Some(true);
        let gpus = || 0..self.host.len();
        match self.env.switch(XNACK) {
            None => by_default(),
            Some(false) => false,
            Some(true)
                if gpus().any(|gpu| self.real(gpu).major() >= 10) || (stated.is_some() && !real.xnack_on_request) =>
            {
                by_default()
            }
            Some(true) => gpus().all(allows) || self.world.assume(Fact::XnackIsGranted),
        }
    }
}
