//! wasm-bindgen for `npm/build`. It is an example since `cargo install --git` allows only one package with programs.

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let [_, module, folder] = &std::env::args_os().collect::<Vec<_>>()[..] else { bail!("usage: bind MODULE FOLDER") };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name("gfxfit").web(true)?.typescript(false).generate(folder)
}
