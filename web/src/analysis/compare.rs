//! The files against another build.

use std::collections::BTreeMap;

use gfxfit_core::analysis::TargetChange;
use gfxfit_core::{Outcome, TargetId};
use gfxfit_messages::{ChangePage, ChangeRow, CodeOf, CompareRequest, Compared, Csv, Request};
use yew::prelude::*;

use super::about;
use super::code::{CodeDialog, open_button};
use crate::components::{
    CopyButton, Disclosure, Few, Rows, TextBox, Windowed, badge, cell, download_button, download_status, job_view,
    notice, outcome_icon, pickers, restartable_job_view, setting, tone, use_range,
};
use crate::jobs::Export;
use crate::jobs::analysis::{self, Comparing};
use crate::services::engine::{Engine, use_reply};
use crate::workspace::{Workspace, use_workspace};

fn comparing(workspace: &Workspace) -> Option<Comparing> {
    let (own, other) = (workspace.input()?.clone(), workspace.jobs.other_files.input()?.clone());
    let (options, question) = (&workspace.state.options.compare, workspace.asked()?.question.clone());
    let request = CompareRequest { question, fail_on: options.fail_on.clone(), allow_list: options.allow_list.clone() };
    Some(Comparing { builds: if options.other_is_newer { [own, other] } else { [other, own] }, request })
}

#[component]
pub(crate) fn CompareTab() -> Html {
    let workspace = use_workspace();
    let (jobs, options, asked) = (&workspace.jobs, &workspace.state.options.compare, comparing(&workspace));
    let (job, wanted) = (jobs.compare.clone(), asked.clone());
    use_effect(move || wanted.into_iter().for_each(|wanted| job.ensure(wanted, "Comparing", analysis::compare)));

    let (other, reader) = (jobs.other_files.asked(), jobs.other_files.clone());
    let swap = workspace.edit(|state, _| state.options.compare.other_is_newer ^= true);
    let has_gate = !(options.fail_on.is_empty() && options.allow_list.is_empty());
    html! {
        <section id="compare" class="card padded stack">
            <div class="spread">
                {match other {
                    None => html! {
                        <div>
                            <h2>{"Compare with an older build"}</h2>
                            <p class="muted">{"Drop it here for GPUs gained and lost, sizes, new spills, lost occupancy and lost instructions."}</p>
                        </div>
                    },
                    Some(other) => html! { <p>{if options.other_is_newer { "The newer build is " } else { "The older build is " }}<b>{&other.title}</b></p> },
                }}
                <div class="pickers">
                    if other.is_some() { <button type="button" id="swap" class="button" onclick={swap}>{"Swap old and new"}</button> }
                    {pickers("other", ["Choose its files", "Its folder"], other.is_none(), Callback::from(move |files| reader.read(files)))}
                </div>
            </div>
            if let Some(other) = other {
                <Disclosure summary="What counts as worse" has_content={has_gate}>
                    <TextBox id="fail-on" label="Fail on any of: spills, occupancy, coverage, instructions, kernels (if removed)" placeholder="spills, occupancy, coverage, instructions"
                        value={options.fail_on.clone()} on_change={workspace.edit(|state, text| state.options.compare.fail_on = text)} />
                    <TextBox id="allow" label="Kernels and GPUs that may get worse, one to a line" placeholder="conv_*"
                        value={options.allow_list.clone()} on_change={workspace.edit(|state, text| state.options.compare.allow_list = text)} />
                </Disclosure>
                {job_view(&jobs.other_files, other)}
            }
            {for asked.map(|asked| match jobs.compare.answer(&asked) {
                Some(answer) => comparison(&answer.0, &answer.1),
                None => restartable_job_view(&jobs.compare, &asked),
            })}
        </section>
    }
}

fn comparison(compared: &Compared, engine: &Engine) -> Html {
    // A pass with a loss in it is no plain yes.
    let has_allowed_loss = compared.remarks.iter().any(|(outcome, _)| *outcome == Outcome::Depends);
    let outcome = if compared.passed == Some(true) && has_allowed_loss {
        Outcome::Depends
    } else {
        Outcome::of_passing(compared.passed)
    };
    let remarks: Vec<Html> = compared.remarks.iter().map(|(outcome, text)| notice(*outcome, text)).collect();
    html! {
        <>
            <div class={classes!("spread", "headline", tone(outcome))}>
                <h2 class="signed">{outcome_icon(outcome)}{&compared.message}</h2>
                <CopyButton label="Copy as Markdown" text={compared.markdown.clone()} />
            </div>
            if !remarks.is_empty() { <Few rows={remarks} first={5} /> }
            <p class="muted">{&compared.tally}</p>
            if compared.changes > 0 { <Changes engine={engine.clone()} /> }
            {sizes(&compared.targets)}
        </>
    }
}

