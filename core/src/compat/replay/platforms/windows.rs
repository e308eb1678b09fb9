//! Windows: the GPUs that CLR's PAL back end offers. No variable renames one, or turns on XNACK.

use crate::compat::replay::devices::{Listed, Listing};
use crate::compat::replay::{Cause, Fact, PresentedGpu, Replay};
use crate::registry::{Processor, TargetId};

impl Replay<'_> {
    /// Its ordinals count every adapter, those that are then refused too.
    pub(super) fn pal_listing(&self) -> Result<Listing, Cause> {
        let mut listing = Listing::default();
        for gpu in 0..self.host.len() {
            let real = self.real(gpu);
            if !self.world.settle(self.rules().windows.gpus.has(&real.name), Fact::PlatformHasGpu(real.name.clone())) {
                if gpu == self.gpu {
                    return Err(Cause::GpuUnknownToPlatform);
                }
                continue;
            }
            let known = listing.kinds.iter().position(|kind| kind.isa.processor == real.name);
            let kind = known.unwrap_or_else(|| {
                listing.kinds.push(self.pal_device(gpu, real));
                listing.kinds.len() - 1
            });
            listing.gpus.push(Listed { gpu, ordinal: gpu, kind });
        }
        Ok(listing)
    }

    fn pal_device(&self, gpu: usize, real: &Processor) -> PresentedGpu {
        let with_features_off = |processor: &Processor| TargetId {
            processor: processor.name.clone(),
            sramecc: processor.sramecc.then_some(false),
            xnack: processor.xnack.then_some(false),
        };
        let generic = real.generic.as_ref().and_then(|name| self.registry.named(name)).map(with_features_off);
        PresentedGpu {
            gpu,
            ordinal: 0,
            stands_for: Vec::new(),
            isa: with_features_off(real),
            generic,
            overridden_by: None,
        }
    }

    /// PAL has a copy of ROCr's loader, which learns of targets later.
    pub(in crate::compat::replay) fn pal_takes(&self, code: &Processor) -> bool {
        !code.is_generic()
            || self
                .world
                .settle(self.rules().windows.generics.has(&code.name), Fact::WindowsTakesGeneric(code.name.clone()))
    }
}
