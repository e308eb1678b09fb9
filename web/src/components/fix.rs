//! Fixes: what to paste and where, and a way to try each on the question.

use gfxfit_core::{Action, Fix, Shell};
use yew::prelude::*;

use super::controls::{CopyButton, Switcher};
use super::terms::Terms;
use super::text::prose;
use crate::services::focus;
use crate::state::{State, View};
use crate::workspace::use_workspace;

/// `can_be_tried` says that they are for the page's own question, and not for a host or another GPU.
pub(crate) fn fixes(fixes: &[Fix], can_be_tried: bool) -> Option<Html> {
    fixes_in_card(fixes, can_be_tried, &Terms::default())
}

/// For a card that has linked some terms already.
pub(super) fn fixes_in_card(fixes: &[Fix], can_be_tried: bool, terms: &Terms) -> Option<Html> {
    (!fixes.is_empty()).then(|| html! { <Fixes fixes={with_messages(fixes, terms)} {can_be_tried} /> })
}

/// Spelled for the place that a log suggests, until the user chooses another.
pub(crate) fn fixes_for(fixes: &[Fix], usual_shell: Shell) -> Html {
    html! { <Fixes fixes={with_messages(fixes, &Terms::default())} can_be_tried=false {usual_shell} /> }
}

fn with_messages(fixes: &[Fix], terms: &Terms) -> Vec<(Fix, Html)> {
    fixes.iter().map(|fix| (fix.clone(), terms.prose(&fix.message))).collect()
}

#[derive(PartialEq, Properties)]
struct Props {
    fixes: Vec<(Fix, Html)>,
    can_be_tried: bool,
    #[prop_or_default]
    usual_shell: Shell,
}

#[component]
fn Fixes(Props { fixes, can_be_tried, usual_shell }: &Props) -> Html {
    let workspace = use_workspace();
    let shell = workspace.state.options.shell.unwrap_or(*usual_shell);
    let asked = workspace.asked().filter(|_| *can_be_tried && workspace.state.place.view == View::Check);
    let first_with_variables = fixes.iter().position(|(fix, _)| fix.variables().next().is_some());
    let one = |(index, (fix, message)): (usize, &(Fix, Html))| {
        let (text, tried) = (fix.text_for(shell), fix.clone());
        let has_nothing_to_paste = fix.actions.iter().all(|action| matches!(action, Action::Install { .. }));
        let try_it = workspace.edit(|state: &mut State, fix| state.try_fix(&fix)).reform(move |_| {
            focus::move_to("#answer");
            tried.clone()
        });
        html! {
            <div class="fix">
                <div class="paste">
                    if has_nothing_to_paste { <b>{text}</b> } else { <pre tabindex="0">{&text}</pre><CopyButton {text} /> }
                    if asked.is_some_and(|asked| asked.question.after(fix).is_some()) {
                        <button type="button" class="button try" onclick={try_it}>{"Try it"}</button>
                    }
                </div>
                if first_with_variables == Some(index) {
                    <div class="where" role="group" aria-label="Where the variable goes">
                        <Switcher<Shell> value={shell} on_change={workspace.edit(|state, shell| state.options.shell = Some(shell))} />
                        <p>{prose(shell.instruction())}</p>
                    </div>
                }
                <p>{message.clone()}</p>
            </div>
        }
    };
    fixes.iter().enumerate().map(one).collect()
}
