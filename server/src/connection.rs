//! The command's side of a host or a dashboard. These calls block.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gfxfit_live::{Failure, FailureCode, Fleet, Host, Request, Run, Submission, Verification};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use crate::client::{BodyPart, Call, LARGE_REPLY, Remote};
use crate::host_client::{Endpoint, HostClient};
use crate::listener::stop_signal;
use crate::upload::SpooledBody;

/// An upload of gigabytes takes its time, and the dashboard drops one that stalls.
const LONGEST_UPLOAD: Duration = Duration::from_secs(6 * 3600);
const POLL_PAUSE: Duration = Duration::from_millis(300);

/// A host that has reported its GPUs.
pub struct Connection {
    /// Dropped first, since the runtime waits for the client's thread.
    client: HostClient,
    runtime: Runtime,
}

impl Connection {
    /// Takes the release, the variables and the timeout of `request`.
    pub fn open(endpoint: Endpoint, request: &Request) -> Result<Self, Failure> {
        let runtime = runtime()?;
        Ok(Self { client: runtime.block_on(HostClient::open(endpoint, request))?, runtime })
    }

    /// What it reported.
    pub fn host(&self) -> &Host {
        &self.client.host
    }

    /// `image` is one code object or bundle.
    pub fn verify(&self, image: Vec<u8>, request: Request) -> Result<Verification, Failure> {
        self.runtime.block_on(self.client.verify(image, request))
    }

    /// With `requires_generic`, generic code has to run even where that is not predicted.
    pub fn selftest(&self, request: &Request, requires_generic: bool) -> Result<Verification, Failure> {
        self.runtime.block_on(self.client.selftest(request, requires_generic))
    }
}

/// A dashboard's API.
pub struct Dashboard {
    remote: Remote,
    runtime: Runtime,
}

impl Dashboard {
    /// Nothing is asked yet.
    pub fn new(remote: Remote) -> Result<Self, Failure> {
        Ok(Self { remote, runtime: runtime()? })
    }

    /// As it was last seen.
    pub fn fleet(&self) -> Result<Fleet, Failure> {
        self.ask_of_fleet(call("fleet", None))
    }

    /// Has every host asked again, and returns at once.
    pub fn refresh(&self) -> Result<Fleet, Failure> {
        self.ask_of_fleet(call("fleet/refresh", Some(Vec::new())))
    }

    /// Has every host run its self-test, and returns at once.
    pub fn selftest(&self) -> Result<Fleet, Failure> {
        self.ask_of_fleet(call("fleet/selftest", Some(Vec::new())))
    }

    /// `images` holds them end to end. Of `request`, only the timeout counts.
    pub fn start(&self, submission: &Submission, images: File, request: &Request) -> Result<Run, Failure> {
        let head = serde_json::to_vec(submission).map_err(Failure::internal)?;
        let query = vec![("submission", head.len().to_string()), ("timeout", request.seconds().to_string())];
        let images = SpooledBody::of(images, submission.images.iter().sum());
        self.ask(Call { query, work: LONGEST_UPLOAD, ..call("runs", Some(vec![Arc::new(head), Arc::new(images)])) })
    }

    /// Shows `run` to `report` until it ends. Ctrl-C or SIGTERM cancels it, so that no job is left in a queue.
    pub fn follow(&self, mut run: Run, report: impl Fn(&Run)) -> Result<Run, Failure> {
        let mut interruption = self.runtime.spawn(stop_signal());
        while run.state.is_open() {
            report(&run);
            let pause = async { timeout(POLL_PAUSE, &mut interruption).await.is_ok() };
            run = match self.runtime.block_on(pause) {
                true => return self.ask(call(&format!("runs/{}/cancel", run.id), Some(Vec::new()))),
                false => self.ask(call(&format!("runs/{}", run.id), None))?,
            };
        }
        Ok(run)
    }

    /// Where a teammate finds a run.
    pub fn link(&self, id: &str) -> String {
        let mut link = self.remote.url.clone();
        link.query_pairs_mut().append_pair("run", id);
        link.into()
    }

    /// The fleet, once no host is being asked or tested, or else as it is when the wait is over.
    pub fn settled(&self, mut fleet: Fleet) -> Result<Fleet, Failure> {
        let started = Instant::now();
        while fleet.hosts.iter().any(|member| member.busy) && started.elapsed() < self.remote.wait {
            std::thread::sleep(POLL_PAUSE);
            fleet = self.fleet()?;
        }
        Ok(fleet)
    }

    fn ask<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T, Failure> {
        self.runtime.block_on(self.remote.ask(call))
    }

    fn ask_of_fleet(&self, call: Call<'_>) -> Result<Fleet, Failure> {
        self.ask(call).map_err(|failure| match failure.code {
            FailureCode::NotFound => {
                Failure::usage(format!("{} is no dashboard: it was started without --hosts", self.remote.url))
            }
            _ => failure,
        })
    }
}

fn call(route: &str, body: Option<Vec<BodyPart>>) -> Call<'_> {
    Call { body, ..Call::get(route, Vec::new(), LARGE_REPLY) }
}

fn runtime() -> Result<Runtime, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Failure::internal)
}
