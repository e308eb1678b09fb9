//! Runs across the fleet. The dashboard drives them, so they outlive the browser that asked.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gfxfit_core::{Outcome, Source};
use gfxfit_live::{Failure, FailureCode, HostPlan, HostRun, Request, Run, Stage, Submission, Verification};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use words::{clipped, sentence};

use super::store::{ResultRow, Store};
use super::{Monitor, lock, now};
use crate::queue::{Queue, Ticket};
use crate::token::Token;
use crate::upload::SpooledBody;

/// Runs that are being uploaded or are under way.
const AT_ONCE: usize = 16;
const RETRY_SAVING: Duration = Duration::from_secs(1);
const LONGEST_LABEL: usize = 200;

pub(super) struct Runs {
    monitor: Arc<Monitor>,
    store: Store,
    queue: Queue,
    /// A run stays here until all of it is saved.
    open: Mutex<HashMap<String, Arc<OpenRun>>>,
}

struct OpenRun {
    run: Mutex<Run>,
    cancellation: Notify,
}

/// What one host has to do.
struct HostJob {
    place: usize,
    host: String,
    assignment: Arc<HostPlan>,
    images: Arc<[SpooledBody]>,
    timeout: Option<f64>,
}

impl Runs {
    pub(super) fn new(monitor: Arc<Monitor>, store: Store) -> Arc<Self> {
        Arc::new(Self { monitor, store, queue: Queue::new(AT_ONCE), open: Mutex::default() })
    }

    pub(super) fn reserve(&self) -> Result<Ticket, Failure> {
        self.queue.join()
    }

    pub(super) fn under_way(&self) -> usize {
        lock(&self.open).len()
    }

    /// Returns once the run is saved. `upload` holds the images end to end.
    pub(super) async fn start(
        self: Arc<Self>,
        ticket: Ticket,
        submission: Submission,
        upload: SpooledBody,
        timeout: Option<f64>,
    ) -> Result<Run, Failure> {
        let (run, jobs) = self.prepare(submission, &upload, timeout)?;
        let open = Arc::new(OpenRun { run: Mutex::new(run.clone()), cancellation: Notify::new() });
        // In a task of its own, since a client that leaves would drop this one halfway.
        let begun = tokio::spawn(async move {
            lock(&self.open).insert(run.id.clone(), open.clone());
            let rows = (0..).zip(&run.results).map(|(place, result)| (place, result.clone(), None)).collect();
            match self.store.save_run(open.heading(), rows).await {
                Ok(()) => drop(tokio::spawn(self.drive(open, jobs, ticket))),
                Err(failure) => {
                    lock(&self.open).remove(&run.id);
                    return Err(failure);
                }
            }
            Ok(run)
        });
        begun.await.map_err(Failure::internal)?
    }

    pub(super) async fn get(&self, id: &str) -> Result<Run, Failure> {
        if let Some(open) = lock(&self.open).get(id) {
            return Ok(lock(&open.run).clone());
        }
        let unknown =
            || Failure::new(FailureCode::NotFound, "there is no such run. It may be older than the dashboard keeps");
        let mut run = self.store.run(id.to_owned()).await?.ok_or_else(unknown)?;
        if run.state.is_open() {
            run.conclude(Stage::CutOff);
        }
        Ok(run)
    }

    /// Newest first, with no results.
    pub(super) async fn list(&self, skipped: u32, most: u32) -> Result<Vec<Run>, Failure> {
        let mut runs = self.store.runs(skipped, most).await?;
        for run in runs.iter_mut().filter(|run| run.state.is_open()) {
            *run = Run { results: Vec::new(), ..self.get(&run.id).await? };
        }
        Ok(runs)
    }

    pub(super) async fn verification(&self, id: String, host: String) -> Result<Verification, Failure> {
        let unknown = || Failure::new(FailureCode::NotFound, "that run has no saved result for such a host");
        self.store.verification(id, host).await?.ok_or_else(unknown)
    }

    /// Returns once the run has ended.
    pub(super) async fn cancel(&self, id: &str) -> Result<Run, Failure> {
        lock(&self.open).get(id).inspect(|open| open.cancellation.notify_one());
        loop {
            match self.get(id).await? {
                run if run.state.is_open() => tokio::time::sleep(Duration::from_millis(20)).await,
                run => return Ok(run),
            }
        }
    }

