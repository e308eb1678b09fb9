//! The first step: which GPUs a platform lists, and which of those a loader works with.

use super::Replay;
use crate::registry::TargetId;

/// A GPU as the runtime presents it.
#[derive(Clone, Debug)]
pub(crate) struct PresentedGpu {
    /// Its place in the host.
    pub(crate) gpu: usize,
    /// Its place among the platform's GPUs, which is what `HIP_VISIBLE_DEVICES` counts.
    pub(crate) ordinal: usize,
    /// Its own ordinal, and those of the later GPUs that are like it and have no agent of their own.
    pub(crate) stands_for: Vec<usize>,
    pub(crate) isa: TargetId,
    pub(crate) generic: Option<TargetId>,
    /// The variable that renamed it.
    pub(crate) overridden_by: Option<String>,
}

/// The GPUs that the platform lists. Hundreds of them are of a few kinds, and each kind is worked out once.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) kinds: Vec<PresentedGpu>,
    pub(super) gpus: Vec<Listed>,
}

#[derive(Clone, Copy)]
pub(super) struct Listed {
    /// Its place in the host.
    pub(super) gpu: usize,
    /// Its place among the platform's GPUs.
    pub(super) ordinal: usize,
    pub(super) kind: usize,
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
    pub(super) fn devices(&self, listing: &Listing, visible: &[Listed]) -> Devices {
        let mut devices = Devices { agents: Vec::new(), ours: 0 };
        let mut first_of_kind: Vec<Option<usize>> = vec![None; listing.kinds.len()];
        for &Listed { gpu, ordinal, kind } in visible {
            if let Some(first) = first_of_kind[kind].filter(|_| gpu != self.gpu) {
                devices.agents[first].stands_for.push(ordinal);
                continue;
            }
            if gpu == self.gpu {
                devices.ours = devices.agents.len();
            }
            first_of_kind[kind].get_or_insert(devices.agents.len());
            devices.agents.push(PresentedGpu {
                gpu,
                ordinal,
                stands_for: vec![ordinal],
                ..listing.kinds[kind].clone()
            });
        }
        devices
    }
}

#[derive(PartialEq)]
pub(super) enum Repeats {
    EndTheList,
    AreSkipped,
}

/// A visible-devices list. Both runtimes stop reading it at the first item that names no GPU.
pub(super) fn listed_indexes(list: &str, count: usize, repeats: Repeats) -> Vec<usize> {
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
