//! The parts that views are made of. Text from a file only ever becomes a text node or an attribute's value.

mod contents;
mod controls;
mod coverage;
mod drop_zone;
mod expected_targets;
mod fix;
mod folds;
mod icons;
mod job_view;
mod modal;
mod question_form;
mod rewrite_card;
mod steady;
mod terms;
mod text;
mod verdict_card;
mod verdict_dialog;
mod windowed;

pub(crate) use contents::{ContentsCard, target_table};
pub(crate) use controls::{CopyButton, Switcher, TextBox, setting, sort_heading, unless_elsewhere};
pub(crate) use coverage::{CoverageGrid, ReleaseGrid, legend};
pub(crate) use drop_zone::{DropZone, Samples, pickers};
pub(crate) use expected_targets::expected_targets;
pub(crate) use fix::{fixes, fixes_for};
pub(crate) use folds::{Disclosure, Few, Fold};
pub(crate) use icons::{outcome_icon, outcome_label, tone};
pub(crate) use job_view::{
    JobView, Props as JobProps, download_button, download_status, job_view, restartable_job_view,
};
pub(crate) use modal::{Modal, close_button};
pub(crate) use question_form::{QuestionForm, question_box, question_fold, understanding};
pub(crate) use rewrite_card::rewrite_card;
pub(crate) use steady::Steady;
pub(crate) use terms::Terms;
pub(crate) use text::{badge, facts, failure_notice, moment, notice, pasteable, prose};
pub(crate) use verdict_card::VerdictCard;
pub(crate) use verdict_dialog::VerdictDialog;
pub(crate) use windowed::{Rows, Windowed, cell, use_range};
