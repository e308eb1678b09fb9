//! What runtimes and libraries log when they find no code. A log also names targets that are no GPUs of the machine.

use indexmap::IndexSet;

use super::Gpu;
use super::names::{gpu, tokens};
use super::reported::of_card;
use super::text::{Span, Text};
use crate::limits::{BUNDLE_ENTRIES, GPUS};
use crate::question_error::QuestionError;
use crate::registry::Registry;

const ENTRY_KINDS: [&str; 5] = ["host-", "hip-", "hipv4-", "hcc-", "openmp-"];
/// What comes before the device in the messages of HIP, rocBLAS, Ollama, TensorFlow and libomptarget.
const BEFORE_A_DEVICE: [&str; 8] = [
    "for isa",
    "objects found for",
    "application with option --offload-arch=",
    "for gpu arch",
    "for these isas",
    "gpu_type=",
    "with amdgpu version",
    "[env:",
];

/// Up to ROCm 5.7, each bundle that fails logs every device, and then its own entries.
pub(super) fn listed_devices(text: &Text, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let devices = first_table(text, |name, state| {
        name.strip("amdgcn-amd-amdhsa--").filter(|_| state.starts_with("found]") || state.starts_with("not found]"))
    });
    devices.take(GPUS + 1).map(|target| of_card(gpu(target.plain, registry)?, None, registry)).collect()
}

/// The entry IDs of the first bundle that such a log lists.
pub(super) fn bundle_entries(text: &Text) -> Vec<&str> {
    let entries =
        first_table(text, |name, _| ENTRY_KINDS.iter().any(|kind| name.plain.starts_with(kind)).then_some(name));
    entries.zip(0..BUNDLE_ENTRIES).map(|(entry, _)| entry.plain).collect()
}

/// The first run of lines like `name - [state]` that `read` takes.
fn first_table<'a>(text: &'a Text, read: fn(Span<'a>, &str) -> Option<Span<'a>>) -> impl Iterator<Item = Span<'a>> {
    let row = move |line: Span<'a>| {
        line.lower.match_indices(" - ").find_map(|(dash, _)| {
            let state = line.lower[dash + 2..].trim_start().strip_prefix('[')?;
            let before = line.lower[..dash].trim_end();
            read(line.part(before.rfind(' ').map_or(0, |space| space + 1)..before.len()), state)
        })
    };
    // Most logs have no such table.
    let first = text.first_in_lines(&["- ["]).first().map_or(text.whole().plain.len(), |(line, _)| line.start);
    text.whole().from(first).lines().map(row).skip_while(Option::is_none).map_while(|row| row)
}

/// Later runtimes, and libraries, name only the device that got nothing, once for each bundle.
pub(super) fn mentioned_devices(text: &Text, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let after_each = text.after(&BEFORE_A_DEVICE).into_iter();
    let words = after_each.map(|(_, rest)| rest.skip(&[' ', ':', '-']).value(&[' ', '\n']));
    let distinct: IndexSet<(&str, &str)> = words.map(|word| (word.plain, word.lower)).collect();
    let mut gpus = Vec::new();
    for token in distinct.into_iter().filter_map(|(plain, lower)| tokens(Span { plain, lower }).next()) {
        let named = of_card(gpu(token, registry)?, None, registry)?;
        if !gpus.contains(&named) {
            gpus.push(named);
        }
    }
    Ok(gpus)
}
