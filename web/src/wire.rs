//! How a message travels between the page and its worker: as JSON, with its files and blobs in a list beside it.

use std::cell::RefCell;

use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};

thread_local! {
    /// The message that is being packed or unpacked: its text, then its handles.
    static PARTS: RefCell<Array> = RefCell::default();
}

pub(crate) fn pack<T: Serialize>(message: &T) -> JsValue {
    PARTS.set(Array::of1(&JsValue::NULL));
    let text = serde_json::to_string(message).expect("every key in a message is a string");
    let parts = PARTS.take();
    parts.set(0, text.into());
    parts.into()
}

pub(crate) fn unpack<T: DeserializeOwned>(message: JsValue) -> Option<T> {
    let parts: Array = message.unchecked_into();
    let text = parts.get(0).as_string()?;
    PARTS.set(parts);
    parse(&text)
}

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_json::from_str(json).ok()
}

/// For `#[serde(with)]` on a JavaScript object, which the JSON names by its place in the list.
pub(crate) mod handle {
    use serde::{Deserialize, Deserializer, Serializer};
    use wasm_bindgen::JsCast;

    use super::PARTS;

    pub(crate) fn serialize<S: Serializer>(object: &impl JsCast, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(PARTS.with_borrow(|parts| parts.push(object.as_ref())) - 1)
    }

    pub(crate) fn deserialize<'de, T: JsCast, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        u32::deserialize(deserializer).map(|place| PARTS.with_borrow(|parts| parts.get(place)).unchecked_into())
    }
}
