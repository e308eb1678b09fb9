//! Causes and unsettled facts in words.

use std::collections::BTreeSet;

use words::{clipped, list, sentence, short_list};

use crate::compat::environment::{FORCE_SPIRV, KPACK_DISABLE, XNACK};
use crate::compat::release::{Release, Rules, Versions, spans};
use crate::compat::replay::{Agent, Cause, Fact, Scenario};
use crate::compat::{Loader, Note};
use crate::inventory::{Breaks, Damage};
use crate::mach::flags::{ELFOSABI_AMDGPU_MESA3D, ELFOSABI_AMDGPU_PAL};
use crate::registry::overrides::assess;
use crate::registry::{Feature, TargetId};

/// Enough to name every target of most libraries.
const TARGETS_LISTED: usize = 12;

pub(super) struct Wording<'a> {
    pub(super) scenario: &'a Scenario<'a>,
    pub(super) releases: &'a [Release],
    pub(super) agent: Option<&'a Agent>,
}

impl Wording<'_> {
    pub(super) fn cause(&self, cause: &Cause, loader: Loader) -> Note {
        let (code, clause) = self
            .seeing_the_gpu(cause)
            .or_else(|| self.choosing(cause))
            .or_else(|| self.in_package(cause))
            .unwrap_or_else(|| self.loading(cause, loader));
        Note::new(code, sentence(&clause))
    }

    /// The processor that the runtime takes the GPU for.
    fn processor(&self) -> &str {
        self.agent.map_or(&self.scenario.real(self.scenario.gpu).name, |agent| &agent.isa.processor)
    }

    fn device(&self, gpu: usize) -> String {
        format!("GPU {gpu} ({})", self.scenario.host[gpu].target.processor)
    }

    fn assignment(&self, variable: &str) -> String {
        format!("{variable}={}", clipped(self.scenario.env.get(variable).unwrap_or_default(), 40))
    }

    /// AMD's releases for which `test` holds.
    fn releases_where(&self, test: impl Fn(&Release) -> bool) -> String {
        let amd = self.releases.iter().filter(|release| release.listed && !release.is_debian());
        spans(amd.map(|release| (release.name.as_str(), test(release))))
    }

    fn seeing_the_gpu(&self, cause: &Cause) -> Option<(&'static str, String)> {
        let (rocm, real) = (self.scenario.release.title(), &self.scenario.real(self.scenario.gpu).name);
        let renamed = |presented: &String| {
            if presented == real { String::new() } else { format!(", which the override makes of {real}") }
        };
        Some(match cause {
            Cause::NeedsOtherHip { soname } => {
                let having = self.releases_where(|release| release.rules.hip_soname == *soname);
                let having = if having.is_empty() { String::new() } else { format!("; it comes with ROCm {having}") };
                ("needs-other-hip", format!("it links libamdhip64.so.{soname}, which {rocm} does not have{having}"))
            }
            Cause::MalformedOverride { variable } => (
                "malformed-override",
                format!(
                    "{} stops the runtime from starting: the value must be three decimal numbers, such as 10.3.0, or 9.0.10 for gfx90a",
                    self.assignment(variable)
                ),
            ),
            Cause::OverrideChangesMajor { variable, gpu } => (
                "override-changes-major",
                format!(
                    "{} would move {} to another generation, and {rocm} refuses to start with that",
                    self.assignment(variable),
                    self.device(*gpu)
                ),
            ),
            Cause::OldGpuStopsRuntime { gpu } if *gpu == self.scenario.gpu => (
                "gpu-too-old",
                format!(
                    "{rocm} cannot start on {real}: from 7.0 on, ROCr refuses the queues of gfx7 and gfx8 GPUs (inferred from source)"
                ),
            ),
            Cause::OldGpuStopsRuntime { gpu } => (
                "gpu-too-old",
                format!(
                    "{rocm} cannot start on a host that has {}, even hidden: ROCr refuses its queues (inferred from source)",
                    self.device(*gpu)
                ),
            ),
            Cause::GpuUnknownToRocr { presented } => (
                "gpu-unknown-to-runtime",
                format!(
                    "{rocm} does not know {presented}{}, and leaves the GPU out without a word",
                    renamed(presented)
                ),
            ),
            Cause::GpuUnknownToHip { presented } => (
                "gpu-unknown-to-hip",
                format!(
                    "in {rocm}, rocminfo lists {presented}{}, but HIP does not know it and drops the device",
                    renamed(presented)
                ),
            ),
            Cause::OtherGpuCrashesHip { gpu, .. } => (
                "spoiled-by-other-gpu",
                format!("HIP does not know {}, and in {rocm} that crashes it for every GPU", self.device(*gpu)),
            ),
            Cause::Hidden { variable } => ("gpu-hidden", format!("{} hides this GPU", self.assignment(variable))),
            _ => return None,
        })
    }

    fn choosing(&self, cause: &Cause) -> Option<(&'static str, String)> {
        let (rocm, processor) = (self.scenario.release.title(), self.processor());
        Some(match cause {
            Cause::BundleGivenToHsa => ("bundle-given-to-hsa", "this is a bundle, and HSA takes only the code object inside. HIP unpacks bundles itself".to_owned()),
            Cause::CompressionNotRead { version } => {
                let reading = self.releases_where(|release| release.rules.compressed_bundles.yes.contains(version));
                ("compression-not-read", format!("{rocm} cannot unpack a compressed bundle of version {version}; that takes ROCm {reading}"))
            }
            Cause::CompressedBundleTooLarge => ("bundle-too-large", "the compressed bundle is over 4 GiB, and HIP reads its size as 32 bits".to_owned()),
            Cause::TableTooLong => ("bundle-table-too-long", "the bundle's table of entries is longer than the 4,096 bytes that HIP reads of it".to_owned()),
            Cause::NoCode { offered } => ("no-code-for-gpu", self.no_code(offered)),
            Cause::LabelNotUnderstood { id } => {
                ("label-not-understood", format!("the code for {processor} is there, but {rocm} does not understand its label, {}", clipped(id, 80)))
            }
            Cause::GenericNotSought { generic } => {
                ("generic-not-chosen", format!("{generic} code is there and covers {processor}, but in {rocm} HIP does not look for it, and chooses no entry"))
            }
            Cause::GenericSoughtWithSramecc { generic } => (
                "generic-not-chosen",
                format!("{generic} code is there and covers {processor}, but in {rocm} HIP asks for it with a sramecc setting, which {generic} cannot have, and chooses no entry"),
            ),
            Cause::EntryWentToOtherGpu => ("entry-went-to-other-gpu", "the one entry that suits this GPU goes to another kind of GPU in the host, and comgr serves an entry only once".to_owned()),
            Cause::TooManyKindsOfGpu => ("spoiled-by-other-gpu", format!("HIP in {rocm} crashes when three different kinds of GPU are visible")),
            Cause::SpirvNotSought => ("spirv-not-supported", format!("there is no machine code for {processor}, and {rocm} does not look for SPIR-V in a bundle like this")),
            Cause::SpirvNotTranslated => ("spirv-not-supported", format!("there is only SPIR-V for {processor}, and {rocm} is built without the translator for it")),
            Cause::SpirvForced => ("spirv-forced", format!("{} makes HIP ignore machine code, and there is no SPIR-V", self.assignment(FORCE_SPIRV))),
            Cause::SpoiledBy { gpu, .. } => {
                ("spoiled-by-other-gpu", format!("the code for {processor} is there, but there is none for {}, and in {rocm} that fails the load for this GPU too", self.device(*gpu)))
            }
            Cause::VariableNotReplayed { variable } => ("variable-not-replayed", format!("{variable} may change how the code is loaded")),
            _ => return None,
        })
    }

    fn in_package(&self, cause: &Cause) -> Option<(&'static str, String)> {
        let (rocm, processor) = (self.scenario.release.title(), self.processor());
        let names = |targets: &[TargetId]| short_list(targets.iter().cloned().collect::<BTreeSet<_>>(), TARGETS_LISTED);
        Some(match cause {
            Cause::NoBuildForRelease { builds } => {
                ("no-build-for-release", format!("there is no build for {rocm}, only for {}", list(builds, "and")))
            }
            Cause::KpackNotRead => (
                "kpack-not-read",
                format!(
                    "the GPU code is kept in kpack archives, which {rocm} cannot read; that takes ROCm {}",
                    self.releases_where(|release| release.rules.reads_kpack)
                ),
            ),
            Cause::KpackDisabled => (
                "kpack-not-read",
                format!(
                    "the GPU code is kept in kpack archives, and {} stops HIP from reading them",
                    self.assignment(KPACK_DISABLE)
                ),
            ),
            Cause::ArchiveMissing { wanted, offered } if offered.is_empty() => (
                "code-elsewhere",
                format!(
                    "the GPU code is kept outside this file. For {processor} it wants {wanted}: give gfxfit that archive too"
                ),
            ),
            Cause::ArchiveMissing { wanted, offered } => (
                "code-elsewhere",
                format!(
                    "the GPU code is kept outside this file, and the archives at hand are for {}. For {processor} it wants {wanted}: install the package that has it, such as PyTorch's extra device-{processor}",
                    names(offered)
                ),
            ),
            Cause::ArchiveLacksCode { archive, key, hidden } => {
                let hidden = hidden
                    .as_ref()
                    .map(|hidden| format!(". {hidden} has it, but {rocm} does not go on to that"))
                    .unwrap_or_default();
                (
                    "archive-lacks-code",
                    format!("the loader chooses {archive}, which lacks {}{hidden}", clipped(key, 100)),
                )
            }
            Cause::GetsOtherGpusCode { gpu, .. } => (
                "spoiled-by-other-gpu",
                format!(
                    "{rocm} takes one code object from the kpack archives, for {}, and gives it to every GPU",
                    self.device(*gpu)
                ),
            ),
            Cause::NoKernelFiles { catalogued } => {
                let catalogued: Vec<TargetId> = catalogued.iter().map(TargetId::plain).collect();
                (
                    "no-kernel-files",
                    format!(
                        "the library has no kernel files for {processor} (TensileLibrary_lazy_{processor}.dat), only for {}",
                        names(&catalogued)
                    ),
                )
            }
            Cause::AwaitsLinking => (
                "linker-input",
                format!(
                    "the code for {processor} is input to a compiler or linker, so whether it loads depends on the program that is built from it"
                ),
            ),
            _ => return None,
        })
    }

    fn loading(&self, cause: &Cause, loader: Loader) -> (&'static str, String) {
        let (rocm, processor) = (self.scenario.release.title(), self.processor());
        match cause {
            Cause::Truncated => ("truncated", "the code object is cut short. Download or copy the file again".to_owned()),
            Cause::Damaged(damage) => damaged(*damage),
            Cause::NotMachineCode => ("not-machine-code", format!("the entry for {processor} holds no machine code: it has yet to be compiled and linked")),
            Cause::NotForRocm { os_abi, is_64_bit } => {
                let meant_for = match *os_abi {
                    _ if !is_64_bit => "an R600 GPU".to_owned(),
                    ELFOSABI_AMDGPU_PAL => "PAL, the graphics driver".to_owned(),
                    ELFOSABI_AMDGPU_MESA3D => "Mesa".to_owned(),
                    other => format!("OS ABI {other}"),
                };
                ("not-for-rocm", format!("the code object was built for {meant_for}. ROCm takes only the triple amdgcn-amd-amdhsa"))
            }
            Cause::VersionNotRead { version: Some(version), .. } => {
                let reading = |versions: fn(&Rules) -> &Versions| self.releases_where(|release| versions(&release.rules).yes.contains(&u16::from(*version)));
                let (rocr, hip) = (reading(|rules| &rules.rocr_code_objects), reading(|rules| &rules.hip_code_objects));
                let reading = match (loader == Loader::Hsa && !rocr.is_empty(), hip.is_empty()) {
                    (true, false) if rocr != hip => format!("; that takes ROCm {hip}, or through HSA alone {rocr}"),
                    (true, _) => format!("; that takes ROCm {rocr}"),
                    (false, false) => format!("; that takes ROCm {hip}"),
                    (false, true) => String::new(),
                };
                ("code-object-version", format!("this is code object version {version}, which {rocm} does not load{reading}. The file is not corrupt"))
            }
            Cause::VersionNotRead { abi_version: 0, .. } => ("code-object-version", "the code object has no note that gives its version".to_owned()),
            Cause::VersionNotRead { abi_version, .. } => {
                ("code-object-version", format!("this would be code object version {}, which is newer than any that gfxfit knows", u32::from(*abi_version) + 2))
            }
            Cause::MachUnknownToUs { mach } => ("unknown-mach", format!("the code is for a processor unknown to gfxfit, with mach value {mach:#04x} ({mach})")),
            Cause::TargetUnknownToRelease { target } => {
                let mach = self.scenario.registry.named(&target.processor).map_or(0, |processor| processor.mach);
                ("target-unknown-to-runtime", format!("the file is valid, but {rocm} cannot tell its ISA: it does not know {} (mach {mach:#04x})", target.processor))
            }
            Cause::FeatureUnknownToRelease { target, feature } => {
                (feature_code(*feature), format!("the code is built for {target}, but {}", self.without_feature(&target.processor, *feature)))
            }
            Cause::NoMetadata => ("no-metadata", "the code object has no metadata note, which HIP needs and HSA does not".to_owned()),
            Cause::OtherProcessor { code } => ("no-code-for-gpu", self.no_code(std::slice::from_ref(code))),
            Cause::GenericVersionTooOld { found, needed } => {
                ("generic-version", format!("the code has generic version {found}, and {processor} needs at least {needed}. Only code object v6 has that field"))
            }
            Cause::FeatureDiffers { code, feature } => {
                let state = match self.agent.and_then(|agent| agent.isa.get(*feature)) {
                    Some(on) => format!("the GPU runs with {}", feature.signed(on)),
                    None => self.without_feature(processor, *feature),
                };
                (feature_code(*feature), format!("the code is built for {code}, but {state}"))
            }
            Cause::Unlinked => ("not-linked", "the code object is not linked: it is a relocatable file, with no segments to load".to_owned()),
            Cause::UndefinedSymbol { name } => ("undefined-symbol", format!("the code uses {}, which it does not define. Link in the object that does", clipped(name, 100))),
            Cause::Stripped => ("stripped", "the code object was stripped of the symbol table in which the runtime looks for kernels. Do not run strip on it or link it with -s".to_owned()),
            _ => ("unread", "the code that this GPU would get could not be read".to_owned()),
        }
    }

    fn without_feature(&self, processor: &str, feature: Feature) -> String {
        let stated =
            self.scenario.host[self.scenario.gpu].target.get(feature).filter(|_| processor == self.processor());
        let stated = stated.map(|on| format!(" (the GPU is {})", feature.signed(on))).unwrap_or_default();
        format!(
            "{} gives {processor} no {} setting{stated} and takes only code that leaves it open",
            self.scenario.release.title(),
            feature.name()
        )
    }

    fn no_code(&self, offered: &[TargetId]) -> String {
        let (processor, registry) = (self.processor(), self.scenario.registry);
        let names: BTreeSet<TargetId> = offered.iter().map(|target| TargetId::plain(&target.processor)).collect();
        let presented = match self.agent.and_then(|agent| agent.overridden_by.as_ref()) {
            Some(variable) => format!("{processor}, which {} makes of this GPU", self.assignment(variable)),
            None => processor.to_owned(),
        };
        let generic_of = |name: &str| registry.named(name).and_then(|row| row.generic.as_ref());
        let is_sibling =
            |name: &&TargetId| generic_of(processor).is_some() && generic_of(&name.processor) == generic_of(processor);
        let safety = |name: &&TargetId| Some(assess(registry.named(processor)?, registry.named(&name.processor)?).0);
        let sibling = names.iter().filter(is_sibling).min_by_key(safety);
        let remark = match (sibling, &names.iter().collect::<Vec<_>>()[..]) {
            (Some(sibling), _) => format!(". The nearest is {sibling}, but a processor must match exactly"),
            (None, [only]) if registry.members_of(&only.processor).next().is_some() => {
                format!(
                    ". That covers {}",
                    list(registry.members_of(&only.processor).map(|member| &member.name), "and")
                )
            }
            _ => String::new(),
        };
        match short_list(&names, TARGETS_LISTED) {
            others if others.is_empty() => format!("there is no code for {presented}"),
            others => format!("there is no code for {presented}, only for {others}{remark}"),
        }
    }

    pub(super) fn fact(&self, fact: &Fact) -> Note {
        let (rocm, processor) = (self.scenario.release.title(), self.processor());
        let find_out = "`rocminfo | grep amdhsa` shows it";
        let (code, message) = match fact {
            Fact::SrameccIsOn => ("depends-on-sramecc", format!("It depends on whether the GPU has sramecc on: {find_out}. Then give it, as in {processor}:sramecc+.")),
            Fact::XnackIsOn => ("depends-on-xnack", format!("It depends on the xnack mode, which on an APU the driver sets: {find_out}. Then give it, as in {processor}:xnack-.")),
            Fact::XnackIsGranted => ("depends-on-xnack", format!("It depends on whether the driver honours {XNACK}=1. With a GPU older than gfx90a it does only if retry is enabled: {find_out}.")),
            Fact::RuntimeKnowsNewTarget => ("depends-on-runtime", format!("It depends on whether {rocm} already knows {processor} and the target of the code for it, which is not established.")),
            Fact::PerNodeOverrideIsRead => ("depends-on-runtime", format!("It depends on whether {rocm} reads the per-node override, which is not established.")),
            Fact::CompressedVersionIsRead(version) => {
                ("depends-on-runtime", format!("It depends on whether this build of {rocm} unpacks a compressed bundle of version {version}, which is not established."))
            }
            Fact::CodeObjectVersionIsRead(version) => ("depends-on-runtime", format!("It depends on whether {rocm} loads code object version {version} this way, which is not established.")),
            Fact::GenericsAreSoughtInCompressedBundles => ("depends-on-runtime", format!("It depends on whether {rocm} looks for generic code in a compressed bundle, as 6.4.3 does.")),
            Fact::LabelIsUnderstood => ("depends-on-runtime", format!("It depends on whether {rocm} understands the triple in the entry's label, which is not established.")),
            Fact::ContestedEntryGoesToFirst => ("depends-on-runtime", "It depends on which of two kinds of GPU gets the one entry that suits both: comgr serves an entry only once.".to_owned()),
            Fact::SameVersionIsEnough => ("depends-on-runtime", format!("It depends on whether {processor} takes code for another processor with the same version number, which is not established.")),
            Fact::HipTakesXnackOffCode => ("depends-on-runtime", format!("It depends on whether HIP takes xnack- code on {processor}, as ROCr does. That is not established.")),
            Fact::NearestBuildIsUsed => ("depends-on-release", format!("It depends on whether the package falls back on its nearest build, since it has none for {rocm}.")),
            Fact::KpackFallsThrough => ("depends-on-runtime", format!("It depends on whether {rocm} tries a second kpack archive, as the loader does since August 2026.")),
            Fact::KpackChoosesPerGpu => ("depends-on-runtime", format!("It depends on whether {rocm} takes code from the kpack archives for each GPU, as the loader does since July 2026.")),
            Fact::VariableIsHarmless(name) => ("depends-on-variable", format!("It depends on {name}, whose effect gfxfit does not replay. Without it the code loads.")),
        };
        Note::new(code, message)
    }
}

fn damaged(damage: Damage) -> (&'static str, String) {
    if damage == Damage::DEBUG_FILE {
        let clause = "this is a code object's debug file, which has no code. Use the file that it was split from";
        return ("debug-file", clause.to_owned());
    }
    let reader = match damage.breaks {
        Breaks::HipModules => ", which hipModuleLoad refuses",
        Breaks::Hip => ", which HIP refuses",
        Breaks::Rocr => "",
    };
    let remedy = "Download or copy the file again. If that changes nothing, rebuild it";
    ("damaged", format!("the code object is damaged: {}{reader}. {remedy}", damage.what))
}

fn feature_code(feature: Feature) -> &'static str {
    match feature {
        Feature::Sramecc => "sramecc-mismatch",
        Feature::Xnack => "xnack-mismatch",
    }
}
