//! libFuzzer's entry. `GFXFIT_FUZZER` names the fuzzer, so that one build serves them all.
//!
//! It is an example since `cargo install --git` allows only one package with programs.

#![cfg_attr(feature = "engine", no_main)]

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};

static NAME: LazyLock<String> = LazyLock::new(|| std::env::var("GFXFIT_FUZZER").expect("GFXFIT_FUZZER is not set"));

fuzz_target!(|bytes: &[u8]| -> Corpus { if gfxfit_fuzz::run(&NAME, bytes) { Corpus::Keep } else { Corpus::Reject } });

#[cfg(not(feature = "engine"))]
fn main() {
    eprintln!("this was built without libFuzzer: run ./dev fuzz");
}
