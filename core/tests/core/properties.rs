//! What must hold for any input. Seeded, so that a failure repeats.

use std::cell::Cell;
use std::io::{self, Read};

use gfxfit_core::{Inventory, Outcome, Problem, Question, Reader, check, explain};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use crate::support::{counts, fixture, gist, read};
use crate::synth::{ZLIB, ZSTD, bundle, compressed, labelled, library, object};

/// All of them load on gfx1030.
fn samples() -> Vec<Vec<u8>> {
    let plain = bundle("gfx906 gfx1030");
    let forms = [
        compressed(&plain, 1, ZLIB),
        compressed(&plain, 1, ZSTD),
        compressed(&plain, 2, ZLIB),
        compressed(&plain, 3, ZSTD),
    ];
    [fixture("gfx1030.hsaco"), fixture("libgeneric.so"), fixture("libraw.so"), library(&forms), plain]
        .into_iter()
        .chain(forms)
        .collect()
}

fn packages() -> Vec<Vec<u8>> {
    let names = ["python.whl", "piped.zip", "pax.tar.gz", "gnu.tar", "gnu.a", "xz.deb", "zstdio.rpm", "demo.conda"];
    names.map(|name| fixture(&format!("packages/{name}"))).into()
}

fn outcome(inventory: &Inventory) -> Outcome {
    check(inventory, &Question::about("gfx1030")).unwrap().verdicts[0].outcome
}

/// A reader that refused everything would pass the properties below. A version 1 bundle is a doubt even when whole.
fn assert_is_sound(inventory: &Inventory) {
    let verdict = &check(inventory, &Question::about("gfx1030")).unwrap().verdicts[0];
    assert!(matches!(gist(verdict).as_str(), "loads" | "depends compressed-v1"), "{}", gist(verdict));
    assert_eq!(inventory.problems(), []);
}

