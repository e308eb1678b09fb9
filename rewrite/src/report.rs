//! The answer, as `gfxfit slim --json` and `gfxfit mend --json` print it and the page shows it.

use gfxfit_core::edits::{Edit, FileEdit};
use gfxfit_core::{FilePath, Outcome, Problem, Source, Verdict};
use serde::{Deserialize, Serialize};

use crate::file::Edited;

/// What was done to an input, or why nothing was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Rewrite {
    /// The whole answer, in a sentence or two.
    pub message: String,
    /// As the command's exit code gives it. `None` is undecided.
    pub passed: Option<bool>,
    /// There is no result, and nothing was written.
    pub refused: bool,
    /// The size of the input's files.
    pub old_bytes: u64,
    /// The same of the result.
    pub new_bytes: u64,
    /// Those that change, and those that would if they could. Any other stays as it is.
    pub files: Vec<FileChange>,
    /// What else to know, in sentences.
    pub notes: Vec<String>,
    /// For each GPU, of the result. They are of the input if no result was made.
    pub verdicts: Vec<Verdict>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// What becomes of one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileChange {
    /// Under the input's path, wherever the result went.
    pub path: FilePath,
    /// What is done to it.
    pub action: FileAction,
    /// Why, in a sentence.
    pub reason: String,
    /// Its size, outside any package. A new file has none.
    pub old_bytes: Option<u64>,
    /// One that is removed has none.
    pub new_bytes: Option<u64>,
}

/// What is done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileAction {
    /// It stays as it is, though it would gain by a change.
    Kept,
    /// It gets new contents, or is new itself.
    Rewritten,
    /// It goes.
    Removed,
}

impl FileChange {
    /// `Kept`, `Rewritten`, `Added` or `Removed`.
    pub fn label(&self) -> &'static str {
        match self.action {
            FileAction::Kept => "Kept",
            FileAction::Rewritten if self.old_bytes.is_none() => "Added",
            FileAction::Rewritten => "Rewritten",
            FileAction::Removed => "Removed",
        }
    }

    /// Its path in the folder or package that was given, or else its name.
    pub fn name_within(&self, input: &str) -> &str {
        let within = self.path.strip_prefix(input).map(|rest| rest.trim_start_matches(['/', '\\', '!']));
        within.filter(|rest| !rest.is_empty()).unwrap_or(self.path.file_name())
    }

    /// `1.31 GB → 204 MB`, or the one size that it has.
    pub fn sizes(&self) -> String {
        let mut sizes: Vec<String> = self.old_bytes.into_iter().chain(self.new_bytes).map(words::bytes).collect();
        sizes.dedup();
        sizes.join(" → ")
    }

    pub(crate) fn kept(file: &FileEdit, why: &str) -> Self {
        Self::new(&file.path, FileAction::Kept, why, [file.size; 2])
    }

    pub(crate) fn removed(file: &FileEdit, size: u64) -> Self {
        Self::new(&file.path, FileAction::Removed, &file.reason, [file.size.or(Some(size)), None])
    }

    pub(crate) fn written(file: &FileEdit, new: &Edited) -> Self {
        let (path, old_bytes) = match &file.edit {
            Edit::Copy(path, _) => (path, None),
            _ => (&file.path, file.size),
        };
        let why = words::sentence(&file.reason) + &new.remark.map(|remark| format!(" {remark}")).unwrap_or_default();
        Self::new(path, FileAction::Rewritten, &why, [old_bytes, Some(new.contents.size())])
    }

    pub(crate) fn new(
        path: &FilePath,
        action: FileAction,
        why: &str,
        [old_bytes, new_bytes]: [Option<u64>; 2],
    ) -> Self {
        Self { path: path.clone(), action, reason: words::sentence(why), old_bytes, new_bytes }
    }
}

impl Rewrite {
    /// The verdicts that explain why it has not passed.
    pub fn doubts(&self) -> impl Iterator<Item = &Verdict> {
        let is_telling = |verdict: &&Verdict| verdict.outcome.is_no() || verdict.outcome == Outcome::Depends;
        self.verdicts.iter().filter(is_telling).filter(|_| self.passed != Some(true) && self.problems.is_empty())
    }

    /// The files as people want them: those that were kept, and then the largest changes first.
    pub fn files_by_weight(&self) -> Vec<&FileChange> {
        let mut files: Vec<_> = self.files.iter().collect();
        let weight = |file: &FileChange| file.old_bytes.unwrap_or(0).abs_diff(file.new_bytes.unwrap_or(0));
        files.sort_by_key(|file| (file.action != FileAction::Kept, std::cmp::Reverse(weight(file))));
        files
    }
}
