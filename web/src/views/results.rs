//! What a finished read shows: the answer first, then the coverage, then the contents.

use std::rc::Rc;

use gfxfit_core::{Code, Outcome, Question, Report, Verdict};
use yew::prelude::*;

use crate::app::edit;
use crate::components::{
    Contents, CopyButton, CoverageGrid, ReleaseGrid, Switcher, VerdictCard, VerdictDialog, expected_targets, fix,
    legend, notice, prose,
};
use crate::form::{Detail, Form};
use crate::live::{FleetPanel, HostPanel};
use crate::messages::{Checked, Overview};
use crate::services::api::{Role, use_api};
use crate::services::engine::Engine;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub(super) form: UseReducerHandle<Form>,
    pub(super) engine: Engine,
    pub(super) title: String,
    pub(super) overview: Rc<Overview>,
    pub(super) answer: Option<Rc<Checked>>,
    pub(super) survey: Option<Rc<Checked>>,
}

fn report(checked: Option<&Rc<Checked>>) -> Option<&Report> {
    (**checked?).as_ref().ok()
}

#[component]
pub(super) fn Results(Props { form, engine, title, overview, answer, survey }: &Props) -> Html {
    let role = use_api().role.filter(|_| overview.binaries > 0);
    let opened = use_state(|| None::<(Question, usize)>);
    let (open, close) = (opened.setter(), opened.setter());
    let asked = report(answer.as_ref()).filter(|report| !report.survey);
    // The release grid follows the user's own GPUs where there are any, since only they have neighbours and variables.
    let (grid, question) = match form.detail {
        Detail::Releases if asked.is_some() => (answer, form.question()),
        _ => (survey, form.survey()),
    };
    let on_open = Callback::from(move |(index, release): (usize, Option<String>)| {
        let mut question = question.clone();
        question.rocm = release.or(question.rocm);
        open.set(Some((question, index)));
    });
    // With no code of its own it may still compile some, or link ROCm's libraries.
    let is_judged = |all: &Report| {
        all.verdicts.iter().any(|verdict| !matches!(verdict.outcome, Outcome::NoGpuCode | Outcome::Unknown))
    };
    let uses_gpu = overview.binaries > 0 || report(survey.as_ref()).is_some_and(is_judged);

    html! {
        <>
            {for report(answer.as_ref()).and_then(|report| report.error_match.as_ref()).map(|found| {
                notice(found.explained.map_or(Outcome::Unknown, |explained| if explained { Outcome::Fails } else { Outcome::NoGpuCode }), &found.message)
            })}
            // The form cannot tell beforehand that its globs match no file.
            if let (Some(Err(error)), true) = (survey.as_deref(), form.understand().is_ok()) { {notice(Outcome::Unknown, &words::sentence(error))} }
            {for report(survey.as_ref()).and_then(|report| report.expected_targets.as_ref()).map(expected_targets)}
            {for asked.map(verdicts)}
            {for role.map(|role| match role {
                Role::Host => html! { <HostPanel engine={engine.clone()} question={form.about_files()} /> },
                Role::Dashboard => html! { <FleetPanel engine={engine.clone()} title={title.clone()} question={form.about_files()} /> },
            })}
            if let (Some(all), Some(grid), true) = (report(survey.as_ref()), grid.clone(), uses_gpu) {
                <section id="coverage" class="card padded stack">
                    <div class={classes!("spread", asked.is_none().then_some("headline"))}>
                        <div>
                            <h2>{if asked.is_some() { "Coverage" } else { &all.message }}</h2>
                            <p class="muted">{if asked.is_some() && form.detail == Detail::Coverage { &all.message } else { "Choose a cell for the cause, the fix and the loader's steps." }}</p>
                        </div>
                        <Switcher<Detail> value={form.detail} on_change={edit(form, |form, detail| form.detail = detail)} />
                    </div>
                    if form.detail == Detail::Releases { <ReleaseGrid report={grid} {on_open} /> } else { <CoverageGrid report={grid} {on_open} /> }
                    if asked.is_none() { {warnings(all)} }
                    <div class="spread">{legend()}if asked.is_none() { {markdown(all)} }</div>
                </section>
            }
            if !uses_gpu && asked.is_none() {
                <section class="card padded stack">
                    <div class="headline"><h2>{prose(&overview.summary.message)}</h2></div>
                    if let Some(all) = report(survey.as_ref()) {
                        {warnings(all)}
                        {for all.verdicts.iter().take(1).map(cuda_build)}
                    }
                </section>
            }
            if overview.binaries > 0 || overview.files + overview.problems.1 > 1 {
                <Contents engine={engine.clone()} overview={overview.clone()} question={asked.map(|_| form.question())} />
            }
            if let Some((question, index)) = (*opened).clone() {
                <VerdictDialog engine={engine.clone()} {question} {index} on_close={move |()| close.set(None)} />
            }
        </>
    }
}

fn cuda_build(verdict: &Verdict) -> Html {
    let reasons = verdict.reasons.iter().filter(|reason| reason.code == Code::CudaBuild);
    html! { <>for reason in reasons { <p>{prose(&reason.message)}</p> }{for verdict.fixes.iter().map(fix)}</> }
}

fn verdicts(report: &Report) -> Html {
    match report.distinct_verdicts()[..] {
        [verdict] => html! { <VerdictCard verdict={verdict.clone()}>{markdown(report)}</VerdictCard> },
        ref several => html! {
            <>
                <div class="spread headline"><h2>{&report.message}</h2>{markdown(report)}</div>
                for verdict in several { <VerdictCard verdict={(*verdict).clone()} /> }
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
