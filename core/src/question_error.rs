//! Why a question cannot be put.

use std::fmt;

use serde::Serialize;

/// Why a question cannot be put. The message asks what was meant, or suggests it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct QuestionError {
    kind: QuestionErrorKind,
    message: String,
    candidates: Vec<String>,
}

/// What a [`QuestionError`] is about. It prints in kebab case, such as `unknown-gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum QuestionErrorKind {
    /// A name means no AMD GPU or target that gfxfit knows.
    UnknownGpu,
    /// The text could mean more than one GPU.
    AmbiguousGpu,
    /// The text or the host names no GPU, where one is needed.
    NoGpu,
    /// The release is malformed or unclear.
    Release,
    /// The variables are malformed, or differ between machines.
    Variables,
    /// The registry file has a mistake.
    Registry,
    /// A glob is malformed, or the globs leave no file.
    Globs,
    /// The question is past one of the limits.
    TooLarge,
    /// Any other option is wrong, or does not go with the rest.
    Option,
}

impl QuestionError {
    pub(crate) fn new(kind: QuestionErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), candidates: Vec::new() }
    }

    pub(crate) fn with_candidates(self, candidates: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { candidates: candidates.into_iter().map(|candidate| candidate.to_string()).collect(), ..self }
    }

    /// What it is about.
    pub fn kind(&self) -> QuestionErrorKind {
        self.kind
    }

    /// What may have been meant. Each can be asked about in place of the unclear name.
    pub fn candidates(&self) -> &[String] {
        &self.candidates
    }
}

impl fmt::Display for QuestionErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
