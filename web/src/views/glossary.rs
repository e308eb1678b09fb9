//! The glossary, with the term that a link led to marked.

use yew::prelude::*;

use crate::components::prose;
use crate::glossary::{SECTIONS, Term};
use crate::workspace::use_workspace;

#[component]
pub(crate) fn GlossaryView() -> Html {
    let workspace = use_workspace();
    let entry = |term: &Term| {
        let current = (term.id() == workspace.state.place.term).then_some("true");
        html! {
            <div id={format!("term-{}", term.id())} tabindex="-1" aria-current={current}>
                <dt>{term.names}</dt><dd><p>{prose(&term.meaning.replace('*', ""))}</p></dd>
            </div>
        }
    };
    html! {
        <>
            <div class="hero">
                <h1>{"What does this word mean?"}</h1>
                <p>{"Your files and what you typed are still there when you go back."}</p>
            </div>
            for section in SECTIONS.iter() {
                <section class="card padded stack">
                    <h2>{section.title}</h2>
                    <dl class="glossary">{for section.terms.iter().map(entry)}</dl>
                </section>
            }
        </>
    }
}
