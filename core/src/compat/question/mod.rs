//! The question as the user puts it.

mod parsed;
mod restated;

use serde::{Deserialize, Serialize};

pub use self::parsed::ParsedQuestion;
pub(super) use self::restated::known_product;
use super::{Action, Fix, Loader};
use crate::inventory::Filter;
use crate::machine::{Os, RuntimeReport};
use crate::question_error::QuestionError;

/// Which GPUs to judge, and on what. Every field is text as people give it, and the default asks about every GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Question {
    /// Processors, target IDs, ISA names or products, separated by commas or semicolons; or a tool's output.
    pub gpus: Vec<String>,
    /// The GPUs are the devices of one host, in order. Otherwise each is judged alone, unless a tool listed them.
    pub together: bool,
    /// A release such as `6.3`, `6.4.3-debian` or `latest`. By default, the newest that the input can link with.
    pub rocm: Option<String>,
    /// By default, the loader that `error` names, or else the one that each piece of code normally goes through.
    pub loader: Option<Loader>,
    /// The version of the LLVM or the GCC whose OpenMP runtime is installed, such as `14`. By default, the program's own.
    pub loader_version: Option<String>,
    /// By default, Windows for a Windows binary, or else the system that `gpus` names, or else Linux.
    pub os: Option<Os>,
    /// Environment variables, as `NAME=VALUE` or as a shell, a unit file or a Dockerfile sets and unsets them.
    pub env: Vec<String>,
    /// The text of a registry file, whose rows are laid over the built-in ones.
    pub registry: Option<String>,
    /// An error or a log, to learn whether the input explains it. It supplies the GPUs if none are given.
    pub error: Option<String>,
    /// A list of targets that every bundle must hold, and no others.
    pub expect_targets: Option<String>,
    /// A list of targets that every bundle must hold, with or without others.
    pub require_targets: Option<String>,
    /// Globs for the files to judge. One matches if it matches a file's name, a folder above it, or any run of those.
    pub include: Vec<String>,
    /// Globs for files to leave out.
    pub exclude: Vec<String>,
}

impl Question {
    /// Asks about the GPUs that `text` names.
    pub fn about(text: impl Into<String>) -> Self {
        Self { gpus: vec![text.into()], ..Self::default() }
    }

    /// Understands its text, once for any number of inputs. Do it first, so that a mistake costs no long read.
    ///
    /// # Errors
    ///
    /// If the question cannot be put: an unknown or ambiguous GPU, say, or a malformed release.
    pub fn parse(&self) -> Result<ParsedQuestion, QuestionError> {
        ParsedQuestion::new(self, None)?.without_doubt()
    }

    /// The same about a live host's GPUs, in place of its own. Its release and variables are laid over the host's.
    ///
    /// # Errors
    ///
    /// As [`Question::parse`], and if the host has no GPU or one that gfxfit does not know.
    pub fn parse_for(&self, host: &RuntimeReport) -> Result<ParsedQuestion, QuestionError> {
        ParsedQuestion::new(self, Some(host))?.without_doubt()
    }

    /// The question once `fix` is carried out. `None` if that takes another file, such as a rebuilt one.
    pub fn after(&self, fix: &Fix) -> Option<Self> {
        let mut question = self.clone();
        for action in &fix.actions {
            match action {
                Action::SetVariable { name, value } => question.env.push(format!("{name}={value}")),
                Action::UnsetVariable { name } => question.env.push(format!("unset {name}")),
                Action::UseRelease { rocm } => question.rocm = Some(rocm.clone()),
                Action::UseLoader { version } => question.loader_version = Some(version.to_string()),
                Action::Install { .. } | Action::Rebuild { .. } | Action::Command { .. } => return None,
            }
        }
        Some(question).filter(|question| question != self)
    }

    pub(crate) fn filter(&self) -> Result<Filter, QuestionError> {
        Filter::new(&self.include, &self.exclude)
    }
}
