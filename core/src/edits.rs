//! What to change in an input, so that it is smaller or so that it loads.
//!
//! This decides, and says where each bundle and entry lies. The crate `gfxfit-rewrite` writes the files.

use std::collections::HashSet;

use crate::analysis::audit_pairs;
pub use crate::codec::Codec;
use crate::compat::ParsedQuestion;
use crate::compat::Unmendable;
pub use crate::compat::{BundleEdit, ContentEdit, Edit, Edits, FileEdit, HostEdit, NewBundle, NewEntry, Relabel};
use crate::extract::Sources;
use crate::inventory::Inventory;
use crate::package::Package;
use crate::question_error::QuestionError;

/// A kind of package whose members can be edited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    /// Or a wheel.
    Zip,
    /// With no compression.
    Tar,
    /// One file, which may be a tar archive.
    Compressed(Codec),
}

impl Container {
    /// Goes by a file's first 512 bytes.
    pub fn of(head: &[u8]) -> Option<Self> {
        match Package::recognise(head)? {
            Package::Zip => Some(Self::Zip),
            Package::Tar => Some(Self::Tar),
            Package::Compressed(codec) => Some(Self::Compressed(codec)),
            Package::Ar | Package::Rpm | Package::Cpio => None,
        }
    }
}

/// Removes all but what the question's GPUs load: on its release or, if it names none, on any.
///
/// With `compress`, plain bundles are compressed if each of those releases reads that rightly.
///
/// # Errors
///
/// If the question's globs leave no file.
pub fn to_slim(inventory: &Inventory, question: &ParsedQuestion, compress: bool) -> Result<Edits, QuestionError> {
    question.slim(inventory, compress)
}

/// Makes the input load on the question's GPUs. The inner error is a clause that says why nothing can.
///
/// Where a sibling's instructions decide, they are read from `sources`.
///
/// # Errors
///
/// If the question's globs leave no file.
pub fn to_mend(
    inventory: &mut Inventory,
    question: &ParsedQuestion,
    sources: &(impl Sources + ?Sized),
) -> Result<Result<Edits, String>, QuestionError> {
    loop {
        match question.mend(inventory)? {
            Ok(edits) => return Ok(Ok(edits)),
            Err(Unmendable::Because(why)) => return Ok(Err(why)),
            Err(Unmendable::Unread { gpu, sibling }) => {
                if !audit_pairs(inventory, [(&*gpu, &*sibling)].into(), sources) {
                    return Ok(Err(format!("the instructions of its {sibling} code could not be read")));
                }
            }
        }
    }
}

/// The inventory once the files at these paths are gone, with all that they hold, and `new` has come.
pub fn after(old: &Inventory, gone: &HashSet<&str>, new: Inventory) -> Inventory {
    let mut rest = old.clone();
    rest.binaries.retain(|binary| !gone.contains(binary.path.input()));
    rest.other_files.retain(|file| !gone.contains(file.path.input()));
    rest.links.retain(|link| !gone.contains(link.path.input()));
    [rest, new].into_iter().collect()
}
