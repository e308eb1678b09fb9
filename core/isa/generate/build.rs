//! Builds the guard around LLVM's disassembler.

fn main() {
    println!("cargo::rerun-if-changed=src/guard.c");
    cc::Build::new().file("src/guard.c").compile("guard");
}
