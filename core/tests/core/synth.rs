//! Builds files from their descriptions. It shares no code or layouts with the parsers, so one mistake cannot hide in both.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{fixture, table};

pub(crate) const ZLIB: u16 = 0;
pub(crate) const ZSTD: u16 = 1;

/// A compiled object with its header rewritten for `TARGET` or `TARGET/vN`, using the flags that clang gives.
pub(crate) fn object(name: &str) -> Vec<u8> {
    // The table's compiler does not know it. Its mach value is from LLVM's source.
    if name == "gfx1250-strict" {
        return patched(&object("gfx1250"), 48, &[0xeb]);
    }
    let generic = name.contains("generic");
    let (target, version) = name
        .split_once("/v")
        .map_or((name, if generic { 6 } else { 4 }), |(target, version)| (target, version.parse().unwrap()));
    let rows = table(&fixture("compiler.tsv"));
    let flags = |name: &str| {
        u32::from_str_radix(&rows.iter().find(|row| row["target"] == name).unwrap()["e_flags"], 16).unwrap()
    };
    let mut parts = target.split(':');
    let processor = parts.next().unwrap();
    let flags =
        parts.fold(flags(processor), |all, feature| all ^ flags(processor) ^ flags(&format!("{processor}:{feature}")));
    patched(&patched(&fixture("gfx1030.hsaco"), 8, &[version - 2]), 48, &flags.to_le_bytes())
}

pub(crate) fn patched(bytes: &[u8], at: usize, with: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at..at + with.len()].copy_from_slice(with);
    bytes
}

/// A plain bundle of these objects, separated by spaces, labelled as clang would.
pub(crate) fn bundle(names: &str) -> Vec<u8> {
    let entry = |name: &str| (format!("hipv4-amdgcn-amd-amdhsa--{}", name.split('/').next().unwrap()), object(name));
    labelled(&names.split(' ').map(entry).collect::<Vec<_>>())
}

