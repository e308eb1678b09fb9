//! One way to ask a host, whether through a child process or over HTTP.

use std::time::Duration;

use gfxfit_core::live::{Failure, Host, Request, Verification};
use gfxfit_runtime_bridge::{Access, Control, Session};
use reqwest::Method;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use crate::client::Remote;

/// A self-test's five cases, each a load and a launch.
const STEPS_PER_GPU: u32 = 10;

/// Where a host's runtime is.
pub enum Endpoint {
    /// On this machine, or behind a launcher.
    Bridge(Access),
    /// Behind `gfxfit serve`.
    Server(Remote),
}

/// A host that has reported its GPUs. Its calls block. Keep it on the thread that opened it, as a [`Session`] asks.
pub struct Connection {
    /// What it reported.
    pub host: Host,
    channel: Channel,
}

enum Channel {
    Bridge(Session),
    Server(Remote, Runtime),
}

impl Connection {
    /// Takes the release, the variables and the timeout of `request`.
    pub fn open(endpoint: Endpoint, request: &Request) -> Result<Self, Failure> {
        let mut channel = match endpoint {
            Endpoint::Bridge(access) => Channel::Bridge(Session::new(access, request, Control::default())),
            Endpoint::Server(remote) => {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                Channel::Server(remote, runtime.map_err(|error| Failure::new("internal", error.to_string()))?)
            }
        };
        let host = match &mut channel {
            Channel::Bridge(session) => session.agents(request.rocm.as_deref())?,
            Channel::Server(remote, runtime) => {
                let (query, _) = Request { launch: None, ..request.clone() }.to_query();
                runtime.block_on(remote.ask((Method::GET, "agents"), &query, Vec::new().into(), Duration::ZERO))?
            }
        };
        Ok(Self { host, channel })
    }

    /// `image` is one code object or bundle.
    pub fn verify(&mut self, image: &[u8], request: &Request) -> Result<Verification, Failure> {
        match &mut self.channel {
            Channel::Bridge(session) => session.verify(&self.host, &image, request),
            Channel::Server(remote, runtime) => {
                let (query, mut body) = request.to_query();
                body.extend_from_slice(image);
                runtime.block_on(post(remote, "verify", &query, body, longest_work(&self.host, request)))
            }
        }
    }

    /// With `requires_generic`, generic code has to run even where that is not predicted.
    pub fn selftest(&mut self, request: &Request, requires_generic: bool) -> Result<Verification, Failure> {
        match &mut self.channel {
            Channel::Bridge(session) => session.selftest(&self.host, request.loader, requires_generic),
            Channel::Server(remote, runtime) => {
                let (mut query, body) = request.to_query();
                query.extend(requires_generic.then(|| ("require", "generic".to_owned())));
                runtime.block_on(post(remote, "selftest", &query, body, longest_work(&self.host, request)))
            }
        }
    }
}

async fn post<T: DeserializeOwned>(
    remote: &Remote,
    route: &str,
    query: &[(&str, String)],
    body: Vec<u8>,
    work: Duration,
) -> Result<T, Failure> {
    remote.ask((Method::POST, route), query, body.into(), work).await
}

/// The host keeps the real deadlines. This one is for a host that has stopped keeping them.
fn longest_work(host: &Host, request: &Request) -> Duration {
    Duration::from_secs_f64(request.seconds() * host.agents.len() as f64) * STEPS_PER_GPU
}
