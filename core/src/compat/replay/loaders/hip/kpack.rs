//! HIP's search of kpack archives.

use crate::compat::replay::{Cause, Devices, Fact, Load, PresentedGpu, Refusal, Replay, ordinals};
use crate::compat::subject::{Content, KpackShape, Shape};
use crate::compat::{Loader, StepKind};
use crate::machine::environment::{KPACK_DISABLE, KPACK_PATH, KPACK_PATH_PREFIX};
use crate::registry::TargetId;

impl Replay<'_> {
    pub(super) fn load_kpack(&self, kpack: &KpackShape, devices: &Devices) -> Result<Load, Refusal> {
        let (rules, ours) = (self.rules(), &devices.agents[devices.ours]);
        let refuse = |cause: Cause| cause.fails(StepKind::Entry, Some(&rules.hip.launch_no_entry));
        if !rules.hip.reads_kpack {
            return Err(Cause::KpackNotRead.fails(StepKind::Entry, None));
        }
        if self.env.get(KPACK_DISABLE).is_some_and(|value| !value.is_empty() && !value.starts_with('0')) {
            return Err(Cause::KpackDisabled.fails(StepKind::Entry, None));
        }
        // They name archives that come first or instead, and that we have not seen.
        let is_set = |name: &&str| self.env.get(name).is_some_and(|paths| !paths.is_empty());
        if let Some(variable) = [KPACK_PATH, KPACK_PATH_PREFIX].into_iter().find(is_set) {
            return Err(Cause::VariableNotReplayed { variable: variable.to_owned() }.leaves_open(StepKind::Entry));
        }
        let mut candidates = self.offers_for(kpack, ours);
        let Some(&best) = candidates.first() else {
            let offered = Shape::Kpack(kpack.clone()).targets(self.registry);
            let cause = Cause::ArchiveMissing { wanted: kpack.wanted_for(&ours.isa.processor), offered };
            return Err(if kpack.offers.is_empty() {
                cause.leaves_unknown(StepKind::Entry)
            } else {
                self.absence(cause, Some(&rules.hip.launch_no_entry))
            });
        };

        let first_served = devices.agents.iter().find(|agent| !self.offers_for(kpack, agent).is_empty());
        let gets_anothers_code = first_served.is_some_and(|first| self.offers_for(kpack, first)[0] != best);
        if let Some(first) = first_served.filter(|_| {
            gets_anothers_code && !self.world.settle(rules.hip.kpack_chooses_per_gpu, Fact::KpackChoosesPerGpu)
        }) {
            let alike = devices.agents.iter().filter(|agent| agent.isa == ours.isa);
            let cause = Cause::GetsOtherGpusCode { gpu: first.gpu, usable: ordinals(alike) };
            return Err(cause.fails(StepKind::Entry, Some(&rules.hip.launch_refused)));
        }

        candidates.retain(|&offer| kpack.offers[offer].content != Content::Empty);
        let goes_on =
            |&offer: &usize| offer == best || self.world.settle(rules.hip.kpack_falls_through, Fact::KpackFallsThrough);
        let Some(offer) = candidates.first().copied().filter(goes_on) else {
            let hidden = candidates.first().map(|&offer| kpack.offers[offer].archive.clone());
            return Err(refuse(Cause::ArchiveLacksCode {
                archive: kpack.offers[best].archive.clone(),
                key: kpack.name.clone(),
                hidden,
            }));
        };
        let refusal = self.load_content(&kpack.offers[offer].content, Loader::Hip, devices, true).err();
        Ok(Load { entry: Some(offer), refusal, ..Load::default() })
    }

    /// In the order that they are tried: the GPU's own name, then its generic's, each from most features to none.
    fn offers_for(&self, kpack: &KpackShape, agent: &PresentedGpu) -> Vec<usize> {
        let TargetId { processor, sramecc, xnack } = &agent.isa;
        let processors = [Some(processor), self.hip_generic(agent).map(|generic| &generic.name)].into_iter().flatten();
        let settings = [(*sramecc, *xnack), (*sramecc, None), (None, *xnack), (None, None)];
        let names = processors.flat_map(|processor| {
            settings.map(|(sramecc, xnack)| TargetId { processor: processor.clone(), sramecc, xnack }.to_string())
        });
        names
            .flat_map(|name| (0..kpack.offers.len()).filter(move |&offer| kpack.offers[offer].target == name))
            .collect()
    }
}
