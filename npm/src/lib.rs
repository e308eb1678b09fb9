//! The npm package's functions. `package/index.d.ts` documents them.

mod arguments;

use gfxfit_core::{Inventory, Reader};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::arguments::{Bytes, Options};

/// As `gfxfit inspect --json`.
#[wasm_bindgen]
pub fn inspect(bytes: JsValue, options: JsValue) -> Result<JsValue, JsError> {
    printed(&read(bytes, &Options::of(options)?)?)
}

/// As `gfxfit check --json`.
#[wasm_bindgen]
pub fn check(bytes: JsValue, options: JsValue) -> Result<JsValue, JsError> {
    let options = Options::of(options)?;
    printed(&gfxfit_core::check(&read(bytes, &options)?, &options.question)?)
}

/// As `gfxfit targets --json`.
#[wasm_bindgen]
pub fn targets(names: JsValue) -> Result<JsValue, JsError> {
    let names = arguments::names(names)?;
    printed(&gfxfit_core::look_up(&names.iter().map(String::as_str).collect::<Vec<_>>(), None)?)
}

fn read(bytes: JsValue, options: &Options) -> Result<Inventory, JsError> {
    Ok(Reader::new().read(&options.name, &Bytes::of(bytes)?))
}

/// By way of the command's own text. serde-wasm-bindgen would refuse the sizes past 2^53 that a damaged file can claim.
fn printed(answer: &impl Serialize) -> Result<JsValue, JsError> {
    let text = serde_json::to_string(&Versioned::new(answer))?;
    js_sys::JSON::parse(&text).map_err(|_| JsError::new("the answer is too large for JavaScript"))
}
