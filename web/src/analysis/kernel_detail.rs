//! One kernel: its occupancy against its registers, and its figures for each target.

use gfxfit_core::analysis::{Metric, OccupancyCurve};
use yew::prelude::*;

use super::figure;
use crate::components::facts;
use crate::messages::{Fallible, KernelFacts, KernelQuery, Request};
use crate::services::engine::{Engine, use_reply};

/// The plot's place in a box of 560 by 240.
const LEFT: f64 = 44.0;
const WIDTH: f64 = 500.0;
const BOTTOM: f64 = 196.0;
const HEIGHT: f64 = 176.0;

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub(super) engine: Engine,
    pub(super) query: KernelQuery,
    pub(super) row: usize,
}

#[component]
pub(super) fn KernelDetail(Props { engine, query, row }: &Props) -> Html {
    let reply = use_reply::<Fallible<Option<KernelFacts<'static>>>>(
        Some(engine.clone()),
        Some(Request::Kernel(query.clone(), *row)),
    );
    let Some(Ok(Some(detail))) = reply.value.as_deref() else { return Html::default() };
    let kernel = &detail.kernel;
    let about = [
        ("Symbol", if kernel.name == kernel.demangled { String::new() } else { kernel.name.to_string() }),
        ("In", format!("{}, for {}", kernel.path, kernel.target)),
        ("Arguments", kernel.signature()),
        (
            "Registers",
            if kernel.figures.from_descriptor { "from its descriptor, so rounded up" } else { "" }.to_owned(),
        ),
    ];
    html! {
        <section id="kernel-detail" class="card padded stack">
            <h2 class="mono symbol" tabindex="0">{&*kernel.demangled}</h2>
            <div class="halves">
                <div class="stack"><p><b>{kernel.advice()}</b></p><div class="symbol" tabindex="0">{facts(about.into_iter().filter(|(_, value)| !value.is_empty()))}</div></div>
                {for chart(detail)}
            </div>
            <div class="sideways" tabindex="0" role="group" aria-label="This kernel for each target">
                <table>
                    <thead><tr><th scope="col">{"Target"}</th>for metric in Metric::ALL { <th scope="col" class="number">{metric.heading()}</th> }</tr></thead>
                    <tbody>
                        for sibling in &detail.on_each_target {
                            <tr class={classes!((sibling.target == kernel.target).then_some("current"))}>
                                <th scope="row">{&*sibling.target}</th>
                                for metric in Metric::ALL { <td class="number">{figure(metric.of(sibling))}</td> }
                            </tr>
                        }
                    </tbody>
                </table>
            </div>
        </section>
    }
}

fn chart(KernelFacts { kernel, curve, .. }: &KernelFacts<'_>) -> Option<Html> {
    let OccupancyCurve { steps: curve, max_waves, .. } = curve.as_ref()?;
    let (most, vgprs, waves) = (curve.last()?.0, kernel.figures.vgprs?, kernel.waves_per_simd?);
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
