//! A dashboard's history, and one run as it goes on.

use std::time::Duration;

use gfxfit_core::Outcome;
use gfxfit_live::{HostRun, Run, Stage, Verification};
use serde::Deserialize;
use yew::prelude::*;

use super::job::use_job;
use super::sign_in::pending_view;
use super::verification::verification;
use crate::app::edit;
use crate::components::{CopyButton, Few, Fold, badge, moment, notice, outcome_icon, setting, tone};
use crate::form::Form;
use crate::services::api::{use_api, use_fetched};

/// As many as the dashboard gives at once.
const RUNS_LISTED: usize = 50;

#[derive(PartialEq, Deserialize)]
struct History {
    runs: Vec<Run>,
}

#[derive(PartialEq, Properties)]
pub(crate) struct RunsViewProps {
    pub(crate) form: UseReducerHandle<Form>,
}

#[component]
pub(crate) fn RunsView(RunsViewProps { form }: &RunsViewProps) -> Html {
    let (api, skipped, open) = (use_api(), use_state(|| 0), edit(form, |form, id| form.run = id));
    let wanted = form.run.is_empty().then(|| ("runs".to_owned(), vec![("skip", skipped.to_string())]));
    let history = use_fetched(&api, wanted, |_: &History| Some(Duration::from_secs(4)));
    if !form.run.is_empty() {
        return html! {
            <>
                <div class="spread headline">
                    <h1>{"A run"}</h1>
                    <button type="button" class="button" onclick={open.reform(|_| String::new())}>{"All runs"}</button>
                </div>
                <RunCard id={form.run.clone()} />
            </>
        };
    }
    let row = |run: &Run| {
        let id = run.id.clone();
        html! {
            <button
                type="button"
                class={classes!("line", tone(Outcome::of_passing(run.passed)))}
                data-run={run.id.clone()}
                onclick={open.reform(move |_| id.clone())}
            >
                <b class="signed">{outcome_icon(Outcome::of_passing(run.passed))}{&run.file.name}</b>
                <span class="brief">{&run.label}</span>
                <span class="muted small brief">{&run.message}</span>
                <span class="muted small">{moment(run.created)}</span>
            </button>
        }
    };
    let page = |label: &str, to: usize| {
        html! { <button type="button" class="button" onclick={setting(&skipped).reform(move |_| to)}>{label}</button> }
    };
    html! {
        <>
            <div class="headline"><h1>{"Runs"}</h1></div>
            {pending_view(&api, &history)}
            if let Some(History { runs }) = history.value.as_deref() {
                <section class="card padded stack">
                    if runs.is_empty() { <p class="muted">{"No runs yet. Check a file, and then choose Verify."}</p> }
                    <div class="rows">{for runs.iter().map(row)}</div>
                </section>
                <div class="pickers">
                    if *skipped > 0 { {page("Newer", *skipped - RUNS_LISTED)} }
                    if runs.len() == RUNS_LISTED { {page("Older", *skipped + RUNS_LISTED)} }
                </div>
            }
        </>
    }
}

#[derive(PartialEq, Properties)]
pub(super) struct RunCardProps {
    pub(super) id: String,
}

#[component]
pub(super) fn RunCard(RunCardProps { id }: &RunCardProps) -> Html {
    let (api, cancelling) = (use_api(), use_job::<Run>());
    // The ID may come from a link, and must stay one part of the path.
    let id: String = id.chars().filter(char::is_ascii_alphanumeric).collect();
    let fetched = use_fetched(&api, Some((format!("runs/{id}"), Vec::new())), |run: &Run| {
        (run.state.is_open() || run.unsaved.is_some()).then_some(Duration::from_millis(700))
    });
    let Some(run) = fetched.value.clone() else { return pending_view(&api, &fetched) };
    let location = web_sys::window().map(|window| window.location());
    let link = location
        .and_then(|at| Some(format!("{}{}?run={id}", at.origin().ok()?, at.pathname().ok()?)))
        .unwrap_or_default();
    let (asker, job, route) = (api.clone(), cancelling.clone(), format!("runs/{id}/cancel"));
    let cancel = move |_| {
        let (api, route) = (asker.clone(), route.clone());
        job.start("Cancelling…", async move |_| api.post(&route, &Vec::new(), None, None).await);
    };
    let outcome = Outcome::of_passing(run.passed);
    html! {
        <section id="run" class="card padded stack" data-run={id.clone()} data-open={run.state.is_open().to_string()}>
            <div class={classes!("spread", tone(outcome))}>
                <h2 class="signed" aria-live="polite">{outcome_icon(outcome)}{&run.message}</h2>
                <div class="pickers">
                    if run.state.is_open() {
                        <button type="button" id="cancel-run" class="button" onclick={cancel}>
                            {"Cancel the run"}
                        </button>
                    }
                    <CopyButton label="Copy the link" text={link.clone()} />
                    <CopyButton label="Copy as Markdown" text={run.to_markdown(None)} />
                </div>
            </div>
            <p class="muted small">
                if !run.label.is_empty() { <b>{&run.label}</b>{" · "} }
                {for run.selection.iter().map(|selection| format!("{selection} in "))}
                {format!("{} · {} · ", run.file.name, words::bytes(run.file.size))}
                {moment(run.created)}{" · SHA-256 "}<span class="mono">{&run.file.sha256}</span>
            </p>
            {pending_view(&api, &fetched)}
            if !cancelling.is_busy() { {cancelling.view(|_| Html::default())} }
            {for run.unsaved.iter().map(|why| notice(Outcome::Fails, &format!("Not saved yet. {why}")))}
            <Few rows={run.ranked().into_iter().map(|result| host_line(&id, result)).collect::<Vec<_>>()} first={30} />
        </section>
    }
}

fn host_line(id: &str, result: &HostRun) -> Html {
    let summary = html! {
        <>
            <b data-host={result.host.clone()} data-observed={result.standing()}>{&result.host}</b>
            <span class="chips">
                <span class="muted small">{format!("predicted {},", result.predicted)}</span>
                {badge(result.outcome(), &result.standing())}
                if !result.agrees { {badge(Outcome::Fails, "not as predicted")} }
            </span>
            <span class="muted small brief">
                {if result.passed == Some(true) || result.message.is_empty() { &result.gpu } else { &result.message }}
            </span>
        </>
    };
    html! {
        <Fold class="line" key={result.host.clone()} {summary}>
            <p class="muted small">{&result.gpu}</p>
            if result.state == Stage::Done {
                <HostResult id={id.to_owned()} host={result.host.clone()} />
            } else {
                <p>{&result.message}</p>
            }
        </Fold>
    }
}

#[derive(PartialEq, Properties)]
struct HostResultProps {
    id: String,
    host: String,
}

#[component]
fn HostResult(HostResultProps { id, host }: &HostResultProps) -> Html {
    let api = use_api();
    let fetched =
        use_fetched::<Verification>(&api, Some((format!("runs/{id}/result"), vec![("host", host.clone())])), |_| None);
    fetched.value.as_deref().map_or_else(|| pending_view(&api, &fetched), verification)
}
