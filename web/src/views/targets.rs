//! The registry of processors and generic targets.

use gfxfit_core::{Outcome, Target, words};
use yew::prelude::*;

use crate::components::{TextBox, notice};

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) registry: Option<String>,
}

#[component]
pub(crate) fn TargetsView(Props { registry }: &Props) -> Html {
    let search = use_state(String::new);
    let set_search = search.setter();
    let headings =
        ["Target", "Mach", "Version", "Family", "Features", "Waves", "Generic", "Products, members and aliases"];
    html! {
        <>
            <div class="hero">
                <h1>{"Which target is my GPU?"}</h1>
                <p>{"Every AMDGPU processor and generic target, from gfx600 on."}</p>
            </div>
            <section class="card padded stack">
                <TextBox id="search" label="Find" placeholder="7800 XT, gfx11, 0x5b" value={(*search).clone()} on_change={move |text| set_search.set(text)} />
                {match find(search.trim(), registry.as_deref()) {
                    Ok(targets) => html! {
                        <div class="sideways" tabindex="0" role="group" aria-label="Targets">
                            <table>
                                <thead><tr>for heading in headings { <th scope="col">{heading}</th> }</tr></thead>
                                <tbody>{for targets.iter().map(row)}</tbody>
                            </table>
                        </div>
                    },
                    Err(message) => notice(Outcome::Unknown, &message),
                }}
            </section>
        </>
    }
}

/// The target that the text names, or else those with the text in their name or family.
fn find(text: &str, registry: Option<&str>) -> Result<Vec<Target>, String> {
    let all = gfxfit_core::targets(&[], registry).map_err(|error| error.to_string())?;
    let has_text = |target: &Target| {
        [&target.name, &target.family].iter().any(|field| field.to_lowercase().contains(&text.to_lowercase()))
    };
    let partial: Vec<Target> = all.into_iter().filter(has_text).collect();
    if partial.is_empty() {
        gfxfit_core::targets(&[text], registry).map_err(|error| error.to_string())
    } else {
        Ok(partial)
    }
}

fn row(target: &Target) -> Html {
    let short = [
        format!("{:#04x}", target.mach),
        target.version.clone().unwrap_or_default(),
        target.family.clone(),
        target.features.join(", "),
        words::list(&target.wave_sizes, "or"),
        target.generic.clone().unwrap_or_default(),
    ];
    html! {
        <tr>
            <th scope="row">{&target.name}</th>
            for text in short { <td class="unbroken">{text}</td> }
            <td class="wide muted">{[&target.products[..], &target.members, &target.aliases].concat().join(", ")}</td>
        </tr>
    }
}
