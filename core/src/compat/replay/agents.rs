//! The first step: which GPUs a runtime sees, in which order, and what it takes each to be.

use super::{Cause, Fact, Refusal, Replay};
use crate::compat::environment::{self, CUDA_VISIBLE, HIP_VISIBLE, OVERRIDE, ROCR_VISIBLE, SRAMECC, XNACK};
use crate::compat::release::Table;
use crate::compat::{Loader, StepKind};
use crate::registry::{Feature, Processor, TargetId, Version};

const HSA_FAILED_START: &str = "HSA_STATUS_ERROR_OUT_OF_RESOURCES";

/// A GPU as the runtime presents it.
#[derive(Clone, Debug)]
pub(crate) struct Agent {
    /// Its place in the host.
    pub(crate) gpu: usize,
    /// Its place among ROCr's GPUs, which is what `HIP_VISIBLE_DEVICES` counts.
    pub(crate) ordinal: usize,
    pub(crate) isa: TargetId,
    pub(crate) generic: Option<TargetId>,
    /// The variable that renamed it.
    pub(crate) overridden_by: Option<String>,
}

/// What a loader works with.
pub(crate) struct Devices {
    pub(crate) agents: Vec<Agent>,
    /// The index of the one that is being judged.
    pub(crate) ours: usize,
}

impl Replay<'_> {
    /// The GPUs that ROCr lists, or why it does not list ours.
    pub(super) fn rocr_devices(&self) -> Result<Devices, Cause> {
        let presented = (0..self.host.len()).map(|gpu| self.presented_version(gpu)).collect::<Result<Vec<_>, _>>()?;
        // ROCr sets up hidden GPUs too, so hiding an old one does not help.
        let old_gpu = (0..self.host.len()).find(|&gpu| matches!(self.real(gpu).major(), 7 | 8));
        if let Some(gpu) = old_gpu.filter(|_| self.rules().old_gpus_stop_the_runtime) {
            return Err(Cause::OldGpuStopsRuntime { gpu });
        }

        let visible = match self.env.get(ROCR_VISIBLE) {
            Some(list) => listed_indexes(list, self.host.len(), Repeats::EndTheList),
            None => (0..self.host.len()).collect(),
        };
        if !visible.contains(&self.gpu) {
            return Err(Cause::Hidden { variable: ROCR_VISIBLE });
        }
        let mut agents = Vec::new();
        for gpu in visible {
            let (real, renamed) = (self.real(gpu), presented[gpu].clone());
            let version = renamed.as_ref().map(|&(_, version)| version).or(real.version);
            let candidates = Some(real).filter(|_| renamed.is_none()).into_iter();
            let mut candidates = candidates.chain(version.and_then(|version| self.registry.with_version(version)));
            match candidates.find(|processor| self.lists(Table::RocrIsas, &processor.name)) {
                Some(processor) => {
                    agents.push(self.agent(gpu, agents.len(), processor, renamed.map(|(variable, _)| variable)))
                }
                None if gpu == self.gpu => {
                    let presented = renamed.map_or_else(|| real.name.clone(), |(_, version)| version.name());
                    return Err(Cause::GpuUnknownToRocr { presented });
                }
                None => {}
            }
        }
        Ok(self.devices(agents))
    }

    /// Those of ROCr's GPUs that HIP keeps.
    pub(super) fn hip_devices(&self, rocr: &Devices) -> Result<Devices, Cause> {
        let is_set = |value: &str| !value.is_empty() || self.rules().empty_device_list_hides_all;
        let filter = [HIP_VISIBLE, CUDA_VISIBLE]
            .into_iter()
            .find_map(|name| Some((name, self.env.get(name).filter(|value| is_set(value))?)));
        let mut visible: Vec<&Agent> = rocr.agents.iter().collect();
        if let Some((variable, list)) = filter {
            let indexes = listed_indexes(list, visible.len(), Repeats::AreSkipped);
            if !indexes.contains(&rocr.ours) {
                return Err(Cause::Hidden { variable });
            }
            visible = indexes.into_iter().map(|index| visible[index]).collect();
        }

        let (known, unknown): (Vec<&Agent>, _) =
            visible.into_iter().partition(|agent| self.lists(Table::HipIsas, &agent.isa.processor));
        if let Some(ours) = unknown.iter().find(|agent| agent.gpu == self.gpu) {
            return Err(Cause::GpuUnknownToHip { presented: ours.isa.processor.clone() });
        }
        if let Some(other) = unknown.first().filter(|_| self.rules().gpu_unknown_to_hip_crashes_it) {
            return Err(Cause::OtherGpuCrashesHip {
                gpu: other.gpu,
                usable: known.iter().map(|agent| agent.ordinal).collect(),
            });
        }
        Ok(self.devices(known.into_iter().cloned().collect()))
    }

    pub(super) fn device_refusal(&self, cause: Cause, loader: Loader) -> Refusal {
        let status = match (&cause, loader) {
            (Cause::MalformedOverride { .. } | Cause::OverrideChangesMajor { .. }, Loader::Hsa) => {
                Some(HSA_FAILED_START)
            }
            (_, Loader::Hsa) => None,
            (Cause::OtherGpuCrashesHip { .. }, _) => Some("crash"),
            (
                Cause::MalformedOverride { .. } | Cause::OverrideChangesMajor { .. } | Cause::OldGpuStopsRuntime { .. },
                _,
            ) => Some(self.rules().failed_start.as_str()),
            (Cause::GpuUnknownToHip { .. }, _) if self.host.len() == 1 => {
                Some(self.rules().no_known_device.as_ref().unwrap_or(&self.rules().no_device).as_str())
            }
            // With other GPUs about, a missing one brings no error of its own.
            _ => Some(self.rules().no_device.as_str()).filter(|_| self.host.len() == 1),
        };
        cause.fails(StepKind::Device, status)
    }

    fn devices(&self, agents: Vec<Agent>) -> Devices {
        Devices { ours: agents.iter().position(|agent| agent.gpu == self.gpu).unwrap_or_default(), agents }
    }

    /// The override that applies to a GPU, with the variable that holds it.
    fn presented_version(&self, gpu: usize) -> Result<Option<(String, Version)>, Cause> {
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

    fn agent(&self, gpu: usize, ordinal: usize, processor: &Processor, overridden_by: Option<String>) -> Agent {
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
        Agent { gpu, ordinal, isa, generic, overridden_by }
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

#[derive(PartialEq)]
enum Repeats {
    EndTheList,
    AreSkipped,
}

/// A visible-devices list. Both runtimes stop reading it at the first item that names no GPU.
fn listed_indexes(list: &str, count: usize, repeats: Repeats) -> Vec<usize> {
    let mut indexes = Vec::new();
    for item in list.split(',') {
        // ROCr trims each item; HIP wants the digits and nothing else.
        let item = if repeats == Repeats::EndTheList { item.trim() } else { item };
        match item.parse().ok().filter(|&index: &usize| index < count) {
            Some(index) if !indexes.contains(&index) => indexes.push(index),
            Some(_) if repeats == Repeats::AreSkipped => {}
            _ => break,
        }
    }
    indexes
}
