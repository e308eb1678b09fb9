//! What stands in for the server's answer until there is one: the sign-in box, a wait or a failure.

use gfxfit_live::FailureCode;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::components::failure_notice;
use crate::services::api::{Api, Fetched, use_api};

/// Nothing, once all is well.
pub(super) fn pending_view<T>(api: &Api, fetched: &Fetched<T>) -> Html {
    match &fetched.failure {
        _ if !api.has_token() => html! { <SignIn /> },
        Some(failure) if failure.code == FailureCode::BadToken => html! { <>{failure_notice(failure)}<SignIn /></> },
        Some(failure) => failure_notice(failure),
        None if fetched.value.is_none() => html! { <p class="muted" role="status">{"Asking the server…"}</p> },
        None => Html::default(),
    }
}

pub(super) fn sign_out(api: &Api) -> Html {
    let api = api.clone();
    html! {
        if api.has_token() {
            <button type="button" class="button" onclick={move |_| api.sign_in(None)}>{"Sign out"}</button>
        }
    }
}

#[component]
fn SignIn() -> Html {
    let (api, input) = (use_api(), use_node_ref());
    let typed = input.clone();
    let onsubmit = move |event: SubmitEvent| {
        event.prevent_default();
        api.sign_in(typed.cast::<HtmlInputElement>().map(|input| input.value()).as_deref());
    };
    html! {
        <form class="toolbar" {onsubmit}>
            <label class="field">
                <span>{"The server's token, or the link that it printed"}</span>
                <input id="token" type="password" autocomplete="current-password" required=true ref={input} />
            </label>
            <button class="button primary">{"Sign in"}</button>
        </form>
    }
}