/// Gives a few bytes at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn no_truncation_loads_and_each_is_reported() {
    for sample in samples() {
        assert_is_sound(&read(&sample));
        // The small samples are cut at every byte.
        let is_tried =
            |end: usize| sample.len() < 3500 || end < 300 || end.is_multiple_of(23) || sample.len() - end < 40;
        for end in (3..sample.len()).filter(|&end| is_tried(end)) {
            let inventory = read(&sample[..end]);
            assert_ne!(inventory.problems(), [], "cut at {end} of {}", sample.len());
            let outcome = outcome(&inventory);
            assert!(
                matches!(outcome, Outcome::Fails | Outcome::Unknown),
                "{outcome} when cut at {end} of {}",
                sample.len()
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7430), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damage_never_panics_and_what_is_unread_never_loads(sample in select(samples()), changes in vec((any::<Index>(), any::<bool>(), any::<u8>(), 1..9_usize), 1..4)) {
        let mut bytes = sample;
        let whole = bytes.clone();
        for (place, in_header, value, length) in changes {
            let at = place.index(if in_header { 256 } else { bytes.len() });
            bytes.iter_mut().skip(at).take(length).for_each(|byte| *byte = value);
        }
        assert_is_sound(&Reader::new().read("file", &whole));
        for inventory in [Reader::new().read("file", &bytes), Reader::new().read_stream("pipe", &bytes[..])] {
            let is_in_an_entry = |problem: &Problem| problem.message.starts_with("The bundle entry");
            prop_assert!(outcome(&inventory) != Outcome::Loads || inventory.problems().iter().all(is_in_an_entry));
        }
    }

    /// However it is dressed, a plain list is understood, and as just its GPUs.
    #[test]
    fn a_list_of_gpus_is_understood(gpus in vec(select(NAMES), 1..5), separator in select(&[",", ", ", ";", "\n", "\r\n"][..]), dress in select(DRESSES)) {
        let names: Vec<&str> = gpus.iter().map(|(name, _)| *name).collect();
        let parsed = Question::about(format!("{}{}{}", dress.0, names.join(separator), dress.1)).parse().unwrap();
        let understood: Vec<&str> = parsed.gpus().map(|gpu| gpu.target.processor()).collect();
        prop_assert_eq!(understood, gpus.iter().map(|(_, processor)| *processor).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7430), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pipe_reads_the_same_however_it_is_chunked(sample in select([samples(), packages()].concat()), chunk in 1..5000_usize) {
        let whole = read(&sample);
        prop_assert!(whole.summary().code_objects > 0 && whole.problems().is_empty());
        prop_assert_eq!(Reader::new().read_stream("input", Trickle(&sample, chunk)), whole);
    }

    /// The decoder is young, so it is set against libzstd: the objects after the filler are found only if all went well.
    #[test]
    fn whatever_libzstd_packs_is_unpacked(runs in vec((vec(any::<u8>(), 1..40), 1..3000_usize), 0..30), level in -3..12_i32, whole in any::<bool>()) {
        let filler: Vec<u8> = runs.iter().flat_map(|(bytes, times)| bytes.repeat(*times)).collect();
        let plain = labelled(&[("host-filler", filler), ("hipv4-amdgcn-amd-amdhsa--gfx1030", object("gfx1030"))]);
        let stream = if whole { zstd::bulk::compress(&plain, level) } else { zstd::encode_all(&plain[..], level) }.unwrap();
        let inventory = read(&crate::synth::compressed_header(3, ZSTD, plain.len() as u64, &stream));
        prop_assert_eq!((counts(&inventory), inventory.problems()), (vec!["gfx1030 1 1".to_owned()], &[][..]));
    }
}

#[test]
fn any_text_is_understood_or_refused_and_both_happen() {
    let config = ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7430),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let (understood, refused, nothing) = (Cell::new(0), Cell::new(0), read(&[]));
    let outcome = TestRunner::new(config).run(&(vec(select(WORDS), 0..12), ".{0,6}"), |(words, noise)| {
        let text = words.concat() + &noise;
        let mut question = Question::about(&text);
        match check(&nothing, &question) {
            Ok(report) => {
                prop_assert!(!report.survey && !report.verdicts.is_empty());
                understood.update(|count| count + 1);
            }
            Err(_) => refused.update(|count| count + 1),
        }
        (question.error, question.rocm, question.env) = (Some(text.clone()), Some(noise), vec![text]);
        let said = explain(&question).map_or_else(|error| error.to_string(), |explanation| explanation.message);
        prop_assert!(!said.is_empty());
        Ok(())
    });
    outcome.unwrap();
    assert!(understood.get() >= 20 && refused.get() >= 20, "{understood:?} {refused:?}");
}

const NAMES: &[(&str, &str)] = &[
    ("gfx90a:xnack+", "gfx90a"),
    ("GFX1100", "gfx1100"),
    ("RX 6700 XT", "gfx1031"),
    ("mi300x", "gfx942"),
    ("7900xtx", "gfx1100"),
];
const DRESSES: &[(&str, &str)] = &[("", ""), ("\u{feff}", "\r\n"), ("```\n", "\n```"), ("> ", " "), ("`", "`")];

const WORDS: &[&str] = &[
    "gfx",
    "gfx90a",
    "gfx1100",
    "gfx11-generic",
    "1030",
    ":xnack",
    "+",
    "-",
    ":",
    ": ",
    ",",
    "\n",
    " ",
    "Name:",
    "amdgcn-amd-amdhsa--",
    "amdgpu9.",
    "gcnArchName:",
    "gfx_target_version ",
    "capability ",
    "RX ",
    "7900",
    "xt",
    "ROCm 6.",
    "3",
    "=",
    "\"",
    "[",
    "] ",
    " - [Not Found]",
    "hipv4-",
    "é",
    "--offload-arch=",
    "HSA_XNACK=",
    "for ISA: ",
    "error ",
    "98",
];
