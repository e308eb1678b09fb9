//! A file or a folder on disk. New files are written beside their places, and get there by a rename.

mod attributes;
mod copy;
mod in_place;
mod scratch;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gfxfit_core::FileSource;
use sha2::{Digest, Sha256};
use tempfile::{TempDir, TempPath};
use walkdir::WalkDir;

use self::scratch::ScratchFile;
use crate::contents::Contents;
use crate::storage::{Scratch, Storage};

const STAGED: &str = ".gfxfit-staged-";

/// Where the result goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// Nowhere. It is made and judged all the same.
    DryRun,
    /// Over the input, one file at a time.
    InPlace,
    /// A file for a file, or a folder for a folder.
    To {
        /// It must lie outside the input. The folders above it are made if need be.
        path: PathBuf,
        /// Whether it may be there already.
        replace: bool,
    },
}

/// The [`Storage`] of a file or a folder. Make it before the input is read: it clears away what a killed run has left.
pub struct Disk {
    /// As the inventory's paths begin.
    given: PathBuf,
    /// The same, with no links in it.
    root: PathBuf,
    is_folder: bool,
    size: u64,
    destination: Destination,
    pending: Arc<Mutex<Pending>>,
    /// Two runs in one place would clear away each other's files.
    _lock: Option<File>,
}

/// What is not yet in place, by paths below the root. Dropping it leaves no trace.
#[derive(Default)]
struct Pending {
    files: BTreeMap<PathBuf, TempPath>,
    removals: BTreeSet<PathBuf>,
    /// The copy of a folder, while it is made.
    folder: Option<TempDir>,
}

impl Disk {
    /// # Errors
    ///
    /// If `path` is no file or folder, or the destination is taken or overlaps it.
    pub fn new(path: &Path, destination: Destination) -> io::Result<Self> {
        let cannot_read =
            |error: io::Error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()));
        let metadata = fs::metadata(path).map_err(cannot_read)?;
        if !metadata.is_file() && !metadata.is_dir() {
            return Err(io::Error::other(format!("{} is no file or folder. Save it to a file first", path.display())));
        }
        let root = path.canonicalize().map_err(cannot_read)?;
        let lock = match &destination {
            Destination::DryRun => None,
            Destination::InPlace => lock_and_sweep(&root)?,
            Destination::To { path, replace } => copy::vet(&root, path, *replace).map(|()| None)?,
        };
        let (given, size, pending) = (path.to_owned(), size_of(&root), Arc::default());
        Ok(Self { given, root, is_folder: metadata.is_dir(), size, destination, pending, _lock: lock })
    }

    /// For a signal's handler, which must end the process next. It removes the staged files, and blocks all further work.
    pub fn abandoner(&self) -> impl FnOnce() + Send + use<> {
        let pending = self.pending.clone();
        move || {
            let mut pending = pending.lock().unwrap_or_else(PoisonError::into_inner);
            *pending = Pending::default();
            std::mem::forget(pending);
        }
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It is empty for the input itself.
    fn below_root(&self, path: &str) -> PathBuf {
        Path::new(path).strip_prefix(&self.given).unwrap_or(Path::new(path)).to_owned()
    }

    /// A folder on the file system that this file goes to.
    fn staging_folder(&self, below_root: &Path) -> Option<PathBuf> {
        match &self.destination {
            Destination::DryRun => None,
            Destination::InPlace => Some(existing_parent(&joined(&self.root, below_root))),
            Destination::To { path, .. } => Some(existing_parent(path)),
        }
    }
}

impl Drop for Disk {
    /// The abandoner may outlive it.
    fn drop(&mut self) {
        *self.pending() = Pending::default();
    }
}

