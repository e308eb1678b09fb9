//! A whole rewrite: judge, edit, judge again, and only then put the result in place.

use std::sync::Arc;

use gfxfit_core::analysis::check_with_audits;
use gfxfit_core::edits::{self, Edits};
use gfxfit_core::{Gpu, Inventory, Outcome, ParsedQuestion, Report, Sources, Verdict};
use serde::{Deserialize, Serialize};
use words::{bytes, count, short_list};

use crate::error::Error;
use crate::progress::OnProgress;
use crate::report::{FileAction, Rewrite};
use crate::staging::{Staged, stage};
use crate::storage::Storage;

const LEAVE_OUT: &str = "To go on with the other files, name those at fault with `--exclude`. They stay as they are.";
const UNSUPPORTED: &str = "AMD does not support a mended file. In a bug report, say that the file was mended.";

/// What a rewrite is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    /// Keep only what the GPUs load.
    Slim {
        /// Also compress bundles, if every release that could be meant reads that rightly.
        compress: bool,
    },
    /// Make it load on the GPUs, and keep all else.
    Mend,
}

/// Rewrites an input for the GPUs of a question.
pub struct Rewriter<'q> {
    goal: Goal,
    question: &'q ParsedQuestion,
    on_progress: OnProgress,
}

impl<'q> Rewriter<'q> {
    /// One that reports to nobody.
    pub fn new(goal: Goal, question: &'q ParsedQuestion) -> Self {
        Self { goal, question, on_progress: Arc::new(|_| {}) }
    }

