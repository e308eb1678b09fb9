//! The files that JavaScript passes in.

use std::collections::HashSet;
use std::io;

use gfxfit_core::Source;
use js_sys::{Array, Reflect, Symbol, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::error::Error;

/// One file's contents, which get `name`, or a list of `{ name, bytes }`.
pub(crate) fn named_files(given: JsValue, name: &str) -> Result<Vec<(String, Bytes)>, Error> {
    if !Array::is_array(&given) {
        return Ok(vec![(name.to_owned(), Bytes::of(given)?)]);
    }
    let mut names = HashSet::new();
    let file = |file: JsValue| {
        let field = |key: &str| Reflect::get(&file, &key.into()).unwrap_or_default();
        let name = field("name").as_string().ok_or_else(|| Error::new("each file of a list is { name, bytes }"))?;
        if !names.insert(name.clone()) {
            return Err(Error::new(format!("two files are named {name}")));
        }
        Ok((name, Bytes::of(field("bytes"))?))
    };
    Array::from(&given).iter().map(file).collect()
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
    fn of(given: JsValue) -> Result<Self, Error> {
        // Not by `instanceof`, which fails for an array from another realm, as under Jest.
        let kind = Reflect::get(&given, &Symbol::to_string_tag()).ok().and_then(|kind| kind.as_string());
        match kind.as_deref() {
            Some("Uint8Array") => Ok(given.unchecked_into()),
            Some("ArrayBuffer" | "SharedArrayBuffer") => Ok(Uint8Array::new(&given).unchecked_into()),
            _ => Err(Error::new("give the file's contents, as a Uint8Array, a Buffer or an ArrayBuffer")),
        }
    }
}

impl Source for Bytes {
    #[allow(clippy::cast_possible_truncation, reason = "a length is a whole number")]
    fn size(&self) -> u64 {
        self.length() as u64
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let part = self.subarray(offset as f64, offset as f64 + buffer.len() as f64);
        if part.length() as usize != buffer.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        part.copy_to(buffer);
        Ok(())
    }
}
