//! Sending an input to a host, one bundle at a time, or to a dashboard.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{OnceLock, mpsc};

use anyhow::{Context, Result};
use gfxfit_core::live::{Batch, Fleet, Item, Plan, Request, Run, Verification};
use gfxfit_server::Dashboard;
use indicatif::ProgressBar;

use crate::args::Verify;
use crate::input::{Inputs, Linker, with_libraries};

const NO_SPOOL: &str = "cannot gather the GPU code in a temporary file";

pub(crate) fn verify(args: &Verify) -> Result<Verification> {
    let (launch, expected) = args.kernel.parse()?;
    let request = Request { launch, ..args.live.request()? };
    let inputs = Inputs::at(&args.paths)?.spooled()?;
    // Before a scheduler's GPU is taken, which would stand idle meanwhile.
    let inventory = with_libraries(inputs.read()?, &args.live.reach.linker()?)?;
    let connection = args.live.connect()?;
    let kernel = request.launch.as_ref().map(|launch| launch.kernel.as_str());
    let plan = Plan::new(&inventory, connection.host(), &args.question(), kernel)?;

    let mut replies = BTreeMap::new();
    std::thread::scope(|scope| {
        let (sender, images) = mpsc::sync_channel(0);
        let (inputs, plan) = (&inputs, &plan);
        let reader = scope.spawn(move || {
            let send = |index, item: &Item, bytes: &[u8]| _ = sender.send((index, item.clone(), bytes.to_vec()));
            inputs.extract(&plan.extraction(&send))
        });
        for (index, item, bytes) in images {
            match connection.verify(bytes, request.for_item(&item)) {
                Err(failure) if !failure.is_about_one_image() => return Err(failure.into()),
                reply => replies.insert(index, reply),
            };
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;

    let (mut verification, items) = plan.finish()?;
    replies.into_iter().try_for_each(|(index, reply)| verification.absorb(&items[index], reply))?;
    verification.compare(&expected, args.kernel.tolerance);
    verification.conclude(connection.host());
    Ok(verification)
}

pub(crate) fn on_fleet(args: &Verify, dashboard: &Dashboard, fleet: &Fleet) -> Result<Run> {
    let (request, inputs) = (args.live.request()?, Inputs::at(&args.paths)?.spooled()?);
    let inventory = with_libraries(inputs.read()?, &Linker::on_own_paths())?;
    let batch = Batch::new(&inventory, &fleet.roster(), &args.run.scope(), &args.question(), None)?;
    let (images, first_error) = (tempfile::tempfile().context(NO_SPOOL)?, OnceLock::new());
    let keep = |bytes: &[u8]| (&images).write_all(bytes).unwrap_or_else(|error| drop(first_error.set(error)));
    inputs.extract(&batch.extraction(&keep))?;
    first_error.into_inner().map_or(Ok(()), Err).context(NO_SPOOL)?;

    let mut submission = batch.finish()?;
    (submission.label, submission.file) =
        (args.run.label.clone().unwrap_or_default(), inputs.fingerprint(&args.paths)?);
    submission.scrub();
    let run = dashboard.start(&submission, images, &request)?;
    let progress = ProgressBar::new(run.results.len() as u64);
    let report =
        |run: &Run| progress.set_position(run.results.iter().filter(|result| !result.state.is_open()).count() as u64);
    let run = dashboard.follow(run, report);
    progress.finish_and_clear();
    Ok(run?)
}
