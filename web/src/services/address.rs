//! The page's address holds the view and the question, so that a link brings them back.

use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

use crate::form::Form;

pub(crate) fn read() -> Form {
    let search = web_sys::window().and_then(|window| window.location().search().ok()).unwrap_or_default();
    // People type `gfx90a:xnack+` into an address as it is, and that plus is no space.
    let search = ["xnack+", "sramecc+"]
        .iter()
        .fold(search, |search, feature| search.replace(feature, &feature.replace('+', "%2B")));
    let parameters = UrlSearchParams::new_with_str(&search).ok();
    Form::from_parameters(|name| parameters.as_ref()?.get(name))
}

pub(crate) fn write(parameters: &[(&str, String)]) -> Result<(), JsValue> {
    let query = UrlSearchParams::new()?;
    parameters.iter().for_each(|(name, value)| query.append(name, value));
    let window = web_sys::window().ok_or(JsValue::NULL)?;
    let address = if parameters.is_empty() { window.location().pathname()? } else { format!("?{}", query.to_string()) };
    window.history()?.replace_state_with_url(&JsValue::NULL, "", Some(&address))
}
