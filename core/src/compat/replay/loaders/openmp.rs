//! LLVM's OpenMP runtime. It compares each image's name with the GPU's, and only a GPU with a match becomes a device.

use super::Load;
use super::offloading::Numbered;
use crate::compat::replay::gates::CRASH;
use crate::compat::replay::{Cause, Devices, Instead, PresentedGpu, Refusal, Replay, Scenario};
use crate::compat::subject::{Content, GroupShape, Object, OpenMpProgram, Shape};
use crate::compat::{Loader, Outcome, StepKind};
use crate::mach::flags::ELFOSABI_AMDGPU_HSA;
use crate::registry::TargetId;
use crate::release::Libomptarget;

const MANDATORY: &str = "failure of target construct while offloading is mandatory";
const INCONSISTENT: &str = "not used consistently!";
const OUT_OF_RANGE: &str = "out of range";
const NOT_LOADED: &str = "Failure to load binary image";
const NOT_STARTED: &str = "Failure to init kernel";
const MEMORY_FAULT: &str = "memory access fault by GPU";

impl Scenario<'_> {
    /// Code that is in no program gets the newest.
    pub(crate) fn libomptarget(&self, group_shape: &GroupShape) -> &'static Libomptarget {
        let newest = || Libomptarget::known().next_back()?.version;
        Libomptarget::of(
            self.installed(Loader::OpenMp)
                .or_else(|| group_shape.openmp.map_or_else(newest, |program| program.runtime)),
        )
    }
}

