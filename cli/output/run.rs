//! What `run` says, all of it on standard error.

use gfxfit_core::Fix;
use gfxfit_live::{Finding, RunReport};

use super::{Cell, Document, PASTE, STRONG, doctor};

pub(crate) fn print_report(report: &RunReport) {
    say(None, Cell::new(&report.message, STRONG), &report.causes);
}

pub(crate) fn print_next_step(fix: &Fix, is_asked_for: bool, can_repeat: bool) {
    let step = match (can_repeat, is_asked_for) {
        (true, true) => Cell::new("Running it once more, with", STRONG),
        (true, false) => Cell::plain("`gfxfit run --fix` would run it once more, with"),
        (false, _) => Cell::plain("Its input came from a pipe and cannot be repeated, so run it again yourself, with"),
    };
    say(Some(step), Cell::new(fix.text.replace('\n', "; "), PASTE), &[]);
}

pub(crate) fn print_no_safe_fix() {
    say(None, Cell::plain("No safe variable cures this, so it is not run again."), &[]);
}

/// The lead tells our lines from the program's.
fn say(opening: Option<Cell>, text: Cell, findings: &[Finding]) {
    let mut document = Document::for_errors();
    document.row([Cell::new("gfxfit:", STRONG)].into_iter().chain(opening), text);
    doctor::findings(&mut document, findings);
    anstream::eprint!("\n{}", document.into_text());
}
