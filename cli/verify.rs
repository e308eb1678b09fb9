//! Sending an input to a host, one bundle at a time.

use std::collections::BTreeMap;
use std::sync::mpsc;

use anyhow::Result;
use gfxfit_core::live::{Item, Plan, Request, Verification};

use crate::args::Verify;
use crate::input::Inputs;

pub(crate) fn verify(args: &Verify) -> Result<Verification> {
    let (launch, expected) = args.kernel.parse()?;
    let request = Request { launch, ..args.live.request()? };
    let inputs = Inputs::at(&args.paths)?.spooled()?;
    // Before a scheduler's GPU is taken, which would stand idle meanwhile.
    let inventory = inputs.read()?;
    let mut connection = args.live.connect()?;
    let kernel = request.launch.as_ref().map(|launch| launch.kernel.as_str());
    let plan = Plan::new(&inventory, &connection.host, &args.question(), kernel)?;

    let mut replies = BTreeMap::new();
    std::thread::scope(|scope| {
        let (sender, images) = mpsc::sync_channel(0);
        let (inputs, plan) = (&inputs, &plan);
        let reader = scope.spawn(move || {
            let send = |index, item: &Item, bytes: &[u8]| _ = sender.send((index, item.clone(), bytes.to_vec()));
            inputs.extract(&plan.extraction(&send))
        });
        for (index, item, bytes) in images {
            match connection.verify(&bytes, &request.for_item(&item)) {
                Err(failure) if !failure.spares_the_rest() => return Err(failure.into()),
                reply => replies.insert(index, reply),
            };
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;

    let (mut verification, items) = plan.finish()?;
    replies.into_iter().try_for_each(|(index, reply)| verification.absorb(&items[index], reply))?;
    verification.compare(&expected, args.kernel.tolerance);
    verification.conclude(&connection.host);
    Ok(verification)
}
