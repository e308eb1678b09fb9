//! An error or a log, explained with no file.

use gfxfit_core::{Explanation, Outcome};
use yew::prelude::*;

use crate::components::{fixes_for, notice, prose, question_box, question_fold, understanding};
use crate::state::{Field, View};
use crate::workspace::use_workspace;

const EXAMPLES: [&str; 4] =
    ["invalid device function", "hipErrorNoBinaryForGpu", "HSA_STATUS_ERROR_INVALID_ISA", "218"];

#[component]
pub(crate) fn ExplainView() -> Html {
    let workspace = use_workspace();
    let explained = use_memo(workspace.question.clone(), |text| {
        text.is_filled(Field::Error).then(|| gfxfit_core::explain(&text.question()))
    });
    let set_error = workspace.set(Field::Error);
    html! {
        <>
            <div class="hero">
                <h1>{"What does this error mean?"}</h1>
                <p>{"Paste its name, its number or the whole log, or drop the log here."}</p>
            </div>
            <section class="card question compact explain">
                {question_box(&workspace, Field::Error, Some(("The error or log", "HIP error: invalid device function")))}
                <div class="chips">
                    for example in EXAMPLES { <button type="button" class="button" onclick={set_error.reform(move |_| example.to_owned())}>{example}</button> }
                </div>
                <div class="fields">
                    {question_box(&workspace, Field::Gpu, Some(("Your GPU, if the log does not name it", "RX 7900 XTX")))}
                    {question_box(&workspace, Field::Rocm, None)}
                    {question_box(&workspace, Field::Os, Some(("System", "Automatic")))}
                </div>
                {understanding(&workspace, "")}
                {question_fold(&workspace, "Variables and registry rows", &[Field::Env, Field::Registry])}
            </section>
            <div role="status" class="answer">
                {match &*explained {
                    Some(Ok(explanation)) => explanation_of(explanation, &workspace.edit(|state, _| state.show(View::Check))),
                    Some(Err(error)) if workspace.asked().is_some() => notice(Outcome::Unknown, &words::sentence(&error.to_string())),
                    _ => Html::default(),
                }}
            </div>
        </>
    }
}

fn explanation_of(explanation: &Explanation, to_check: &Callback<MouseEvent>) -> Html {
    let reasons = explanation.reasons();
    html! {
        <>
            <section id="causes" class="card padded stack">
                <h2>{prose(&explanation.message)}</h2>
                if let [only] = reasons[..] {
                    <p>{prose(only)}</p>
                } else if !reasons.is_empty() {
                    <p class="eyebrow">{"Likeliest first"}</p>
                    <ol class="causes">for reason in &reasons { <li>{prose(reason)}</li> }</ol>
                }
                if !explanation.fixes.is_empty() {
                    <p class="eyebrow">{if explanation.fixes.len() > 1 { "Fixes" } else { "Fix" }}</p>
                    {fixes_for(&explanation.fixes, explanation.shell)}
                }
                if let Some(advice) = &explanation.advice {
                    <p class="muted">{prose(advice)}</p>
                    <div><button id="to-check" type="button" class="button primary" onclick={to_check}>{"Check a file against this error"}</button></div>
                }
            </section>
            for verdict in explanation.listed_verdicts() { {notice(verdict.outcome, &verdict.message)} }
            <p class="muted small">{explanation.understood.join(" ")}</p>
        </>
    }
}
