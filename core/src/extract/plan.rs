//! Which code objects to take out, and under what names.

use std::collections::HashSet;
use std::ptr;

use serde::Serialize;

use super::Location;
use crate::compat::{self, Question};
use crate::file_path::FilePath;
use crate::inventory::{Binary, Bundle, CodeObject, Inventory};
use crate::problem::{Fault, Problem};
use crate::question_error::QuestionError;
use crate::registry::TargetId;

/// Keeps a whole name within the 100 bytes of a plain tar header, and so within any file system's limit.
const STEM_BYTES: usize = 48;
const TARGET_BYTES: usize = 32;

/// A code object to take out with an [`Extraction`](super::Extraction).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Extract {
    /// A file name that is safe anywhere, and that no other code object of the inventory has.
    pub name: String,
    /// From its ELF header.
    pub target: TargetId,
    /// The path of the binary that holds it.
    pub source: FilePath,
    /// The offset there of its bundle, if it is in one.
    pub bundle_offset: Option<u64>,
    /// As [`CodeObject::offset`].
    pub offset: u64,
    /// As [`CodeObject::size`].
    #[serde(skip)]
    pub size: u64,
    /// Where a second read finds it.
    #[serde(skip)]
    pub location: Location,
}

/// Lists every code object or, if the question names GPUs, those that would be loaded on them.
///
/// # Errors
///
/// If the question cannot be put.
pub fn plan_extraction(inventory: &Inventory, question: &Question) -> Result<Vec<Extract>, QuestionError> {
    let question = question.parse()?;
    let kept = inventory.filtered(&question.filter)?;
    let picked: Option<HashSet<*const CodeObject>> =
        compat::picked_objects(&kept, &question).map(|objects| objects.into_iter().map(ptr::from_ref).collect());
    let is_picked = |object: &CodeObject| picked.as_ref().is_none_or(|picked| picked.contains(&ptr::from_ref(object)));

    // Those that are not picked are numbered too, so that a name does not depend on the GPU.
    let (mut plan, mut number) = (Vec::new(), 0);
    for binary in kept.binaries() {
        for (bundle, object) in distinct_objects(binary) {
            if is_picked(object) {
                plan.push(Extract::new(number, binary, bundle, object));
            }
            number += 1;
        }
    }
    Ok(plan)
}

/// Each with the bundle that holds it. Entries that share a payload are one code object.
fn distinct_objects(binary: &Binary) -> impl Iterator<Item = (Option<&Bundle>, &CodeObject)> {
    let bundled = binary.bundles.iter().flat_map(|bundle| {
        let mut offsets = HashSet::new();
        let distinct = bundle.code_objects().filter(move |object| offsets.insert(object.offset));
        distinct.map(move |object| (Some(bundle), object))
    });
    bundled.chain(binary.code_objects.iter().map(|object| (None, object)))
}

impl Extract {
    /// What is wrong with it, as a problem of its file.
    pub(crate) fn problem(&self, fault: Fault) -> Problem {
        fault.within("the code object", self.bundle_offset.unwrap_or(self.offset)).in_file(&self.source)
    }

    fn new(number: usize, binary: &Binary, bundle: Option<&Bundle>, object: &CodeObject) -> Self {
        let stem = safe_name(binary.path.file_name(), STEM_BYTES);
        let target = safe_name(&object.target.to_string(), TARGET_BYTES);
        let extension = if object.linked { "hsaco" } else { "o" };
        Self {
            name: format!("{number:04}-{stem}.{target}.{extension}"),
            target: object.target.clone(),
            source: binary.path.clone(),
            bundle_offset: bundle.map(|bundle| bundle.offset),
            offset: object.offset,
            size: object.size,
            location: Location::of_object(binary, bundle, object),
        }
    }
}

fn safe_name(text: &str, most_bytes: usize) -> String {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "._+-".contains(character);
    let characters = text.chars().map(|character| if is_safe(character) { character } else { '_' });
    characters.take(most_bytes).collect::<String>().replace("..", "__")
}
