//! Why a load is refused, in words. Both matches name every cause, so a new one does not compile until it has its own.

use std::collections::BTreeSet;

use words::{clipped, count, list, number, sentence, short_list};

use super::wording::{Wording, comes_with, releases_where};
use crate::compat::replay::Cause;
use crate::compat::{Code, Loader, Note};
use crate::inventory::{Breaks, Damage};
use crate::mach::flags::{ELFOSABI_AMDGPU_MESA3D, ELFOSABI_AMDGPU_PAL};
use crate::machine::Os;
use crate::machine::environment::{DEFAULT_DEVICE, DXG_DETECTION, FORCE_SPIRV, KPACK_DISABLE, TARGET_OFFLOAD, XNACK};
use crate::registry::{Feature, TargetId};
use crate::release::{Known, Rules, Versions};

/// Enough to name every target of most libraries.
const TARGETS_LISTED: usize = 12;

impl Wording<'_> {
    /// Gives a cause its code and its facts.
    pub(super) fn cause(&self, cause: &Cause, loader: Loader) -> Note {
        let note = |code| Note::new(code, sentence(&self.clause(cause, loader)));
        match cause {
            Cause::ForOtherSystem { system: Os::Windows } => note(Code::WindowsBinary),
            Cause::ForOtherSystem { .. } => note(Code::LinuxBinary),
            Cause::LinksOtherOpenMp { .. }
            | Cause::OpenMpOfOtherCompiler { .. }
            | Cause::OpenMpNeedsLaterRocr { .. }
            | Cause::OpenMpSeesOnlyGeneric { .. }
            | Cause::OpenMpLacksTarget { .. } => note(Code::OpenMpVersion),
            Cause::NeedsOtherHip { soname } => note(Code::NeedsOtherHip).with_libraries([self.hip_library(*soname)]),
            Cause::NoBuildForRelease { .. } => note(Code::NoBuildForRelease),
            Cause::MalformedOverride { variable } => note(Code::MalformedOverride).with_variable(variable),
            Cause::OverrideChangesMajor { variable, gpu } => {
                note(Code::OverrideChangesMajor).with_variable(variable).with_device(*gpu)
            }
            Cause::OldGpuStopsRuntime { gpu } => note(Code::GpuTooOld).with_device(*gpu),
            Cause::GpuUnknownToRocr { .. } => note(Code::GpuUnknownToRuntime),
            Cause::GpuUnknownToHip { .. } => note(Code::GpuUnknownToHip),
            Cause::Hidden { variable } => note(Code::GpuHidden).with_variable(variable),
            Cause::OtherGpuCrashesHip { gpu, .. }
            | Cause::GetsOtherGpusCode { gpu, .. }
            | Cause::SpoiledBy { gpu, .. } => note(Code::SpoiledByOtherGpu).with_device(*gpu),
            Cause::TooManyKindsOfGpu => note(Code::SpoiledByOtherGpu),
            Cause::GpuUnknownToPlatform => note(Code::GpuUnknownToPlatform),
            Cause::RocrNotForWsl => note(Code::WslRuntime),
            Cause::DxgNotSought => note(Code::WslRuntime).with_variable(DXG_DETECTION),
            Cause::OpenClHidesGpu | Cause::LibgompLacksGpu { .. } => note(Code::GpuPassedOver),
            Cause::OffloadDisabled => note(Code::OffloadDisabled).with_variable(TARGET_OFFLOAD),
            Cause::NoDefaultDevice { .. } => note(Code::OffloadDisabled).with_variable(DEFAULT_DEVICE),
            Cause::RequirementNotMet { .. } => note(Code::RequirementNotMet),
            Cause::SharedMemoryNeedsXnack => note(Code::RequirementNotMet).with_variable(XNACK),

            Cause::BundleNotTaken => note(Code::BundleGivenToHsa),
            Cause::CompressionNotRead { .. } => note(Code::CompressionNotRead),
            Cause::CompressedBundleTooLarge => note(Code::BundleTooLarge),
            Cause::TableTooLong => note(Code::BundleTableTooLong),
            Cause::NoCode { offered } => note(Code::NoCodeForGpu).with_targets(offered),
            Cause::LabelNotUnderstood { .. } => note(Code::LabelNotUnderstood),
            Cause::GenericNotSought { generic } | Cause::GenericSoughtWithSramecc { generic } => {
                note(Code::GenericNotChosen).with_targets([&TargetId::plain(generic)])
            }
            Cause::EntryWentToOtherGpu => note(Code::EntryWentToOtherGpu),
            Cause::SpirvNotSought | Cause::SpirvNotTranslated => note(Code::SpirvNotSupported),
            Cause::SpirvForced => note(Code::SpirvForced).with_variable(FORCE_SPIRV),
            Cause::KpackNotRead => note(Code::KpackNotRead),
            Cause::KpackDisabled => note(Code::KpackNotRead).with_variable(KPACK_DISABLE),
            Cause::ArchiveMissing { wanted, offered } => {
                note(Code::CodeElsewhere).with_targets(offered).with_libraries([wanted])
            }
            Cause::ArchiveLacksCode { archive, .. } => note(Code::ArchiveLacksCode).with_libraries([archive]),
            Cause::NoKernelFiles { catalogued, .. } => {
                note(Code::NoKernelFiles).with_targets(&plain_targets(catalogued))
            }
            Cause::KernelFilesMissing { files } => note(Code::KernelFilesMissing).with_libraries(files),
            Cause::CompilerLacksGpu(_) => note(Code::CompilerLacksGpu),
            Cause::CompilerNeedsLaterHip(_) => note(Code::NeedsOtherHip),
            Cause::AwaitsLinking => note(Code::LinkerInput),

            Cause::Unread => note(Code::Unread),
            Cause::Truncated => note(Code::Truncated),
            Cause::Damaged(damage) if *damage == Damage::DEBUG_FILE => note(Code::DebugFile),
            Cause::Damaged(_) => note(Code::Damaged),
            Cause::NotMachineCode => note(Code::NotMachineCode),
            Cause::NotForRocm { .. } => note(Code::NotForRocm),
            Cause::VersionNotRead { .. } | Cause::OpenMpRefusesVersion { .. } => note(Code::CodeObjectVersion),
            Cause::MachUnknownToUs { .. } => note(Code::UnknownMach),
            Cause::TargetUnknownToRelease { target } => note(Code::TargetUnknownToRuntime).with_targets([target]),
            Cause::GenericNotOnWindows { generic } => {
                note(Code::TargetUnknownToRuntime).with_targets([&TargetId::plain(generic)])
            }
            Cause::NoMetadata => note(Code::NoMetadata),

            Cause::OtherProcessor { code } => note(Code::NoCodeForGpu).with_targets([code]),
            Cause::GenericVersionTooOld { .. } => note(Code::GenericVersion),
            Cause::FeatureUnknownToRelease { target: code, feature } | Cause::FeatureDiffers { code, feature } => {
                match feature {
                    Feature::Sramecc => note(Code::SrameccMismatch).with_targets([code]),
                    Feature::Xnack => note(Code::XnackMismatch).with_targets([code]),
                }
            }

            Cause::Unlinked => note(Code::NotLinked),
            Cause::UndefinedSymbol { name } => note(Code::UndefinedSymbol).with_symbol(name),
            Cause::Stripped => note(Code::Stripped),
            Cause::LdsTooLarge { .. } => note(Code::LdsTooLarge),
            Cause::VariableNotReplayed { variable } => note(Code::VariableNotReplayed).with_variable(variable),
        }
    }

    /// With no capital and no full stop. The arms follow the loader's steps.
    fn clause(&self, cause: &Cause, loader: Loader) -> String {
        let (rocm, processor, real) = (self.rocm(), self.processor(), self.real());
        match cause {
            Cause::ForOtherSystem { system } => {
                format!("it is built for {}, and does not run {}", system.title(), self.scenario.os.place())
            }
            Cause::LinksOtherOpenMp { linked, installed } => {
                format!(
                    "it links libomptarget.so.{linked}.1, and LLVM {installed} has only libomptarget.so.{installed}.1"
                )
            }
            Cause::OpenMpOfOtherCompiler { compiler, runtime } => {
                let (runtime, compiler) = (loader.with_version(*runtime), loader.compiler(*compiler));
                format!("it was built by {compiler}, and {runtime} cannot run that version's programs")
            }
            Cause::NeedsOtherHip { soname } => {
                let having = comes_with(self.releases, |release| release.rules.hip.soname == *soname);
                format!("it links {}, which {rocm} does not have{having}", self.hip_library(*soname))
            }
            Cause::NoBuildForRelease { builds } => {
                format!("there is no build for {rocm}, only for {}", list(builds, "and"))
            }

            Cause::MalformedOverride { variable } => format!(
                "{} stops the runtime from starting: \
                 the value must be three decimal numbers, such as 10.3.0, or 9.0.10 for gfx90a",
                self.assignment(variable)
            ),
            Cause::OverrideChangesMajor { variable, gpu } => {
                let (assignment, gpu) = (self.assignment(variable), self.device(*gpu));
                format!("{assignment} would move {gpu} to another generation, and {rocm} refuses to start with that")
            }
            Cause::OldGpuStopsRuntime { gpu } if *gpu == self.scenario.gpu => format!(
                "{rocm} cannot start on {real}: \
                 from 7.0 on, ROCr refuses the queues of gfx7 and gfx8 GPUs (inferred from source){}",
                if loader == Loader::OpenCl { ". Mesa's OpenCL, Rusticl, is another way" } else { "" }
            ),
            Cause::OldGpuStopsRuntime { gpu } => format!(
                "{rocm} cannot start on a host that has {}, even hidden: ROCr refuses its queues (inferred from source)",
                self.device(*gpu)
            ),
            Cause::GpuUnknownToRocr { presented } => {
                format!("{rocm} does not know {}, and silently leaves the GPU out", self.presented(presented))
            }
            Cause::GpuUnknownToHip { presented } => {
                let presented = self.presented(presented);
                format!(
                    "in {rocm}, rocminfo lists {presented}, but {} does not know it and drops the device",
                    loader.title()
                )
            }
            Cause::OtherGpuCrashesHip { gpu, .. } => {
                format!(
                    "{} does not know {}, and in {rocm} that crashes it for every GPU",
                    loader.title(),
                    self.device(*gpu)
                )
            }
            Cause::Hidden { variable } => format!("{} hides this GPU", self.assignment(variable)),
            Cause::GpuUnknownToPlatform => self.gpu_unknown_to_platform(),
            Cause::RocrNotForWsl => self.rocr_not_for_wsl(),
            Cause::DxgNotSought => match self.scenario.env.get(DXG_DETECTION) {
                Some(_) => {
                    format!("{} keeps ROCr from looking for the driver of Windows", self.assignment(DXG_DETECTION))
                }
                None => format!("under WSL, {rocm} looks for the driver of Windows only if {DXG_DETECTION} is 1"),
            },
            Cause::OpenClHidesGpu => self.opencl_hides_gpu(),
            Cause::OffloadDisabled => format!("{} turns offloading off", self.assignment(TARGET_OFFLOAD)),
            Cause::NoDefaultDevice { devices } => format!(
                "{} names no GPU: OpenMP has {} here, counted from 0",
                self.assignment(DEFAULT_DEVICE),
                count(*devices, "device")
            ),
            Cause::LibgompLacksGpu { runtime } => self.libgomp_lacks_gpu(*runtime),
            Cause::RequirementNotMet { directive, runtime } => {
                format!("it requires {directive}, which {} cannot give on an AMD GPU", loader.with_version(*runtime))
            }
            Cause::SharedMemoryNeedsXnack => self.shared_memory_needs_xnack(loader),

            Cause::BundleNotTaken => {
                let taker = if loader == Loader::Hsa { "HSA" } else { loader.title() };
                format!("this is a bundle, and {taker} takes only the code object inside. HIP unpacks bundles itself")
            }
            Cause::OpenMpNeedsLaterRocr { runtime } => {
                format!(
                    "{} finds no GPU with {rocm}, whose ROCr lacks functions that it needs",
                    loader.with_version(*runtime)
                )
            }
            Cause::OpenMpSeesOnlyGeneric { generic, runtime } => format!(
                "the code for {processor} is there, but {} compares it only with the last ISA that ROCr lists, \
                 and in {rocm} that is {generic}",
                loader.with_version(*runtime)
            ),
            Cause::OpenMpRefusesVersion { version, runtime } => {
                let version = version.map_or("of an unknown version".to_owned(), |it| format!("version {it}"));
                format!("this is code object {version}, which {} passes over", loader.with_version(*runtime))
            }
            Cause::OpenMpLacksTarget { target, runtime } => {
                format!("the code is for {target}, which {} does not know", loader.with_version(*runtime))
            }
            Cause::CompressionNotRead { version } => {
                let reading = releases_where(self.releases, |it| it.rules.hip.compressed_bundles.yes.contains(version));
                format!("{rocm} cannot unpack a compressed bundle of version {version}; that needs ROCm {reading}")
            }
            Cause::CompressedBundleTooLarge => {
                "the compressed bundle is over 4 GiB, and HIP reads its size as 32 bits".into()
            }
            Cause::TableTooLong => {
                "the bundle's table of entries is longer than the 4,096 bytes that HIP reads of it".into()
            }
            Cause::NoCode { offered } => self.no_code(offered),
            Cause::LabelNotUnderstood { id } => {
                let label = clipped(id, 80);
                format!("the code for {processor} is there, but {rocm} does not understand its label, {label}")
            }
            Cause::GenericNotSought { generic } => format!(
                "{generic} code is there and covers {processor}, \
                 but in {rocm} HIP does not look for it"
            ),
            Cause::GenericSoughtWithSramecc { generic } => format!(
                "{generic} code is there and covers {processor}, but in {rocm} HIP asks for it with a sramecc setting, \
                 which {generic} cannot have, and so misses it"
            ),
            Cause::EntryWentToOtherGpu => "the one entry that suits this GPU goes to another kind of GPU in the host, \
                 and comgr serves an entry only once"
                .into(),
            Cause::TooManyKindsOfGpu => format!("HIP in {rocm} crashes when three different kinds of GPU are visible"),
            Cause::SpirvNotSought => format!(
                "there is no machine code for {processor}, and {rocm} does not look for SPIR-V in a bundle like this"
            ),
            Cause::SpirvNotTranslated => {
                format!("there is only SPIR-V for {processor}, and {rocm} is built without the translator for it")
            }
            Cause::SpirvForced => {
                format!("{} makes HIP ignore machine code, and there is no SPIR-V", self.assignment(FORCE_SPIRV))
            }
            Cause::SpoiledBy { gpu, .. } => format!(
                "the code for {processor} is there, but there is none for {}, \
                 and in {rocm} that makes it fail on this GPU too",
                self.device(*gpu)
            ),
            Cause::KpackNotRead => {
                let reading = releases_where(self.releases, |release| release.rules.hip.reads_kpack);
                format!("the GPU code is kept in kpack archives, which {rocm} cannot read; that needs ROCm {reading}")
            }
            Cause::KpackDisabled => {
                let assignment = self.assignment(KPACK_DISABLE);
                format!("the GPU code is kept in kpack archives, and {assignment} stops HIP from reading them")
            }
            Cause::GetsOtherGpusCode { gpu, .. } => {
                let gpu = self.device(*gpu);
                format!("{rocm} takes one code object from the kpack archives, for {gpu}, and gives it to every GPU")
            }
            Cause::ArchiveMissing { wanted, offered } => self.archive_missing(wanted, offered),
            Cause::ArchiveLacksCode { archive, key, hidden } => {
                let other = hidden.as_ref().map(|other| format!(". {other} has it, but {rocm} does not try that"));
                format!("the loader chooses {archive}, which lacks {}{}", clipped(key, 100), other.unwrap_or_default())
            }
            Cause::NoKernelFiles { was_there: true, .. } => {
                format!(
                    "the kernels for {processor} are there, but not their catalogue, TensileLibrary_lazy_{processor}.dat"
                )
            }
            Cause::NoKernelFiles { catalogued, .. } => {
                let others = Some(target_list(&plain_targets(catalogued))).filter(|others| !others.is_empty());
                let others = others.map(|others| format!(", only for {others}")).unwrap_or_default();
                format!("the library has no kernel files for {processor} (TensileLibrary_lazy_{processor}.dat){others}")
            }
            Cause::KernelFilesMissing { files } => format!(
                "the catalogue for {processor} needs {} that the folder lacks: {}. A call that uses one fails",
                count(files.len(), "file"),
                short_list(files, 2)
            ),
            Cause::CompilerLacksGpu(compiler) => {
                format!("{} refuses {processor} as an unsupported target", compiler.title())
            }
            Cause::CompilerNeedsLaterHip(compiler) => {
                let suitable = releases_where(self.releases, |release| compiler.works_with(release));
                format!("{} refuses the HIP of {rocm}; it needs ROCm {suitable}", compiler.title())
            }
            Cause::AwaitsLinking => format!(
                "the code for {processor} is input to a compiler or linker, \
                 so whether it loads depends on the program that is built from it"
            ),

            Cause::Unread => "the code that this GPU would get could not be read".into(),
            Cause::Truncated => "the code object is cut short. Download or copy the file again".into(),
            Cause::Damaged(damage) => damaged(damage),
            Cause::NotMachineCode => {
                format!("the entry for {processor} holds no machine code: it has yet to be compiled and linked")
            }
            Cause::NotForRocm { os_abi, is_64_bit } => not_for_rocm(*os_abi, *is_64_bit),
            Cause::VersionNotRead { version: Some(version), .. } => self.version_not_read(*version, loader),
            Cause::VersionNotRead { version: None, abi_version: 0 } => {
                "the code object has no note that gives its version".into()
            }
            Cause::VersionNotRead { version: None, abi_version } => {
                let version = u32::from(*abi_version) + 2;
                format!("this would be code object version {version}, which is newer than any that gfxfit knows")
            }
            Cause::MachUnknownToUs { mach } => {
                format!("the code is for a processor unknown to gfxfit, with mach value {mach:#04x} ({mach})")
            }
            Cause::TargetUnknownToRelease { target: TargetId { processor: name, .. } } => {
                let mach = self.scenario.registry.named(name).map_or(0, |processor| processor.mach);
                format!("the file is valid, but {rocm} does not know its target, {name} (mach {mach:#04x})")
            }
            Cause::FeatureUnknownToRelease { target, feature } => {
                format!("the code is built for {target}, but {}", self.without_feature(&target.processor, *feature))
            }
            Cause::GenericNotOnWindows { generic } => {
                let taking = releases_where(self.releases, |it| it.rules.windows.generics.has(generic) == Known::Yes);
                let later = if taking.is_empty() { taking } else { format!("; that needs ROCm {taking}") };
                format!("the code is for {generic}, which {rocm} does not load on Windows{later}")
            }
            Cause::NoMetadata => "the code object has no metadata note, which HIP needs and HSA does not".into(),

            Cause::OtherProcessor { code } => self.no_code(std::slice::from_ref(code)),
            Cause::GenericVersionTooOld { found, needed } => format!(
                "the code has generic version {found}, and {processor} needs at least {needed}. \
                 Only code object v6 has that field"
            ),
            Cause::FeatureDiffers { code, feature } => match self.agent.and_then(|agent| agent.isa.get(*feature)) {
                Some(on) => format!("the code is built for {code}, but the GPU runs with {}", feature.signed(on)),
                None => format!("the code is built for {code}, but {}", self.without_feature(processor, *feature)),
            },

            Cause::Unlinked => {
                "the code object is not linked: it is a relocatable file, with no segments to load".into()
            }
            Cause::UndefinedSymbol { name } => {
                format!("the code uses {}, which it does not define. Link in the object that does", clipped(name, 100))
            }
            Cause::Stripped => "the code object was stripped of the symbol table in which the runtime looks for \
                 kernels. Do not run strip on it or link it with -s"
                .into(),
            Cause::LdsTooLarge { needed, limit } => format!(
                "the kernel's JSON asks for {} bytes of LDS, and {real} has {}, so Triton refuses it as out of \
                 resources. Its autotuner skips such a kernel; otherwise use smaller blocks or fewer stages",
                number((*needed).into()),
                number((*limit).into())
            ),
            Cause::VariableNotReplayed { variable } => format!("{variable} may change how the code is loaded"),
        }
    }

    /// A processor that the runtime takes the GPU for, and why if that is not the real one.
    fn presented(&self, name: &str) -> String {
        match self.real() {
            real if real == name => name.to_owned(),
            real => format!("{name} (this {real} under the override)"),
        }
    }

    fn archive_missing(&self, wanted: &str, offered: &[TargetId]) -> String {
        let (processor, outside) = (self.processor(), "the GPU code is kept outside this file");
        if offered.is_empty() {
            return format!("{outside}. For {processor} it needs {wanted}: give gfxfit that archive too");
        }
        format!(
            "{outside}, and the archives found are for {}. For {processor} it needs {wanted}: \
             install the package that has it, such as PyTorch's extra device-{processor}",
            target_list(offered)
        )
    }

    fn version_not_read(&self, version: u8, loader: Loader) -> String {
        let reading = |versions: fn(&Rules) -> &Versions| {
            releases_where(self.releases, |release| versions(&release.rules).yes.contains(&version.into()))
        };
        let (rocr, hip) = (reading(|rules| &rules.rocr.code_objects), reading(|rules| &rules.hip.code_objects));
        let goes_to_rocr = !loader.goes_through_clr() && !rocr.is_empty();
        let remedy = match (goes_to_rocr, hip.is_empty()) {
            (true, false) if rocr != hip && loader == Loader::Hsa => {
                format!("; that needs ROCm {hip}, or through HSA alone {rocr}")
            }
            (true, _) => format!("; that needs ROCm {rocr}"),
            (false, false) => format!("; that needs ROCm {hip}"),
            (false, true) => String::new(),
        };
        let rocm = self.rocm();
        format!("this is code object version {version}, which {rocm} does not load{remedy}. The file is not corrupt")
    }

    fn without_feature(&self, processor: &str, feature: Feature) -> String {
        let stated =
            self.scenario.host[self.scenario.gpu].target.get(feature).filter(|_| processor == self.processor());
        let stated = stated.map(|on| format!(" (the GPU is {})", feature.signed(on))).unwrap_or_default();
        format!(
            "{} has no {} setting for {processor}{stated}, so it loads only code that is built without one",
            self.rocm(),
            feature.name()
        )
    }
}

