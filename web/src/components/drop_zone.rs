//! Where files come in: the drop zone with its pickers, and the samples.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::icons::{self, icon};
use crate::reading::{self, Reading};
use crate::services::api::use_api;
use crate::services::files;

const SAMPLES: [(&str, &str); 4] = [
    ("libradeon.so", "A typical library, built for three processors"),
    ("libgeneric.so", "Generic targets, in compressed bundles"),
    ("libuneven.so", "One source file was built for fewer GPUs"),
    ("gfx12-5-generic.hsaco", "A target that is newer than most runtimes"),
];

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) reading: UseReducerHandle<Reading>,
}

#[component]
pub(crate) fn DropZone(Props { reading }: &Props) -> Html {
    let dispatcher = reading.dispatcher();
    let onchange = Callback::from(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let picked = files::chosen(input.files());
        // Or else choosing the same file again, after a rebuild, would be no change.
        input.set_value("");
        if !picked.is_empty() {
            reading::start(&dispatcher, picked);
        }
    });
    let promise = match use_api().has_token() {
        true => "Read in your browser. Only Verify sends anything, and only GPU code.",
        false => "Read in your browser. Nothing leaves this computer.",
    };
    let is_empty = reading.title.is_empty();
    html! {
        <section class="drop" aria-label="Your files">
            if is_empty {
                {icon(icons::DROP)}
                <h2>{"Drop a file or a folder here"}</h2>
                <p class="muted">{"A wheel, a .deb, .rpm or .conda package, an archive, a library or a .hsaco"}</p>
            } else {
                <h1>{&reading.title}{" "}<span class="muted small unbroken">{words::bytes(reading.size)}</span></h1>
            }
            <div class="pickers">
                <label class={classes!("button", is_empty.then_some("primary"))}>
                    {if is_empty { "Choose files" } else { "Other files" }}
                    <input type="file" class="unseen" multiple=true onchange={&onchange} />
                </label>
                <label class="button">
                    {if is_empty { "Choose a folder" } else { "A folder" }}
                    <input type="file" class="unseen" webkitdirectory=true {onchange} />
                </label>
            </div>
            <p class="promise">{icon(icons::LOCK)}{promise}</p>
        </section>
    }
}

#[component]
pub(crate) fn Samples(Props { reading }: &Props) -> Html {
    let sample = |(name, description): (&'static str, &'static str)| {
        let dispatcher = reading.dispatcher();
        html! {
            <li>
                <button type="button" class="card" onclick={move |_| reading::start_with(&dispatcher, files::sample(name))}>
                    <b class="mono">{name}</b>
                    <span class="muted small">{description}</span>
                </button>
            </li>
        }
    };
    html! {
        <section class="stack">
            <h2 class="eyebrow">{"No file at hand? Try a sample"}</h2>
            <ul class="samples">{for SAMPLES.map(sample)}</ul>
        </section>
    }
}
