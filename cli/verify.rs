//! Sending an input to a host, one bundle at a time, or to a dashboard.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::{Context, Result};
use gfxfit_core::{ExtractError, Sources};
use gfxfit_live::{Batch, Fingerprint, Fleet, Item, LoadPlan, Request, Run, Verification};
use gfxfit_runtime_bridge::{Inputs, Linker};
use gfxfit_server::Dashboard;
use indicatif::ProgressBar;
use words::privacy::short_path;

use crate::args::Verify;
use crate::input;

const NO_SPOOL: &str = "cannot gather the GPU code in a temporary file";

pub(crate) fn verify(args: &Verify) -> Result<Verification> {
    let (launch, expected) = args.kernel.parse()?;
    let question = args.question()?;
    let request = Request { launch, registry: question.registry.clone(), ..args.live.request()? };
    let inputs = input::open_spooled(&args.paths)?;
    // Before a scheduler's GPU is taken, which would stand idle meanwhile.
    let inventory = inputs.read_with_libraries(&args.live.reach.linker()?);
    let connection = args.live.connect()?;
    let kernel = request.launch.as_ref().map(|launch| launch.kernel.as_str());
    let plan = LoadPlan::new(&inventory, connection.host(), &question, kernel)?;

    let mut replies = BTreeMap::new();
    std::thread::scope(|scope| {
        let (sender, images) = mpsc::sync_channel(0);
        let (inputs, plan) = (&inputs, &plan);
        scope.spawn(move || {
            let send = |index, item: &Item, bytes: &[u8]| _ = sender.send((index, item.clone(), bytes.to_vec()));
            inputs.deliver(&plan.extraction(&send));
        });
        for (index, item, bytes) in images {
            match connection.verify(bytes, request.for_item(&item)) {
                Err(failure) if !failure.is_about_one_image() => return Err(failure),
                reply => replies.insert(index, reply),
            };
        }
        Ok(())
    })?;

    let (mut verification, items) = plan.finish()?;
    replies.into_iter().try_for_each(|(index, reply)| verification.absorb(&items[index], reply))?;
    verification.compare(&expected, args.kernel.tolerance);
    verification.conclude(connection.host());
    Ok(verification)
}

pub(crate) fn on_fleet(args: &Verify, dashboard: &Dashboard, fleet: &Fleet) -> Result<Run> {
    let (request, inputs) = (args.live.request()?, input::open_spooled(&args.paths)?);
    let inventory = inputs.read_with_libraries(&Linker::on_own_paths());
    let batch = Batch::new(&inventory, &fleet.roster(), &args.run.scope(), &args.question()?, None)?;
    let images = tempfile::tempfile().context(NO_SPOOL)?;
    // The batch itself reports an image that is missing.
    if let Err(ExtractError::Receiver(error)) = batch.extraction(&|bytes| (&images).write_all(bytes)).run(&inputs) {
        return Err(error).context(NO_SPOOL);
    }

    let mut submission = batch.finish()?;
    (submission.label, submission.file) =
        (args.run.label.clone().unwrap_or_default(), fingerprint(&inputs, &args.paths)?);
    submission.scrub();
    let run = dashboard.start(&submission, images, &request)?;
    let progress = ProgressBar::new(run.results.len() as u64);
    let report =
        |run: &Run| progress.set_position(run.results.iter().filter(|result| !result.state.is_open()).count() as u64);
    let run = dashboard.follow(run, report);
    progress.finish_and_clear();
    Ok(run?)
}

/// `paths` are those that the user gave.
fn fingerprint(inputs: &Inputs, paths: &[PathBuf]) -> Result<Fingerprint> {
    let name = |path: &PathBuf| words::file_name(short_path(&path.to_string_lossy()).trim_end_matches('/')).to_owned();
    let names = words::short_list(paths.iter().map(name), 3);
    Fingerprint::of(names, inputs.files()).context("cannot read the input for its hash")
}
