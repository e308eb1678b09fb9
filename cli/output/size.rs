//! Where the bytes go.

use gfxfit_core::analysis::{Bytes, SizeReport};
use words::{bytes, count};

use super::inspect::{listed, problems};
use super::{Cell, Document, FAINT, STRONG};

pub(crate) fn render(report: &SizeReport) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(&report.message, STRONG));
    document.gap();
    let sizes = |size: Bytes| {
        [bytes(size.stored_bytes), report.share(size), bytes(size.unpacked_bytes)].map(|text| Cell::plain(text).right())
    };
    let row = |name: Cell, sizes: [Cell; 3], rest: [String; 3]| {
        [name].into_iter().chain(sizes).chain(rest.map(|text| Cell::new(text, FAINT))).collect()
    };
    let headings = ["Stored", "Share", "Unpacked"].map(|heading| Cell::new(heading, FAINT).right());
    let mut rows =
        vec![row(Cell::plain(""), headings, ["Generic", "Dropping it saves", "and loses"].map(str::to_owned))];
    rows.extend(report.targets.iter().map(|(target, size)| {
        let generic = size.generic.clone().unwrap_or_default();
        row(Cell::plain(target), sizes(size.bytes), [generic, size.saves.to_string(), report.loss(size)])
    }));
    rows.extend(report.other_parts().map(|(name, size)| row(Cell::plain(name), sizes(size), Default::default())));
    rows.push(row(Cell::new("Total", STRONG), sizes(report.total), Default::default()));
    document.table(2, rows);
    if report.binaries.len() > 1 {
        document.gap();
        let files = report.binaries.iter().map(|file| {
            sizes(file.total)
                .into_iter()
                .chain([Cell::new(count(file.targets.len(), "target"), FAINT), Cell::plain(&file.path)])
                .collect()
        });
        listed(&mut document, files.collect(), Some("--json"));
    }
    document.gap();
    report.slimmed.iter().for_each(|slimmed| document.row([], Cell::plain(&slimmed.message)));
    report.notes.iter().for_each(|note| document.row([Cell::new("Note:", FAINT)], Cell::plain(note)));
    problems(&mut document, &report.problems, false);
    document
}
