//! Linux: which GPUs ROCr lists, and what it takes each to be.

use crate::compat::replay::devices::{Listed, Listing, Repeats, listed_indexes};
use crate::compat::replay::{Cause, Fact, PresentedGpu, Replay};
use crate::machine::Os;
use crate::machine::environment::{self, OVERRIDE, ROCR_VISIBLE, SRAMECC, XNACK};
use crate::registry::{Feature, TargetId, Version};
use crate::release::Table;

impl Replay<'_> {
    /// `present` has the GPUs that the driver gives ROCr.
    pub(super) fn rocr_listing(&self, present: &[usize]) -> Result<Listing, Cause> {
        let (firsts, kind_of) = self.kinds_of_gpu(present);
        let presented = firsts.iter().map(|&gpu| self.presented_version(gpu)).collect::<Result<Vec<_>, _>>()?;
        // ROCr sets up hidden GPUs too, so hiding an old one does not help.
        let old_gpu = firsts.iter().find(|&&gpu| matches!(self.real(gpu).major(), 7 | 8));
        if let Some(&gpu) = old_gpu.filter(|_| self.rules().rocr.old_gpus_stop_the_runtime) {
            return Err(Cause::OldGpuStopsRuntime { gpu });
        }

        let visible = match self.env.get(ROCR_VISIBLE) {
            Some(list) => listed_indexes(list, present.len(), Repeats::EndTheList),
            None => (0..present.len()).collect(),
        };
        if !visible.iter().any(|&index| present[index] == self.gpu) {
            return Err(Cause::Hidden { variable: ROCR_VISIBLE });
        }
        let mut listing = Listing::default();
        // For each kind in the host that has come up: its place in the listing, or that ROCr does not know it.
        let mut places: Vec<Option<Option<usize>>> = vec![None; firsts.len()];
        for (gpu, kind) in visible.into_iter().map(|index| (present[index], kind_of[index])) {
            let renamed = &presented[kind];
            let place = places[kind].get_or_insert_with(|| {
                listing.kinds.push(self.agent(gpu, renamed.clone())?);
                Some(listing.kinds.len() - 1)
            });
            match *place {
                Some(kind) => listing.gpus.push(Listed { gpu, ordinal: listing.gpus.len(), kind }),
                None if gpu == self.gpu => {
                    let presented =
                        renamed.as_ref().map_or_else(|| self.real(gpu).name.clone(), |(_, version)| version.name());
                    return Err(Cause::GpuUnknownToRocr { presented });
                }
                None => {}
            }
        }
        Ok(listing)
    }

    /// The first GPU of each kind, and each GPU's kind. One with an override of its own is a kind by itself.
    fn kinds_of_gpu(&self, present: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let overridden_nodes: Vec<u32> = self.env.replayed().filter_map(environment::override_node).collect();
        let is_apart = |gpu: usize| overridden_nodes.contains(&self.node(gpu));
        let mut firsts: Vec<usize> = Vec::new();
        let mut kind_of = |gpu: usize| {
            let is_alike = |&first: &usize| self.host[first].target == self.host[gpu].target && !is_apart(first);
            firsts.iter().position(is_alike).filter(|_| !is_apart(gpu)).unwrap_or_else(|| {
                firsts.push(gpu);
                firsts.len() - 1
            })
        };
        let kinds = present.iter().copied().map(&mut kind_of).collect();
        (firsts, kinds)
    }

    /// The override that applies to a GPU, with the variable that holds it.
    fn presented_version(&self, gpu: usize) -> Result<Option<(String, Version)>, Cause> {
        let per_node = Some(environment::override_for_node(self.node(gpu))).filter(|name| {
            self.env.get(name).is_some()
                && self.os == Os::Linux
                && self.world.settle(self.rules().rocr.per_node_override, Fact::PerNodeOverrideIsRead)
        });
        let variable = per_node.unwrap_or_else(|| OVERRIDE.to_owned());
        let value =
            self.env.get(&variable).filter(|value| !(value.is_empty() && self.rules().rocr.empty_override_is_unset));
        match value.map(str::parse::<Version>) {
            None => Ok(None),
            Some(Err(_)) => Err(Cause::MalformedOverride { variable }),
            Some(Ok(version))
                if self.rules().rocr.override_must_keep_major && version.major != self.real(gpu).major() =>
            {
                Err(Cause::OverrideChangesMajor { variable, gpu })
            }
            Some(Ok(version)) => Ok(Some((variable, version))),
        }
    }

    /// `None` if ROCr does not know the GPU. It has yet to be given its place among the others.
    fn agent(&self, gpu: usize, renamed: Option<(String, Version)>) -> Option<PresentedGpu> {
        let (real, (overridden_by, pretended)) = (self.real(gpu), renamed.unzip());
        let by_version = pretended.or(real.version).and_then(|version| self.registry.with_version(version));
        let mut candidates = pretended.is_none().then_some(real).into_iter().chain(by_version);
        let processor = candidates.find(|processor| self.lists(Table::RocrIsas, &processor.name))?;
        let isa = TargetId {
            processor: processor.name.clone(),
            sramecc: self.release.gives(processor, Feature::Sramecc).then(|| self.sramecc(gpu)),
            xnack: self.release.gives(processor, Feature::Xnack).then(|| self.xnack(gpu)),
        };
        let generic = self.rules().rocr.generics.get(&processor.name).or(processor.generic.as_ref());
        let generic = generic
            .and_then(|name| self.registry.named(name))
            .filter(|generic| self.lists(Table::RocrIsas, &generic.name));
        let generic = generic.map(|generic| TargetId {
            processor: generic.name.clone(),
            sramecc: isa.sramecc.filter(|_| generic.sramecc || self.rules().rocr.generics_inherit_sramecc),
            xnack: isa.xnack.filter(|_| generic.xnack),
        });
        Some(PresentedGpu { gpu, ordinal: 0, stands_for: Vec::new(), isa, generic, overridden_by })
    }

    fn sramecc(&self, gpu: usize) -> bool {
        let by_variable = self.env.switch(SRAMECC).filter(|_| self.rules().rocr.reads_sramecc_variable);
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
        match self.env.switch(XNACK).or_else(|| self.xnack_set_by_program()) {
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
