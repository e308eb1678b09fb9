//! Why HIP chose no entry. The runtime never says, and it is not always that the code is absent.

use crate::compat::replay::{Cause, Devices, Replay};
use crate::compat::subject::{BundleShape, Content, EntryShape};
use crate::registry::TargetId;

impl Replay<'_> {
    pub(super) fn why_no_entry(&self, bundle: &BundleShape, devices: &Devices, chosen: &[Option<usize>]) -> Cause {
        let (agent, matcher) = (&devices.agents[devices.ours], self.matcher(bundle));
        if self.forces_spirv(matcher) {
            return Cause::SpirvForced;
        }
        // A label can be blank or wrong, as from a bundler that is older than the compiler, so headers count too.
        let names =
            |entry: &EntryShape| [entry.label().meant_target(self.registry), entry.header_target(self.registry)];
        let filled = bundle.entries.iter().enumerate().filter(|(_, entry)| entry.content != Content::Empty);
        let offered: Vec<(usize, TargetId)> = filled
            .flat_map(|(index, entry)| names(entry).into_iter().flatten().map(move |name| (index, name)))
            .collect();
        let mut own: Vec<_> = offered.iter().filter(|(_, target)| self.is_meant_for(target, agent)).collect();
        own.sort_by_key(|(_, target)| {
            (target.clash_with(&agent.isa).is_some(), target.processor != agent.isa.processor)
        });

        let Some(&&(index, ref target)) = own.first() else {
            if bundle.entries.iter().any(|entry| entry.label().is_amd_spirv()) {
                return Cause::SpirvNotSought;
            }
            return Cause::NoCode { offered: offered.into_iter().map(|(_, target)| target).collect() };
        };
        let entry = &bundle.entries[index];
        // The label of a v3 entry leaves out features that its header fixes.
        let by_header = entry.header_target(self.registry);
        let codes = [Some(target), by_header.as_ref().filter(|code| code.processor == target.processor)];
        if let Some((code, feature)) =
            codes.into_iter().flatten().find_map(|code| Some((code, code.clash_with(&agent.isa)?)))
        {
            return Cause::FeatureDiffers { code: code.clone(), feature };
        }
        let generic = Some(target.processor.clone()).filter(|name| *name != agent.isa.processor);
        match (generic, self.hip_generic(agent)) {
            (Some(generic), None) => Cause::GenericNotSought { generic },
            (Some(generic), Some(sought))
                if self.rules().hip.generic_query_keeps_features && agent.isa.sramecc.is_some() && !sought.sramecc =>
            {
                Cause::GenericSoughtWithSramecc { generic }
            }
            _ if chosen.contains(&Some(index)) => Cause::EntryWentToOtherGpu,
            _ => Cause::LabelNotUnderstood { id: entry.id.clone() },
        }
    }
}
