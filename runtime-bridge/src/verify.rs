//! Loading one image on each GPU, and launching one of its kernels.

use gfxfit_core::{Loader, Source};
use gfxfit_live::{
    Dispatch, Failure, FailureCode, GpuResult, Host, Image, Launch, Load, Observed, Prediction, Request, Verification,
};

use crate::Session;
use crate::protocol::{CallResult, ChildReply, RuntimeCall};
use crate::session::unexpected_answer;
use gfxfit_core::analysis::Signature;

const BROKEN_GPU: &str =
    "gfxfit's own kernel does not load on this GPU either, so the fault is the host's. See `gfxfit selftest`.";
const NEEDS_HIP: &str = "The kernel declares a buffer for printf, assert or malloc, which only HIP serves. If it uses \
    one, launch it with --loader hip-module.";

impl Session {
    /// `source` is one code object or bundle. `host` is what [`Session::agents`] gave.
    pub fn verify(&mut self, host: &Host, source: &impl Source, request: &Request) -> Result<Verification, Failure> {
        let mut verification = self.try_image(host, source, request)?;
        for result in &mut verification.results {
            for load in result.loads.iter_mut().filter(|load| !load.agrees && load.observed != Some(Observed::Loads)) {
                // A GPU on which nothing loads says nothing about this image.
                if self.fails_on_own_kernel(host, result.device, load.loader)? {
                    (load.agrees, load.reason) = (true, Some(BROKEN_GPU.to_owned()));
                }
            }
        }
        verification.conclude(host);
        Ok(verification)
    }

    /// The same, but whatever contradicts a prediction is laid to the prediction.
    pub(crate) fn try_image(
        &mut self,
        host: &Host,
        source: &impl Source,
        request: &Request,
    ) -> Result<Verification, Failure> {
        let registry = request.registry.as_deref();
        let (image, loader) = (Image::read(source)?.named_by(registry)?, request.loader.unwrap_or(Loader::HipModule));
        let mut verification =
            Verification { problems: image.problems().to_vec(), ..Verification::empty(host.usable()?) };
        gfxfit_live::require_drivable(loader)?;
        if let Some(problem) = image.problems().first().filter(|_| loader.is_hip()) {
            let message =
                format!("{} HIP is told no length and would read past the end, so it was not asked", problem.message);
            return Err(Failure::new(FailureCode::Damaged, message));
        }
        if let Some(gpu) = request.gpus.iter().find(|&&gpu| gpu >= host.agents.len()) {
            return Err(Failure::usage(format!("the host has no GPU {gpu}")));
        }
        verification.results.retain(|result| request.gpus.is_empty() || request.gpus.contains(&result.device));

        // Everything is checked before anything is loaded.
        let (predictions, mut prepared) = (image.predictions(host, loader, registry), Vec::new());
        for result in &verification.results {
            let (agent, prediction) = (&host.agents[result.device], &predictions[result.device]);
            let kernels = prediction.target.iter().flat_map(|target| image.kernels(target)).collect::<Vec<_>>();
            let dispatch = request.launch.as_ref().map(|launch| launch.dispatch(&kernels, agent)).transpose()?;
            prepared.push((names(&kernels, loader), dispatch));
        }
        self.send_image(source)?;
        for (result, (kernels, dispatch)) in verification.results.iter_mut().zip(prepared) {
            let device = device(host, result.device, loader);
            result.loads.push(self.load(loader, device, kernels, &predictions[result.device])?);
            if let Some((launch, dispatch)) = request.launch.as_ref().zip(dispatch) {
                self.launch(launch, dispatch, result)?;
            }
        }
        verification.conclude(host);
        Ok(verification)
    }

    fn load(
        &mut self,
        loader: Loader,
        device: usize,
        kernels: Vec<String>,
        prediction: &Prediction,
    ) -> Result<Load, Failure> {
        let (resolved, seconds) = (kernels.len() as u64, self.settings.seconds_to_load(kernels.len()));
        // A registered fat binary is loaded only when one of its kernels is wanted.
        let through = if loader == Loader::Hip && kernels.is_empty() { Loader::HipModule } else { loader };
        let (observed, error, log) =
            outcome(self.ask(RuntimeCall::Load { loader: through, device, kernels }, seconds, &[])?.0)?;
        Ok(Load {
            path: String::new(),
            offset: 0,
            copies: 1,
            loader,
            predicted: prediction.outcome,
            reason: (observed == Observed::TimedOut).then(|| too_slow(seconds)).or(prediction.reason.clone()),
            observed: Some(observed),
            error,
            agrees: observed.bears_out(prediction.outcome),
            kernels: if observed == Observed::Loads { resolved } else { 0 },
            log,
        })
    }

    /// A fault in the user's kernel is no wrong prediction, so `agrees` stays as the load left it.
    fn launch(&mut self, launch: &Launch, dispatch: Dispatch, result: &mut GpuResult) -> Result<(), Failure> {
        let Some(load) = result.loads.last_mut().filter(|load| load.observed == Some(Observed::Loads)) else {
            result.launch = Some("not launched: the code did not load".to_owned());
            return Ok(());
        };
        let lacks_buffers = dispatch.may_need_hip && load.loader == Loader::Hsa;
        let (reply, bytes) = self.ask(RuntimeCall::Launch(dispatch), self.settings.seconds(), &launch.inputs())?;
        let (observed, error, log) = outcome(reply)?;
        load.log += &log;
        if lacks_buffers && observed != Observed::Loads {
            load.reason = Some(NEEDS_HIP.to_owned());
        }
        result.launch = Some(match (observed, &error) {
            (Observed::Loads, _) => "ok".to_owned(),
            (Observed::Fails, Some(status)) => status.clone(),
            _ => Observed::name(Some(observed)).to_owned(),
        });
        match observed {
            Observed::Loads => result.outputs = Some(launch.outputs(&bytes)),
            Observed::Crashed | Observed::TimedOut => (load.observed, load.error) = (Some(observed), error),
            _ => {}
        }
        Ok(())
    }
}

fn too_slow(seconds: f64) -> String {
    format!("The runtime gave no answer in {seconds} s. Give a longer --timeout, or see `gfxfit selftest`.")
}

fn names(kernels: &[Signature], loader: Loader) -> Vec<String> {
    let name = |kernel: &Signature| if loader.is_hip() { kernel.name.clone() } else { kernel.symbol.clone() };
    kernels.iter().map(name).collect()
}

/// HIP is asked for a GPU that it does not list by an index past all of its own, so that the refusal is its own too.
fn device(host: &Host, agent: usize, loader: Loader) -> usize {
    if loader.is_hip() { host.agents[agent].hip_device.unwrap_or(host.agents.len()) } else { agent }
}

/// What was observed, the error, and the log.
fn outcome(ChildReply { answer, log }: ChildReply) -> Result<(Observed, Option<String>, String), Failure> {
    Ok(match answer {
        CallResult::Done => (Observed::Loads, None, log),
        CallResult::Refused(status) => (Observed::Fails, Some(status), log),
        CallResult::Crashed { how } => (Observed::Crashed, Some("crash".to_owned()), format!("{log}[{how}]\n")),
        CallResult::TimedOut => (Observed::TimedOut, None, log),
        _ => return Err(unexpected_answer()),
    })
}
