//! The parts of the page that go beyond whether code loads.

mod code;
mod compare;
mod kernel_detail;
mod kernel_table;
mod kernels;
mod plan;
mod size;
mod size_map;
mod treemap;

use gfxfit_core::Question;
use gfxfit_core::analysis::SizeReport;
use gfxfit_messages::Request;
use yew::prelude::*;

pub(crate) use self::compare::CompareTab;
pub(crate) use self::kernels::KernelsTab;
pub(crate) use self::plan::PlanView;
pub(crate) use self::size::SizeTab;
use crate::components::restartable_job_view;
use crate::jobs::analysis;
use crate::services::engine::{Reply, use_reply};
use crate::workspace::Workspace;

/// The sizes of the files for a question, and what to show until they have been measured.
#[hook]
fn use_sizes(workspace: &Workspace, question: Question) -> (Reply<SizeReport>, Option<Html>) {
    let (files, job) = (workspace.named_input(), &workspace.jobs.sizes);
    let (to_measure, starter) = (files.clone(), job.clone());
    use_effect(move || {
        to_measure.into_iter().for_each(|files| starter.ensure(files, "Measuring the sizes", analysis::sizes))
    });
    let engine = files.as_ref().and_then(|files| job.answer(files));
    let reply = use_reply(engine.map(|engine| (&**engine, Request::Size(question))));
    (reply, files.as_ref().filter(|_| engine.is_none()).map(|files| restartable_job_view(job, files)))
}

fn figure(value: Option<u32>) -> String {
    value.map_or("–".to_owned(), |value| words::number(value.into()))
}

/// An estimate, once there is one.
fn about(bytes: Option<u64>) -> String {
    bytes.map(|bytes| format!("about {}", words::bytes(bytes))).unwrap_or_default()
}
