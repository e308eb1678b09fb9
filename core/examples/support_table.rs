//! For release notes: a Markdown table of the cards that a package supports. It streams the package, whatever its size.
//!
//! `cargo run --example support_table -- foo.whl`

use std::error::Error;
use std::fs::File;

use gfxfit_core::{Outcome, Question, Reader, check, targets};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: support_table FILE")?;
    let report = check(&Reader::new().read_stream(&path, File::open(&path)?), &Question::default())?;
    if let Some(problem) = report.problems.first() {
        return Err(problem.message.as_str().into());
    }

    println!("| Processor | Cards | ROCm |\n| --- | --- | --- |");
    for verdict in report.verdicts.iter().filter(|verdict| verdict.outcome == Outcome::Loads) {
        let target = &targets(&[verdict.gpu.processor()], None)?[0];
        let loading = verdict.releases.iter().filter(|(_, outcome)| *outcome == Outcome::Loads);
        let releases: Vec<&str> = loading.map(|(release, _)| release.as_str()).collect();
        println!("| {} | {} | {} |", target.name, target.products.join(", "), releases.join(", "));
    }
    Ok(())
}