    /// Gives `on_progress` each further part of the work. The parts add up to 1.
    #[must_use]
    pub fn observed_by(self, on_progress: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(on_progress), ..self }
    }

    /// `inventory` was read from `sources`, which are the files of `storage`.
    ///
    /// # Errors
    ///
    /// If the question names no GPU or leaves no file, or if the storage fails.
    pub fn run(
        &self,
        mut inventory: Inventory,
        sources: &(impl Sources + ?Sized),
        storage: &mut dyn Storage,
    ) -> Result<Rewrite, Error> {
        self.question.gpus().next().ok_or(Error::NoGpu)?;
        let before = check_with_audits(&mut inventory, sources, |inventory| self.question.check(inventory))?;
        if let Some((passed, why)) = self.objection_to_input(&before) {
            let notes = ways_round(&before, &inventory);
            return Ok(Rewrite { notes, ..refusal(storage, before, passed, &why) });
        }
        let edits = match self.goal {
            Goal::Slim { compress } => edits::to_slim(&inventory, self.question, compress)?,
            Goal::Mend => match edits::to_mend(&mut inventory, self.question, sources)? {
                Ok(edits) => edits,
                Err(why) => {
                    let why = format!("{} cannot be mended, since {why}.", storage.name());
                    return Ok(refusal(storage, before, Some(false), &why));
                }
            },
        };
        self.carry_out(edits, &inventory, before, storage)
    }

    fn objection_to_input(&self, report: &Report) -> Option<(Option<bool>, String)> {
        let any = |test: fn(Outcome) -> bool| report.verdicts.iter().any(|verdict| test(verdict.outcome));
        if !report.problems.is_empty() {
            return Some((None, "A part of the input could not be read, and a rewrite might lose it.".to_owned()));
        }
        match self.goal {
            Goal::Slim { .. } if any(Outcome::is_no) => {
                Some((Some(false), "The input already fails on one of these GPUs, so it is not slimmed.".to_owned()))
            }
            Goal::Slim { .. } if any(|it| it == Outcome::NoGpuCode) => Some((None, report.message.clone())),
            _ => any(|it| it == Outcome::Unknown).then(|| (None, report.message.clone())),
        }
    }

    fn carry_out(
        &self,
        edits: Edits,
        old: &Inventory,
        before: Report,
        storage: &mut dyn Storage,
    ) -> Result<Rewrite, Error> {
        let Staged { inventory, files, size } = stage(old, &edits.files, storage, &self.on_progress)?;
        let (after, name) = (self.question.check(&inventory)?, storage.name());
        let kept = files.iter().find(|file| file.action == FileAction::Kept);
        if let Some(kept) = kept.filter(|_| self.goal == Goal::Mend) {
            let why = match kept.path.file_name() {
                file if file == name => format!("{name} cannot be mended. {}", kept.reason),
                file => format!("{name} cannot be mended, since {file} would have to change. {}", kept.reason),
            };
            let files = files.iter().filter(|file| file.action == FileAction::Kept).cloned().collect();
            return Ok(Rewrite { files, ..refusal(storage, before, Some(false), &why) });
        }
        let is_worse = before.verdicts.iter().zip(&after.verdicts).any(|(old, new)| self.is_worse(old, new));
        if is_worse || !after.problems.is_empty() {
            let why = format!("The result would not be sure to load. {}", after.message);
            return Ok(refusal(storage, after, Some(false), &why));
        }
        let has_changed = files.iter().any(|file| file.action != FileAction::Kept);
        if self.goal == Goal::Mend && !has_changed && after.verdicts.iter().all(|it| it.outcome == Outcome::NoGpuCode) {
            return Ok(refusal(storage, after, None, &before.message));
        }

        let old_bytes = storage.size();
        let placed = storage.commit().map_err(|cause| Error::Io { path: name.clone(), cause })?;
        let gpus = short_list(self.question.gpus().map(Gpu::title), 4);
        let summary = match (self.goal, has_changed) {
            (Goal::Slim { .. }, true) if size >= old_bytes => {
                format!("For {gpus}, {name} loses the code of other GPUs, but is no smaller: that took little room.")
            }
            (Goal::Slim { .. }, true) => {
                format!("For {gpus}, {name} goes from {} to {}.", bytes(old_bytes), bytes(size))
            }
            (Goal::Slim { .. }, false) => format!("For {gpus}, {name} has nothing that gfxfit can take out."),
            (Goal::Mend, true) => format!("Once mended, {}", after.message),
            (Goal::Mend, false) => format!("There is nothing to mend: {}", after.message),
        };
        let mut notes = edits.notes;
        notes.extend((self.goal == Goal::Mend && has_changed).then(|| UNSUPPORTED.to_owned()));
        let kept = files.iter().filter(|file| file.action == FileAction::Kept).count();
        notes.extend((kept > 0).then(|| format!("The code of other GPUs stays in {}.", count(kept, "file"))));
        Ok(Rewrite {
            message: format!("{summary} {placed}").trim_end().to_owned(),
            passed: if self.goal == Goal::Mend { after.passed() } else { Some(true) },
            refused: false,
            old_bytes,
            new_bytes: size,
            files,
            notes,
            verdicts: after.verdicts,
            problems: Vec::new(),
        })
    }

    /// Unless a release was named, what loaded on any release must still load there once it is slimmed.
    fn is_worse(&self, old: &Verdict, new: &Verdict) -> bool {
        let is_for_all = self.goal != Goal::Mend && self.question.rocm().is_none();
        let mut releases = old.releases.iter().zip(&new.releases).filter(|_| is_for_all);
        let loses_its_code = new.outcome == Outcome::NoGpuCode && old.outcome != Outcome::NoGpuCode;
        new.outcome.is_no()
            || new.outcome.rank() < old.outcome.rank()
            || loses_its_code
            || releases.any(|((_, old), (_, new))| !old.is_no() && new.rank() < old.rank())
    }
}

/// What would let a refused input through.
fn ways_round(report: &Report, inventory: &Inventory) -> Vec<String> {
    let is_in_part = report.verdicts.iter().any(|verdict| verdict.outcome == Outcome::Partial);
    let has_files_to_spare = inventory.binaries().len() > 1 && (is_in_part || !report.problems.is_empty());
    let variable = report.verdicts.iter().find_map(Verdict::lone_override);
    let variable = variable.map(|fix| format!("If you run it under that override, say so with `--env {}`.", fix.text));
    variable.into_iter().chain(has_files_to_spare.then(|| LEAVE_OUT.to_owned())).collect()
}

fn refusal(storage: &dyn Storage, report: Report, passed: Option<bool>, why: &str) -> Rewrite {
    Rewrite {
        message: format!("{why} Nothing was written."),
        passed,
        refused: true,
        old_bytes: storage.size(),
        new_bytes: storage.size(),
        files: Vec::new(),
        notes: Vec::new(),
        verdicts: report.verdicts,
        problems: report.problems,
    }
}
