//! How each possible cause stands, given a case's facts.

mod code;
mod devices;
mod libraries;
mod overrides;
mod running;

use serde::Deserialize;

use super::case::Case;
use super::tables::{KnownCause, Rank};
use crate::compat::{Code, Fix, Note, Verdict};

/// The best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// The facts settle it.
    Shown,
    Likely,
    /// The facts say nothing either way.
    Possible,
    Unlikely,
}

/// A cause that the facts have not ruled out.
#[derive(Clone)]
pub(super) struct Finding {
    pub(super) standing: Standing,
    /// The cause in a short sentence.
    pub(super) title: String,
    pub(super) note: Note,
    pub(super) fixes: Vec<Fix>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Rule {
    NoCode,
    NoCodeFromGcc,
    LibgompLacksGpu,
    NoKernelFiles,
    RarelyBuiltFor,
    TritonVariable,
    LostToComma,
    HasXnack,
    LacksCompression,
    #[serde(rename = "lacks-version-6")]
    LacksVersion6,
    ReadsKpack,
    WrongGpu,
    TookIntegrated,
    Access,
    Hidden,
    UnknownToRuntime,
    Polaris,
    Strix,
    PreemptsBadly,
    Memory,
    TorchBuild,
    Harmless,
    IsOnAmd,
    StaleOverride,
    MalformedOverride,
    UnsafeOverride,
    ShortOfRegisters,
    RocmLibrary,
    OtherLibrary,
    ExecutableStack,
}

/// `None` if the facts rule the cause out. `verdicts` are those on the log's list of targets.
pub(super) fn weigh(cause: &KnownCause, case: &Case, verdicts: &[Verdict]) -> Option<Finding> {
    if !cause.suits(&case.signs) {
        return None;
    }
    let standing = if cause.is_shown_by(&case.signs) { Standing::Shown } else { Standing::Possible };
    let plain = Finding::new(standing, cause.code, &cause.title).saying(&cause.message).with(cause.fixes(&case.signs));
    let Some(rule) = cause.rule else { return Some(plain) };
    match rule {
        Rule::NoCode => code::no_code(plain, case, verdicts),
        Rule::NoCodeFromGcc => Some(code::no_code_from_gcc(plain, case)),
        Rule::LibgompLacksGpu => devices::unknown_to_libgomp(plain, case),
        Rule::NoKernelFiles => code::no_kernel_files(plain, case, verdicts),
        Rule::RarelyBuiltFor => code::rarely_built_for(plain, case),
        Rule::TritonVariable => code::triton_variable(plain, case),
        Rule::LostToComma => code::lost_to_comma(plain, case),
        Rule::HasXnack => code::has_xnack(case).then_some(plain),
        Rule::LacksCompression => code::may_lack_compression(case).then_some(plain),
        Rule::LacksVersion6 => code::may_lack_version_6(case).then_some(plain),
        Rule::ReadsKpack => code::missing_archive(plain, case),
        Rule::WrongGpu => devices::wrong_gpu(plain, case),
        Rule::TookIntegrated => devices::took_integrated(case),
        Rule::Access => Some(devices::access(plain, case)),
        Rule::Hidden => devices::hidden(plain, case),
        Rule::UnknownToRuntime => devices::unknown_to_runtime(plain, case),
        Rule::Polaris => devices::polaris(plain, case),
        Rule::Strix => running::is_strix(case).then_some(plain),
        Rule::PreemptsBadly => running::preempts_badly(case).then_some(plain),
        Rule::Memory => Some(running::out_of_memory(plain, case)),
        Rule::TorchBuild => Some(libraries::torch_build(plain, case)),
        // Beside a failure, it would read as the verdict on that.
        Rule::Harmless => case.clues.recognised.errors().all(|it| it.rank == Rank::Warning).then_some(plain),
        Rule::IsOnAmd => devices::is_on_amd(case).then_some(plain),
        Rule::StaleOverride => overrides::stale(plain, case),
        Rule::MalformedOverride => overrides::malformed(plain, case),
        Rule::UnsafeOverride => overrides::unsafe_one(plain, case),
        Rule::ShortOfRegisters => overrides::short_of_registers(plain, case),
        Rule::RocmLibrary => Some(libraries::of_rocm(plain, case)),
        Rule::OtherLibrary => Some(libraries::other(plain, case)),
        Rule::ExecutableStack => Some(libraries::executable_stack(plain, case)),
    }
}

impl Finding {
    pub(super) fn new(standing: Standing, code: Code, title: impl Into<String>) -> Self {
        let title = title.into();
        Self { standing, note: Note::new(code, &title), title, fixes: Vec::new() }
    }

    /// A verdict's first reason, with its fixes.
    pub(super) fn of_verdict(standing: Standing, title: &str, verdict: &Verdict) -> Option<Self> {
        let note = verdict.reasons.first()?.clone();
        let is_withheld = verdict.warnings.iter().any(|warning| warning.code == Code::OverrideWithheld);
        let finding = Self { standing, title: title.to_owned(), note, fixes: verdict.fixes.clone() };
        Some(finding.saying(if is_withheld { "No override is safe on this GPU." } else { "" }))
    }

    fn ranked(self, standing: Standing) -> Self {
        Self { standing, ..self }
    }

    /// Adds sentences to its message.
    pub(super) fn saying(mut self, sentences: &str) -> Self {
        if !sentences.is_empty() {
            self.note.message = format!("{} {sentences}", self.note.message);
        }
        self
    }

    pub(super) fn with(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }

    fn about_variable(self, name: &str) -> Self {
        Self { note: self.note.with_variable(name), ..self }
    }
}
