//! What refusing a hostile file costs, with the address space capped at 1 GB.

use std::fs;
use std::process::Command;

use crate::commands::measure;
use crate::support::fixture;

const CAPPED: &[&str] =
    &["sh", "-c", r#"ulimit -v 976562; exec "$0" check --gpu=gfx1030 --json "$1""#, env!("CARGO_BIN_EXE_gfxfit")];
const PIECE: usize = 32 << 20;

pub(crate) fn table() {
    let (zeros, object) = (vec![0; PIECE], fs::read(fixture("gfx1030.hsaco")).unwrap());
    let bomb = |program: &str, unit: &[u8]| packed(program, &unit.repeat(PIECE / unit.len())).repeat(200);
    let mut overlapping = bundle(&[(1 << 20, 30 << 20); 4096]);
    overlapping.resize(1 << 20, 0);
    let cases = [
        ("6.7 GB of zeros in gzip", bomb("gzip", &zeros)),
        ("the same in bzip2", bomb("bzip2", &zeros)),
        ("in xz", bomb("xz", &zeros)),
        ("in zstd", bomb("zstd", &zeros)),
        ("in gzip inside gzip", packed("gzip", &bomb("gzip", &zeros))),
        ("repeating text in bzip2, inside zstd", bomb("zstd", &packed("bzip2", &object[..200].repeat(4000)))),
        ("160 million bzip2 streams of one byte", bomb("zstd", &packed("bzip2", b"a"))),
        ("100 million xz streams of one byte", bomb("zstd", &packed("xz", b"a"))),
        ("1,300 million magics", bomb("zstd", b"\0CCOB")),
        ("gzip, 100 deep", (0..100).fold(object.clone(), |inner, _| packed("gzip", &inner))),
        ("13 million empty members", bomb("zstd", &tar_header())),
        ("2 million code objects", bomb("zstd", &object)),
        ("50 million bundles", bomb("zstd", &[bundle(&[(96, 4)]), vec![1; 40]].concat())),
        ("4,096 entries on the same bytes", packed("zstd", &[overlapping, object.repeat(10_000)].concat()).repeat(200)),
        (
            "4,096 overlapping entries",
            [bundle(&Vec::from_iter((0..4096).map(|at| (1 << 20 | at, 1 << 20)))), zeros.clone()].concat(),
        ),
        ("a bundle that claims 2⁶⁴ entries", [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &[0xff; 8], &zeros].concat()),
    ];

    println!("| `check` of | Size | Refused as | Time | Memory |\n| --- | --- | --- | --- | --- |");
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in cases {
        let path = folder.path().join("input");
        fs::write(&path, &bytes).unwrap();
        let (cost, output) = measure(CAPPED, &path, std::process::Stdio::piped());
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let kind = report["problems"].as_array().and_then(|problems| problems.last()?["kind"].as_str());
        let kind = kind.map_or_else(|| format!("NOT REFUSED: {}", output.status), |kind| format!("`{kind}`"));
        let size = words::bytes(bytes.len() as u64);
        println!("| {name} | {size} | {kind} | {:.1} s | {:.0} MB |", cost.seconds, cost.megabytes);
    }
}

/// Each of these programs' streams may follow another.
fn packed(program: &str, bytes: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Command::new(program).arg("-c").stdin(file.reopen().unwrap()).output().unwrap().stdout
}

fn tar_header() -> Vec<u8> {
    let script = "cd $(mktemp -d) && touch empty && tar -c empty | head -c 512 && rm -r $PWD";
    Command::new("sh").args(["-c", script]).output().unwrap().stdout
}

/// The table of a bundle whose entries have these offsets and sizes.
fn bundle(entries: &[(u64, u64)]) -> Vec<u8> {
    let id = b"hipv4-amdgcn-amd-amdhsa--gfx1030";
    let row = |&(offset, size): &(u64, u64)| {
        [[offset, size, id.len() as u64].map(u64::to_le_bytes).as_flattened(), id].concat()
    };
    let head = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    head.into_iter().chain(entries.iter().flat_map(row)).collect()
}
