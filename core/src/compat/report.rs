//! The answer, as `gfxfit check --json` prints it and the page shows it.

use serde::{Deserialize, Serialize};

use super::{Action, Code, ExpectedTargets, Fix, Loader, Note, Outcome};
use crate::file_path::FilePath;
use crate::machine::Os;
use crate::problem::Problem;
use crate::registry::TargetId;
use crate::release::{DEBIAN_SUFFIX, LATEST, Table, spans};

/// What [`check`](crate::check) answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// The whole answer in one sentence.
    pub message: String,
    /// How the GPUs, the release and the variables were read, for the user to confirm.
    pub understood: Vec<String>,
    /// The same, less what only names a GPU as its verdict does. JSON leaves it out.
    #[serde(skip)]
    pub remarks: Vec<String>,
    /// No GPU was named, so the verdicts cover every GPU that has a product or appears in the input.
    pub survey: bool,
    /// One for each GPU, in the order given.
    pub verdicts: Vec<Verdict>,
    /// Whether the input explains the error that the question came with.
    pub error_match: Option<ErrorMatch>,
    /// Whether every bundle holds the targets that the question expects.
    pub expected_targets: Option<ExpectedTargets>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

impl Report {
    /// The whole answer, as the command's exit code gives it. `None` is undecided.
    ///
    /// A survey asks nothing that could be answered "no". It passes unless a file is unread or broken.
    pub fn passed(&self) -> Option<bool> {
        let is_sound = || self.problems.is_empty() && !self.verdicts.iter().any(Verdict::finds_a_broken_file);
        let on_gpus = if self.survey { is_sound().then_some(true) } else { Verdict::all_pass(&self.verdicts) };
        match self.expected_targets.as_ref().map_or(Some(true), |expected| expected.passed) {
            Some(true) => on_gpus,
            Some(false) => Some(false),
            None => on_gpus.filter(|&passed| !passed),
        }
    }

    /// [`message`](Self::message), after a list of targets that is not as it must be.
    pub fn headline(&self) -> String {
        let gate = self.expected_targets.as_ref().filter(|expected| expected.passed != Some(true));
        gate.map_or_else(|| self.message.clone(), |gate| format!("{} {}", gate.message, self.message))
    }

    /// The warnings that every verdict has, which are about the input and not about a GPU.
    pub fn shared_warnings(&self) -> Vec<&Note> {
        let first = self.verdicts.iter().take(1).flat_map(|verdict| &verdict.warnings);
        first.filter(|warning| self.verdicts.iter().all(|verdict| verdict.warnings.contains(warning))).collect()
    }

    /// The verdicts, less those that only repeat the one before: eight cards of one kind need one explanation.
    pub fn distinct_verdicts(&self) -> Vec<&Verdict> {
        let mut verdicts: Vec<&Verdict> = self.verdicts.iter().collect();
        verdicts.dedup_by_key(|verdict| (&verdict.message, &verdict.reasons, &verdict.fixes, &verdict.error));
        verdicts
    }
}

/// Whether the input loads on one GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verdict {
    /// The real card, with the features that were stated.
    pub gpu: TargetId,
    /// Its index in the host, where that has several GPUs.
    pub device: Option<usize>,
    /// What it was called, or else the best-known product with its processor.
    pub product: Option<String>,
    /// Its architecture, such as `RDNA 3`.
    pub family: String,
    /// The answer.
    pub outcome: Outcome,
    /// The answer in a sentence, with the releases on which it holds.
    pub message: String,
    /// The release that it was judged by.
    pub rocm: String,
    /// The system that it was judged for.
    #[serde(default)]
    pub os: Os,
    /// The loader that [`Verdict::steps`] follow.
    pub loader: Option<Loader>,
    /// For OpenMP, the version of the LLVM or the GCC whose runtime it was judged by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loader_version: Option<u32>,
    /// The status that the user would see, or `crash`. OpenMP has no statuses, so there it is a part of the message.
    pub error: Option<String>,
    /// The code object that loads, where the input is one bundle or code object.
    pub picked: Option<Picked>,
    /// Why it is not a plain yes.
    pub reasons: Vec<Note>,
    /// What else could go wrong, and what was assumed.
    pub warnings: Vec<Note>,
    /// Best first. Each was applied and judged again, and then everything loaded.
    pub fixes: Vec<Fix>,
    /// Where else to look, when the input is fine.
    pub advice: Option<String>,
    /// The loader's steps for the bundle or code object that decides the outcome, up to the one that refuses.
    pub steps: Vec<Step>,
    /// The ISAs that ROCr would list for the GPU: its own, then its generic.
    pub isas: Vec<TargetId>,
    /// Each of the runtime's tables that lacks a target which this GPU needs.
    pub missing_tables: Vec<Table>,
    /// The outcome on each of [`releases`](crate::releases) that the system has. In JSON, an object.
    #[serde(with = "pairs_as_map")]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, Outcome>"))]
    pub releases: Vec<(String, Outcome)>,
    /// The outcome of each library, or of each set of loose code objects.
    pub binaries: Vec<BinaryOutcome>,
    /// One for each installed package that has or needs GPU code, worst first. Empty if the input has no records of
    /// pip, conda or dpkg.
    #[serde(default)]
    pub packages: Vec<PackageVerdict>,
    /// What the rules for this release rest on.
    pub evidence: String,
}

