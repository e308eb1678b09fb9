//! Every byte of an input, given to a target or to something else.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::ops::{AddAssign, Range};

use serde::{Deserialize, Serialize};
use words::bytes;

use super::streams::{StreamMap, StreamMaps};
use crate::analysis::library::target_in_path;
use crate::file_path::FilePath;
use crate::inventory::{Binary, Bundle, FileKind, Inventory, OtherFile};
use crate::registry::TargetId;

/// A size, as stored and once unpacked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Bytes {
    /// In its file.
    pub stored_bytes: u64,
    /// Once compressed bundles are unpacked.
    pub unpacked_bytes: u64,
}

/// Stored bytes that depend on how code compresses. The two are equal where nothing does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ByteRange {
    /// At the least.
    pub least_bytes: u64,
    /// At the most.
    pub most_bytes: u64,
}

/// One file with GPU code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileSize {
    /// Its path, as in the inventory.
    pub path: FilePath,
    /// All of it.
    pub total: Bytes,
    /// Its code, by the target ID in each code object's header.
    pub targets: BTreeMap<TargetId, Bytes>,
    /// Its bundles' headers and padding, bitcode, and code for other vendors.
    pub containers: Bytes,
    /// The rest of it.
    pub host: Bytes,
}

/// A whole input.
#[derive(Default)]
pub(crate) struct Breakdown {
    pub(crate) files: Vec<FileSize>,
    pub(crate) targets: BTreeMap<TargetId, TargetCost>,
    /// For each processor, what a build for it alone would keep.
    pub(crate) processors: BTreeMap<String, ByteRange>,
    pub(crate) other_files: Bytes,
}

/// What one target takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct TargetCost {
    pub(crate) bytes: Bytes,
    /// The part of `bytes` that is in files with no code.
    pub(crate) data_bytes: u64,
    /// Without it, the code that comes after it in a stream has less to refer back to, and grows.
    pub(crate) saved_if_dropped: ByteRange,
    /// Without the code before it in a stream, it grows itself.
    kept_if_alone: ByteRange,
}

impl Breakdown {
    pub(crate) fn of(inventory: &Inventory, streams: &StreamMaps) -> Self {
        let mut breakdown = Self::default();
        for binary in inventory.binaries() {
            let (file, costs) = FileBreakdown::of(binary, streams).finish(binary);
            breakdown.add_code(&costs);
            breakdown.files.push(file);
        }
        inventory.other_files().iter().for_each(|file| breakdown.add_other(file));
        breakdown
    }

    fn add_code(&mut self, costs: &BTreeMap<TargetId, TargetCost>) {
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
        let name = Some(file.path.file_name()).filter(|name| name.contains("gfx"));
        let processor = name.and_then(|name| Some(target_in_path().captures(name)?.get(1)?.as_str()));
        let owners = self.targets.iter_mut().filter(|(target, _)| Some(target.processor()) == processor);
        match owners.min_by_key(|(target, _)| (target.xnack, target.sramecc)) {
            Some((target, cost)) => {
                *cost += TargetCost { data_bytes: file.size, ..TargetCost::exact(Bytes::plain(file.size)) };
                *self.processors.entry(target.processor.clone()).or_default() += ByteRange::exact(file.size);
            }
            None => self.other_files += Bytes::plain(file.size),
        }
    }
}

/// One file while its bytes are divided among its targets.
#[derive(Default)]
struct FileBreakdown {
    targets: BTreeMap<TargetId, TargetCost>,
    containers: Bytes,
    /// Stored bytes that nothing has yet been given.
    left: u64,
}

/// A code object's target, and where it lies once unpacked.
type PlacedObject<'a> = (&'a TargetId, Range<u64>);

impl FileBreakdown {
    fn of(binary: &Binary, streams: &StreamMaps) -> Self {
        let mut file = Self { left: binary.size, ..Self::default() };
        for bundle in &binary.bundles {
            let stored_bytes = bundle.size.min(file.left);
            let unpacked_bytes = bundle.compression.as_ref().map_or(stored_bytes, |packed| packed.unpacked_size);
            file.divide(Bytes { stored_bytes, unpacked_bytes }, streams.of(binary, bundle), &objects_of(bundle));
        }

        let (mut loose, mut end) = (Vec::new(), 0_u64);
        for object in &binary.code_objects {
            loose.push((&object.target, end..end.saturating_add(object.size)));
            end = end.saturating_add(object.size);
        }
        let unpacked = binary.modules.iter().map(|module| module.size).fold(end, u64::saturating_add);
        // These archives compress what they hold.
        let is_archive = matches!(binary.kind, FileKind::Kpack | FileKind::Aotriton);
        let stored_bytes = if is_archive { file.left } else { unpacked.min(file.left) };
        file.divide(Bytes { stored_bytes, unpacked_bytes: unpacked.max(stored_bytes) }, None, &loose);
        file
    }

    /// The container gets what the objects do not.
    fn divide(&mut self, whole: Bytes, measured: Option<&StreamMap>, objects: &[PlacedObject<'_>]) {
        let unpacked_bytes = objects.iter().map(|(_, range)| range.end).fold(whole.unpacked_bytes, u64::max);
        let even = StreamMap::even(whole.stored_bytes, unpacked_bytes);
        let map = measured.unwrap_or(&even);
        let is_shared =
            whole.stored_bytes != unpacked_bytes && objects.iter().any(|(target, _)| *target != objects[0].0);
        // The first of a stream has nothing to refer back to, so it shows how code compresses alone.
        let first = objects.iter().map(|(_, range)| range).min_by_key(|range| range.start);
        let alone = first.map(|first| StreamMap::even(map.most(first), first.end - first.start));

        let mut rest = Bytes { unpacked_bytes, ..whole };
        for (target, range) in objects {
            let size = range.end - range.start;
            let bytes = Bytes { stored_bytes: map.share(range).min(rest.stored_bytes), unpacked_bytes: size };
            let mut cost = TargetCost::exact(bytes);
            if let Some(alone) = alone.as_ref().filter(|_| is_shared) {
                let most = map.most(range);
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

    fn finish(self, binary: &Binary) -> (FileSize, BTreeMap<TargetId, TargetCost>) {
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
fn objects_of(bundle: &Bundle) -> Vec<PlacedObject<'_>> {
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
}

/// `1.09 MB`, `up to 61.0 kB` or `2.10 MB to 3.50 MB`.
impl fmt::Display for ByteRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match [self.least_bytes, self.most_bytes].map(bytes) {
            [least, most] if least == most => f.write_str(&most),
            [_, most] if self.least_bytes == 0 => write!(f, "up to {most}"),
            [least, most] => write!(f, "{least} to {most}"),
        }
    }
}

impl TargetCost {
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

impl AddAssign for TargetCost {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.data_bytes = self.data_bytes.saturating_add(other.data_bytes);
        self.saved_if_dropped += other.saved_if_dropped;
        self.kept_if_alone += other.kept_if_alone;
    }
}
