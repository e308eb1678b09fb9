//! The answer of the packager's gate.

use gfxfit_core::{ExpectedTargets, Outcome, TargetMismatch};
use yew::prelude::*;

use super::folds::Few;
use super::icons::{outcome_icon, tone};
use super::terms::Terms;

const MISMATCHES_LISTED: usize = 30;

pub(crate) fn expected_targets(expected: &ExpectedTargets) -> Html {
    let (outcome, label) = match expected.passed {
        Some(true) => (Outcome::Loads, "Targets as expected"),
        Some(false) => (Outcome::Fails, "Targets differ"),
        None => (Outcome::Unknown, "Targets not known"),
    };
    let row = |mismatch: &TargetMismatch| html! { <p class="signed small">{outcome_icon(outcome)}<span>{mismatch.to_string()}</span></p> };
    let rows: Vec<Html> = expected.mismatches.iter().map(row).collect();
    html! {
        <article id="expected-targets" class={classes!("card", "verdict", tone(outcome))}>
            <header>{outcome_icon(outcome)}<div><p class="eyebrow">{label}</p><h2>{Terms::default().prose(&expected.message)}</h2></div></header>
            if !rows.is_empty() { <div class="stack close padded"><Few {rows} first={MISMATCHES_LISTED} /></div> }
        </article>
    }
}
