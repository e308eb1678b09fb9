//! What a finished read shows: the answer first, then the coverage, then the contents.

use std::rc::Rc;

use gfxfit_core::{Code, Outcome, Report, Verdict};
use yew::prelude::*;

use crate::components::{
    ContentsCard, CopyButton, CoverageGrid, ReleaseGrid, Steady, Switcher, VerdictCard, VerdictDialog,
    expected_targets, fixes, legend, notice, prose, restartable_job_view, rewrite_card,
};
use crate::live::{FleetPanel, HostPanel};
use crate::services::api::Role;
use crate::services::focus;
use crate::state::Detail;
use crate::workspace::{Workspace, use_workspace};

#[component]
pub(super) fn Results() -> Html {
    let workspace = use_workspace();
    let Some(input) = workspace.input() else { return Html::default() };
    let own = workspace.answer.iter().flatten().find(|report| !report.survey).cloned();
    let undo = workspace.edit(|state, ()| state.undo_fixes()).reform(|_| focus::move_to("#answer"));
    html! {
        <>
            if workspace.state.before_fixes.is_some() {
                <div class="spread notice tone-unknown">
                    <p>{"This is the answer with the fix applied. The boxes above show what it changed."}</p>
                    <button type="button" id="undo" class="button" onclick={undo}>{"Undo"}</button>
                </div>
            }
            if let Some(auditing) = workspace.auditing.as_ref().filter(|it| workspace.jobs.audit.answer(it).is_none()) {
                <section id="auditing" class="card padded">{restartable_job_view(&workspace.jobs.audit, auditing)}</section>
            }
            <Steady is_pending={workspace.answer.is_none()}>
                {for workspace.answer.iter().map(|answer| match answer {
                    Ok(report) => answer_of(&workspace, report),
                    Err(why) => notice(Outcome::Unknown, why),
                })}
            </Steady>
            {for own.as_deref().and_then(|report| rewrite_card(&workspace, Some(report)))}
            {for workspace.api.role.filter(|_| input.overview.binaries > 0).map(|role| match role {
                Role::Host => html! { <HostPanel /> },
                Role::Dashboard => html! { <FleetPanel /> },
            })}
            if workspace.asked().is_some_and(|asked| asked.names_gpus()) {
                <Steady is_pending={workspace.is_busy()}>
                    {for workspace.survey.iter().flatten().map(|survey| coverage(&workspace, survey, own.clone()))}
                </Steady>
            }
            <ContentsCard />
            if let Some(cell) = workspace.state.place.cell.clone() { <VerdictDialog {cell} /> }
        </>
    }
}

fn answer_of(workspace: &Workspace, report: &Rc<Report>) -> Html {
    let error_match = report.error_match.iter().map(|found| match found.explained {
        Some(true) => notice(Outcome::Fails, &found.message),
        Some(false) => notice(Outcome::NoGpuCode, &found.message),
        None => notice(Outcome::Unknown, &found.message),
    });
    // What the files add to the question, such as a runtime of their own.
    let typed = workspace.asked().map(|asked| asked.parsed.understood()).unwrap_or_default();
    let added = report.understood.iter().filter(|line| !typed.contains(line));
    html! {
        <>
            {for error_match}
            {for report.expected_targets.iter().map(expected_targets)}
            if report.survey { {coverage(workspace, report, None)} } else { {verdicts(report)} }
            for line in added { {notice(Outcome::NoGpuCode, line)} }
        </>
    }
}

fn coverage(workspace: &Workspace, survey: &Rc<Report>, own: Option<Rc<Report>>) -> Html {
    let (Some(input), is_the_answer) = (workspace.input(), own.is_none()) else { return Html::default() };
    // With no code of its own it may still compile some, or link ROCm's libraries.
    let is_judged =
        survey.verdicts.iter().any(|verdict| !matches!(verdict.outcome, Outcome::NoGpuCode | Outcome::Unknown));
    if input.overview.binaries == 0 && !is_judged {
        return html! { if is_the_answer { {without_code(&input.overview.summary.message, survey)} } };
    }
    let (detail, on_open) = (workspace.state.place.detail, workspace.go(|place, cell| place.cell = Some(cell)));
    let hint = match detail {
        Detail::Coverage if !is_the_answer => &survey.message,
        _ => "Choose a cell for the cause, the fix and the loader's steps.",
    };
    let ships_runtime = detail == Detail::Releases && input.overview.ships_runtime;
    html! {
        <section id="coverage" class="card padded stack">
            <div class={classes!("spread", is_the_answer.then_some("headline"))}>
                <div><h2>{if is_the_answer { &survey.message } else { "Coverage" }}</h2><p class="muted">{hint}</p></div>
                <Switcher<Detail> value={detail} on_change={workspace.go(|place, detail| place.detail = detail)} />
            </div>
            if ships_runtime {
                {notice(Outcome::NoGpuCode, "The files bring a ROCm runtime of their own, which is used whichever release is installed.")}
            }
            {match detail {
                Detail::Coverage => html! { <CoverageGrid survey={survey.clone()} {own} {on_open} /> },
                Detail::Releases => html! { <ReleaseGrid survey={survey.clone()} {own} {on_open} /> },
            }}
            if is_the_answer { {warnings(survey)} }
            <div class="spread">{legend()}if is_the_answer { {markdown(survey)} }</div>
        </section>
    }
}

fn without_code(message: &str, survey: &Report) -> Html {
    let cuda_build = |verdict: &Verdict| {
        let reasons = verdict.reasons.iter().filter(|reason| reason.code == Code::CudaBuild);
        html! { <>for reason in reasons { <p>{prose(&reason.message)}</p> }{for fixes(&verdict.fixes, false)}</> }
    };
    html! {
        <section class="card padded stack">
            <div class="headline"><h2>{prose(message)}</h2></div>
            {warnings(survey)}
            {for survey.verdicts.first().map(cuda_build)}
        </section>
    }
}

fn verdicts(report: &Report) -> Html {
    match report.distinct_verdicts()[..] {
        [verdict] => html! { <VerdictCard verdict={verdict.clone()} is_own=true>{markdown(report)}</VerdictCard> },
        ref several => html! {
            <>
                <div class="spread headline"><h2>{&report.message}</h2>{markdown(report)}</div>
                for verdict in several { <VerdictCard verdict={(*verdict).clone()} is_own=true /> }
            </>
        },
    }
}

fn warnings(report: &Report) -> Html {
    report.shared_warnings().into_iter().map(|warning| notice(Outcome::Depends, &warning.message)).collect()
}

fn markdown(report: &Report) -> Html {
    html! { <CopyButton label="Copy as Markdown" text={report.to_markdown()} /> }
}
