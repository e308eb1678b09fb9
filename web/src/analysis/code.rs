//! One kernel's instructions, or its old and its new side by side, in a dialog.

use std::rc::Rc;

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{Class, Line};
use gfxfit_messages::{CodeOf, CodeOutline, CodeRow, Request, Window};
use words::number;
use yew::prelude::*;

use crate::components::{Modal, Rows, Windowed, close_button, notice, setting, use_range};
use crate::services::engine::{Engine, use_reply};
use crate::workspace::{Workspace, use_workspace};

const SIDES: [&str; 2] = ["Old", "New"];
/// In characters: an address, a label, and the mark of scratch.
const BESIDE_THE_TEXT: usize = 28;

pub(super) fn open_button(workspace: &Workspace) -> Html {
    let onclick = workspace.go(|place, _| place.shows_code = true);
    html! { <button type="button" id="show-code" class="button primary" {onclick}>{"Instructions"}</button> }
}

#[derive(PartialEq, Properties)]
pub(super) struct Props {
    pub(super) engine: Engine,
    pub(super) of: CodeOf,
}

#[component]
pub(super) fn CodeDialog(Props { engine, of }: &Props) -> Html {
    let workspace = use_workspace();
    let outline = use_reply::<CodeOutline>(Some((engine, Request::Code(of.clone()))));
    let name = outline.iter().flatten().next().map_or("Instructions", |outline| &outline.name);
    html! {
        <Modal label="Instructions" class="broad" opener="#show-code" on_close={workspace.go(|place, ()| place.shows_code = false)}>
            <section id="code" class="card padded stack">
                <div class="titled"><h2 class="mono symbol" tabindex="0">{name}</h2>{close_button()}</div>
                {match &outline {
                    Some(Ok(outline)) => html! { <Listing engine={engine.clone()} of={of.clone()} outline={outline.clone()} /> },
                    Some(Err(why)) => notice(Outcome::Unknown, why),
                    None => html! { <p class="muted waiting" role="status">{"Reading its code…"}</p> },
                }}
            </section>
        </Modal>
    }
}

#[derive(PartialEq, Properties)]
struct ListingProps {
    engine: Engine,
    of: CodeOf,
    outline: Rc<CodeOutline>,
}

#[component]
fn Listing(ListingProps { engine, of, outline }: &ListingProps) -> Html {
    let ((range, on_scroll), chosen, typed) =
        (use_range(Rows::OF_CODE), use_state(|| None::<usize>), use_state(String::new));
    let window =
        use_reply::<Window<CodeRow>>(Some((engine, Request::CodeRows(of.clone(), range)))).and_then(Result::ok);
    let search = typed.trim().to_owned();
    let request = (!search.is_empty()).then(|| (engine, Request::FindInCode(of.clone(), search)));
    let found = use_reply::<Vec<usize>>(request).and_then(Result::ok);
    let choose = setting(&chosen).reform(Some);
    let first_found = choose.clone();
    use_effect_with(found.clone(), move |found| {
        found.iter().flat_map(|rows| rows.first()).for_each(|&row| first_found.emit(row))
    });

    let (matches, here) = (found.clone().unwrap_or_default(), *chosen);
    let (next_match, choose_match) = (after(&matches, here), choose.clone());
    let onkeydown = move |event: KeyboardEvent| {
        next_match.filter(|_| event.key() == "Enter").into_iter().for_each(|row| choose_match.emit(row))
    };
    let oninput =
        setting(&typed).reform(|event: InputEvent| event.target_unchecked_into::<web_sys::HtmlInputElement>().value());
    let rows = window.iter().flat_map(|window| (window.first..).zip(&window.rows));
    let rows: Vec<Html> = rows.map(|(index, row)| cells(row, matches.binary_search(&index).is_ok(), &choose)).collect();
    let (in_view, follow) = (window.clone(), choose.clone());
    let on_enter = move |row: usize| {
        let lines = in_view.iter().filter_map(|window| window.get(row)).flat_map(|row| row.lines.iter().flatten());
        lines.filter_map(|line| line.target).next_back().into_iter().for_each(|target| follow.emit(target));
    };
    let is_comparison = outline.about.len() > 1;
    html! {
        <>
            <div class={classes!("about", "small", is_comparison.then_some("halves"))}>
                for (about, side) in outline.about.iter().zip(SIDES) { <p>if is_comparison { <b>{side}{": "}</b> }{about}</p> }
            </div>
            <div class={classes!("code-and-mix", is_comparison.then_some("compared"))}>
                <div class="stack close" style={format!("--width: {}ch", outline.width + BESIDE_THE_TEXT)}>
                    <div class="code-tools">
                        <input id="code-search" type="search" aria-label="Search the instructions" placeholder="Search, as for v_mfma or v17"
                            spellcheck="false" autocapitalize="off" value={(*typed).clone()} {oninput} {onkeydown} />
                        if found.is_some() { {stepper("match", "matches", &matches, here, &choose)} }
                        if is_comparison { {stepper("difference", "differences", &outline.differences, here, &choose)} }
                        {stepper("loop", "loops", &outline.loops, here, &choose)}
                    </div>
                    <Windowed name="instructions" label="Instructions" size={Rows::OF_CODE} total={outline.rows}
                        first={window.as_ref().map_or(0, |window| window.first)} {rows} chosen={here} on_choose={choose} {on_enter} {on_scroll} />
                    <p class="muted small">{"A bar marks each loop that an instruction is in. Enter follows a branch."}</p>
                </div>
                if !outline.mix.is_empty() { {mix(&outline.mix, &typed, &setting(&typed))} }
            </div>
        </>
    }
}

