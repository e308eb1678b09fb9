//! What JavaScript passes in.

use std::io;

use gfxfit_core::{Question, Source};
use js_sys::{Reflect, Symbol, Uint8Array};
use serde_json::{Map, Value, from_value};
use wasm_bindgen::prelude::*;

pub(crate) struct Options {
    pub(crate) name: String,
    pub(crate) question: Question,
}

impl Options {
    /// An unknown key is refused: a mistyped `gpus` would otherwise ask about every GPU.
    pub(crate) fn of(given: JsValue) -> Result<Self, JsError> {
        let given: Option<Map<String, Value>> = serde_wasm_bindgen::from_value(given)
            .map_err(|_| JsError::new("the options are an object, such as { gpus: 'gfx1100' }"))?;
        let mut options: Map<String, Value> = from_value(serde_json::to_value(Question::default())?)?;
        options.insert("name".to_owned(), "-".into());
        for (key, value) in given.into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let Some(usual) = options.get_mut(&key) else {
                return Err(JsError::new(&format!(
                    "{key} is no option. They are {}",
                    words::list(options.keys(), "and")
                )));
            };
            if key == "gpus" && value.as_array().is_some_and(Vec::is_empty) {
                return Err(JsError::new("the list of GPUs is empty. Leave it out to ask about every GPU"));
            }
            *usual = if usual.is_array() { listed(value) } else { value };
            from_value::<Question>(options.clone().into()).map_err(|error| JsError::new(&format!("{key}: {error}")))?;
        }
        let name = from_value(options["name"].take()).map_err(|error| JsError::new(&format!("name: {error}")))?;
        Ok(Self { name, question: from_value(options.into())? })
    }
}

pub(crate) fn names(given: JsValue) -> Result<Vec<String>, JsError> {
    let names = serde_wasm_bindgen::from_value(given).ok().and_then(|names| from_value(listed(names)).ok());
    names.ok_or_else(|| JsError::new("the names are a string or a list of strings"))
}

fn listed(value: Value) -> Value {
    match value {
        Value::Array(_) => value,
        Value::Null => Value::Array(Vec::new()),
        _ => Value::Array(vec![value]),
    }
}

#[wasm_bindgen]
extern "C" {
    /// A `Uint8Array`, in JavaScript's own numbers: those of js-sys wrap around at 4 GiB. Only what is read is copied.
    pub(crate) type Bytes;
    #[wasm_bindgen(method, getter)]
    fn length(this: &Bytes) -> f64;
    #[wasm_bindgen(method)]
    fn subarray(this: &Bytes, start: f64, end: f64) -> Uint8Array;
}

impl Bytes {
    pub(crate) fn of(given: JsValue) -> Result<Self, JsError> {
        // Not by `instanceof`, which fails for an array from another realm, as under Jest.
        let kind = Reflect::get(&given, &Symbol::to_string_tag()).ok().and_then(|kind| kind.as_string());
        match kind.as_deref() {
            Some("Uint8Array") => Ok(given.unchecked_into()),
            Some("ArrayBuffer" | "SharedArrayBuffer") => Ok(Uint8Array::new(&given).unchecked_into()),
            _ => Err(JsError::new("give the file's contents, as a Uint8Array, a Buffer or an ArrayBuffer")),
        }
    }
}

impl Source for Bytes {
    #[allow(clippy::cast_possible_truncation, reason = "a length is a whole number")]
    fn size(&self) -> u64 {
        self.length() as u64
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.subarray(offset as f64, offset as f64 + buffer.len() as f64).copy_to(buffer);
        Ok(())
    }
}
