//! Kernels.

use std::collections::{HashMap, HashSet};

use anstyle::Style;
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
        let (headings, figures) =
            if kernels.has_instructions() { instruction_columns(&shown) } else { figure_columns(&shown) };
        let headings = [Cell::new("Target", FAINT)].into_iter().chain(headings).chain([Cell::new("Kernel", FAINT)]);
        let row = |(kernel, figures): (&Kernel<'_>, Vec<Cell>)| {
            let name = name(kernel, namesakes[&(&kernel.name, &kernel.target)] > 1);
            [Cell::plain(&kernel.target)].into_iter().chain(figures).chain([name]).collect()
        };
        document.table(0, [headings.collect()].into_iter().chain(shown.iter().zip(figures).map(row)).collect());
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

/// The headings, and the cells of each kernel.
type Columns = (Vec<Cell>, Vec<Vec<Cell>>);

fn figure(value: Option<u32>, style: Style) -> Cell {
    Cell::new(value.map_or("–".to_owned(), |value| number(value.into())), style).right()
}

fn figure_columns(kernels: &[Kernel<'_>]) -> Columns {
    let headings = Metric::IN_TABLES.iter().map(|metric| Cell::new(metric.heading(), FAINT).right());
    let cells = |kernel: &Kernel<'_>| {
        let figures = Metric::IN_TABLES.iter().map(|&metric| {
            let value = metric.of(kernel);
            figure(value, if metric == Metric::VgprSpills && value > Some(0) { BAD } else { PLAIN })
        });
        figures.chain([Cell::new(kernel.limited_by.map_or("", |limit| limit.name()), FAINT)]).collect()
    };
    (headings.chain([Cell::new("Limit", FAINT)]).collect(), kernels.iter().map(cells).collect())
}

/// A class that none of them has gets no column.
fn instruction_columns(kernels: &[Kernel<'_>]) -> Columns {
    let counts = |kernel: &Kernel<'_>| kernel.instructions.unwrap_or_default().named();
    let used: HashSet<&str> =
        kernels.iter().flat_map(counts).filter(|&(_, count)| count > 0).map(|(name, _)| name).collect();
    let shown = |kernel: &Kernel<'_>| counts(kernel).filter(|(name, _)| used.contains(name));
    let cells = |kernel: &Kernel<'_>| {
        shown(kernel)
            .map(|(_, count)| figure(kernel.instructions.and(Some(count)), if count == 0 { FAINT } else { PLAIN }))
            .collect()
    };
    let headings = kernels.iter().take(1).flat_map(shown).map(|(name, _)| Cell::new(name, FAINT).right());
    (headings.collect(), kernels.iter().map(cells).collect())
}

fn name(kernel: &Kernel<'_>, has_namesake: bool) -> Cell {
    let apart = [Some(kernel.marks()), has_namesake.then(|| kernel.short_path())];
    let apart: Vec<String> = apart.into_iter().flatten().filter(|words| !words.is_empty()).collect();
    let apart = if apart.is_empty() { String::new() } else { format!("  [{}]", apart.join("; ")) };
    Cell::plain(clipped(&kernel.demangled, NAME_CHARACTERS) + &apart)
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
