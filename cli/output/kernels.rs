//! Kernels.

use gfxfit_core::analysis::{Column, Kernel, KernelTable, Selection};
use words::{clipped, number};

use super::inspect::problems;
use super::{BAD, Cell, Document, FAINT, PLAIN, STRONG};

const KERNELS_LISTED: usize = 30;
const NAME_CHARACTERS: usize = 160;

pub(crate) fn render(selection: &Selection, table: &KernelTable, all: bool) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(selection.message(table), STRONG));
    let shown: Vec<Kernel<'_>> =
        selection.kernels(table, 0).take(if all { usize::MAX } else { KERNELS_LISTED }).collect();
    if !shown.is_empty() {
        document.gap();
        figures(&mut document, &shown);
    }
    if shown.len() < selection.count() {
        let more = number((selection.count() - shown.len()) as u64);
        document.row(
            [],
            Cell::new(
                format!("and {more} more; narrow them with --filter or --sort, or list them with --all or --csv"),
                FAINT,
            ),
        );
    }
    // One kernel, for however many targets, is worth a closer look.
    if let Some(first) = shown.first().filter(|first| shown.iter().all(|kernel| kernel.name == first.name)) {
        in_full(&mut document, first, &shown);
    }
    problems(&mut document, &table.problems, false);
    document
}

fn figures(document: &mut Document, kernels: &[Kernel<'_>]) {
    let columns = || Column::all().take(Column::IN_TABLES);
    let heading = |text| Cell::new(text, FAINT);
    let mut rows = vec![
        [heading("Target")]
            .into_iter()
            .chain(columns().map(|column| heading(column.heading).right()))
            .chain(["Limit", "Kernel"].map(heading))
            .collect(),
    ];
    rows.extend(kernels.iter().map(|kernel| {
        let figure = |column: Column| {
            let style = if column.name == "vgpr_spills" && column.of(kernel) > Some(0) { BAD } else { PLAIN };
            Cell::new(column.of(kernel).map_or("–".to_owned(), |value| number(value.into())), style).right()
        };
        let limit = Cell::new(kernel.limited_by.map_or("", |limit| limit.name()), FAINT);
        [Cell::plain(&kernel.target)]
            .into_iter()
            .chain(columns().map(figure))
            .chain([limit, Cell::plain(clipped(&kernel.demangled, NAME_CHARACTERS))])
            .collect()
    }));
    document.table(0, rows);
}

fn in_full(document: &mut Document, kernel: &Kernel<'_>, targets: &[Kernel<'_>]) {
    let named = [("Name", kernel.name.to_string()), ("Arguments", kernel.signature())];
    let facts = named.into_iter().chain(targets.iter().map(|kernel| (&*kernel.target, kernel.advice())));
    document.gap();
    document.table(0, facts.map(|(name, value)| vec![Cell::new(name, FAINT), Cell::plain(value)]).collect());
}
