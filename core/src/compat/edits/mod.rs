//! What `slim` and `mend` would do to each file. This only decides; gfxfit-rewrite carries it out.

mod mend;
mod repair;
mod slim;

use std::collections::HashMap;

pub(super) use self::mend::Mending;
pub(crate) use self::mend::Unmendable;
pub(super) use self::repair::Repair;
use crate::file_path::FilePath;
use crate::inventory::{Binary, Bundle, Compression, FileKind, Inventory};

/// The changes to an input's files.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Edits {
    /// A file that is not here stays as it is, and needs no word.
    pub files: Vec<FileEdit>,
    /// What else to tell the user, in sentences.
    pub notes: Vec<String>,
}

/// What becomes of one file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FileEdit {
    /// A file, or a member of one archive.
    pub path: FilePath,
    /// The links to it.
    pub other_names: Vec<FilePath>,
    /// As it was read. It is not known of a package.
    pub size: Option<u64>,
    /// The change.
    pub edit: Edit,
    /// Why, as a clause.
    pub reason: String,
}

/// A change to a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// None, though it has code for other GPUs.
    Keep,
    /// It goes, with its links.
    Remove,
    /// Its contents change.
    Rewrite(ContentEdit),
    /// It stays, and a changed copy gets this path.
    Copy(FilePath, ContentEdit),
}

/// A change to a file's contents.
#[derive(Clone, Debug, PartialEq)]
pub enum ContentEdit {
    /// Of a library or a program.
    Host(HostEdit),
    /// Of a file that is nothing but these bundles.
    Bundles(Vec<BundleEdit>),
    /// Of a bare code object.
    CodeObject(Relabel),
    /// Of a Tensile catalogue.
    Catalogue(Relabel),
}

/// A change to a library or a program.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostEdit {
    /// All that it has, in file order.
    pub bundles: Vec<BundleEdit>,
    /// It is to stop asking for an executable stack, unless it needs one.
    pub clears_stack: bool,
    /// It gets the code of a processor that differs. That is unsafe if its host code asks which GPU it has.
    pub must_not_ask_for_gpu: bool,
}

/// Where a bundle lies, and what it becomes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BundleEdit {
    /// In its file.
    pub offset: u64,
    /// The bytes that it takes there.
    pub size: u64,
    /// How it is stored now.
    pub compression: Option<Compression>,
    /// `None` if it stays as it is.
    pub new: Option<NewBundle>,
}

/// A bundle that is made of another's entries.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NewBundle {
    /// `None` for a plain one.
    pub compressed_version: Option<u16>,
    /// In the order of its table.
    pub entries: Vec<NewEntry>,
}

/// One entry of a [`NewBundle`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NewEntry {
    /// Its label.
    pub id: String,
    /// Of its payload, in the old bundle once that is unpacked.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
    /// `None` leaves the payload as it is.
    pub relabel: Option<Relabel>,
}

/// Passing one processor's code off as another's. Both names have the same length.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Relabel {
    /// The one that it was built for.
    pub from: String,
    /// The one that is to load it.
    pub to: String,
    /// The low byte of `e_flags` for that.
    pub mach: u8,
}

impl FileEdit {
    fn new(path: &FilePath, size: Option<u64>, edit: Edit, reason: impl Into<String>) -> Self {
        Self { path: path.clone(), other_names: Vec::new(), size, edit, reason: reason.into() }
    }

    fn of(binary: &Binary, edit: Edit, reason: impl Into<String>) -> Self {
        Self::new(&binary.path, Some(binary.size), edit, reason)
    }
}

impl Edits {
    fn new(mut files: Vec<FileEdit>, notes: Vec<String>, inventory: &Inventory) -> Self {
        let mut links = HashMap::<&FilePath, Vec<FilePath>>::new();
        for (link, target) in inventory.links().iter().filter_map(|link| Some((&link.path, link.target.as_ref()?))) {
            links.entry(target).or_default().push(link.clone());
        }
        files.iter_mut().for_each(|file| file.other_names = links.get(&file.path).cloned().unwrap_or_default());
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Self { files, notes }
    }
}

impl BundleEdit {
    fn new(bundle: &Bundle, new: NewBundle) -> Self {
        let new = Some(new).filter(|new| *new != NewBundle::like(bundle));
        Self { offset: bundle.offset, size: bundle.size, compression: bundle.compression.clone(), new }
    }
}

impl NewBundle {
    fn like(bundle: &Bundle) -> Self {
        let entries = bundle.entries.iter().map(|entry| NewEntry {
            id: entry.id.clone(),
            offset: entry.offset,
            size: entry.size,
            relabel: None,
        });
        Self { compressed_version: bundle.compression.as_ref().map(|it| it.version), entries: entries.collect() }
    }
}

impl ContentEdit {
    /// The error says why the bundles of such a file cannot be changed.
    fn of_bundles(binary: &Binary, bundles: Vec<BundleEdit>) -> Result<Self, &'static str> {
        match binary.kind {
            FileKind::Library | FileKind::Program | FileKind::Windows if binary.offload.is_none() => {
                Ok(Self::Host(HostEdit { bundles, clears_stack: false, must_not_ask_for_gpu: false }))
            }
            FileKind::Bundle if binary.code_objects.is_empty() => Ok(Self::Bundles(bundles)),
            FileKind::Object => Err("it has yet to be linked"),
            _ => Err("what finds its code may go by offsets that gfxfit does not know"),
        }
    }
}

/// Why a file cannot be changed where it lies, if it cannot.
fn out_of_reach(path: &FilePath, inventory: &Inventory) -> Option<&'static str> {
    if inventory.is_in_image(path) {
        return Some("it lies in a container image, whose layers gfxfit does not rewrite");
    }
    path.members()
        .nth(1)
        .map(|_| "it lies in an archive within a package, as in a .deb. Unpack that, and give the folder")
}
