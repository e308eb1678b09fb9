//! GCC's libgomp. A program has one image, and every GPU that the plugin knows is a device, whether that suits it or not.

use super::Load;
use super::offloading::Numbered;
use crate::compat::replay::gates::{CRASH, INVALID_ISA_NAME};
use crate::compat::replay::{Cause, Devices, Instead, PresentedGpu, Refusal, Replay, Scenario};
use crate::compat::subject::{Content, GroupShape, OpenMpProgram, Shape};
use crate::compat::{Loader, StepKind};
use crate::inventory::Requirements;
use crate::machine::environment::XNACK;
use crate::release::{Libgomp, OffloadFormats};

const MANDATORY: &str = "OMP_TARGET_OFFLOAD is set to MANDATORY";
const TOO_OLD: &str = "Library too old for offload";
const OTHER_FORMAT: &str = "Offload data incompatible with GCN plugin";
const UNKNOWN_ISA: &str = "Unsupported ISA in GCN code object";
const UNKNOWN_GENERIC: &str = "Unsupported generic ISA";

impl Scenario<'_> {
    /// Code that is in no program gets the newest.
    pub(crate) fn libgomp(&self, group_shape: &GroupShape) -> &'static Libgomp {
        let newest = || Libgomp::known().next_back()?.version;
        Libgomp::of(
            self.installed(Loader::Libgomp)
                .or_else(|| group_shape.openmp.map_or_else(newest, |program| program.runtime)),
        )
    }

    /// The mode that a program's start-up code asks for, if the user has asked for none.
    pub(crate) fn xnack_set_by_program(&self) -> Option<bool> {
        let wish = |group_shape: &GroupShape| {
            let program = group_shape.openmp.filter(|_| group_shape.loader == Loader::Libgomp)?;
            Libgomp::of(program.compiler).sets_xnack.then_some(())?;
            let built_for = group_shape.shapes.first()?.targets(self.registry).pop()?.xnack;
            built_for.or(program.requirements?.shared_memory.then_some(true))
        };
        self.group_shapes.iter().find_map(wish).filter(|_| self.env.get(XNACK).is_none_or(str::is_empty))
    }
}

