//! A staged tree or an unpacked image, in which absolute paths begin at its own top.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// By default, this machine's own.
#[derive(Default)]
pub(super) struct Root(Option<PathBuf>);

impl Root {
    pub(super) fn at(folder: Option<&Path>) -> io::Result<Self> {
        folder.map(dunce::canonicalize).transpose().map(Self)
    }

    /// Where a path of the tree's is on this machine.
    pub(super) fn join(&self, path: &Path) -> PathBuf {
        match (&self.0, path.strip_prefix("/")) {
            (Some(top), Ok(below)) => top.join(below),
            _ => path.to_owned(),
        }
    }

    /// Where a path on this machine leads, if anywhere. The links of the tree stay inside it.
    pub(super) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let Some((top, below)) = self.0.as_ref().and_then(|top| Some((top, path.strip_prefix(top).ok()?))) else {
            return dunce::canonicalize(path).ok();
        };
        let (mut reached, mut left, mut links) = (top.clone(), below.to_owned(), 0);
        loop {
            let mut components = left.components();
            let (Some(component), mut rest) = (components.next(), components.as_path().to_owned()) else {
                return reached.exists().then_some(reached);
            };
            match component {
                Component::RootDir | Component::Prefix(_) => reached.clone_from(top),
                Component::ParentDir if reached != *top => _ = reached.pop(),
                Component::ParentDir | Component::CurDir => {}
                Component::Normal(name) => match fs::read_link(reached.join(name)) {
                    Ok(_) if links == MOST_LINKS => return None,
                    Ok(target) => (rest, links) = (target.join(rest), links + 1),
                    Err(_) => reached.push(name),
                },
            }
            left = rest;
        }
    }
}
