//! The options that JavaScript passes in.

use gfxfit_core::Question;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, from_value};
use wasm_bindgen::prelude::*;

use crate::error::Error;

/// The question's fields, and any others that a function takes.
pub(crate) struct Options(Map<String, Value>);

impl Options {
    /// An unknown key is refused: a mistyped `gpus` would otherwise ask about every GPU.
    pub(crate) fn new(given: JsValue, other_keys: &[&str]) -> Result<Self, Error> {
        let given: Option<Map<String, Value>> = serde_wasm_bindgen::from_value(given)
            .map_err(|_| Error::in_options("the options are an object, such as { gpus: 'gfx1100' }"))?;
        let mut options: Map<String, Value> = from_value(serde_json::to_value(Question::default())?)?;
        options.extend(other_keys.iter().map(|&key| (key.to_owned(), Value::Null)));
        for (key, value) in given.into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let Some(default) = options.get_mut(&key) else {
                return Err(Error::in_options(format!(
                    "{key} is no option. They are {}",
                    words::list(options.keys(), "and")
                )));
            };
            if key == "gpus" && value.as_array().is_some_and(Vec::is_empty) {
                return Err(Error::in_options("the list of GPUs is empty. Leave it out to ask about every GPU"));
            }
            *default = if default.is_array() { listed(value) } else { value };
            from_value::<Question>(options.clone().into())
                .map_err(|error| Error::in_options(format!("{key}: {error}")))?;
        }
        Ok(Self(options))
    }

    pub(crate) fn question(&self) -> Result<Question, Error> {
        Ok(from_value(self.0.clone().into())?)
    }

    /// One of the other keys.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        from_value(self.0[key].clone()).map_err(|error| Error::in_options(format!("{key}: {error}")))
    }

    /// One of the other keys, whose value is a string or a list of strings.
    pub(crate) fn lines(&self, key: &str) -> Result<Option<String>, Error> {
        let lines = Some(self.0[key].clone()).filter(|value| !value.is_null()).map(|value| from_value(listed(value)));
        let lines: Option<Vec<String>> =
            lines.transpose().map_err(|error| Error::in_options(format!("{key}: {error}")))?;
        Ok(lines.map(|lines| lines.join("\n")))
    }
}

pub(crate) fn names(given: JsValue) -> Result<Vec<String>, Error> {
    let names = serde_wasm_bindgen::from_value(given).ok().and_then(|names| from_value(listed(names)).ok());
    names.ok_or_else(|| Error::new("the names are a string or a list of strings"))
}

fn listed(value: Value) -> Value {
    match value {
        Value::Array(_) => value,
        Value::Null => Value::Array(Vec::new()),
        _ => Value::Array(vec![value]),
    }
}
