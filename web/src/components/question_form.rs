//! The GPU box, the release, and the less usual parts of the question.

use std::rc::Rc;

use gfxfit_core::Outcome;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::controls::TextBox;
use super::icons::{outcome_icon, tone};
use crate::app::edit;
use crate::form::Form;
use crate::form::Understood;
use gfxfit_core::QuestionError;

const LOADERS: [(&str, &str); 4] = [
    ("", "The usual one for the code"),
    ("hip", "HIP, linked into a program"),
    ("hip-module", "HIP, through hipModuleLoadData"),
    ("hsa", "HSA directly"),
];

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) form: UseReducerHandle<Form>,
    pub(crate) understood: Rc<Result<Understood, QuestionError>>,
    /// Presets.
    #[prop_or_default]
    pub(crate) children: Html,
}

#[component]
pub(crate) fn QuestionForm(Props { form, understood, children }: &Props) -> Html {
    let starts_open = use_state(|| !(form.env.is_empty() && form.loader.is_empty() && form.error.is_empty()));
    let gate_starts_open = use_state(|| {
        [&form.expect_targets, &form.require_targets, &form.include, &form.exclude].iter().any(|text| !text.is_empty())
    });
    let has_several = (**understood).as_ref().is_ok_and(|understood| understood.gpus.len() > 1);
    let is_pasted_host = !form.together && (**understood).as_ref().is_ok_and(|understood| understood.has_gpus_together);
    let together =
        edit(form, |form, event: Event| form.together = event.target_unchecked_into::<HtmlInputElement>().checked());
    html! {
        <section class="card question" aria-label="Your GPU">
            <div class="fields">
                <TextBox id="gpu" label="Your GPU" placeholder="RX 7900 XTX, gfx90a, or rocminfo's output" value={form.gpu.clone()}
                    invalid={understood.is_err()} on_change={edit(form, |form, gpu| form.gpu = gpu)} />
                <ReleasePicker form={form.clone()} />
            </div>
            <div role="status">{how_it_was_read(understood)}</div>
            {children.clone()}
            if has_several && !is_pasted_host {
                <label class="tick"><input type="checkbox" checked={form.together} onchange={together} />{"These GPUs are in one machine, in this order"}</label>
            }
            <details open={*starts_open}>
                <summary>{"Variables, loader, an error you saw"}</summary>
                <div class="stack">
                    <TextBox id="env" label="Environment variables" placeholder="HSA_OVERRIDE_GFX_VERSION=10.3.0" value={form.env.clone()}
                        on_change={edit(form, |form, env| form.env = env)} />
                    {select("loader", "Loader", LOADERS.map(|(value, label)| (value, label.to_owned())), &form.loader, &edit(form, |form, loader| form.loader = loader))}
                    <TextBox id="error" label="An error or a log, to see if the file explains it" placeholder="invalid device function"
                        value={form.error.clone()} on_change={edit(form, |form, error| form.error = error)} />
                    <TextBox id="registry" label="Registry rows, for a target that is not released" placeholder="[[target]]"
                        value={form.registry.clone()} on_change={edit(form, |form, registry| form.registry = registry)} />
                </div>
            </details>
            <details open={*gate_starts_open}>
                <summary>{"For packagers: expected targets, which files"}</summary>
                <div class="stack">
                    <TextBox id="expect-targets" label="Every bundle must hold exactly these targets" placeholder="gfx90a;gfx942;gfx1100"
                        value={form.expect_targets.clone()} on_change={edit(form, |form, list| form.expect_targets = list)} />
                    <TextBox id="require-targets" label="Or at least these" placeholder="gfx942;gfx1100"
                        value={form.require_targets.clone()} on_change={edit(form, |form, list| form.require_targets = list)} />
                    <TextBox id="include" label="Judge only these files" placeholder="*.so, lib/rocblas"
                        value={form.include.clone()} on_change={edit(form, |form, globs| form.include = globs)} />
                    <TextBox id="exclude" label="Leave these out" placeholder="tests, *_debug.so"
                        value={form.exclude.clone()} on_change={edit(form, |form, globs| form.exclude = globs)} />
                </div>
            </details>
        </section>
    }
}

fn how_it_was_read(understood: &Result<Understood, QuestionError>) -> Html {
    let (outcome, text) = match understood {
        Err(error) => (Outcome::Fails, words::sentence(&error.to_string())),
        Ok(understood) if understood.sentences.is_empty() => {
            return html! { <p class="understood">{"Name no GPU to see them all."}</p> };
        }
        Ok(understood) => (Outcome::Loads, understood.sentences.join(" ")),
    };
    html! { <p id="understood" class={classes!("understood", tone(outcome))}>{outcome_icon(outcome)}<span>{text}</span></p> }
}

#[derive(PartialEq, Properties)]
pub(crate) struct PickerProps {
    pub(crate) form: UseReducerHandle<Form>,
    #[prop_or("ROCm release")]
    pub(crate) label: &'static str,
}

#[component]
pub(crate) fn ReleasePicker(PickerProps { form, label }: &PickerProps) -> Html {
    let mut releases = gfxfit_core::releases();
    // An address may name a release that has no profile of its own.
    if !form.rocm.is_empty() && !releases.contains(&form.rocm.as_str()) {
        releases.push(&form.rocm);
    }
    let options =
        [("", "Not sure".to_owned())].into_iter().chain(releases.into_iter().map(|name| (name, name.to_owned())));
    select("rocm", label, options, &form.rocm, &edit(form, |form, rocm| form.rocm = rocm))
}

fn select<'a>(
    id: &'static str,
    label: &str,
    options: impl IntoIterator<Item = (&'a str, String)>,
    current: &str,
    on_change: &Callback<String>,
) -> Html {
    let option = |(value, label): (&str, String)| html! { <option value={value.to_owned()} selected={value == current}>{label}</option> };
    let onchange = on_change.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    html! { <label class="field"><span>{label}</span><select {id} {onchange}>{for options.into_iter().map(option)}</select></label> }
}
