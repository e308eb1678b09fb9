//! The registry.

use gfxfit_core::Target;
use gfxfit_core::words::{list, short_list};

use super::{Cell, Document, FAINT, STRONG};

pub(crate) fn render(targets: &[Target], in_full: bool) -> Document {
    let mut document = Document::new();
    if in_full {
        targets.iter().for_each(|target| card(&mut document, target));
        return document;
    }
    let mut rows = vec![
        ["Target", "Mach", "Features", "Generic", "Products or members"]
            .map(|heading| Cell::new(heading, FAINT))
            .to_vec(),
    ];
    rows.extend(targets.iter().map(|target| {
        let covers = short_list(target.products.iter().chain(&target.members), 3);
        let cells = [
            target.name.clone(),
            format!("{:#04x}", target.mach),
            target.features.join(" "),
            target.generic.clone().unwrap_or_default(),
            covers,
        ];
        cells.map(Cell::plain).to_vec()
    }));
    document.table(0, rows);
    document
}

fn card(document: &mut Document, target: &Target) {
    let generic = target
        .generic
        .as_ref()
        .zip(target.generic_version)
        .map(|(generic, version)| format!("{generic}, version {version} or later"));
    let facts = [
        ("Mach", format!("{:#04x}", target.mach)),
        ("Version", target.version.clone().unwrap_or_default()),
        ("Aliases", list(&target.aliases, "and")),
        ("Features", list(&target.features, "and")),
        ("Wave sizes", list(&target.wave_sizes, "and")),
        ("Generic", generic.unwrap_or_default()),
        ("Members", list(&target.members, "and")),
        ("Products", list(&target.products, "and")),
    ];
    document.gap();
    document.row([Cell::new(&target.name, STRONG)], Cell::new(&target.family, FAINT));
    let stated = facts.into_iter().filter(|(_, value)| !value.is_empty());
    document.table(2, stated.map(|(name, value)| vec![Cell::new(name, FAINT), Cell::plain(value)]).collect());
}
