//! A host's GPUs as its runtime reports them.

use std::collections::BTreeMap;

use gfxfit_core::{Agent, Question, RuntimeReport, SkippedGpu, look_up_release};
use serde::{Deserialize, Serialize};
use words::list;

use super::{Failure, FailureCode};

/// What `gfxfit agents --json` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Host {
    /// The release, as `--rocm` takes it. `None` if there is no runtime, or it does not tell.
    pub rocm: Option<String>,
    /// The GPUs that ROCr lists, in its order.
    pub agents: Vec<Agent>,
    /// The GPUs that the driver has and ROCr passed over.
    pub skipped: Vec<SkippedGpu>,
    /// The variables that are set and that affect loading.
    pub env: BTreeMap<String, String>,
    /// The file that ROCr was loaded from.
    pub hsa_library: Option<String>,
    /// The file that HIP was loaded from.
    pub hip_library: Option<String>,
    /// Each with its remedy.
    pub problems: Vec<Failure>,
}

impl Host {
    /// The part of it that verdicts go by.
    pub fn runtime_report(&self) -> RuntimeReport {
        let Self { rocm, agents, skipped, env, .. } = self.clone();
        RuntimeReport { rocm, agents, skipped, env }
    }

    /// Asks about this host's cards, release and variables, as a person would type them.
    pub fn typed_question(&self) -> Question {
        let report = self.runtime_report();
        let parsed = Question::default().parse_for(&report);
        let gpus: Vec<String> =
            parsed.iter().flat_map(|parsed| parsed.gpus()).map(|gpu| gpu.target.to_string()).collect();
        let assignment = |(name, value): (&str, String)| Some(format!("{name}={}", shlex::try_quote(&value).ok()?));

        let mut question = Question::about(gpus.join(", "));
        question.env = report.pending_variables().filter_map(assignment).collect();
        (question.rocm, question.together) = (self.rocm.clone(), true);
        question
    }

    /// `8 × gfx942 with ROCm 6.4`.
    pub fn title(&self) -> String {
        let runs = self.agents.chunk_by(|one, other| one.isas == other.isas);
        let named = |run: &[Agent]| match run.len() {
            1 => run[0].target(),
            number => format!("{number} × {}", run[0].target()),
        };
        let gpus =
            if self.agents.is_empty() { "No GPU and".to_owned() } else { list(runs.map(named), "and") + " with" };
        format!("{gpus} {}", self.release_title())
    }

    /// `ROCm 6.4`, or what is known instead.
    pub fn release_title(&self) -> String {
        match (self.rocm.as_deref(), &self.hsa_library) {
            (Some(name), _) => name
                .strip_suffix("-debian")
                .map_or_else(|| format!("ROCm {name}"), |version| format!("Debian's ROCm {version}")),
            (None, Some(_)) => "a ROCm of unknown release".to_owned(),
            (None, None) => "no ROCm".to_owned(),
        }
    }

    /// Takes the user's word for the release, and notes if gfxfit has no rules for the one in effect.
    pub fn with_release(mut self, rocm: Option<&str>) -> Result<Self, Failure> {
        let about_release = [FailureCode::UntestedRelease, FailureCode::UnknownRelease];
        self.problems.retain(|problem| !about_release.contains(&problem.code));
        self.rocm = rocm.map(str::to_owned).or(self.rocm);
        let stand_in = self.rocm.as_deref().map(look_up_release).transpose()?.map(|release| release.stand_in);
        self.problems.extend(match stand_in {
            Some(Some(nearest)) => Some(Failure::new(
                FailureCode::UntestedRelease,
                format!(
                    "{} is untested: it is used as it is, and predicted by the rules of {nearest}.",
                    self.release_title()
                ),
            )),
            None if self.hsa_library.is_some() => Some(Failure::new(
                FailureCode::UnknownRelease,
                "The runtime does not report its release. Start gfxfit with --rocm to give it.",
            )),
            _ => None,
        });
        Ok(self)
    }

    /// Fails unless the runtime lists a GPU.
    pub fn usable(&self) -> Result<&Self, Failure> {
        if self.agents.is_empty() { Err(self.why_no_gpu()) } else { Ok(self) }
    }

    fn why_no_gpu(&self) -> Failure {
        let messages: Vec<&str> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        match self.problems.first() {
            Some(first) => Failure::new(first.code.clone(), messages.join(" ")),
            None => Failure::new(FailureCode::NoGpu, "the host has no GPU"),
        }
    }
}
