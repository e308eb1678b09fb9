//! The files against every host of a dashboard: predicted here, and then verified there.

use gfxfit_core::{Outcome, Question};
use gfxfit_live::{Failure, Forecast, GroupForecast, Run, Scope};
use words::{count, sentence, short_list};
use yew::prelude::*;

use super::host_panel::{joined, prepare};
use super::job::{JobContext, use_job};
use super::runs::RunCard;
use super::sign_in::pending_view;
use super::use_fleet;
use crate::components::{
    CopyButton, Few, Fold, Switcher, TextBox, VerdictCard, badge, notice, outcome_icon, pasteable, setting, tone,
};
use crate::form::Choice;
use crate::messages::{Request, Upload, UploadRequest};
use crate::services::api::{Api, use_api};
use crate::services::engine::{Engine, use_reply};

#[derive(Clone, Copy, PartialEq)]
enum HostChoice {
    OnePerKind,
    Chosen,
    All,
}

impl Choice for HostChoice {
    const ALL: &[(Self, &str, &str)] =
        &[(Self::OnePerKind, "", "One of each kind"), (Self::Chosen, "", "Chosen hosts"), (Self::All, "", "All hosts")];
}

#[derive(PartialEq, Properties)]
pub(crate) struct FleetPanelProps {
    pub(crate) engine: Engine,
    /// What the files are called.
    pub(crate) title: String,
    pub(crate) question: Question,
}

#[component]
pub(crate) fn FleetPanel(FleetPanelProps { engine, title, question }: &FleetPanelProps) -> Html {
    let (api, fleet, job) = (use_api(), use_fleet(), use_job::<Run>());
    let (choice, chosen, label) =
        (use_state(|| HostChoice::OnePerKind), use_state(String::new), use_state(String::new));
    let roster = fleet.value.as_ref().map(|fleet| fleet.roster());
    let request = roster.clone().map(|roster| Request::Forecast(roster, question.clone()));
    let predicted = use_reply::<Result<Forecast, String>>(Some(engine.clone()), request).value;

    let names = chosen.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned);
    let scope = match *choice {
        HostChoice::OnePerKind => Scope::OnePerGroup,
        HostChoice::Chosen => Scope::Named(names.collect()),
        HostChoice::All => Scope::All,
    };
    let cannot_start = job.is_busy() || scope == Scope::Named(Vec::new());
    let upload = UploadRequest {
        roster: roster.unwrap_or_default(),
        scope,
        question: question.clone(),
        kernel: None,
        fingerprint: Some(title.clone()),
    };
    let (starter, given) = (job.clone(), (api.clone(), engine.clone(), upload, (*label).clone()));
    let onclick = move |_| {
        let (api, engine, upload, label) = given.clone();
        starter.start("Gathering the GPU code…", async move |context| {
            submit(&api, &engine, upload, label, &context).await
        });
    };
    html! {
        <>
            <section id="on-fleet" class="card padded stack">
                {match predicted.as_deref() {
                    Some(Ok(forecast)) => predictions(forecast),
                    Some(Err(error)) => notice(Outcome::Unknown, &sentence(error)),
                    None => html! { <h2>{"On the fleet"}</h2> },
                }}
                {pending_view(&api, &fleet)}
                if let Some(Ok(_)) = predicted.as_deref() {
                    <div class="toolbar ruled">
                        <TextBox
                            id="label"
                            label="Really load it, as a run called"
                            placeholder="nightly, PR 412"
                            value={(*label).clone()}
                            on_change={setting(&label)}
                        />
                        <Switcher<HostChoice> value={*choice} on_change={setting(&choice)} />
                        <button type="button" id="verify" class="button primary" disabled={cannot_start} {onclick}>
                            {"Verify"}
                        </button>
                    </div>
                    if *choice == HostChoice::Chosen {
                        <TextBox
                            id="hosts"
                            label="Hosts"
                            placeholder="Their names, separated by commas"
                            value={(*chosen).clone()}
                            on_change={setting(&chosen)}
                        />
                    }
                }
            </section>
            {job.view(|run| html! { <RunCard id={run.id.clone()} /> })}
        </>
    }
}

fn predictions(forecast: &Forecast) -> Html {
    let absent: Vec<Html> = forecast
        .absent
        .iter()
        .map(|absent| html! { <p class="small"><b>{&absent.host}</b>{" "}{&absent.message}</p> })
        .collect();
    html! {
        <>
            <div class={classes!("spread", "headline", tone(forecast.outcome()))}>
                <h2 class="signed">{outcome_icon(forecast.outcome())}{&forecast.message}</h2>
                <CopyButton label="Copy as Markdown" text={forecast.to_markdown()} />
            </div>
            <Few rows={forecast.groups.iter().map(group).collect::<Vec<_>>()} first={20} />
            if !absent.is_empty() {
                <Fold summary={html! { {format!("{} not up, and so not counted", count(absent.len(), "host"))} }}>
                    <Few rows={absent} first={10} />
                </Fold>
            }
            if !forecast.offload_archs.is_empty() {
                <div class="stack close" id="cover">
                    <h3 class="eyebrow">{"The shortest target list that covers the fleet"}</h3>
                    {pasteable(&forecast.offload_archs.join(";"))}
                </div>
            }
            {for forecast.caveat().map(|caveat| notice(Outcome::Depends, &caveat))}
        </>
    }
}

fn group(group: &GroupForecast) -> Html {
    let verdicts = group.report.iter().flat_map(|report| report.distinct_verdicts()).collect::<Vec<_>>();
    let cause = verdicts.iter().find_map(|verdict| verdict.reasons.first()).map(|reason| &reason.message);
    let summary = html! {
        <>
            <b data-predicted={group.outcome.name()}>{&group.title}</b>
            <span class="chips">{badge(group.outcome, group.outcome.name())}</span>
            <span class="muted small brief">{cause.cloned()}</span>
            <span class="muted small">{count(group.hosts.len(), "host")}</span>
        </>
    };
    html! {
        <Fold class="line" {summary}>
            <p class="muted small">{short_list(&group.hosts, 30)}</p>
            if verdicts.is_empty() { {notice(group.outcome, &group.message)} }
            for verdict in verdicts { <VerdictCard verdict={verdict.clone()} /> }
        </Fold>
    }
}

async fn submit(
    api: &Api,
    engine: &Engine,
    upload: UploadRequest,
    label: String,
    context: &JobContext,
) -> Result<Run, Failure> {
    let Upload { mut submission, images } = prepare(engine, upload).await?;
    submission.label = label;
    context.say.emit(format!("Sending {} of GPU code…", words::bytes(submission.images.iter().sum())));
    let head = serde_json::to_vec(&submission).map_err(Failure::internal)?;
    api.post(
        "runs",
        &vec![("submission", head.len().to_string())],
        Some(&joined(&head, Ok(images))?),
        Some(&context.signal),
    )
    .await
}
