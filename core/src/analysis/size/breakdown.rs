//! Every byte of an input, given to a target or to something else.

use std::collections::{BTreeMap, HashSet};
use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};
use words::{bytes, file_name};

use super::streams::{Marks, Streams};
use crate::analysis::library::target_in_path;
use crate::inventory::{Binary, Bundle, FileKind, Inventory, OtherFile};
use crate::registry::TargetId;

/// Something's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bytes {
    /// In its file.
    pub stored_bytes: u64,
    /// Once compressed bundles are unpacked.
    pub unpacked_bytes: u64,
}

/// Stored bytes that depend on how code compresses. The two are equal where nothing does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ByteRange {
    /// At the least.
    pub least_bytes: u64,
    /// At the most.
    pub most_bytes: u64,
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

/// A whole input.
#[derive(Default)]
pub(crate) struct Account {
    pub(crate) files: Vec<FileSize>,
    pub(crate) targets: BTreeMap<TargetId, Cost>,
    /// For each processor, what a build for it alone would keep.
    pub(crate) processors: BTreeMap<String, ByteRange>,
    pub(crate) other_files: Bytes,
}

/// What one target takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub(crate) bytes: Bytes,
    /// The part of `bytes` that is in files with no code.
    pub(crate) data_bytes: u64,
    /// Without it, the code that comes after it in a stream has less to lean on, and grows.
    pub(crate) saved_if_dropped: ByteRange,
    /// Without the code before it in a stream, it grows itself.
    kept_if_alone: ByteRange,
}

impl Account {
    pub(crate) fn of(inventory: &Inventory, streams: &Streams) -> Self {
        let mut account = Self::default();
        for binary in inventory.binaries() {
            let (file, costs) = Ledger::of(binary, streams).close(binary);
            account.add_code(&costs);
            account.files.push(file);
        }
        inventory.other_files().iter().for_each(|file| account.add_other(file));
        account
    }

    fn add_code(&mut self, costs: &BTreeMap<TargetId, Cost>) {
        let mut by_processor = BTreeMap::<&str, (ByteRange, u64)>::new();
        for (target, cost) in costs {
            *self.targets.entry(target.clone()).or_default() += *cost;
            let (sum, variants) = by_processor.entry(target.processor()).or_default();
            *sum += cost.kept_if_alone;
            *variants += 1;
        }
        // In one file, code for either XNACK mode takes the place of the code for each.
        for (processor, (sum, variants)) in by_processor {
            *self.processors.entry(processor.to_owned()).or_default() += sum.divided_by(variants);
        }
    }

    /// A file that is named for a target, as Tensile's catalogues are, comes and goes with it.
    fn add_other(&mut self, file: &OtherFile) {
        let name = Some(file_name(&file.path)).filter(|name| name.contains("gfx"));
        let processor = name.and_then(|name| Some(target_in_path().captures(name)?.get(1)?.as_str()));
        let owners = self.targets.iter_mut().filter(|(target, _)| Some(target.processor()) == processor);
        match owners.min_by_key(|(target, _)| (target.xnack, target.sramecc)) {
            Some((target, cost)) => {
                *cost += Cost { data_bytes: file.size, ..Cost::exact(Bytes::plain(file.size)) };
                *self.processors.entry(target.processor.clone()).or_default() += ByteRange::exact(file.size);
            }
            None => self.other_files += Bytes::plain(file.size),
        }
    }
}

/// One file while its bytes are shared out.
#[derive(Default)]
struct Ledger {
    targets: BTreeMap<TargetId, Cost>,
    containers: Bytes,
    /// Stored bytes that nothing has yet been given.
    left: u64,
}

/// A code object's target, and where it lies once unpacked.
type Placed<'a> = (&'a TargetId, Range<u64>);

impl Ledger {
    fn of(binary: &Binary, streams: &Streams) -> Self {
        let mut ledger = Self { left: binary.size, ..Self::default() };
        for bundle in &binary.bundles {
            let stored_bytes = bundle.size.min(ledger.left);
            let unpacked_bytes = bundle.compression.as_ref().map_or(stored_bytes, |packed| packed.unpacked_size);
            ledger.share_out(Bytes { stored_bytes, unpacked_bytes }, streams.of(binary, bundle), &objects_of(bundle));
        }

        let (mut loose, mut end) = (Vec::new(), 0_u64);
        for object in &binary.code_objects {
            loose.push((&object.target, end..end.saturating_add(object.size)));
            end = end.saturating_add(object.size);
        }
        let unpacked = binary.modules.iter().map(|module| module.size).fold(end, u64::saturating_add);
        // These archives compress what they hold.
        let is_archive = matches!(binary.kind, FileKind::Kpack | FileKind::Aotriton);
        let stored_bytes = if is_archive { ledger.left } else { unpacked.min(ledger.left) };
        ledger.share_out(Bytes { stored_bytes, unpacked_bytes: unpacked.max(stored_bytes) }, None, &loose);
        ledger
    }

