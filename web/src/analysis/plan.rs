//! What to build for.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{BuildPlan, SizeReport, plan};
use yew::prelude::*;

use crate::app::edit;
use crate::components::{ReleasePicker, TextBox, facts, notice, pasteable};
use crate::form::Form;
use crate::messages::{Fallible, Request};
use crate::services::engine::{Engine, use_reply};

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) form: UseReducerHandle<Form>,
    /// If files have been read.
    pub(crate) engine: Option<Engine>,
}

#[component]
pub(crate) fn PlanView(Props { form, engine }: &Props) -> Html {
    let size = use_reply::<Fallible<SizeReport>>(engine.clone(), Some(Request::Size(form.about_files())));
    let build = size.value.as_deref().and_then(|report| report.as_ref().ok());
    html! {
        <>
            <div class="hero">
                <h1>{"Which targets should I build for?"}</h1>
                <p>{"The shortest list for your users' GPUs, with generic targets wherever every release loads them."}</p>
            </div>
            <section class="card padded compact"><div class="fields">
                <TextBox id="gpu" label="GPUs to support" placeholder="MI300X, RX 7900 XTX, gfx1101, gfx1102" value={form.gpu.clone()} on_change={edit(form, |form, gpu| form.gpu = gpu)} />
                <ReleasePicker form={form.clone()} label="Oldest release" />
            </div></section>
            if !form.gpu.trim().is_empty() {
                {plan(&form.question(), build).map_or_else(|error| notice(Outcome::Unknown, &words::sentence(&error.to_string())), |plan| show(&plan))}
            }
        </>
    }
}

fn show(plan: &BuildPlan) -> Html {
    html! {
        <section id="plan" class="card padded stack">
            <div class="headline"><h2>{&plan.message}</h2></div>
            <p class="muted small">{plan.understood.join(" ")}</p>
            <dl class="facts">for (tool, text) in &plan.flags { <dt>{tool}</dt><dd>{pasteable(text)}</dd> }</dl>
            for generic in &plan.generics {
                <div class="stack close"><h3>{format!("Under {}, each GPU gives up", generic.name)}</h3>{facts(generic.gives_up.clone())}</div>
            }
            {plan.saving.as_ref().map_or_else(
                || html! { <p class="muted small">{"Check a file first to see what this would save."}</p> },
                |saving| notice(if plan.gpus_lost.is_empty() { Outcome::Loads } else { Outcome::Depends }, &saving.message),
            )}
            for note in &plan.notes { {notice(Outcome::NoGpuCode, note)} }
        </section>
    }
}
