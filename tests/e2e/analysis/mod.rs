//! `kernels`, `diff`, `size`, `plan` and `targets`.

mod allow;
mod by_gpu;
mod corpus;
mod diff;
mod instructions;
mod kernels;
mod required_targets;
mod size;
mod targets;

use std::path::PathBuf;

use crate::support::{fixture, text};

/// A copy of a fixture in `folder`, with a name in it replaced by another of the same length.
pub(crate) fn with_name_replaced(folder: &tempfile::TempDir, name: &str, old: &str, new: &str) -> PathBuf {
    let (mut bytes, path) = (std::fs::read(fixture(name)).unwrap(), folder.path().join(name));
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old.as_bytes()) {
        bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    std::fs::write(&path, bytes).unwrap();
    path
}

/// A folder of fixtures under other names.
struct Tree(tempfile::TempDir);

impl Tree {
    /// Each is a path in the folder, and the fixture to put there.
    fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (path, name) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::copy(fixture(name), path).unwrap();
        }
        Self(folder)
    }

    fn path(&self) -> &str {
        text(self.0.path())
    }
}

#[track_caller]
fn assert_says(answer: &serde_json::Value, phrase: &str) {
    assert!(answer["message"].as_str().unwrap().contains(phrase), "no “{phrase}” in {}", answer["message"]);
}
