//! The paths in an inventory.

use super::{Inventory, Link};
use crate::file_path::FilePath;

impl Inventory {
    /// Of every file that was read or could not be. One with problems comes more than once.
    pub(crate) fn file_paths(&self) -> impl Iterator<Item = &FilePath> {
        let binaries = self.binaries.iter().map(|binary| &binary.path);
        let others = self.other_files.iter().map(|file| &file.path);
        binaries.chain(others).chain(self.problems.iter().map(|problem| &problem.path))
    }

    /// Those, and every link that leads somewhere: a file with several names is listed under only one of them.
    pub(crate) fn names(&self) -> impl Iterator<Item = &FilePath> {
        let links = self.links.iter().filter(|link| link.target.is_some());
        self.file_paths().chain(links.map(|link| &link.path))
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &FilePath> {
        self.file_paths().chain(self.links.iter().map(|link| &link.path))
    }

    /// Every path in it, for moving a package's member to its final place.
    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut FilePath> {
        let binaries = self.binaries.iter_mut().map(|binary| &mut binary.path);
        let other_files = self.other_files.iter_mut().map(|file| &mut file.path);
        let links = self.links.iter_mut().flat_map(|Link { path, target }| target.iter_mut().chain([path]));
        binaries.chain(other_files).chain(links).chain(self.problems.iter_mut().map(|problem| &mut problem.path))
    }

    /// The one file or package that was given, or else the deepest folder that holds all of them.
    pub(crate) fn given_path(&self) -> FilePath {
        FilePath::common(self.given_inputs().iter().chain(&self.folders))
    }

    /// Whether all that lies beside a file was given too, since it came in a package or a whole folder.
    pub(crate) fn has_neighbours_of(&self, path: &FilePath) -> bool {
        path.is_in_package() || self.folder_around(path).is_some()
    }

    /// The folder that was given whole and holds a path.
    pub(crate) fn folder_around(&self, path: &FilePath) -> Option<&FilePath> {
        self.folders.iter().find(|folder| folder.holds(path))
    }

    /// The deepest folder that holds all that was given. Its name says nothing of the files, so a rule that goes by
    /// names sees only what is [below](FilePath::below) it.
    pub(crate) fn holding_folder(&self) -> FilePath {
        let inputs = self.given_inputs();
        let common = FilePath::common(&inputs);
        if inputs.contains(&common) { common.parent() } else { common }
    }

    fn given_inputs(&self) -> Vec<FilePath> {
        let mut inputs: Vec<&str> =
            self.file_paths().filter(|path| !self.was_found(path)).map(FilePath::input).collect();
        inputs.dedup();
        inputs.into_iter().map(FilePath::from).collect()
    }

    pub(crate) fn is_in_image(&self, path: &FilePath) -> bool {
        !self.images.is_empty() && path.packages().any(|package| self.images.contains(&package))
    }
}
