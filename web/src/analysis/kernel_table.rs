//! Every kernel, in a table of which only the rows in view exist, and the one that is open.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{Metric, SortKey};
use gfxfit_messages::{COLUMNS, CodeOf, Csv, KernelFacts, KernelPage, KernelQuery, KernelRow, Pick, Request, Sorting};
use yew::prelude::*;

use super::code::{CodeDialog, open_button};
use super::kernel_detail::KernelDetail;
use super::{about, figure};
use crate::components::{
    Rows, Windowed, cell, download_button, download_status, notice, setting, sort_heading, use_range,
};
use crate::jobs::Export;
use crate::services::engine::{Engine, use_reply};
use crate::services::focus;
use crate::workspace::use_workspace;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub(super) engine: Engine,
    pub(super) query: KernelQuery,
}

#[component]
pub(super) fn KernelTable(Props { engine, query }: &Props) -> Html {
    let (workspace, (range, on_scroll)) = (use_workspace(), use_range(Rows::OF_TABLES));
    let page = use_reply::<KernelPage>(Some((engine, Request::Kernels(query.clone(), range))));

    // A row is known at once, and holds only for one query. Its kernel's ID comes with the facts, and holds for any.
    let picked = use_state(|| None::<(KernelQuery, usize)>);
    let row = picked.as_ref().filter(|(picked_in, _)| picked_in == query).map(|(_, row)| *row);
    let pick = row.map(Pick::Row).or(workspace.state.options.kernels.open.map(Pick::Id));
    let facts =
        use_reply::<Option<KernelFacts>>(Some((engine, Request::Kernel(query.clone(), pick.unwrap_or(Pick::Row(0))))));
    let facts = facts.and_then(Result::ok).filter(|facts| facts.is_some());
    let open = facts.as_deref().and_then(Option::as_ref).filter(|_| pick.is_some());
    let code = facts
        .iter()
        .flat_map(|facts| facts.as_ref())
        .find(|_| workspace.state.place.shows_code)
        .map(|it| CodeOf::Kernel(it.id));
    let keep_open = workspace.edit(|state, id| state.options.kernels.open = id);
    let remember = keep_open.clone();
    use_effect_with(open.filter(|open| Some(open.row) == row).map(|open| open.id), move |id| {
        if id.is_some() {
            remember.emit(*id);
            // Its details would cover it.
            focus::bring_into_view(".kernels");
        }
    });

    let (asked, forget) = (query.clone(), picked.setter());
    let on_choose = setting(&picked).reform(move |row| Some((asked.clone(), row)));
    let on_close = open.map(|_| {
        keep_open.reform(move |()| {
            forget.set(None);
            focus::move_to(".kernels");
            None
        })
    });
    let on_sort = workspace.edit(|state, sorting| state.options.kernels.sorting = sorting);
    let export = Export::Csv(engine.clone(), Csv::Kernels(Box::new(query.clone())));
    let shown = page.iter().flatten().next();
    // The table stays while a new order is awaited, since its headings have the focus.
    let (total, first) = shown.map_or((WAITING_ROWS, 0), |page| (page.window.total, page.window.first));
    let rows: Vec<Html> =
        shown.iter().flat_map(|page| &page.window.rows).map(|row| cells(row, query.sorting)).collect();
    html! {
        <div class="stack" id="kernel-list" aria-busy={page.is_none().to_string()}>
            <div class="spread headline">
                {match &page {
                    Some(Ok(page)) => html! { <h2>{&page.message}</h2> },
                    Some(Err(why)) => notice(Outcome::Unknown, why),
                    None => html! { <h2 class="muted waiting">{"Working…"}</h2> },
                }}
                {download_button(&workspace, "csv", "CSV", &about(shown.map(|page| page.csv_size)), export.clone())}
            </div>
            {download_status(&workspace, |other| *other == export)}
            if let Some(page) = shown.filter(|page| page.problems > 0) {
                {notice(Outcome::Unknown, &format!("{} could not be read, so some kernels may be missing.", words::count(page.problems, "place")))}
            }
            <Windowed name="kernels" label="Kernels" {total} {first} {rows} headings={headings(query.sorting, &on_sort)}
                chosen={row.or(open.map(|open| open.row))} {on_choose} on_enter={|_| focus::move_to("#kernel-detail")} {on_scroll} />
            if let Some(facts) = facts {
                <KernelDetail {facts} {on_close}>{open_button(&workspace)}</KernelDetail>
            } else if row.is_some() { <div class="room-for-detail" /> }
            if let Some(of) = code { <CodeDialog engine={engine.clone()} {of} /> }
        </div>
    }
}

/// The table's height while it has none.
const WAITING_ROWS: usize = 12;

/// While the rest are read.
pub(super) fn first_rows(page: &KernelPage) -> Html {
    let rows: Vec<Html> = page.window.rows.iter().map(|row| cells(row, Sorting::default())).collect();
    let headings = headings(Sorting::default(), &Callback::noop());
    html! { <Windowed name="kernels" label="The first kernels" total={rows.len()} first={0} {rows} {headings} /> }
}

/// A narrow screen has room for the figures that matter most, and for the one that the table is sorted by.
fn class_of(metric: Metric, sorting: Sorting) -> Classes {
    let matters = matches!(metric, Metric::Vgprs | Metric::VgprSpills | Metric::WavesPerSimd)
        || sorting.by == Some(SortKey::Metric(metric));
    classes!("number", (!matters).then_some("minor"))
}

fn headings(sorting: Sorting, on_sort: &Callback<Sorting>) -> Html {
    let heading = |key: SortKey, label: &str, class: Classes| {
        let is_current = sorting.by == Some(key);
        let next = Sorting { by: Some(key), reversed: is_current && !sorting.reversed };
        let ascends = is_current.then_some(key.ascends() != sorting.reversed);
        let (order, button) = sort_heading(key.name(), label, ascends, on_sort.reform(move |()| next));
        html! { <span role="columnheader" {class} aria-sort={order}>{button}</span> }
    };
    html! {
        <>
            {heading(SortKey::Name, "Kernel", "kernel".into())}
            {heading(SortKey::Target, "Target", "target".into())}
            {heading(SortKey::File, "File", "file minor".into())}
            for metric in COLUMNS { {heading(SortKey::Metric(metric), metric.heading(), class_of(metric, sorting))} }
        </>
    }
}

fn cells(row: &KernelRow, sorting: Sorting) -> Html {
    let number = |(metric, value): (Metric, &Option<u32>)| {
        let is_trouble = matches!(metric, Metric::VgprSpills | Metric::Scratch) && *value > Some(0);
        cell(classes!(class_of(metric, sorting), is_trouble.then_some("trouble tone-fails")), figure(*value))
    };
    html! {
        <>
            <span role="gridcell" class="kernel" title={row.short_name.clone()}>
                {&row.short_name}if !row.marks.is_empty() { <span class="muted">{" "}{&row.marks}</span> }
            </span>
            {cell("target muted", &row.target)}
            <span role="gridcell" class="file minor muted" title={row.file.clone()}>{&row.file}</span>
            {for COLUMNS.into_iter().zip(&row.figures).map(number)}
        </>
    }
}
