//! Kernels.

use std::collections::HashMap;

use gfxfit_core::analysis::{Kernel, Kernels, Metric};
use words::{clipped, number};

use super::inspect::problems;
use super::{BAD, Cell, Document, FAINT, PLAIN, STRONG};

const KERNELS_LISTED: usize = 30;
const NAME_CHARACTERS: usize = 160;

pub(crate) fn render(kernels: &Kernels, all: bool) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(kernels.message(), STRONG));
    let shown: Vec<Kernel<'_>> = kernels.iter().take(if all { usize::MAX } else { KERNELS_LISTED }).collect();
    if !shown.is_empty() {
        document.gap();
        let mut namesakes = HashMap::<_, usize>::new();
        shown.iter().for_each(|kernel| *namesakes.entry((&kernel.name, &kernel.target)).or_default() += 1);
        let row = |kernel: &Kernel<'_>| row(kernel, namesakes[&(&kernel.name, &kernel.target)] > 1);
        document.table(0, [headings()].into_iter().chain(shown.iter().map(row)).collect());
    }
    if shown.len() < kernels.len() {
        let more = number((kernels.len() - shown.len()) as u64);
        let hint = format!("and {more} more; narrow them with --filter or --sort, or list them with --all or --csv");
        document.row([], Cell::new(hint, FAINT));
    }
    // One kernel, for however many targets, is worth a closer look.
    if let Some(first) = shown.first().filter(|first| shown.iter().all(|kernel| kernel.name == first.name)) {
        in_full(&mut document, first, &shown);
    }
    problems(&mut document, kernels.problems(), false);
    document
}

fn headings() -> Vec<Cell> {
    let heading = |text| Cell::new(text, FAINT);
    let metrics = Metric::IN_TABLES.iter().map(|&metric| heading(metric.heading()).right());
    [heading("Target")].into_iter().chain(metrics).chain(["Limit", "Kernel"].map(heading)).collect()
}

fn row(kernel: &Kernel<'_>, has_namesake: bool) -> Vec<Cell> {
    let figures = Metric::IN_TABLES.iter().map(|&metric| {
        let value = metric.of(kernel);
        let style = if metric == Metric::VgprSpills && value > Some(0) { BAD } else { PLAIN };
        Cell::new(value.map_or("–".to_owned(), |value| number(value.into())), style).right()
    });
    let limit = Cell::new(kernel.limited_by.map_or("", |limit| limit.name()), FAINT);
    let apart = [Some(kernel.tuning()), has_namesake.then(|| kernel.short_path())];
    let apart: Vec<String> = apart.into_iter().flatten().filter(|words| !words.is_empty()).collect();
    let apart = if apart.is_empty() { String::new() } else { format!("  [{}]", apart.join("; ")) };
    let name = Cell::plain(clipped(&kernel.demangled, NAME_CHARACTERS) + &apart);
    [Cell::plain(&kernel.target)].into_iter().chain(figures).chain([limit, name]).collect()
}

fn in_full(document: &mut Document, kernel: &Kernel<'_>, targets: &[Kernel<'_>]) {
    let named = [("Name", kernel.name.to_string()), ("Arguments", kernel.signature())];
    let advice = |kernel: &Kernel<'_>| match kernel.tuning() {
        none if none.is_empty() => kernel.advice(),
        tuning => format!("With {tuning}: {}", kernel.advice()),
    };
    let facts = named.into_iter().chain(targets.iter().map(|kernel| (&*kernel.target, advice(kernel))));
    document.gap();
    document.table(0, facts.map(|(name, value)| vec![Cell::new(name, FAINT), Cell::plain(value)]).collect());
}
