//! The rows of `errors.toml` and `causes.toml`, which explain their own columns.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

use super::rules::Rule;
use crate::compat::{Code, Fix};
use crate::registry::built_in_table;

/// Something that a log shows about where and what the program is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Sign {
    Windows,
    Linux,
    Wsl,
    Container,
    Service,
    Python,
    Torch,
    /// PyTorch's version says that it is built for ROCm.
    RocmTorch,
    /// Or for CUDA or the CPU.
    OtherTorch,
    /// The log says which GPU the program took, as ComfyUI's does.
    NamesItsDevice,
    /// Or one of its kin, whose kernels are often built for Instinct GPUs alone.
    Vllm,
    Conda,
    Ollama,
    Ggml,
    /// A program that people download and do not compile.
    App,
    Zluda,
    /// One of AMD's container images for its data centre GPUs.
    InstinctImage,
    /// Some part of ROCm has run.
    Rocm,
    Hip,
    /// One of NVIDIA's cards.
    Nvidia,
    /// Ports of CUDA programs to HIP print these too.
    CudaError,
    /// The machine has one more GPU than the log may name, or a CPU with graphics.
    SecondGpu,
    /// Ollama has taken some GPU.
    GpuInUse,
}

pub(super) type Signs = BTreeSet<Sign>;

impl Sign {
    /// How a restated log gives it, in words that mean nothing to any other reader.
    pub(super) fn tag(self) -> String {
        format!("[{self:?}]").to_ascii_lowercase()
    }
}

fn allow(signs: &Signs, needs: &[Sign], never: &[Sign]) -> bool {
    needs.iter().all(|sign| signs.contains(sign)) && !never.iter().any(|sign| signs.contains(sign))
}

/// How much a message says, the most first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Rank {
    Exact,
    #[default]
    Status,
    Vague,
    Crash,
    Warning,
}

#[derive(Deserialize)]
pub(super) struct ErrorTable {
    pub(super) signs: BTreeMap<Sign, Vec<String>>,
    pub(super) error: Vec<KnownError>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct KnownError {
    pub(super) from: String,
    pub(super) name: Option<String>,
    pub(super) number: Option<u32>,
    pub(super) phrases: Vec<String>,
    pub(super) with: Vec<String>,
    pub(super) unless: Vec<String>,
    needs: Vec<Sign>,
    never: Vec<Sign>,
    pub(super) rank: Rank,
    pub(super) from_hsa_loader: bool,
    causes: Vec<String>,
    if_shown: Vec<String>,
    source: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KnownCause {
    pub(super) code: Code,
    pub(super) title: String,
    #[serde(default)]
    pub(super) message: String,
    pub(super) rule: Option<Rule>,
    #[serde(default)]
    shown_by: Vec<Sign>,
    #[serde(default)]
    needs: Vec<Sign>,
    #[serde(default)]
    never: Vec<Sign>,
    #[serde(default)]
    fixes: Vec<KnownFix>,
}

#[derive(Deserialize)]
struct KnownFix {
    #[serde(flatten)]
    step: Step,
    says: String,
    #[serde(default)]
    needs: Vec<Sign>,
    #[serde(default)]
    never: Vec<Sign>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    Set(String, String),
    Unset(String),
    Run(Vec<String>),
    Get(String),
}

pub(super) static ERRORS: LazyLock<ErrorTable> =
    LazyLock::new(|| built_in_table(include_str!("../../../data/errors.toml")));
static CAUSES: LazyLock<HashMap<String, KnownCause>> =
    LazyLock::new(|| built_in_table(include_str!("../../../data/causes.toml")));

impl KnownError {
    pub(super) fn suits(&self, signs: &Signs) -> bool {
        allow(signs, &self.needs, &self.never)
    }

    /// Likeliest first.
    pub(super) fn causes(&self) -> impl Iterator<Item = &'static KnownCause> {
        self.causes.iter().map(|name| &CAUSES[name])
    }

    pub(super) fn causes_if_shown(&self) -> impl Iterator<Item = &'static KnownCause> {
        self.if_shown.iter().map(|name| &CAUSES[name])
    }

    /// The likeliest that takes no certain platform.
    pub(super) fn usual_cause(&self) -> Option<&'static KnownCause> {
        let is_of_some_gpus = |rule| matches!(rule, Rule::WrongGpu | Rule::Strix | Rule::PreemptsBadly);
        self.causes().find(|cause| cause.needs.is_empty() && !cause.rule.is_some_and(is_of_some_gpus))
    }

    /// Whether it is what a verdict predicts: a status by its name, and OpenMP's or OpenCL's by its words.
    pub(super) fn is_told_by(&self, status: &str) -> bool {
        let (is_words, words) = (status.contains(' ') || status.starts_with("CL_"), status.to_lowercase());
        let overlaps = |phrase: &String| phrase.contains(&words) || words.contains(phrase);
        self.name.as_deref() == Some(status) || (is_words && self.phrases.iter().any(overlaps))
    }

    pub(super) fn could_be(&self, code: Code) -> bool {
        self.causes().any(|cause| cause.code == code)
    }

    /// Whether it is one of HIP's or HSA's statuses.
    pub(super) fn is_a_status(&self) -> bool {
        self.number.is_some()
    }
}

impl KnownCause {
    pub(super) fn suits(&self, signs: &Signs) -> bool {
        allow(signs, &self.needs, &self.never)
    }

    pub(super) fn is_shown_by(&self, signs: &Signs) -> bool {
        !self.shown_by.is_empty() && allow(signs, &self.shown_by, &[])
    }

    pub(super) fn fixes(&self, signs: &Signs) -> Vec<Fix> {
        let fix = |KnownFix { step, says, .. }: &KnownFix| match step {
            Step::Set(name, value) => Fix::setting(name, value, says),
            Step::Unset(name) => Fix::unsetting(name, says),
            Step::Run(words) => Fix::command(&words.iter().map(String::as_str).collect::<Vec<_>>(), says),
            Step::Get(text) => Fix::advice(text, says),
        };
        self.fixes.iter().filter(|fix| allow(signs, &fix.needs, &fix.never)).map(fix).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_message_has_a_source_and_every_cause_a_message() {
        for error in &ERRORS.error {
            assert!(!error.source.is_empty() && !error.from.is_empty(), "{:?}", error.phrases);
            let mut words = error.phrases.iter().chain(&error.with).chain(&error.unless);
            assert_eq!(words.find(|word| **word != word.to_ascii_lowercase()), None);
        }
        let used: BTreeSet<&String> = ERRORS.error.iter().flat_map(|it| it.causes.iter().chain(&it.if_shown)).collect();
        assert_eq!(used, CAUSES.keys().collect());
        assert!(CAUSES.values().all(|cause| cause.code != Code::Other));
    }
}