fn plain_targets(processors: &[String]) -> Vec<TargetId> {
    processors.iter().map(TargetId::plain).collect()
}

pub(super) fn target_list<'a>(targets: impl IntoIterator<Item = &'a TargetId>) -> String {
    short_list(targets.into_iter().collect::<BTreeSet<_>>(), TARGETS_LISTED)
}

fn not_for_rocm(os_abi: u8, is_64_bit: bool) -> String {
    let meant_for = match os_abi {
        _ if !is_64_bit => "an R600 GPU".to_owned(),
        ELFOSABI_AMDGPU_PAL => "PAL, the graphics driver".to_owned(),
        ELFOSABI_AMDGPU_MESA3D => "Mesa, whose own OpenCL is the only one that could load it".to_owned(),
        other => format!("OS ABI {other}"),
    };
    format!("the code object was built for {meant_for}. ROCm takes only the triple amdgcn-amd-amdhsa")
}

fn damaged(damage: &Damage) -> String {
    if *damage == Damage::DEBUG_FILE {
        return "this is a code object's debug file, which has no code. Use the file that it was split from".into();
    }
    let reader = match damage.breaks {
        Breaks::HipModules => ", which hipModuleLoad refuses",
        Breaks::Hip => ", which HIP refuses",
        Breaks::Rocr => "",
    };
    let remedy = "Download or copy the file again. If that changes nothing, rebuild it";
    format!("the code object is damaged: {}{reader}. {remedy}", damage.what)
}
