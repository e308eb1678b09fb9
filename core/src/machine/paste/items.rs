//! All that a phrase says of GPUs, with each processor's name joined to the card that it is given for.

use super::cards::{self, Card};
use super::names::{target, token_ranges, unknown_name};
use super::text::Span;
use super::{Gpu, reported};
use crate::question_error::QuestionError;
use crate::registry::Registry;
use words::pattern;

const CONJUNCTIONS: [&str; 6] = [" and ", " or ", " & ", " + ", " plus ", " vs "];

#[derive(Clone, Debug)]
pub(super) enum Item {
    /// By its processor's name, with or without a product's.
    Gpu(Gpu),
    Card(Card),
    /// Shaped like a GPU's name, and none that gfxfit knows.
    Unknown {
        name: String,
        is_distinctive: bool,
    },
    Refused(QuestionError),
}

impl Item {
    pub(super) fn gpu(&self, registry: &Registry) -> Result<Gpu, QuestionError> {
        match self {
            Self::Gpu(gpu) => Ok(gpu.clone()),
            Self::Card(card) => card.gpu(),
            Self::Unknown { name, .. } => Err(unknown_name(name, registry)),
            Self::Refused(error) => Err(error.clone()),
        }
    }

    pub(super) fn is_plain_cpu(&self) -> bool {
        matches!(self, Self::Card(card) if card.choices.is_empty())
    }
}

/// In the order of the text.
pub(super) fn in_text(text: Span<'_>, registry: &Registry) -> Vec<Item> {
    let (mut plain, mut lower, mut found) = (text.plain.to_owned(), text.lower.to_owned(), Vec::new());
    for range in token_ranges(text) {
        let token = &text.plain[range.clone()];
        // `gfx11` and `gfx110X-all` are families, which a log may well mention.
        let is_distinctive = token.len() >= "gfx900".len() && !text.lower[range.start + 3..range.end].contains('x');
        let item = match target(token, registry) {
            Ok(target) => Item::Gpu(target.into()),
            Err(error) if token.contains([':', '+']) => Item::Refused(error),
            Err(_) => Item::Unknown { name: token.to_owned(), is_distinctive },
        };
        found.push((range.start, item));
        for copy in [&mut plain, &mut lower] {
            copy.replace_range(range.clone(), &" ".repeat(range.len()));
        }
    }
    let names = cards::find(Span { plain: &plain, lower: &lower });
    found.extend(names.cards.into_iter().map(|card| (card.range.start, Item::Card(card))));
    found.extend(names.unknown.into_iter().map(|cards::Unknown { range, is_distinctive }| {
        (range.start, Item::Unknown { name: plain[range].to_owned(), is_distinctive })
    }));
    found.sort_by_key(|&(start, _)| start);

    let mut items = Vec::new();
    for (start, item) in found {
        let is_in_brackets = text.lower[..start].ends_with(['(', '[']);
        match items.last().and_then(|last| joined(last, &item, is_in_brackets, registry)) {
            Some(both) => *items.last_mut().expect("it was just joined to") = both,
            None => items.push(item),
        }
    }
    items
}

/// One item for two that are about the same GPU: "RX 6700 XT (gfx1031)", or "gfx1100 Radeon RX 7900 XTX".
fn joined(first: &Item, second: &Item, second_is_in_brackets: bool, registry: &Registry) -> Option<Item> {
    let is_real = |gpu: &Gpu| registry.named(&gpu.target.processor).is_some_and(|row| !row.is_generic());
    match (first, second) {
        (Item::Card(card), Item::Gpu(gpu)) | (Item::Gpu(gpu), Item::Card(card))
            if gpu.product.is_none() && card.could_be(&gpu.target.processor) =>
        {
            Some(Item::Gpu(Gpu { product: Some(card.name.clone()), ..gpu.clone() }))
        }
        // PyTorch prints the processor so, after any override.
        (Item::Card(card), Item::Gpu(gpu)) if second_is_in_brackets && is_real(gpu) => {
            let named = Gpu { product: Some(card.name.clone()), ..gpu.clone() };
            Some(reported::of_card(named, Some(card), registry).map_or_else(Item::Refused, Item::Gpu))
        }
        (Item::Unknown { .. }, Item::Gpu(_)) if second_is_in_brackets => Some(second.clone()),
        _ => None,
    }
}

/// The parts of a list. What is in brackets stays whole, and a size stays with its card.
pub(super) fn split(text: Span<'_>) -> Vec<Span<'_>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, character) in text.lower.char_indices() {
        let (before, rest) = (&text.lower[..at], &text.lower[at..]);
        let separator = match character {
            '(' | '[' => {
                depth += 1;
                None
            }
            ')' | ']' => {
                depth = depth.saturating_sub(1);
                None
            }
            ',' if continues_a_name(rest[1..].trim_start()) => None,
            ',' | ';' => Some(1),
            ' ' if !before.ends_with("max") => {
                CONJUNCTIONS.iter().find(|word| rest.starts_with(*word)).map(|word| word.len())
            }
            _ => None,
        };
        if let Some(length) = separator.filter(|_| depth == 0 && at >= start) {
            parts.push(text.part(start..at));
            start = at + length;
        }
    }
    parts.push(text.from(start));
    parts.into_iter().map(|part| part.trim(&[' '])).filter(|part| !part.plain.is_empty()).collect()
}

/// "2x RX 7900 XTX", "8 × gfx942" or "MI300X x8".
pub(super) fn counted(part: Span<'_>) -> (usize, Span<'_>) {
    let count = pattern!(r"^([1-9]\d?) ?(?:x|×|\*) ?|(?: x| ?×) ?([1-9]\d?)$");
    let Some(found) = part.lower.contains(['x', '×', '*']).then(|| count.captures(part.lower)).flatten() else {
        return (1, part);
    };
    let (whole, digits) = (found.get(0).map_or(0..0, |whole| whole.range()), found.get(1).or(found.get(2)));
    let name = if whole.start == 0 { part.from(whole.end) } else { part.part(0..whole.start) };
    (digits.and_then(|digits| digits.as_str().parse().ok()).unwrap_or(1), name)
}

/// "RX 6750 GRE, 12 GB", and "Advanced Micro Devices, Inc.".
fn continues_a_name(rest: &str) -> bool {
    let unit = rest.trim_start_matches(|character: char| character.is_ascii_digit());
    let is_size = (1..=3).contains(&(rest.len() - unit.len()))
        && ["gb", "gib"].iter().any(|gb| unit.trim_start().starts_with(gb));
    is_size || rest.starts_with("inc.")
}
