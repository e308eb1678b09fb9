//! Output for people.

pub(crate) mod check;
mod document;
pub(crate) mod explain;
pub(crate) mod extract;
pub(crate) mod inspect;
pub(crate) mod targets;

use anstyle::{AnsiColor, Style};
use gfxfit_core::Outcome;

pub(crate) use document::Document;
use document::{Cell, printable};

const PLAIN: Style = Style::new();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const PASTE: Style = AnsiColor::Cyan.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBT: Style = AnsiColor::Yellow.on_default().bold();

/// Each outcome has a sign of its own, so that colour is never the only signal.
fn sign(outcome: Outcome) -> Cell {
    match outcome {
        Outcome::Loads => Cell::new("✓", GOOD),
        Outcome::Fails => Cell::new("✗", BAD),
        Outcome::Partial => Cell::new("◐", BAD),
        Outcome::Depends => Cell::new("~", DOUBT),
        Outcome::NoGpuCode => Cell::new("–", FAINT),
        _ => Cell::new("?", DOUBT),
    }
}

pub(crate) fn serving(url: &str) -> Document {
    let mut document = Document::new();
    document.row([Cell::plain("gfxfit is at")], Cell::new(url, PASTE));
    document.row([], Cell::new("Files dropped there stay in the browser. Ctrl-C stops the server.", FAINT));
    document
}

pub(crate) fn print_error(error: &anyhow::Error) {
    anstream::eprintln!("{BAD}error:{BAD:#} {}", printable(&format!("{error:#}")));
}
