//! The gfxfit page and its worker. They are one wasm module, so it is downloaded and compiled once.

mod analysis;
mod app;
mod components;
mod form;
mod live;
mod messages;
mod reading;
mod services;
mod views;
mod wire;
mod worker;

use wasm_bindgen::prelude::wasm_bindgen;

/// Replaces the document's body with the page.
#[wasm_bindgen(js_name = startPage)]
pub fn start_page() {
    yew::Renderer::<app::App>::new().render();
}

/// Text with its invisible characters spelled out.
#[wasm_bindgen]
pub fn printable(text: &str) -> String {
    words::printable_lines(text)
}
