//! All the code of released packages, against LLVM. That is nearly a billion instructions, so LLVM is asked once about each encoding.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gfxfit_core::analysis::Build;
use gfxfit_core::{Extract, Extraction, FileSource, Question, plan_extraction};
use gfxfit_isa::field::Words;
use gfxfit_isa::processor::Processor;
use gfxfit_isa::{Instruction, Wave};
use gfxfit_isa_generate::{Disassembler, Llvm, authority, open};

/// A thread forgets its answers for a processor once it has this many.
const REMEMBERED: usize = 1 << 19;

#[derive(Default)]
struct Tally {
    lines: u64,
    /// Words that neither takes for an instruction.
    unknown: u64,
    other_length: u64,
    other_text: u64,
    /// One for each mnemonic.
    examples: BTreeMap<String, String>,
}

struct Oracle {
    llvm: Disassembler,
    /// The encodings that both print alike.
    agreed: foldhash::HashSet<Words>,
}

impl Oracle {
    /// `rest` is the code from the instruction on.
    fn compare(&mut self, ours: &Instruction, rest: &[u8], tally: &mut Tally) {
        tally.lines += 1;
        let mut words = Words::default();
        words[..ours.words().len()].copy_from_slice(ours.words());
        if ours.mnemonic().is_some() && self.agreed.contains(&words) {
            return;
        }
        let mut following = Words::default();
        following.iter_mut().zip(rest.as_chunks().0).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
        let theirs = self.llvm.decode(&following).filter(|answer| answer.size <= rest.len());
        match &theirs {
            None if ours.mnemonic().is_none() => return tally.unknown += 1,
            Some(theirs) if theirs.size == ours.size() && theirs.text == ours.to_string() => {
                if self.agreed.len() == REMEMBERED {
                    self.agreed.clear();
                }
                self.agreed.insert(words);
                return;
            }
            _ if theirs.as_ref().map_or(4, |it| it.size) == ours.size() => tally.other_text += 1,
            _ => tally.other_length += 1,
        }
        let example = || format!("{following:08x?}: `{ours}`, and LLVM has {theirs:?}");
        tally.examples.entry(ours.mnemonic().unwrap_or_default().to_owned()).or_insert_with(example);
    }
}

fn compare_object(object: &Extract, bytes: &[u8], llvms: &[Llvm; 2], all: &Mutex<Tally>) {
    thread_local!(static ORACLES: RefCell<HashMap<(usize, Wave), Oracle>> = RefCell::default());
    let Some(processor) = Processor::named(object.target.processor()) else { return };
    let listed = Build::read("object", bytes).disassemble(&Question::default(), "").unwrap();
    assert_eq!(listed.problems, [], "{}", object.name);
    let mut tally = Tally::default();
    ORACLES.with_borrow_mut(|oracles| {
        for code in listed.functions.iter().map(|function| function.code()) {
            let oracle = oracles.entry((processor.0, code.isa.wave())).or_insert_with(|| Oracle {
                llvm: llvms[usize::from(authority(processor) != 22)].disassembler(processor.name(), code.isa.wave()),
                agreed: Default::default(),
            });
            for instruction in code.instructions() {
                let offset = usize::try_from(instruction.address() - code.address).unwrap();
                oracle.compare(&instruction, &code.code[offset..], &mut tally);
            }
        }
    });
    let mut all = all.lock().unwrap();
    (all.lines, all.unknown) = (all.lines + tally.lines, all.unknown + tally.unknown);
    (all.other_length, all.other_text) = (all.other_length + tally.other_length, all.other_text + tally.other_text);
    all.examples
        .extend(tally.examples.into_iter().map(|(mnemonic, text)| (mnemonic, format!("{} {text}", object.name))));
}

fn files_below(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        _ if path.is_symlink() => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| files_below(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
#[ignore = "needs the corpus and LLVM 22 and 23: run ./dev test-corpus"]
fn every_length_and_nearly_every_line_is_as_in_llvm() {
    let folder = |variable| PathBuf::from(std::env::var_os(variable).expect("go through ./dev"));
    let packages =
        folder("GFXFIT_CORPUS").read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let (llvms, mut sums) = ([open(22), open(23)], [0; 3]);
    for input in packages.chain([folder("GFXFIT_PROGRAMS").join("rocblas/usr/lib")]) {
        let tally = Mutex::default();
        for path in files_below(input.clone()) {
            let build = Build::read("input", FileSource::open(&path).unwrap());
            let objects = plan_extraction(build.inventory(), &Question::default()).unwrap();
            build
                .extract(Extraction::new(&objects, &|object, bytes| compare_object(object, bytes, &llvms, &tally)))
                .unwrap();
        }
        let Tally { lines, unknown, other_length, other_text, examples } = tally.into_inner().unwrap();
        let name = input.file_name().map_or(input.as_path(), Path::new).display();
        println!(
            "{name}: {lines} lines, {unknown} unknown to both, {other_length} of another length, {other_text} of another text"
        );
        examples.values().take(30).for_each(|example| println!("  {example}"));
        sums = [sums[0] + lines, sums[1] + other_length, sums[2] + other_text];
    }
    let [lines, other_length, other_text] = sums;
    assert!(lines > 800_000_000 && other_length == 0 && other_text * 10_000 <= lines, "{sums:?}");
}
