//! The page's frame.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::analysis::PlanView;
use crate::components::{Switcher, unless_elsewhere};
use crate::live::{Account, FleetView, HostView, RunsView};
use crate::services::{engine, files, focus, window};
use crate::state::{Field, State, View};
use crate::views::{CheckView, ExplainView, GlossaryView, TargetsView};
use crate::workspace::{Workspace, absent_views, use_new_workspace};

#[component]
pub(crate) fn App() -> Html {
    let workspace = use_new_workspace();
    let is_dragging = use_drops(&workspace);
    let (view, show) = (workspace.state.place.view, workspace.edit(State::show));
    // What had the focus may have gone with the last place.
    let has_moved = use_mut_ref(|| false);
    use_effect_with(workspace.state.place.clone(), move |place| {
        if place.view == View::Glossary {
            focus::move_to(&format!("#term-{}", place.term));
        }
        if has_moved.replace(true) && focus::is_lost() {
            focus::move_to("main");
        }
    });
    html! {
        <ContextProvider<Workspace> context={workspace.clone()}>
        <div class={classes!("app", is_dragging.then_some("dragging"))}>
            <header class="masthead">
                <a class="brand" href="./" onclick={unless_elsewhere(show.reform(|()| View::Check))}>
                    <img src="icon.svg" alt="" width="30" height="30" />{"gfxfit"}
                </a>
                <nav aria-label="Views">
                    <Switcher<View> value={view} hidden={absent_views(workspace.api.role)} on_change={show} />
                </nav>
                <Account />
            </header>
            <main tabindex="-1" aria-busy={workspace.is_busy().to_string()}>
                {match view {
                    View::Check => html! { <CheckView /> },
                    View::Explain => html! { <ExplainView /> },
                    View::Targets => html! { <TargetsView /> },
                    View::Plan => html! { <PlanView /> },
                    View::Host => html! { <HostView /> },
                    View::Fleet => html! { <FleetView /> },
                    View::Runs => html! { <RunsView /> },
                    View::Glossary => html! { <GlossaryView /> },
                }}
            </main>
            <footer class="colophon">
                {"Verdicts follow the steps of the real loaders. Those for Linux were checked against real runtimes on a simulated GPU, and none on hardware. "}
                {"gfxfit "}{env!("CARGO_PKG_VERSION")}{" is not affiliated with AMD."}
            </footer>
        </div>
        </ContextProvider<Workspace>>
    }
}

/// Takes files that are dropped anywhere on the page, and tells whether some are being held over it.
#[hook]
fn use_drops(workspace: &Workspace) -> bool {
    let (is_dragging, latest) = (use_state_eq(|| false), use_mut_ref(|| workspace.clone()));
    latest.replace(workspace.clone());
    let dragging = is_dragging.setter();
    let on_drag = Callback::from(move |event: DragEvent| {
        // Dragged text is for the boxes.
        let Some(transfer) = event.data_transfer().filter(|it| it.types().includes(&"Files".into(), 0)) else { return };
        event.prevent_default();
        engine::warm_up();
        dragging.set(event.type_() == "dragover");
        if event.type_() == "drop" {
            let workspace = latest.borrow().clone();
            let target = event.target_dyn_into::<Element>();
            let is_on_compare = target.as_ref().is_some_and(|it| it.closest("#compare").is_ok_and(|it| it.is_some()));
            let field = Field::ALL.into_iter().find(|field| target.as_ref().is_some_and(|it| it.id() == field.name()));
            match files::dropped_alone(&transfer) {
                _ if is_on_compare => workspace.jobs.other_files.read_when_there(files::dropped(&transfer)),
                Some(file) => workspace.take(file, field),
                None => workspace.read_when_there(files::dropped(&transfer)),
            }
        }
    });
    use_effect_with((), move |()| {
        let listeners = ["dragover", "dragleave", "drop"].map(|name| {
            let (on_drag, options) = (on_drag.clone(), EventListenerOptions::enable_prevent_default());
            EventListener::new_with_options(&window(), name, options, move |event| {
                on_drag.emit(event.clone().unchecked_into())
            })
        });
        move || drop(listeners)
    });
    *is_dragging
}
