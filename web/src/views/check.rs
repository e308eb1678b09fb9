//! The main view: files and a GPU in, a verdict out.

use gfxfit_core::Outcome;
use yew::prelude::*;

use super::results::Results;
use crate::analysis::{CompareTab, KernelsTab, SizeTab};
use crate::components::{
    DropZone, JobProps, JobView, QuestionForm, Samples, Switcher, Terms, notice, outcome_icon, target_table, tone,
};
use crate::jobs::{Input, Progress};
use crate::live::HostPreset;
use crate::state::Tab;
use crate::workspace::{Workspace, use_workspace};

#[component]
pub(crate) fn CheckView() -> Html {
    let workspace = use_workspace();
    let given = workspace.jobs.files.asked();
    let found = Callback::from(|progress: Progress| target_table(&progress.standing().found, &Terms::default()));
    let reading = workspace.jobs.files.clone();
    let on_restart = given.filter(|given| !given.files.is_empty()).map(|_| {
        Callback::from(move |()| reading.asked().into_iter().for_each(|given| reading.read(given.files.clone())))
    });
    let tab = workspace.input().filter(|input| has_tabs(input)).map_or(Tab::Verdict, |_| workspace.state.place.tab);
    html! {
        <>
            if given.is_none() {
                <div class="hero">
                    <h1>{"Will this binary run on this AMD GPU?"}</h1>
                    <p>{"Find out before you run it. If not, you get the cause and a fix to paste."}</p>
                </div>
            }
            <div class={classes!("ask", given.map(|_| "compact"))}>
                <DropZone />
                <QuestionForm><HostPreset /></QuestionForm>
            </div>
            <div id="answer" class={classes!("answer", given.is_none().then_some("unseen"))} tabindex="-1">
                <div class={classes!("spread", workspace.input().is_none_or(|input| !has_tabs(input)).then_some("unseen"))}>
                    if workspace.input().is_some_and(|input| has_tabs(input)) {
                        <nav class="tabs" aria-label="About the files">
                            <Switcher<Tab> value={tab} on_change={workspace.go(|place, tab| (place.tab, place.shows_code) = (tab, false))} />
                        </nav>
                    }
                    {headline(&workspace, tab)}
                </div>
                if workspace.input().is_some() {
                    {about_files(&workspace, tab)}
                } else if let Some(given) = given {
                    <section id="reading" class="card padded"><JobView glimpse={found} {on_restart} ..JobProps::of(&workspace.jobs.files, given) /></section>
                }
            </div>
            <Samples />
        </>
    }
}

fn has_tabs(input: &Input) -> bool {
    input.overview.summary.code_objects > 0
}

/// The answer in a sentence, for screen readers on every tab and for the eye on those that do not say it.
fn headline(workspace: &Workspace, tab: Tab) -> Html {
    let report = workspace.answer.iter().flatten().next();
    let outcome = report.map(|report| match report.passed() {
        Some(true) if report.survey => Outcome::NoGpuCode,
        passed => Outcome::of_passing(passed),
    });
    let class = classes!("signed", "small", outcome.map(tone), (tab == Tab::Verdict).then_some("unseen"));
    html! { <p id="headline" role="status" {class}>{for outcome.map(outcome_icon)}{report.map(|report| report.headline())}</p> }
}

fn about_files(workspace: &Workspace, tab: Tab) -> Html {
    match tab {
        _ if workspace.asked().is_none() => notice(Outcome::Unknown, "Correct the marked box to get an answer."),
        Tab::Verdict => html! { <Results /> },
        Tab::Kernels => html! { <KernelsTab /> },
        Tab::Size => html! { <SizeTab /> },
        Tab::Compare => html! { <CompareTab /> },
    }
}
