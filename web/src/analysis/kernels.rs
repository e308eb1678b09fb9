//! The tab of kernels: reading them, and the boxes that choose among them.

use gfxfit_core::analysis::SortKey;
use gfxfit_core::{Gpu, Outcome, Question};
use gfxfit_messages::KernelQuery;
use yew::prelude::*;

use super::kernel_table::{KernelTable, first_rows};
use crate::components::{JobProps, JobView, Terms, TextBox, notice, restartable_job_view};
use crate::jobs::{Progress, analysis};
use crate::state::Asked;
use crate::workspace::{Workspace, use_workspace};

/// The table's headings are buttons that sort it, so their terms are linked here.
const COLUMNS_EXPLAINED: &str = "Each row is a kernel, compiled for one target. Its occupancy is how many waves fit at \
    once, which its VGPRs and LDS limit. A spill usually goes to scratch, which is slow.";

#[component]
pub(crate) fn KernelsTab() -> Html {
    let workspace = use_workspace();
    let asked = workspace.named_input().zip(workspace.asked().map(|asked| query(&workspace, asked)));
    let (jobs, wanted) = (workspace.jobs.clone(), asked.clone());
    use_effect(move || {
        let Some((files, query)) = wanted else { return };
        if let Some(engine) = jobs.kernels.answer(&files) {
            jobs.names.ensure((**engine).clone(), "Demangling the names", analysis::names);
        }
        jobs.kernels.ensure(files, "Reading the kernels", async |files, progress| {
            analysis::kernels(files, query.question, progress).await
        });
    });
    let Some((files, query)) = asked else { return Html::default() };

    let (jobs, options) = (&workspace.jobs, &workspace.state.options.kernels);
    let is_lds_wrong = query.dynamic_lds.is_none() && !options.dynamic_lds.trim().is_empty();
    let needs_names = !query.filter.trim().is_empty() || query.sorting.by == Some(SortKey::Name);
    let table = match jobs.kernels.answer(&files) {
        Some(engine) if needs_names && jobs.names.answer(engine).is_none() => restartable_job_view(&jobs.names, engine),
        Some(engine) => html! { <KernelTable engine={(**engine).clone()} {query} /> },
        None => {
            let (cleared, is_plain) =
                (jobs.kernels.clone(), !needs_names && query.sorting.by.is_none() && query.dynamic_lds.is_none());
            let glimpse = Callback::from(move |progress: Progress| match &progress.standing().first_kernels {
                Some((question, page)) if is_plain && *question == query.question => first_rows(page),
                _ => Html::default(),
            });
            html! { <JobView {glimpse} on_restart={move |()| cleared.clear()} ..JobProps::of(&jobs.kernels, &files) /> }
        }
    };
    html! {
        <section id="kernels" class="card padded stack">
            <p class="muted small">{Terms::default().prose(COLUMNS_EXPLAINED)}</p>
            {gpu_choice(&workspace)}
            <div class="kernel-fields">
                <TextBox id="filter" label="Filter" placeholder="Words in the name, the target or the file" value={options.filter.clone()}
                    on_change={workspace.edit(|state, text| state.options.kernels.filter = text)} />
                <TextBox id="dynamic-lds" label="Dynamic LDS" placeholder="Bytes at launch" value={options.dynamic_lds.clone()} invalid={is_lds_wrong}
                    on_change={workspace.edit(|state, text| state.options.kernels.dynamic_lds = text)} />
            </div>
            if is_lds_wrong { {notice(Outcome::Unknown, "Dynamic LDS is a whole number of bytes, such as 16384. It is left out until it is one.")} }
            {table}
        </section>
    }
}

fn query(workspace: &Workspace, asked: &Asked) -> KernelQuery {
    let options = &workspace.state.options.kernels;
    let question = chosen_gpu(workspace, asked).map_or_else(|| asked.question.clone(), |gpu| about_one(asked, gpu));
    let dynamic_lds = options.dynamic_lds.trim().parse().ok();
    KernelQuery { question, sorting: options.sorting, filter: options.filter.clone(), dynamic_lds }
}

/// Occupancy is worked out for one kind of GPU at a time. `None` unless there are several.
fn chosen_gpu(workspace: &Workspace, asked: &Asked) -> Option<String> {
    let kinds: Vec<String> = asked.kinds_of_gpu().iter().map(|gpu| gpu.target.to_string()).collect();
    let chosen = kinds.iter().find(|kind| **kind == workspace.state.options.kernels.gpu).or(kinds.first());
    chosen.filter(|_| kinds.len() > 1).cloned()
}

fn about_one(asked: &Asked, gpu: String) -> Question {
    let mut question = asked.for_other_gpus();
    question.gpus = vec![gpu];
    question
}

fn gpu_choice(workspace: &Workspace) -> Html {
    let Some((asked, chosen)) = workspace.asked().and_then(|asked| Some((asked, chosen_gpu(workspace, asked)?))) else {
        return Html::default();
    };
    let choose = workspace.edit(|state, gpu| state.options.kernels.gpu = gpu);
    let button = |gpu: &Gpu| {
        let target = gpu.target.to_string();
        let (is_chosen, label) = (target == chosen, gpu.product.clone().unwrap_or_else(|| target.clone()));
        html! { <button type="button" aria-pressed={is_chosen.to_string()} onclick={choose.reform(move |_| target.clone())}>{label}</button> }
    };
    html! { <div id="kernels-gpu" class="switcher tabs" role="group" aria-label="For which GPU">{for asked.kinds_of_gpu().into_iter().map(button)}</div> }
}