impl Verdict {
    /// The processors whose code [`audit`](crate::analysis::audit) would read, to offer or refute an override.
    pub fn unread_targets(&self) -> impl Iterator<Item = &str> {
        self.reasons.iter().chain(&self.warnings).filter_map(|note| note.unread_target.as_deref())
    }

    /// The override that makes the input load with no other change, if there is one.
    pub fn lone_override(&self) -> Option<&Fix> {
        let sets_variable = |action: &Action| matches!(action, Action::SetVariable { .. });
        self.fixes.iter().find(|fix| fix.safety.is_some() && fix.actions.iter().all(sets_variable))
    }

    /// As a row among the [packages](Self::packages) of another verdict.
    pub fn as_package(&self, name: &str) -> PackageVerdict {
        let Self { outcome, reasons, fixes, .. } = self.clone();
        PackageVerdict { name: name.to_owned(), version: None, outcome, needs_rocm: None, reasons, fixes }
    }

    /// The packages, where there are several to tell apart.
    pub fn listed_packages(&self) -> &[PackageVerdict] {
        if self.packages.len() > 1 { &self.packages } else { &[] }
    }

    /// The reasons, less those that one of the [listed packages](Self::listed_packages) gives.
    pub fn general_reasons(&self) -> impl Iterator<Item = &Note> {
        let is_listed = |reason: &Note| self.listed_packages().iter().any(|package| package.reasons.contains(reason));
        self.reasons.iter().filter(move |reason| !is_listed(reason))
    }

    /// Whether the input loads on all of these GPUs. `None` if it fails on none, but is in doubt on some.
    ///
    /// A GPU that the user hid has no vote while its host has another.
    pub fn all_pass(verdicts: &[Self]) -> Option<bool> {
        let is_hidden = |verdict: &Self| verdict.reasons.iter().any(|reason| reason.code == Code::GpuHidden);
        let hosts = verdicts.chunk_by(|one, next| one.device.is_some_and(|device| next.device == Some(device + 1)));
        let voting = hosts.flat_map(|host| {
            let are_all_hidden = host.iter().all(is_hidden);
            host.iter().filter(move |verdict| are_all_hidden || !is_hidden(verdict))
        });
        let outcomes: Vec<Outcome> = voting.map(|verdict| verdict.outcome).collect();
        match outcomes.iter().any(|outcome| outcome.is_no()) {
            true => Some(false),
            false => outcomes.iter().all(|&outcome| outcome == Outcome::Loads).then_some(true),
        }
    }

    /// Whether a file is unfit to load on any GPU, and not merely built for another.
    fn finds_a_broken_file(&self) -> bool {
        let codes = [
            Code::Damaged,
            Code::HostBinaryRefused,
            Code::MissingLibrary,
            Code::MissingSymbolVersion,
            Code::KernelFilesMissing,
        ];
        self.outcome.is_no() && self.reasons.iter().any(|reason| codes.contains(&reason.code))
    }

    /// The releases with which it loads or may, in a sentence. `None` if the outcome is the same with all.
    ///
    /// Debian's builds count only in a verdict that is for one of them.
    pub fn other_releases(&self) -> Option<String> {
        let clause = |outcome, verb: &str| Some(format!("{verb} with {}", self.releases_with(outcome)?));
        let hopeful = [(Outcome::Loads, "loads"), (Outcome::Depends, "may load"), (Outcome::Partial, "loads in part")];
        let mut clauses: Vec<String> =
            hopeful.into_iter().filter_map(|(outcome, verb)| clause(outcome, verb)).collect();
        if clauses.is_empty() && self.outcome != Outcome::Fails {
            clauses.extend(clause(Outcome::Fails, "fails"));
        }
        let differs =
            self.releases.iter().any(|(_, other)| *other != self.outcome && self.releases_with(*other).is_some());
        (differs && !clauses.is_empty()).then(|| words::sentence(&clauses.join("; ")))
    }

