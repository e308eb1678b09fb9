//! Every kernel, in a table of which only the rows in view exist.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{Kernel, Metric, SortKey};
use web_sys::Element;
use yew::prelude::*;

use super::kernel_detail::KernelDetail;
use super::{Props, figure, when_ready};
use crate::components::{ROW_PIXELS, TextBox, notice, setting, use_window};
use crate::messages::{Fallible, KernelPage, KernelQuery, Packed, Request, Sorting};
use crate::services::engine::use_reply;
use crate::services::files;

const NAME_CHARACTERS: usize = 300;

#[component]
pub(crate) fn Kernels(Props { engine, question }: &Props) -> Html {
    let (filter, sorting, chosen, refusal) =
        (use_state(String::new), use_state(Sorting::default), use_state_eq(|| 0), use_state(|| None));
    let ((range, onscroll), scroller) = (use_window(), use_node_ref());
    let lds = use_state(String::new);
    let dynamic_lds = lds.trim().parse().ok();
    let query = KernelQuery { question: question.clone(), sorting: *sorting, filter: (*filter).clone(), dynamic_lds };
    let reply =
        use_reply::<Fallible<KernelPage<'static>>>(Some(engine.clone()), Some(Request::Kernels(query.clone(), range)));
    let (choose, top) = (setting(&chosen), scroller.clone());
    use_effect_with(query.clone(), move |_| {
        choose.emit(0);
        top.cast::<Element>().inspect(|list| list.set_scroll_top(0));
    });
    let (asker, request, refuse) = (engine.clone(), Request::Csv(query.clone()), setting(&refusal));
    let download = move |_| {
        let refuse = refuse.clone();
        asker.ask(&request, move |packed: Packed| refuse.emit(packed.map(|picked| files::save(&picked.file)).err()));
    };
    let heading = |key: SortKey, label: &str, class: &'static str| {
        let is_current = sorting.by == Some(key);
        let next = Sorting { by: Some(key), reversed: is_current && !sorting.reversed };
        html! {
            <button type="button" {class} data-sort={key.name()} aria-pressed={is_current.to_string()} onclick={setting(&sorting).reform(move |_| next)}>{label}</button>
        }
    };
    let is_lds_wrong = dynamic_lds.is_none() && !lds.trim().is_empty();
    let table = |page: &KernelPage<'_>| {
        html! {
            <>
                <div class="spread headline"><h2>{&page.message}</h2><button type="button" id="csv" class="button" onclick={download}>{"Download CSV"}</button></div>
                if page.problems > 0 { {notice(Outcome::Unknown, &format!("{} could not be read, so some kernels may be missing.", words::count(page.problems, "place")))} }
                <div class="kernel-fields">
                    <TextBox id="filter" label="Filter" placeholder="Words in the name, the target or the file" value={(*filter).clone()} on_change={setting(&filter)} />
                    <TextBox id="dynamic-lds" label="Dynamic LDS" placeholder="Bytes at launch" value={(*lds).clone()} invalid={is_lds_wrong} on_change={setting(&lds)} />
                </div>
                if is_lds_wrong { {notice(Outcome::Unknown, "Dynamic LDS is a whole number of bytes, such as 16384. It is left out until it is one.")} }
                <div class="windowed kernels" role="group" aria-label="Kernels" tabindex="0" ref={scroller} {onscroll}>
                    <header class="row" role="group" aria-label="Sort by">
                        {heading(SortKey::Name, "Kernel", "")}{heading(SortKey::Target, "Target", "")}
                        for &metric in Metric::IN_TABLES { {heading(SortKey::Metric(metric), metric.heading(), "number")} }
                    </header>
                    <div style={format!("height: {}px", page.total * ROW_PIXELS)}>
                        {for (page.first..).zip(&page.kernels).map(|(index, kernel)| row(index, kernel, index == *chosen, &setting(&chosen)))}
                    </div>
                </div>
            </>
        }
    };
    html! {
        <>
            <section id="kernels" class="card padded stack" aria-busy={reply.pending.to_string()}>
                {when_ready(&reply, "Reading the kernels…", table)}
                {for refusal.as_ref().map(|why: &String| notice(Outcome::Unknown, why))}
            </section>
            <KernelDetail engine={engine.clone()} {query} row={*chosen} />
        </>
    }
}

fn row(index: usize, kernel: &Kernel<'_>, is_chosen: bool, choose: &Callback<usize>) -> Html {
    let name = words::clipped(&kernel.demangled, NAME_CHARACTERS);
    let apart = kernel.warps.map(|_| format!(" {}; {}", kernel.tuning(), kernel.short_path()));
    let cell = |metric: &Metric| {
        let is_trouble = matches!(metric, Metric::VgprSpills | Metric::Scratch) && metric.of(kernel) > Some(0);
        html! { <span class={classes!("number", is_trouble.then_some("trouble tone-fails"))}><span class="unseen">{metric.heading()}{" "}</span>{figure(metric.of(kernel))}</span> }
    };
    html! {
        <button key={index} type="button" class="row" style={format!("top: {}px", index * ROW_PIXELS)} aria-pressed={is_chosen.to_string()} onclick={choose.reform(move |_| index)}>
            <span title={name.clone()}>{name}if let Some(apart) = apart { <span class="muted">{apart}</span> }</span>
            <span class="muted">{&*kernel.target}</span>
            {for Metric::IN_TABLES.iter().map(cell)}
        </button>
    }
}
