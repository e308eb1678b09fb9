//! The server behind the page, if there is one. Nothing is asked of it until the user has signed in.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use gfxfit_live::{Failure, FailureCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortSignal, Blob, Headers, RequestInit, Response, Storage, UrlSearchParams};
use yew::platform::time::sleep;
use yew::prelude::*;

const STORED_AS: &str = "gfxfit-token";
const BUSY_PAUSE: Duration = Duration::from_secs(1);

pub(crate) type Query = Vec<(&'static str, String)>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Host,
    Dashboard,
}

/// Every view can have this as a context.
#[derive(Clone, PartialEq)]
pub(crate) struct Api {
    /// `None` on a static host.
    pub(crate) role: Option<Role>,
    token: UseStateHandle<Option<String>>,
}

#[derive(Deserialize)]
struct ErrorBody {
    error: Failure,
}

/// The token lasts as long as the tab.
fn storage() -> Option<Storage> {
    web_sys::window()?.session_storage().ok()?
}

#[hook]
pub(crate) fn use_new_api() -> Api {
    let role = use_memo((), |()| {
        let mark = web_sys::window()?.document()?.query_selector("meta[name=gfxfit-server]").ok()??;
        Some(if mark.get_attribute("content")? == "dashboard" { Role::Dashboard } else { Role::Host })
    });
    let token = use_state(|| {
        let in_link = || Some(web_sys::window()?.location().hash().ok()?.strip_prefix("#token=")?.to_owned());
        in_link().or_else(|| storage()?.get_item(STORED_AS).ok()?)
    });
    use_effect_with((*token).clone(), |token| {
        // Without storage, the token still lasts as long as the page.
        let _ = storage().map(|kept| {
            token.as_ref().map_or_else(|| kept.remove_item(STORED_AS), |token| kept.set_item(STORED_AS, token))
        });
    });
    Api { role: *role, token }
}

#[hook]
pub(crate) fn use_api() -> Api {
    use_context().expect("the app provides it")
}

impl Api {
    pub(crate) fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// Takes a token, or the whole link that `serve` printed. `None` signs out.
    pub(crate) fn sign_in(&self, text: Option<&str>) {
        self.token.set(text.and_then(|text| text.trim().rsplit("#token=").next()).map(str::to_owned));
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, route: &str, query: &Query) -> Result<T, Failure> {
        understood(&self.ask(route, query, &RequestInit::new()).await?)
    }

    /// Waits out a full queue, until `signal` says to stop.
    pub(crate) async fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &Query,
        body: Option<&Blob>,
        signal: Option<&AbortSignal>,
    ) -> Result<T, Failure> {
        let options = RequestInit::new();
        options.set_method("POST");
        options.set_signal(signal);
        body.inspect(|body| options.set_body(body));
        loop {
            match self.ask(route, query, &options).await {
                Err(failure) if failure.code == FailureCode::Busy && signal.is_some() => sleep(BUSY_PAUSE).await,
                reply => return understood(&reply?),
            }
        }
    }

    async fn ask(&self, route: &str, query: &Query, options: &RequestInit) -> Result<String, Failure> {
        let unsendable = |_| Failure::new(FailureCode::BadToken, "a token is one word, in ASCII");
        options.set_headers(&self.headers().map_err(unsendable)?.into());
        let (is_ok, text) = fetch(route, query, options)
            .await
            .map_err(|_| Failure::new(FailureCode::HostDown, "the server does not answer"))?;
        if is_ok { Ok(text) } else { Err(understood::<ErrorBody>(&text)?.error) }
    }

    fn headers(&self) -> Result<Headers, JsValue> {
        let headers = Headers::new()?;
        headers.set("Authorization", &format!("Bearer {}", self.token.as_deref().unwrap_or_default())).map(|()| headers)
    }
}

fn understood<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json)
        .ok()
        .ok_or_else(|| Failure::new(FailureCode::BadReply, "the server's answer makes no sense. Reload the page"))
}

async fn fetch(route: &str, pairs: &Query, options: &RequestInit) -> Result<(bool, String), JsValue> {
    let (window, query) = (web_sys::window().ok_or(JsValue::NULL)?, UrlSearchParams::new()?);
    pairs.iter().for_each(|(name, value)| query.append(name, value));
    let address = format!("api/v1/{route}?{}", query.to_string());
    let response: Response = JsFuture::from(window.fetch_with_str_and_init(&address, options)).await?.unchecked_into();
    Ok((response.ok(), JsFuture::from(response.text()?).await?.as_string().unwrap_or_default()))
}

/// What a route last gave. A failure leaves the last value in place.
#[derive(PartialEq)]
pub(crate) struct Fetched<T> {
    pub(crate) value: Option<Rc<T>>,
    pub(crate) failure: Option<Failure>,
    pub(crate) again: Callback<()>,
}

impl<T> Clone for Fetched<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), failure: self.failure.clone(), again: self.again.clone() }
    }
}

type Asked = (Api, (String, Query));

/// Asks while there is a token and a route, and again after whatever pause `repeat` gives.
#[hook]
pub(crate) fn use_fetched<T>(
    api: &Api,
    wanted: Option<(String, Query)>,
    repeat: fn(&T) -> Option<Duration>,
) -> Fetched<T>
where
    T: DeserializeOwned + PartialEq + 'static,
{
    let (latest, round) = (use_state_eq(|| None::<(Asked, Option<Rc<T>>, Option<Failure>)>), use_state(|| 0));
    let wanted = wanted.filter(|_| api.has_token()).map(|wanted| (api.clone(), wanted));
    let known = latest.as_ref().filter(|(asked, ..)| Some(asked) == wanted.as_ref());
    let (value, failure): (Option<Rc<T>>, _) =
        known.map(|(_, value, failure)| (Option::clone(value), Option::clone(failure))).unwrap_or_default();
    let (setter, mut last) = (latest.setter(), value.clone());
    use_effect_with((wanted, *round), move |(wanted, _)| {
        let is_wanted = Rc::new(Cell::new(true));
        let (wanted, still_wanted) = (wanted.clone(), is_wanted.clone());
        spawn_local(async move {
            while let Some((api, (route, query))) = wanted.as_ref().filter(|_| still_wanted.get()) {
                let failure = api.get(route, query).await.map(|value| last = Some(Rc::new(value))).err();
                let is_passing = failure.as_ref().is_some_and(|failure| failure.code == FailureCode::HostDown);
                if still_wanted.get() {
                    setter.set(wanted.clone().map(|asked| (asked, last.clone(), failure)));
                }
                let Some(pause) = last.as_deref().and_then(repeat).or(is_passing.then_some(2 * BUSY_PAUSE)) else {
                    break;
                };
                sleep(pause).await;
            }
        });
        move || is_wanted.set(false)
    });
    Fetched { value, failure, again: Callback::from(move |()| round.set(*round + 1)) }
}
