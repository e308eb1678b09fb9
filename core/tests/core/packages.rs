//! Packages and the other forms that GPU code ships in, as their real producers write them.

use std::sync::Mutex;

use gfxfit_core::{Extract, Extraction, Inventory, Problem, ProblemKind, Question, Reader, plan_extraction};

use crate::support::{assert_gists, assert_mentions, counts, fixture, gist, read, verdict};
use crate::synth::{patched, position, tar};

const PACKAGES: [&str; 20] = [
    "info.zip",
    "zip64.zip",
    "bzip2.zip",
    "piped.zip",
    "piped-stored.zip",
    "python.whl",
    "gnu.tar",
    "pax.tar.gz",
    "blocks.tar.xz",
    "parallel.tar.zst",
    "streams.tar.bz2",
    "initrd.cpio.gz",
    "demo.conda",
    "image.tar",
    "gzdio.rpm",
    "xzdio.rpm",
    "zstdio.rpm",
    "format6.rpm",
    "xz.deb",
    "zstd.deb",
];

fn package(name: &str) -> Vec<u8> {
    fixture(&format!("packages/{name}"))
}

fn kinds(inventory: &Inventory) -> Vec<ProblemKind> {
    inventory.problems().iter().map(|problem| problem.kind).collect()
}

#[test]
fn every_package_holds_what_its_files_do() {
    let loose: Inventory = ["libgeneric.so", "gfx1030.hsaco"].map(|name| read(&fixture(name))).into_iter().collect();
    for name in PACKAGES {
        let inventory = read(&package(name));
        assert_eq!((counts(&inventory), kinds(&inventory)), (counts(&loose), vec![]), "{name}");
        for member in ["!opt/kérnel=1.hsaco".to_owned(), format!("!opt/{}/libgeneric.so", "long".repeat(26))] {
            assert!(inventory.binaries().iter().any(|binary| binary.path.ends_with(&member)), "{name}: {member}");
        }
        assert_eq!(counts(&read(&tar(&[("inner", package(name))]))), counts(&loose), "{name} in a tar");
    }
}

#[test]
fn a_package_that_is_cut_short_never_loads() {
    for name in PACKAGES {
        let bytes = package(name);
        assert_eq!(gist(&verdict(&bytes, "gfx1030")), "loads", "{name}");
        // Nothing marks the end of a tar's padding.
        let whole = bytes.len() - if name.ends_with(".tar") { 1024 } else { 30 };
        for length in (600..whole).step_by(211) {
            let inventory = Reader::new().read("input", &&bytes[..length]);
            let is_cut = |problem: &Problem| problem.path == "input" && problem.kind == ProblemKind::Truncated;
            assert!(inventory.problems().iter().any(is_cut), "{name} cut at {length}: {:?}", inventory.problems());
            assert_eq!(inventory.summary().message, "input is cut short. Download or copy it again.");
        }
    }
}

#[test]
fn a_damaged_member_is_listed_and_makes_a_yes_unknown() {
    let wheel = package("python.whl");
    let damaged = patched(&wheel, position(&wheel, b"README", 0) + 8, b"\xff\xff");
    let inventory = read(&damaged);
    assert_eq!(inventory.problems().iter().map(|problem| &problem.path).collect::<Vec<_>>(), ["input!opt/README"]);
    assert_eq!(counts(&inventory), counts(&read(&wheel)));
    assert_gists(&damaged, &[("gfx1030", "unknown unread")]);
}

#[test]
fn what_gfxfit_cannot_open_is_unknown_and_not_absent() {
    let wheel = package("python.whl");
    let encrypted = patched(&wheel, position(&wheel, b"opt/README", 0) - 24, &[1]);
    for (bytes, why) in [(encrypted, "encrypted"), (tar(&[("a", b"7z\xbc\xaf\x27\x1c\0\x04".to_vec())]), "7-Zip")] {
        assert_mentions(&read(&bytes).problems()[0].message, &[why]);
        assert_gists(&bytes, &[("gfx1030", "unknown unread")]);
    }
}

#[test]
fn deep_nesting_and_bombs_are_refused() {
    let nested = |depth| (0..depth).fold(fixture("gfx1030.hsaco"), |inner, _| tar(&[("inner", inner)]));
    assert_eq!((kinds(&read(&nested(16))), kinds(&read(&nested(17)))), (vec![], vec![ProblemKind::TooLarge]));

    let frame = zstd::bulk::compress(&vec![0; 16 << 20], 1).unwrap();
    let bomb = zstd::bulk::compress(&frame.repeat(10_000), 1).unwrap();
    let inventory = Reader::new().read("input", &bomb);
    assert_eq!(kinds(&inventory)[0], ProblemKind::TooLarge);
    assert_mentions(&inventory.problems()[0].message, &["would unpack to more than 1.0"]);
}

#[test]
fn windows_files_and_static_archives_hold_bundles() {
    for name in ["windows.obj", "windows.dll", "gnu.a", "bsd.a"] {
        let inventory = read(&package(name));
        assert_eq!((counts(&inventory).join(", "), kinds(&inventory)), ("gfx1030 1 2, gfx1100 1 2".into(), vec![]));
        let on_windows = name.starts_with("windows");
        assert_eq!(verdict(&package(name), "gfx1100").os == gfxfit_core::Os::Windows, on_windows, "{name}");
        assert!(on_windows || inventory.binaries()[0].path == "input!a-name-of-more-than-15-bytes.o", "{name}");
    }
    assert_eq!(counts(&read(&package("offload.bin"))), counts(&read(&fixture("gfx1030.hsaco"))));
}

#[test]
fn code_that_awaits_a_linker_depends_and_is_not_told_to_link() {
    for name in ["rdc.o", "rdc-new-driver.o", "windows-rdc.obj", "text-bundle.s", "device.a"] {
        let (covered, other) = (verdict(&package(name), "gfx1030"), verdict(&package(name), "gfx942"));
        assert_eq!([gist(&covered), gist(&other)], ["depends linker-input", "fails no-code-for-gpu"], "{name}");
        assert_eq!(covered.fixes, []);
    }
    assert_mentions(&read(&package("kernels.bc")).summary().message, &["bitcode", "not yet machine code"]);
    assert_gists(&package("kernels.bc"), &[("gfx1030", "depends linker-input")]);
}

#[test]
fn extraction_delivers_each_object_under_a_safe_name() {
    let object = fixture("gfx1030.hsaco");
    let hostile = tar(&[("a/..\\..\\$(x) .co", object.clone())]);
    for (bytes, total) in PACKAGES.map(|name| (package(name), 11)).into_iter().chain([(hostile, 1)]) {
        let plan = plan_extraction(&read(&bytes), &Question::default()).unwrap();
        let delivered = Mutex::new(Vec::new());
        let receive = |_: &Extract, bytes: &[u8]| delivered.lock().unwrap().push(bytes.to_vec());
        Reader::new().extract("input", &bytes, &Extraction::new(&plan, &receive));
        let delivered = delivered.into_inner().unwrap();
        assert_eq!((plan.len(), delivered.len(), delivered.contains(&object)), (total, total, true));
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte));
        assert!(plan.iter().all(|extract| is_plain(&extract.name)), "{plan:?}");
    }
}
