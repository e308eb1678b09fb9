//! Where the bytes go: a treemap by file and target, and what each target costs.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{Bytes, FileSize, SizeReport};
use words::{bytes, count, file_name};
use yew::prelude::*;

use super::treemap::{Area, lay_out};
use super::{Props, when_ready};
use crate::components::{Switcher, notice, setting};
use crate::form::Choice;
use crate::messages::{Fallible, Request};
use crate::services::engine::use_reply;

/// The rest share one frame.
const FILES_FRAMED: usize = 12;
/// As in analysis.css.
const MAP: Area = [0.0, 0.0, 1000.0, 440.0];

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Stored,
    Unpacked,
}

impl Choice for Measure {
    const ALL: &[(Self, &str, &str)] = &[(Self::Stored, "", "Stored"), (Self::Unpacked, "", "Unpacked")];
}

/// Host code can dwarf the rest.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    GpuCode,
    Everything,
}

impl Choice for Extent {
    const ALL: &[(Self, &str, &str)] = &[(Self::GpuCode, "", "GPU code"), (Self::Everything, "", "Everything")];
}

/// A label, a hue if it is a target, and a size.
type Tile = (String, Option<usize>, u64);

#[component]
pub(crate) fn Size(Props { engine, question }: &Props) -> Html {
    let (reply, measure) = (
        use_reply::<Fallible<SizeReport>>(Some(engine.clone()), Some(Request::Size(question.clone()))),
        use_state(|| Measure::Stored),
    );
    let extent = use_state(|| Extent::GpuCode);
    let show = |report: &SizeReport| {
        html! {
            <>
                <div class="spread headline"><h2>{&report.message}</h2>
                    <div class="pickers">
                        <Switcher<Extent> value={*extent} on_change={setting(&extent)} />
                        <Switcher<Measure> value={*measure} on_change={setting(&measure)} />
                    </div>
                </div>
                {treemap(report, *measure, *extent)}
                {table(report)}
                for note in &report.notes { {notice(Outcome::NoGpuCode, note)} }
            </>
        }
    };
    html! { <section id="size" class="card padded stack">{when_ready(&reply, "Adding it up…", show)}</section> }
}

fn hue(place: usize) -> String {
    format!("--hue: {}", (250 + place * 137) % 360)
}

fn treemap(report: &SizeReport, measure: Measure, extent: Extent) -> Html {
    let of = |size: &Bytes| if measure == Measure::Stored { size.stored_bytes } else { size.unpacked_bytes };
    let tiles = |files: &[FileSize]| -> Vec<Tile> {
        let sum = |part: &dyn Fn(&FileSize) -> Option<Bytes>| files.iter().filter_map(part).map(|size| of(&size)).sum();
        let targets =
            report.targets.keys().enumerate().map(|(place, target)| {
                (target.to_string(), Some(place), sum(&|file| file.targets.get(target).copied()))
            });
        targets
            .chain([
                ("Host".to_owned(), None, sum(&|file| Some(file.host))),
                ("Headers".to_owned(), None, sum(&|file| Some(file.containers))),
            ])
            .collect()
    };
    let (largest, rest) = report.binaries.split_at(report.binaries.len().min(FILES_FRAMED));
    let mut frames: Vec<(String, Vec<Tile>)> =
        largest.chunks(1).map(|file| (file_name(&file[0].path).to_owned(), tiles(file))).collect();
    let data = report
        .targets
        .iter()
        .enumerate()
        .map(|(place, (target, size))| (target.to_string(), Some(place), size.data_bytes));
    frames.extend([
        ("Files named for a target".to_owned(), data.collect()),
        (count(rest.len(), "smaller file"), tiles(rest)),
        ("No AMD GPU code".to_owned(), vec![("Other files".to_owned(), None, of(&report.other_files))]),
    ]);
    frames.iter_mut().for_each(|(_, tiles)| tiles.retain(|(_, hue, _)| hue.is_some() || extent == Extent::Everything));
    let frame = |((name, tiles), area): ((String, Vec<Tile>), Area)| {
        let inner = [0.0, 0.0, area[2], area[3]];
        let tile = |((label, place, size), at): (Tile, Area)| {
            html! {
                <div class={classes!("tile", place.is_none().then_some("plain"))} style={placed(at, inner) + &place.map(hue).unwrap_or_default()} title={format!("{label}: {}", bytes(size))}>
                    <b>{label}</b><span>{bytes(size)}</span>
                </div>
            }
        };
        html! {
            <div class="frame" style={placed(area, MAP)}>
                <p title={name.clone()}>{name}</p><div>{for arranged(tiles, |tile| tile.2, inner).map(tile)}</div>
            </div>
        }
    };
    let total = |(_, tiles): &(String, Vec<Tile>)| tiles.iter().map(|tile| tile.2).sum();
    html! { <div class="treemap" role="img" aria-label="The sizes of the table below, by file and target">{for arranged(frames, total, MAP).map(frame)}</div> }
}

fn arranged<T>(mut items: Vec<T>, size: impl Fn(&T) -> u64, within: Area) -> impl Iterator<Item = (T, Area)> {
    items.retain(|item| size(item) > 0);
    items.sort_by_key(|item| std::cmp::Reverse(size(item)));
    let areas = lay_out(&items.iter().map(|item| size(item) as f64).collect::<Vec<_>>(), within);
    items.into_iter().zip(areas)
}

fn placed(area: Area, within: Area) -> String {
    let sides =
        ["left", "top", "width", "height"].into_iter().zip(area).zip([within[2], within[3]].into_iter().cycle());
    sides.map(|((side, length), whole)| format!("{side}: {:.3}%; ", length * 100.0 / whole)).collect()
}

fn table(report: &SizeReport) -> Html {
    let sizes = |size: Bytes| {
        html! {
            <>
                <td class="number">{bytes(size.stored_bytes)}</td>
                <td class="number muted">{report.share(size)}</td>
                <td class="number">{bytes(size.unpacked_bytes)}</td>
            </>
        }
    };
    html! {
        <div class="sideways" tabindex="0" role="group" aria-label="Sizes">
            <table>
                <thead><tr>
                    <th scope="col">{"Target"}</th>
                    for heading in ["Stored", "Share", "Unpacked"] { <th scope="col" class="number">{heading}</th> }
                    <th scope="col">{"Generic"}</th><th scope="col">{"Dropping it saves"}</th><th scope="col">{"and loses"}</th>
                </tr></thead>
                <tbody>
                    for (place, (target, size)) in report.targets.iter().enumerate() {
                        <tr>
                            <th scope="row"><i class="swatch" style={hue(place)} />{target.to_string()}</th>{sizes(size.bytes)}
                            <td class="unbroken muted">{size.generic.clone()}</td><td class="unbroken">{size.saves.to_string()}</td>
                            <td class="wide" title={size.products_lost.join(", ")}>{report.loss(size)}</td>
                        </tr>
                    }
                    for (name, size) in report.other_parts() { <tr><th scope="row" class="muted">{name}</th>{sizes(size)}<td /><td /><td /></tr> }
                </tbody>
                <tfoot><tr><th scope="row">{"Total"}</th>{sizes(report.total)}</tr></tfoot>
            </table>
        </div>
    }
}
