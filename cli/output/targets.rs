//! The registry.

use gfxfit_core::{Comparison, FeatureEntry, Lookup, Target};
use words::{list, short_list};

use super::{Cell, Document, FAINT, STRONG};

/// More than this many are a table.
const CARDS: usize = 4;
const LABEL_WIDTH: usize = 23;

pub(crate) fn render(found: &Lookup, with_features: bool) -> Document {
    let mut document = Document::new();
    found.decoded.iter().for_each(|meaning| document.row([], Cell::plain(meaning)));
    for feature in &found.features {
        document.gap();
        document.row([Cell::new(&feature.name, STRONG)], Cell::plain(&feature.meaning));
        let holders =
            if feature.targets.is_empty() { "no target by itself".to_owned() } else { list(&feature.targets, "and") };
        facts(&mut document, vec![("Implies", list(&feature.implies, "and")), ("In", holders)]);
    }
    match &found.targets[..] {
        _ if !found.features.is_empty() => {}
        few if few.len() <= CARDS => few.iter().for_each(|target| card(&mut document, target, found, with_features)),
        many => table(&mut document, many, found.rocm.as_deref()),
    }
    document
}

pub(crate) fn comparison(Comparison { targets, only, overrides, .. }: &Comparison) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(format!("{} and {}", targets[0].name, targets[1].name), STRONG));
    for ((label, one), (_, other)) in
        targets[0].facts().into_iter().zip(targets[1].facts()).filter(|(one, other)| one != other)
    {
        let labels = [Cell::new(label, FAINT).padded(LABEL_WIDTH), Cell::plain("").padded(LABEL_WIDTH)];
        for ((label, target), value) in labels.into_iter().zip(targets).zip([one, other]) {
            document.row(
                [Cell::plain(" "), label, Cell::new(&target.name, FAINT)],
                Cell::plain(if value.is_empty() { "–" } else { &value }),
            );
        }
    }
    for (target, features) in targets.iter().zip(only.iter().flatten()).filter(|(_, features)| !features.is_empty()) {
        document.gap();
        document.row([], Cell::new(format!("Only {} has", target.name), STRONG));
        meanings(&mut document, features.iter().cloned());
    }
    document.gap();
    overrides.iter().for_each(|line| document.row([], Cell::plain(line)));
    if only.is_none() {
        document.row([], Cell::plain("Their features cannot be compared, since LLVM 22 lacks one of them."));
    }
    document
}

fn table(document: &mut Document, targets: &[Target], rocm: Option<&str>) {
    let mut rows = vec![
        ["Target", "Mach", "Features", "Generic", rocm.unwrap_or("Products or members")]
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
            target.standing().unwrap_or(covers),
        ];
        cells.map(Cell::plain).to_vec()
    }));
    document.table(0, rows);
}

fn card(document: &mut Document, target: &Target, found: &Lookup, with_features: bool) {
    document.gap();
    document.row([], Cell::new(&target.name, STRONG));
    if let Some((rocm, standing)) = found.rocm.as_ref().zip(target.standing()) {
        document.row([Cell::plain(" ")], Cell::plain(format!("In {rocm} it is {standing}.")));
    }
    let features = target
        .llvm_features
        .iter()
        .filter(|_| !with_features)
        .map(|features| format!("{} in LLVM 22; --features lists them", features.len()));
    facts(document, target.facts().into_iter().chain([("Features", features.collect())]).collect());
    if with_features {
        document.gap();
        meanings(document, target.llvm_features.iter().flatten().map(|name| FeatureEntry::named(name)));
    }
}

fn facts(document: &mut Document, facts: Vec<(&str, String)>) {
    let stated = facts.into_iter().filter(|(_, value)| !value.is_empty());
    document.table(2, stated.map(|(name, value)| vec![Cell::new(name, FAINT), Cell::plain(value)]).collect());
}

fn meanings(document: &mut Document, features: impl Iterator<Item = FeatureEntry>) {
    document
        .table(2, features.map(|feature| vec![Cell::plain(feature.name), Cell::new(feature.meaning, FAINT)]).collect());
}
