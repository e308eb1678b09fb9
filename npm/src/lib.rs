//! The npm package's classes and functions. `package/index.d.ts` documents them.

mod error;
mod files;
mod options;

use gfxfit_core::analysis::{self, Gate, SortKey};
use gfxfit_core::{Extraction, Location, Reader, Versioned, plan_extraction};
use js_sys::{Array, Reflect, Uint8Array};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

pub use crate::error::Error;
use crate::options::Options;

type Answer = Result<JsValue, Error>;

/// An input that has been read.
#[wasm_bindgen]
pub struct Build(analysis::Build<'static>);

#[wasm_bindgen]
impl Build {
    /// Reads one file, or a list of them.
    #[wasm_bindgen(constructor)]
    pub fn new(input: JsValue, options: JsValue) -> Result<Self, Error> {
        let name = Options::new(options, &["name"])?.get("name")?.unwrap_or_else(|| "-".to_owned());
        let (files, reader) = (files::named_files(input, &name)?, Reader::new());
        let inventory = files.iter().map(|(name, bytes)| reader.read_entry(name, bytes)).collect();
        Ok(Self(analysis::Build::new(&name, inventory, files)))
    }

    /// As `gfxfit inspect --json`.
    pub fn inspect(&self) -> Answer {
        printed(self.0.inventory())
    }

    /// As `gfxfit check --json`.
    pub fn check(&self, options: JsValue) -> Answer {
        printed(&self.0.check(&Options::new(options, &[])?.question()?)?)
    }

    /// As `gfxfit kernels --json`.
    pub fn kernels(&self, options: JsValue) -> Answer {
        let options = Options::new(options, &["filter", "sort", "reverse", "instructions"])?;
        let (question, with_instructions) = (options.question()?, options.get("instructions")? == Some(true));
        let mut kernels =
            if with_instructions { self.0.kernels_with_instructions(&question) } else { self.0.kernels(&question) }?;
        if let Some(words) = options.get::<String>("filter")? {
            kernels.retain_matching(&words);
        }
        if let Some(key) = options.get::<String>("sort")? {
            kernels.sort_by(if with_instructions { SortKey::among_instructions(&key) } else { key.parse() }?);
        }
        if options.get("reverse")? == Some(true) {
            kernels.reverse();
        }
        printed(&kernels)
    }

    /// As `gfxfit disasm --json`.
    pub fn disasm(&self, options: JsValue) -> Answer {
        let options = Options::new(options, &["filter"])?;
        printed(&self.0.disassemble(&options.question()?, &options.get::<String>("filter")?.unwrap_or_default())?)
    }

    /// As `gfxfit size --json`.
    pub fn size(&self, options: JsValue) -> Answer {
        printed(&self.0.size(&Options::new(options, &[])?.question()?)?)
    }

    /// As `gfxfit plan --json` with this build.
    pub fn plan(&self, options: JsValue) -> Answer {
        printed(&self.0.plan(&Options::new(options, &[])?.question()?)?)
    }

    /// As `gfxfit diff --json`, with this as the old build.
    pub fn diff(&self, new: &Self, options: JsValue) -> Answer {
        let options = Options::new(options, &["fail_on", "allow"])?;
        let mut gate = options.lines("fail_on")?.map(|list| Gate::failing_on(&list)).transpose()?.unwrap_or_default();
        gate.allow_list = options.lines("allow")?.unwrap_or_default();
        printed(&analysis::diff(&self.0, &new.0, &options.question()?, &gate)?)
    }

    /// The code objects that `gfxfit extract` would write, each with its bytes.
    pub fn extract(&self, options: JsValue) -> Answer {
        let inventory = self.0.inventory();
        let plan = plan_extraction(inventory, &Options::new(options, &[])?.question()?)?;
        let answer = printed(&json!({ "files": plan, "problems": inventory.problems() }))?;
        let files: Array = Reflect::get(&answer, &"files".into()).unwrap_or_default().unchecked_into();
        let files = files.to_vec();
        let locations: Vec<Location> = plan.into_iter().map(|extract| extract.location).collect();
        self.0.extract(Extraction::at(locations, |index, bytes| {
            Reflect::set(&files[index], &"bytes".into(), &Uint8Array::from(bytes)).expect("a file is an object");
            Ok(())
        }))?;
        Ok(answer)
    }
}

/// As `gfxfit explain --json`.
#[wasm_bindgen]
pub fn explain(text: JsValue, options: JsValue) -> Answer {
    let mut question = Options::new(options, &[])?.question()?;
    question.error = Some(text.as_string().ok_or_else(|| Error::new("give the error or the log as a string"))?);
    printed(&gfxfit_core::explain(&question)?)
}

/// As `gfxfit plan --json` with no build.
#[wasm_bindgen]
pub fn plan(options: JsValue) -> Answer {
    printed(&analysis::plan(&Options::new(options, &[])?.question()?, None)?)
}

/// As `gfxfit targets --json`.
#[wasm_bindgen]
pub fn targets(names: JsValue) -> Answer {
    let names = options::names(names)?;
    printed(&gfxfit_core::look_up(&names.iter().map(String::as_str).collect::<Vec<_>>(), None)?)
}

/// By way of the command's own text. serde-wasm-bindgen would refuse the sizes past 2^53 that a damaged file can claim.
fn printed(answer: &impl Serialize) -> Answer {
    let text = serde_json::to_string(&Versioned::new(answer))?;
    js_sys::JSON::parse(&text).map_err(|_| Error::new("the answer is too large for JavaScript"))
}
