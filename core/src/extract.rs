//! Taking code objects out: which ones, under what names, and their delivery during a second read.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use words::file_name;

use crate::compat::{self, Question, QuestionError};
use crate::inventory::{Binary, CodeObject, Inventory};
use crate::registry::TargetId;

/// Keeps a whole name within the 100 bytes of a plain tar header, and so within any file system's limit.
const STEM_BYTES: usize = 48;
const TARGET_BYTES: usize = 32;

/// A code object to take out with [`Reader::extract`](crate::Reader::extract).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Extract {
    /// A file name that is safe anywhere, and that no other code object of the inventory has.
    pub name: String,
    /// From its ELF header.
    pub target: TargetId,
    /// The path of the binary that holds it.
    pub source: String,
    /// The offset there of its bundle, if it is in one.
    pub bundle_offset: Option<u64>,
    /// As [`CodeObject::offset`].
    pub offset: u64,
    #[serde(skip)]
    pub(crate) origin: String,
}

/// Lists every code object or, if the question names GPUs, those that would be loaded on them.
///
/// # Errors
///
/// If the question cannot be put.
pub fn plan_extraction(inventory: &Inventory, question: &Question) -> Result<Vec<Extract>, QuestionError> {
    let kept = inventory.filtered(&question.include, &question.exclude)?;
    let picked = compat::picked_objects(&kept, question)?;
    let picked: Option<HashSet<*const CodeObject>> =
        picked.map(|objects| objects.into_iter().map(std::ptr::from_ref).collect());
    let everything = kept.binaries().iter().flat_map(|binary| {
        let bundled = binary.bundles.iter().flat_map(|bundle| {
            // Entries that share a payload are one code object.
            let mut seen = HashSet::new();
            bundle
                .code_objects()
                .filter(move |object| seen.insert(object.offset))
                .map(|object| (Some(bundle.offset), object))
        });
        bundled
            .chain(binary.code_objects.iter().map(|object| (None, object)))
            .map(move |(bundle, object)| (binary, bundle, object))
    });
    let wanted = everything
        .enumerate()
        .filter(|(_, (.., object))| picked.as_ref().is_none_or(|picked| picked.contains(&std::ptr::from_ref(*object))));
    let extract = |(index, (binary, bundle_offset, object)): (usize, (&Binary, Option<u64>, &CodeObject))| {
        let (stem, target) =
            (safe(file_name(&binary.path), STEM_BYTES), safe(&object.target.to_string(), TARGET_BYTES));
        let name = format!("{index:04}-{stem}.{target}.{}", if object.linked { "hsaco" } else { "o" });
        let (source, origin) = (binary.path.clone(), binary.origin.clone());
        Extract { name, target: object.target.clone(), source, bundle_offset, offset: object.offset, origin }
    };
    Ok(wanted.map(extract).collect())
}

fn safe(text: &str, most: usize) -> String {
    let plain =
        |character: char| if character.is_ascii_alphanumeric() || "._+-".contains(character) { character } else { '_' };
    text.chars().map(plain).take(most).collect::<String>().replace("..", "__")
}

/// Where something lies in a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    CodeObject {
        bundle: Option<u64>,
        offset: u64,
    },
    /// Whatever begins at this offset, as it is stored: a whole bundle, say.
    Stored(u64),
}

impl Place {
    const FIRST: Self = Self::CodeObject { bundle: None, offset: 0 };
}

/// One awaited delivery.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub(crate) index: usize,
    /// For [`Place::Stored`].
    pub(crate) size: u64,
}

type Receiver<'a> = dyn Fn(usize, &[u8]) + Sync + 'a;

/// A plan being carried out, by [`Reader::extract`](crate::Reader::extract) on each input.
pub struct Extraction<'a> {
    /// Several images may have one layer, so a place can be wanted more than once.
    awaited: Mutex<BTreeMap<(String, Place), Vec<Order>>>,
    receive: Box<Receiver<'a>>,
}

impl<'a> Extraction<'a> {
    /// `receive` gets the bytes of each code object in `plan`, in any order and on any thread. A call that never comes
    /// means that the file has changed since the plan was made.
    pub fn new(plan: &'a [Extract], receive: &'a (impl Fn(&Extract, &[u8]) + Sync)) -> Self {
        Self::of_objects(plan, Box::new(|index, bytes| receive(&plan[index], bytes)))
    }

    /// `receive` gets an index into `plan`.
    pub(crate) fn of_objects(plan: &[Extract], receive: Box<Receiver<'a>>) -> Self {
        let place = |extract: &Extract| Place::CodeObject { bundle: extract.bundle_offset, offset: extract.offset };
        Self::of_places(plan.iter().map(|extract| (extract.origin.clone(), place(extract), 0)).collect(), receive)
    }

    /// `receive` gets an index into `places`, each of which is a binary's origin, a place in it and a size.
    pub(crate) fn of_places(places: Vec<(String, Place, u64)>, receive: Box<Receiver<'a>>) -> Self {
        let mut awaited = BTreeMap::<_, Vec<_>>::new();
        for (index, (path, place, size)) in places.into_iter().enumerate() {
            awaited.entry((path, place)).or_default().push(Order { index, size });
        }
        Self { awaited: Mutex::new(awaited), receive }
    }

    /// Whether anything is awaited from this file or, if it is a package, from its members.
    pub(crate) fn concerns(&self, path: &str) -> bool {
        let awaited = self.awaited.lock().unwrap_or_else(PoisonError::into_inner);
        let first_from =
            |start: &str| awaited.range((start.to_owned(), Place::FIRST)..).next().map(|((source, _), _)| source);
        let members = format!("{path}!");
        first_from(path).is_some_and(|source| source == path)
            || first_from(&members).is_some_and(|source| source.starts_with(&members))
    }
}

/// An [`Extraction`] less its lifetime, which the parsers could not shorten.
pub(crate) trait Deliver: Sync {
    fn claim(&self, origin: &str, place: Place) -> Vec<Order>;
    fn receive(&self, order: Order, bytes: &[u8]);
}

impl Deliver for Extraction<'_> {
    fn claim(&self, origin: &str, place: Place) -> Vec<Order> {
        let mut awaited = self.awaited.lock().unwrap_or_else(PoisonError::into_inner);
        awaited.remove(&(origin.to_owned(), place)).unwrap_or_default()
    }

    fn receive(&self, order: Order, bytes: &[u8]) {
        (self.receive)(order.index, bytes);
    }
}
