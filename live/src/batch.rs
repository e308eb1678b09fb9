//! One input, made ready for several hosts at once: a plan for each kind, and each distinct image once.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Mutex, PoisonError};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use words::{clipped, sentence};

use super::{Failure, Item, LoadPlan, Roster, Scope, Verification};
use gfxfit_core::{Extraction, Inventory, Outcome, Question, Source};

const HASHED_AT_ONCE: u64 = 8 << 20;

/// What starts a run. In `POST /api/v1/runs`, the images follow it end to end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Submission {
    /// Whatever tells this run from others.
    pub label: String,
    /// What was read.
    pub file: Fingerprint,
    /// As in the run.
    pub selection: Option<String>,
    /// The size of each image.
    pub images: Vec<u64>,
    /// One for each kind of host.
    pub assignments: Vec<HostPlan>,
    /// Hosts that count in the run, but cannot be tried.
    pub untried: Vec<Untried>,
}

/// What hosts of one kind have to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostPlan {
    /// Their names.
    pub hosts: Vec<String>,
    /// [`Host::kind`](super::Host::kind), since the plan suits no other.
    pub kind: String,
    /// For the whole input.
    pub predicted: Outcome,
    /// With no loads yet.
    pub start: Verification,
    /// Each with the index of its image.
    pub items: Vec<(Item, usize)>,
}

/// A host that was left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Untried {
    /// Its name.
    pub host: String,
    /// Why.
    pub message: String,
}

/// What is remembered of an input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Fingerprint {
    /// With no folders.
    pub name: String,
    /// Of one file, or of several end to end.
    pub sha256: String,
    /// In bytes.
    pub size: u64,
}

impl Fingerprint {
    /// Reads every byte.
    pub fn of<S: Source>(name: String, files: impl Iterator<Item = io::Result<S>>) -> io::Result<Self> {
        let (mut hasher, mut size, mut buffer) = (Sha256::new(), 0, Vec::new());
        for file in files {
            let file = file?;
            for offset in (0..file.size().div_ceil(HASHED_AT_ONCE)).map(|piece| piece * HASHED_AT_ONCE) {
                buffer
                    .resize(usize::try_from((file.size() - offset).min(HASHED_AT_ONCE)).map_err(io::Error::other)?, 0);
                file.read_exact_at(offset, &mut buffer)?;
                hasher.update(&buffer);
            }
            size += file.size();
        }
        Ok(Self { name, size, sha256: hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect() })
    }
}

/// A [`Submission`] in the making. Its images come from a second read.
pub struct Batch {
    plans: Vec<(LoadPlan, Vec<String>, String)>,
    untried: Vec<Untried>,
    selection: Option<String>,
    gathered: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    sizes: IndexMap<[u8; 32], u64>,
    /// By the indexes of the plan and of the item.
    images: HashMap<(usize, usize), usize>,
}

impl Batch {
    /// `question` and `kernel` are as for [`LoadPlan::new`].
    pub fn new(
        inventory: &Inventory,
        roster: &Roster,
        scope: &Scope,
        question: &Question,
        kernel: Option<&str>,
    ) -> Result<Self, Failure> {
        let selected = question.select(inventory)?;
        let absent: HashSet<&String> = roster.absent.iter().map(|absent| &absent.host).collect();
        let named: Option<IndexSet<&String>> =
            if let Scope::Named(names) = scope { Some(names.iter().collect()) } else { None };
        let known: HashSet<&String> =
            roster.groups.iter().flat_map(|group| &group.hosts).chain(absent.iter().copied()).collect();
        if let Some(stranger) = named.iter().flatten().find(|name| !known.contains(*name)) {
            return Err(Failure::usage(format!("the fleet has no host “{}”", clipped(stranger, 100))));
        }
        let is_wanted = |name: &String| named.as_ref().is_none_or(|named| named.contains(name));
        let mut untried: Vec<Untried> =
            roster.absent.iter().filter(|absent| is_wanted(&absent.host)).cloned().collect();
        let mut plans = Vec::new();
        for group in &roster.groups {
            let hosts = group.hosts.iter().filter(|name| is_wanted(name) && !absent.contains(name));
            let hosts: Vec<String> =
                hosts.take(if *scope == Scope::OnePerGroup { 1 } else { usize::MAX }).cloned().collect();
            match (!hosts.is_empty())
                .then(|| LoadPlan::of_selection(&selected, inventory, &group.report, question, kernel))
            {
                Some(Ok(plan)) => plans.push((plan, hosts, group.report.kind())),
                Some(Err(failure)) => {
                    untried.extend(hosts.into_iter().map(|host| Untried { host, message: sentence(&failure.message) }))
                }
                None => {}
            }
        }
        Ok(Self { plans, untried, selection: selected.share, gathered: Mutex::default() })
    }

    /// `keep` gets each distinct image once, one at a time, in the order of [`Submission::images`].
    pub fn extraction<'a>(&'a self, keep: &'a (impl Fn(&[u8]) -> io::Result<()> + Sync)) -> Extraction<'a> {
        let (mut places, mut wanted_by, mut numbers) = (Vec::new(), Vec::<Vec<_>>::new(), HashMap::new());
        for (plan, (LoadPlan { places: own, .. }, ..)) in self.plans.iter().enumerate() {
            for (item, place) in own.iter().enumerate() {
                let number = *numbers.entry(place).or_insert_with(|| {
                    places.push(place.clone());
                    wanted_by.push(Vec::new());
                    places.len() - 1
                });
                wanted_by[number].push((plan, item));
            }
        }
        let receive = move |number: usize, bytes: &[u8]| {
            let digest = Sha256::digest(bytes).into();
            let gathered = &mut *self.gathered.lock().unwrap_or_else(PoisonError::into_inner);
            let (image, earlier) = gathered.sizes.insert_full(digest, bytes.len() as u64);
            if earlier.is_none() {
                keep(bytes)?;
            }
            let new = wanted_by[number]
                .iter()
                .filter(|(plan, item)| self.plans[*plan].0.admit(*item, digest, bytes).is_some());
            gathered.images.extend(new.map(|&key| (key, image)));
            Ok(())
        };
        Extraction::at(places, receive)
    }

    /// With no label or file yet, and nothing private.
    pub fn finish(self) -> Result<Submission, Failure> {
        let Gathered { sizes, images } = self.gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        let assignment = |(number, (plan, hosts, kind)): (usize, (LoadPlan, _, _))| {
            let (predicted, (start, items)) = (plan.predicted, plan.finish()?);
            let items =
                items.into_iter().enumerate().filter_map(|(index, item)| Some((item, *images.get(&(number, index))?)));
            Ok(HostPlan { hosts, kind, predicted, start, items: items.collect() })
        };
        let assignments = self.plans.into_iter().enumerate().map(assignment).collect::<Result<_, Failure>>()?;
        let images = sizes.into_values().collect();
        let mut submission = Submission {
            images,
            assignments,
            untried: self.untried,
            selection: self.selection,
            ..Submission::default()
        };
        submission.scrub();
        Ok(submission)
    }
}

impl Submission {
    /// Where each image lies, from the start of the first.
    pub fn image_ranges(&self) -> Vec<std::ops::Range<u64>> {
        let range = |end: &mut u64, size: &u64| Some(std::mem::replace(end, end.saturating_add(*size))..*end);
        self.images.iter().scan(0, range).collect()
    }
}
