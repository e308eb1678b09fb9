//! Bundles, read and written here with no code of gfxfit's.

use std::fs;

use super::Desk;
use crate::support::fixture;

/// Each label with its payload.
pub(super) type Entries = Vec<(String, Vec<u8>)>;

pub(super) fn number(bytes: &[u8], at: usize) -> usize {
    usize::from_le_bytes(bytes[at..at + 8].try_into().unwrap())
}

/// The real zstd unpacks a compressed one, and md5sum checks it.
pub(super) fn entries_of(bundle: &[u8]) -> Entries {
    if bundle.starts_with(b"CCOB") {
        let (desk, start) = (Desk::new(), if bundle[4] == 2 { 24 } else { 32 });
        fs::write(desk.at("plain.zst"), &bundle[start..]).unwrap();
        let hash: String = bundle[start - 8..start].iter().map(|byte| format!("{byte:02x}")).collect();
        assert!(desk.sh("zstd -qd plain.zst; md5sum plain").starts_with(&hash));
        return entries_of(&desk.read("plain"));
    }
    assert!(bundle.starts_with(b"__CLANG_OFFLOAD_BUNDLE__"));
    let (mut entries, mut at) = (Vec::new(), 32);
    for _ in 0..number(bundle, 24) {
        let [offset, size, length] = [0, 8, 16].map(|field| number(bundle, at + field));
        let label = String::from_utf8(bundle[at + 24..][..length].to_vec()).unwrap();
        entries.push((label, bundle[offset..offset + size].to_vec()));
        at += 24 + length;
    }
    entries
}

/// The bundles that stand_in.c has printed.
pub(super) fn each_registered(mut printed: &[u8]) -> Vec<Entries> {
    let mut bundles = Vec::new();
    while !printed.is_empty() {
        let bundle;
        (bundle, printed) = printed[8..].split_at(number(printed, 0));
        bundles.push(entries_of(bundle));
    }
    bundles
}

pub(super) fn bundle_of(entries: &Entries) -> Vec<u8> {
    let (mut table, mut bundle) = ([&b"__CLANG_OFFLOAD_BUNDLE__"[..], &entries.len().to_le_bytes()].concat(), vec![0]);
    for (label, payload) in entries {
        bundle.resize(bundle.len().next_multiple_of(4096), 0);
        table.extend([bundle.len(), payload.len(), label.len()].map(usize::to_le_bytes).as_flattened());
        table.extend(label.as_bytes());
        bundle.extend(payload);
    }
    bundle[..table.len()].copy_from_slice(&table);
    bundle
}

/// The host's entry, and code for gfx90a, gfx942, gfx1030, gfx1100 and gfx1201.
pub(super) fn launchable() -> Entries {
    entries_of(&fs::read(fixture("launch-v5.bundle")).unwrap())
}

pub(super) fn only(entries: &Entries, gpus: &[&str]) -> Entries {
    let is_kept = |label: &str| label.starts_with("host") || gpus.iter().any(|gpu| label.ends_with(gpu));
    entries.iter().filter(|(label, _)| is_kept(label)).cloned().collect()
}

/// With the gfx1030 code once more, as the compiler marks code for gfx1031.
pub(super) fn with_gfx1031(entries: &Entries) -> Entries {
    let table = fs::read_to_string(fixture("compiler.tsv")).unwrap();
    let flags = table.lines().find_map(|row| row.strip_prefix("gfx1031\t")).unwrap();
    let (label, mut payload) = entries.iter().find(|(label, _)| label.ends_with("gfx1030")).unwrap().clone();
    payload[48] = u8::from_str_radix(&flags[6..8], 16).unwrap();
    let name = payload.windows(8).position(|it| it == b"-gfx1030").unwrap();
    payload[name + 7] = b'1';
    [entries.clone(), vec![(label.replace("gfx1030", "gfx1031"), payload)]].concat()
}
