//! The main view: files and a GPU in, a verdict out.

use std::rc::Rc;

use gfxfit_core::Outcome;
use words::bytes;
use yew::prelude::*;

use super::results::Results;
use crate::analysis::{Compare, Kernels, Size};
use crate::app::edit;
use crate::components::{DropZone, QuestionForm, Samples, Switcher, TargetTable, notice};
use crate::form::Understood;
use crate::form::{Form, Tab};
use crate::live::HostPreset;
use crate::messages::{Checked, Progress};
use crate::reading::{Event, Phase, Reading};
use gfxfit_core::QuestionError;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) form: UseReducerHandle<Form>,
    pub(crate) reading: UseReducerHandle<Reading>,
    pub(crate) understood: Rc<Result<Understood, QuestionError>>,
    pub(crate) answer: Option<Rc<Checked>>,
    pub(crate) survey: Option<Rc<Checked>>,
}

#[component]
pub(crate) fn CheckView(Props { form, reading, understood, answer, survey }: &Props) -> Html {
    let has_files = !reading.title.is_empty();
    html! {
        <>
            if !has_files {
                <div class="hero">
                    <h1>{"Will this binary run on this AMD GPU?"}</h1>
                    <p>{"Find out before you run it. If not, you get the cause and a fix to paste."}</p>
                </div>
            }
            <div class={classes!("ask", has_files.then_some("compact"))}>
                <DropZone reading={reading.clone()} />
                <QuestionForm form={form.clone()} understood={understood.clone()}><HostPreset form={form.clone()} /></QuestionForm>
            </div>
            {match (&reading.phase, reading.engine()) {
                (Phase::Busy(progress), _) => in_progress(reading, progress),
                (Phase::Done(overview), Some(engine)) => html! {
                    <>
                        if overview.summary.code_objects > 0 {
                            <nav class="tabs" aria-label="About the files"><Switcher<Tab> value={form.tab} on_change={edit(form, |form, tab| form.tab = tab)} /></nav>
                        }
                        {match if overview.summary.code_objects > 0 { form.tab } else { Tab::Verdict } {
                            Tab::Verdict => html! {
                                <Results form={form.clone()} {engine} title={reading.title.clone()} overview={overview.clone()} answer={answer.clone()} survey={survey.clone()} />
                            },
                            Tab::Kernels => html! { <Kernels {engine} question={form.question()} /> },
                            Tab::Size => html! { <Size {engine} question={form.survey()} /> },
                            Tab::Compare => html! { <Compare {engine} question={form.question()} /> },
                        }}
                    </>
                },
                (phase, _) => html! {
                    <>
                        if let Phase::Stopped(why) = phase { {notice(Outcome::Unknown, why)} }
                        <Samples reading={reading.clone()} />
                    </>
                },
            }}
        </>
    }
}

fn in_progress(reading: &UseReducerHandle<Reading>, progress: &Progress) -> Html {
    let dispatcher = reading.dispatcher();
    let cancel = move |_| dispatcher.dispatch(Event::Stopped("Reading was cancelled, so there is no verdict."));
    html! {
        <section class="card padded stack">
            <div class="spread">
                <h2>{"Reading "}<span class="muted small">{format!("{} of {}", bytes(progress.bytes), bytes(reading.size))}</span></h2>
                if !reading.title.is_empty() { <button type="button" id="cancel" class="button" onclick={cancel}>{"Cancel"}</button> }
            </div>
            <progress aria-label="Read so far" max={reading.size.max(1).to_string()} value={progress.bytes.to_string()} />
            <TargetTable summary={progress.found.clone()} />
        </section>
    }
}
