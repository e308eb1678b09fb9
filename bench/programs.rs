//! A whole program's tree, catalogues and all, beside the time that it takes only to read it.

use std::path::PathBuf;

use crate::commands::costs;

const CAT: &[&str] = &["sh", "-c", r#"find "$0" -type f -exec cat {} +"#];
const CHECK: &[&str] = &[env!("CARGO_BIN_EXE_gfxfit"), "check", "--gpu", "gfx1030"];

pub(crate) fn table() {
    let programs = std::env::var_os("GFXFIT_PROGRAMS").expect("GFXFIT_PROGRAMS is not set: go through ./dev");
    let tree = PathBuf::from(programs).join("llama");
    let files = walkdir::WalkDir::new(&tree).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
    let bytes: u64 = files.map(|file| file.metadata().unwrap().len()).sum();
    let [theirs, ours] = costs([(CAT, &tree), (CHECK, &tree)]);
    println!("| Input | `cat` | `check` | Ratio | Memory |\n| --- | --- | --- | --- | --- |");
    println!(
        "| Debian's llama.cpp with all that it depends on, {} | {:.2} s | {:.2} s | {:.2} | {:.0} MB |",
        words::bytes(bytes),
        theirs.seconds,
        ours.seconds,
        ours.seconds / theirs.seconds,
        ours.megabytes
    );
}
