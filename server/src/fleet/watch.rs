//! Keeping track of the hosts. Each has a task of its own, so none can delay another.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gfxfit_core::live::{Failure, Fleet, Member, Request, SelftestRecord, Status};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use words::{clipped, sentence};

use super::hosts_file::{Entry, Hosts};
use super::store::Store;
use super::{headless, lock, now};
use crate::line::{Endpoint, Line};

const FIRST_RETRY: Duration = Duration::from_secs(1);
/// A host that stays down is asked this many times more seldom.
const SLOWEST_BACK_OFF: u32 = 4;
const SAVE_EVERY: Duration = Duration::from_secs(2);

/// A host's row in the file, and its address if the row stands for many.
type Key = (usize, Option<SocketAddr>);

pub(crate) struct Watch {
    entries: Vec<Entry>,
    poll: Duration,
    store: Store,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    hosts: BTreeMap<Key, Watched>,
    keys: HashMap<String, Key>,
    /// From before the last start, until a host of that name is watched.
    remembered: HashMap<String, Member>,
    changed: BTreeSet<Key>,
    unsaved: Option<String>,
}

struct Watched {
    member: Member,
    entry: Entry,
    wants_selftest: bool,
    nudge: Arc<Notify>,
    task: Option<AbortHandle>,
}

impl Watch {
    pub(super) fn new(Hosts(entries): Hosts, poll: Duration, store: Store) -> Result<Self, Failure> {
        let remembered = store.members()?.into_iter().map(|member| (member.name.clone(), member)).collect();
        let mut state = State { remembered, ..State::default() };
        entries.iter().enumerate().for_each(|(row, entry)| state.add((row, None), entry.clone()));
        Ok(Self { entries, poll, store, state: Mutex::new(state) })
    }

    /// Polls and saves for as long as the server runs.
    pub(crate) async fn keep(self: Arc<Self>) {
        for (row, entry) in self.entries.iter().enumerate() {
            match entry.each_address {
                true => drop(tokio::spawn(self.clone().follow_name(row))),
                false => drop(tokio::spawn(self.clone().follow_host((row, None)))),
            }
        }
        loop {
            self.save().await;
            sleep(SAVE_EVERY).await;
        }
    }

    pub(super) fn fleet(&self, is_brief: bool) -> Fleet {
        let state = lock(&self.state);
        Fleet {
            unsaved: state.unsaved.clone(),
            ..Fleet::of(state.hosts.values().map(|watched| &watched.member), is_brief)
        }
    }

    /// How many hosts there are.
    pub(super) fn size(&self) -> usize {
        lock(&self.state).hosts.len()
    }

    /// Has these hosts asked again or, with no names, all of them.
    pub(super) fn request(&self, names: &[&str], with_selftest: bool) -> Result<(), Failure> {
        let state = &mut *lock(&self.state);
        let named = names.iter().map(|name| state.key(name)).collect::<Result<BTreeSet<_>, _>>()?;
        for (_, watched) in state.hosts.iter_mut().filter(|(key, _)| names.is_empty() || named.contains(key)) {
            // A launcher's job that already waits will do.
            if !watched.member.busy || (with_selftest && !watched.wants_selftest) {
                watched.nudge.notify_one();
            }
            watched.member.busy = true;
            watched.wants_selftest |= with_selftest && !watched.entry.each_address;
        }
        Ok(())
    }

    /// Its kind, as last seen.
    pub(super) fn title(&self, name: &str) -> Result<String, Failure> {
        let state = lock(&self.state);
        let member = &state.hosts[&state.key(name)?].member;
        Ok(member.last_seen.map(|_| member.host.full_title()).unwrap_or_default())
    }

    /// Opens a line to a host, and takes note of how that went.
    pub(super) async fn connect(&self, name: &str, timeout: Option<f64>) -> Result<Line, Failure> {
        let (key, entry) = {
            let state = lock(&self.state);
            state.key(name).map(|key| (key, state.hosts[&key].entry.clone()))?
        };
        let line = Line::open(entry.endpoint, &Request { rocm: entry.rocm, timeout, ..Request::default() }).await;
        let report = line.as_ref().map(|line| line.host.clone()).map_err(Failure::clone);
        self.update(key, |watched| watched.member.record(report, now()));
        Ok(line?.waiting(entry.wait))
    }

