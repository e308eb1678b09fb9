//! The worker: reads the files, keeps their inventory and answers the page's requests.

mod analysis;
mod blob_source;
mod listings;
mod packing;
mod uploads;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use gfxfit_core::analysis::Build;
use gfxfit_core::{CodeObject, Inventory, Observer, QuestionError, Reader};
use gfxfit_live::Forecast;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use self::analysis::Analysis;
use self::blob_source::BlobSource;
use crate::messages::{KernelQuery, Message, Overview, PickedFile, Progress, Request, common_top};
use crate::wire::{pack, unpack};

const PROGRESS_INTERVAL_MS: f64 = 80.0;
const PROBLEMS_SHOWN: usize = 50;

thread_local! {
    static HELD: RefCell<Option<Held>> = RefCell::default();
}

/// What the worker keeps once it has read its files.
struct Held {
    files: Vec<PickedFile>,
    build: Build<'static>,
    /// The registry file that the build's targets are named by.
    registry: Option<String>,
    analysis: Analysis,
}

/// Answers one request from the page.
#[wasm_bindgen]
#[allow(unreachable_pub, reason = "worker.js calls it")]
pub fn answer(request: JsValue) -> Result<(), JsValue> {
    let request = unpack(request).ok_or("the request makes no sense")?;
    if let Request::Read(files) = &request {
        let build = read(files.clone(), &Reader::new().observed_by(&Reporter::default()));
        HELD.set(Some(Held { files: files.clone(), build, registry: None, analysis: Analysis::default() }));
    }
    let reply = HELD.with_borrow_mut(|held| Some(held.as_mut()?.reply(request)));
    post(&Message::Reply(reply.ok_or("no files have been read")?))
}

impl Held {
    /// A malformed file changes nothing here, and the answer says what is wrong with it.
    fn name_targets_by(&mut self, registry: Option<&str>) {
        if self.registry.as_deref() != registry
            && let Ok(inventory) = self.build.inventory().clone().named_by(registry)
        {
            self.build = Build::new(common_top(&self.files).unwrap_or_default(), inventory, self.files.clone());
            (self.registry, self.analysis) = (registry.map(str::to_owned), Analysis::default());
        }
    }

    fn reply(&mut self, request: Request) -> JsValue {
        if let Request::Kernels(KernelQuery { question, .. }, _) | Request::Size(question) = &request {
            self.name_targets_by(question.registry.as_deref());
        }
        let Self { files, build, analysis, .. } = self;
        let inventory = build.inventory();
        match request {
            Request::Read(_) => pack(&overview(inventory)),
            Request::Check(question) => pack_fallible(gfxfit_core::check(inventory, &question)),
            Request::Rows(listing, range) => pack(&listings::rows(inventory, listing, range)),
            Request::Extract(wanted) => pack(&packing::pack(files, inventory, &wanted)),
            Request::Forecast(roster, question) => pack_fallible(Forecast::new(inventory, &roster, &question)),
            Request::Prepare(upload) => pack(&uploads::prepare(files, inventory, &upload)),
            Request::Csv(query) => pack(&analysis.csv(build, &query)),
            Request::Kernels(query, range) => pack_fallible(analysis.page(build, &query, range)),
            Request::Kernel(query, row) => pack_fallible(analysis.kernel(build, &query, row)),
            Request::Size(question) => pack_fallible(build.size(&question)),
            Request::Compare(request) => pack_fallible(analysis.compare(build, *request)),
        }
    }
}

fn pack_fallible(answer: Result<impl Serialize, QuestionError>) -> JsValue {
    pack(&answer.map_err(|error| error.to_string()))
}

fn post(message: &Message) -> Result<(), JsValue> {
    js_sys::global().unchecked_into::<DedicatedWorkerGlobalScope>().post_message(&pack(message))
}

fn read(files: Vec<PickedFile>, reader: &Reader<'_>) -> Build<'static> {
    let entries = files.iter().map(|picked| reader.read_entry(&picked.path, &BlobSource::new(picked.file.clone())));
    let folders: BTreeSet<&str> = files.iter().filter_map(|picked| Some(picked.path.split_once('/')?.0)).collect();
    let entries = entries.chain(folders.into_iter().map(|folder| Inventory::folder(folder).into()));
    let (inventory, name) = (entries.collect(), common_top(&files).unwrap_or_default().to_owned());
    Build::new(&name, inventory, files)
}

fn overview(inventory: &Inventory) -> Overview {
    let (binaries, problems) = (inventory.binaries().len(), inventory.problems());
    Overview {
        summary: inventory.summary(),
        binaries,
        files: binaries + inventory.other_files().len(),
        problems: (problems.iter().take(PROBLEMS_SHOWN).cloned().collect(), problems.len()),
    }
}

/// The progress so far, and when it was last sent.
#[derive(Default)]
struct Reporter(Mutex<(Progress, f64)>);

impl Reporter {
    fn update(&self, change: impl FnOnce(&mut Progress)) {
        let (progress, sent) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(progress);
        let now = js_sys::Date::now();
        if now - *sent >= PROGRESS_INTERVAL_MS {
            *sent = now;
            // A lost update is overtaken by the next.
            let _ = post(&Message::Progress(progress.clone()));
        }
    }
}

impl Observer for Reporter {
    fn advanced(&self, bytes: u64) {
        self.update(|progress| progress.bytes += bytes);
    }

    fn found(&self, object: &CodeObject) {
        self.update(|progress| progress.found.add(object));
    }
}
