//! `agents`, `verify` and `selftest` over HTTP. Each request that loads code gets a child process of its own.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use gfxfit_core::Versioned;
use gfxfit_core::live::{Failure, Host, Request, Verification};
use gfxfit_runtime_bridge::{Access, Control, Session};

use crate::queue::Queue;
use crate::refusal::{Pairs, Reply};
use crate::upload::Upload;

/// Requests that are uploading, waiting for the GPUs or using them.
const LOADS: usize = 16;
/// These load nothing and mostly find a fresh answer, so they have a queue of their own that no hung kernel holds up.
const INQUIRIES: usize = 128;
/// A library comes as hundreds of requests, and listing the agents costs more than loading a bundle.
const FRESH: Duration = Duration::from_secs(5);

struct Api {
    access: Access,
    rocm: Option<String>,
    largest_upload: u64,
    loads: Queue,
    inquiries: Queue,
    latest: Mutex<Option<Sighting>>,
}

struct Sighting {
    at: Instant,
    env: Vec<(String, String)>,
    host: Host,
}

pub(crate) fn routes(access: Access, rocm: Option<String>, largest_upload: u64) -> Router {
    let (loads, inquiries) = (Queue::new(LOADS), Queue::new(INQUIRIES));
    Router::new()
        .route("/api/v1/agents", get(agents))
        .route("/api/v1/verify", post(verify))
        .route("/api/v1/selftest", post(selftest))
        .with_state(Arc::new(Api { access, rocm, largest_upload, loads, inquiries, latest: Mutex::default() }))
}

async fn agents(State(api): State<Arc<Api>>, Query(pairs): Pairs) -> Reply<Host> {
    let request = without_launch(&pairs)?;
    let host = api.inquiries.join()?.run(move |control| Ok(api.open(&request, control)?.1));
    Ok(Json(Versioned::new(host.await?)))
}

async fn verify(State(api): State<Arc<Api>>, Query(pairs): Pairs, body: Body) -> Reply<Verification> {
    let ticket = api.loads.join()?;
    let mut upload = Upload::spool(body, api.largest_upload).await?;
    let verification = ticket.run(move |control| {
        let request = Request::from_query(&pairs, &mut |count| upload.take(count))?;
        let (mut session, host) = api.open(&request, control)?;
        session.verify(&host, &upload, &request)
    });
    Ok(Json(Versioned::new(verification.await?)))
}

async fn selftest(State(api): State<Arc<Api>>, Query(mut pairs): Pairs) -> Reply<Verification> {
    let requires_generic = pairs.extract_if(.., |(name, value)| name == "require" && value == "generic").count() > 0;
    let request = without_launch(&pairs)?;
    let test = api.loads.join()?.run(move |control| {
        let (mut session, host) = api.open(&request, control)?;
        session.selftest(&host, request.loader, requires_generic)
    });
    Ok(Json(Versioned::new(test.await?)))
}

fn without_launch(pairs: &[(String, String)]) -> Result<Request, Failure> {
    match pairs.iter().any(|(name, _)| name == "launch") {
        true => Err(Failure::usage("only /api/v1/verify launches a kernel")),
        false => Request::from_query(pairs, &mut |_| Ok(Vec::new())),
    }
}

impl Api {
    fn open(&self, request: &Request, control: Control) -> Result<(Session, Host), Failure> {
        let mut session = Session::new(self.access.clone(), request, control);
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |seen: &&Sighting| seen.at.elapsed() < FRESH && seen.env == request.env;
        let remembered = latest().as_ref().filter(is_current).map(|seen| seen.host.clone());
        let host = match remembered {
            Some(host) => host,
            None => {
                let host = session.agents(self.rocm.as_deref())?;
                *latest() = Some(Sighting { at: Instant::now(), env: request.env.clone(), host: host.clone() });
                host
            }
        };
        Ok((session, host.with_release(request.rocm.as_deref())?))
    }
}
