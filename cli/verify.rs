//! Sending an input to a host, one bundle at a time, or to a dashboard.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::sync::mpsc;

use anyhow::{Context, Result};
use gfxfit_core::analysis::check_with_audits;
use gfxfit_core::{ExtractError, Sources};
use gfxfit_live::{Activity, Batch, Fleet, Item, LoadPlan, Request, Run, Stage, Verification};
use gfxfit_runtime_bridge::Linker;
use gfxfit_server::Dashboard;
use indicatif::ProgressBar;

use crate::args::Verify;
use crate::input;
use crate::output::print_note;

const NO_SPOOL: &str = "cannot gather the GPU code in a temporary file";

pub(crate) fn verify(args: &Verify) -> Result<Verification> {
    let (launch, expected) = args.kernel.parse()?;
    let question = args.question()?;
    let request = Request { launch, registry: question.registry.clone(), ..args.live.request()? };
    let inputs = input::open_spooled(&args.paths)?;
    // Before a scheduler's GPU is taken, which would stand idle meanwhile.
    let mut inventory = inputs.read_with_libraries(&args.live.reach.linker()?);
    let connection = args.live.connect()?;
    // Only for what the instructions show of an override. The plan reports any failure.
    _ = check_with_audits(&mut inventory, &inputs, |inventory| connection.host().check(inventory, &question));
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

pub(crate) fn on_fleet(args: &Verify, dashboard: &Dashboard, fleet: Fleet) -> Result<Run> {
    let (request, inputs) = (args.live.request()?, input::open_spooled(&args.paths)?);
    let inventory = inputs.read_with_libraries(&Linker::on_own_paths());
    let (scope, question, queues) = (args.run.scope(), args.question()?, QueueNotes::default());
    let fleet = dashboard.ready_for(&scope, fleet, |fleet| {
        for member in fleet.hosts.iter().filter(|member| scope.admits(&member.name)) {
            if let Some(queued @ Activity::Queued { .. }) = &member.activity {
                queues.tell(&member.name, &queued.message());
            }
        }
    })?;
    let batch = Batch::new(&inventory, &fleet.roster(), &scope, &question, None)?;
    let images = tempfile::tempfile().context(NO_SPOOL)?;
    // The batch itself reports an image that is missing.
    if let Err(ExtractError::Receiver(error)) = batch.extraction(&|bytes| (&images).write_all(bytes)).run(&inputs) {
        return Err(error).context(NO_SPOOL);
    }

    let mut submission = batch.finish()?;
    let paths: Vec<String> = args.paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    submission.identify(&paths, inputs.files()).context("cannot read the input for its hash")?;
    submission.label = args.run.label.clone().unwrap_or_default();
    submission.scrub();
    let run = dashboard.start(submission, images, &request)?;
    let progress = ProgressBar::new(run.results.len() as u64);
    let report = |run: &Run| {
        let queued = run.results.iter().filter(|result| result.state == Stage::Pending && !result.message.is_empty());
        queued.for_each(|result| progress.suspend(|| queues.tell(&result.host, &result.message)));
        progress.set_length(run.results.len() as u64);
        progress.set_position(run.results.iter().filter(|result| !result.state.is_open()).count() as u64);
    };
    let run = dashboard.follow(run, report);
    progress.finish_and_clear();
    Ok(run?)
}

/// Says why a host waits, but not at every poll.
#[derive(Default)]
struct QueueNotes(RefCell<HashSet<String>>);

impl QueueNotes {
    fn tell(&self, host: &str, why: &str) {
        let note = format!("{host}: {why}");
        if self.0.borrow_mut().insert(note.clone()) {
            print_note(&note);
        }
    }
}
