//! The files against another build.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::KernelChange;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Props, when_ready};
use crate::components::{CopyButton, Few, Fold, TextBox, badge, notice, outcome_icon, setting, tone};
use crate::messages::{CompareRequest, Compared, Fallible, PickedFile, Request};
use crate::services::engine::use_reply;
use crate::services::files;

#[component]
pub(crate) fn Compare(Props { engine, question }: &Props) -> Html {
    let (others, are_newer) = (use_state(Vec::<PickedFile>::new), use_state(|| false));
    let (fail_on, allowed) = (use_state(String::new), use_state(String::new));
    let request = (!others.is_empty()).then(|| {
        Request::Compare(Box::new(CompareRequest {
            files: (*others).clone(),
            is_newer: *are_newer,
            question: question.clone(),
            fail_on: (*fail_on).clone(),
            allow_list: (*allowed).clone(),
        }))
    });
    let reply = use_reply::<Fallible<Compared<'static>>>(Some(engine.clone()), request);
    let onchange = setting(&others)
        .reform(|event: Event| files::chosen(event.target_unchecked_into::<HtmlInputElement>().files()));
    let swapped = !*are_newer;
    html! {
        <section id="compare" class="card padded stack" aria-busy={reply.pending.to_string()}>
            <div class="spread">
                {match others.first().and_then(|first| first.path.split('/').next()) {
                    None => html! { <div><h2>{"Compare with an older build"}</h2><p class="muted">{"GPUs gained and lost, sizes, new spills and lost occupancy."}</p></div> },
                    Some(name) => html! { <p>{if *are_newer { "The newer build is " } else { "The older build is " }}<b>{name}</b>{"."}</p> },
                }}
                <div class="pickers">
                    if !others.is_empty() { <button type="button" id="swap" class="button" onclick={setting(&are_newer).reform(move |_| swapped)}>{"Swap old and new"}</button> }
                    <label class={classes!("button", others.is_empty().then_some("primary"))}>{"Choose its files"}<input id="other" type="file" class="unseen" multiple=true onchange={&onchange} /></label>
                    <label class="button">{"Its folder"}<input type="file" class="unseen" webkitdirectory=true {onchange} /></label>
                </div>
            </div>
            if !others.is_empty() {
                {when_ready(&reply, "Reading both builds…", comparison)}
                <Fold summary={html! { {"What counts as worse"} }}>
                    <TextBox id="fail-on" label="Fail on some of spills, occupancy, coverage and kernels (those removed)" placeholder="spills, occupancy, coverage" value={(*fail_on).clone()} on_change={setting(&fail_on)} />
                    <TextBox id="allow" label="Kernels and GPUs that may get worse, one to a line" placeholder="conv_*" value={(*allowed).clone()} on_change={setting(&allowed)} />
                </Fold>
            }
        </section>
    }
}

fn comparison(Compared { diff, tally, markdown }: &Compared<'_>) -> Html {
    let outcome = Outcome::of_passing(diff.passed);
    let largest = diff
        .targets
        .values()
        .flat_map(|change| [change.old_bytes, change.new_bytes])
        .flatten()
        .max()
        .unwrap_or(0)
        .max(1);
    let bar = |class: &'static str, size: Option<u64>| html! { <div {class} style={format!("width: {:.1}%", size.unwrap_or(0) as f64 * 100.0 / largest as f64)} /> };
    html! {
        <>
            <div class={classes!("spread", "headline", tone(outcome))}>
                <h2 class="signed">{outcome_icon(outcome)}{&diff.message}</h2><CopyButton label="Copy as Markdown" text={markdown.clone()} />
            </div>
            if !diff.losses_by_file().is_empty() {
                <Few rows={diff.losses.iter().map(|loss| notice(Outcome::Fails, &loss.to_string())).collect::<Vec<_>>()} first={5} />
            }
            if !diff.unused_lines.is_empty() {
                <Few rows={diff.unused_lines.iter().map(|unused| notice(Outcome::Unknown, &unused.message)).collect::<Vec<_>>()} first={5} />
            }
            <p class="muted">{tally}</p>
            <Few rows={diff.kernels.iter().map(kernel).collect::<Vec<_>>()} first={12} />
            <div class="sideways" tabindex="0" role="group" aria-label="Sizes">
                <table>
                    <thead><tr>
                        <th scope="col">{"Target"}</th>for heading in ["Old", "New", "Change"] { <th scope="col" class="number">{heading}</th> }<td class="share" />
                    </tr></thead>
                    <tbody>
                        for (target, change) in &diff.targets {
                            <tr>
                                <th scope="row">{target.to_string()}</th>for cell in change.in_words() { <td class="number">{cell}</td> }
                                <td class="share">{bar("old", change.old_bytes)}{bar("", change.new_bytes)}</td>
                            </tr>
                        }
                    </tbody>
                </table>
            </div>
        </>
    }
}

fn kernel(change: &KernelChange<'_>) -> Html {
    let name = words::clipped(&change.demangled, 300);
    html! {
        <div class="line change" data-change={change.label()}>
            <span>{badge(change.outcome(), change.label())}</span>
            <b class="brief" title={name.clone()}>{name}</b>
            <span class="muted small brief" title={change.member.to_string()}>{change.targets()}{" "}{words::file_name(&change.member)}</span>
            <span class="small">{change.summary()}</span>
        </div>
    }
}
