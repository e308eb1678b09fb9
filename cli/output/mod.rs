//! Output for people.

pub(crate) mod agents;
pub(crate) mod check;
pub(crate) mod diff;
pub(crate) mod disasm;
pub(crate) mod doctor;
mod document;
pub(crate) mod explain;
pub(crate) mod extract;
pub(crate) mod fleet;
pub(crate) mod inspect;
pub(crate) mod kernels;
pub(crate) mod plan;
pub(crate) mod rewrite;
#[cfg(target_os = "linux")]
pub(crate) mod run;
pub(crate) mod size;
pub(crate) mod targets;
pub(crate) mod verify;

use std::path::Path;

use anstyle::{AnsiColor, Style};
use gfxfit_core::{Outcome, Problem};
use words::{count, printable};

use document::Cell;
pub(crate) use document::Document;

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

/// `link` signs in as well, where the token was made up at start.
pub(crate) fn serving(url: &str, link: Option<&str>) -> Document {
    let mut document = Document::new();
    document.row([Cell::plain("gfxfit is at")], Cell::new(url, PASTE));
    if let Some(link) = link {
        document.row([Cell::plain("To sign in as well, open")], Cell::new(link, PASTE));
    }
    match gfxfit_server::HAS_PAGE {
        true => document.row(
            [],
            Cell::new(
                "Files dropped there stay in the browser, unless you verify them. Ctrl-C stops the server.",
                FAINT,
            ),
        ),
        false => document.row([Cell::new("Only the API is served:", DOUBT)], Cell::plain(gfxfit_server::NO_PAGE)),
    }
    document
}

pub(crate) fn generated(files: usize, folder: &Path) -> Document {
    let mut document = Document::new();
    document.row([], Cell::plain(format!("Wrote {} to {}.", count(files, "file"), folder.display())));
    document
}

/// For when standard output has no place for them.
pub(crate) fn print_problems(problems: &[Problem]) {
    let mut document = Document::for_errors();
    inspect::problems(&mut document, problems, true);
    anstream::eprint!("{}", document.into_text());
}

pub(crate) fn print_note(note: &str) {
    anstream::eprintln!("{FAINT}note:{FAINT:#} {}", printable(note));
}

pub(crate) fn print_error(error: &anyhow::Error) {
    anstream::eprintln!("{BAD}error:{BAD:#} {}", printable(&format!("{error:#}")));
}
