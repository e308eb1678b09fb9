//! Where an input's bytes go, and what each target's would cost in GPUs.

mod breakdown;
mod streams;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use words::{bytes, count, list, short_list};

pub(super) use self::breakdown::Breakdown;
pub use self::breakdown::{ByteRange, Bytes, FileSize};
pub(super) use self::streams::StreamMaps;
use super::caveats;
use super::library::{Libraries, losses};
use crate::compat::{Question, Reach, Reached};
use crate::inventory::Inventory;
use crate::problem::Problem;
use crate::question_error::QuestionError;
use crate::registry::TargetId;

/// x86-64's usual code model reaches this far, and GPU code lies between host code and its data.
const LINKABLE_BYTES: u64 = 2 << 30;

const SHARED_STREAMS: &str = "Targets that share a compressed stream are given the bytes that each takes in it. \
    Code that is like the code before it takes few, and takes more once that is dropped.";
const AS_INSTALLED: &str = "These are the sizes as installed. The package around them may compress them again.";
const NEAR_THE_LINK_LIMIT: &str = "One file has over 1 GiB of GPU code. \
    At 2 GiB its link fails, with an R_X86_64_PC32 relocation out of range.";
pub(super) const COULD_SLIM: &str = "With no rebuild, `gfxfit slim` takes out the code of other GPUs.";
const COULD_COMPRESS: &str = "Its bundles would shrink with `--offload-compress`, which HIP reads from ROCm 6.2 on.";

/// What `size --json` prints. The stored bytes of `targets` and of the three parts after it add up to `total`'s.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SizeReport {
    /// The whole in a sentence, and then what it does not cover.
    pub message: String,
    /// Of the files, as they would be installed.
    pub total: Bytes,
    /// By the target ID in each code object's header.
    pub targets: BTreeMap<TargetId, TargetSize>,
    /// Bundles' headers and padding, bitcode, and code for other vendors.
    pub containers: Bytes,
    /// The rest of the files that have GPU code.
    pub host: Bytes,
    /// Files with none that are named for no target.
    pub other_files: Bytes,
    /// Each file with GPU code, largest first.
    pub binaries: Vec<FileSize>,
    /// For each processor or generic, how much of `targets` a build for it alone would keep.
    pub kept_for: BTreeMap<String, ByteRange>,
    /// The losses are among all current GPUs, and not only among those that were named.
    pub survey: bool,
    /// Those of these GPUs that load some of the input, or may.
    pub gpus: Vec<TargetId>,
    /// The sentence of `message` that says how many files the globs left, if they left any out.
    pub filtered: Option<String>,
    /// What `gfxfit slim` leaves for the GPUs that were named, once a dry run has measured it.
    #[serde(default)]
    pub slimmed: Option<Slimmed>,
    /// How the figures were reached, and what could be done.
    pub notes: Vec<String>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// The size of an input with only what some GPUs load. It is exact, since gfxfit-rewrite has made the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Slimmed {
    /// Of the input as it was given, and so of a package as it is packed.
    pub old_bytes: u64,
    /// The same of the result.
    pub new_bytes: u64,
    /// The saving in a sentence.
    pub message: String,
}

impl Slimmed {
    /// `None` if nothing is saved. It takes the place of the note that only points to `slim`.
    pub fn in_place_of_note(notes: &mut Vec<String>, old_bytes: u64, new_bytes: u64) -> Option<Self> {
        notes.retain(|note| note != COULD_SLIM);
        let saving = bytes(old_bytes.checked_sub(new_bytes).filter(|&saving| saving > 0)?);
        let (old, new) = (bytes(old_bytes), bytes(new_bytes));
        let message = format!("With no rebuild, `gfxfit slim` saves {saving} for these GPUs: {old} becomes {new}.");
        Some(Self { old_bytes, new_bytes, message })
    }
}

