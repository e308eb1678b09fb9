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
/// What comes before the device that got no code, in the messages of HIP, rocBLAS, TensorFlow, Triton and OpenMP.
const BEFORE_A_FAILED_DEVICE: [&str; 11] = [
    "for isa",
    "objects found for",
    "application with option --offload-arch=",
    "for gpu arch",
    "for these isas",
    "with amdgpu version",
    "unsupported target:",
    "[env:",
    "does not match gpu isa",
    "is incompatible with gpu isa",
    "on gpu with isa",
];
/// Ollama has these in the line that turns a GPU down, and also in the line that takes one.
const OLLAMAS_LABELS: [&str; 2] = ["gpu_type=", "gfx_target="];
const OLLAMAS_REFUSALS: [&str; 2] = ["amdgpu is not supported", "dropping rocm device"];
/// What comes before a device that may be in order, in the messages of ComfyUI, Ollama and XLA.
const BEFORE_A_DEVICE: [&str; 5] =
    ["amd arch:", " compute=", "amdgpu too old", "detected amdgpu versions [", "amdgpu isa version:"];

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
    let mut gpus = Vec::new();
    for token in mentions(text) {
        let named = reported(token, registry)?;
        if !gpus.contains(&named) {
            gpus.push(named);
        }
    }
    Ok(gpus)
}

pub(super) fn reported(token: &str, registry: &Registry) -> Result<Gpu, QuestionError> {
    of_card(gpu(token, registry)?, None, registry)
}

/// Each name that a message gives as a device's.
pub(super) fn mentions(text: &Text) -> IndexSet<&str> {
    let labels = [&BEFORE_A_FAILED_DEVICE[..], &OLLAMAS_LABELS, &BEFORE_A_DEVICE].concat();
    first_tokens(text.after(&labels).into_iter().map(|(_, rest)| rest))
}

/// Those of them that something failed on.
pub(super) fn failures(text: &Text) -> IndexSet<&str> {
    let after_label = |line: Span<'_>| OLLAMAS_LABELS.iter().find_map(|it| Some(line.lower.find(it)? + it.len()));
    let refused = text.lines_with(&OLLAMAS_REFUSALS).filter_map(|line| Some(line.from(after_label(line)?)));
    first_tokens(text.after(&BEFORE_A_FAILED_DEVICE).into_iter().map(|(_, rest)| rest).chain(refused))
}

fn first_tokens<'a>(rests: impl Iterator<Item = Span<'a>>) -> IndexSet<&'a str> {
    let words = rests.map(|rest| rest.skip(&[' ', ':', '-']).value(&[' ', '\n']));
    let distinct: IndexSet<(&str, &str)> = words.map(|word| (word.plain, word.lower)).collect();
    distinct.into_iter().filter_map(|(plain, lower)| tokens(Span { plain, lower }).next()).collect()
}
