//! The child process. It supervises workers, and only they open a runtime.
#![allow(unsafe_code, reason = "forking, and calling the runtimes")]

mod agents;
mod hip;
mod hsa;
mod hsa_launch;
mod libraries;
mod process;
mod worker;

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use gfxfit_core::Loader;
use tempfile::TempDir;

use self::process::Worker;
use crate::protocol::{self, CallResult, ChildReply, ChildRequest, Configuration, RuntimeCall};

/// Zeros after an image. HIP is told no length, and looks at the first 4096 bytes of even a shorter bundle.
const PADDING_BYTES: usize = 1 << 20;

/// Returns when its input closes, which is how it learns that the parent or the launcher is gone.
pub(crate) fn supervise() -> io::Result<()> {
    // Unbuffered, so that `poll` sees all that is unread.
    let (mut input, mut output) = (File::from(io::stdin().as_fd().try_clone_to_owned()?), io::stdout());
    protocol::greet(&mut output)?;
    let (mut configuration, mut image) = (Configuration::default(), Vec::new());
    // comgr's cache stays on, as it is for a program. In the user's own, it would keep their code and could spoil theirs.
    let cache =
        tempfile::Builder::new().prefix("gfxfit-comgr-").permissions(Permissions::from_mode(0o700)).tempdir().ok();
    // With the loader that it has used.
    let mut running: Option<(Worker, Option<Loader>)> = None;
    while let Ok((request, bytes)) = protocol::read_request(&mut input) {
        match &request {
            ChildRequest::Configure(given) => configuration = given.clone(),
            ChildRequest::Image => {
                // A program registers its fat binaries before HIP starts.
                let needs_fresh_worker = |used: Option<Loader>| used == Some(Loader::Hip);
                running.take_if(|(worker, used)| needs_fresh_worker(*used) || worker.send(&request, &bytes).is_err());
                image = bytes;
            }
            ChildRequest::Ask { question, seconds } => {
                let loader = match question {
                    RuntimeCall::Load { loader, .. } => Some(*loader),
                    RuntimeCall::Launch(_) => running.as_ref().and_then(|(_, loader)| *loader),
                    _ => None,
                };
                let mut worker = match running.take().filter(|(_, used)| *used == loader) {
                    Some((worker, _)) => worker,
                    None => Worker::fork(&[input.as_fd()], |socket| {
                        worker::work(
                            socket,
                            &configuration,
                            cache.as_ref().map(TempDir::path),
                            std::mem::take(&mut image),
                        )
                    })?,
                };
                let deadline = Duration::try_from_secs_f64(*seconds).map_err(io::Error::other)?;
                let Some((answer, bytes)) = worker.exchange(&request, &bytes, deadline, input.as_fd())? else { break };
                let reply = ChildReply { log: worker.take_log(), answer };
                // After a refusal or a launch, nothing vouches for the runtime's state.
                let is_reusable = matches!((question, &reply.answer), (RuntimeCall::Load { .. }, CallResult::Done));
                protocol::write_frame(&mut output, &reply, &bytes)?;
                running = is_reusable.then_some((worker, loader));
            }
        }
    }
    Ok(())
}
