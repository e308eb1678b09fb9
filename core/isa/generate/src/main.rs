//! usage: gfxfit-isa-generate FOLDER [PROCESSORS [ENCODING…]]
//!
//! `./dev instructions` runs it. The further arguments are for trying out a change to the layouts.

use std::path::Path;
use std::{env, fs, io};

use gfxfit_isa::processor::Processor;
use gfxfit_isa_generate::{Tables, authority, open};
use rayon::prelude::*;

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (folder, only) = arguments.split_first().ok_or_else(|| io::Error::other("name the folder to write into"))?;
    let (spans, encodings) = only.split_first().map_or((None, &[][..]), |(spans, rest)| (Some(spans), rest));
    let processors: Vec<Processor> = Processor::all().filter(|it| spans.is_none_or(|spans| it.is_in(spans))).collect();

    let (old, new) = (open(22), open(23));
    let learn = |&processor: &Processor| {
        Tables::learn(if authority(processor) == 22 { &old } else { &new }, processor, encodings)
    };
    let tables = processors.par_iter().map(learn).reduce(Tables::default, Tables::merge);
    let origin =
        format!("Generated from LLVM {} and {} by `./dev instructions`; do not edit.", old.version, new.version);
    fs::write(Path::new(folder).join("opcodes.txt"), tables.opcodes(&origin))?;
    fs::write(Path::new(folder).join("names.txt"), tables.names(&origin))
}
