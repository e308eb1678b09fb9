//! ROCm's OpenCL, which takes one code object as a program's binary.

use super::no_code;
use crate::compat::replay::devices::Listing;
use crate::compat::replay::gates::CRASH;
use crate::compat::replay::{Cause, Devices, Refusal, Replay};
use crate::compat::subject::Shape;
use crate::compat::{Loader, Outcome, StepKind};
use crate::machine::Os;
use crate::machine::environment::{OPENCL_VISIBLE, PRE_VEGA};
use crate::release::OldGpus;

const NO_DEVICE: &str = "CL_DEVICE_NOT_FOUND";
const INVALID_BINARY: &str = "CL_INVALID_BINARY";
const BUILD_FAILURE: &str = "CL_BUILD_PROGRAM_FAILURE";

impl Replay<'_> {
    pub(super) fn opencl_devices(&self, listing: &Listing) -> Result<Devices, Cause> {
        let list = self.env.get(OPENCL_VISIBLE).filter(|list| !list.is_empty());
        let devices = self.clr_devices(listing, list.map(|list| (OPENCL_VISIBLE, list)))?;
        let lists_old_gpus = match self.rules().opencl.gfx8 {
            OldGpus::OnRequest => self.env.flag(PRE_VEGA) == Some(true),
            OldGpus::ByDefault => self.env.flag(PRE_VEGA) != Some(false),
            OldGpus::Never => false,
        };
        let presented = self.registry.named(&devices.agents[devices.ours].isa.processor);
        let is_hidden = presented.is_some_and(|gpu| gpu.major() == 8) && !lists_old_gpus && self.os != Os::Windows;
        if is_hidden { Err(Cause::OpenClHidesGpu) } else { Ok(devices) }
    }

    pub(super) fn opencl_lacks_device(&self, cause: Cause) -> Refusal {
        let mut refusal = self.hip_lacks_device(cause);
        refusal.status = refusal.status.map(|status| if status == CRASH { status } else { NO_DEVICE.to_owned() });
        refusal
    }

    pub(super) fn through_opencl(&self, shape: &Shape, devices: &Devices) -> Result<(), Refusal> {
        let content = match shape {
            Shape::Bare(content) => content,
            Shape::Input(_) | Shape::Elsewhere => return Err(no_code()),
            Shape::Bundle(_) | Shape::Kpack(_) => {
                return Err(Cause::BundleNotTaken.fails(StepKind::Entry, Some(INVALID_BINARY)));
            }
        };
        let agent = &devices.agents[devices.ours];
        let Err(refusal) = self.pass_gates(content, agent, Loader::OpenCl) else {
            return Ok(());
        };
        let is_stripped = content.object().is_some_and(|object| object.stripped);
        let by_rocr = self.rules().opencl.refused_by_rocr.as_deref();
        let status = match &refusal.cause {
            _ if refusal.outcome != Outcome::Fails => None,
            Cause::Truncated | Cause::NotMachineCode => Some(INVALID_BINARY),
            _ if is_stripped => Some(INVALID_BINARY),
            Cause::Damaged(_) => None,
            Cause::GenericVersionTooOld { .. } | Cause::UndefinedSymbol { .. } => by_rocr,
            Cause::OtherProcessor { code } if self.clr_takes_generic(&code.processor, &agent.isa.processor) => by_rocr,
            _ => Some(BUILD_FAILURE),
        };
        Err(Refusal { status: status.map(str::to_owned), ..refusal })
    }

    /// CLR takes it for any GPU of its generation that is no older than its first member, and leaves the rest to ROCr.
    fn clr_takes_generic(&self, generic: &str, gpu: &str) -> bool {
        let members = self.registry.processors().iter().filter(|it| it.generic.as_deref() == Some(generic));
        let versions =
            members.filter_map(|it| it.version).min().zip(self.registry.named(gpu).and_then(|it| it.version));
        versions.is_some_and(|(first, gpu)| first.major == gpu.major && first.minor <= gpu.minor)
    }
}
