//! The grids: GPUs by family, and GPUs against releases.

use std::rc::Rc;

use gfxfit_core::{Outcome, Verdict};
use yew::prelude::*;

use super::icons::{outcome_icon, outcome_label, tone};
use crate::messages::Checked;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) report: Rc<Checked>,
    /// With the verdict's index and, from the release grid, the release.
    pub(crate) on_open: Callback<(usize, Option<String>)>,
}

impl Props {
    fn verdicts(&self) -> &[Verdict] {
        (*self.report).as_ref().map(|report| report.verdicts.as_slice()).unwrap_or_default()
    }
}

pub(crate) fn legend() -> Html {
    let outcomes = [Outcome::Loads, Outcome::Partial, Outcome::Depends, Outcome::Fails, Outcome::Unknown];
    html! { <ul class="legend">for outcome in outcomes { <li class={tone(outcome)}>{outcome_icon(outcome)}{outcome_label(outcome)}</li> }</ul> }
}

#[component]
pub(crate) fn CoverageGrid(props: &Props) -> Html {
    let verdicts = props.verdicts();
    let mut families: Vec<&str> = Vec::new();
    for verdict in verdicts {
        families.extend(Some(verdict.family.as_str()).filter(|family| !families.contains(family)));
    }
    let cell = |(index, verdict): (usize, &Verdict)| {
        let has_override = verdict.outcome == Outcome::Fails && verdict.lone_override().is_some();
        html! {
            <li>
                <button type="button" class={classes!("cell", tone(verdict.outcome), has_override.then_some("fixable"))}
                    data-gpu={verdict.gpu.to_string()} data-outcome={verdict.outcome.name()} onclick={props.on_open.reform(move |_| (index, None))}>
                    <b>{verdict.gpu.to_string()}</b>
                    {outcome_icon(verdict.outcome)}
                    <span>{verdict.product.clone()}</span>
                    <span class="unseen">{outcome_label(verdict.outcome)}</span>
                    if has_override { <span class="remark">{"Needs an override"}</span> }
                </button>
            </li>
        }
    };
    html! {
        <div class="families">
            for family in families {
                <h3>{family}</h3>
                <ul class="cells">{for verdicts.iter().enumerate().filter(|(_, verdict)| verdict.family == family).map(cell)}</ul>
            }
        </div>
    }
}

#[component]
pub(crate) fn ReleaseGrid(props: &Props) -> Html {
    let heading = |name: &str| match name.strip_suffix("-debian") {
        Some(version) => html! { <th scope="col"><small>{"Debian"}</small>{version}</th> },
        None => html! { <th scope="col">{name}</th> },
    };
    let row = |(index, verdict): (usize, &Verdict)| {
        let cell = |(release, outcome): &(String, Outcome)| {
            let (label, opened) = (format!("{} on {release}: {outcome}", verdict.gpu), release.clone());
            html! {
                <td>
                    <button type="button" class={tone(*outcome)} title={label.clone()} aria-label={label} data-gpu={verdict.gpu.to_string()}
                        data-rocm={release.clone()} data-outcome={outcome.name()} onclick={props.on_open.reform(move |_| (index, Some(opened.clone())))}>
                        {outcome_icon(*outcome)}
                    </button>
                </td>
            }
        };
        html! { <tr><th scope="row">{verdict.gpu.to_string()}<span>{verdict.product.clone()}</span></th>{for verdict.releases.iter().map(cell)}</tr> }
    };
    html! {
        <div class="sideways">
            <table class="matrix">
                <thead><tr><td></td>{for gfxfit_core::releases().into_iter().map(heading)}</tr></thead>
                <tbody>{for props.verdicts().iter().enumerate().map(row)}</tbody>
            </table>
        </div>
    }
}