    fn prepare(
        &self,
        mut submission: Submission,
        upload: &SpooledBody,
        timeout: Option<f64>,
    ) -> Result<(Run, Vec<HostJob>), Failure> {
        // Any program may submit, and not only one that has done this itself.
        submission.scrub();
        let ranges = submission.image_ranges();
        let items = || submission.assignments.iter().flat_map(|assignment| &assignment.items);
        if ranges.last().map_or(0, |last| last.end) != upload.size() || items().any(|(_, image)| *image >= ranges.len())
        {
            return Err(Failure::usage("the images are not those that the submission lists"));
        }
        let images: Arc<[SpooledBody]> = ranges.iter().map(|range| upload.part(range)).collect();
        let (mut results, mut jobs, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut pending = |host: &String, predicted, images| match seen.insert(host.clone()) {
            true => Ok(HostRun::new(host.clone(), self.monitor.title(host)?, predicted, images)),
            false => Err(Failure::usage("a host is in the submission twice")),
        };
        for assignment in submission.assignments.into_iter().map(Arc::new) {
            for host in &assignment.hosts {
                jobs.push(HostJob {
                    place: results.len(),
                    host: host.clone(),
                    assignment: assignment.clone(),
                    images: images.clone(),
                    timeout,
                });
                results.push(pending(host, assignment.predicted, assignment.items.len())?);
            }
        }
        for untried in submission.untried {
            let mut result = pending(&untried.host, Outcome::Unknown, 0)?;
            result.end(None, Some(&Failure::new(FailureCode::HostDown, untried.message)));
            results.push(result);
        }
        let id = Token::random().map_err(Failure::internal)?.reveal()[..12].to_owned();
        let (label, mut file) = (clipped(submission.label.trim(), LONGEST_LABEL), submission.file);
        (file.name, file.sha256) = (clipped(&file.name, LONGEST_LABEL), clipped(&file.sha256, 64));
        let selection = submission.selection.map(|selection| clipped(&selection, LONGEST_LABEL));
        let other_hosts = self.monitor.size().saturating_sub(results.len());
        let mut run = Run { id, label, file, selection, other_hosts, created: now(), results, ..Run::default() };
        run.conclude(Stage::Running);
        Ok((run, jobs))
    }

    async fn drive(self: Arc<Self>, open: Arc<OpenRun>, jobs: Vec<HostJob>, _ticket: Ticket) {
        let mut hosts: JoinSet<_> = jobs.into_iter().map(|job| job.run(self.monitor.clone(), open.clone())).collect();
        let mut unsaved = Vec::new();
        let state = loop {
            let first = tokio::select! {
                () = open.cancellation.notified() => break Stage::Cancelled,
                finished = hosts.join_next() => finished,
            };
            let Some(first) = first else { break Stage::Done };
            // Hosts that finish together share one write.
            let finished: Vec<ResultRow> =
                [first].into_iter().chain(std::iter::from_fn(|| hosts.try_join_next())).flatten().collect();
            self.record(&open, Stage::Running, finished, &mut unsaved).await;
        };
        hosts.shutdown().await;
        let left = (0..).zip(lock(&open.run).results.clone()).filter(|(_, result)| result.state.is_open());
        let ending = if state == Stage::Done { Stage::Untried } else { state };
        let mut left: Vec<ResultRow> =
            left.map(|(place, result)| (place, HostRun { state: ending, ..result }, None)).collect();
        while !self.record(&open, state, std::mem::take(&mut left), &mut unsaved).await {
            tokio::time::sleep(RETRY_SAVING).await;
        }
        lock(&self.open).remove(&lock(&open.run).id);
    }

    /// Saves results, and only then shows them. Those that cannot be saved are shown as that, and wait in `unsaved`.
    async fn record(&self, open: &OpenRun, state: Stage, rows: Vec<ResultRow>, unsaved: &mut Vec<ResultRow>) -> bool {
        let apply = |run: &mut Run| {
            rows.iter().for_each(|(place, result, _)| run.results[*place as usize] = result.clone());
            run.conclude(state);
        };
        let mut next = lock(&open.run).clone();
        apply(&mut next);
        unsaved.extend(rows.iter().cloned());
        let failure =
            self.store.save_run(Run { results: Vec::new(), unsaved: None, ..next }, unsaved.clone()).await.err();
        unsaved.retain(|_| failure.is_some());
        let run = &mut *lock(&open.run);
        apply(run);
        run.unsaved = failure.map(|failure| sentence(&failure.message));
        run.unsaved.is_none()
    }
}

impl OpenRun {
    fn heading(&self) -> Run {
        Run { results: Vec::new(), ..lock(&self.run).clone() }
    }
}

impl HostJob {
    async fn run(self, monitor: Arc<Monitor>, open: Arc<OpenRun>) -> ResultRow {
        let mut seen = None;
        let failure = self.load(&monitor, &open, &mut seen).await.err();
        let mut result = lock(&open.run).results[self.place].clone();
        seen.iter_mut().for_each(Verification::scrub);
        result.end(seen.as_ref(), failure.as_ref());
        result.scrub();
        (u32::try_from(self.place).unwrap_or(u32::MAX), result, seen)
    }

    async fn load(&self, monitor: &Monitor, open: &OpenRun, seen: &mut Option<Verification>) -> Result<(), Failure> {
        let client = monitor.connect(&self.host, self.timeout).await?;
        if client.host.kind() != self.assignment.kind {
            return Err(Failure::new(
                FailureCode::HostChanged,
                format!("the host has changed, to {}. Verify again", client.host.full_title()),
            ));
        }
        let advance = |tried| {
            let result = &mut lock(&open.run).results[self.place];
            (result.state, result.progress[0]) = (Stage::Running, tried);
        };
        let (verification, mut outcome) = (seen.insert(self.assignment.start.clone()), Ok(()));
        for (tried, (item, image)) in self.assignment.items.iter().enumerate() {
            advance(tried);
            let request =
                Request { rocm: client.host.rocm.clone(), timeout: self.timeout, ..Request::default() }.for_item(item);
            outcome = verification.absorb(item, client.verify(self.images[*image].clone(), request).await);
            if let Err(failure) = &outcome {
                verification.unverified.push(sentence(&failure.message));
                break;
            }
            advance(tried + 1);
        }
        verification.conclude(&client.host);
        outcome
    }
}
