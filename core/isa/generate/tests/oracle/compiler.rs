//! Every opcode of every processor, against LLVM. The operands are drawn anew, so none is one that the generator saw.

use std::collections::BTreeMap;

use gfxfit_isa::Isa;
use gfxfit_isa::field::Words;
use gfxfit_isa::processor::Processor;
use gfxfit_isa_generate::{Answer, Llvm, Prober, authority, open};
use rayon::prelude::*;

const VARIATIONS: usize = 3;
/// For an opcode that the generator found no form of.
const GUESSES: usize = 40;

#[derive(Default)]
struct Tally {
    opcodes: usize,
    /// Of an opcode's plainest form.
    wrong_opcodes: Vec<String>,
    variations: usize,
    wrong_variations: Vec<String>,
}

fn difference(isa: Isa, words: &Words, answer: &Answer) -> Option<String> {
    let ours = isa.decode(words.map(u32::to_le_bytes).as_flattened(), 0).next().unwrap();
    let is_same = ours.size() == answer.size && ours.to_string() == answer.text;
    (!is_same).then(|| format!("{isa:?} {:08x?}: `{ours}`, and LLVM has `{}`", &words[..answer.size / 4], answer.text))
}

fn flipped(mut words: Words, free: &[u32], count: usize, random: &mut fastrand::Rng) -> Words {
    (0..count).filter_map(|_| random.choice(free)).for_each(|&bit| words[bit as usize / 32] ^= 1 << (bit % 32));
    words
}

fn sweep(llvm: &Llvm, processor: Processor) -> Tally {
    let (mut tally, mut random) = (Tally::default(), fastrand::Rng::with_seed(processor.0 as u64 + 100));
    Prober::for_each(llvm, processor, |prober| {
        let free: Vec<u32> = prober.free_bits().collect();
        for (opcode, wave) in
            (0..=prober.encoding.opcode.most()).flat_map(|opcode| prober.waves().map(move |wave| (opcode, wave)))
        {
            let isa = Isa::new(processor.name(), wave).unwrap();
            let Some((base, answer)) = prober.base(opcode, wave) else {
                let guesses = prober.plain(opcode).into_iter().flat_map(|plain| [plain; GUESSES]);
                let mut guesses =
                    guesses.map(|plain| flipped(plain, &free, random.usize(1..free.len() / 2), &mut random));
                let found = guesses.find_map(|words| Some((words, prober.ask(&words, wave).filter(Answer::is_sound)?)));
                tally.wrong_opcodes.extend(found.and_then(|(words, answer)| difference(isa, &words, &answer)));
                continue;
            };
            tally.opcodes += 1;
            tally.wrong_opcodes.extend(difference(isa, &base, &answer));
            for _ in 0..VARIATIONS {
                let words = flipped(base, &free, 4, &mut random);
                if let Some(answer) = prober.ask(&words, wave).filter(Answer::is_sound) {
                    tally.variations += 1;
                    tally.wrong_variations.extend(difference(isa, &words, &answer));
                }
            }
        }
    });
    tally
}

fn check(release: u32, least_opcodes: usize) {
    let processors: Vec<Processor> = Processor::all().filter(|&it| authority(it) == release).collect();
    let llvm = open(release);
    let tallies: BTreeMap<&str, Tally> = processors.par_iter().map(|&it| (it.name(), sweep(&llvm, it))).collect();
    let (opcodes, variations) = tallies.values().fold((0, 0), |sums, it| (sums.0 + it.opcodes, sums.1 + it.variations));
    let wrong_opcodes: Vec<&String> = tallies.values().flat_map(|it| &it.wrong_opcodes).collect();
    let wrong_variations: Vec<&String> = tallies.values().flat_map(|it| &it.wrong_variations).collect();
    wrong_variations.iter().for_each(|line| println!("{line}"));
    println!("LLVM {}: {opcodes} opcodes; {} of {variations} variations differ", llvm.version, wrong_variations.len());
    assert!(opcodes >= least_opcodes, "only {opcodes} opcodes");
    assert!(wrong_opcodes.is_empty(), "{wrong_opcodes:#?}");
    // LLVM prints some mixtures of bits that no assembler writes in ways of its own.
    assert!(wrong_variations.len() * 100 < variations);
}

#[test]
#[ignore = "needs LLVM 22: run ./dev test-compiler"]
fn every_opcode_prints_as_in_llvm_22() {
    check(22, 150_000);
}

#[test]
#[ignore = "needs LLVM 23: run ./dev test-compiler"]
fn every_newer_opcode_prints_as_in_llvm_23() {
    check(23, 31_000);
}
