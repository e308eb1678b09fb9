//! From an inventory to the images that a host has to load, each distinct one once.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use gfxfit_core::{
    Code, Extraction, FilePath, Inventory, Loader, Location, Note, Outcome, ParsedQuestion, PlannedLoad, Question,
    RuntimeReport, Selection, Verdict, plan_loads,
};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use words::{clipped, file_name};

use super::{Failure, Host, Image, Verification, Warning, program, untried};

/// One image to send to a host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// The binary that holds it.
    pub path: String,
    /// Where it begins there.
    pub offset: u64,
    /// How many times the input has these very bytes.
    pub copies: u64,
    /// The loader that it normally goes through, unless another was asked for.
    pub loader: Loader,
    /// The agents that a program would load it on, by index.
    pub gpus: Vec<usize>,
    /// It is the one that has the kernel to launch.
    pub launches: bool,
}

/// The images of one input for one host. Their bytes come from a second read.
pub struct LoadPlan {
    start: Verification,
    /// For the whole input, on all of the host's GPUs.
    pub(super) predicted: Outcome,
    pub(super) places: Vec<Location>,
    kernel: Option<String>,
    state: Mutex<State>,
}

struct State {
    items: Vec<Item>,
    delivered: Vec<bool>,
    first_with: HashMap<([u8; 32], Loader, Vec<usize>), usize>,
    launched_on: Vec<usize>,
}

impl LoadPlan {
    /// Of `question`, only the loader, the registry and the globs count. `kernel` is the one to launch.
    pub fn new(inventory: &Inventory, host: &Host, question: &Question, kernel: Option<&str>) -> Result<Self, Failure> {
        Self::of_selection(&question.select(inventory)?, inventory, host, question, kernel)
    }

    /// `selected` is what the question's globs have left of `whole`.
    pub(super) fn of_selection(
        selected: &Selection<'_>,
        whole: &Inventory,
        host: &Host,
        question: &Question,
        kernel: Option<&str>,
    ) -> Result<Self, Failure> {
        let (inventory, report) = (&*selected.inventory, host.usable()?.runtime_report());
        let mut unverified = IndexSet::new();
        let (parsed, verdicts) = match judge(whole, &report, question) {
            Some(judged) => judged,
            None => {
                unverified
                    .insert("gfxfit cannot judge this host, so what the program needs besides was not checked.".into());
                (with_stand_in_gpus(&report, question)?, Vec::new())
            }
        };

        let (devices, mut loader_accepts) = (report.devices(), BTreeMap::new());
        let mut images: IndexMap<(FilePath, Location), Item> = IndexMap::new();
        for PlannedLoad { gpu, loader, predicted, path, offset, location, was_found, .. } in
            plan_loads(inventory, &parsed)
        {
            let agent = devices[gpu].agent;
            loader_accepts.extend(agent.map(|_| (gpu, predicted == Outcome::Loads)));
            let why_not = untried::reason(&path, loader, location.is_some(), inventory);
            let Some(location) = location.filter(|_| why_not.is_none()) else {
                unverified.extend(why_not);
                continue;
            };
            // A library that was only found on this machine is judged, and not sent.
            if let Some(agent) = agent.filter(|_| !was_found) {
                let item =
                    Item { path: path.to_string(), offset, copies: 1, loader, gpus: Vec::new(), launches: false };
                images.entry((path, location)).or_insert(item).gpus.push(agent);
            }
        }
        if images.is_empty() && unverified.is_empty() {
            let has_code = !inventory.binaries().is_empty();
            unverified.insert(if has_code {
                "Every GPU is hidden from HIP.".into()
            } else {
                inventory.summary().message
            });
        }

        let judged = loader_accepts.into_iter().filter_map(|(gpu, accepts)| Some((verdicts.get(gpu)?, accepts)));
        let obstacles =
            judged.flat_map(|(verdict, accepts)| program::obstacles(verdict, accepts, selected.ships_runtime));
        let other_hip = program::other_hip(inventory, host).filter(|_| !selected.ships_runtime);
        let mut start = Verification {
            selection: selected.share.clone(),
            problems: inventory.problems().to_vec(),
            unverified: unverified.into_iter().collect(),
            reasons: obstacles.chain(other_hip).collect::<IndexSet<_>>().into_iter().collect(),
            ..Verification::empty(host)
        };
        let warnings =
            verdicts.iter().take(1).flat_map(|verdict| &verdict.warnings).filter(|note| is_about_input(note));
        start.warnings.extend(warnings.map(|note| Warning::new(note.code, &note.message)));

        let (places, items): (_, Vec<Item>) = images.into_iter().map(|((_, location), item)| (location, item)).unzip();
        let state =
            State { delivered: vec![false; items.len()], items, first_with: HashMap::new(), launched_on: Vec::new() };
        let predicted = verdicts.iter().map(|verdict| verdict.outcome);
        let predicted = if verdicts.is_empty() { Outcome::Unknown } else { Outcome::of_all(predicted) };
        Ok(Self { start, predicted, places, kernel: kernel.map(str::to_owned), state: Mutex::new(state) })
    }