/// One target over the whole input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TargetSize {
    /// Its code objects, and the files that are named for it.
    #[serde(flatten)]
    pub bytes: Bytes,
    /// How much of that is in those files, such as Tensile's catalogues.
    pub data_bytes: u64,
    /// What dropping it saves.
    pub saves: ByteRange,
    /// Some of it shares a compressed stream with other targets, so dropping it may not save its stored bytes.
    pub is_estimate: bool,
    /// The GPUs that would load less of some library without it.
    pub gpus_lost: Vec<TargetId>,
    /// Their products.
    pub products_lost: Vec<String>,
    /// A generic target that could stand in for it.
    pub generic: Option<String>,
}

pub(super) fn size(given: &Inventory, streams: &StreamMaps, question: &Question) -> Result<SizeReport, QuestionError> {
    let parsed = question.parse()?;
    let inventory = given.filtered(&parsed.filter)?;
    let mut report = report(&inventory, streams);
    let mut sentences = vec![summary(&report)];

    let mut reach = Reach::of(&inventory, &[&inventory], &parsed);
    let mut reached = reach.on_each_gpu(None);
    if !report.targets.is_empty() && !reached.iter().any(Reached::has_any) {
        // With nothing to lose every target would look spare, so the losses are those of where it does load.
        sentences.push(format!("It {}.", caveats::loads_nowhere(&reach, &reached)));
        let anywhere = Question { registry: question.registry.clone(), ..Question::default() };
        reach = Reach::of(&inventory, &[&inventory], &anywhere.parse()?);
        reached = reach.on_each_gpu(None);
        let releases = list(reach.release_titles(), "and");
        let has_losses = reached.iter().any(Reached::has_any);
        sentences.extend(has_losses.then(|| format!("The losses shown are among all current GPUs, with {releases}.")));
    }
    report.survey = reach.is_survey;
    let gpus: IndexSet<&TargetId> = reached.iter().filter(|it| it.has_any()).map(|it| &it.gpu).collect();
    report.gpus = gpus.into_iter().cloned().collect();
    add_losses(&mut report, &inventory, &reach, &reached);

    report.filtered = caveats::left_out(&[given], &[&inventory]);
    sentences.extend(caveats::idle_libraries(&reach, &reached).filter(|_| !report.gpus.is_empty()));
    sentences.extend(caveats::unread(report.problems.len()).into_iter().chain(report.filtered.clone()));
    Ok(SizeReport { message: sentences.join(" "), notes: notes(&report, &inventory), ..report })
}

/// The bytes alone, with no GPU judged.
fn report(inventory: &Inventory, streams: &StreamMaps) -> SizeReport {
    let Breakdown { mut files, targets, processors, other_files } = Breakdown::of(inventory, streams);
    files.sort_by_key(|file| Reverse(file.total.stored_bytes));
    let mut report = SizeReport { kept_for: processors, other_files, ..SizeReport::default() };
    for (target, cost) in targets {
        let (bytes, data_bytes, saves) = (cost.bytes, cost.data_bytes, cost.saved_if_dropped);
        let is_estimate = saves.least_bytes != saves.most_bytes;
        report.targets.insert(target, TargetSize { bytes, data_bytes, saves, is_estimate, ..TargetSize::default() });
    }
    for file in &files {
        report.containers += file.containers;
        report.host += file.host;
    }
    [report.code(), report.containers, report.host, other_files].into_iter().for_each(|part| report.total += part);
    SizeReport { binaries: files, problems: inventory.problems().to_vec(), ..report }
}

fn add_losses(report: &mut SizeReport, inventory: &Inventory, reach: &Reach<'_>, before: &[Reached<'_>]) {
    let (libraries, registry) = (Libraries::of(inventory), reach.registry());
    for (target, size) in &mut report.targets {
        // A file with thousands of made-up targets would be judged once for each.
        let Some(processor) = registry.named(target.processor()) else { continue };
        let after = reach.on_each_gpu(Some(target));
        let lost =
            before.iter().zip(&after).filter(|(old, new)| !losses((&libraries, old), (&libraries, new)).is_empty());
        let lost: IndexSet<&TargetId> = lost.map(|(old, _)| &old.gpu).collect();
        let plain = lost.iter().filter(|gpu| gpu.xnack != Some(true)).filter_map(|gpu| registry.named(gpu.processor()));
        size.products_lost = plain.flat_map(|processor| processor.products.clone()).collect();
        size.gpus_lost = lost.into_iter().cloned().collect();
        size.generic.clone_from(&processor.generic);
    }
}

