//! From an inventory to the images that a host has to load, each distinct one once.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use words::{clipped, file_name};

use super::{Failure, Host, Image, Verification, Warning, program};
use crate::compat::{Attempt, Loadable, Loader, Note, Outcome, Question, Surroundings, attempts, check};
use crate::extract::{Extraction, Location};
use crate::inventory::Inventory;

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
pub struct Plan {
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

impl Plan {
    /// Of `question`, only the loader and the globs count. `kernel` is the one to launch.
    pub fn new(inventory: &Inventory, host: &Host, question: &Question, kernel: Option<&str>) -> Result<Self, Failure> {
        Self::of_selection(
            &*inventory.filtered(&question.include, &question.exclude)?,
            inventory,
            host,
            question,
            kernel,
        )
    }

    /// `inventory` is what the question's globs have left of `whole`.
    pub(super) fn of_selection(
        inventory: &Inventory,
        whole: &Inventory,
        host: &Host,
        question: &Question,
        kernel: Option<&str>,
    ) -> Result<Self, Failure> {
        let Surroundings { selection, ships_runtime } = Surroundings::of(inventory, whole);
        let mut start = Verification { selection, ..Verification::empty(host.usable()?) };
        start.problems = inventory.problems().to_vec();
        let (loader, include, exclude) = (question.loader, question.include.clone(), question.exclude.clone());
        let mut question = Question { loader, include, exclude, ..host.question() };
        let mut unverified = IndexSet::new();
        // A GPU that is newer than gfxfit can still load code. Anything will do to list what has to load anywhere.
        let verdicts = check(whole, &question).map(|report| report.verdicts).unwrap_or_else(|_| {
            question.gpus = vec![vec!["gfx1030"; host.cards().len()].join(",")];
            unverified
                .insert("gfxfit cannot judge this host, so what the program needs besides was not checked.".into());
            Vec::new()
        });
        let warnings =
            verdicts.iter().take(1).flat_map(|verdict| &verdict.warnings).filter(|note| is_about_input(note));
        start.warnings.extend(warnings.map(|note| Warning::new(&note.code, &note.message)));

        let (cards, owners, mut loader_accepts) = (host.cards(), owners(inventory), BTreeMap::new());
        let mut images: IndexMap<usize, (Item, Location)> = IndexMap::new();
        for Attempt { gpu, loader, what, predicted } in attempts(inventory, &question)? {
            loader_accepts.extend(cards[gpu].index.map(|_| (gpu, predicted == Outcome::Loads)));
            let (address, location, offset) = match what {
                Loadable::Bundle(bundle) => {
                    (address(bundle), Location::of_bundle(owners[&address(bundle)], bundle), bundle.offset)
                }
                Loadable::Object(object) => {
                    (address(object), Location::of_object(owners[&address(object)], None, object), object.offset)
                }
                Loadable::Broken => (address(&inventory.binaries[0]), Location::of_file(&inventory.binaries[0]), 0),
                Loadable::Nothing(path) => {
                    unverified.insert(format!("The code of {} is not here in a form that loads.", file_name(&path)));
                    continue;
                }
            };
            // A library that was only found on this machine is judged, and not sent.
            let Some(agent) = cards[gpu].index.filter(|_| !inventory.was_found(&owners[&address].path)) else {
                continue;
            };
            let item = || Item {
                path: owners[&address].path.clone(),
                offset,
                copies: 1,
                loader,
                gpus: Vec::new(),
                launches: false,
            };
            images.entry(address).or_insert_with(|| (item(), location)).0.gpus.push(agent);
        }
        if images.is_empty() && unverified.is_empty() {
            let is_hidden = !inventory.binaries().is_empty();
            unverified.insert(if is_hidden {
                "Every GPU is hidden from HIP.".into()
            } else {
                inventory.summary().message
            });
        }
        start.unverified = unverified.into_iter().collect();
        let judged = loader_accepts.into_iter().filter_map(|(gpu, accepts)| Some((verdicts.get(gpu)?, accepts)));
        let obstacles = judged.flat_map(|(verdict, accepts)| program::obstacles(verdict, accepts, ships_runtime));
        let other_hip = program::other_hip(inventory, host).filter(|_| !ships_runtime);
        start.reasons = obstacles.chain(other_hip).collect::<IndexSet<_>>().into_iter().collect();

        let (items, places): (Vec<Item>, _) = images.into_values().unzip();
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

fn is_about_input(warning: &Note) -> bool {
    ["libraries-not-checked", "compiles-at-run-time", "kernel-database", "windows-binary"]
        .contains(&warning.code.as_str())
}

fn address<T>(thing: &T) -> usize {
    std::ptr::from_ref(thing).addr()
}

/// The path of the binary that each binary, bundle and loose code object belongs to.
fn owners(inventory: &Inventory) -> HashMap<usize, &crate::Binary> {
    let of_each = inventory.binaries().iter().flat_map(|binary| {
        let parts = binary.bundles.iter().map(address).chain(binary.code_objects.iter().map(address));
        parts.chain([address(binary)]).map(move |part| (part, binary))
    });
    of_each.collect()
}