    /// `receive` gets each distinct image with its index, on any thread.
    pub fn extraction<'a>(&'a self, receive: &'a (impl Fn(usize, &Item, &[u8]) + Sync)) -> Extraction<'a> {
        let admit = move |index, bytes: &[u8]| {
            self.admit(index, Sha256::digest(bytes).into(), bytes).inspect(|item| receive(index, item, bytes));
            Ok(())
        };
        Extraction::at(self.places.iter().cloned(), admit)
    }

    /// A verification with no results yet, and the items by their indexes.
    pub fn finish(self) -> Result<(Verification, Vec<Item>), Failure> {
        let (mut start, state) = (self.start, self.state.into_inner().unwrap_or_else(PoisonError::into_inner));
        if let Some(kernel) = self.kernel.filter(|_| state.launched_on.is_empty()) {
            return Err(Failure::usage(format!("the input has no kernel “{}” to launch", clipped(&kernel, 100))));
        }
        let lost = state.items.iter().zip(state.delivered).filter(|(_, delivered)| !delivered);
        start.unverified.extend(
            lost.take(1).map(|(item, _)| format!("{} could not be read a second time.", file_name(&item.path))),
        );
        Ok((start, state.items))
    }

    /// `None` if these bytes are a copy of an earlier item's.
    pub(super) fn admit(&self, index: usize, digest: [u8; 32], bytes: &[u8]) -> Option<Item> {
        let has_kernel = self.kernel.iter().any(|kernel| Image::read(&bytes).is_ok_and(|image| image.declares(kernel)));
        let State { items, delivered, first_with, launched_on } =
            &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        delivered[index] = true;
        let first = *first_with.entry((digest, items[index].loader, items[index].gpus.clone())).or_insert(index);
        if first != index {
            items[first].copies += 1;
            return None;
        }
        let item = &mut items[index];
        item.launches = has_kernel && !item.gpus.iter().any(|gpu| launched_on.contains(gpu));
        launched_on.extend(item.gpus.iter().filter(|_| item.launches));
        Some(item.clone())
    }
}

/// `None` if gfxfit does not know the host's GPUs.
fn judge(whole: &Inventory, host: &RuntimeReport, given: &Question) -> Option<(ParsedQuestion, Vec<Verdict>)> {
    let mut question = Question::default();
    (question.loader, question.include, question.exclude) =
        (given.loader, given.include.clone(), given.exclude.clone());
    question.registry.clone_from(&given.registry);
    let parsed = question.parse_for(host).ok()?;
    let verdicts = parsed.check(whole).ok()?.verdicts;
    Some((parsed, verdicts))
}

/// A GPU that is newer than gfxfit can still load code. Any other will do to list what has to load everywhere.
fn with_stand_in_gpus(host: &RuntimeReport, given: &Question) -> Result<ParsedQuestion, Failure> {
    let mut question = Question::about(vec!["gfx1030"; host.devices().len()].join(","));
    (question.together, question.rocm, question.loader) = (true, host.rocm.clone(), given.loader);
    Ok(question.parse()?)
}

fn is_about_input(warning: &Note) -> bool {
    matches!(
        warning.code,
        Code::LibrariesNotChecked | Code::CompilesAtRunTime | Code::KernelDatabase | Code::WindowsBinary
    )
}
