//! The grids: GPUs by family, and GPUs against releases. Each is one stop for Tab, and arrow keys move within it.

use std::rc::Rc;

use gfxfit_core::{Outcome, Report, Verdict};
use web_sys::Element;
use yew::prelude::*;

use super::icons::{outcome_icon, outcome_label, tone};
use crate::services::focus;
use crate::state::Cell;

#[derive(Properties)]
pub(crate) struct Props {
    pub(crate) survey: Rc<Report>,
    /// About the GPUs that the question names, if any.
    pub(crate) own: Option<Rc<Report>>,
    pub(crate) on_open: Callback<Cell>,
}

/// A report is too large to compare, and `on_open` always does the same.
impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.survey, &other.survey)
            && self.own.as_ref().map(Rc::as_ptr) == other.own.as_ref().map(Rc::as_ptr)
    }
}

pub(crate) fn legend() -> Html {
    let outcomes = [Outcome::Loads, Outcome::Partial, Outcome::Depends, Outcome::Fails, Outcome::Unknown];
    html! { <ul class="legend">for outcome in outcomes { <li class={tone(outcome)}>{outcome_icon(outcome)}{outcome_label(outcome)}</li> }</ul> }
}

#[hook]
fn use_arrow_keys(columns: usize) -> (NodeRef, Callback<KeyboardEvent>) {
    let node = use_node_ref();
    let (grid, columns) = (node.clone(), u32::try_from(columns).unwrap_or(1));
    (
        node,
        Callback::from(move |event| {
            _ = grid.cast::<Element>().and_then(|grid| focus::by_arrow_keys(&event, &grid, columns))
        }),
    )
}

fn tab_stop(is_first: bool) -> &'static str {
    if is_first { "0" } else { "-1" }
}

#[component]
pub(crate) fn CoverageGrid(Props { survey, own, on_open }: &Props) -> Html {
    let (node, onkeydown) = use_arrow_keys(1);
    let mut families: Vec<&str> = Vec::new();
    for verdict in &survey.verdicts {
        families.extend(Some(verdict.family.as_str()).filter(|family| !families.contains(family)));
    }
    let cell = |(index, surveyed): (usize, &Verdict)| {
        // A GPU that the user named shows its own verdict, so that the page never says two things of it.
        let named =
            own.iter().flat_map(|own| &own.verdicts).filter(|own| own.gpu.processor() == surveyed.gpu.processor());
        let named = named.min_by_key(|own| (!own.outcome.is_no(), own.outcome == Outcome::Loads));
        let verdict = named.unwrap_or(surveyed);
        let has_override = verdict.outcome == Outcome::Fails && verdict.lone_override().is_some();
        let opened = Cell { gpu: verdict.gpu.to_string(), rocm: None };
        html! {
            <li>
                <button type="button" class={classes!("cell", tone(verdict.outcome), has_override.then_some("fixable"), named.map(|_| "own"))}
                    tabindex={tab_stop(index == 0)} data-gpu={surveyed.gpu.to_string()} data-outcome={verdict.outcome.name()}
                    onclick={on_open.reform(move |_| opened.clone())}>
                    <b>{surveyed.gpu.to_string()}</b>
                    {outcome_icon(verdict.outcome)}
                    <span>if named.is_some() { {"Yours"} } else { {surveyed.product.clone()} }</span>
                    <span class="unseen">{outcome_label(verdict.outcome)}</span>
                    if has_override { <span class="remark">{"Needs an override"}</span> }
                </button>
            </li>
        }
    };
    html! {
        <div class="families" ref={node} {onkeydown}>
            for family in families {
                <h3>{family}</h3>
                <ul class="cells">{for survey.verdicts.iter().enumerate().filter(|(_, verdict)| verdict.family == family).map(cell)}</ul>
            }
        </div>
    }
}

/// It follows the user's own GPUs where there are any.
#[component]
pub(crate) fn ReleaseGrid(Props { survey, own, on_open }: &Props) -> Html {
    let verdicts = &own.as_ref().unwrap_or(survey).verdicts;
    let releases = verdicts.first().map(|verdict| verdict.releases.as_slice()).unwrap_or_default();
    let (node, onkeydown) = use_arrow_keys(releases.len());
    let heading = |(name, _): &(String, Outcome)| match name.strip_suffix("-debian") {
        Some(version) => html! { <th scope="col"><small>{"Debian"}</small>{version}</th> },
        None => html! { <th scope="col">{name}</th> },
    };
    let row = |(row, verdict): (usize, &Verdict)| {
        let cell = |(column, (release, outcome)): (usize, &(String, Outcome))| {
            let label = format!("{} on {release}: {outcome}", verdict.gpu);
            let opened = Cell { gpu: verdict.gpu.to_string(), rocm: Some(release.clone()) };
            html! {
                <td>
                    <button type="button" class={tone(*outcome)} tabindex={tab_stop(row + column == 0)} title={label.clone()} aria-label={label}
                        data-gpu={verdict.gpu.to_string()} data-rocm={release.clone()} data-outcome={outcome.name()}
                        onclick={on_open.reform(move |_| opened.clone())}>{outcome_icon(*outcome)}</button>
                </td>
            }
        };
        let name = html! { <th scope="row">{verdict.gpu.to_string()}<span>{verdict.product.clone()}</span></th> };
        html! { <tr>{name}{for verdict.releases.iter().enumerate().map(cell)}</tr> }
    };
    html! {
        <div class="sideways" ref={node} {onkeydown}>
            <table class="matrix">
                <thead><tr><td></td>{for releases.iter().map(heading)}</tr></thead>
                <tbody>{for verdicts.iter().enumerate().map(row)}</tbody>
            </table>
        </div>
    }
}
