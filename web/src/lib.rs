//! The gfxfit page. Files are read and judged by its workers, which are a module of their own.

mod analysis;
mod app;
mod components;
mod glossary;
mod jobs;
mod live;
mod services;
mod state;
mod views;
mod workspace;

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
