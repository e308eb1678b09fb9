//! `slim` and `mend` beside a plain copy of their input.

use crate::commands::costs_after;
use crate::released::{library, package};
use crate::support::text;

pub(crate) fn table() {
    let folder = tempfile::tempdir().unwrap();
    let (out, copy) = (folder.path().join("out"), folder.path().join("copy"));
    let (sparse, jax, wheel) = (library("librocsparse0"), library("jax_rocm10"), package("jax_rocm10"));
    println!(
        "| Input | Rewrite | Size | `cp` | gfxfit | Ratio | Memory |\n| --- | --- | --- | --- | --- | --- | --- |"
    );
    for (name, input, arguments) in [
        ("librocsparse.so", &sparse, "slim --gpu gfx1030"),
        ("librocsparse.so", &sparse, "mend --gpu gfx1031"),
        ("the library in jax-rocm10-pjrt", &jax, "slim --gpu gfx1100"),
        ("that wheel", &wheel, "slim --gpu gfx1100"),
    ] {
        // Each writes a new file, and neither pays for freeing the last one.
        let command = [env!("CARGO_BIN_EXE_gfxfit")].into_iter().chain(arguments.split(' '));
        let command: Vec<&str> = command.chain(["--to", text(&out)]).collect();
        let cp = ["cp", "--reflink=never", text(input)];
        let clear = |index: usize| _ = std::fs::remove_file([&copy, &out][index]);
        let [theirs, ours] = costs_after(clear, [(&cp, &copy), (&command, input)]);
        let [before, after] = [input, &out].map(|file| words::bytes(file.metadata().unwrap().len()));
        println!(
            "| {name} | `{arguments}` | {before} → {after} | {:.2} s | {:.2} s | {:.2} | {:.0} MB |",
            theirs.seconds,
            ours.seconds,
            ours.seconds / theirs.seconds,
            ours.megabytes
        );
    }
}
