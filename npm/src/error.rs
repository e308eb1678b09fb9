//! What is thrown.

use gfxfit_core::{ExtractError, QuestionError};
use js_sys::{Array, Reflect};
use wasm_bindgen::JsValue;

/// A JavaScript `Error`.
pub struct Error(js_sys::Error);

impl Error {
    pub(crate) fn in_options(message: impl AsRef<str>) -> Self {
        Self::new(message).with("kind", &"option".into()).with("candidates", &Array::new())
    }

    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self(js_sys::Error::new(message.as_ref()))
    }

    fn with(self, key: &str, value: &JsValue) -> Self {
        Reflect::set(&self.0, &key.into(), value).expect("an Error is an object");
        self
    }
}

impl From<QuestionError> for Error {
    fn from(error: QuestionError) -> Self {
        let candidates: Array = error.candidates().iter().map(JsValue::from).collect();
        Self::new(error.to_string()).with("kind", &error.kind().to_string().into()).with("candidates", &candidates)
    }
}

impl From<ExtractError> for Error {
    fn from(error: ExtractError) -> Self {
        Self::new(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        error.0.into()
    }
}