impl Storage for Disk {
    fn name(&self) -> String {
        self.given.file_name().unwrap_or(self.given.as_os_str()).to_string_lossy().into_owned()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn open(&self, path: &str) -> io::Result<Contents> {
        FileSource::open(path).map(Contents::new)
    }

    fn obstacle(&self, path: &str) -> Option<&'static str> {
        if path.contains(char::REPLACEMENT_CHARACTER) {
            return Some("its name is not valid Unicode");
        }
        // A link to a file inside may be removed with it. All else that is reached through a link lies outside.
        let path = joined(&self.root, &self.below_root(path));
        let is_inside = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(&self.root));
        let is_outside = self.is_folder && (!is_inside(&existing_parent(&path)) || path.exists() && !is_inside(&path));
        is_outside.then_some("it lies outside the folder, behind a link")
    }

    fn scratch(&self) -> io::Result<Box<dyn Scratch>> {
        let beside = self.staging_folder(if self.is_folder { Path::new(STAGED) } else { Path::new("") });
        Ok(Box::new(ScratchFile::new(beside.unwrap_or_else(std::env::temp_dir))))
    }

    fn stage(&mut self, path: &str, original: &str, contents: &Contents) -> io::Result<Contents> {
        let below_root = self.below_root(path);
        let Some(folder) = self.staging_folder(&below_root) else { return Ok(contents.clone()) };
        let mut pending = self.pending();
        let (mut file, staged) = tempfile::Builder::new().prefix(&prefix(&self.root)).tempfile_in(folder)?.into_parts();
        pending.files.insert(below_root, staged);
        drop(pending);

        contents.write_to(&mut file)?;
        let is_in_place = self.destination == Destination::InPlace;
        attributes::copy(Path::new(original), &file, is_in_place)?;
        // Or else a power cut could leave an empty file where the only copy was.
        if is_in_place {
            file.sync_all()?;
        }
        FileSource::new(file).map(Contents::new)
    }

    fn stage_removal(&mut self, path: &str) {
        let below_root = self.below_root(path);
        self.pending().removals.insert(below_root);
    }

    fn commit(&mut self) -> io::Result<String> {
        match &self.destination {
            Destination::DryRun => Ok("This was a dry run.".to_owned()),
            Destination::InPlace => {
                let mut pending = self.pending();
                let changed = pending.files.len() + pending.removals.len();
                in_place::commit(&self.root, std::mem::take(&mut pending))?;
                Ok(if changed == 0 { "" } else { "It was changed in place. To undo that, install it again." }
                    .to_owned())
            }
            Destination::To { path, replace } => {
                copy::commit(self, path, *replace)?;
                Ok(format!("Wrote {}.", path.display()))
            }
        }
    }
}

/// `join` would add a slash for an empty path.
fn joined(root: &Path, below: &Path) -> PathBuf {
    root.iter().chain(below).collect()
}

fn existing_parent(path: &Path) -> PathBuf {
    path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new(".")).to_owned()
}

/// Of the names of the files that are staged for this input, and for no other beside it.
fn prefix(root: &Path) -> String {
    let hash = Sha256::digest(root.file_name().unwrap_or_default().as_encoded_bytes());
    hash[..4].iter().fold(STAGED.to_owned(), |prefix, byte| format!("{prefix}{byte:02x}"))
}

fn lock_and_sweep(root: &Path) -> io::Result<Option<File>> {
    // Windows opens no folder as a file, and its locks would keep out our own reads. Some network mounts have none.
    let lock = File::open(root).ok().filter(|_| cfg!(unix));
    if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
        return Err(io::Error::new(ErrorKind::ResourceBusy, format!("another gfxfit is rewriting {}", root.display())));
    }
    let places = if root.is_dir() { WalkDir::new(root) } else { WalkDir::new(existing_parent(root)).max_depth(1) };
    let prefix = prefix(root);
    for entry in places.into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(lock)
}

/// A file with several names counts once, and a symbolic link not at all.
fn size_of(root: &Path) -> u64 {
    let files =
        WalkDir::new(root).into_iter().filter_map(|entry| entry.ok()?.metadata().ok()).filter(fs::Metadata::is_file);
    let mut seen = HashSet::new();
    files
        .filter(|file| attributes::shared_inode(file).is_none_or(|inode| seen.insert(inode)))
        .map(|file| file.len())
        .sum()
}

/// Removes the folders that held only what is gone.
fn remove_emptied_folders(root: &Path, removals: &BTreeSet<PathBuf>) {
    for removed in removals {
        let folders = removed.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        _ = folders.into_iter().try_for_each(|folder| fs::remove_dir(root.join(folder)));
    }
}
