//! "Make it load" and "Make it smaller", with the result to download.

use gfxfit_core::{Action, Outcome, Report, Verdict};
use gfxfit_messages::{Parcel, Rewritten};
use gfxfit_rewrite::{FileChange, Goal};
use js_sys::Array;
use words::{bytes, number};
use yew::prelude::*;

use super::icons::{self, icon};
use super::{job_view, notice, prose};
use crate::jobs::Rewriting;
use crate::services::files;
use crate::workspace::Workspace;

const FILES_LISTED: usize = 12;

/// `report` is about the GPUs that were named. Without it the card only offers to make the file smaller.
pub(crate) fn rewrite_card(workspace: &Workspace, report: Option<&Report>) -> Option<Html> {
    let (input, asked) = workspace.input().zip(workspace.asked().filter(|asked| asked.names_gpus()))?;
    let verdicts = report.map_or(&[][..], |report| &report.verdicts);
    let compress = workspace.state.options.compress;
    let goal = match verdicts.iter().any(wants_mending) {
        true => Goal::Mend,
        false => (input.overview.summary.targets.len() > 1).then_some(Goal::Slim { compress })?,
    };
    let name = input.only_file().filter(|_| report.is_none_or(|report| report.problems.is_empty()))?.file.name();
    let (id, label, offer) = match goal {
        Goal::Mend => ("mend", "Make it load", "gfxfit can try to change a copy of this file, with no compiler."),
        Goal::Slim { .. } => ("slim", "Make it smaller", "Get a copy with only the code that your GPUs load."),
    };
    let (job, rewriting) =
        (&workspace.jobs.rewrite, Rewriting { input: input.clone(), goal, question: asked.question.clone() });
    let (starter, wanted) = (job.clone(), rewriting.clone());
    let toggle = workspace.edit(|state, _: Event| state.options.compress = !state.options.compress);
    Some(html! {
        <section id="rewrite" class="card padded stack">
            <div class="spread">
                <p>{offer}{" "}<span class="muted">{"Nothing is uploaded."}</span></p>
                <div class="pickers">
                    if goal != Goal::Mend {
                        <label class="tick"><input type="checkbox" id="compress" checked={compress} onchange={toggle} />{"Compress too"}</label>
                    }
                    <button type="button" {id} class="button" onclick={move |_| starter.rewrite(wanted.clone())}>{label}</button>
                </div>
            </div>
            {job_view(job, &rewriting)}
            {for job.answer(&rewriting).map(|rewritten| result(rewritten, &name))}
        </section>
    })
}

fn wants_mending(verdict: &Verdict) -> bool {
    let is_mend = |action: &Action| matches!(action, Action::Command { arguments, .. } if arguments.get(1).is_some_and(|it| it == "mend"));
    verdict.outcome.is_no() || verdict.fixes.iter().flat_map(|fix| &fix.actions).any(is_mend)
}

fn result(Rewritten { report, file }: &Rewritten, name: &str) -> Html {
    let (all, input) = (report.files_by_weight(), name.to_owned());
    let row = |file: &&FileChange| {
        html! {
            <tr>
                <td class="muted">{file.label()}</td><td class="number">{file.sizes()}</td>
                <td class="wide"><b>{file.name_within(name)}</b>{" "}<span class="muted">{&file.reason}</span></td>
            </tr>
        }
    };
    let download = |Parcel(blob): &Parcel| {
        let (parts, name) = (Array::of1(blob), input.clone());
        html! {
            <div>
                <button type="button" id="download-rewritten" class="button primary" onclick={move |_| _ = files::save(&name, &parts)}>
                    {icon(icons::SAVE)}<span>{format!("Download {input}, {}", bytes(report.new_bytes))}</span>
                </button>
            </div>
        }
    };
    html! {
        <div id="rewritten" class="stack">
            {notice(Outcome::of_passing(report.passed), &report.message)}
            {for file.iter().map(download)}
            if !all.is_empty() {
                <div class="sideways" tabindex="0" role="group" aria-label="Files that change">
                    <table><tbody>{for all.iter().take(FILES_LISTED).map(row)}</tbody></table>
                </div>
            }
            if all.len() > FILES_LISTED { <p class="muted small">{format!("And {} more.", number((all.len() - FILES_LISTED) as u64))}</p> }
            for note in &report.notes { <p class="muted small">{prose(note)}</p> }
        </div>
    }
}
