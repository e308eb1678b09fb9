//! What was extracted.

use super::inspect::{listed, problems};
use super::{Cell, Document, FAINT, STRONG};
use crate::extract::Extracted;

pub(crate) fn render(extracted: &Extracted) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(&extracted.message, STRONG));
    if !extracted.files.is_empty() {
        document.gap();
        let rows = extracted.files.iter().map(|file| vec![Cell::new(&file.target, FAINT), Cell::plain(&file.path)]);
        listed(&mut document, rows.collect(), Some("--json"));
    }
    problems(&mut document, &extracted.problems, false);
    document
}
