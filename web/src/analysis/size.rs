//! Where the bytes go, and what each target costs.

use std::cmp::Reverse;

use gfxfit_core::analysis::{Bytes, SizeReport, TargetSize};
use gfxfit_core::{Outcome, TargetId};
use words::bytes;
use yew::prelude::*;

use super::size_map::{hue, treemap};
use super::use_sizes;
use crate::components::{Fold, Steady, Switcher, notice, rewrite_card, sort_heading};
use crate::state::{Extent, Measure, SizeColumn};
use crate::workspace::{Workspace, use_workspace};

/// A sentence lists about this many.
const FEW_PRODUCTS: usize = 5;

#[component]
pub(crate) fn SizeTab() -> Html {
    let workspace = use_workspace();
    let (sizes, measuring) = use_sizes(&workspace, workspace.question.question());
    let answer = sizes.iter().map(|sizes| match sizes {
        Ok(report) => show(&workspace, report),
        Err(why) => notice(Outcome::Unknown, why),
    });
    html! {
        <>
            <section id="size" class="card padded stack">
                {measuring.unwrap_or_else(|| html! { <Steady is_pending={sizes.is_none()}>{for answer}</Steady> })}
            </section>
            {for rewrite_card(&workspace, None)}
        </>
    }
}

fn show(workspace: &Workspace, report: &SizeReport) -> Html {
    let options = &workspace.state.options.size;
    html! {
        <>
            <div class="spread headline"><h2>{&report.message}</h2>
                <div class="pickers">
                    <Switcher<Extent> value={options.extent} on_change={workspace.edit(|state, it| state.options.size.extent = it)} />
                    <Switcher<Measure> value={options.measure} on_change={workspace.edit(|state, it| state.options.size.measure = it)} />
                </div>
            </div>
            {treemap(report, options.measure, options.extent)}
            {table(workspace, report)}
            for note in &report.notes { {notice(Outcome::NoGpuCode, note)} }
        </>
    }
}

/// Each with its place in the report, which gives its hue. By a figure, the largest comes first.
fn sorted(report: &SizeReport, column: SizeColumn, reversed: bool) -> Vec<(usize, (&TargetId, &TargetSize))> {
    let mut rows: Vec<_> = report.targets.iter().enumerate().collect();
    rows.sort_by_key(|(_, (_, size))| {
        Reverse(match column {
            SizeColumn::Target => 0,
            SizeColumn::Stored => size.bytes.stored_bytes,
            SizeColumn::Unpacked => size.bytes.unpacked_bytes,
            SizeColumn::Saves => size.saves.most_bytes,
            SizeColumn::Loses => size.gpus_lost.len() as u64,
        })
    });
    if reversed {
        rows.reverse();
    }
    rows
}

fn table(workspace: &Workspace, report: &SizeReport) -> Html {
    let options = &workspace.state.options.size;
    let heading = |column: SizeColumn, name, label, class: &'static str| {
        let ascends = (options.sorted_by == column).then_some((column == SizeColumn::Target) != options.reversed);
        let on_sort = workspace.edit(move |state, ()| {
            let options = &mut state.options.size;
            (options.reversed, options.sorted_by) = (options.sorted_by == column && !options.reversed, column);
        });
        let (order, button) = sort_heading(name, label, ascends, on_sort);
        html! { <th scope="col" {class} aria-sort={order}>{button}</th> }
    };
    let sizes = |size: Bytes| {
        html! {
            <>
                <td class="number">{bytes(size.stored_bytes)}</td>
                <td class="number muted minor">{report.share(size)}</td>
                <td class="number minor">{bytes(size.unpacked_bytes)}</td>
            </>
        }
    };
    let row = |(place, (target, size)): (usize, (&TargetId, &TargetSize))| {
        html! {
            <tr>
                <th scope="row"><i class="swatch" style={hue(place)} />{target.to_string()}</th>{sizes(size.bytes)}
                <td class="unbroken muted minor">{size.generic.clone()}</td><td class="unbroken minor">{size.saves.to_string()}</td>
                <td class="wide">
                    {report.loss(size)}
                    if size.products_lost.len() > FEW_PRODUCTS { <Fold summary={html! { {"All of them"} }}>{size.products_lost.join(", ")}</Fold> }
                </td>
            </tr>
        }
    };
    html! {
        <div class="sideways" tabindex="0" role="group" aria-label="Sizes">
            <table class="sizes">
                <thead><tr>
                    {heading(SizeColumn::Target, "target", "Target", "")}
                    {heading(SizeColumn::Stored, "stored", "Stored", "number")}
                    <th scope="col" class="number minor">{"Share"}</th>
                    {heading(SizeColumn::Unpacked, "unpacked", "Unpacked", "number minor")}
                    <th scope="col" class="minor">{"Generic"}</th>
                    {heading(SizeColumn::Saves, "saves", "Dropping it saves", "minor")}
                    {heading(SizeColumn::Loses, "loses", "Dropping it loses", "")}
                </tr></thead>
                <tbody>
                    {for sorted(report, options.sorted_by, options.reversed).into_iter().map(row)}
                    for (name, size) in report.other_parts() {
                        <tr><th scope="row" class="muted">{name}</th>{sizes(size)}<td class="minor" /><td class="minor" /><td /></tr>
                    }
                </tbody>
                <tfoot><tr><th scope="row">{"Total"}</th>{sizes(report.total)}</tr></tfoot>
            </table>
        </div>
    }
}
