//! A table of any length, of which only the rows in view are fetched from a worker and drawn.
//!
//! It is one stop for Tab. The arrow keys choose a row, and Enter acts on it.

use std::ops::Range;

use web_sys::Element;
use yew::prelude::*;

use super::controls::setting;

/// As in tables.css and code.css.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Rows {
    pixels: usize,
    in_view: usize,
}

impl Rows {
    pub(crate) const OF_TABLES: Self = Self { pixels: 32, in_view: 12 };
    pub(crate) const OF_CODE: Self = Self { pixels: 24, in_view: 22 };

    fn top(self, list: &Element) -> usize {
        usize::try_from(list.scroll_top()).unwrap_or(0) / self.pixels
    }

    /// Scrolls no further than it takes. After a jump in code, the row is in the middle, since what is around it matters.
    fn reveal(self, list: &Element, row: usize) {
        let pixels = |rows: usize| i32::try_from(rows * self.pixels).unwrap_or(i32::MAX);
        let in_view = (usize::try_from(list.client_height()).unwrap_or(0) / self.pixels).clamp(1, self.in_view);
        let nearest = list.scroll_top().clamp(pixels((row + 1).saturating_sub(in_view)), pixels(row));
        let is_a_jump = self == Self::OF_CODE && (nearest - list.scroll_top()).abs() > pixels(1);
        list.set_scroll_top(if is_a_jump { pixels(row.saturating_sub(in_view / 2)) } else { nearest });
    }
}

/// The rows to fetch, and the table's `on_scroll`. The window moves a step at a time, and spans a step on either side.
#[hook]
pub(crate) fn use_range(size: Rows) -> (Range<usize>, Callback<usize>) {
    let (step, rows) = (use_state_eq(|| 0_usize), size.in_view + 4);
    (step.saturating_sub(1) * rows..(*step + 2) * rows, setting(&step).reform(move |row: usize| row / rows))
}

pub(crate) fn cell(class: impl Into<Classes>, content: impl Into<Html>) -> Html {
    html! { <span role="gridcell" class={class.into()}>{content.into()}</span> }
}

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    /// Also its class.
    pub(crate) name: &'static str,
    pub(crate) label: &'static str,
    #[prop_or(Rows::OF_TABLES)]
    pub(crate) size: Rows,
    pub(crate) total: usize,
    /// The index of the first of `rows`.
    pub(crate) first: usize,
    /// The cells of each.
    pub(crate) rows: Vec<Html>,
    #[prop_or_default]
    pub(crate) headings: Option<Html>,
    #[prop_or_default]
    pub(crate) chosen: Option<usize>,
    #[prop_or_default]
    pub(crate) on_choose: Callback<usize>,
    #[prop_or_default]
    pub(crate) on_enter: Callback<usize>,
    /// With the first row in view.
    #[prop_or_default]
    pub(crate) on_scroll: Callback<usize>,
}

#[component]
pub(crate) fn Windowed(props: &Props) -> Html {
    let Props { name, size, total, first, chosen, .. } = *props;
    let node = use_node_ref();
    let (scroller, on_scroll, is_drawn) = (node.clone(), props.on_scroll.clone(), !props.rows.is_empty());
    use_effect_with((chosen, total, is_drawn), move |_| {
        if let Some(list) = scroller.cast::<Element>() {
            size.reveal(&list, chosen.unwrap_or(0));
            on_scroll.emit(size.top(&list));
        }
    });

    // Keys can come faster than the table is drawn.
    let latest = use_mut_ref(|| None);
    latest.replace(chosen);
    let (on_choose, on_enter) = (props.on_choose.clone(), props.on_enter.clone());
    let onkeydown = move |event: KeyboardEvent| {
        // The headings have buttons of their own.
        let is_on_table = event.target_dyn_into::<Element>().is_some_and(|target| target.tag_name() != "BUTTON");
        let next = match (event.key().as_str(), *latest.borrow()) {
            _ if !is_on_table || total == 0 => return,
            ("Enter", Some(row)) => return on_enter.emit(row),
            ("Home", _) | ("ArrowDown" | "ArrowUp" | "PageDown" | "PageUp" | "Enter", None) => 0,
            ("End", _) => total,
            ("ArrowDown", Some(row)) => row + 1,
            ("ArrowUp", Some(row)) => row.saturating_sub(1),
            ("PageDown", Some(row)) => row + size.in_view,
            ("PageUp", Some(row)) => row.saturating_sub(size.in_view),
            _ => return,
        };
        event.prevent_default();
        let next = next.min(total - 1);
        latest.replace(Some(next));
        on_choose.emit(next);
    };
    let headings = usize::from(props.headings.is_some());
    let row = |(index, cells): (usize, &Html)| {
        html! {
            <div key={index} role="row" id={format!("{name}-{index}")} class="row" style={format!("top: {}px", index * size.pixels)}
                aria-rowindex={(headings + index + 1).to_string()} aria-selected={(chosen == Some(index)).to_string()}
                onclick={props.on_choose.reform(move |_| index)}>{cells.clone()}</div>
        }
    };
    let active =
        chosen.filter(|row| (first..first + props.rows.len()).contains(row)).map(|row| format!("{name}-{row}"));
    let onscroll = props.on_scroll.reform(move |event: Event| size.top(&event.target_unchecked_into()));
    html! {
        <div class={classes!("windowed", name)} role="grid" aria-label={props.label} aria-rowcount={(headings + total).to_string()}
            aria-activedescendant={active} tabindex="0" ref={node} {onscroll} {onkeydown}>
            if let Some(headings) = &props.headings { <div class="row headings" role="row" aria-rowindex="1">{headings.clone()}</div> }
            <div class="rows-in-view" role="presentation" style={format!("height: {}px", total * size.pixels)}>{for (first..).zip(&props.rows).map(row)}</div>
        </div>
    }
}
