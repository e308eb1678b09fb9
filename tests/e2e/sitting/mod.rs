//! The page over a longer sitting: going back, changing one's mind, waiting, and doing without a mouse.

mod glossary;
mod history;
mod jobs;
mod keyboard;
mod one_question;
mod servers;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::browser::Page;
use crate::nginx::Nginx;
use crate::support::{fixture, serve};

/// A file of compressed bundles that is large enough to be divided among workers.
fn many_bundles(folder: &TempDir) -> PathBuf {
    let path = folder.path().join("many.bundle");
    let mut one = fs::read(fixture("generic-in-compressed.bundle")).unwrap();
    one.resize(8 << 10, 0);
    fs::write(&path, one.repeat(540)).unwrap();
    path
}

/// Keeps every request to a worker back until `release`, so that a job takes as long as a test needs.
fn hold_workers(page: &Page) {
    page.eval(
        "void (window.send ??= Worker.prototype.postMessage, window.held = [],
            Worker.prototype.postMessage = function (message) { held.push([this, message]) })",
    );
}

fn release_workers(page: &Page) {
    page.eval(
        "void (Worker.prototype.postMessage = send, held.forEach(([worker, message]) => worker.postMessage(message)))",
    );
}

#[test]
#[ignore = "needs Firefox, nginx and the wasm32 target: run ./dev test"]
fn the_main_flows_work_in_firefox_behind_nginx() {
    let (_server, url) = serve(&[]);
    let nginx = Nginx::before(&url, "");
    let page = Page::in_firefox(nginx.url.clone());
    history::back_and_forward(&page);
    history::reload(&page);
    jobs::shared_read(&page);
    keyboard::kernels(&page);
}
