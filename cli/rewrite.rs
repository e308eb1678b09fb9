//! `slim` and `mend`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gfxfit_core::analysis::Slimmed;
use gfxfit_core::{ParsedQuestion, Question};
use gfxfit_rewrite::{Destination, Disk, Goal, Rewrite, Rewriter};

use crate::args::RewriteArgs;
use crate::exit::Exit;
use crate::input::{self, Progress};
use crate::output;
use crate::stdout::show;

pub(crate) fn rewrite(args: &RewriteArgs, goal: Goal, json: bool) -> Result<Exit> {
    let question = args.question()?.parse()?;
    let mut disk = Disk::new(&args.path, args.destination())?;
    gfxfit_server::on_stop_signal(disk.abandoner())?;
    let rewrite = run(goal, &question, &args.path, &mut disk)?;
    show(json, &rewrite, || output::rewrite::render(&rewrite, &args.path))?;
    Ok(Exit::of_passing(rewrite.passed))
}

/// For `size` and `plan`. It is measured only for one file or folder, and for GPUs that were named.
pub(crate) fn slimmed(paths: &[PathBuf], question: &Question, notes: &mut Vec<String>) -> Option<Slimmed> {
    let ([path], false) = (paths, question.gpus.is_empty()) else { return None };
    let mut disk = Disk::new(path, Destination::DryRun).ok()?;
    let rewrite = run(Goal::Slim { compress: false }, &question.parse().ok()?, path, &mut disk).ok()?;
    Slimmed::in_place_of_note(notes, rewrite.old_bytes, rewrite.new_bytes)
}

fn run(goal: Goal, question: &ParsedQuestion, path: &Path, disk: &mut Disk) -> Result<Rewrite> {
    let inputs = input::open(&[path.to_owned()])?;
    let (inventory, progress) = (inputs.read(), Progress::of_rewrite());
    Ok(Rewriter::new(goal, question)
        .observed_by(move |part| progress.advance_by(part))
        .run(inventory, &inputs, disk)?)
}
