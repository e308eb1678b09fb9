//! For a project's CI: fails if any kernel of a library or a package spills more vector registers than a limit.
//!
//! `cargo run --example spill_check -- libfoo.so 0`

use std::error::Error;
use std::process::ExitCode;

use gfxfit_core::analysis::{Build, Metric, SortKey};
use gfxfit_core::{FileSource, Question};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (path, limit) = arguments.next().zip(arguments.next()).ok_or("usage: spill_check FILE LIMIT")?;
    let limit: u32 = limit.parse()?;

    let build = Build::read(&path, FileSource::open(&path)?);
    let mut kernels = build.kernels(&Question::default())?;
    // A pass means nothing unless the kernels were read.
    if let Some(problem) = kernels.problems().first() {
        return Err(problem.message.as_str().into());
    }
    if kernels.is_empty() {
        return Err("there are no kernels to check".into());
    }

    kernels.sort_by(SortKey::Metric(Metric::VgprSpills));
    let mut exit = ExitCode::SUCCESS;
    for kernel in kernels.iter() {
        let spills = kernel.figures.vgpr_spills.ok_or("a code object does not state its spills")?;
        if spills > limit {
            println!("{} spills {spills} VGPRs on {}", kernel.demangled.escape_debug(), kernel.target);
            exit = ExitCode::FAILURE;
        }
    }
    Ok(exit)
}
