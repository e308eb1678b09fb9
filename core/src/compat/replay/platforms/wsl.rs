//! WSL 2: whether ROCr reaches `/dev/dxg`, and which cards it is given there. From then on it is Linux's ROCr.

use crate::compat::replay::devices::Listing;
use crate::compat::replay::{Cause, Fact, Replay};
use crate::machine::environment::{DXG_DETECTION, OVERRIDE};
use crate::release::DxgRoute;

impl Replay<'_> {
    pub(super) fn wsl_listing(&self) -> Result<Listing, Cause> {
        // Where the installed runtime has listed a GPU, it has shown that it can.
        let was_listed = |gpu: usize| self.host[gpu].is_listed();
        match self.shipped_rocr {
            None if was_listed(self.gpu) => {}
            None if self.rules().wsl.has_own_build => self.try_override_in_own_build()?,
            _ => self.reach_dxg()?,
        }
        // Cards are admitted by their PCI IDs, before any override is read.
        let is_admitted = |&gpu: &usize| {
            let name = &self.real(gpu).name;
            was_listed(gpu) || self.world.settle(self.rules().wsl.gpus.has(name), Fact::PlatformHasGpu(name.clone()))
        };
        let present: Vec<usize> = (0..self.host.len()).filter(is_admitted).collect();
        if present.contains(&self.gpu) { self.rocr_listing(&present) } else { Err(Cause::GpuUnknownToPlatform) }
    }

    fn reach_dxg(&self) -> Result<(), Cause> {
        match (self.rules().wsl.route, self.env.switch(DXG_DETECTION)) {
            (DxgRoute::None, _) => Err(Cause::RocrNotForWsl),
            (DxgRoute::OnRequest, Some(true)) | (DxgRoute::ByDefault, None | Some(true)) => Ok(()),
            (DxgRoute::OnRequest | DxgRoute::ByDefault, _) => Err(Cause::DxgNotSought),
        }
    }

    /// Its source was not read, so what an override does there is not known.
    fn try_override_in_own_build(&self) -> Result<(), Cause> {
        let is_harmless = self.env.get(OVERRIDE).is_none() || self.world.assume(Fact::WslBuildReadsOverride);
        if is_harmless { Ok(()) } else { Err(Cause::VariableNotReplayed { variable: OVERRIDE.to_owned() }) }
    }
}