    /// The container gets what the objects do not.
    fn share_out(&mut self, whole: Bytes, measured: Option<Marks>, objects: &[Placed<'_>]) {
        let unpacked_bytes = objects.iter().map(|(_, stretch)| stretch.end).fold(whole.unpacked_bytes, u64::max);
        let marks = measured.unwrap_or_else(|| Marks::even(whole.stored_bytes, unpacked_bytes));
        let is_shared =
            whole.stored_bytes != unpacked_bytes && objects.iter().any(|(target, _)| *target != objects[0].0);
        // The first of a stream has nothing to lean on, so it shows how code compresses alone.
        let first = objects.iter().map(|(_, stretch)| stretch).min_by_key(|stretch| stretch.start);
        let alone = first.map(|first| Marks::even(marks.most(first), first.end - first.start));

        let mut rest = Bytes { unpacked_bytes, ..whole };
        for (target, stretch) in objects {
            let size = stretch.end - stretch.start;
            let bytes = Bytes { stored_bytes: marks.share(stretch).min(rest.stored_bytes), unpacked_bytes: size };
            let mut cost = Cost::exact(bytes);
            if let Some(alone) = alone.as_ref().filter(|_| is_shared) {
                let most = marks.most(stretch);
                cost.saved_if_dropped = ByteRange { least_bytes: 0, most_bytes: most };
                cost.kept_if_alone.most_bytes = alone.scaled(size).min(whole.stored_bytes).max(most);
            }
            *self.targets.entry((*target).clone()).or_default() += cost;
            rest.stored_bytes -= bytes.stored_bytes;
            rest.unpacked_bytes = rest.unpacked_bytes.saturating_sub(size);
        }
        self.containers += rest;
        self.left -= whole.stored_bytes;
    }

    fn close(self, binary: &Binary) -> (FileSize, BTreeMap<TargetId, Cost>) {
        let targets = self.targets.iter().map(|(target, cost)| (target.clone(), cost.bytes)).collect();
        let mut file =
            FileSize { path: binary.path.clone(), targets, containers: self.containers, ..FileSize::default() };
        let is_host = binary.kind.is_host_code() || binary.kind == FileKind::Data;
        *(if is_host { &mut file.host } else { &mut file.containers }) += Bytes::plain(self.left);
        file.total = file.containers;
        file.total += file.host;
        file.targets.values().for_each(|bytes| file.total += *bytes);
        (file, self.targets)
    }
}

/// A target takes its whole entry with it. Entries that share a payload are one code object.
fn objects_of(bundle: &Bundle) -> Vec<Placed<'_>> {
    let mut seen = HashSet::new();
    let filled = bundle.entries.iter().filter_map(|entry| Some((entry, entry.code_object()?)));
    let distinct = filled.filter(|(entry, _)| seen.insert(entry.offset));
    distinct.map(|(entry, object)| (&object.target, entry.offset..entry.offset.saturating_add(entry.size))).collect()
}

impl Bytes {
    fn plain(size: u64) -> Self {
        Self { stored_bytes: size, unpacked_bytes: size }
    }
}

impl ByteRange {
    fn exact(size: u64) -> Self {
        Self { least_bytes: size, most_bytes: size }
    }

    pub(crate) fn divided_by(self, parts: u64) -> Self {
        Self { least_bytes: self.least_bytes / parts, most_bytes: self.most_bytes / parts }
    }

    /// `1.09 MB`, `up to 61.0 kB` or `2.10 MB to 3.50 MB`.
    pub fn in_words(self) -> String {
        match [self.least_bytes, self.most_bytes].map(bytes) {
            [least, most] if least == most => most,
            [_, most] if self.least_bytes == 0 => format!("up to {most}"),
            [least, most] => format!("{least} to {most}"),
        }
    }
}

impl Cost {
    fn exact(bytes: Bytes) -> Self {
        let stored = ByteRange::exact(bytes.stored_bytes);
        Self { bytes, data_bytes: 0, saved_if_dropped: stored, kept_if_alone: stored }
    }
}

impl AddAssign for Bytes {
    fn add_assign(&mut self, other: Self) {
        self.stored_bytes = self.stored_bytes.saturating_add(other.stored_bytes);
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(other.unpacked_bytes);
    }
}

impl AddAssign for ByteRange {
    fn add_assign(&mut self, other: Self) {
        self.least_bytes = self.least_bytes.saturating_add(other.least_bytes);
        self.most_bytes = self.most_bytes.saturating_add(other.most_bytes);
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.data_bytes = self.data_bytes.saturating_add(other.data_bytes);
        self.saved_if_dropped += other.saved_if_dropped;
        self.kept_if_alone += other.kept_if_alone;
    }
}
