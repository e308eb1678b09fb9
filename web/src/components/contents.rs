//! What the files hold: totals by target, the files, and each file's bundles and code objects.

use std::rc::Rc;

use gfxfit_core::{Outcome, Question, Summary};
use words::{bytes, count, list, number};
use yew::prelude::*;

use super::icons::{self, icon};
use super::text::{notice, prose};
use super::windowed::Windowed;
use crate::messages::{Listing, Overview, Packed, PickedFile, Request, Wanted};
use crate::services::engine::Engine;
use crate::services::files;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) engine: Engine,
    pub(crate) overview: Rc<Overview>,
    /// If it names a GPU.
    pub(crate) question: Option<Question>,
}

#[component]
pub(crate) fn Contents(Props { engine, overview, question }: &Props) -> Html {
    let selected = use_state(|| 0);
    let select = selected.setter();
    let (problems, all_problems) = &overview.problems;
    let (on_download, download_status) = use_downloads(engine);
    let download_button = |label: &'static str, question: Question| {
        let onclick = on_download.reform(move |_| Wanted::Picked(Box::new(question.clone())));
        html! { <button type="button" class="button" {onclick}>{icon(icons::SAVE)}{label}</button> }
    };
    html! {
        <section id="contents" class="card padded stack">
            <div class="spread">
                <div><h2>{"Contents"}</h2><p class="muted">{prose(&overview.summary.message)}</p></div>
                if overview.summary.code_objects > 0 {
                    <div id="downloads" class="spread">
                        {for question.clone().map(|question| download_button("Download what your GPU loads", question))}
                        {download_button("Download all code objects", Question::default())}
                    </div>
                }
            </div>
            {for download_status.map(|status| notice(Outcome::NoGpuCode, &status))}
            for problem in problems {
                {notice(Outcome::Unknown, &format!("{}, at byte {}: {}", problem.path, number(problem.offset), problem.message))}
            }
            if *all_problems > problems.len() {
                <p class="muted">{format!("{} could not be read either.", count(all_problems - problems.len(), "more place"))}</p>
            }
            <TargetTable summary={overview.summary.clone()} />
            if overview.files > 1 {
                <h3 class="eyebrow">{count(overview.files, "file")}</h3>
                <Windowed engine={engine.clone()} listing={Listing::Files} label="Files"
                    selection={(overview.binaries, *selected, Callback::from(move |index| select.set(index)))} />
            }
            if overview.binaries > 0 {
                <h3 class="eyebrow">{if overview.files > 1 { "In the selected file" } else { "In file order" }}</h3>
                <div><Windowed key={*selected} engine={engine.clone()} listing={Listing::Code(*selected)} label="Bundles and code objects" {on_download} /></div>
            }
        </section>
    }
}

/// What starts a download, and what to tell the user about the last one.
#[hook]
fn use_downloads(engine: &Engine) -> (Callback<Wanted>, Option<String>) {
    let status = use_state(|| None);
    let (engine, report) = (engine.clone(), status.setter());
    let start = Callback::from(move |wanted| {
        report.set(Some("Reading the input again for the download…".to_owned()));
        let report = report.clone();
        engine.ask(&Request::Extract(wanted), move |packed: Packed| {
            let save = |packed: PickedFile| {
                files::save(&packed.file).map_err(|_| "The browser refused the download.".to_owned())
            };
            report.set(packed.and_then(save).err());
        });
    });
    (start, (*status).clone())
}

#[derive(PartialEq, Properties)]
pub(crate) struct TableProps {
    pub(crate) summary: Summary,
}

#[component]
pub(crate) fn TargetTable(TableProps { summary }: &TableProps) -> Html {
    let sizes = || summary.targets.values().map(|share| share.bytes);
    let Some(largest) = sizes().max() else { return Html::default() };
    let figures = |objects, kernels, size| {
        html! {
            <><td class="number">{number(objects)}</td><td class="number">{number(kernels)}</td><td class="number">{bytes(size)}</td></>
        }
    };
    html! {
        <div class="sideways" tabindex="0" role="group" aria-label="Code by target">
            <table class="targets">
                <thead>
                    <tr>
                        <th scope="col">{"Target"}</th>
                        for heading in ["Code objects", "Kernels", "Unpacked"] { <th scope="col" class="number">{heading}</th> }
                        <td class="share"></td>
                        <th scope="col">{"Version"}</th>
                    </tr>
                </thead>
                <tbody>
                    for (target, share) in &summary.targets {
                        <tr>
                            <th scope="row">{target.to_string()}</th>
                            {figures(share.code_objects, share.kernels, share.bytes)}
                            <td class="share"><div style={format!("width: {:.1}%", 100.0 * share.bytes as f64 / largest as f64)}></div></td>
                            <td class="unbroken">{list(share.versions.iter().map(|version| format!("v{version}")), "and")}</td>
                        </tr>
                    }
                </tbody>
                <tfoot>
                    <tr><th scope="row">{count(summary.targets.len(), "target")}</th>{figures(summary.code_objects, summary.kernels, sizes().sum())}</tr>
                </tfoot>
            </table>
        </div>
    }
}
