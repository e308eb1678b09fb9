//! What the files hold: totals by target, the files, and each file's bundles and code objects.

use gfxfit_core::{Outcome, Problem, Summary};
use gfxfit_messages::{Contents, ContentsRow, Download, Listing, Request, Wanted, Window};
use words::{bytes, count, list, number};
use yew::prelude::*;

use super::controls::setting;
use super::folds::Few;
use super::icons::{self, icon};
use super::job_view::{download_button, download_status};
use super::steady::Steady;
use super::terms::Terms;
use super::text::notice;
use super::windowed::{Rows, Windowed, cell, use_range};
use crate::jobs::Export;
use crate::services::engine::use_reply;
use crate::workspace::{Workspace, use_workspace};

#[component]
pub(crate) fn ContentsCard() -> Html {
    let workspace = use_workspace();
    let asked = workspace.input().zip(workspace.asked());
    let reply =
        use_reply::<Contents>(asked.map(|(input, asked)| (&input.engine, Request::Contents(asked.question.clone()))));
    // Whatever is wrong with the question, the verdict has said.
    let contents = reply.iter().flatten().filter(|it| it.binaries > 0 || it.files + it.problems.len() > 1);
    html! { <Steady is_pending={reply.is_none()}>{for contents.map(|contents| card(&workspace, contents))}</Steady> }
}

fn card(workspace: &Workspace, contents: &Contents) -> Html {
    let Contents { summary, share, binaries, files, problems, more_problems, downloads } = contents;
    let button = |Download { wanted, is_picked, size }: &Download| {
        let (id, label) =
            if *is_picked { ("download-picked", "What your GPU loads") } else { ("download-all", "All code objects") };
        Some(download_button(
            workspace,
            id,
            label,
            &bytes(*size),
            Export::Code(workspace.input()?.clone(), wanted.clone()),
        ))
    };
    let problem =
        |it: &Problem| notice(Outcome::Unknown, &format!("{}, at byte {}: {}", it.path, number(it.offset), it.message));
    let listed = workspace.state.options.listed_file.min(files.saturating_sub(1));
    let terms = Terms::default();
    let (message, targets) = (terms.prose(&summary.message), target_table(summary, &terms));
    html! {
        <section id="contents" class="card padded stack">
            <div class="spread">
                <div>
                    <h2>{"Contents"}if let Some(share) = share { {format!(" of {share}")} }</h2>
                    <p class="muted">{message}</p>
                </div>
                <div id="downloads" class="pickers">{for downloads.iter().filter_map(button)}</div>
            </div>
            {download_status(workspace, |export| matches!(export, Export::Code(input, _) if Some(input) == workspace.input()))}
            if !problems.is_empty() { <Few rows={problems.iter().map(problem).collect::<Vec<_>>()} first={5} /> }
            if *more_problems > 0 { <p class="muted">{format!("{} could not be read either.", count(*more_problems, "more place"))}</p> }
            {targets}
            if *files > 1 {
                <h3 class="eyebrow">{count(*files, "file")}</h3>
                <ContentsList listing={Listing::Files} />
            }
            if listed < *binaries {
                <h3 class="eyebrow">{if *files > 1 { "In the selected file" } else { "In file order" }}</h3>
                <div><ContentsList key={listed} listing={Listing::Code(listed)} /></div>
            }
        </section>
    }
}

#[derive(PartialEq, Properties)]
struct ListProps {
    listing: Listing,
}

#[component]
fn ContentsList(ListProps { listing }: &ListProps) -> Html {
    let (workspace, (range, on_scroll), chosen_code) =
        (use_workspace(), use_range(Rows::OF_TABLES), use_state(|| None));
    let asked = workspace.input().zip(workspace.asked());
    let request = asked.map(|(input, asked)| (&input.engine, Request::Listing(asked.about_files(), *listing, range)));
    let (Some(Ok(window)), Some((input, _))) = (use_reply::<Window<ContentsRow>>(request), asked) else {
        return Html::default();
    };

    let (input, job, in_view) = (input.clone(), workspace.jobs.export.clone(), window.clone());
    let download = Callback::from(move |row: usize| {
        let wanted: Option<Wanted> = in_view.get(row).and_then(|row| row.download.clone());
        wanted
            .filter(|_| !job.is_running())
            .into_iter()
            .for_each(|wanted| job.download(Export::Code(input.clone(), wanted)));
    });
    let cells = |(index, row): (usize, &ContentsRow)| {
        let save = row.download.as_ref().map(|_| html! {
            <button type="button" class="save" tabindex="-1" title="Download" aria-label={format!("Download {}", row.description)}
                onclick={download.reform(move |_| index)}>{icon(icons::SAVE)}</button>
        });
        html! {
            <>
                {cell(classes!("name", row.nested.then_some("nested")), html! { <bdi title={row.name.clone()}>{&row.name}</bdi> })}
                {cell("muted minor", html! { <span title={row.description.clone()}>{&row.description}</span> })}
                {cell("number", bytes(row.size))}
                {cell("", save.unwrap_or_default())}
            </>
        }
    };
    let (name, label, chosen, on_choose) = match listing {
        Listing::Files => {
            let choose = workspace.edit(|state, row| state.options.listed_file = row);
            ("files", "Files", Some(workspace.state.options.listed_file), choose)
        }
        Listing::Code(_) => {
            ("code", "Bundles and code objects. Enter downloads one", *chosen_code, setting(&chosen_code).reform(Some))
        }
    };
    let rows: Vec<Html> = (window.first..).zip(&window.rows).map(cells).collect();
    html! { <Windowed {name} {label} total={window.total} first={window.first} {rows} {chosen} {on_choose} on_enter={&download} {on_scroll} /> }
}

pub(crate) fn target_table(summary: &Summary, terms: &Terms) -> Html {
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
                        <th scope="col">{terms.prose("Target")}</th>
                        for heading in ["Code objects", "Kernels", "Unpacked"] { <th scope="col" class="number">{terms.prose(heading)}</th> }
                        <td class="share"></td>
                        <th scope="col">{"Version"}</th>
                    </tr>
                </thead>
                <tbody>
                    for (target, share) in &summary.targets {
                        <tr>
                            <th scope="row">{terms.prose(&target.to_string())}</th>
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
