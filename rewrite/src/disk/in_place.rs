//! Putting the result over the input. Each step is one rename or removal, so a kill leaves every file whole.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempPath;
use walkdir::WalkDir;

use super::attributes::{Inode, shared_inode};
use super::{Pending, existing_parent, joined, prefix, remove_emptied_folders};

pub(super) fn commit(root: &Path, Pending { files, removals, .. }: Pending) -> io::Result<()> {
    let mut moves: Vec<(PathBuf, TempPath)> = files.into_iter().map(|(path, new)| (joined(root, &path), new)).collect();
    moves.extend(other_names(root, &moves)?);
    // What is new comes first, so that nothing ever leads to a file that is not there yet.
    moves.sort_by_key(|(path, _)| path.exists());
    for (path, new) in moves {
        path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        new.persist(path)?;
    }
    removals.iter().try_for_each(|path| fs::remove_file(root.join(path)))?;
    remove_emptied_folders(root, &removals);
    Ok(())
}

/// A file's hard links within the input follow it. Those outside, as in the cache of pip or conda, keep the old file.
fn other_names(root: &Path, moves: &[(PathBuf, TempPath)]) -> io::Result<Vec<(PathBuf, TempPath)>> {
    let inode_of = |path: &Path| shared_inode(&fs::symlink_metadata(path).ok()?);
    let shared: HashMap<Inode, _> = moves.iter().filter_map(|it| Some((inode_of(&it.0)?, it))).collect();
    let mut names = Vec::new();
    for entry in WalkDir::new(root).into_iter().take_while(|_| !shared.is_empty()) {
        let name = entry?.into_path();
        if let Some((_, new)) = inode_of(&name).and_then(|inode| shared.get(&inode)).filter(|(path, _)| *path != name) {
            let link = tempfile::Builder::new()
                .prefix(&prefix(root))
                .make_in(existing_parent(&name), |link| fs::hard_link(new, link))?;
            names.push((name, link.into_temp_path()));
        }
    }
    Ok(names)
}
