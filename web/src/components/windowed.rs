//! A table of any length, of which only the rows in view are fetched from the worker and drawn.

use std::ops::Range;

use web_sys::Element;
use yew::prelude::*;

use super::icons::{self, icon};
use crate::messages::{Listing, Request, Row, Rows, Wanted};
use crate::services::engine::{Engine, use_reply};

/// As in tables.css.
pub(crate) const ROW_PIXELS: usize = 32;
/// A screenful is 13 rows. The window moves a step at a time, and spans a step on either side.
const STEP_ROWS: usize = 20;

/// The rows to fetch, and the handler that follows the scrolling.
#[hook]
pub(crate) fn use_window() -> (Range<usize>, Callback<Event>) {
    let step = use_state_eq(|| 0_usize);
    let range = step.saturating_sub(1) * STEP_ROWS..(*step + 2) * STEP_ROWS;
    let onscroll = Callback::from(move |event: Event| {
        let pixels = usize::try_from(event.target_unchecked_into::<Element>().scroll_top()).unwrap_or(0);
        step.set(pixels / ROW_PIXELS / STEP_ROWS);
    });
    (range, onscroll)
}

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub(super) engine: Engine,
    pub(super) listing: Listing,
    pub(super) label: &'static str,
    /// How many of the first rows can be selected, which one is, and who to tell.
    #[prop_or_default]
    pub(super) selection: Option<(usize, usize, Callback<usize>)>,
    #[prop_or_default]
    pub(super) on_download: Callback<Wanted>,
}

#[component]
pub(super) fn Windowed(props: &Props) -> Html {
    let (range, onscroll) = use_window();
    let reply = use_reply::<Rows>(Some(props.engine.clone()), Some(Request::Rows(props.listing, range)));
    let row = |(index, row): (usize, &Row)| {
        let (class, style) =
            (classes!("row", row.nested.then_some("nested")), format!("top: {}px", index * ROW_PIXELS));
        let cells = html! {
            <>
                <span class="name" title={row.name.clone()}><bdi>{&row.name}</bdi></span>
                <span class="muted" title={row.description.clone()}>{&row.description}</span>
                <span class="number">{words::bytes(row.size)}</span>
                if let Some(wanted) = row.download.clone() {
                    <button type="button" class="save" title="Download" aria-label={format!("Download {}", row.description)}
                        onclick={props.on_download.reform(move |_| wanted.clone())}>{icon(icons::SAVE)}</button>
                }
            </>
        };
        match props.selection.as_ref().filter(|(selectable, ..)| index < *selectable) {
            Some((_, selected, on_select)) => html! {
                <button key={index} type="button" {class} {style} aria-pressed={(index == *selected).to_string()} onclick={on_select.reform(move |_| index)}>{cells}</button>
            },
            None => html! { <div key={index} {class} {style}>{cells}</div> },
        }
    };
    html! {
        <div class="windowed" role="group" aria-label={props.label} tabindex="0" {onscroll}>
            if let Some(Rows { total, first, rows }) = reply.value.as_deref() {
                <div style={format!("height: {}px", total * ROW_PIXELS)}>{for (*first..).zip(rows).map(row)}</div>
            }
        </div>
    }
}
