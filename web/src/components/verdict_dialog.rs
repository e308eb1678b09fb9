//! The verdict behind a cell of a grid.

use gfxfit_core::Report;
use gfxfit_messages::Request;
use yew::prelude::*;

use super::{Modal, VerdictCard, close_button};
use crate::services::engine::use_reply;
use crate::state::Cell;
use crate::workspace::use_workspace;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) cell: Cell,
}

#[component]
pub(crate) fn VerdictDialog(Props { cell }: &Props) -> Html {
    let workspace = use_workspace();
    let request = workspace.asked().map(|asked| {
        let mut question = asked.question.clone();
        question.rocm = cell.rocm.clone().or(question.rocm);
        // The user's own GPUs have neighbours and variables that the others have not.
        let is_own = asked.parsed.gpus().any(|gpu| gpu.target.to_string() == cell.gpu);
        if is_own { Request::Check(question) } else { Request::Survey(question) }
    });
    let report = use_reply::<Report>(workspace.judge().zip(request)).and_then(Result::ok);
    let verdict =
        report.and_then(|report| report.verdicts.iter().find(|verdict| verdict.gpu.to_string() == cell.gpu).cloned());
    html! {
        <Modal label="Verdict" is_ready={verdict.is_some()} opener="#coverage [tabindex='0']" on_close={workspace.go(|place, ()| place.cell = None)}>
            if let Some(verdict) = verdict { <VerdictCard {verdict} show_steps=true>{close_button()}</VerdictCard> }
        </Modal>
    }
}
