//! The files, really loaded on the host that serves the page.

use std::rc::Rc;

use gfxfit_core::Question;
use gfxfit_live::{Failure, Group, Host, Request as Asked, Roster, Scope, Verification};
use js_sys::{Array, Uint8Array};
use web_sys::Blob;
use yew::prelude::*;

use super::job::{JobContext, use_job};
use super::launch_form::{LaunchText, launch_form};
use super::sign_in::pending_view;
use super::use_host;
use super::verification::verification;
use crate::app::edit;
use crate::components::{Fold, failure_notice};
use crate::form::Form;
use crate::messages::{Prepared, Request, Upload, UploadRequest};
use crate::services::api::{Api, use_api};
use crate::services::engine::Engine;

#[derive(PartialEq, Properties)]
pub(crate) struct PresetProps {
    pub(crate) form: UseReducerHandle<Form>,
}

#[component]
pub(crate) fn HostPreset(PresetProps { form }: &PresetProps) -> Html {
    let Some(host) = use_host().value.filter(|host| !host.agents.is_empty()) else { return Html::default() };
    let fill = edit(form, |form, question: Question| {
        (form.gpu, form.together, form.env) = (question.gpus.concat(), true, question.env.join(" "));
        form.rocm = question.rocm.unwrap_or_default();
    });
    let title = host.title();
    html! {
        <button type="button" id="preset" class="button preset" onclick={fill.reform(move |_| host.typed_question())}>
            {"Use this host: "}{title}
        </button>
    }
}

#[derive(PartialEq, Properties)]
pub(crate) struct HostPanelProps {
    pub(crate) engine: Engine,
    pub(crate) question: Question,
}

#[component]
pub(crate) fn HostPanel(HostPanelProps { engine, question }: &HostPanelProps) -> Html {
    let (api, host, job, launch) = (use_api(), use_host(), use_job::<Verification>(), use_state(LaunchText::default));
    let Some(report) = host.value.clone() else {
        return html! {
            <Fold summary={html! { {"Verify on this host"} }} starts_open={api.has_token()}>
                {pending_view(&api, &host)}
            </Fold>
        };
    };
    // A server on a laptop has no GPU, and nothing to offer.
    if let Err(failure) = report.usable() {
        return html! { <Fold summary={html! { {"This host cannot verify"} }}>{failure_notice(&failure)}</Fold> };
    }
    let onclick = {
        let (job, given) = (job.clone(), (api, engine.clone(), report.clone(), question.clone(), (*launch).clone()));
        move |_| {
            let (api, engine, host, question, launch) = given.clone();
            job.start("Gathering the GPU code…", async move |context| {
                verify(&api, &engine, host, question, &launch, &context).await
            });
        }
    };
    html! {
        <section id="on-host" class="card padded stack">
            <div class="spread">
                <div>
                    <h2>{"On this host"}</h2>
                    <p class="muted">
                        {report.title()}{". Verifying sends it the GPU code alone, and really loads that."}
                    </p>
                </div>
                <button type="button" id="verify" class="button primary" disabled={job.is_busy()} {onclick}>
                    {if launch.is_filled() { "Verify and launch" } else { "Verify on this host" }}
                </button>
            </div>
            {launch_form(&launch)}
            {job.view(verification)}
        </section>
    }
}

pub(super) async fn prepare(engine: &Engine, upload: UploadRequest) -> Prepared {
    engine
        .reply(&Request::Prepare(Box::new(upload)))
        .await
        .unwrap_or_else(|| Err(Failure::usage("the files were put away")))
}

/// `head`, and then `rest`.
pub(super) fn joined(head: &[u8], rest: Result<Blob, wasm_bindgen::JsValue>) -> Result<Blob, Failure> {
    let whole = rest.and_then(|rest| Blob::new_with_blob_sequence(&Array::of2(&Uint8Array::from(head), &rest)));
    whole.map_err(|_| Failure::usage("the browser has no room for the upload"))
}

async fn verify(
    api: &Api,
    engine: &Engine,
    host: Rc<Host>,
    question: Question,
    launch: &LaunchText,
    context: &JobContext,
) -> Result<Verification, Failure> {
    let (launch, expected, tolerance) = launch
        .parse()
        .await?
        .map_or((None, Vec::new(), 0.0), |(launch, expected, tolerance)| (Some(launch), expected, tolerance));
    let group = Group { hosts: vec![String::new()], report: (*host).clone(), ..Group::default() };
    let (roster, kernel) =
        (Roster { groups: vec![group], absent: Vec::new() }, launch.as_ref().map(|launch| launch.kernel.clone()));
    let Upload { mut submission, images } =
        prepare(engine, UploadRequest { roster, scope: Scope::All, question, kernel, fingerprint: None }).await?;
    let why_none = submission.untried.pop().map(|untried| untried.message).unwrap_or_default();
    let (ranges, plan) = (submission.image_ranges(), submission.assignments.pop().ok_or(Failure::usage(why_none))?);
    let (asked, mut seen) = (Asked { launch, ..Asked::default() }, plan.start);
    for (number, (item, image)) in plan.items.iter().enumerate() {
        context.say.emit(format!("Loading {} of {}…", number + 1, plan.items.len()));
        let ((query, arguments), range) = (asked.for_item(item).to_query(), &ranges[*image]);
        let body = joined(&arguments, images.slice_with_f64_and_f64(range.start as f64, range.end as f64))?;
        seen.absorb(item, api.post("verify", &query, Some(&body), Some(&context.signal)).await)?;
    }
    seen.compare(&expected, tolerance);
    seen.conclude(&host);
    Ok(seen)
}