#[derive(PartialEq, Properties)]
struct ChangesProps {
    engine: Engine,
}

#[component]
fn Changes(ChangesProps { engine }: &ChangesProps) -> Html {
    let (workspace, (range, on_scroll), picked) =
        (use_workspace(), use_range(Rows::OF_TABLES), use_state(|| None::<(String, usize)>));
    let filter = workspace.state.options.compare.filter.clone();
    let page = use_reply::<ChangePage>(Some((engine, Request::Changes(filter.clone(), range)))).and_then(Result::ok);
    let chosen = picked.as_ref().filter(|(picked_under, _)| *picked_under == filter).map(|(_, row)| *row);
    let (export, under) = (Export::Csv(engine.clone(), Csv::Changes(filter.clone())), filter.clone());
    let code = CodeOf::Change(filter.clone(), chosen.unwrap_or(0));
    let on_choose = setting(&picked).reform(move |row| Some((under.clone(), row)));
    html! {
        <>
            <div class="toolbar">
                <TextBox id="change-filter" label="Filter" placeholder="Words in the name, the target or the file, or “spills”" value={filter}
                    on_change={workspace.edit(|state, text| state.options.compare.filter = text)} />
                {download_button(&workspace, "changes-csv", "CSV", &about(page.as_ref().map(|page| page.csv_size)), export)}
            </div>
            {download_status(&workspace, |export| matches!(export, Export::Csv(of, _) if of == engine))}
            if let Some(ChangePage { window, .. }) = page.as_deref() {
                if window.total == 0 {
                    <p class="muted">{"The filter leaves none of them."}</p>
                } else {
                    <Windowed name="changes" label="Kernels that differ" total={window.total} first={window.first}
                        rows={window.rows.iter().map(cells).collect::<Vec<_>>()} {chosen} {on_choose} {on_scroll} />
                }
                if let Some(change) = chosen.and_then(|row| window.get(row)) {
                    <div id="change-detail" class="titled">
                        <div class="stack close small"><p class="mono">{&change.name}</p><p>{&change.place}{": "}{&change.figures}</p></div>
                        {open_button(&workspace)}
                    </div>
                } else if window.total > 0 {
                    <p class="muted small">{"Choose a kernel to see its old and its new instructions side by side."}</p>
                }
                if workspace.state.place.shows_code { <CodeDialog engine={engine.clone()} of={code} /> }
            }
        </>
    }
}

fn cells(change: &ChangeRow) -> Html {
    html! {
        <>
            <span role="gridcell" data-change={change.label.clone()}>{badge(change.outcome, &change.label)}</span>
            {cell("kernel", &change.name)}{cell("muted minor", &change.place)}{cell("minor", &change.figures)}
        </>
    }
}

fn sizes(targets: &BTreeMap<TargetId, TargetChange>) -> Html {
    let largest =
        targets.values().flat_map(|change| [change.old_bytes, change.new_bytes]).flatten().max().unwrap_or(0).max(1);
    let bar = |class: &'static str, size: Option<u64>| {
        html! { <div {class} style={format!("width: {:.1}%", size.unwrap_or(0) as f64 * 100.0 / largest as f64)} /> }
    };
    html! {
        <div class="sideways" tabindex="0" role="group" aria-label="Sizes">
            <table>
                <thead><tr>
                    <th scope="col">{"Target"}</th>for heading in ["Old", "New", "Change"] { <th scope="col" class="number">{heading}</th> }<td class="share" />
                </tr></thead>
                <tbody>
                    for (target, change) in targets {
                        <tr>
                            <th scope="row">{target.to_string()}</th>for cell in change.in_words() { <td class="number">{cell}</td> }
                            <td class="share">{bar("old", change.old_bytes)}{bar("", change.new_bytes)}</td>
                        </tr>
                    }
                </tbody>
            </table>
        </div>
    }
}
