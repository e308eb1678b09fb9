//! The verdict behind a cell of a grid.

use gfxfit_core::Question;
use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::VerdictCard;
use super::icons::{self, icon};
use crate::messages::{Checked, Request};
use crate::services::engine::{Engine, use_reply};

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) engine: Engine,
    pub(crate) question: Question,
    /// Which of the question's verdicts.
    pub(crate) index: usize,
    pub(crate) on_close: Callback<()>,
}

#[component]
pub(crate) fn VerdictDialog(props: &Props) -> Html {
    let reply = use_reply::<Checked>(Some(props.engine.clone()), Some(Request::Check(props.question.clone())));
    let verdict = reply.value.as_deref().and_then(|checked| checked.as_ref().ok()?.verdicts.get(props.index)).cloned();
    let node = use_node_ref();
    use_effect_with((node.clone(), verdict.is_some()), |(node, is_ready)| {
        // The browser keeps the focus inside, closes on Escape, and returns the focus to the cell.
        node.cast::<HtmlDialogElement>().filter(|_| *is_ready).inspect(|dialog| _ = dialog.show_modal());
    });

    let dialog = node.clone();
    let close = Callback::from(move |_: MouseEvent| {
        dialog.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close)
    });
    let on_backdrop =
        close.filter_reform(|event: MouseEvent| event.target_dyn_into::<HtmlDialogElement>().map(|_| event));
    html! {
        <dialog ref={node} aria-label="Verdict" onclose={props.on_close.reform(|_| ())} onclick={move |event| _ = on_backdrop.emit(event)}>
            if let Some(verdict) = verdict {
                <VerdictCard {verdict} show_steps=true>
                    <button type="button" class="button" onclick={close}>{icon(icons::CROSS)}{"Close"}</button>
                </VerdictCard>
            }
        </dialog>
    }
}
