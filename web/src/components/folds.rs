//! Keeping most of a long answer out of the way.

use yew::prelude::*;

use super::controls::setting;

#[derive(PartialEq, Properties)]
pub(crate) struct FoldProps {
    pub(crate) summary: Html,
    pub(crate) children: Html,
    #[prop_or_default]
    pub(crate) class: Classes,
    #[prop_or_default]
    pub(crate) starts_open: bool,
}

/// Its children exist only while it is open, so they cost nothing and fetch nothing until then.
#[component]
pub(crate) fn Fold(props: &FoldProps) -> Html {
    let is_open = use_state_eq(|| props.starts_open);
    let ontoggle = setting(&is_open)
        .reform(|event: Event| event.target_unchecked_into::<web_sys::Element>().has_attribute("open"));
    html! {
        <details class={props.class.clone()} open={*is_open} {ontoggle}>
            <summary>{props.summary.clone()}</summary>
            if *is_open { <div class="stack">{props.children.clone()}</div> }
        </details>
    }
}

#[derive(PartialEq, Properties)]
pub(crate) struct FewProps {
    pub(crate) rows: Vec<Html>,
    pub(crate) first: usize,
}

/// The first few of many, and a button for more.
#[component]
pub(crate) fn Few(FewProps { rows, first }: &FewProps) -> Html {
    let shown = use_state(|| *first);
    let (rest, more) = (rows.len().saturating_sub(*shown), *shown + 100);
    html! {
        <>
            <div class="rows">{for rows.iter().take(*shown).cloned()}</div>
            if rest > 0 {
                <button type="button" class="button more" onclick={setting(&shown).reform(move |_| more)}>
                    {format!("Show {} more of {}", rest.min(100), words::number(rows.len() as u64))}
                </button>
            }
        </>
    }
}
