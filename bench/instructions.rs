//! The disassembler on one core, beside LLVM's and beside iced-x86.

use std::fs;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use gfxfit_core::Question;
use gfxfit_core::analysis::Build;

use crate::commands::costs;
use crate::median;
use crate::released::library;
use crate::support::{run, text};

const GFXFIT: &str = env!("CARGO_BIN_EXE_gfxfit");
const RUNS: usize = 9;

pub(crate) fn table() {
    let folder = tempfile::tempdir().unwrap();
    run(&["extract", text(&library("librocsparse0")), "--gpu=gfx90a:xnack-", "--to", text(folder.path())]);
    let objects = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let object = objects.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let one_core = |words: &[&'static str]| [&["taskset", "--cpu-list", "0"], words].concat();
    let [theirs, ours] =
        costs([(&one_core(&["llvm-objdump-22", "-d"]), &object), (&one_core(&[GFXFIT, "disasm"]), &object)]);

    let listed = Build::read("object", fs::read(&object).unwrap()).disassemble(&Question::default(), "").unwrap();
    let functions: Vec<_> = listed.functions.iter().map(|function| function.code()).collect();
    let bytes: usize = functions.iter().map(|function| function.code.len()).sum();
    let x86 = folder.path().join("x86");
    assert!(
        Command::new("objcopy").args(["-O", "binary", "-j", ".text", GFXFIT]).arg(&x86).status().unwrap().success()
    );
    let x86 = fs::read(x86).unwrap();

    let print = || {
        let mut line = String::new();
        for instruction in functions.iter().flat_map(|function| function.instructions()) {
            line.clear();
            instruction.print(black_box(&mut line), None);
        }
    };
    let classify = || functions.iter().for_each(|function| _ = black_box(function.mix()));
    let decode_x86 = || {
        let (mut decoder, mut instruction) = (iced_x86::Decoder::new(64, &x86, 0), iced_x86::Instruction::default());
        while decoder.can_decode() {
            decoder.decode_out(black_box(&mut instruction));
        }
    };
    let rounds: Vec<[f64; 3]> = (0..RUNS).map(|_| [seconds(print), seconds(classify), seconds(decode_x86)]).collect();
    let [printing, classifying, iced] = [0, 1, 2].map(|index| median(rounds.iter().map(|round| round[index])));
    let [own_rate, iced_rate] =
        [(bytes, classifying), (x86.len(), iced)].map(|(bytes, seconds)| bytes as f64 / seconds / 1e6);

    println!(
        "| On one core, {} of gfx90a code from librocsparse.so | Measured | Goal |\n| --- | --- | --- |",
        words::bytes(bytes as u64)
    );
    println!("| `llvm-objdump-22 -d` | {:.2} s | |", theirs.seconds);
    println!("| `gfxfit disasm` | {:.2} s, {:.0} times as fast | |", ours.seconds, theirs.seconds / ours.seconds);
    println!(
        "| gfxfit-isa, decoding and printing | {printing:.3} s, {:.0} times as fast | 50 times |",
        theirs.seconds / printing
    );
    println!("| iced-x86, decoding gfxfit's own x86 code | {iced_rate:.0} MB/s | |");
    println!(
        "| gfxfit-isa, decoding and classifying | {own_rate:.0} MB/s, {:.2} times that | 1 |",
        own_rate / iced_rate
    );
}

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}
