//! Ways of showing text.

use gfxfit_core::Outcome;
use gfxfit_live::Failure;
use yew::prelude::*;

use super::controls::CopyButton;
use super::icons::{outcome_icon, tone};

/// A message from core, with what stands between backticks set as code.
pub(crate) fn prose(text: &str) -> Html {
    prose_with(text, &|words| html! { {words} })
}

/// `plain` draws all that is not code.
pub(super) fn prose_with(text: &str, plain: &dyn Fn(&str) -> Html) -> Html {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 {
            html! { <code>{part}</code> }
        } else {
            plain(part)
        }
    };
    if text.matches('`').count() % 2 == 1 { plain(text) } else { text.split('`').enumerate().map(part).collect() }
}

pub(crate) fn notice(outcome: Outcome, text: &str) -> Html {
    html! { <div class={classes!("notice", tone(outcome))} role="status">{outcome_icon(outcome)}<p>{prose(text)}</p></div> }
}

/// A word or two with the sign and colour of an outcome.
pub(crate) fn badge(outcome: Outcome, text: &str) -> Html {
    html! { <span class={classes!("chip", tone(outcome))}>{outcome_icon(outcome)}{text}</span> }
}

pub(crate) fn failure_notice(failure: &Failure) -> Html {
    notice(Outcome::Fails, &words::sentence(&failure.message))
}

/// Labels and their values.
pub(crate) fn facts(facts: impl IntoIterator<Item = (impl ToString, String)>) -> Html {
    html! { <dl class="facts tight">for (name, value) in facts { <dt>{name.to_string()}</dt><dd>{value}</dd> }</dl> }
}

/// Unix seconds, in the browser's time zone.
pub(crate) fn moment(seconds: u64) -> Html {
    let date = js_sys::Date::new(&(seconds as f64 * 1000.0).into());
    let (day, time) =
        ((date.get_full_year(), date.get_month() + 1, date.get_date()), (date.get_hours(), date.get_minutes()));
    html! { <time class="unbroken">{format!("{}-{:02}-{:02} {:02}:{:02}", day.0, day.1, day.2, time.0, time.1)}</time> }
}

/// A line to paste, with its button.
pub(crate) fn pasteable(text: &str) -> Html {
    html! { <div class="paste"><pre tabindex="0">{text}</pre><CopyButton text={text.to_owned()} /></div> }
}