impl Replay<'_> {
    /// The image that says most about our GPU, and how it fares.
    pub(super) fn through_libgomp(
        &self,
        group_shape: &GroupShape,
        devices: &Result<Devices, Refusal>,
    ) -> (usize, Load) {
        let (runtime, program) = (self.libgomp(group_shape), group_shape.openmp);
        let started = start(runtime, program).and_then(|()| self.allow_offload());
        let devices = started.and_then(|()| devices.as_ref().map_err(|refusal| self.unlisted(refusal, MANDATORY)));
        let (devices, default) = match devices.and_then(|it| Ok((it, self.default_agent(it, runtime, program)?))) {
            Ok(found) => found,
            Err(refusal) => return (0, refusal.into()),
        };

        // Only loose code objects can be several, and then the program is taken to have the right one.
        let on = |agent| {
            let tried =
                group_shape.shapes.iter().map(|image| self.load_image(image, agent, runtime, program)).enumerate();
            tried.min_by_key(|(_, result)| result.is_err()).unwrap_or((0, Ok(())))
        };
        let (image, result) = on(&devices.agents[devices.ours]);
        let failing_default = (result.is_ok() && on(default).1.is_err()).then_some(default.gpu);
        (image, Load { failing_default, ..result.into() })
    }

    /// The GPU that a region goes to unless the program names one. The error is why ours is no device, or none is used.
    fn default_agent<'d>(
        &self,
        devices: &'d Devices,
        runtime: &Libgomp,
        program: Option<OpenMpProgram>,
    ) -> Result<&'d PresentedGpu, Refusal> {
        let is_kept = |agent: &PresentedGpu| !runtime.skips_unknown_gpus || runtime.may_have(&agent.isa.processor);
        let (numbered, ours) = (Numbered::of(devices, is_kept), &devices.agents[devices.ours]);
        // A requirement is met on all of the GPUs or on none.
        let requirements = program.and_then(|program| program.requirements).unwrap_or_default();
        let unmet = |directive| Cause::RequirementNotMet { directive, runtime: runtime.version };
        let obstacle = match requirements {
            Requirements { shared_memory: true, .. } if !runtime.shared_memory => Some(unmet("unified_shared_memory")),
            Requirements { unified_address: true, .. } if !runtime.unified_address => Some(unmet("unified_address")),
            Requirements { shared_memory: true, .. } if ours.isa.xnack != Some(true) => {
                Some(Cause::SharedMemoryNeedsXnack)
            }
            _ => None,
        };
        if !is_kept(ours) {
            let refusal = Cause::LibgompLacksGpu { runtime: runtime.version }.fails(StepKind::Device, None);
            return Err(self.left_out(refusal, if obstacle.is_some() { 0 } else { numbered.count() }, MANDATORY));
        }
        if let Some(cause) = obstacle {
            return Err(self.left_out(cause.fails(StepKind::Device, None), 0, MANDATORY));
        }
        numbered.get(self.default_device()).ok_or_else(|| {
            let missing = Cause::NoDefaultDevice { devices: numbered.count() };
            // The number after the last device's is the CPU's own.
            match self.offload_is_mandatory() && self.default_device() > numbered.count() {
                true => missing.fails(StepKind::Device, Some(MANDATORY)),
                false => missing.fails(StepKind::Device, None).with(Instead::Cpu),
            }
        })
    }

    fn load_image(
        &self,
        image: &Shape,
        agent: &PresentedGpu,
        runtime: &Libgomp,
        program: Option<OpenMpProgram>,
    ) -> Result<(), Refusal> {
        if let Some((compiler, built, own)) = formats(runtime, program)
            && built.plugin != own.plugin
        {
            let cause = Cause::OpenMpOfOtherCompiler { compiler, runtime: runtime.version };
            return Err(cause.fails(StepKind::Entry, Some(OTHER_FORMAT)));
        }
        let content = match image {
            Shape::Bare(content) => content,
            Shape::Input(_) | Shape::Elsewhere => &Content::Other,
            Shape::Bundle(_) | Shape::Kpack(_) => return Err(Cause::BundleNotTaken.fails(StepKind::Entry, None)),
        };
        let Some(code) = content.object().map(|object| object.header.target(self.registry)) else {
            return self
                .pass_gates(content, agent, Loader::Libgomp)
                .map_err(|refusal| Refusal { status: None, ..refusal });
        };
        let (gpu, is_generic) = (&agent.isa.processor, code.processor.ends_with("-generic"));
        let other_isa = runtime
            .other_isa
            .as_ref()
            .map(|verb| format!("GCN code object ISA '{}' {verb} GPU ISA '{gpu}'", code.processor));
        // A plugin that has generics leaves all that it does not know to ROCr.
        let has_generics = runtime.may_have("gfx9-generic");
        if !has_generics && !runtime.may_have(&code.processor) {
            let cause = Cause::OpenMpLacksTarget { target: code.processor, runtime: runtime.version };
            return Err(cause.fails(StepKind::Isa, Some(UNKNOWN_ISA)));
        } else if !runtime.may_have(gpu) {
            return Err(Cause::LibgompLacksGpu { runtime: runtime.version }.fails(StepKind::Match, Some(CRASH)));
        } else if !is_generic && code.processor != *gpu {
            return Err(Cause::OtherProcessor { code }.fails(StepKind::Match, other_isa.as_deref()));
        }

        self.pass_gates(content, agent, Loader::Libgomp).map_err(|refusal| {
            let is_for_it =
                self.registry.named(gpu).is_some_and(|it| !is_generic || it.generic.as_ref() == Some(&code.processor));
            let status = match refusal.status.as_deref() {
                Some(INVALID_ISA_NAME) if is_generic => Some(UNKNOWN_GENERIC.to_owned()),
                _ if is_for_it => runtime.other_features.clone(),
                _ => other_isa,
            };
            Refusal { status, ..refusal }
        })
    }
}

/// The program registers its image before `main`.
fn start(runtime: &Libgomp, program: Option<OpenMpProgram>) -> Result<(), Refusal> {
    let too_old = |compiler, status| {
        Err(Cause::OpenMpOfOtherCompiler { compiler, runtime: runtime.version }.fails(StepKind::Start, status))
    };
    let oldest = program.and_then(|program| program.oldest_libgomp);
    match (formats(runtime, program), oldest.zip(runtime.version)) {
        (_, Some((oldest, version))) if version < oldest => {
            too_old(program.and_then(|it| it.compiler).unwrap_or(oldest), None)
        }
        (Some((compiler, built, own)), _) if built.library > own.library => too_old(compiler, Some(TOO_OLD)),
        _ => Ok(()),
    }
}

/// The program's GCC, the formats that it writes, and those that the runtime reads.
fn formats(runtime: &Libgomp, program: Option<OpenMpProgram>) -> Option<(u32, OffloadFormats, OffloadFormats)> {
    let compiler = program?.compiler?;
    Some((compiler, Libgomp::of(Some(compiler)).formats?, runtime.formats?))
}
