//! The parts of the page that go beyond whether code loads.

mod compare;
mod kernel_detail;
mod kernels;
mod plan;
mod size;
mod treemap;

use gfxfit_core::{Outcome, Question};
use words::sentence;
use yew::prelude::*;

pub(crate) use self::compare::Compare;
pub(crate) use self::kernels::Kernels;
pub(crate) use self::plan::PlanView;
pub(crate) use self::size::Size;
use crate::components::notice;
use crate::messages::Fallible;
use crate::services::engine::{Engine, Reply};

/// Of each tab.
#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) engine: Engine,
    pub(crate) question: Question,
}

/// What `show` makes of the worker's reply, or else why there is none.
fn when_ready<T>(reply: &Reply<Fallible<T>>, waiting: &str, show: impl FnOnce(&T) -> Html) -> Html {
    match reply.value.as_deref() {
        Some(Ok(value)) => show(value),
        Some(Err(error)) => notice(Outcome::Unknown, &sentence(error)),
        None => html! { <p class="muted" role="status">{waiting}</p> },
    }
}

fn figure(value: Option<u32>) -> String {
    value.map_or("–".to_owned(), |value| words::number(value.into()))
}
