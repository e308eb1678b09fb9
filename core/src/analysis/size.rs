//! Where an input's bytes go.

use std::collections::{BTreeMap, HashSet};
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::compact::OrderBy;
use crate::compat::{Question, QuestionError, Reach, lost};
use crate::inventory::{Binary, Bundle, FileKind, Inventory};
use crate::problem::Problem;
use crate::registry::{Registry, TargetId};
use crate::words::{bytes, count};

/// x86-64's usual code model reaches this far, and GPU code lies between host code and its data.
const LINKABLE_BYTES: u64 = 2 << 30;

/// What `size --json` prints. The stored bytes of `targets` and of the three parts after it add up to `total`'s.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SizeReport {
    /// The whole in a sentence.
    pub message: String,
    /// Of the files, as they would be installed.
    pub total: Bytes,
    /// By the target ID in each code object's header.
    pub targets: BTreeMap<TargetId, TargetSize>,
    /// Bundles' headers and padding, bitcode, and code for other vendors.
    pub containers: Bytes,
    /// The rest of the files that have GPU code.
    pub host: Bytes,
    /// Files with none.
    pub other_files: Bytes,
    /// Each file with GPU code, largest first.
    pub binaries: Vec<FileSize>,
    /// How the figures were reached, and what could be done.
    pub notes: Vec<String>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// Something's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bytes {
    /// In its file.
    pub stored_bytes: u64,
    /// Once compressed bundles are unpacked.
    pub unpacked_bytes: u64,
}

/// One target over the whole input. Dropping it saves its stored bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TargetSize {
    /// Its code objects.
    #[serde(flatten, deserialize_with = "crate::compact::flattened")]
    pub bytes: Bytes,
    /// Some of it shares a compressed stream, so its stored bytes are an estimate.
    pub is_estimate: bool,
    /// The GPUs that only it serves.
    pub gpus_lost: Vec<TargetId>,
    /// Their products.
    pub products_lost: Vec<String>,
    /// A generic target that could stand in for it.
    pub generic: Option<String>,
}

/// One file with GPU code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileSize {
    /// As in the inventory.
    pub path: String,
    /// All of it.
    pub total: Bytes,
    /// As for the whole input.
    pub targets: BTreeMap<TargetId, Bytes>,
    /// Likewise.
    pub containers: Bytes,
    /// Likewise.
    pub host: Bytes,
}

impl Bytes {
    fn plain(size: u64) -> Self {
        Self { stored_bytes: size, unpacked_bytes: size }
    }
}

impl AddAssign for Bytes {
    fn add_assign(&mut self, other: Self) {
        self.stored_bytes = self.stored_bytes.saturating_add(other.stored_bytes);
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(other.unpacked_bytes);
    }
}

/// The GPUs that a target's loss would cost are judged as `question` asks, or else over every current one.
pub fn size(inventory: &Inventory, question: &Question) -> Result<SizeReport, QuestionError> {
    let inventory = inventory.filtered(&question.include, &question.exclude)?;
    let (mut report, registry) = (account(&inventory), Registry::built_in());
    let reach = Reach::of(&inventory, &[&inventory], question)?;
    let before = reach.outcomes(None);
    // A file with thousands of made-up targets would be judged once for each.
    for (target, size) in report.targets.iter_mut().filter(|(target, _)| registry.named(target.processor()).is_some()) {
        size.gpus_lost = lost(&before, &reach.outcomes(Some(target)));
        let plain = size
            .gpus_lost
            .iter()
            .filter(|gpu| gpu.xnack != Some(true))
            .filter_map(|gpu| registry.named(gpu.processor()));
        size.products_lost = plain.flat_map(|processor| processor.products.clone()).collect();
        size.generic = registry.named(target.processor()).and_then(|processor| processor.generic.clone());
    }
    report.notes = notes(&report, &inventory);
    Ok(report)
}

/// The bytes alone, with no GPU judged.
pub fn account(inventory: &Inventory) -> SizeReport {
    let mut report = SizeReport { problems: inventory.problems().to_vec(), ..SizeReport::default() };
    inventory.other_files().iter().for_each(|file| report.other_files += Bytes::plain(file.size));
    report.total = report.other_files;
    for file in inventory.binaries().iter().map(FileSize::of) {
        for (target, bytes) in &file.targets {
            let size = report.targets.entry(target.clone()).or_default();
            size.bytes += *bytes;
            size.is_estimate |= bytes.stored_bytes != bytes.unpacked_bytes;
        }
        report.total += file.total;
        report.containers += file.containers;
        report.host += file.host;
        report.binaries.push(file);
    }
    report.binaries.order_by(|file| std::cmp::Reverse(file.total.stored_bytes));
    let (code, all) = (report.code(), report.total.stored_bytes);
    let unpacked = (code.unpacked_bytes != code.stored_bytes)
        .then(|| format!(", which unpacks to {}", bytes(code.unpacked_bytes)));
    report.message = match report.targets.len() {
        0 => format!("None of {} is AMD GPU machine code.", bytes(all)),
        targets => format!(
            "{} of {} is code for {}{}.",
            bytes(code.stored_bytes),
            bytes(all),
            count(targets, "target"),
            unpacked.unwrap_or_default()
        ),
    };
    report
}

