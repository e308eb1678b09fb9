//! The one change that most directly answers what is wrong.

use super::change::Change;
use super::openmp;
use super::rebuild::Rebuild;
use crate::compat::concerns::{Assessment, Concern};
use crate::compat::replay::{Cause, Scenario, Trial};
use crate::compat::subject::{Content, Shape};
use crate::compat::{Loader, Outcome};
use crate::machine::environment::{
    DEFAULT_DEVICE, DXG_DETECTION, FORCE_SPIRV, HIP_VISIBLE, KPACK_DISABLE, PRE_VEGA, ROCR_VISIBLE, TARGET_OFFLOAD,
};
use crate::registry::Feature;
use crate::release::{Compiler, Known, Libgomp};

pub(super) fn remedy<'a>(scenario: &Scenario<'a>, assessment: &Assessment<'_>) -> Option<Change<'a>> {
    let trial = assessment.judgement.typical_trial();
    match assessment.judgement.outcome {
        Outcome::Loads | Outcome::NoGpuCode => {
            for_concern(scenario, trial, assessment.concerns.iter().find(|concern| !concern.outlasts_fixes())?)
        }
        _ => for_refusal(scenario, trial),
    }
}

fn for_concern<'a>(scenario: &Scenario<'a>, trial: &Trial, concern: &Concern<'_>) -> Option<Change<'a>> {
    let unset_override = || trial.active_override(scenario).map(|(variable, _)| Change::Unset(variable.to_owned()));
    let rebuild = || Change::Rebuild(Rebuild::ForProcessor(scenario.real(scenario.gpu).name.clone()));
    match concern {
        Concern::UnsafeOverride { .. } | Concern::LibraryLacksGpu { .. } | Concern::AllStubs { .. } => unset_override(),
        Concern::WorkgroupTooLarge { .. } | Concern::ForeignCode { .. } | Concern::CompiledAtLoad { .. } => {
            Some(unset_override().unwrap_or_else(rebuild))
        }
        Concern::JitImage { .. } => Some(Change::Rebuild(Rebuild::WithoutJit)),
        Concern::FailingDefault { .. } => Some(Change::ShowOnly { variable: ROCR_VISIBLE, gpus: vec![scenario.gpu] }),
        Concern::LateLibrary { usable, .. } => Some(Change::ShowOnly { variable: HIP_VISIBLE, gpus: usable.clone() }),
        Concern::CompressedV1 { .. } => Some(Change::Rebuild(Rebuild::CompressedVersion(2))),
        Concern::NeedsOtherRelease(_) => Some(Change::Relink(scenario.release)),
        Concern::ComgrCache { .. } => Some(Change::NoComgrCache),
        Concern::NearestRelease
        | Concern::CompilerNotChecked { .. }
        | Concern::CatalogueNotRead { .. }
        | Concern::KernelFolderMoved { .. }
        | Concern::UnseenInstructions { .. }
        | Concern::UnseenKernels { .. }
        | Concern::FewCodeObjects { .. }
        | Concern::LibraryNotChecked(_)
        | Concern::LinuxBinary
        | Concern::NoWindowsRelease
        | Concern::DxgLibraryNotSeen
        | Concern::NoOpenClDriver
        | Concern::LoaderNotKnown { .. }
        | Concern::DllNotChecked { .. }
        | Concern::Link(_) => None,
    }
}

