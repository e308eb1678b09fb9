//! The self-test's code objects, and bundles of them as clang would write them.

use std::sync::{LazyLock, mpsc};

use gfxfit_core::{Extract, Extraction, Question, Reader, plan_extraction};
use md5::{Digest, Md5};
use structured_zstd::encoding::{CompressionLevel, compress_slice_to_vec};

/// Made by `selftest/generate`.
const PACKED: &[u8] = include_bytes!("../../selftest/kernels.zst");
const ALIGNMENT: usize = 4096;
const HOST_ENTRY: &str = "host-x86_64-unknown-linux-gnu-";

pub(super) struct SelftestObject {
    pub(super) target: String,
    pub(super) bytes: Vec<u8>,
}

impl SelftestObject {
    /// The mach value, which is what its kernel writes.
    pub(super) fn tag(&self) -> u8 {
        self.bytes[48]
    }
}

pub(super) static OBJECTS: LazyLock<Vec<SelftestObject>> = LazyLock::new(|| {
    let (reader, (sender, objects)) = (Reader::new(), mpsc::channel());
    let plan = plan_extraction(&reader.read("kernels", &PACKED), &Question::default()).unwrap_or_default();
    let receive = |extract: &Extract, bytes: &[u8]| {
        _ = sender.send(SelftestObject { target: extract.target.processor().to_owned(), bytes: bytes.to_vec() });
    };
    reader.extract("kernels", &PACKED, &Extraction::new(&plan, &receive));
    objects.try_iter().collect()
});

pub(super) fn object(target: &str) -> Option<&'static SelftestObject> {
    OBJECTS.iter().find(|object| object.target == target)
}

pub(super) fn plain(objects: &[&SelftestObject]) -> Vec<u8> {
    let entries =
        objects.iter().map(|object| (format!("hipv4-amdgcn-amd-amdhsa--{}", object.target), &object.bytes[..]));
    let entries: Vec<(String, &[u8])> = [(HOST_ENTRY.to_owned(), &[][..])].into_iter().chain(entries).collect();
    let mut table = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    let mut bundle = vec![0; table.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>()];
    for (id, bytes) in entries {
        bundle.resize(bundle.len().next_multiple_of(ALIGNMENT), 0);
        table.extend([bundle.len(), bytes.len(), id.len()].into_iter().flat_map(|field| (field as u64).to_le_bytes()));
        table.extend(id.as_bytes());
        bundle.extend(bytes);
    }
    bundle[..table.len()].copy_from_slice(&table);
    bundle
}

/// Version 2 in zstd, which every release that knows compression reads.
pub(super) fn compressed(plain: &[u8]) -> Vec<u8> {
    let stream = compress_slice_to_vec(plain, CompressionLevel::Fastest);
    let sizes = [24 + stream.len(), plain.len()].map(|size| u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes());
    [&b"CCOB\x02\0\x01\0"[..], sizes.as_flattened(), &Md5::digest(plain)[..8], &stream].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_that_the_compiler_knows_has_a_kernel() {
        let table = include_str!("../../../tests/fixtures/compiler.tsv");
        let rows = table.lines().filter_map(|row| row.split_once('\t')).filter(|(name, _)| name.starts_with("gfx"));
        let current = rows.filter(|(name, _)| !name.contains(':') && !["gfx940", "gfx941"].contains(name));
        let tags: Vec<_> = current
            .map(|(name, rest)| (object(name).map(SelftestObject::tag), u8::from_str_radix(&rest[6..8], 16).ok()))
            .collect();
        assert_eq!(tags.len(), OBJECTS.len());
        assert!(tags.len() > 55 && tags.iter().all(|(ours, compilers)| ours == compilers), "{tags:?}");
    }
}
