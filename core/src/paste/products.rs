//! Marketing names, in any case or spacing.

use std::collections::BTreeSet;

use super::names::unknown_name;
use super::{Gpu, pattern};
use crate::compat::QuestionError;
use crate::registry::{Processor, Registry, TargetId};
use crate::words::{clipped, list};

/// Words that tell no GPU from another.
const FILLER: [&str; 12] =
    ["amd", "ati", "radeon", "instinct", "tm", "r", "graphics", "gpu", "series", "apu", "apus", "processor"];
/// Words that people leave out, so that "7900 xtx" finds "RX 7900 XTX".
const PREFIXES: [&str; 4] = ["rx", "ai", "pro", "ryzen"];
/// After a model number these make it another card: the RX 6800M is not the RX 6800's chip.
const SUFFIXES: [&str; 8] = ["m", "s", "x", "xt", "xtx", "gre", "le", "xl"];

struct Product<'a> {
    name: &'a str,
    processor: &'a Processor,
    /// Letters and digits only, and the same without the prefixes.
    key: String,
    short_key: String,
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|character: char| !character.is_alphanumeric()).map(str::to_ascii_lowercase);
    let unglued = words.map(|word| {
        ["amd", "radeon", "instinct"].iter().fold(word, |word, maker| word.trim_start_matches(maker).to_owned())
    });
    unglued.filter(|word| !word.is_empty() && !FILLER.contains(&word.as_str())).collect()
}

fn products(registry: &Registry) -> Vec<Product<'_>> {
    let named = registry.processors().iter().flat_map(|processor| {
        processor
            .products
            .iter()
            .chain(&processor.other_names)
            .chain(&processor.aliases)
            .map(move |name| (name.as_str(), processor))
    });
    let product = |(name, processor)| {
        let words = words(name);
        let short_key = words.iter().skip_while(|word| PREFIXES.contains(&word.as_str())).map(String::as_str).collect();
        Product { name, processor, key: words.concat(), short_key }
    };
    named.map(product).collect()
}

pub(super) fn find(name: &str, registry: &Registry) -> Result<Gpu, QuestionError> {
    let (products, words) = (products(registry), words(name));
    let key = words.concat();
    if key.is_empty() || pattern!(r"^device[0-9a-f]{4}$").is_match(&key) {
        let name = clipped(name, 60);
        return Err(QuestionError(format!(
            "“{name}” is what many different GPUs call themselves. Which is it? Paste what rocminfo prints"
        )));
    }
    // "MI300" may be completed to MI300X, but "RX 570" not to RX 5700.
    let completes = |full: &str| {
        let is_digit = |character: char| character.is_ascii_digit();
        full.strip_prefix(&key)
            .is_some_and(|rest| key.len() >= 4 && !(key.ends_with(is_digit) && rest.starts_with(is_digit)))
    };
    let within = |product: &Product<'_>| mentions(&words, product);
    let tests: [&dyn Fn(&Product<'_>) -> bool; 4] = [
        &|product| product.key == key,
        &|product| {
            product.short_key == key
                || PREFIXES.iter().any(|prefix| key.strip_prefix(prefix) == Some(&product.short_key))
        },
        &|product| completes(&product.key) || completes(&product.short_key),
        &within,
    ];
    let found = tests
        .iter()
        .map(|test| products.iter().filter(|product| test(product)).collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    let found = found.ok_or_else(|| unknown_name(name, registry))?;

    let mut processors = BTreeSet::new();
    let distinct: Vec<_> = found.iter().filter(|product| processors.insert(&product.processor.name)).collect();
    if let [product] = distinct[..] {
        let called = if found.len() == 1 { product.name.to_owned() } else { clipped(name, 40) };
        return Ok(Gpu { product: Some(called), ..TargetId::plain(&product.processor.name).into() });
    }
    let choices = list(distinct.iter().map(|product| format!("{} ({})", product.name, product.processor.name)), "or");
    Err(QuestionError(format!("“{}” could be more than one GPU. Which is it: {choices}?", clipped(name, 60))))
}

/// Whether a longer text, such as a shop's listing or a line of lspci, has the product in it.
fn mentions(words: &[String], product: &Product<'_>) -> bool {
    // A bare number could be a CPU's, and a bare word anything.
    let is_distinctive =
        |key: &str| key.contains(|character: char| character.is_ascii_digit()) && key.contains(char::is_alphabetic);
    (0..words.len()).any(|start| {
        (start + 1..=words.len().min(start + 4)).any(|end| {
            let key = words[start..end].concat();
            let ends_here = words.get(end).is_none_or(|next| !SUFFIXES.contains(&next.as_str()));
            ends_here && (key == product.key || key == product.short_key) && (is_distinctive(&key) || end - start > 1)
        })
    })
}

/// The few names that `name` is a slip of the fingers away from.
pub(super) fn suggestions(name: &str, registry: &Registry) -> Vec<String> {
    let key = words(&clipped(name, 60)).concat();
    let distance = |other: &str| strsim::osa_distance(&key, other);
    let processors = registry
        .processors()
        .iter()
        .map(|processor| (distance(&words(&processor.name).concat()), processor.name.clone()));
    let products = products(registry)
        .into_iter()
        .map(|product| (distance(&product.key).min(distance(&product.short_key)), product.name.to_owned()));
    let close: Vec<_> =
        processors.chain(products).filter(|&(distance, _)| distance <= (key.len() / 3).min(2)).collect();
    let closest = close.iter().map(|&(distance, _)| distance).min();
    close.into_iter().filter(|&(distance, _)| Some(distance) == closest).map(|(_, name)| name).take(4).collect()
}

/// A tool's marketing name, unless it is one of those that say nothing.
pub(super) fn label(name: &str) -> Option<String> {
    let words = words(name);
    let says_something = !words.is_empty() && words[0] != "device" && words != ["n", "a"];
    says_something.then(|| clipped(name.trim_start_matches("AMD "), 40))
}

/// A card that reports another card's processor was running under an override.
pub(super) fn renamed(gpu: &Gpu, registry: &Registry) -> Option<String> {
    let (name, reported) = (gpu.product.as_ref()?, &gpu.target.processor);
    let real = find(name, registry).ok()?.target.processor;
    (real != *reported).then(|| {
        format!("A {name} is {real}, so an override was making it report {reported}. It is judged as reported.")
    })
}
