//! The table of marketing names, by keys that ignore case, spacing and the maker's name.

use std::sync::LazyLock;

use serde::Deserialize;
use words::clipped;

use super::name_words::{Word, words};
use crate::registry::{Registry, built_in_table};

/// Words that people leave out, so that "7900 xtx" finds "RX 7900 XTX".
const PREFIXES: [&str; 4] = ["rx", "ai", "pro", "firepro"];

#[derive(Deserialize)]
struct ProductIndex {
    gpu: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    processor: String,
    products: Vec<String>,
    also: Vec<String>,
    chips: Vec<String>,
    ryzen: Vec<String>,
    pci: Vec<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NameKind {
    Product,
    /// A code name.
    Chip,
    /// A CPU, for the graphics in it.
    Ryzen,
    PciId,
}

/// How much of a name a key holds. Where names share a key, the fuller one is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fullness {
    Whole,
    /// `7900xtx`.
    NoPrefix,
    /// `rx7900` and `7900`.
    NoSuffix,
}

#[derive(Debug)]
pub(super) struct ProductName {
    pub(super) key: String,
    pub(super) fullness: Fullness,
    pub(super) kind: NameKind,
    pub(super) name: String,
    pub(super) processor: &'static str,
}

static TABLE: LazyLock<ProductIndex> = LazyLock::new(|| built_in_table(include_str!("../../../data/products.toml")));

/// In order of key.
static ENTRIES: LazyLock<Vec<ProductName>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for row in &TABLE.gpu {
        let mut add = |name: &str, kind| entries.extend(entries_for(name, kind, &row.processor));
        for name in row.products.iter().chain(&row.also) {
            add(name, if name.starts_with("Ryzen") { NameKind::Ryzen } else { NameKind::Product });
        }
        row.chips.iter().for_each(|name| add(name, NameKind::Chip));
        row.ryzen.iter().for_each(|model| add(&format!("Ryzen {model}"), NameKind::Ryzen));
    }
    for processor in Registry::built_in().processors() {
        entries.extend(processor.aliases.iter().flat_map(|alias| entries_for(alias, NameKind::Chip, &processor.name)));
    }
    entries.sort_by(|one, other| (&one.key, one.fullness).cmp(&(&other.key, other.fullness)));
    entries
});

fn entries_for(name: &str, kind: NameKind, processor: &'static str) -> Vec<ProductName> {
    let lower = name.to_ascii_lowercase();
    let words = words(&lower);
    let prefixes = words.iter().take_while(|word| PREFIXES.contains(&word.text)).count();
    let mut keys = vec![(key(&words), Fullness::Whole)];
    match kind {
        NameKind::Product => {
            keys.extend((1..=prefixes).map(|skipped| (key(&words[skipped..]), Fullness::NoPrefix)));
            let shortened: Vec<_> = keys.iter().flat_map(|(key, _)| without_suffixes(key)).collect();
            keys.extend(shortened.into_iter().map(|key| (key, Fullness::NoSuffix)));
        }
        // "7840U" can only be a Ryzen, but "7900X" may be a slip for a Radeon.
        NameKind::Ryzen if !lower.ends_with('x') || lower.ends_with("hx") => {
            let model = key(&words[1..]);
            let has_suffix = model.len() > 4 && model.ends_with(|last: char| last.is_ascii_alphabetic());
            keys.extend(has_suffix.then_some((model, Fullness::NoPrefix)));
        }
        _ => {}
    }
    let entry = |(key, fullness)| ProductName { key, fullness, kind, name: name.to_owned(), processor };
    keys.into_iter().map(entry).collect()
}

/// `rx6750gre12gb` gives `rx6750`, `rx6750gre` and, as shops write it, `rx6750gre12g`.
fn without_suffixes(key: &str) -> Vec<String> {
    let Some(number) = key.find(|character: char| character.is_ascii_digit()) else { return Vec::new() };
    let suffix = key[number..].trim_start_matches(|character: char| character.is_ascii_digit());
    let stem = &key[..key.len() - suffix.len()];
    // "780" is not enough for a Radeon 780M, nor "5600" for a Pro 5600M.
    let is_telling = stem.starts_with("rx") || stem.starts_with("mi") || (number == 0 && stem.len() == 4);
    let mut keys = Vec::from_iter((is_telling && !suffix.is_empty()).then(|| stem.to_owned()));
    if let Some(unitless) = key.strip_suffix("gb") {
        let sizeless = unitless.trim_end_matches(|character: char| character.is_ascii_digit());
        keys.extend([sizeless.to_owned(), format!("{unitless}g")]);
    }
    keys
}

fn key(words: &[Word<'_>]) -> String {
    words.iter().map(|word| word.text).collect()
}

/// The entries whose keys begin with `start`. Any that have just that key come first.
pub(super) fn starting_with(start: &str) -> impl Iterator<Item = &'static ProductName> {
    let first = ENTRIES.partition_point(|entry| entry.key.as_str() < start);
    ENTRIES[first..].iter().take_while(move |entry| entry.key.starts_with(start))
}

/// Every product, code name and alias.
pub(crate) fn known_names() -> impl Iterator<Item = &'static String> {
    ENTRIES.iter().map(|entry| &entry.name)
}

pub(super) fn with_pci_id(id: u16) -> Option<&'static str> {
    TABLE.gpu.iter().find(|row| row.pci.contains(&id)).map(|row| row.processor.as_str())
}

/// The few names that `name` is a slip of the fingers away from. Another model number is another GPU, and no slip.
pub(super) fn suggestions(name: &str, registry: &Registry) -> Vec<String> {
    let typed = key(&words(&clipped(name, 60).to_ascii_lowercase()));
    let digits = |key: &str| key.chars().filter(char::is_ascii_digit).collect::<String>();
    let processors = registry.processors().iter().map(|row| (row.name.replace('-', ""), &row.name));
    let products = ENTRIES.iter().filter(|entry| entry.kind != NameKind::Ryzen && digits(&entry.key) == digits(&typed));
    let names = processors.chain(products.map(|entry| (entry.key.clone(), &entry.name)));

    let distances = names.map(|(key, name)| (strsim::osa_distance(&typed, &key), name));
    let close: Vec<_> = distances.filter(|&(distance, _)| distance <= (typed.len() / 3).min(2)).collect();
    let least = close.iter().map(|&(distance, _)| distance).min();
    let closest = close.into_iter().filter(|&(distance, _)| Some(distance) == least).map(|(_, name)| name);
    closest.collect::<indexmap::IndexSet<_>>().into_iter().take(4).cloned().collect()
}
