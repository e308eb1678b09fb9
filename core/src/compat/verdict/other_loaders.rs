//! The longer causes of OpenMP, OpenCL, Windows and WSL in words. Each is a clause.

use words::{clipped, short_list};

use super::wording::{Wording, releases_where};
use crate::compat::Loader;
use crate::machine::Os;
use crate::release::{Known, Libgomp, OldGpus, Release};

impl Wording<'_> {
    pub(super) fn hip_library(&self, soname: u32) -> String {
        match self.scenario.os {
            Os::Linux | Os::Wsl => format!("libamdhip64.so.{soname}"),
            Os::Windows if soname <= 5 => "amdhip64.dll".to_owned(),
            Os::Windows => format!("amdhip64_{soname}.dll"),
        }
    }

    pub(super) fn gpu_unknown_to_platform(&self) -> String {
        let (rocm, real, scenario) = (self.rocm(), self.real(), self.scenario);
        if scenario.os == Os::Windows {
            let has_it = |it: &Release| it.rules.windows.is_released && it.rules.windows.gpus.has(real) == Known::Yes;
            let released = self.releases.iter().filter(|release| release.rules.windows.is_released).cloned();
            let others = releases_where(&released.collect::<Vec<_>>(), has_it);
            let others = if others.is_empty() { others } else { format!("; ROCm {others} does") };
            return format!("on Windows, {rocm} does not offer {real} as a device{others}");
        }
        let admitted =
            scenario.registry.processors().iter().filter(|it| scenario.rules().wsl.gpus.has(&it.name) == Known::Yes);
        format!(
            "under WSL, {rocm} takes only some cards with {}. It goes by the PCI ID, so no override can admit {real}",
            short_list(admitted.map(|it| &it.name), 8)
        )
    }

    pub(super) fn rocr_not_for_wsl(&self) -> String {
        let rocm = self.rocm();
        let which = match self.scenario.shipped_rocr {
            Some(rocr) => format!("it brings its own {}, from {rocm}, and that", clipped(rocr.path.file_name(), 100)),
            None => format!("the ROCr of {rocm}"),
        };
        format!("{which} knows only Linux's driver. WSL has /dev/dxg in its place, so the program finds no GPU")
    }

    pub(super) fn opencl_hides_gpu(&self) -> String {
        let unless = match self.scenario.rules().opencl.gfx8 {
            OldGpus::OnRequest | OldGpus::ByDefault => " unless ROC_ENABLE_PRE_VEGA is 1",
            OldGpus::Never => "",
        };
        format!(
            "the OpenCL of {} hides GPUs older than Vega{unless}. Mesa's OpenCL, Rusticl, is another way",
            self.rocm()
        )
    }

    pub(super) fn libgomp_lacks_gpu(&self, runtime: Option<u32>) -> String {
        let gpu = self.processor();
        let later = match Libgomp::first_with(gpu, runtime) {
            Some(version) => format!("GCC {version} is the first that does"),
            None => "no GCC that gfxfit knows has it".to_owned(),
        };
        format!("{} does not know {gpu}; {later}", Loader::Libgomp.with_version(runtime))
    }

    pub(super) fn shared_memory_needs_xnack(&self, loader: Loader) -> String {
        let state = match self.agent.and_then(|agent| agent.isa.xnack) {
            Some(_) if self.scenario.real(self.scenario.gpu).major() < 10 => "the GPU runs with it off".to_owned(),
            _ => format!("{} cannot turn it on, so the program has to map its data instead", self.processor()),
        };
        let harm =
            if loader == Loader::OpenMp { ". A kernel faults when it first touches the host's memory" } else { "" };
        format!("it requires unified_shared_memory, which takes XNACK, and {state}{harm}")
    }
}