fn for_refusal<'a>(scenario: &Scenario<'a>, trial: &Trial) -> Option<Change<'a>> {
    let (group_shape, shape, load) = trial.decisive()?;
    let (loader, group_shape) = (trial.group_shapes[group_shape].loader, &scenario.group_shapes[group_shape]);
    let (shape, rules, real) = (&group_shape.shapes[shape], scenario.rules(), scenario.real(scenario.gpu));
    let overridden_by = trial.active_override(scenario).map(|(variable, _)| variable.to_owned());
    let rebuild = match &load.refusal.as_ref()?.cause {
        Cause::MalformedOverride { variable } | Cause::OverrideChangesMajor { variable, .. } => {
            return Some(Change::Unset(variable.clone()));
        }
        Cause::Hidden { variable } => return Some(Change::Unset((*variable).to_owned())),
        Cause::NeedsOtherHip { .. } => return Some(Change::Relink(scenario.release)),
        Cause::KernelFilesMissing { .. } | Cause::NoKernelFiles { was_there: true, .. } => {
            return Some(Change::Reinstall(scenario.release));
        }
        Cause::CompilerLacksGpu(_) => {
            let processor = trial.agent.as_ref()?.isa.processor.clone();
            return Some(Change::Triton {
                release: scenario.release,
                triton: Compiler::triton_for(&processor)?,
                processor,
                real: &scenario.registry.named(&real.name)?.name,
            });
        }
        Cause::OffloadDisabled => return Some(Change::Unset(TARGET_OFFLOAD.to_owned())),
        Cause::NoDefaultDevice { .. } => return Some(Change::Unset(DEFAULT_DEVICE.to_owned())),
        Cause::SharedMemoryNeedsXnack => return Some(Change::Xnack(true)),
        Cause::DxgNotSought => return Some(Change::TurnOn(DXG_DETECTION, "Have ROCr look for the driver of Windows.")),
        Cause::OpenClHidesGpu => {
            return Some(Change::TurnOn(PRE_VEGA, "Have OpenCL list a GPU that is older than Vega."));
        }
        Cause::RocrNotForWsl => return Some(Change::MoveRocr(scenario.shipped_rocr?.path)),
        Cause::LinksOtherOpenMp { linked, .. } => return Some(Change::Runtime(loader, *linked)),
        Cause::OpenMpOfOtherCompiler { compiler, .. } => return Some(openmp::matching_runtime(loader, *compiler)),
        Cause::RequirementNotMet { .. } => return openmp::later_libgomp(scenario, group_shape, |it| it.shared_memory),
        Cause::LibgompLacksGpu { .. } => {
            let gpu = &trial.agent.as_ref()?.isa.processor;
            let is_built_for_it = shape
                .targets(scenario.registry)
                .iter()
                .any(|it| it.processor == *gpu || Some(&it.processor) == real.generic.as_ref());
            let compiler_has_it = group_shape.openmp.is_none_or(|it| Libgomp::of(it.compiler).may_have(gpu));
            return match is_built_for_it || compiler_has_it {
                true => openmp::later_libgomp(scenario, group_shape, |it| it.may_have(gpu)),
                false => openmp::for_processor(gpu, group_shape),
            };
        }
        Cause::OpenMpLacksTarget { target, .. } if loader == Loader::Libgomp => {
            return openmp::later_libgomp(scenario, group_shape, |it| it.may_have(target));
        }
        Cause::OpenMpSeesOnlyGeneric { .. } | Cause::OpenMpLacksTarget { .. } => {
            return openmp::later_llvm(scenario, group_shape);
        }
        Cause::OpenMpRefusesVersion { .. }
            if shape.targets(scenario.registry).iter().all(|it| it.processor != real.name) =>
        {
            return openmp::later_llvm(scenario, group_shape);
        }
        Cause::OpenMpRefusesVersion { .. } => Rebuild::CodeObjectVersion(5),
        Cause::KpackDisabled => return Some(Change::Unset(KPACK_DISABLE.to_owned())),
        Cause::SpirvForced => return Some(Change::Unset(FORCE_SPIRV.to_owned())),
        Cause::OtherGpuCrashesHip { .. } if !loader.is_hip() => {
            return Some(Change::ShowOnly { variable: ROCR_VISIBLE, gpus: vec![scenario.gpu] });
        }
        Cause::SpoiledBy { usable, .. }
        | Cause::OtherGpuCrashesHip { usable, .. }
        | Cause::GetsOtherGpusCode { usable, .. } => {
            return Some(Change::ShowOnly { variable: HIP_VISIBLE, gpus: usable.clone() });
        }
        Cause::EntryWentToOtherGpu | Cause::TooManyKindsOfGpu => {
            return Some(Change::ShowOnly { variable: HIP_VISIBLE, gpus: vec![trial.agent.as_ref()?.ordinal] });
        }
        // HSA_ENABLE_SRAMECC is not offered: it changes what the runtime reports, and not the memory.
        Cause::FeatureDiffers { code, feature: Feature::Xnack } if trial.agent.as_ref()?.isa.xnack.is_some() => {
            return Some(Change::Xnack(code.xnack?));
        }
        Cause::NoCode { .. } | Cause::OtherProcessor { .. } | Cause::NoKernelFiles { .. }
            if overridden_by.is_some() =>
        {
            return overridden_by.map(Change::Unset);
        }
        Cause::NoCode { .. }
        | Cause::OtherProcessor { .. }
        | Cause::NoKernelFiles { .. }
        | Cause::GenericNotSought { .. }
        | Cause::GenericNotOnWindows { .. }
        | Cause::TargetUnknownToRelease { .. } => return openmp::for_processor(&real.name, group_shape),
        // GCC chooses the version by the target.
        Cause::VersionNotRead { .. } if loader == Loader::Libgomp => {
            return openmp::for_processor(&real.name, group_shape);
        }
        Cause::VersionNotRead { .. } => {
            let versions = if loader.goes_through_clr() { &rules.hip.code_objects } else { &rules.rocr.code_objects };
            Rebuild::CodeObjectVersion(u8::try_from(*versions.yes.last()?).ok()?)
        }
        Cause::CompressionNotRead { .. } if rules.hip.compressed_bundles.has(2) == Known::Yes => {
            Rebuild::CompressedVersion(2)
        }
        Cause::CompressionNotRead { .. } | Cause::CompressedBundleTooLarge => Rebuild::Uncompressed,
        Cause::ArchiveLacksCode { archive, hidden: Some(_), .. } => Rebuild::RemoveArchive(archive.clone()),
        Cause::Stripped => Rebuild::Unstripped,
        Cause::Unlinked if matches!(shape, Shape::Bare(_)) => Rebuild::Link,
        Cause::NotMachineCode if shape.content(load.entry) == Some(&Content::Bitcode) => {
            Rebuild::WithoutRelocatableCode
        }
        Cause::BundleNotTaken => {
            let as_module = Scenario { loader: Some(Loader::HipModule), ..scenario.clone() }.judge();
            let (Shape::Bundle(bundle), Some((.., load))) = (shape, as_module.typical_trial().decisive()) else {
                return None;
            };
            let id = load.entry.and_then(|entry| bundle.entries.get(entry))?.id.clone();
            Rebuild::Unbundle { id, gpu: scenario.host[scenario.gpu].target.clone() }
        }
        // No one change mends these, though another release or an override may.
        Cause::NoBuildForRelease { .. }
        | Cause::ForOtherSystem { .. }
        | Cause::GpuUnknownToPlatform
        | Cause::OldGpuStopsRuntime { .. }
        | Cause::GpuUnknownToRocr { .. }
        | Cause::GpuUnknownToHip { .. }
        | Cause::TableTooLong
        | Cause::LabelNotUnderstood { .. }
        | Cause::GenericSoughtWithSramecc { .. }
        | Cause::SpirvNotSought
        | Cause::SpirvNotTranslated
        | Cause::KpackNotRead
        | Cause::ArchiveMissing { .. }
        | Cause::ArchiveLacksCode { .. }
        | Cause::LdsTooLarge { .. }
        | Cause::CompilerNeedsLaterHip(_)
        | Cause::OpenMpNeedsLaterRocr { .. }
        | Cause::AwaitsLinking
        | Cause::Unread
        | Cause::Truncated
        | Cause::Damaged(_)
        | Cause::NotMachineCode
        | Cause::NotForRocm { .. }
        | Cause::MachUnknownToUs { .. }
        | Cause::FeatureUnknownToRelease { .. }
        | Cause::NoMetadata
        | Cause::GenericVersionTooOld { .. }
        | Cause::FeatureDiffers { .. }
        | Cause::Unlinked
        | Cause::UndefinedSymbol { .. }
        | Cause::VariableNotReplayed { .. } => return None,
    };
    Some(Change::Rebuild(rebuild))
}
