//! What `slim` or `mend` did, or why it did nothing.

use std::path::Path;

use gfxfit_core::Outcome;
use gfxfit_rewrite::{FileAction, FileChange, Rewrite};

use super::check::details;
use super::inspect::{listed, problems};
use super::{Cell, DOUBT, Document, FAINT, STRONG, sign};
use crate::args::View;

pub(crate) fn render(rewrite: &Rewrite, input: &Path) -> Document {
    let mut document = Document::new();
    document.row([sign(Outcome::of_passing(rewrite.passed))], Cell::new(&rewrite.message, STRONG));
    document.gap();
    let row = |file: &FileChange| {
        let label = Cell::new(file.label(), if file.action == FileAction::Kept { DOUBT } else { FAINT });
        let name = file.name_within(&input.to_string_lossy()).to_owned();
        vec![label, Cell::plain(file.sizes()).right(), Cell::plain(name), Cell::new(&file.reason, FAINT)]
    };
    listed(&mut document, rewrite.files_by_weight().into_iter().map(row).collect(), Some("--json"));
    for verdict in rewrite.doubts() {
        document.gap();
        details(&mut document, verdict, View::default(), false);
    }
    document.gap();
    rewrite.notes.iter().for_each(|note| document.row([Cell::new("Note:", FAINT)], Cell::plain(note)));
    problems(&mut document, &rewrite.problems, false);
    document
}
