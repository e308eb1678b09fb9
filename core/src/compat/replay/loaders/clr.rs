//! CLR, the library from which both HIP and OpenCL are built: which of the platform's GPUs it keeps.

use crate::compat::replay::devices::{Listed, Listing, Repeats, listed_indexes};
use crate::compat::replay::{Cause, Devices, Replay};
use crate::machine::Os;
use crate::release::Table;

impl Replay<'_> {
    /// `list` is the variable that picks among the GPUs, with its value.
    pub(super) fn clr_devices(&self, listing: &Listing, list: Option<(&'static str, &str)>) -> Result<Devices, Cause> {
        let mut visible = listing.gpus.clone();
        if let Some((variable, list)) = list {
            visible = self.picked_by(list, visible);
            if !visible.iter().any(|listed| listed.gpu == self.gpu) {
                return Err(Cause::Hidden { variable });
            }
        }

        let is_known = |name: &str| self.os == Os::Windows || self.lists(Table::HipIsas, name);
        let is_known: Vec<bool> = listing.kinds.iter().map(|kind| is_known(&kind.isa.processor)).collect();
        let (known, unknown): (Vec<Listed>, _) = visible.into_iter().partition(|listed| is_known[listed.kind]);
        if let Some(ours) = unknown.iter().find(|listed| listed.gpu == self.gpu) {
            return Err(Cause::GpuUnknownToHip { presented: listing.kinds[ours.kind].isa.processor.clone() });
        }
        if let Some(other) = unknown.first().filter(|_| self.rules().hip.unknown_gpu_crashes_it) {
            let usable = known.iter().map(|listed| listed.ordinal).collect();
            return Err(Cause::OtherGpuCrashesHip { gpu: other.gpu, usable });
        }
        Ok(self.devices(listing, &known))
    }

    fn picked_by(&self, list: &str, mut gpus: Vec<Listed>) -> Vec<Listed> {
        match self.os {
            Os::Linux | Os::Wsl => {
                listed_indexes(list, gpus.len(), Repeats::AreSkipped).into_iter().map(|it| gpus[it]).collect()
            }
            // There the list does not change the order.
            Os::Windows => {
                let ordinals = listed_indexes(list, self.host.len(), Repeats::AreSkipped);
                gpus.retain(|listed| ordinals.contains(&listed.ordinal));
                gpus
            }
        }
    }
}
