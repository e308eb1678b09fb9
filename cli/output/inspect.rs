//! The contents of the input.

use gfxfit_core::{Binary, CodeObject, Inventory, Payload, Problem, Summary};
use words::{bytes, count, list, number};

use super::{Cell, DOUBT, Document, FAINT, STRONG};

const ROWS_LISTED: usize = 20;
const LIST_ALL: &str = "`gfxfit inspect --all`";

pub(crate) fn render(inventory: &Inventory, all: bool) -> Document {
    let (mut document, summary) = (Document::new(), inventory.summary());
    document.row([], Cell::new(&summary.message, STRONG));
    if summary.code_objects > 0 {
        document.gap();
        targets(&mut document, &summary);
    }

    let binaries = inventory.binaries().iter().map(|binary| (&binary.path, binary.size, &binary.description));
    let others = inventory.other_files().iter().map(|file| (&file.path, file.size, &file.description));
    let few_others = inventory.other_files().len() <= ROWS_LISTED;
    let files: Vec<_> = binaries.chain(others.filter(|_| all || few_others)).collect();
    if inventory.binaries().len() + inventory.other_files().len() > 1 {
        document.gap();
        let rows = files.into_iter().map(|(path, size, description)| {
            vec![Cell::new(bytes(size), FAINT).right(), Cell::plain(format!("{path}: {description}"))]
        });
        listed(&mut document, rows.collect(), (!all).then_some(LIST_ALL));
    }
    if all {
        inventory.binaries().iter().for_each(|binary| contents(&mut document, binary));
    }
    // The sentence at the top already is the only problem of an input with nothing else.
    if !inventory.binaries().is_empty() || !inventory.other_files().is_empty() || inventory.problems().len() > 1 {
        problems(&mut document, inventory.problems(), all);
    }
    document
}

fn targets(document: &mut Document, summary: &Summary) {
    let heading = |text| Cell::new(text, FAINT);
    let mut rows = vec![vec![
        heading("Target"),
        heading("Code objects").right(),
        heading("Kernels").right(),
        heading("Unpacked").right(),
        heading("Version"),
    ]];
    let row = |name: String, figures: [u64; 3], versions: String, style| {
        let [objects, kernels, size] =
            [number(figures[0]), number(figures[1]), bytes(figures[2])].map(|text| Cell::new(text, style).right());
        vec![Cell::new(name, style), objects, kernels, size, Cell::plain(versions)]
    };
    for (target, share) in &summary.targets {
        let versions = list(share.versions.iter().map(|version| format!("v{version}")), "and");
        rows.push(row(target.to_string(), [share.code_objects, share.kernels, share.bytes], versions, super::PLAIN));
    }
    if summary.targets.len() > 1 {
        let size = summary.targets.values().map(|share| share.bytes).sum();
        rows.push(row(
            count(summary.targets.len(), "target"),
            [summary.code_objects, summary.kernels, size],
            String::new(),
            STRONG,
        ));
    }
    document.table(2, rows);
}

fn contents(document: &mut Document, binary: &Binary) {
    let row = |offset: String, size: u64, what: String| {
        vec![Cell::new(offset, FAINT).right(), Cell::plain(bytes(size)).right(), Cell::plain(what)]
    };
    let mut rows = Vec::new();
    for bundle in &binary.bundles {
        rows.push(row(format!("{:#x}", bundle.offset), bundle.size, bundle.to_string()));
        for entry in bundle.entries.iter().filter(|entry| entry.payload != Payload::Empty) {
            rows.push(row(String::new(), entry.size, format!("  {}: {}", entry.id, entry.payload)));
        }
    }
    let loose = |object: &CodeObject| row(format!("{:#x}", object.offset), object.size, object.to_string());
    rows.extend(binary.code_objects.iter().map(loose));
    rows.extend(
        binary.modules.iter().map(|module| row(format!("{:#x}", module.offset), module.size, module.to_string())),
    );
    document.gap();
    document.row([], Cell::new(&binary.path, STRONG));
    document.table(2, rows);
    document.table(
        2,
        binary
            .kpack_archives
            .iter()
            .map(|archive| vec![Cell::plain(format!("looks for its code in {archive}"))])
            .collect(),
    );
}

pub(super) fn problems(document: &mut Document, problems: &[Problem], all: bool) {
    if problems.is_empty() {
        return;
    }
    document.gap();
    document.row([], Cell::new(format!("{} could not be read:", count(problems.len(), "place")), DOUBT));
    let row = |problem: &Problem| {
        vec![Cell::plain(format!("{}, at byte {}: {}", problem.path, number(problem.offset), problem.message))]
    };
    listed(document, problems.iter().map(row).collect(), (!all).then_some(LIST_ALL));
}

/// Only the first rows, if there is a way `to_list_all`.
pub(super) fn listed(document: &mut Document, mut rows: Vec<Vec<Cell>>, to_list_all: Option<&str>) {
    let unlisted = to_list_all.map(|way| (way, rows.split_off(rows.len().min(ROWS_LISTED)).len() as u64));
    document.table(2, rows);
    if let Some((way, more @ 1..)) = unlisted {
        document.row([Cell::plain(" ")], Cell::new(format!("and {} more; {way} lists them all", number(more)), FAINT));
    }
}