/// The first of `rows` after `here`, going round at the end.
fn after(rows: &[usize], here: Option<usize>) -> Option<usize> {
    rows.iter().find(|&&row| Some(row) > here).or(rows.first()).copied()
}

/// Buttons that go from one of `rows` to the next.
fn stepper(one: &'static str, several: &str, rows: &[usize], here: Option<usize>, choose: &Callback<usize>) -> Html {
    let before = rows.iter().rfind(|&&row| Some(row) < here).or(rows.last()).copied();
    let button = |target: Option<usize>, label: String, arrow: &'static str| {
        let go = choose.filter_reform(move |_: MouseEvent| target);
        html! { <button type="button" class="button" aria-label={label} disabled={target.is_none()} onclick={move |event| _ = go.emit(event)}>{arrow}</button> }
    };
    let all = format!("{} {}", number(rows.len() as u64), if rows.len() == 1 { one } else { several });
    let place =
        here.and_then(|here| rows.binary_search(&here).ok()).map(|index| format!("{} of ", number(index as u64 + 1)));
    html! {
        <div class="stepper" data-steps={one}>
            <span class="small" role="status">{place}{all}</span>
            {button(before, format!("Previous {one}"), "↑")}{button(after(rows, here), format!("Next {one}"), "↓")}
        </div>
    }
}

fn cells(row: &CodeRow, is_found: bool, choose: &Callback<usize>) -> Html {
    let cell = |(side, line): (usize, &Option<Line>)| {
        let change = (row.differs && line.is_some()).then_some(["removed", "added"][side]);
        let class = classes!(change, (is_found && line.is_some()).then_some("found"));
        html! {
            <span role="gridcell" {class}>
                if row.lines.len() > 1 { <span class="sign">{change.map(|_| ["−", "+"][side])}</span> }
                {for line.iter().map(|line| instruction(line, choose))}
            </span>
        }
    };
    row.lines.iter().enumerate().map(cell).collect()
}

fn instruction(line: &Line, choose: &Callback<usize>) -> Html {
    let (mnemonic, operands) = line.text.split_once(' ').unwrap_or((&line.text, ""));
    let follow = |target: usize| {
        choose.reform(move |event: MouseEvent| {
            event.stop_propagation();
            target
        })
    };
    html! {
        <>
            <span class="address">{format!("{:x}", line.address)}</span>
            <span class="label" title={line.label.clone()}>{line.label.clone()}</span>
            for _ in 0..line.loop_depth { <span class="loop" /> }
            <b>{mnemonic}</b>
            if let Some(target) = line.target { <button type="button" class="branch" tabindex="-1" onclick={follow(target)}>{operands}</button> }
            else { <span>{operands}</span> }
            if line.is(Class::Scratch) { <span class="spill tone-fails">{"scratch"}</span> }
        </>
    }
}

/// A bar for each class, which searches for its instructions.
fn mix(mix: &[(String, Vec<u32>)], search: &str, on_search: &Callback<String>) -> Html {
    let most = mix.iter().flat_map(|(_, counts)| counts).copied().max().unwrap_or(0).max(1);
    let row = |(class, counts): &(String, Vec<u32>)| {
        let (is_sought, name) = (search == class, class.clone());
        let figures: Vec<String> = counts.iter().map(|&count| number(count.into())).collect();
        html! {
            <button type="button" data-class={class.clone()} aria-pressed={is_sought.to_string()}
                onclick={on_search.reform(move |_| if is_sought { String::new() } else { name.clone() })}>
                <span>{class}</span><span class="number">{figures.join(" → ")}</span>
                for (side, &count) in counts.iter().enumerate() {
                    <span class={classes!("bar", (side + 1 < counts.len()).then_some("old"))}
                        style={format!("width: {:.1}%", f64::from(count) * 100.0 / f64::from(most))} />
                }
            </button>
        }
    };
    html! { <div class="mix" role="group" aria-label="Instructions by class">{for mix.iter().map(row)}</div> }
}
