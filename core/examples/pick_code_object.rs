//! For a launcher: takes out of a library or a wheel the code objects that a GPU would load, ready for
//! `hipModuleLoadData` or HSA's loader.
//!
//! `cargo run --example pick_code_object -- libfoo.so gfx90a:xnack+ 6.3`

use std::error::Error;
use std::process::ExitCode;

use gfxfit_core::{Extract, Extraction, Outcome, Question, Reader, check, plan_extraction};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (path, gpu) = arguments.next().zip(arguments.next()).ok_or("usage: pick_code_object FILE GPU [ROCM]")?;
    let mut question = Question::about(gpu);
    question.rocm = arguments.next();

    let (reader, bytes) = (Reader::new(), std::fs::read(&path)?);
    let inventory = reader.read(&path, &bytes);
    let verdict = &check(&inventory, &question)?.verdicts[0];
    // Anything but a yes is a reason not to launch: `unknown` means that a part was not read.
    if verdict.outcome != Outcome::Loads {
        eprintln!("{}", verdict.message);
        verdict.fixes.iter().for_each(|fix| eprintln!("try: {}", fix.text));
        return Ok(ExitCode::FAILURE);
    }

    let plan = plan_extraction(&inventory, &question)?;
    let load = |picked: &Extract, image: &[u8]| println!("{}: {} bytes", picked.target, image.len());
    reader.extract(&path, &bytes, &Extraction::new(&plan, &load));
    Ok(ExitCode::SUCCESS)
}
