//! What each fuzzer does with its input, and what must hold. `fuzz/run` drives them.

mod child;
mod file;
mod instructions;
mod rewrite;
mod text;

// It is private to the bridge, so it is compiled in here again.
#[allow(dead_code)]
#[path = "../../runtime-bridge/src/protocol.rs"]
mod protocol;

/// False if the bytes are no input for that fuzzer, which keeps each one to its own format.
pub fn run(fuzzer: &str, bytes: &[u8]) -> bool {
    let text = || String::from_utf8_lossy(bytes);
    match fuzzer {
        "target-id" => text::target_id(&text()),
        "paste" => text::paste(&text()),
        "kernel-name" => drop(gfxfit_core::analysis::demangle(&text())),
        "instructions" => instructions::examine(bytes),
        "rewrite" => return rewrite::examine(bytes),
        "protocol" => child::conversation(bytes),
        _ if file::is_of(fuzzer, bytes) => file::examine(bytes),
        _ => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use std::fs;

    /// What a fuzzer once found is kept among its seeds.
    #[test]
    fn each_seed_suits_its_fuzzer_and_passes() {
        for folder in fs::read_dir("seeds").unwrap().map(Result::unwrap) {
            for seed in fs::read_dir(folder.path()).unwrap().map(|seed| seed.unwrap().path()) {
                assert!(super::run(folder.file_name().to_str().unwrap(), &fs::read(&seed).unwrap()), "{seed:?}");
            }
        }
    }
}
