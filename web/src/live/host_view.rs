//! The GPUs of the host that serves the page, and its self-test.

use gfxfit_core::Outcome;
use gfxfit_live::{Host, Verification};
use yew::prelude::*;

use super::job::use_job;
use super::sign_in::{pending_view, sign_out};
use super::use_host;
use super::verification::verification;
use crate::components::{facts, notice};
use crate::services::api::use_api;

const ABOUT_SELFTEST: &str = "Runs a small kernel of gfxfit's own on each GPU, as specific and as generic code.";

#[component]
pub(crate) fn HostView() -> Html {
    let (api, host, test) = (use_api(), use_host(), use_job::<Verification>());
    let (asker, job) = (api.clone(), test.clone());
    let run = move |_| {
        let api = asker.clone();
        job.start("Loading and launching…", async move |context| {
            api.post("selftest", &Vec::new(), None, Some(&context.signal)).await
        });
    };
    html! {
        <>
            <div class="spread headline">
                <h1>{host.value.as_ref().map_or("This host".to_owned(), |host| host.title())}</h1>
                <div class="pickers">
                    if host.value.is_some() {
                        <button type="button" class="button" onclick={host.again.reform(drop)}>{"Ask again"}</button>
                    }
                    {sign_out(&api)}
                </div>
            </div>
            {pending_view(&api, &host)}
            if let Some(host) = &host.value {
                {report(host)}
                if !host.agents.is_empty() {
                    <section class="card padded stack">
                        <div class="spread">
                            <div><h2>{"Self-test"}</h2><p class="muted">{ABOUT_SELFTEST}</p></div>
                            <button
                                type="button"
                                id="selftest"
                                class="button primary"
                                disabled={test.is_busy()}
                                onclick={run}
                            >
                                {"Run the self-test"}
                            </button>
                        </div>
                        {test.view(verification)}
                    </section>
                }
            }
        </>
    }
}

pub(super) fn report(host: &Host) -> Html {
    let tone = if host.agents.is_empty() { Outcome::Fails } else { Outcome::Depends };
    html! {
        <>
            for problem in &host.problems { {notice(tone, &problem.message)} }
            <div class="agents">
                for (index, agent) in host.agents.iter().enumerate() {
                    <section class="card padded stack close">
                        <div><p class="eyebrow">{format!("GPU {index}")}</p><h2>{&agent.name}</h2></div>
                        {facts(agent.facts())}
                    </section>
                }
            </div>
            {facts(host.facts())}
        </>
    }
}
