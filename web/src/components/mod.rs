//! The parts that views are made of. Text from a file only ever becomes a text node or an attribute's value.

mod contents;
mod controls;
mod coverage;
mod drop_zone;
mod expected_targets;
mod folds;
mod icons;
mod question_form;
mod text;
mod verdict_card;
mod verdict_dialog;
mod windowed;

pub(crate) use contents::{Contents, TargetTable};
pub(crate) use controls::{CopyButton, Switcher, TextBox, setting};
pub(crate) use coverage::{CoverageGrid, ReleaseGrid, legend};
pub(crate) use drop_zone::{DropZone, Samples};
pub(crate) use expected_targets::expected_targets;
pub(crate) use folds::{Few, Fold};
pub(crate) use icons::{outcome_icon, tone};
pub(crate) use question_form::{QuestionForm, ReleasePicker};
pub(crate) use text::{badge, facts, failure_notice, moment, notice, pasteable, prose};
pub(crate) use verdict_card::{VerdictCard, fix};
pub(crate) use verdict_dialog::VerdictDialog;
pub(crate) use windowed::{ROW_PIXELS, use_window};
