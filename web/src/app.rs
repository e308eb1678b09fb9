//! The page's frame, and the state that its views share.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use yew::prelude::*;

use crate::analysis::PlanView;
use crate::components::Switcher;
use crate::form::{Form, View};
use crate::live::{FleetView, HostView, RunsView};
use crate::messages::{Checked, Request};
use crate::reading::{self, Phase, Reading};
use crate::services::api::{Api, Role, use_new_api};
use crate::services::engine::use_reply;
use crate::services::{address, files};
use crate::views::{CheckView, ExplainView, TargetsView};

/// A change to the form.
pub(crate) type Edit = Box<dyn FnOnce(&mut Form)>;

impl Reducible for Form {
    type Action = Edit;

    fn reduce(mut self: std::rc::Rc<Self>, edit: Edit) -> std::rc::Rc<Self> {
        edit(std::rc::Rc::make_mut(&mut self));
        self
    }
}

/// A callback that puts its value into the form.
pub(crate) fn edit<T: 'static>(form: &UseReducerHandle<Form>, apply: fn(&mut Form, T)) -> Callback<T> {
    let form = form.dispatcher();
    Callback::from(move |value| form.dispatch(Box::new(move |form| apply(form, value))))
}

#[component]
pub(crate) fn App() -> Html {
    let api = use_new_api();
    let form = use_reducer(address::read);
    let reading = use_reducer(Reading::default);
    let is_dragging = use_drops(&form, &reading);

    let question = form.question();
    let understood = use_memo(question.clone(), |_| form.understand());
    use_effect_with(form.parameters((*understood).as_ref().ok()), |parameters| {
        // Browsers limit how often an address may change, and the page works without it.
        let _ = address::write(parameters);
    });

    let names_gpus =
        (*understood).as_ref().is_ok_and(|understood| !understood.gpus.is_empty() || question.error.is_some());
    let answer = use_reply::<Checked>(reading.engine(), names_gpus.then_some(Request::Check(question)));
    let survey = use_reply::<Checked>(reading.engine(), Some(Request::Check(form.survey())));
    let is_busy = matches!(reading.phase, Phase::Busy(_)) || answer.pending || survey.pending;

    let hidden: &[View] = match api.role {
        None => &[View::Host, View::Fleet, View::Runs],
        Some(Role::Host) => &[View::Fleet, View::Runs],
        Some(Role::Dashboard) => &[View::Host],
    };
    let view = if hidden.contains(&form.view) { View::Check } else { form.view };

    html! {
        <ContextProvider<Api> context={api}>
        <div class={classes!("app", is_dragging.then_some("dragging"))}>
            <header class="masthead">
                <a class="brand" href="./"><img src="icon.svg" alt="" width="30" height="30" />{"gfxfit"}</a>
                <nav aria-label="Views">
                    <Switcher<View> value={view} {hidden} on_change={edit(&form, |form, view| form.view = view)} />
                </nav>
            </header>
            <main aria-busy={is_busy.to_string()}>
                {match view {
                    View::Check => html! { <CheckView {form} {reading} {understood} answer={answer.value} survey={survey.value} /> },
                    View::Explain => html! { <ExplainView {form} /> },
                    View::Targets => html! { <TargetsView {form} /> },
                    View::Plan => html! { <PlanView {form} engine={reading.engine()} /> },
                    View::Host => html! { <HostView /> },
                    View::Fleet => html! { <FleetView /> },
                    View::Runs => html! { <RunsView {form} /> },
                }}
            </main>
            <footer class="colophon">
                {"Verdicts replay ROCm's loader on Linux. They were checked against real runtimes on a simulated GPU, not on hardware. "}
                {"gfxfit "}{env!("CARGO_PKG_VERSION")}{" is not affiliated with AMD."}
            </footer>
        </div>
        </ContextProvider<Api>>
    }
}

/// Takes files that are dropped anywhere on the page, and tells whether some are being held over it.
#[hook]
fn use_drops(form: &UseReducerHandle<Form>, reading: &UseReducerHandle<Reading>) -> bool {
    let is_dragging = use_state_eq(|| false);
    let (dragging, reading, show) =
        (is_dragging.setter(), reading.dispatcher(), edit(form, |form, view| form.view = view));
    use_effect_with((), move |()| {
        let listen = |window: &web_sys::Window, name: &'static str| {
            let (dragging, reading, show) = (dragging.clone(), reading.clone(), show.clone());
            EventListener::new_with_options(
                window,
                name,
                EventListenerOptions::enable_prevent_default(),
                move |event| {
                    // Dragged text is for the boxes.
                    let transfer = event.unchecked_ref::<DragEvent>().data_transfer();
                    let Some(transfer) = transfer.filter(|transfer| transfer.types().includes(&"Files".into(), 0))
                    else {
                        return;
                    };
                    event.prevent_default();
                    dragging.set(name == "dragover");
                    if name == "drop" {
                        show.emit(View::Check);
                        reading::start_with(&reading, files::dropped(&transfer));
                    }
                },
            )
        };
        let listeners =
            web_sys::window().map(|window| ["dragover", "dragleave", "drop"].map(|name| listen(&window, name)));
        move || drop(listeners)
    });
    *is_dragging
}
