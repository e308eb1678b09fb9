//! The worker: reads the files, keeps their inventory and answers the page's requests.

mod analysis;
mod blob_source;
mod listings;
mod packing;
mod uploads;

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use gfxfit_core::live::Forecast;
use gfxfit_core::{CodeObject, Inventory, Observer, QuestionError, Reader};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use self::analysis::Analysis;
use self::blob_source::BlobSource;
use crate::messages::{Checked, Message, Overview, PickedFile, Progress, Request};
use crate::wire::{pack, unpack};

const PROGRESS_INTERVAL_MS: f64 = 80.0;
const PROBLEMS_SHOWN: usize = 50;

thread_local! {
    static HELD: RefCell<(Vec<PickedFile>, Inventory, Analysis)> = RefCell::default();
}

/// Answers one request from the page.
#[wasm_bindgen]
#[allow(unreachable_pub, reason = "worker.js calls it")]
pub fn answer(request: JsValue) -> Result<(), JsValue> {
    let request = unpack(request).ok_or("the request makes no sense")?;
    let worded = |error: QuestionError| error.to_string();
    let reply = HELD.with_borrow_mut(|(files, inventory, analysis)| match request {
        Request::Read(picked) => {
            (*inventory, *files) = (read(&picked, &Reader::new().observed_by(&Reporter::default())), picked);
            pack(&overview(inventory))
        }
        Request::Check(question) => pack::<Checked>(&gfxfit_core::check(inventory, &question).map_err(worded)),
        Request::Rows(listing, range) => pack(&listings::rows(inventory, listing, range)),
        Request::Extract(wanted) => pack(&packing::pack(files, inventory, &wanted)),
        Request::Forecast(roster, question) => {
            pack(&Forecast::new(inventory, &roster, &question).map_err(|error| error.to_string()))
        }
        Request::Prepare(upload) => pack(&uploads::prepare(files, inventory, &upload)),
        Request::Csv(query) => pack(&analysis.csv(files, inventory, &query)),
        Request::Kernels(query, range) => pack(&analysis.page(files, inventory, &query, range)),
        Request::Kernel(query, row) => {
            pack(&analysis.select(files, inventory, &query).map(|(table, selection)| selection.detail(table, row)))
        }
        Request::Size(question) => pack(&analysis.size(files, inventory, &question).map_err(worded)),
        Request::Compare(others, are_newer, question, gate) => {
            pack(&analysis.compare(files, inventory, (others, are_newer), &question, &gate))
        }
    });
    post(&Message::Reply(reply))
}

fn post(message: &Message) -> Result<(), JsValue> {
    js_sys::global().unchecked_into::<DedicatedWorkerGlobalScope>().post_message(&pack(message))
}

fn read(files: &[PickedFile], reader: &Reader<'_>) -> Inventory {
    files.iter().map(|picked| reader.read_entry(&picked.path, &BlobSource::new(picked.file.clone()))).collect()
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
