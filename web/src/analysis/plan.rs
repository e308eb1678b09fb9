//! What to build for.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{BuildPlan, GenericFit, plan};
use yew::prelude::*;

use super::use_sizes;
use crate::components::{facts, notice, pasteable, question_box, question_fold, restartable_job_view};
use crate::jobs::analysis::{self, Fitting};
use crate::state::Field;
use crate::workspace::use_workspace;

#[component]
pub(crate) fn PlanView() -> Html {
    let workspace = use_workspace();
    let question = workspace.question.question();
    let mut about_files = question.clone();
    (about_files.gpus, about_files.rocm) = (Vec::new(), None);
    let (sizes, measuring) = use_sizes(&workspace, about_files.clone());
    let planned = workspace
        .question
        .is_filled(Field::Gpu)
        .then(|| plan(&question, sizes.iter().flatten().next().map(|it| &**it)));
    let generics: Vec<String> =
        planned.iter().flatten().flat_map(|plan| &plan.generics).map(|it| it.name.clone()).collect();
    let input = workspace.input().filter(|_| !generics.is_empty());
    let fitting = input.map(|input| Fitting { input: input.clone(), generics, question: about_files });
    let (job, wanted) = (workspace.jobs.generic_fits.clone(), fitting.clone());
    use_effect(move || {
        wanted.into_iter().for_each(|it| job.ensure(it, "Reading the instructions", analysis::generic_fits))
    });
    let job = &workspace.jobs.generic_fits;
    let fits = fitting.as_ref().and_then(|fitting| job.answer(fitting)).map_or(&[][..], |fits| fits);
    let saving = match (&sizes, measuring) {
        (_, Some(measuring)) => measuring,
        (Some(Err(why)), _) => notice(Outcome::Unknown, why),
        _ if workspace.input().is_none() => {
            html! { <p class="muted small">{"Check a file first to see what this would save."}</p> }
        }
        _ => Html::default(),
    };
    html! {
        <>
            <div class="hero">
                <h1>{"Which targets should I build for?"}</h1>
                <p>{"The shortest list for your users' GPUs, with generic targets wherever every release loads them."}</p>
            </div>
            <section class="card question compact">
                <div class="fields">
                    {question_box(&workspace, Field::Gpu, Some(("GPUs to support", "MI300X, RX 7900 XTX, gfx1101, gfx1102")))}
                    {question_box(&workspace, Field::Rocm, Some(("Oldest release", "Not sure")))}
                </div>
                {question_fold(&workspace, "Which files count, and registry rows", &[Field::Include, Field::Exclude, Field::Registry])}
            </section>
            {for planned.map(|planned| match planned {
                Ok(plan) => show(&plan, fits, html! { <>{for fitting.iter().map(|it| restartable_job_view(job, it))}</> }, saving),
                Err(error) => notice(Outcome::Unknown, &words::sentence(&error.to_string())),
            })}
        </>
    }
}

/// `fits` has a list for each generic target, once the job in `fitting` is done. `no_saving` says why it has none, if it has none.
fn show(plan: &BuildPlan, fits: &[Vec<GenericFit>], fitting: Html, no_saving: Html) -> Html {
    let fit =
        |fit: &GenericFit| notice(if fit.fits == Some(true) { Outcome::Loads } else { Outcome::Depends }, &fit.message);
    html! {
        <section id="plan" class="card padded stack">
            <div class="headline"><h2>{&plan.message}</h2></div>
            <p class="muted small">{plan.understood.join(" ")}</p>
            <dl class="facts">for (tool, text) in &plan.flags { <dt>{tool}</dt><dd>{pasteable(text)}</dd> }</dl>
            for (index, generic) in plan.generics.iter().enumerate() {
                <div class="stack close generic">
                    <h3>{format!("Under {}, each GPU gives up", generic.name)}</h3>
                    {facts(generic.gives_up.clone())}
                    {for fits.get(index).into_iter().flatten().map(fit)}
                </div>
            }
            {fitting}
            {plan.saving.as_ref().map_or(
                no_saving,
                |saving| notice(if plan.gpus_lost.is_empty() { Outcome::Loads } else { Outcome::Depends }, &saving.message),
            )}
            for note in &plan.notes { {notice(Outcome::NoGpuCode, note)} }
        </section>
    }
}
