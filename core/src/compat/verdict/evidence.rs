//! What a verdict's rules rest on.

use super::Case;
use crate::compat::Loader;
use crate::compat::replay::Trial;
use crate::machine::Os;
use crate::release::MEASURED;

const READ: &str = "read in source";

/// The loader that decides a verdict, and for OpenMP the version of its LLVM or GCC.
#[derive(Clone, Copy)]
pub(super) struct UsedLoader {
    pub(super) loader: Loader,
    pub(super) version: Option<u32>,
    /// `None` for HIP and ROCr, whose evidence is the release's own.
    is_measured: Option<bool>,
}

impl UsedLoader {
    /// How a headline names it. That leaves HIP and ROCr unsaid.
    pub(super) fn unless_usual(self) -> Option<String> {
        self.is_measured.map(|_| {
            if self.loader == Loader::OpenCl { "OpenCL".to_owned() } else { self.loader.with_version(self.version) }
        })
    }
}

impl Case<'_> {
    pub(super) fn used_loader(&self, trial: &Trial) -> Option<UsedLoader> {
        let (group_shape, ..) = trial.decisive()?;
        let (loader, group_shape) = (trial.group_shapes[group_shape].loader, &self.scenario.group_shapes[group_shape]);
        let (version, is_measured) = match loader {
            Loader::Hip | Loader::HipModule | Loader::Hsa => (None, None),
            Loader::OpenCl => (None, Some(self.scenario.rules().opencl.is_measured)),
            Loader::OpenMp => {
                let runtime = self.scenario.libomptarget(group_shape);
                (runtime.version, Some(runtime.is_measured))
            }
            Loader::Libgomp => {
                let runtime = self.scenario.libgomp(group_shape);
                (runtime.version, Some(runtime.is_measured))
            }
        };
        Some(UsedLoader { loader, version, is_measured })
    }

    /// The first sentence is the short form.
    pub(super) fn evidence(&self, used: Option<UsedLoader>) -> String {
        let (release, os) = (self.scenario.release, self.scenario.os);
        let (how, sources) = match os {
            Os::Linux => release.evidence(),
            Os::Wsl => {
                let assumed = "The driver of Windows and, from 7.1 on, librocdxg are taken to be installed";
                ("read in source and in reports", format!("Evidence: {}. {assumed}.", release.rules.wsl.source))
            }
            Os::Windows => (READ, format!("Evidence: {}. Nothing was run on Windows.", release.rules.windows.source)),
        };
        let of_loader = used.and_then(|used| {
            let how = if used.is_measured? && os != Os::Windows { MEASURED } else { READ };
            Some(format!(" The rules of {} are {how}.", used.unless_usual()?))
        });
        format!("Judged for {} {}, {how}. {sources}{}", release.title(), os.place(), of_loader.unwrap_or_default())
    }
}
