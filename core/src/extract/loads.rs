//! What a program would hand to the runtime, for a tool that tries it for real.

use std::collections::HashMap;
use std::ptr;

use super::Location;
use crate::compat::{Attempt, Attempted, Loader, Outcome, ParsedQuestion, attempts};
use crate::file_path::FilePath;
use crate::inventory::{Binary, Inventory};

/// One bundle or code object on one GPU.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedLoad {
    /// The GPU's place in its machine.
    pub gpu: usize,
    /// The way that the code reaches the runtime.
    pub loader: Loader,
    /// What that loader alone should make of all that this GPU is given.
    pub predicted: Outcome,
    /// The file that holds the code.
    pub path: FilePath,
    /// Where it begins there.
    pub offset: u64,
    /// `None` if the code is in no form that a runtime takes, is not in the input, or is for Windows.
    pub location: Option<Location>,
    /// The file was not given: a search for the input's libraries found it.
    pub was_found: bool,
}

/// Lists what a program would load on each of the question's GPUs, refusals included. The question's globs play no part.
pub fn plan_loads(inventory: &Inventory, question: &ParsedQuestion) -> Vec<PlannedLoad> {
    let (mut bundle_owners, mut object_owners) = (HashMap::new(), HashMap::new());
    for binary in inventory.binaries() {
        bundle_owners.extend(binary.bundles.iter().map(|bundle| (ptr::from_ref(bundle), binary)));
        object_owners.extend(binary.code_objects.iter().map(|object| (ptr::from_ref(object), binary)));
    }
    let planned = |Attempt { gpu, loader, what, predicted }| {
        let (path, offset, location) = match what {
            Attempted::Bundle(bundle) => {
                let owner: &Binary = bundle_owners[&ptr::from_ref(bundle)];
                (owner.path.clone(), bundle.offset, Some(Location::of_bundle(owner, bundle)))
            }
            Attempted::Object(object) => {
                let owner: &Binary = object_owners[&ptr::from_ref(object)];
                (owner.path.clone(), object.offset, Some(Location::of_object(owner, None, object)))
            }
            Attempted::Broken => {
                let only = &inventory.binaries()[0];
                (only.path.clone(), 0, Some(Location::of_file(only)))
            }
            Attempted::Nothing(path) => (path, 0, None),
        };
        PlannedLoad { gpu, loader, predicted, was_found: inventory.was_found(&path), path, offset, location }
    };
    attempts(inventory, question).into_iter().map(planned).collect()
}
