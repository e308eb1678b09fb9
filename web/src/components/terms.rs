//! Links from a text's terms to the glossary.

use std::cell::RefCell;

use yew::prelude::*;

use super::controls::unless_elsewhere;
use super::text::prose_with;
use crate::glossary::{Term, next_term};
use crate::state::State;
use crate::workspace::use_workspace;

/// The terms that one card has linked so far. Give it the card's texts in the order in which they are read.
#[derive(Default)]
pub(crate) struct Terms(RefCell<Vec<&'static Term>>);

impl Terms {
    /// As [`prose`](super::prose), with a link on each term that is new to the card.
    pub(crate) fn prose(&self, text: &str) -> Html {
        prose_with(text, &|words| self.linked(words))
    }

    fn linked(&self, mut text: &str) -> Html {
        let (mut linked, mut parts) = (self.0.borrow_mut(), Vec::new());
        while let Some((term, found)) = next_term(text, &linked) {
            linked.push(term);
            parts.push(Html::from(&text[..found.start]));
            parts.push(html! { <TermLink {term} word={text[found.clone()].to_owned()} /> });
            text = &text[found.end..];
        }
        parts.push(Html::from(text));
        parts.into_iter().collect()
    }
}

#[derive(PartialEq, Properties)]
struct Props {
    term: &'static Term,
    word: AttrValue,
}

#[component]
fn TermLink(&Props { term, ref word }: &Props) -> Html {
    let onclick = unless_elsewhere(use_workspace().edit(move |state: &mut State, ()| state.show_term(term.id())));
    let title = term.meaning.replace(['`', '*'], "");
    html! { <a class="term" href={format!("?term={}", term.id())} {title} {onclick}>{word.clone()}</a> }
}
