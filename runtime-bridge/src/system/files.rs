//! Looking at files that may not be there.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// Empty if it cannot be read.
pub(super) fn text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// What `pattern` matches below `folder`, in order. The folder's own name is no pattern.
pub(super) fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect()
}

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The first program of this name on `PATH`.
pub(super) fn on_path(program: &str) -> Option<PathBuf> {
    all_on_path(program).into_iter().next()
}

pub(super) fn all_on_path(program: &str) -> Vec<PathBuf> {
    let (folders, name) = (env::var_os("PATH").unwrap_or_default(), format!("{program}{}", env::consts::EXE_SUFFIX));
    env::split_paths(&folders).map(|folder| folder.join(&name)).filter(|path| path.is_file()).collect()
}

/// Each once, under the first of its names. Those that do not exist are left out.
pub(super) fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    paths.into_iter().filter(|path| dunce::canonicalize(path).is_ok_and(|real| seen.insert(real))).collect()
}
