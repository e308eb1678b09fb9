//! The boxes of the question, and how it was read.

use gfxfit_core::{Os, Outcome};
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::controls::TextBox;
use super::folds::Disclosure;
use super::icons::{outcome_icon, tone};
use super::text::notice;
use crate::state::Field;
use crate::workspace::{Workspace, use_workspace};

const LOADERS: [(&str, &str); 7] = [
    ("", "The usual one for the code"),
    ("hip", "HIP, linked into a program"),
    ("hip-module", "HIP, through hipModuleLoadData"),
    ("hsa", "HSA directly"),
    ("openmp", "LLVM's OpenMP"),
    ("libgomp", "GCC's OpenMP and OpenACC"),
    ("opencl", "ROCm's OpenCL"),
];

/// Its usual label, and an example.
fn wording(field: Field) -> (&'static str, &'static str) {
    match field {
        Field::Gpu => ("Your GPU", "RX 7900 XTX, gfx90a, or rocminfo's output"),
        Field::Rocm => ("ROCm release", "Not sure"),
        Field::Os => ("System", "Automatic"),
        Field::Loader => ("Loader", ""),
        Field::LoaderVersion => ("For OpenMP, the installed LLVM or GCC", "The program's own, or such as 14"),
        Field::Env => ("Environment variables", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        Field::Error => ("An error or a log, to see if the file explains it", "invalid device function"),
        Field::Registry => ("Registry rows, for a target that is not released", "[[target]]"),
        Field::ExpectTargets => ("Every bundle must hold exactly these targets", "gfx90a;gfx942;gfx1100"),
        Field::RequireTargets => ("Or at least these", "gfx942;gfx1100"),
        Field::Include => ("Judge only these files", "*.so, lib/rocblas"),
        Field::Exclude => ("Leave these out", "tests, *_debug.so"),
    }
}

/// `own_wording` is a label and an example in place of the usual ones.
pub(crate) fn question_box(
    workspace: &Workspace,
    field: Field,
    own_wording: Option<(&'static str, &'static str)>,
) -> Html {
    let ((label, placeholder), id) = (own_wording.unwrap_or(wording(field)), field.name());
    let (value, on_change) = (AttrValue::from(workspace.question[field].clone()), workspace.set(field));
    let invalid = workspace.wrong_field() == Some(field);
    let releases =
        || [("", placeholder)].into_iter().chain(gfxfit_core::releases().into_iter().map(|name| (name, name)));
    let options: Vec<_> = match field {
        Field::Rocm => releases().collect(),
        Field::Os => [("", placeholder)].into_iter().chain(Os::ALL.map(|os| (os.name(), os.title()))).collect(),
        Field::Loader => LOADERS.into(),
        _ => return html! { <TextBox {id} {label} {placeholder} {value} {invalid} {on_change} /> },
    };
    html! { <Select {id} {label} {options} {value} {invalid} {on_change} /> }
}

pub(crate) fn question_fold(workspace: &Workspace, summary: &'static str, fields: &[Field]) -> Html {
    let has_content = fields.iter().any(|&field| workspace.question.is_filled(field));
    html! {
        <Disclosure {summary} {has_content}>{for fields.iter().map(|&field| question_box(workspace, field, None))}</Disclosure>
    }
}

/// How the question was read or what is wrong with it, and what its link lacked.
pub(crate) fn understanding(workspace: &Workspace, if_empty: &str) -> Html {
    let (outcome, text) = match &*workspace.understood {
        Err(mistake) => (Some(Outcome::Fails), mistake.message.clone()),
        Ok(asked) if asked.parsed.understood().is_empty() => (None, if_empty.to_owned()),
        Ok(asked) => (Some(Outcome::Loads), asked.parsed.understood().join(" ")),
    };
    let left_out = workspace.state.left_out.iter().filter(|field| workspace.state.place.view.fields().contains(field));
    let left_out = words::list(left_out.map(|&field| format!("“{}”", wording(field).0)), "and");
    html! {
        <div role="status" class="stack close">
            <p id="understood" class={classes!("understood", outcome.map(tone))}>{for outcome.map(outcome_icon)}<span>{text}</span></p>
            if !left_out.is_empty() {
                {notice(Outcome::Depends, &format!("The address could not hold all of {left_out}, so the answer may not be the one that was shown before."))}
            }
        </div>
    }
}

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    /// Presets.
    pub(crate) children: Html,
}

#[component]
pub(crate) fn QuestionForm(Props { children }: &Props) -> Html {
    let workspace = use_workspace();
    let together = workspace.question.together;
    // A tool's output says by itself that its GPUs are one machine's.
    let has_choice = workspace
        .asked()
        .is_some_and(|asked| asked.parsed.machines().len() > 1 || (together && asked.parsed.gpus().count() > 1));
    let onchange = workspace.edit(|state, is_ticked| state.question.together = is_ticked);
    let onchange = onchange.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().checked());
    let gate = [Field::ExpectTargets, Field::RequireTargets, Field::Include, Field::Exclude];
    html! {
        <section class="card question" aria-label="Your GPU">
            <div class="fields">{question_box(&workspace, Field::Gpu, None)}{for [Field::Rocm, Field::Os].map(|field| question_box(&workspace, field, None))}</div>
            {understanding(&workspace, "Name no GPU to see them all.")}
            {children.clone()}
            if has_choice {
                <label class="tick"><input type="checkbox" checked={together} {onchange} />{"These GPUs are in one machine, in this order"}</label>
            }
            {question_fold(&workspace, "Variables, loader, an error you saw", &[Field::Env, Field::Loader, Field::LoaderVersion, Field::Error, Field::Registry])}
            {question_fold(&workspace, "For packagers: expected targets, which files", &gate)}
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct SelectProps {
    id: &'static str,
    label: &'static str,
    /// Each value with its label.
    options: Vec<(&'static str, &'static str)>,
    value: AttrValue,
    invalid: bool,
    on_change: Callback<String>,
}

#[component]
fn Select(SelectProps { id, label, options, value, invalid, on_change }: &SelectProps) -> Html {
    let node = use_node_ref();
    // Once the user has picked one, an option's `selected` no longer counts.
    use_effect_with((node.clone(), value.clone()), |(node, value)| {
        _ = node.cast::<HtmlSelectElement>().map(|it| it.set_value(value))
    });
    // An address may have a value that is not among them.
    let other = options.iter().all(|(known, _)| value != known).then_some((value.as_str(), value.as_str()));
    let onchange = on_change.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    html! {
        <label class="field">
            <span>{*label}</span>
            <select id={*id} ref={node} aria-invalid={invalid.to_string()} {onchange}>
                for (value, label) in options.iter().copied().chain(other) { <option value={value.to_owned()}>{label}</option> }
            </select>
        </label>
    }
}