pub(crate) fn labelled(entries: &[(impl AsRef<str>, Vec<u8>)]) -> Vec<u8> {
    let host = [("host-x86_64-unknown-linux-gnu-", &[][..])];
    let entries: Vec<_> = host.into_iter().chain(entries.iter().map(|(id, bytes)| (id.as_ref(), &bytes[..]))).collect();
    let start = (32 + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>()).next_multiple_of(256);
    let (mut file, mut payloads) =
        ([&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat(), Vec::new());
    for (id, bytes) in entries {
        payloads.resize(payloads.len().next_multiple_of(256), 0);
        file.extend(
            [start + payloads.len(), bytes.len(), id.len()].into_iter().flat_map(|field| (field as u64).to_le_bytes()),
        );
        file.extend(id.as_bytes());
        payloads.extend(bytes);
    }
    file.resize(start, 0);
    [file, payloads].concat()
}

/// Compressed by zlib-rs or by libzstd, which is not the decoder under test.
pub(crate) fn compressed(plain: &[u8], version: u16, method: u16) -> Vec<u8> {
    let stream = if method == ZSTD {
        zstd::bulk::compress(plain, 3).unwrap()
    } else {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    };
    compressed_header(version, method, plain.len() as u64, &stream)
}

pub(crate) fn compressed_header(version: u16, method: u16, plain_size: u64, stream: &[u8]) -> Vec<u8> {
    let narrow = |size: u64| size.to_le_bytes()[..4].to_vec();
    let sizes = match version {
        1 => narrow(plain_size),
        2 => [narrow(24 + stream.len() as u64), narrow(plain_size)].concat(),
        _ => [(32 + stream.len() as u64).to_le_bytes(), plain_size.to_le_bytes()].concat(),
    };
    [&b"CCOB"[..], &version.to_le_bytes(), &method.to_le_bytes(), &sizes, &[0; 8], stream].concat()
}

/// An x86-64 shared library with one translation unit's bundle after another.
pub(crate) fn library(bundles: &[Vec<u8>]) -> Vec<u8> {
    host_elf(3, &[(".text", b"\x90\xc3"), (".hip_fatbin", &fat_binary(bundles)), (".data", b"data")])
}

fn fat_binary(bundles: &[Vec<u8>]) -> Vec<u8> {
    let mut section = Vec::new();
    for bundle in bundles {
        section.resize(section.len().next_multiple_of(512), 0);
        section.extend(bundle);
    }
    section
}

/// The same, linked with these libraries, which are separated by spaces.
pub(crate) fn linking(needs: &str, bundles: &[Vec<u8>]) -> Vec<u8> {
    let bytes = |fields: &[u64]| fields.iter().copied().flat_map(u64::to_le_bytes).collect::<Vec<_>>();
    let (table, table_bytes) = (512, 16 * (needs.split_whitespace().count() as u64 + 4));
    let (mut entries, mut names) = (vec![5, table + table_bytes, 6, table, 4, table], "\0".to_owned());
    for need in needs.split_whitespace() {
        entries.extend([1, names.len() as u64]);
        names += &format!("{need}\0");
    }
    let dynamic = [bytes(&entries), vec![0; 16], names.into_bytes()].concat();
    let (code, end) = (fat_binary(bundles), table + dynamic.len() as u64);
    let sections = [(".dynamic", &dynamic[..]), (if code.is_empty() { ".data" } else { ".hip_fatbin" }, &code)];
    let file = patched(&host_elf(3, &sections), 96, &bytes(&[end, end]));
    patched(&file, 128, &bytes(&[table, table, table, table_bytes, table_bytes]))
}

/// A Tensile catalogue with a kernel for each of `are_sources`. Each row has a processor, or is the fallback, and its parts.
pub(crate) fn catalogue(are_sources: &[bool], rows: &[(Option<&str>, Vec<&str>)]) -> Vec<u8> {
    let solution = |is_source: &bool| json!({ "name": "Cijk", "sizeMapping": { "sourceKernel": is_source } });
    let placeholder = |part: &&str| json!({ "predicate": { "type": "TruePred" }, "library": { "type": "Placeholder", "value": part } });
    let row = |(processor, parts): &(Option<&str>, Vec<&str>)| {
        let predicate = match processor {
            Some(name) => json!({ "type": "AMDGPU", "value": { "type": "Processor", "value": name } }),
            None => json!({ "type": "TruePred" }),
        };
        json!({ "predicate": predicate, "library": { "type": "Problem", "rows": Value::from_iter(parts.iter().map(placeholder)) } })
    };
    let library = json!({ "type": "Hardware", "rows": Value::from_iter(rows.iter().map(row)) });
    rmp_serde::to_vec(&json!({ "solutions": Value::from_iter(are_sources.iter().map(solution)), "library": library }))
        .unwrap()
}

/// `kind` is 1 for an object file and 3 for a library.
pub(crate) fn host_elf(kind: u8, sections: &[(&str, &[u8])]) -> Vec<u8> {
    let names: String =
        sections.iter().map(|(name, _)| format!("\0{name}")).chain(["\0.shstrtab\0".to_owned()]).collect();
    let (mut file, mut headers, mut name_at) = (vec![0; 64], vec![0; 64], 1_u64);
    for (name, bytes) in sections.iter().copied().chain([(".shstrtab", names.as_bytes())]) {
        file.resize(file.len().next_multiple_of(512), 0);
        let section_type = if name == ".shstrtab" { 3_u64 } else { 1 };
        let fields = [name_at | section_type << 32, 2, 0, file.len() as u64, bytes.len() as u64, 0, 512, 0];
        headers.extend(fields.into_iter().flat_map(u64::to_le_bytes));
        file.extend(bytes);
        name_at += name.len() as u64 + 1;
    }
    let count = u8::try_from(sections.len()).unwrap() + 2;
    let file = patched(&file, 0, &[0x7f, b'E', b'L', b'F', 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, kind, 0, 62, 0, 1]);
    let file = patched(&file, 40, &(file.len() as u64).to_le_bytes());
    let file = [patched(&file, 52, &[64, 0, 56, 0, 0, 0, 64, 0, count, 0, count - 1]), headers].concat();
    if kind == 3 { loadable(&file) } else { file }
}

/// Adds the least that ld.so asks of a library, in the room before the first section.
fn loadable(file: &[u8]) -> Vec<u8> {
    let bytes = |fields: &[u64]| fields.iter().copied().flat_map(u64::to_le_bytes).collect::<Vec<_>>();
    let (read_write, table, strings) = (6 << 32, 256, 400);
    let load = [1 | read_write, 0, 0, 0, 512, 512, 4096];
    let dynamic = [2 | read_write, table, table, table, 64, 64, 8];
    let stack = [0x6474_e551 | read_write, 0, 0, 0, 0, 0, 16];
    let file = patched(file, 64, &bytes(&[load, dynamic, stack].concat()));
    // DT_STRTAB, DT_SYMTAB and DT_HASH.
    let file = patched(&file, 256, &bytes(&[5, strings, 6, strings, 4, strings]));
    patched(&patched(&file, 32, &[64]), 56, &[3])
}

pub(crate) fn position(bytes: &[u8], needle: &[u8], nth: usize) -> usize {
    bytes.windows(needle.len()).enumerate().filter(|(_, window)| *window == needle).nth(nth).unwrap().0
}

pub(crate) fn tar(members: &[(impl AsRef<str>, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, path.as_ref(), &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}
