//! The files that a question's globs leave of an input.

use std::borrow::Cow;

use super::Question;
use super::subject::{self, shipped_release};
use crate::inventory::Inventory;
use crate::question_error::QuestionError;

/// What a question is about, of all that was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection<'a> {
    /// The files that are left.
    pub inventory: Cow<'a, Inventory>,
    /// `2 of 3 files`, if some were left out.
    pub share: Option<String>,
    /// The input brings a ROCm runtime of a known release, which takes the place of the installed one.
    pub ships_runtime: bool,
}

impl Question {
    /// Applies [`Question::include`] and [`Question::exclude`].
    ///
    /// # Errors
    ///
    /// If a glob is malformed, or they leave no file.
    pub fn select<'a>(&self, whole: &'a Inventory) -> Result<Selection<'a>, QuestionError> {
        let inventory = whole.filtered(&self.filter()?)?;
        let share = subject::selection(&inventory, whole);
        Ok(Selection { inventory, share, ships_runtime: shipped_release(whole).is_some() })
    }
}
