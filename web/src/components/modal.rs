//! A dialog over the page. The browser keeps the focus inside, closes it on Escape, and gives the focus back.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::icons::{self, icon};
use crate::services::focus;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) label: &'static str,
    #[prop_or_default]
    pub(crate) class: &'static str,
    /// It stays hidden until then.
    #[prop_or(true)]
    pub(crate) is_ready: bool,
    /// A selector of what gets the focus if the dialog is removed without being closed, as by Back.
    pub(crate) opener: &'static str,
    pub(crate) on_close: Callback<()>,
    pub(crate) children: Html,
}

#[component]
pub(crate) fn Modal(props: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), props.is_ready), |(node, is_ready)| {
        node.cast::<HtmlDialogElement>().filter(|_| *is_ready).inspect(|dialog| _ = dialog.show_modal());
    });
    use_effect_with(props.opener, |&opener| move || _ = focus::is_lost().then(|| focus::move_to(opener)));
    let on_backdrop =
        |event: MouseEvent| event.target_dyn_into::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close);
    html! {
        <dialog ref={node} class={props.class} aria-label={props.label} onclose={props.on_close.reform(drop)} onclick={on_backdrop}>
            {props.children.clone()}
        </dialog>
    }
}

pub(crate) fn close_button() -> Html {
    html! { <form method="dialog"><button class="button">{icon(icons::CROSS)}{"Close"}</button></form> }
}
