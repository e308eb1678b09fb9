//! The dashboard's routes. No reply has a host's token in it.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use gfxfit_core::Versioned;
use gfxfit_core::live::{Failure, Fleet, Request, Run, Verification};
use serde::Serialize;
use words::clipped;

use super::runs::Runs;
use super::{Watch, metrics};
use crate::refusal::{Pairs, Reply};
use crate::upload::Upload;

/// A run's body holds all of an input's images, and a host's holds one.
const IMAGES_PER_RUN: u64 = 16;
const RUNS_LISTED: u32 = 50;

#[derive(Clone)]
struct Api {
    watch: Arc<Watch>,
    runs: Arc<Runs>,
    largest_upload: u64,
}

#[derive(Serialize)]
struct History {
    runs: Vec<Run>,
}

pub(super) fn routes(watch: Arc<Watch>, runs: Arc<Runs>, largest_upload: u64) -> Router {
    Router::new()
        .route("/api/v1/fleet", get(fleet))
        .route("/api/v1/fleet/refresh", post(async |api, pairs| request(api, pairs, false)))
        .route("/api/v1/fleet/selftest", post(async |api, pairs| request(api, pairs, true)))
        .route("/api/v1/runs", get(history).post(start))
        .route("/api/v1/runs/{id}", get(async |api: State<Api>, Path(id): Path<String>| reply(api.runs.get(&id).await)))
        .route("/api/v1/runs/{id}/result", get(result))
        .route(
            "/api/v1/runs/{id}/cancel",
            post(async |api: State<Api>, Path(id): Path<String>| reply(api.runs.cancel(&id).await)),
        )
        .route("/metrics", get(scrape))
        .with_state(Api { watch, runs, largest_upload: largest_upload * IMAGES_PER_RUN })
}

fn reply<T>(result: Result<T, Failure>) -> Reply<T> {
    Ok(Json(Versioned::new(result?)))
}

/// The values of each of `names`. Any other parameter is a mistake.
fn values<'a, const N: usize>(pairs: &'a [(String, String)], names: [&str; N]) -> Result<[Vec<&'a str>; N], Failure> {
    if let Some((name, _)) = pairs.iter().find(|(name, _)| !names.contains(&name.as_str())) {
        return Err(Failure::usage(format!("there is no parameter “{}”", clipped(name, 40))));
    }
    Ok(names.map(|wanted| pairs.iter().filter(|(name, _)| name == wanted).map(|(_, value)| value.as_str()).collect()))
}

async fn fleet(State(api): State<Api>, Query(pairs): Pairs) -> Reply<Fleet> {
    reply(values(&pairs, ["brief"]).map(|[brief]| api.watch.fleet(brief == ["true"])))
}

fn request(State(api): State<Api>, Query(pairs): Pairs, with_selftest: bool) -> Reply<Fleet> {
    let [hosts] = values(&pairs, ["host"])?;
    reply(api.watch.request(&hosts, with_selftest).map(|()| api.watch.fleet(true)))
}

async fn history(State(api): State<Api>, Query(pairs): Pairs) -> Reply<History> {
    let [skipped] = values(&pairs, ["skip"])?;
    let skipped =
        skipped.first().map_or(Ok(0), |text| text.parse()).map_err(|_| Failure::usage("skip is a whole number"))?;
    reply(api.runs.list(skipped, RUNS_LISTED).await.map(|runs| History { runs }))
}

async fn start(State(api): State<Api>, Query(pairs): Pairs, body: Body) -> Reply<Run> {
    let ([size, timeout], mut request) = (values(&pairs, ["submission", "timeout"])?, Request::default());
    timeout.into_iter().try_for_each(|seconds| request.set_timeout(seconds))?;
    let ticket = api.runs.reserve()?;
    let mut upload = Upload::spool(body, api.largest_upload).await?;
    let submission = serde_json::from_slice(&upload.take(size.first().unwrap_or(&""))?);
    let submission = submission.map_err(|error| Failure::usage(format!("the submission is malformed: {error}")))?;
    reply(api.runs.start(ticket, submission, upload, request.timeout).await)
}

async fn result(State(api): State<Api>, Path(id): Path<String>, Query(pairs): Pairs) -> Reply<Verification> {
    let [host] = values(&pairs, ["host"])?;
    reply(api.runs.verification(id, host.concat()).await)
}

async fn scrape(State(api): State<Api>) -> impl IntoResponse {
    let text = metrics::render(&api.watch.fleet(false), api.runs.under_way());
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
