//! What an error means.

use gfxfit_core::Explanation;

use super::{Cell, Document, FAINT, STRONG, check};

pub(crate) fn render(explanation: &Explanation) -> Document {
    let mut document = Document::new();
    for verdict in &explanation.verdicts {
        document.gap();
        check::details(&mut document, verdict, false);
    }
    if explanation.verdicts.is_empty() {
        let lead = if explanation.causes.len() > 1 { " Likeliest first:" } else { "" };
        document.row([], Cell::new(format!("{}{lead}", explanation.message), STRONG));
        document.gap();
        let rows = explanation
            .causes
            .iter()
            .zip(1..)
            .map(|(cause, rank)| vec![Cell::new(format!("{rank}."), FAINT).right(), Cell::plain(&cause.message)]);
        document.table(2, rows.collect());
    }
    document.gap();
    for line in &explanation.understood {
        document.row([], Cell::new(line, FAINT));
    }
    if explanation.verdicts.is_empty() && !explanation.causes.is_empty() {
        document
            .row([], Cell::new("To find out which: gfxfit check PROGRAM-OR-FOLDER --gpu YOUR-GPU --error LOG", FAINT));
    }
    document
}
