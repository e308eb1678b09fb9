//! The answer of the packager's gate.

use gfxfit_core::{ExpectedTargets, Outcome};
use yew::prelude::*;

use super::icons::{outcome_icon, tone};

const MISMATCHES_LISTED: usize = 30;

pub(crate) fn expected_targets(expected: &ExpectedTargets) -> Html {
    let (outcome, label) = match expected.passed {
        Some(true) => (Outcome::Loads, "Targets as expected"),
        Some(false) => (Outcome::Fails, "Targets differ"),
        None => (Outcome::Unknown, "Targets not known"),
    };
    let unlisted = expected.mismatches.len().saturating_sub(MISMATCHES_LISTED);
    html! {
        <article id="expected-targets" class={classes!("card", "verdict", tone(outcome))}>
            <header>{outcome_icon(outcome)}<div><p class="eyebrow">{label}</p><h2>{&expected.message}</h2></div></header>
            if !expected.mismatches.is_empty() {
                <ul class="outcomes padded">
                    for mismatch in expected.mismatches.iter().take(MISMATCHES_LISTED) {
                        <li>{outcome_icon(outcome)}<span>{mismatch.to_string()}</span></li>
                    }
                    if unlisted > 0 { <li class="muted">{format!("and {}", words::count(unlisted, "other"))}</li> }
                </ul>
            }
        </article>
    }
}
