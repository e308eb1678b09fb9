//! An error or a log, explained with no file.

use gfxfit_core::{Explanation, Outcome};
use yew::prelude::*;

use crate::app::edit;
use crate::components::{ReleasePicker, TextBox, VerdictCard, notice, prose};
use crate::form::{Form, View};

const EXAMPLES: [&str; 4] =
    ["invalid device function", "hipErrorNoBinaryForGpu", "HSA_STATUS_ERROR_INVALID_ISA", "218"];

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) form: UseReducerHandle<Form>,
}

#[component]
pub(crate) fn ExplainView(Props { form }: &Props) -> Html {
    // The log speaks for itself: what was typed about another machine must not colour it.
    let question = Form { error: form.error.clone(), rocm: form.rocm.clone(), ..Form::default() }.question();
    let explained = use_memo(question, |question| question.error.is_some().then(|| gfxfit_core::explain(question)));
    let set_error = edit(form, |form, error| form.error = error);
    html! {
        <>
            <div class="hero">
                <h1>{"What does this error mean?"}</h1>
                <p>{"Paste its name, its number, or a whole log from AMD_LOG_LEVEL=1."}</p>
            </div>
            <section class="card question">
                <TextBox id="error" class="tall" label="The error or log" placeholder="HIP error: invalid device function" value={form.error.clone()} on_change={&set_error} />
                <div class="spread">
                    <div class="chips">
                        for example in EXAMPLES { <button type="button" class="button" onclick={set_error.reform(move |_| example.to_owned())}>{example}</button> }
                    </div>
                    <ReleasePicker form={form.clone()} />
                </div>
            </section>
            {match &*explained {
                Some(Ok(explanation)) => explanation_of(explanation, &edit(form, |form, _| form.view = View::Check)),
                Some(Err(error)) => notice(Outcome::Unknown, &words::sentence(&error.to_string())),
                None => Html::default(),
            }}
        </>
    }
}

fn explanation_of(explanation: &Explanation, to_check: &Callback<MouseEvent>) -> Html {
    html! {
        <>
            for verdict in &explanation.verdicts { <VerdictCard verdict={verdict.clone()} /> }
            if explanation.verdicts.is_empty() {
                <section id="causes" class="card padded stack">
                    <h2>{&explanation.message}</h2>
                    if !explanation.causes.is_empty() {
                        <p class="eyebrow">{"Likeliest first"}</p>
                        <ol class="causes">for cause in &explanation.causes { <li>{prose(&cause.message)}</li> }</ol>
                        <div><button type="button" class="button primary" onclick={to_check}>{"Check a file against this error"}</button></div>
                    }
                </section>
            }
            <p class="muted small">{explanation.understood.join(" ")}</p>
        </>
    }
}