fn summary(report: &SizeReport) -> String {
    let (code, all) = (report.code(), bytes(report.total.stored_bytes));
    if report.targets.is_empty() {
        return format!("None of {all} is AMD GPU machine code.");
    }
    let has_data = report.targets.values().any(|target| target.data_bytes > 0);
    let what = if has_data { "code and data" } else { "code" };
    let unpacked = (code.unpacked_bytes != code.stored_bytes)
        .then(|| format!(", which unpacks to {}", bytes(code.unpacked_bytes)));
    let (stored, targets) = (bytes(code.stored_bytes), count(report.targets.len(), "target"));
    format!("{stored} of {all} is {what} for {targets}{}.", unpacked.unwrap_or_default())
}

impl SizeReport {
    /// The size of all its targets together.
    pub fn code(&self) -> Bytes {
        let mut code = Bytes::default();
        self.targets.values().for_each(|target| code += target.bytes);
        code
    }

    /// A part's stored bytes, as a percentage of the whole, such as `12.5%`.
    pub fn share(&self, part: Bytes) -> String {
        format!("{:.1}%", part.stored_bytes as f64 * 100.0 / self.total.stored_bytes.max(1) as f64)
    }

    /// Those of `containers`, `host` and `other_files` that are not empty, each with its name for people.
    pub fn other_parts(&self) -> impl Iterator<Item = (&'static str, Bytes)> {
        let parts = [
            ("Headers, padding, bitcode", self.containers),
            ("Host code and data", self.host),
            ("Other files", self.other_files),
        ];
        parts.into_iter().filter(|(_, bytes)| bytes.stored_bytes > 0)
    }

    /// Who loses out if one of its targets is dropped, in a few words.
    pub fn loss(&self, target: &TargetSize) -> String {
        let with_xnack = target.gpus_lost.iter().filter(|gpu| gpu.xnack == Some(true));
        let with_xnack = with_xnack.map(|gpu| format!("{} with XNACK on", gpu.processor()));
        let losses: Vec<String> = target.products_lost.iter().cloned().chain(with_xnack).collect();
        match (&losses[..], &target.gpus_lost[..]) {
            ([], []) if self.gpus.is_empty() || !self.problems.is_empty() => "not known".to_owned(),
            ([], []) if self.survey => "no current GPU".to_owned(),
            ([], []) => "none of the named GPUs".to_owned(),
            ([], gpus) => short_list(gpus, 4),
            _ => short_list(losses, 4),
        }
    }
}

fn notes(report: &SizeReport, inventory: &Inventory) -> Vec<String> {
    let generics: Vec<&String> = report.targets.values().filter_map(|target| target.generic.as_ref()).collect();
    let could_merge = generics.iter().collect::<HashSet<_>>().len() < generics.len();
    let has_plain_bundles =
        inventory.binaries().iter().flat_map(|binary| &binary.bundles).any(|bundle| bundle.compression.is_none());
    let largest = report.binaries.first().map_or(0, |file| file.total.stored_bytes - file.host.stored_bytes);
    let notes = [
        (report.targets.values().any(|target| target.is_estimate), SHARED_STREAMS),
        (inventory.binaries().iter().any(|file| file.path.is_in_package()), AS_INSTALLED),
        (largest > LINKABLE_BYTES / 2, NEAR_THE_LINK_LIMIT),
        (report.kept_for.len() > 1, COULD_SLIM),
        (has_plain_bundles, COULD_COMPRESS),
        (could_merge, super::plan::PRICE_OF_GENERICS),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
}
