//! What the sentences about one GPU on one release have in common.

use words::clipped;

use crate::compat::replay::{PresentedGpu, Scenario};
use crate::release::{Release, spans};

pub(super) struct Wording<'a> {
    pub(super) scenario: &'a Scenario<'a>,
    pub(super) releases: &'a [Release],
    pub(super) agent: Option<&'a PresentedGpu>,
}

impl Wording<'_> {
    pub(super) fn rocm(&self) -> String {
        self.scenario.release.title()
    }

    /// The processor that the GPU has.
    pub(super) fn real(&self) -> &str {
        &self.scenario.real(self.scenario.gpu).name
    }

    /// The processor that the runtime takes the GPU for.
    pub(super) fn processor(&self) -> &str {
        self.agent.map_or(self.real(), |agent| &agent.isa.processor)
    }

    pub(super) fn device(&self, gpu: usize) -> String {
        format!("GPU {gpu} ({})", self.scenario.host[gpu].target.processor)
    }

    pub(super) fn assignment(&self, variable: &str) -> String {
        format!("{variable}={}", clipped(self.scenario.env.get(variable).unwrap_or_default(), 40))
    }
}

/// AMD's releases for which `test` holds, in a few words.
pub(super) fn releases_where(releases: &[Release], test: impl Fn(&Release) -> bool) -> String {
    let amd = releases.iter().filter(|release| release.listed && !release.is_debian());
    spans(amd.map(|release| (release.name.as_str(), test(release))))
}

/// The end of a sentence about a library that these releases have. It is empty if there are none.
pub(super) fn comes_with(releases: &[Release], has_it: impl Fn(&Release) -> bool) -> String {
    match releases_where(releases, has_it) {
        having if having.is_empty() => having,
        having => format!("; it comes with ROCm {having}"),
    }
}
