//! The checks that one code object must pass, in the order of ROCr's loader. CLR, which is under HIP and OpenCL,
//! makes a few of its own first.

use super::{Cause, Fact, PresentedGpu, Refusal, Replay};
use crate::compat::Loader;
use crate::compat::StepKind::{self, Isa, Link, Match};
use crate::compat::subject::{Content, Object};
use crate::inventory::{Breaks, Damage, Header};
use crate::mach::flags::ELFOSABI_AMDGPU_HSA;
use crate::machine::Os;
use crate::registry::{Feature, Processor, TargetId};
use crate::release::Table;

pub(super) const CRASH: &str = "crash";
pub(super) const INVALID_CODE_OBJECT: &str = "HSA_STATUS_ERROR_INVALID_CODE_OBJECT";
pub(super) const INVALID_ISA_NAME: &str = "HSA_STATUS_ERROR_INVALID_ISA_NAME";
const INCOMPATIBLE_ARGUMENTS: &str = "HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS";
const VARIABLE_UNDEFINED: &str = "HSA_STATUS_ERROR_VARIABLE_UNDEFINED";
const INVALID_SYMBOL_NAME: &str = "HSA_STATUS_ERROR_INVALID_SYMBOL_NAME";

impl Replay<'_> {
    /// A refusal carries ROCr's status. The other loaders replace it with their own.
    pub(super) fn pass_gates(&self, content: &Content, agent: &PresentedGpu, loader: Loader) -> Result<(), Refusal> {
        match content {
            Content::Object(object) => self.load_object(object, agent, loader),
            Content::Unread => Err(Cause::Unread.leaves_unknown(Isa)),
            Content::Garbled => Err(Cause::Damaged(Damage::GARBLED).fails(Isa, None)),
            Content::Truncated => Err(Cause::Truncated.fails(Isa, Some(CRASH))),
            Content::Bitcode | Content::Spirv | Content::Empty | Content::Other => {
                Err(Cause::NotMachineCode.fails(Isa, Some(INVALID_CODE_OBJECT)))
            }
        }
    }

    fn load_object(&self, object: &Object, agent: &PresentedGpu, loader: Loader) -> Result<(), Refusal> {
        let (through_clr, tripped_by) = match loader {
            Loader::HipModule => (true, Breaks::HipModules),
            Loader::Hip | Loader::OpenCl => (true, Breaks::Hip),
            Loader::Hsa | Loader::OpenMp | Loader::Libgomp => (false, Breaks::Rocr),
        };
        // The file is parsed before anything in it is looked at. Whether damage gives an error or a crash is chance.
        if let Some(damage) = object.damage.as_ref().filter(|damage| damage.breaks >= tripped_by) {
            return Err(Cause::Damaged(damage.clone()).fails(Isa, (*damage == Damage::DEBUG_FILE).then_some(CRASH)));
        }
        let (target, processor) = self.read_isa(&object.header, through_clr)?;
        if through_clr && !object.has_metadata {
            // `dh_strip` takes the note along with the symbols.
            return Err(if object.stripped { Cause::Stripped } else { Cause::NoMetadata }.fails(Isa, None));
        }
        self.match_agent(&object.header, &target, processor, agent, through_clr)?;
        let (cause, status) = match object {
            Object { linked: false, .. } => (Cause::Unlinked, INVALID_CODE_OBJECT),
            Object { undefined: Some(name), .. } => (Cause::UndefinedSymbol { name: name.clone() }, VARIABLE_UNDEFINED),
            Object { stripped: true, .. } => (Cause::Stripped, INVALID_SYMBOL_NAME),
            _ => return self.fit_lds(object.launch_lds),
        };
        Err(cause.fails(Link, Some(status)))
    }

    fn fit_lds(&self, needed: u32) -> Result<(), Refusal> {
        let limit = self.real(self.gpu).lds.0 << 10;
        if needed > limit { Err(Cause::LdsTooLarge { needed, limit }.fails(Link, None)) } else { Ok(()) }
    }

    fn read_isa(&self, header: &Header, through_clr: bool) -> Result<(TargetId, &Processor), Refusal> {
        let invalid = |cause: Cause| cause.fails(Isa, Some(INVALID_CODE_OBJECT));
        let newer_than_we_know =
            |cause: Cause| if self.rules().targets.still_changing { cause.leaves_unknown(Isa) } else { invalid(cause) };
        let Header { is_64_bit, os_abi, abi_version, .. } = *header;
        if !is_64_bit || (os_abi != ELFOSABI_AMDGPU_HSA && header.legacy_isa.is_none()) {
            return Err(invalid(Cause::NotForRocm { os_abi, is_64_bit }));
        }
        let cause = Cause::VersionNotRead { version: header.version(), abi_version };
        let Some(version) = header.version() else {
            return Err(if abi_version == 0 { invalid(cause) } else { newer_than_we_know(cause) });
        };
        let readers =
            [&self.rules().rocr.code_objects].into_iter().chain(through_clr.then_some(&self.rules().hip.code_objects));
        if !readers
            .into_iter()
            .all(|versions| self.world.settle(versions.has(version.into()), Fact::CodeObjectVersionIsRead(version)))
        {
            return Err(invalid(cause));
        }

        let target = header.target(self.registry);
        let Some(processor) = self.registry.named(&target.processor) else {
            return Err(newer_than_we_know(Cause::MachUnknownToUs { mach: header.mach() }));
        };
        let lacks = |table| !self.lists(table, &processor.name);
        if lacks(Table::MachDecoding) {
            return Err(invalid(Cause::TargetUnknownToRelease { target }));
        }
        if lacks(Table::RocrIsas) || (through_clr && lacks(Table::HipIsas)) {
            return Err(Cause::TargetUnknownToRelease { target }.fails(Isa, Some(INVALID_ISA_NAME)));
        }
        if self.os == Os::Windows && !self.pal_takes(processor) {
            return Err(invalid(Cause::GenericNotOnWindows { generic: target.processor }));
        }
        let unregistered =
            target.named_features().find(|&(feature, _)| !self.registers(processor, feature, through_clr));
        match unregistered {
            Some((Feature::Xnack, false)) if processor.xnack && self.takes_xnack_off(through_clr) => {
                Ok((TargetId { xnack: None, ..target }, processor))
            }
            Some((feature, _)) => {
                Err(Cause::FeatureUnknownToRelease { target, feature }.fails(Isa, Some(INVALID_ISA_NAME)))
            }
            None => Ok((target, processor)),
        }
    }

    /// Whether the runtime has names for `processor` with this feature on and off.
    fn registers(&self, processor: &Processor, feature: Feature, through_clr: bool) -> bool {
        let inherited = || {
            self.rules().rocr.generics_inherit_sramecc
                && self.registry.members_of(&processor.name).any(|member| member.sramecc)
        };
        self.release.gives(processor, feature) || (feature == Feature::Sramecc && !through_clr && inherited())
    }

    fn takes_xnack_off(&self, through_clr: bool) -> bool {
        self.rules().rocr.xnack_off_code_loads_without_xnack
            && (!through_clr || self.world.assume(Fact::HipTakesXnackOffCode))
    }

    /// Processors must be equal: there is no forward or backward compatibility between them.
    fn match_agent(
        &self,
        header: &Header,
        code: &TargetId,
        processor: &Processor,
        agent: &PresentedGpu,
        through_clr: bool,
    ) -> Result<(), Refusal> {
        let refuse = |cause: Cause, step: StepKind| Err(cause.fails(step, Some(INCOMPATIBLE_ARGUMENTS)));
        let presented = self.registry.named(&agent.isa.processor);
        let isa = if processor.is_generic() {
            agent.generic.as_ref().filter(|generic| generic.processor == code.processor)
        } else {
            let same_version = || {
                presented.is_some_and(|gpu| gpu.version == processor.version)
                    && self.world.assume(Fact::SameVersionIsEnough)
            };
            let is_sibling = || {
                (!through_clr || self.rules().hip.takes_siblings)
                    && self.release.takes_sibling(&code.processor, &agent.isa.processor)
            };
            Some(&agent.isa).filter(|isa| isa.processor == code.processor || same_version() || is_sibling())
        };
        let Some(isa) = isa else { return refuse(Cause::OtherProcessor { code: code.clone() }, Match) };
        if let Some(feature) = code.clash_with(isa) {
            return refuse(Cause::FeatureDiffers { code: code.clone(), feature }, Match);
        }
        let (found, needed) = (header.generic_version(), presented.map_or(1, |gpu| gpu.generic_version));
        if processor.is_generic() && !self.lists(Table::GenericVersions, &processor.name) {
            return refuse(Cause::TargetUnknownToRelease { target: code.clone() }, Match);
        }
        if processor.is_generic() && found < needed {
            return refuse(Cause::GenericVersionTooOld { found, needed }, Match);
        }
        Ok(())
    }
}
