//! The first step: which GPUs ROCr and HIP see, and in which order.

use super::{Cause, PresentedGpu, Refusal, Replay};
use crate::compat::{Loader, StepKind};
use crate::machine::environment::{self, CUDA_VISIBLE, HIP_VISIBLE, ROCR_VISIBLE};
use crate::release::Table;

const HSA_FAILED_START: &str = "HSA_STATUS_ERROR_OUT_OF_RESOURCES";

/// The GPUs that ROCr lists. Hundreds of them are of a few kinds, and each kind is worked out once.
pub(super) struct Listing {
    kinds: Vec<PresentedGpu>,
    gpus: Vec<Listed>,
}

#[derive(Clone, Copy)]
struct Listed {
    /// Its place in the host.
    gpu: usize,
    /// Its place among ROCr's GPUs.
    ordinal: usize,
    kind: usize,
}

/// What a loader works with: the GPU that is being judged, and the first of each kind. The others decide nothing.
pub(crate) struct Devices {
    pub(crate) agents: Vec<PresentedGpu>,
    /// The index of the one that is being judged.
    pub(crate) ours: usize,
}

/// The indexes, as `HIP_VISIBLE_DEVICES` counts them, of all the GPUs that these agents stand for.
pub(super) fn ordinals<'a>(agents: impl Iterator<Item = &'a PresentedGpu>) -> Vec<usize> {
    let mut ordinals: Vec<usize> = agents.flat_map(|agent| agent.stands_for.iter().copied()).collect();
    ordinals.sort_unstable();
    ordinals
}

impl Replay<'_> {
    /// The GPUs that ROCr lists, or why it does not list ours.
    pub(super) fn rocr_listing(&self) -> Result<Listing, Cause> {
        let (firsts, kind_of) = self.kinds_of_gpu();
        let presented = firsts.iter().map(|&gpu| self.presented_version(gpu)).collect::<Result<Vec<_>, _>>()?;
        // ROCr sets up hidden GPUs too, so hiding an old one does not help.
        let old_gpu = firsts.iter().find(|&&gpu| matches!(self.real(gpu).major(), 7 | 8));
        if let Some(&gpu) = old_gpu.filter(|_| self.rules().old_gpus_stop_the_runtime) {
            return Err(Cause::OldGpuStopsRuntime { gpu });
        }

        let visible = match self.env.get(ROCR_VISIBLE) {
            Some(list) => listed_indexes(list, self.host.len(), Repeats::EndTheList),
            None => (0..self.host.len()).collect(),
        };
        if !visible.contains(&self.gpu) {
            return Err(Cause::Hidden { variable: ROCR_VISIBLE });
        }
        let mut listing = Listing { kinds: Vec::new(), gpus: Vec::new() };
        // For each kind in the host that has come up: its place in the listing, or that ROCr does not know it.
        let mut places: Vec<Option<Option<usize>>> = vec![None; firsts.len()];
        for gpu in visible {
            let renamed = &presented[kind_of[gpu]];
            let place = places[kind_of[gpu]].get_or_insert_with(|| {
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
    fn kinds_of_gpu(&self) -> (Vec<usize>, Vec<usize>) {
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
        let kinds = (0..self.host.len()).map(&mut kind_of).collect();
        (firsts, kinds)
    }

    pub(super) fn rocr_devices(&self, rocr: &Listing) -> Devices {
        self.devices(rocr, &rocr.gpus)
    }

    /// Those of ROCr's GPUs that HIP keeps.
    pub(super) fn hip_devices(&self, rocr: &Listing) -> Result<Devices, Cause> {
        let is_set = |value: &str| !value.is_empty() || self.rules().empty_device_list_hides_all;
        let filter = [HIP_VISIBLE, CUDA_VISIBLE]
            .into_iter()
            .find_map(|name| Some((name, self.env.get(name).filter(|value| is_set(value))?)));
        let mut visible = rocr.gpus.clone();
        if let Some((variable, list)) = filter {
            let indexes = listed_indexes(list, visible.len(), Repeats::AreSkipped);
            visible = indexes.into_iter().map(|index| visible[index]).collect();
            if !visible.iter().any(|listed| listed.gpu == self.gpu) {
                return Err(Cause::Hidden { variable });
            }
        }

        let is_known: Vec<bool> =
            rocr.kinds.iter().map(|kind| self.lists(Table::HipIsas, &kind.isa.processor)).collect();
        let (known, unknown): (Vec<Listed>, _) = visible.into_iter().partition(|listed| is_known[listed.kind]);
        if let Some(ours) = unknown.iter().find(|listed| listed.gpu == self.gpu) {
            return Err(Cause::GpuUnknownToHip { presented: rocr.kinds[ours.kind].isa.processor.clone() });
        }
        if let Some(other) = unknown.first().filter(|_| self.rules().gpu_unknown_to_hip_crashes_it) {
            let usable = known.iter().map(|listed| listed.ordinal).collect();
            return Err(Cause::OtherGpuCrashesHip { gpu: other.gpu, usable });
        }
        Ok(self.devices(rocr, &known))
    }

    fn devices(&self, rocr: &Listing, visible: &[Listed]) -> Devices {
        let mut devices = Devices { agents: Vec::new(), ours: 0 };
        let mut first_of_kind: Vec<Option<usize>> = vec![None; rocr.kinds.len()];
        for &Listed { gpu, ordinal, kind } in visible {
            if let Some(first) = first_of_kind[kind].filter(|_| gpu != self.gpu) {
                devices.agents[first].stands_for.push(ordinal);
                continue;
            }
            if gpu == self.gpu {
                devices.ours = devices.agents.len();
            }
            first_of_kind[kind].get_or_insert(devices.agents.len());
            devices.agents.push(PresentedGpu { gpu, ordinal, stands_for: vec![ordinal], ..rocr.kinds[kind].clone() });
        }
        devices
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
}

#[derive(PartialEq)]
enum Repeats {
    EndTheList,
    AreSkipped,
}

/// A visible-devices list. Both runtimes stop reading it at the first item that names no GPU.
fn listed_indexes(list: &str, count: usize, repeats: Repeats) -> Vec<usize> {
    let (mut indexes, mut is_listed) = (Vec::new(), vec![false; count]);
    for item in list.split(',') {
        // ROCr trims each item; HIP wants the digits and nothing else.
        let item = if repeats == Repeats::EndTheList { item.trim() } else { item };
        match item.parse().ok().filter(|&index: &usize| index < count) {
            Some(index) if !is_listed[index] => {
                is_listed[index] = true;
                indexes.push(index);
            }
            Some(_) if repeats == Repeats::AreSkipped => {}
            _ => break,
        }
    }
    indexes
}
