//! Files that have been read, by a pool of workers.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::{try_join, try_join_all};
use gfxfit_messages::{Overview, Parcel, PickedFile, Request, Task, common_top};
use wasm_bindgen::JsValue;

use super::{Job, Progress};
use crate::services::engine::{Engine, Fallible};
use crate::services::pool::Pool;

/// A file of this size is divided among the workers. Smaller ones go to a worker whole, up to this much at a time.
const SHARED_BYTES: u64 = 4 << 20;
const FILES_AT_A_TIME: usize = 200;

pub(crate) struct Input {
    pub(crate) overview: Overview,
    /// It answers what takes a moment. Each long job has a worker of its own, so that it can be stopped.
    pub(crate) engine: Engine,
    pub(super) files: Vec<PickedFile>,
    entries: Vec<Parcel>,
    /// For each `Depth`, once they have been read.
    pub(super) kernels: [RefCell<Option<Vec<Parcel>>>; 2],
}

/// Files that are chosen again are other files, whatever their names and dates.
impl PartialEq for Input {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Input {
    /// Has a worker take up these files, without reading them again.
    pub(crate) async fn open_in(&self, engine: &Engine, registry: Option<String>) -> Fallible<()> {
        let request = Request::Open { files: self.files.clone(), entries: self.entries.clone(), registry };
        engine.ask::<Overview>(&request).await.map(drop)
    }

    pub(crate) async fn new_engine(&self, registry: Option<String>) -> Fallible<Engine> {
        let engine = Engine::start().await?;
        self.open_in(&engine, registry).await.map(|()| engine)
    }
}

/// What was given to be read. No two are equal, so each starts a new read.
pub(crate) struct Given {
    /// Empty while a folder is listed or a sample fetched.
    pub(crate) title: String,
    pub(crate) size: u64,
    pub(crate) files: Vec<PickedFile>,
}

impl PartialEq for Given {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

pub(crate) type Reading = Job<Given, Input>;

impl Reading {
    pub(crate) fn input(&self) -> Option<&Rc<Input>> {
        self.answer(self.asked()?)
    }

    pub(crate) fn read(&self, mut files: Vec<PickedFile>) {
        files.sort_by(|one, other| one.path.cmp(&other.path));
        let title = common_top(&files).map_or_else(|| words::count(files.len(), "file"), str::to_owned);
        let size = files.iter().map(PickedFile::size).sum();
        let doing = format!("Reading {}", words::bytes(size));
        self.start(Given { title, size, files }, &doing, async |given, progress| {
            read(given.files.clone(), given.size, progress).await
        });
    }

    /// For files that take a while to list or fetch. Any that are given meanwhile take their place.
    pub(crate) fn read_when_there(&self, files: impl Future<Output = Result<Vec<PickedFile>, JsValue>> + 'static) {
        let job = self.clone();
        self.start(
            Given { title: String::new(), size: 0, files: Vec::new() },
            "Gathering the files",
            async move |_, _| {
                job.read(
                    files
                        .await
                        .map_err(|_| "The browser could not get at those files. Try choosing them with the button.")?,
                );
                // The read has replaced this job.
                std::future::pending().await
            },
        );
    }
}

async fn read(files: Vec<PickedFile>, size: u64, progress: &Progress) -> Fallible<Input> {
    if files.is_empty() {
        return Err("There were no files in that.".to_owned());
    }
    let pool = Pool::new();
    let entries = try_join_all(batches(&files).into_iter().map(|batch| read_batch(batch, &pool, progress, size)));
    let (entries, engine) = try_join(entries, Engine::start()).await?;
    let overview =
        engine.ask(&Request::Open { files: files.clone(), entries: entries.clone(), registry: None }).await?;
    Ok(Input { overview, engine, files, entries, kernels: Default::default() })
}

/// In the order of the files. A large one is alone.
fn batches(files: &[PickedFile]) -> Vec<&[PickedFile]> {
    let (mut batches, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (index, file) in files.iter().enumerate() {
        bytes += file.size();
        if index > start && (bytes >= SHARED_BYTES || index - start == FILES_AT_A_TIME) {
            batches.push(&files[start..index]);
            (start, bytes) = (index, file.size());
        }
    }
    batches.push(&files[start..]);
    batches
}

async fn read_batch(batch: &[PickedFile], pool: &Pool, progress: &Progress, whole: u64) -> Fallible<Parcel> {
    let mut unread: u64 = batch.iter().map(PickedFile::size).sum();
    let mut files: Vec<_> = batch.iter().map(|file| (file.clone(), Vec::new())).collect();
    if let [(file, pieces)] = &mut files[..]
        && unread >= SHARED_BYTES
    {
        let tasks: Vec<Task> = pool.ask(Request::Split(file.clone()), Default::default()).await?;
        unread = unread.saturating_sub(tasks.iter().map(|task| task.size).sum());
        let read =
            |task: Task| pool.ask(Request::ReadPieces(file.clone(), task.parcel), progress.following(task.size, whole));
        *pieces = try_join_all(tasks.into_iter().map(read)).await?;
    }
    pool.ask(Request::ReadFiles(files), progress.following(unread, whole)).await
}
