//! Two builds compared.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{Diff, KernelChange};
use words::{clipped, number};

use super::inspect::problems;
use super::{Cell, Document, FAINT, STRONG, sign};

const FILES_LISTED: usize = 10;
const KERNELS_LISTED: usize = 30;

pub(crate) fn render(diff: &Diff<'_>) -> Document {
    let mut document = Document::new();
    document.row([sign(Outcome::of_passing(diff.passed))], Cell::new(&diff.message, STRONG));
    document.gap();
    first_of(&mut document, diff.losses_by_file(), FILES_LISTED, |loss| vec![Cell::plain(loss)]);
    first_of(&mut document, &diff.unused_lines, FILES_LISTED, |unused| vec![Cell::plain(&unused.message)]);
    document.gap();
    let row = |first: Cell, rest: [Cell; 3]| [first].into_iter().chain(rest.map(Cell::right)).collect();
    let mut rows =
        vec![row(Cell::new("Target", FAINT), ["Old", "New", "Change"].map(|heading| Cell::new(heading, FAINT)))];
    rows.extend(
        diff.targets.iter().map(|(target, change)| row(Cell::plain(target), change.in_words().map(Cell::plain))),
    );
    document.table(2, rows);
    document.gap();
    document.row([], Cell::plain(diff.kernel_summary()));
    first_of(&mut document, &diff.kernels, KERNELS_LISTED, kernel);
    problems(&mut document, &diff.problems, false);
    document
}

/// There can be a million, so only those that are shown are worded.
fn first_of<T>(document: &mut Document, all: &[T], most: usize, row: impl Fn(&T) -> Vec<Cell>) {
    document.table(2, all.iter().take(most).map(row).collect());
    if all.len() > most {
        let more = number((all.len() - most) as u64);
        document.row([Cell::plain(" ")], Cell::new(format!("and {more} more; --json lists them all"), FAINT));
    }
}

fn kernel(change: &KernelChange<'_>) -> Vec<Cell> {
    let member =
        Some(change.member.file_name()).filter(|member| !member.is_empty()).map(|member| format!(" in {member}"));
    let summary = Some(change.summary()).filter(|summary| !summary.is_empty()).map(|summary| format!(": {summary}"));
    let text = clipped(&change.demangled, 120) + &member.unwrap_or_default() + &summary.unwrap_or_default();
    vec![sign(change.outcome()), Cell::plain(change.label()), Cell::plain(change.targets()), Cell::plain(text)]
}
