//! gfxfit-isa against LLVM's disassembler. `./dev test-compiler` and `./dev test-corpus` each run a module.

mod compiler;
mod corpus;
