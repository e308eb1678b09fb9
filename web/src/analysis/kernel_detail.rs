//! One kernel: its occupancy against its registers, and its figures for each target.

use std::rc::Rc;

use gfxfit_core::analysis::{Metric, OccupancyCurve};
use gfxfit_messages::KernelFacts;
use yew::prelude::*;

use super::figure;
use crate::components::{Terms, facts};

/// The plot's place in a box of 560 by 240.
const LEFT: f64 = 44.0;
const WIDTH: f64 = 500.0;
const BOTTOM: f64 = 196.0;
const HEIGHT: f64 = 176.0;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub(super) facts: Rc<Option<KernelFacts>>,
    /// Set if the user chose this kernel. It then stays on the screen.
    pub(super) on_close: Option<Callback<()>>,
    /// Buttons beside its name.
    pub(super) children: Html,
}

#[component]
pub(super) fn KernelDetail(props: &Props) -> Html {
    let Some(kernel) = &*props.facts else { return Html::default() };
    let on_escape = props
        .on_close
        .clone()
        .unwrap_or_default()
        .filter_reform(|event: KeyboardEvent| (event.key() == "Escape").then_some(()));
    html! {
        <section id="kernel-detail" class={classes!("stack", props.on_close.as_ref().map(|_| "pinned"))} tabindex="0" aria-label="One kernel"
            onkeydown={move |event| _ = on_escape.emit(event)}>
            <div class="titled">
                <h2 class="mono symbol" tabindex="0">{&kernel.name}</h2>
                <div class="pickers">
                    {props.children.clone()}
                    if let Some(close) = &props.on_close { <button type="button" class="button close" onclick={close.reform(drop)}>{"Close"}</button> }
                </div>
            </div>
            <div class="halves">
                <div class="stack"><p><b>{Terms::default().prose(&kernel.advice)}</b></p><div class="symbol" tabindex="0">{facts(kernel.about.clone())}</div></div>
                {for kernel.curve.as_ref().and_then(chart)}
            </div>
            <div class="sideways" tabindex="0" role="group" aria-label="This kernel for each target">
                <table>
                    <thead><tr><th scope="col">{"Target"}</th>for metric in Metric::ALL { <th scope="col" class="number">{metric.heading()}</th> }</tr></thead>
                    <tbody>
                        for (target, figures) in &kernel.on_each_target {
                            <tr class={classes!((*target == kernel.target).then_some("current"))}>
                                <th scope="row">{target}</th>
                                for value in figures { <td class="number">{figure(*value)}</td> }
                            </tr>
                        }
                    </tbody>
                </table>
            </div>
        </section>
    }
}

fn chart(&(ref curve, vgprs, waves): &(OccupancyCurve, u32, u32)) -> Option<Html> {
    let OccupancyCurve { steps: curve, max_waves, .. } = curve;
    let most = curve.last()?.0;
    let x = |vgprs: u32| format!("{:.1}", LEFT + WIDTH * f64::from(vgprs.min(most)) / f64::from(most));
    let y = |waves: u32| format!("{:.1}", BOTTOM - HEIGHT * f64::from(waves) / f64::from(*max_waves));
    let steps: String = curve.iter().map(|&(vgprs, waves)| format!("V{}H{}", y(waves), x(vgprs))).collect();
    let line = format!("M{LEFT} {}{steps}", y(curve[0].1));
    let label = format!("Waves per SIMD against VGPRs. This kernel has {vgprs} VGPRs and {waves} waves.");
    let is_far_right = vgprs * 4 > most * 3;
    Some(html! {
        <svg class="chart" viewBox="0 0 560 240" role="img" aria-label={label}>
            for tick in (0..=*max_waves).step_by(if *max_waves > 10 { 4 } else { 2 }) {
                <line x1={x(0)} x2={x(most)} y1={y(tick)} y2={y(tick)} /><text x="36" y={y(tick)} dy="4" text-anchor="end">{tick}</text>
            }
            for tick in (0..=8).map(|eighth| most * eighth / 8) { <text x={x(tick)} y="214" text-anchor="middle">{tick}</text> }
            <text x="294" y="234" text-anchor="middle">{"VGPRs"}</text>
            <text transform="translate(12 108) rotate(-90)" text-anchor="middle">{"Waves per SIMD"}</text>
            <path class="area" d={format!("{line}V{BOTTOM}H{LEFT}z")} /><path class="curve" d={line} />
            <circle cx={x(vgprs)} cy={y(waves)} r="6" />
            <text class="mark" x={x(vgprs)} y={y(waves)} dx={if is_far_right { "4" } else { "8" }} dy="-9" text-anchor={if is_far_right { "end" } else { "start" }}>{format!("{vgprs} VGPRs")}</text>
        </svg>
    })
}
