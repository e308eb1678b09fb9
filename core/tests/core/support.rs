//! What the tests share.

use std::collections::HashMap;
use std::io::Read;

use gfxfit_core::{Inventory, Os, Question, Reader, TargetId, Verdict, check, targets};

pub(crate) type Row = HashMap<String, String>;

pub(crate) fn repository_file(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A file that `tests/fixtures/generate` compiled.
pub(crate) fn fixture(name: &str) -> Vec<u8> {
    repository_file(&format!("tests/fixtures/{name}"))
}

pub(crate) fn without_xz(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    lzma_rust2::XzReader::new(packed, false).read_to_end(&mut bytes).unwrap();
    bytes
}

/// An archive's files, by their names with no folder.
pub(crate) fn untarred(archive: &[u8]) -> HashMap<String, Vec<u8>> {
    let mut files = HashMap::new();
    for entry in tar::Archive::new(archive).entries().unwrap() {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        files.insert(entry.path().unwrap().file_name().unwrap().to_str().unwrap().to_owned(), bytes);
    }
    files
}

/// The simulator takes a feature that is left out to be off.
pub(crate) fn with_every_feature(gpus: &str) -> String {
    let complete = |gpu: &str| {
        let target: TargetId = gpu.parse().unwrap();
        let features = targets(&[target.processor()], None).unwrap().remove(0).features;
        let unstated = features.iter().filter(|feature| !gpu.contains(*feature));
        unstated.fold(gpu.to_owned(), |gpu, feature| format!("{gpu}:{feature}-"))
    };
    gpus.split(',').map(complete).collect::<Vec<_>>().join(",")
}

/// The rows of a tab-separated table, by the names in its first line.
pub(crate) fn table(bytes: &[u8]) -> Vec<Row> {
    let mut lines = str::from_utf8(bytes).unwrap().lines().map(|line| line.split('\t').map(str::to_owned));
    let names: Vec<String> = lines.next().unwrap().collect();
    lines.map(|values| names.iter().cloned().zip(values).collect()).collect()
}

/// Reads the bytes as a file and as a pipe, and insists that the section walk and the forward scan agree.
pub(crate) fn read(bytes: &[u8]) -> Inventory {
    let inventory = Reader::new().read("input", &bytes);
    assert_eq!(inventory, Reader::new().read_stream("input", bytes), "the two ways of reading differ");
    inventory
}

/// Each target with its code objects and kernels: `gfx1030 2 3`.
pub(crate) fn counts(inventory: &Inventory) -> Vec<String> {
    inventory
        .summary()
        .targets
        .iter()
        .map(|(target, share)| format!("{target} {} {}", share.code_objects, share.kernels))
        .collect()
}

/// A question written like a command line: `gfx1036,gfx1100 together 6.3 wsl hsa HSA_XNACK=1`. The GPUs come first,
/// and `v14` is the loader's version.
pub(crate) fn question(words: &str) -> Question {
    let mut words = words.split(' ');
    let mut question = Question::about(words.next().unwrap());
    for word in words {
        match word.parse() {
            Ok(loader) => question.loader = Some(loader),
            Err(_) if word.parse::<Os>().is_ok() => question.os = word.parse().ok(),
            Err(_) if word.starts_with('v') => question.loader_version = word[1..].parse().ok(),
            Err(_) if word == "together" => question.together = true,
            Err(_) if word.contains('=') => question.env.push(word.to_owned()),
            Err(_) => question.rocm = Some(word.to_owned()),
        }
    }
    question
}

pub(crate) fn verdicts(bytes: &[u8], words: &str) -> Vec<Verdict> {
    check(&read(bytes), &question(words)).unwrap().verdicts
}

/// The verdict for the last GPU named.
pub(crate) fn verdict(bytes: &[u8], words: &str) -> Verdict {
    verdicts(bytes, words).pop().unwrap()
}

/// The outcome, then the error and the first reason's code where there are any: `fails crash no-code-for-gpu`.
pub(crate) fn gist(verdict: &Verdict) -> String {
    let parts = [
        Some(verdict.outcome.name()),
        verdict.error.as_deref(),
        verdict.reasons.first().map(|reason| reason.code.as_str()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(crate) fn fixes(verdict: &Verdict) -> Vec<&str> {
    verdict.fixes.iter().map(|fix| fix.text.as_str()).collect()
}

pub(crate) fn reasons(verdict: &Verdict) -> Vec<&str> {
    verdict.reasons.iter().map(|reason| reason.code.as_str()).collect()
}

pub(crate) fn warnings(verdict: &Verdict) -> Vec<&str> {
    verdict.warnings.iter().map(|warning| warning.code.as_str()).collect()
}

/// Checks the [`gist`] of each question's verdict.
#[track_caller]
pub(crate) fn assert_gists(bytes: &[u8], expected: &[(&str, &str)]) {
    let actual: Vec<_> = expected.iter().map(|(words, _)| (*words, gist(&verdict(bytes, words)))).collect();
    assert_eq!(actual, expected.iter().map(|&(words, gist)| (words, gist.to_owned())).collect::<Vec<_>>());
}

#[track_caller]
pub(crate) fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no “{phrase}” in: {text}");
    }
}