    fn releases_with(&self, outcome: Outcome) -> Option<String> {
        let has_it = self.releases.iter().map(|(name, other)| (name.as_str(), *other == outcome));
        let (debians, amds): (Vec<_>, Vec<_>) = has_it.partition(|(name, _)| name.ends_with(DEBIAN_SUFFIX));
        let is_about_debian = self.rocm.ends_with(DEBIAN_SUFFIX);
        let amds = match spans(amds).as_str() {
            "" => None,
            LATEST => Some("a ROCm built from current source".to_owned()),
            spans if is_about_debian => Some(format!("AMD's ROCm {spans}")),
            spans => Some(format!("ROCm {spans}")),
        };
        let debians =
            Some(spans(debians).replace(DEBIAN_SUFFIX, "")).filter(|spans| is_about_debian && !spans.is_empty());
        let debians = debians.map(|spans| format!("Debian's ROCm {spans}"));
        amds.into_iter().chain(debians).reduce(|amds, debians| format!("{amds}, and with {debians}"))
    }
}

/// One installed package in a [`Verdict`], judged with all that it links.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PackageVerdict {
    /// As its installer knows it. Files that no record lists go by their folder.
    pub name: String,
    /// `None` if no record tells.
    pub version: Option<String>,
    /// The answer for it alone. For a CUDA build it is `no-gpu-code`.
    pub outcome: Outcome,
    /// The releases that it can link with, such as `6.0 to 6.4`, or the one that it brings. `None` if any will do.
    pub needs_rocm: Option<String>,
    /// Why it is not a plain yes.
    pub reasons: Vec<Note>,
    /// Best first. Each cures this package, and says nothing of the others.
    pub fixes: Vec<Fix>,
}

impl PackageVerdict {
    /// Its name and its version.
    pub fn title(&self) -> String {
        self.version.as_ref().map_or_else(|| self.name.clone(), |version| format!("{} {version}", self.name))
    }
}

/// The code object that a GPU gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Picked {
    /// From its ELF header, not from its label.
    pub target: TargetId,
    /// 1 to 6.
    pub code_object_version: u8,
}

/// One of the loader's steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// Which step.
    pub step: StepKind,
    /// `loads` if it passes.
    pub outcome: Outcome,
    /// What happens at it.
    pub message: String,
}

/// The steps of a load, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StepKind {
    /// The dynamic linker finds the runtime that the file was built against.
    Start,
    /// The runtime sees the GPU.
    Device,
    /// HIP chooses an entry of the bundle, or the program one of its code objects.
    Entry,
    /// The runtime reads the code object's ISA.
    Isa,
    /// That ISA is matched with the GPU's.
    Match,
    /// The code is placed in memory and its symbols are resolved.
    Link,
}

impl StepKind {
    /// A heading for the step.
    pub fn title(self) -> &'static str {
        match self {
            Self::Start => "Find the runtime",
            Self::Device => "See the GPU",
            Self::Entry => "Choose an entry",
            Self::Isa => "Read its ISA",
            Self::Match => "Match the agent",
            Self::Link => "Link",
        }
    }
}

/// One part of the input in a [`Verdict`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BinaryOutcome {
    /// A file, or the folder or package that holds a set of loose code objects.
    pub path: FilePath,
    /// Its outcome alone.
    pub outcome: Outcome,
}

/// Whether the input accounts for an error that the user saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ErrorMatch {
    /// `None` if that cannot be told.
    pub explained: Option<bool>,
    /// How it does, or where to look instead.
    pub message: String,
}

/// A JSON object that keeps its order.
mod pairs_as_map {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Outcome;

    pub(super) fn serialize<S: Serializer>(pairs: &[(String, Outcome)], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().map(|(name, outcome)| (name, outcome)))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Outcome)>, D::Error> {
        Ok(indexmap::IndexMap::<String, Outcome>::deserialize(deserializer)?.into_iter().collect())
    }
}
