//! Putting the result beside the input. It appears whole, by one rename, or not at all.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{self, Component, Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::attributes::{self, shared_inode};
use super::{Disk, STAGED, existing_parent, joined, remove_emptied_folders};

/// Whether the result of `root` may go to `out`.
pub(super) fn vet(root: &Path, out: &Path, replace: bool) -> io::Result<()> {
    let (real, shown) = (resolved(out)?, out.display());
    let (kind, other_kind) = if root.is_dir() { ("folder", "file") } else { ("file", "folder") };
    let objection = match fs::symlink_metadata(out) {
        _ if real == root => format!("{shown} is the input. To change that, give --in-place"),
        _ if real.starts_with(root) => format!("{shown} lies within the input. Choose a place outside it"),
        Ok(_) if out.is_dir() != root.is_dir() => format!("{shown} is a {other_kind}. Name the {kind} to write"),
        _ if root.starts_with(&real) => format!("{shown} holds the input. Choose another place"),
        Ok(_) if !replace => format!("{shown} exists, so nothing was written. Choose another name, or give --force"),
        _ if !root.is_dir() && out.as_os_str().as_encoded_bytes().ends_with(b"/") => {
            format!("{shown} is a folder. Name the file to write")
        }
        _ if packing(out).is_some_and(|new| root.is_dir() || packing(root).is_some_and(|old| old != new)) => {
            format!("the result is packed as the input is, and {shown} says otherwise. Give it the input's ending")
        }
        _ => return Ok(()),
    };
    Err(io::Error::other(objection))
}

/// What a name says of how its file is packed.
fn packing(path: &Path) -> Option<&str> {
    match path.extension()?.to_str()? {
        "tgz" => Some("gz"),
        "whl" => Some("zip"),
        ending => ["tar", "gz", "xz", "zst", "bz2", "zip"].contains(&ending).then_some(ending),
    }
}

/// Where a path leads, even if its end is not there yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for step in path::absolute(path)?.components() {
        if step == Component::ParentDir {
            real.pop();
        } else {
            real.push(step);
            real = real.canonicalize().ok().filter(|_| matches!(step, Component::Normal(_))).unwrap_or(real);
        }
    }
    Ok(real)
}

pub(super) fn commit(disk: &Disk, out: &Path, replace: bool) -> io::Result<()> {
    let beside = existing_parent(out);
    let holder = TempDir::with_prefix_in(STAGED, &beside)?;
    let (new, old) = (holder.path().join("new"), holder.path().join("old"));
    disk.pending().folder = Some(holder);
    let folders = fill(disk, &new)?;

    let mut pending = disk.pending();
    // Moving a folder takes the right to write to it, so its own mode comes last.
    for folder in folders.iter().rev().filter(|it| !it.as_os_str().is_empty() && new.join(it).exists()) {
        attributes::copy_to_folder(&disk.root.join(folder), &new.join(folder))?;
    }
    vet(&disk.root, out, replace)?;
    out.parent().into_iter().try_for_each(fs::create_dir_all)?;
    let is_taken = disk.is_folder && fs::symlink_metadata(out).is_ok();
    if is_taken {
        fs::rename(out, &old)?;
    }
    fs::rename(&new, out).inspect_err(|_| _ = is_taken.then(|| fs::rename(&old, out)))?;
    pending.folder = None;
    if disk.is_folder { attributes::copy_to_folder(&disk.root, out) } else { Ok(()) }
}

/// Makes the whole result at `new`, as `cp -a` would but for the staged files. Gives the folders, from the top down.
fn fill(disk: &Disk, new: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut folders, mut first_names) = (Vec::new(), HashMap::new());
    for entry in WalkDir::new(&disk.root).sort_by_file_name() {
        let entry = entry?;
        let (old, metadata) = (entry.path(), entry.metadata()?);
        let below_root = old.strip_prefix(&disk.root).map_err(io::Error::other)?;
        let (path, mut pending) = (joined(new, below_root), disk.pending());
        let inode = shared_inode(&metadata);
        if pending.removals.contains(below_root) {
            continue;
        } else if metadata.is_dir() {
            fs::create_dir(&path)?;
            folders.push(below_root.to_owned());
        } else if metadata.is_symlink() {
            attributes::copy_link(old, &path)?;
        } else if let Some(staged) = pending.files.remove(below_root) {
            staged.persist(&path)?;
        } else if let Some(first) = inode.and_then(|inode| first_names.get(&inode)) {
            fs::hard_link(first, &path)?;
        } else if metadata.is_file() {
            let mut file = File::create_new(&path)?;
            drop(pending);
            io::copy(&mut File::open(old)?, &mut file)?;
            // Python trusts its compiled files by the time of their sources.
            file.set_modified(metadata.modified()?)?;
            attributes::copy(old, &file, false)?;
        }
        first_names.extend(inode.filter(|inode| !first_names.contains_key(inode)).map(|inode| (inode, path)));
    }
    let mut pending = disk.pending();
    for (below_root, added) in std::mem::take(&mut pending.files) {
        let path = new.join(below_root);
        path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        added.persist(path)?;
    }
    remove_emptied_folders(new, &pending.removals);
    Ok(folders)
}
