//! Files, from the first byte to every report.

use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};

use gfxfit_core::analysis::Build;
use gfxfit_core::{
    Extract, Extraction, Inventory, Outcome, Problem, ProblemKind, Question, Reader, check, plan_extraction,
};
use gfxfit_live::Image;

const PATH: &str = "input";

pub(crate) fn is_of(format: &str, bytes: &[u8]) -> bool {
    let has = |at: usize, magic: &[u8]| bytes.get(at..at + magic.len()) == Some(magic);
    let begins = |magics: &[&[u8]]| magics.iter().any(|magic| has(0, magic));
    match format {
        "zip" => has(0, b"PK"),
        "tar" => has(257, b"ustar") || begins(&[b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh", b"\x5d\0"]),
        "script" => has(0, b"#!"),
        "ar" => has(0, b"!<arch>"),
        "rpm" => begins(&[b"\xed\xab\xee\xdb", b"0707", b"\xc7\x71"]),
        "host-elf" => has(0, b"\x7fELF") && !has(18, &[224, 0]),
        "windows" => begins(&[b"MZ", b"\x64\x86", b"\0\0\xff\xff"]),
        "bundle" => begins(&[b"__CLANG_OFFLOAD_BUNDLE__", b"\n#", b"\n;", b"\n/"]),
        "compressed-bundle" => has(0, b"CCOB"),
        "offload-binary" => begins(&[b"\x10\xff\x10\xad", b"BC\xc0\xde", b"\x03\x02\x23\x07"]),
        "kpack" => has(0, b"KPAK"),
        "aotriton" => has(0, b"AKS2"),
        "catalogue" => has(1, b"\xa9solutions"),
        "code-object" => has(0, b"\x7fELF") && has(18, &[224, 0]),
        _ => panic!("no fuzzer is called {format}"),
    }
}

pub(crate) fn examine(bytes: &[u8]) {
    let reader = Reader::new();
    let (inventory, piped) = (reader.read(PATH, &bytes), reader.read_stream(PATH, Trickle(bytes)));
    // A pipe's limits grow with what has come through it, so a refusal's place and figure go by the chunks.
    if piped.problems().iter().all(|problem| problem.kind != ProblemKind::TooLarge) {
        assert_eq!(piped, reader.read_stream(PATH, bytes), "chunked and whole reads differ");
    }
    [&inventory, &piped].into_iter().filter(|inventory| is_new(inventory)).for_each(judge);
    analyse(bytes, &inventory);
    if let (Ok(image), Some(target)) = (Image::read(&bytes), inventory.summary().targets.keys().next()) {
        image.kernels(target);
    }
}

/// A verdict costs many times a read, so it is skipped for what differs from an earlier inventory only in its digits.
fn is_new(inventory: &Inventory) -> bool {
    thread_local!(static SEEN: RefCell<HashSet<u64>> = RefCell::default());
    let mut text = serde_json::to_vec(inventory).unwrap();
    text.iter_mut().filter(|byte| byte.is_ascii_digit()).for_each(|digit| *digit = b'0');
    let targets = inventory.summary().targets.into_keys().collect::<Vec<_>>();
    SEEN.with_borrow_mut(|seen| seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one((text, targets))))
}

fn judge(inventory: &Inventory) {
    let summary = inventory.summary();
    let own = summary.targets.keys().next().map(|target| Question::about(target.processor()));
    let report = own.and_then(|own| check(inventory, &own).ok());
    let report = report.unwrap_or_else(|| check(inventory, &Question::about("gfx1030")).unwrap());
    let loads = report.verdicts.iter().any(|verdict| verdict.outcome == Outcome::Loads);
    // A damaged entry matters only to the GPUs that get it.
    let is_of_an_entry = |problem: &Problem| problem.message.starts_with("The bundle entry ");
    assert!(!loads || inventory.problems().iter().all(is_of_an_entry), "it loads, though a part was not read");
}

fn analyse(bytes: &[u8], inventory: &Inventory) {
    let (build, everything) = (Build::new(PATH, inventory.clone(), (PATH, bytes)), Question::default());
    build.size(&everything).unwrap();

    let plan = plan_extraction(inventory, &everything).unwrap();
    let receive = |extract: &Extract, _: &[u8]| assert!(!extract.name.contains(['/', '\\', '\0']), "an unsafe name");
    let _ = build.extract(Extraction::new(&plan, &receive));

    for function in build.disassemble(&everything, "").unwrap().functions {
        function.lines();
    }
    build.generic_fits("gfx11-generic", &everything).unwrap();
    let kernels = build.kernels_with_instructions(&everything).unwrap();
    kernels.write_csv(io::sink()).unwrap();
    kernels.occupancy_curve(0);
}

/// Gives an awkward number of bytes at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(1 + self.0.len() % 509);
        self.0.read(&mut buffer[..length])
    }
}
