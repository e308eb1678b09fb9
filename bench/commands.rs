//! The command beside the tools that only list or unpack.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use crate::median;
use crate::released::{library, package};

const INSPECT: &[&str] = &[env!("CARGO_BIN_EXE_gfxfit"), "inspect"];
const RUNS: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    pub(crate) megabytes: f64,
}

pub(crate) fn table() {
    let folder = tempfile::tempdir().unwrap();
    let (deb, data) = (package("librocsparse0"), folder.path().join("data.tar.xz"));
    assert!(Command::new("ar").arg("x").arg(&deb).current_dir(&folder).status().unwrap().success());
    let (sparse, jax, wheel) = (library("librocsparse0"), library("jax_rocm10"), package("jax_rocm10"));
    let listing = ["llvm-readobj-22", "--offloading"];

    println!(
        "| Input | Peer | Its time | Its memory | gfxfit | Ratio | Memory |\n| --- | --- | --- | --- | --- | --- | --- |"
    );
    for (name, input, peer, peers_input) in [
        ("librocsparse.so", &sparse, listing, &sparse),
        ("the library in jax-rocm10-pjrt", &jax, listing, &jax),
        ("that wheel, unopened", &wheel, ["unzip", "-t"], &wheel),
        ("librocsparse0's .deb", &deb, ["xz", "-t"], &data),
    ] {
        let [theirs, ours] = costs([(&peer, peers_input), (INSPECT, input)]);
        println!(
            "| {name} | `{}` | {:.2} s | {:.0} MB | {:.2} s | {:.2} | {:.0} MB |",
            peer.join(" "),
            theirs.seconds,
            theirs.megabytes,
            ours.seconds,
            ours.seconds / theirs.seconds,
            ours.megabytes
        );
    }
}

/// The median time and the highest memory. The commands take turns, after a round that fills the page cache.
pub(crate) fn costs<const N: usize>(commands: [(&[&str], &Path); N]) -> [Cost; N] {
    costs_after(|_| {}, commands)
}

/// `prepare` is given each command's index before it runs, and is not timed.
pub(crate) fn costs_after<const N: usize>(prepare: impl Fn(usize), commands: [(&[&str], &Path); N]) -> [Cost; N] {
    let cost = |index: usize| {
        prepare(index);
        run(commands[index].0, commands[index].1)
    };
    let rounds: Vec<[Cost; N]> = (0..=RUNS).map(|_| std::array::from_fn(cost)).collect();
    std::array::from_fn(|index| Cost {
        seconds: median(rounds[1..].iter().map(|round| round[index].seconds)),
        megabytes: rounds.iter().map(|round| round[index].megabytes).fold(0.0, f64::max),
    })
}

fn run(words: &[&str], input: &Path) -> Cost {
    let (cost, output) = measure(words, input, Stdio::null());
    let is_a_no = (words.contains(&"check") || words.contains(&"doctor")) && output.status.code() == Some(1);
    assert!(output.status.success() || is_a_no, "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    cost
}

pub(crate) fn measure(words: &[&str], input: &Path, stdout: Stdio) -> (Cost, Output) {
    let started = Instant::now();
    let output =
        Command::new("/usr/bin/time").args(["-f", "%M"]).args(words).arg(input).stdout(stdout).output().unwrap();
    let seconds = started.elapsed().as_secs_f64();
    let kibibytes: f64 = String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse().unwrap();
    (Cost { seconds, megabytes: kibibytes * 1024.0 / 1e6 }, output)
}
