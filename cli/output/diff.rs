//! Two builds compared.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::Diff;
use gfxfit_core::words::{clipped, file_name};

use super::inspect::{listed, problems};
use super::{Cell, Document, FAINT, STRONG, sign};

pub(crate) fn render(diff: &Diff) -> Document {
    let mut document = Document::new();
    document.row([sign(Outcome::of_passing(diff.passed))], Cell::new(&diff.message, STRONG));
    document.gap();
    let row = |first: Cell, rest: [Cell; 3]| [first].into_iter().chain(rest.map(Cell::right)).collect();
    let mut rows =
        vec![row(Cell::new("Target", FAINT), ["Old", "New", "Change"].map(|heading| Cell::new(heading, FAINT)))];
    rows.extend(diff.targets.iter().map(|(target, change)| row(Cell::plain(target), change.cells().map(Cell::plain))));
    document.table(2, rows);
    document.gap();
    document.row([], Cell::plain(diff.tally()));
    let kernels = diff.kernels.iter().map(|change| {
        let member =
            Some(file_name(&change.member)).filter(|member| !member.is_empty()).map(|member| format!(" in {member}"));
        let summary =
            Some(change.summary()).filter(|summary| !summary.is_empty()).map(|summary| format!(": {summary}"));
        let text = clipped(&change.demangled, 120) + &member.unwrap_or_default() + &summary.unwrap_or_default();
        vec![sign(change.outcome()), Cell::plain(change.label()), Cell::plain(&change.target), Cell::plain(text)]
    });
    listed(&mut document, kernels.collect(), Some("--json"));
    problems(&mut document, &diff.problems, false);
    document
}