impl Replay<'_> {
    /// The image that says most about our GPU, and how it fares.
    pub(super) fn through_openmp(&self, group_shape: &GroupShape, devices: &Result<Devices, Refusal>) -> (usize, Load) {
        let (runtime, program) = (self.libomptarget(group_shape), group_shape.openmp);
        let without_gpu = |refusal: Refusal, others: usize| {
            let has_requirements = program.and_then(|it| it.requirements).is_some_and(|it| it != Default::default());
            match others == 0 && has_requirements && runtime.stops_without_device {
                true => Refusal { status: Some(INCONSISTENT.to_owned()), instead: None, ..refusal },
                false => refusal,
            }
        };
        if let Err(refusal) = self.start_libomptarget(runtime, program) {
            return (0, refusal.into());
        }
        let devices = match devices {
            Ok(devices) => devices,
            Err(refusal) => {
                return (0, without_gpu(self.unlisted(refusal, MANDATORY), self.lists_another_gpu().into()).into());
            }
        };
        if runtime.needs_virtual_memory && !self.rules().rocr.has_virtual_memory {
            let refusal = Cause::OpenMpNeedsLaterRocr { runtime: runtime.version }.fails(StepKind::Device, None);
            return (0, self.left_out(refusal, 0, MANDATORY).into());
        }

        let (images, ours) = (&group_shape.shapes, &devices.agents[devices.ours]);
        let image_for =
            |agent: &PresentedGpu| images.iter().position(|image| self.match_image(image, agent, runtime).is_ok());
        let numbered = Numbered::of(devices, |agent| image_for(agent).is_some());
        let Some(image) = image_for(ours) else {
            let (image, refusal) = self.why_no_image(images, ours, runtime);
            return (image, without_gpu(self.left_out(refusal, numbered.count(), MANDATORY), numbered.count()).into());
        };
        let run =
            self.choose_device(numbered.count()).and_then(|()| self.run_image(&images[image], ours, runtime, program));
        // The code that reports a fault crashes on a GPU that is no device.
        let run = run.map_err(|refusal| match refusal.cause {
            Cause::SharedMemoryNeedsXnack if numbered.skips_one_before(ours) => refusal.saying(CRASH),
            _ => refusal,
        });
        (image, run.into())
    }

    fn start_libomptarget(&self, runtime: &Libomptarget, program: Option<OpenMpProgram>) -> Result<(), Refusal> {
        if let Some((linked, installed)) = program.and_then(|it| it.runtime).zip(self.installed(Loader::OpenMp))
            && linked != installed
        {
            return Err(Cause::LinksOtherOpenMp { linked, installed }.fails(StepKind::Start, None));
        }
        if let Some((compiler, first)) = program.and_then(|it| it.compiler).zip(runtime.crashes_from_clang)
            && compiler >= first
        {
            return Err(
                Cause::OpenMpOfOtherCompiler { compiler, runtime: runtime.version }.fails(StepKind::Start, Some(CRASH))
            );
        }
        self.allow_offload()
    }

    fn match_image(&self, image: &Shape, agent: &PresentedGpu, runtime: &Libomptarget) -> Result<(), Refusal> {
        let refuse = |cause: Cause| Err(cause.fails(StepKind::Entry, None));
        let Object { header, linked, .. } = match image {
            // Bitcode suits any GPU, whatever its label says.
            Shape::Input(_) | Shape::Bare(Content::Bitcode) => return Ok(()),
            Shape::Bare(Content::Object(object)) => object,
            Shape::Bare(other) => return self.pass_gates(other, agent, Loader::OpenMp),
            Shape::Bundle(_) | Shape::Kpack(_) => return refuse(Cause::BundleNotTaken),
            Shape::Elsewhere => return refuse(Cause::NoCode { offered: Vec::new() }),
        };
        let code = header.target(self.registry);
        let isas = || [&agent.isa].into_iter().chain(&agent.generic);
        let Some(isa) = isas().find(|isa| isa.processor == code.processor) else {
            return refuse(self.why_another_name(code, agent));
        };
        if !linked {
            return refuse(Cause::Unlinked);
        } else if header.os_abi != ELFOSABI_AMDGPU_HSA {
            return refuse(Cause::NotForRocm { os_abi: header.os_abi, is_64_bit: header.is_64_bit });
        } else if !header.version().is_some_and(|version| runtime.code_objects.contains(&version)) {
            return refuse(Cause::OpenMpRefusesVersion { version: header.version(), runtime: runtime.version });
        } else if runtime.newest_mach.is_some_and(|newest| header.mach() > newest) {
            return refuse(Cause::OpenMpLacksTarget { target: code.processor, runtime: runtime.version });
        } else if let Some(last) = isas().next_back().filter(|last| runtime.compares_last_isa && *last != isa) {
            return refuse(Cause::OpenMpSeesOnlyGeneric { generic: last.processor.clone(), runtime: runtime.version });
        }
        let differing = code.named_features().find(|&(feature, on)| isa.get(feature) != Some(on));
        differing.map_or(Ok(()), |(feature, _)| refuse(Cause::FeatureDiffers { code, feature }))
    }

    /// A generic that covers the GPU has its name only if ROCr lists it.
    fn why_another_name(&self, code: TargetId, agent: &PresentedGpu) -> Cause {
        let gpu = self.registry.named(&agent.isa.processor);
        match gpu.is_some_and(|gpu| gpu.generic.as_ref() == Some(&code.processor)) {
            true => Cause::TargetUnknownToRelease { target: code },
            false => Cause::OtherProcessor { code },
        }
    }

    /// The image that comes nearest, or else that none is for this GPU.
    fn why_no_image(&self, images: &[Shape], agent: &PresentedGpu, runtime: &Libomptarget) -> (usize, Refusal) {
        let refusals = images
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, self.match_image(it, agent, runtime).err()?)));
        let near = refusals.filter(|(_, refusal)| !matches!(refusal.cause, Cause::OtherProcessor { .. }));
        let nearest = near.min_by_key(|(_, refusal)| refusal.outcome == Outcome::Fails);
        nearest.unwrap_or_else(|| (0, self.absence(self.no_code_among(images), None)))
    }

    /// The number after the last device's is the CPU's.
    fn choose_device(&self, devices: usize) -> Result<(), Refusal> {
        let missing = Cause::NoDefaultDevice { devices };
        match self.default_device() {
            number if number < devices => Ok(()),
            number if number == devices => Err(missing.fails(StepKind::Device, None).with(Instead::Cpu)),
            _ => Err(missing.fails(StepKind::Device, Some(OUT_OF_RANGE))),
        }
    }

    fn run_image(
        &self,
        image: &Shape,
        agent: &PresentedGpu,
        runtime: &Libomptarget,
        program: Option<OpenMpProgram>,
    ) -> Result<(), Refusal> {
        if let Shape::Bare(content @ Content::Object(_)) = image {
            self.pass_gates(content, agent, Loader::OpenMp).map_err(|refusal| refusal.saying(NOT_LOADED))?;
        }
        let Some(OpenMpProgram { compiler, requirements, .. }) = program else { return Ok(()) };
        if let Some((compiler, (oldest, newest))) = compiler.zip(runtime.takes_clang)
            && (compiler > newest || (compiler < oldest && Libomptarget::of(Some(compiler)).version.is_some()))
        {
            return Err(Cause::OpenMpOfOtherCompiler { compiler, runtime: runtime.version }
                .fails(StepKind::Link, Some(NOT_STARTED)));
        }
        // The runtime does not check this. It hands the kernel the host's own addresses.
        if requirements.is_some_and(|it| it.shared_memory) && agent.isa.xnack != Some(true) {
            return Err(Cause::SharedMemoryNeedsXnack.fails(StepKind::Link, Some(MEMORY_FAULT)));
        }
        Ok(())
    }
}
