//! The unstated facts on which an outcome depends, in words.

use super::wording::Wording;
use crate::compat::replay::Fact;
use crate::compat::{Code, Note};
use crate::machine::Os;
use crate::machine::environment::{OVERRIDE, XNACK};

const HOW_TO_SEE: &str = "`rocminfo | grep amdhsa` shows it";
const NOT_ESTABLISHED: &str = "which gfxfit cannot tell";

impl Wording<'_> {
    pub(super) fn fact(&self, fact: &Fact) -> Note {
        let (rocm, processor) = (self.rocm(), self.processor());
        let on = |code, rest: String| Note::new(code, format!("It depends on {rest}."));
        let on_runtime = |rest: String| on(Code::DependsOnRuntime, rest);
        match fact {
            Fact::SrameccIsOn => on(
                Code::DependsOnSramecc,
                format!(
                    "whether the GPU has sramecc on: {HOW_TO_SEE}. \
                     Then name the GPU with it, as in {processor}:sramecc+"
                ),
            ),
            Fact::XnackIsOn => on(
                Code::DependsOnXnack,
                format!(
                    "the xnack mode, which on an APU the driver sets: {HOW_TO_SEE}. \
                     Then name the GPU with it, as in {processor}:xnack-"
                ),
            ),
            Fact::XnackIsGranted => on(
                Code::DependsOnXnack,
                format!(
                    "whether the driver honours {XNACK}=1. \
                     With a GPU older than gfx90a it does only if retry is enabled: {HOW_TO_SEE}"
                ),
            )
            .with_variable(XNACK),
            Fact::RuntimeKnowsNewTarget => on_runtime(format!(
                "whether {rocm} already knows {processor} and the target of the code for it, {NOT_ESTABLISHED}"
            )),
            Fact::PerNodeOverrideIsRead => {
                on_runtime(format!("whether {rocm} reads the per-node override, {NOT_ESTABLISHED}"))
            }
            Fact::CompressedVersionIsRead(version) => on_runtime(format!(
                "whether this build of {rocm} unpacks a compressed bundle of version {version}, {NOT_ESTABLISHED}"
            )),
            Fact::CodeObjectVersionIsRead(version) => {
                on_runtime(format!("whether {rocm} loads code object version {version} this way, {NOT_ESTABLISHED}"))
            }
            Fact::GenericsAreSoughtInCompressedBundles => {
                on_runtime(format!("whether {rocm} looks for generic code in a compressed bundle, as 6.4.3 does"))
            }
            Fact::LabelIsUnderstood => {
                on_runtime(format!("whether {rocm} understands the triple in the entry's label, {NOT_ESTABLISHED}"))
            }
            Fact::ContestedEntryGoesToFirst => on_runtime(
                "which of two kinds of GPU gets the one entry that suits both: comgr serves an entry only once".into(),
            ),
            Fact::SameVersionIsEnough => on_runtime(format!(
                "whether {processor} takes code for another processor with the same version number, {NOT_ESTABLISHED}"
            )),
            Fact::HipTakesXnackOffCode => {
                on_runtime(format!("whether HIP takes xnack- code on {processor}, as ROCr does. That is not known"))
            }
            Fact::NearestBuildIsUsed => on(
                Code::DependsOnRelease,
                format!("whether the package falls back on its nearest build, since it has none for {rocm}"),
            ),
            Fact::KpackFallsThrough => {
                on_runtime(format!("whether {rocm} tries a second kpack archive, as the loader does since August 2026"))
            }
            Fact::KpackChoosesPerGpu => on_runtime(format!(
                "whether {rocm} takes code from the kpack archives for each GPU, as the loader does since July 2026"
            )),
            Fact::PlatformHasGpu(gpu) if self.scenario.os == Os::Wsl => on_runtime(format!(
                "whether {rocm} takes this {gpu} card under WSL, where it goes by a list of PCI IDs. `rocminfo` there shows it"
            )),
            Fact::PlatformHasGpu(gpu) => on_runtime(format!(
                "whether this build of {rocm} offers {gpu} on Windows: some do not. The HIP SDK's `hipInfo` shows it"
            )),
            Fact::WindowsTakesGeneric(generic) => {
                on_runtime(format!("whether {rocm} loads {generic} code on Windows, {NOT_ESTABLISHED}"))
            }
            Fact::WslBuildReadsOverride => {
                on_runtime(format!("whether AMD's build of {rocm} for WSL honours {OVERRIDE}, {NOT_ESTABLISHED}"))
                    .with_variable(OVERRIDE)
            }
            Fact::VariableIsHarmless(name) => on(
                Code::DependsOnVariable,
                format!("{name}, whose effect gfxfit cannot predict. Without it the code loads"),
            )
            .with_variable(name),
        }
    }
}