impl SizeReport {
    /// All of its targets.
    pub fn code(&self) -> Bytes {
        let mut code = Bytes::default();
        self.targets.values().for_each(|target| code += target.bytes);
        code
    }

    /// A part's stored bytes, as a percentage of the whole.
    pub fn share(&self, part: Bytes) -> String {
        format!("{:.1}%", part.stored_bytes as f64 * 100.0 / self.total.stored_bytes.max(1) as f64)
    }

    /// What is not a target's code, each with a label.
    pub fn rest(&self) -> impl Iterator<Item = (&'static str, Bytes)> {
        let parts = [
            ("Headers, padding, bitcode", self.containers),
            ("Host code and data", self.host),
            ("Other files", self.other_files),
        ];
        parts.into_iter().filter(|(_, bytes)| bytes.stored_bytes > 0)
    }
}

impl TargetSize {
    /// What dropping it costs, in a few words.
    pub fn loss(&self) -> String {
        let with_xnack = self
            .gpus_lost
            .iter()
            .filter(|gpu| gpu.xnack == Some(true))
            .map(|gpu| format!("{} with XNACK on", gpu.processor()));
        let losses: Vec<String> = self.products_lost.iter().cloned().chain(with_xnack).collect();
        match (&losses[..], &self.gpus_lost[..]) {
            ([], []) => "no current GPU".to_owned(),
            ([], gpus) => crate::words::short_list(gpus, 4),
            _ => crate::words::short_list(losses, 4),
        }
    }
}

impl FileSize {
    fn of(binary: &Binary) -> Self {
        let mut file = Self { path: binary.path.clone(), ..Self::default() };
        let mut left = binary.size;
        for bundle in &binary.bundles {
            let stored = bundle.size.min(left);
            file.share_out(
                stored,
                bundle.compression.as_ref().map_or(stored, |packed| packed.unpacked_size),
                objects_of(bundle),
            );
            left -= stored;
        }
        let loose = || binary.code_objects.iter().map(|object| (&object.target, object.size));
        let sizes = loose().map(|(_, size)| size).chain(binary.modules.iter().map(|module| module.size));
        let unpacked = sizes.fold(0, u64::saturating_add);
        // These archives compress what they hold.
        let stored =
            if matches!(binary.kind, FileKind::Kpack | FileKind::Aotriton) { left } else { unpacked.min(left) };
        file.share_out(stored, unpacked.max(stored), loose().collect());
        let rest = if binary.kind.is_host_code() || binary.kind == FileKind::Data {
            &mut file.host
        } else {
            &mut file.containers
        };
        *rest += Bytes::plain(left - stored);
        file.total = file.containers;
        file.total += file.host;
        file.targets.values().for_each(|bytes| file.total += *bytes);
        file
    }

    /// Each object gets the share of `stored` that it has of `unpacked`. The container gets the rest.
    fn share_out(&mut self, stored: u64, unpacked: u64, objects: Vec<(&TargetId, u64)>) {
        let unpacked = unpacked.max(objects.iter().map(|(_, size)| *size).fold(0, u64::saturating_add));
        let mut rest = Bytes { stored_bytes: stored, unpacked_bytes: unpacked };
        for (target, size) in objects {
            let share = u128::from(stored) * u128::from(size) / u128::from(unpacked.max(1));
            let bytes = Bytes {
                stored_bytes: u64::try_from(share).unwrap_or(stored).min(rest.stored_bytes),
                unpacked_bytes: size,
            };
            *self.targets.entry(target.clone()).or_default() += bytes;
            rest = Bytes {
                stored_bytes: rest.stored_bytes - bytes.stored_bytes,
                unpacked_bytes: rest.unpacked_bytes.saturating_sub(size),
            };
        }
        self.containers += rest;
    }
}

/// Entries that share a payload are one code object.
fn objects_of(bundle: &Bundle) -> Vec<(&TargetId, u64)> {
    let mut seen = HashSet::new();
    bundle
        .code_objects()
        .filter(|object| seen.insert(object.offset))
        .map(|object| (&object.target, object.size))
        .collect()
}

fn notes(report: &SizeReport, inventory: &Inventory) -> Vec<String> {
    let generics: Vec<&String> = report.targets.values().filter_map(|target| target.generic.as_ref()).collect();
    let could_merge = generics.iter().collect::<HashSet<_>>().len() < generics.len();
    let has_plain_bundles =
        inventory.binaries().iter().flat_map(|binary| &binary.bundles).any(|bundle| bundle.compression.is_none());
    let largest = report.binaries.first().map_or(0, |file| file.total.stored_bytes - file.host.stored_bytes);
    let notes = [
        (
            report.targets.values().any(|target| target.is_estimate),
            "Targets that share a compressed stream are given its bytes in proportion to their unpacked sizes. Similar code compresses together, so dropping one may save less.",
        ),
        (
            report.binaries.iter().any(|file| file.path.contains('!')),
            "These are the sizes as installed. The package around them may compress them again.",
        ),
        (
            largest > LINKABLE_BYTES / 2,
            "One file has over 1 GiB of GPU code. At 2 GiB its link fails, with an R_X86_64_PC32 relocation out of range.",
        ),
        (has_plain_bundles, "Its bundles would shrink with `--offload-compress`, which HIP reads from ROCm 6.2 on."),
        (could_merge, super::plan::PRICE_OF_GENERICS),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
}