    async fn follow_host(self: Arc<Self>, key: Key) -> Option<()> {
        let (entry, nudge) = self.read(key, |watched| (watched.entry.clone(), watched.nudge.clone()))?;
        let (on_request, mut pause) = (matches!(entry.endpoint, Endpoint::Bridge(_)), Duration::ZERO);
        loop {
            if on_request {
                nudge.notified().await;
                self.update(key, |watched| watched.member.status = Status::Pending);
            }
            let line = self.connect(&entry.name, None).await;
            if self.read(key, |watched| watched.wants_selftest)? {
                let record = selftest(line.as_ref(), &entry).await;
                self.update(key, |watched| (watched.member.selftest, watched.wants_selftest) = (Some(record), false));
            }
            pause = match line {
                Ok(_) => Duration::ZERO,
                Err(_) => (pause * 2).clamp(FIRST_RETRY, self.poll * SLOWEST_BACK_OFF),
            };
            drop(line);
            // What was just done answers any request that came meanwhile.
            let _ = timeout(Duration::ZERO, nudge.notified()).await;
            self.update(key, |watched| {
                watched.member.busy = watched.wants_selftest;
                watched.wants_selftest.then(|| nudge.notify_one())
            });
            if !on_request {
                let _ = timeout(if pause.is_zero() { self.poll } else { pause }, nudge.notified()).await;
            }
        }
    }

    /// While the name cannot be looked up, the row itself shows as a host that is down.
    async fn follow_name(self: Arc<Self>, row: usize) {
        let (own, entry) = ((row, None), &self.entries[row]);
        loop {
            if let Err(failure) = headless::addresses(entry).await.and_then(|addresses| self.adopt(row, &addresses)) {
                let state = &mut *lock(&self.state);
                if !state.hosts.contains_key(&own) {
                    state.add(own, entry.clone());
                }
                state.hosts.entry(own).and_modify(|Watched { member, .. }| {
                    member.record(Err(failure), now());
                    member.busy = false;
                });
            }
            let nudge = self.read(own, |watched| watched.nudge.clone()).unwrap_or_default();
            let _ = timeout(self.poll, nudge.notified()).await;
        }
    }

    /// A row's hosts become those at `addresses`.
    fn adopt(self: &Arc<Self>, row: usize, addresses: &BTreeSet<SocketAddr>) -> Result<(), Failure> {
        let state = &mut *lock(&self.state);
        let watched = state.hosts.range((row, None)..(row + 1, None)).map(|(key, _)| *key);
        let gone: Vec<Key> = watched.filter(|key| key.1.is_none_or(|address| !addresses.contains(&address))).collect();
        gone.into_iter().for_each(|key| state.remove(key));
        for &address in addresses {
            let key = (row, Some(address));
            if !state.hosts.contains_key(&key) {
                state.add(key, headless::at(&self.entries[row], address)?);
                let task = tokio::spawn(self.clone().follow_host(key)).abort_handle();
                state.hosts.entry(key).and_modify(|watched| watched.task = Some(task));
            }
        }
        Ok(())
    }

    fn read<T>(&self, key: Key, read: impl FnOnce(&Watched) -> T) -> Option<T> {
        lock(&self.state).hosts.get(&key).map(read)
    }

    fn update<T>(&self, key: Key, change: impl FnOnce(&mut Watched) -> T) -> Option<T> {
        let state = &mut *lock(&self.state);
        state.changed.insert(key);
        state.hosts.get_mut(&key).map(change)
    }

    async fn save(&self) {
        let (keys, members) = {
            let state = &mut *lock(&self.state);
            let keys = std::mem::take(&mut state.changed);
            let members = keys.iter().filter_map(|key| Some(state.hosts.get(key)?.member.clone())).collect();
            (keys, members)
        };
        let failure = self.store.save_members(members).await.err();
        let state = &mut *lock(&self.state);
        state.changed.extend(keys.into_iter().filter(|_| failure.is_some()));
        state.unsaved = failure.map(|failure| sentence(&failure.message));
    }
}

impl State {
    fn add(&mut self, key: Key, entry: Entry) {
        let on_request = matches!(entry.endpoint, Endpoint::Bridge(_));
        let mut member = Member {
            name: entry.name.clone(),
            on_request,
            busy: !on_request,
            ..self.remembered.remove(&entry.name).unwrap_or_default()
        };
        if !on_request {
            (member.status, member.error) = (Status::Pending, None);
        }
        self.keys.insert(entry.name.clone(), key);
        self.hosts.insert(key, Watched { member, entry, wants_selftest: false, nudge: Arc::default(), task: None });
    }

    fn remove(&mut self, key: Key) {
        let Some(gone) = self.hosts.remove(&key) else { return };
        self.keys.remove(&gone.entry.name);
        gone.task.iter().for_each(AbortHandle::abort);
    }

    fn key(&self, name: &str) -> Result<Key, Failure> {
        self.keys
            .get(name)
            .copied()
            .ok_or_else(|| Failure::usage(format!("the fleet has no host “{}”", clipped(name, 100))))
    }
}

async fn selftest(line: Result<&Line, &Failure>, entry: &Entry) -> SelftestRecord {
    let test = match line {
        Ok(line) => line.selftest(&Request { rocm: entry.rocm.clone(), ..Request::default() }, false).await,
        Err(failure) => Err(failure.clone()),
    };
    let (passed, message) =
        test.map_or_else(|failure| (None, sentence(&failure.message)), |test| (test.passed, test.message));
    SelftestRecord { at: now(), passed, message: clipped(&message, 600) }
}
