//! rocm-smi and amd-smi, as text, JSON or CSV. They ask the driver, so no override shows in them.

use super::Gpu;
use super::names::{gpu, tokens, unknown_name};
use super::reported::Identity;
use super::text::{Span, Text};
use crate::limits::GPUS;
use crate::question_error::QuestionError;
use crate::registry::Registry;

/// For each fact, the fields that may give it, best first.
const NAMES: [&str; 3] = ["market_name", "card series", "device name"];
const IDS: [&str; 4] = ["device_id", "device id", "gpu id", "card model"];
const PROCESSORS: [&str; 2] = ["target_graphics_version", "gfx version"];
/// Other tools have a "Device Name" and a "Device ID" too.
const SIGNS: [&str; 6] = ["market_name", "target_graphics_version", "card series", "gpu[0]", "\"card0\"", "(did,"];

pub(super) fn gpus(text: &Text, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    if text.lines_with(&SIGNS).next().is_none() {
        return Ok(Vec::new());
    }
    let first_given =
        |fields: &[&str]| fields.iter().map(|field| values(text, field)).find(|values| !values.is_empty());
    let [names, ids, processors] =
        [&NAMES[..], &IDS, &PROCESSORS].map(|fields| first_given(fields).unwrap_or_default());
    let ids = if ids.is_empty() { ids_in_summary(text) } else { ids };

    // Each field comes once for each GPU, in their order. One that grep cut short cannot be matched up.
    let count = names.len().max(ids.len()).max(processors.len());
    let one = |index: usize| {
        let [name, id, processor] =
            [&names, &ids, &processors].map(|values| values.get(index).copied().filter(|_| values.len() == count));
        let pci_id = id.and_then(|id| u16::from_str_radix(id.lower.strip_prefix("0x")?, 16).ok());
        let identity = Identity { name, pci_id };
        // Some releases misspell the processor: gfx9010 for gfx90a.
        let by_processor = processor.and_then(|processor| tokens(processor).next()).map(|token| gpu(token, registry));
        let named = match (by_processor, identity.card()) {
            (Some(Ok(gpu)), _) => gpu,
            (_, Some(card)) => card.gpu()?,
            (Some(Err(error)), None) => return Err(error),
            (None, None) => {
                return Err(unknown_name(name.or(id).or(processor).map_or("", |value| value.plain), registry));
            }
        };
        Ok(Gpu { product: identity.label(), ..named })
    };
    (0..count).map(one).collect()
}

fn values<'a>(text: &'a Text, field: &str) -> Vec<Span<'a>> {
    let (whole, mut values) = (text.whole(), Vec::new());
    for (_, rest) in text.after(&[field]).into_iter().take(2 * GPUS) {
        let before = &whole.lower[..whole.lower.len() - rest.lower.len() - field.len()];
        if before.ends_with(|last: char| last.is_alphanumeric() || last == '_') {
            continue;
        }
        if rest.skip(&['"', ' ']).plain.starts_with(':') {
            values.push(rest.skip(&['"', ' ', ':']).value(&['"', '\n']));
        } else if values.is_empty() && (before.ends_with(',') || rest.plain.starts_with(',')) {
            let column = before.rsplit('\n').next().unwrap_or_default().matches(',').count();
            return column_below(rest, column);
        }
    }
    values
}

/// `rest` begins in the header of a CSV. Each row begins with its GPU: `card0` or `0`.
fn column_below(rest: Span<'_>, column: usize) -> Vec<Span<'_>> {
    let rows = rest.lines().skip(1);
    let is_a_gpus =
        |row: &Span<'_>| row.lower.trim_start_matches("card").starts_with(|first: char| first.is_ascii_digit());
    let cell = |row: Span<'_>| {
        row.lower.split(',').take(column).map(|cell| cell.len() + 1).sum::<usize>().min(row.lower.len())
    };
    rows.take_while(is_a_gpus).take(GPUS + 1).map(|row| row.from(cell(row)).value(&[','])).collect()
}

/// rocm-smi with no arguments: `0       1     0x744c,   12345  41.0°C`.
fn ids_in_summary(text: &Text) -> Vec<Span<'_>> {
    let below_header = text.lines().skip_while(|line| !line.lower.contains("(did,")).skip(1);
    let rows = below_header.take_while(|line| !line.lower.contains("end of rocm smi log"));
    let is_row = |line: &Span<'_>| line.lower.starts_with(|first: char| first.is_ascii_digit());
    rows.filter(is_row)
        .filter_map(|row| Some(row.from(row.lower.find(" 0x")? + 1).value(&[',', ' '])))
        .take(GPUS + 1)
        .collect()
}
