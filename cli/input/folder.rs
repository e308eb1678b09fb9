//! The files below a folder.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Input;

/// Each regular file once. Links are followed only out of the folder, as `libfoo.so` is usually `libfoo.so.1` again.
pub(super) fn walk(folder: &Path) -> io::Result<Vec<Input>> {
    let root = folder.canonicalize()?;
    let mut followed = HashSet::new();
    let is_new = |entry: &walkdir::DirEntry| {
        let leads_outside =
            |target: PathBuf| !target.starts_with(&root) && !root.starts_with(&target) && followed.insert(target);
        entry.depth() == 0 || !entry.path_is_symlink() || entry.path().canonicalize().is_ok_and(leads_outside)
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new);
    let input = |entry: walkdir::Result<walkdir::DirEntry>| match entry.and_then(|entry| Ok((entry.metadata()?, entry)))
    {
        // Pipes and devices hold no files, and reading one could wait for ever.
        Ok((metadata, entry)) => {
            metadata.is_file().then(|| Input::File { path: entry.into_path(), size: metadata.len() })
        }
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            let leads_nowhere = path.is_symlink()
                && !path
                    .try_exists()
                    .unwrap_or(error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::PermissionDenied));
            error.into_io_error().filter(|_| !leads_nowhere).map(|error| Input::Unreadable { path, error })
        }
    };
    Ok(entries.filter_map(input).collect())
}
