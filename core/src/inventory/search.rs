//! Libraries that a front end found on disk, because the input links them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Inventory;
use crate::file_path::FilePath;

/// Where libraries were looked for, which decides what it means that one was not found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SearchScope {
    /// In the folders that the files themselves name. A library that is not there may yet be installed.
    OwnPaths,
    /// Wherever the dynamic linker looks, so a library that is not there is missing. The runtime is the exception: the
    /// question says which one the program will meet.
    System,
    /// Likewise, on the very host that is asked about, so the runtime must be there too.
    Host,
}

/// What a search for an input's libraries found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FoundLibraries {
    /// Where they were looked for.
    pub scope: SearchScope,
    /// The libraries, with a link from each name that one was found under.
    pub libraries: Inventory,
    /// More of them, which belong to a ROCm that is installed on this machine.
    pub installed: Inventory,
    /// The major and minor version of the glibc that was found.
    pub glibc: Option<(u32, u32)>,
}

impl FoundLibraries {
    /// A search that has found nothing so far.
    pub fn new(scope: SearchScope) -> Self {
        Self { scope, libraries: Inventory::default(), installed: Inventory::default(), glibc: None }
    }
}

/// The same, once the libraries have joined the inventory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LibrarySearch {
    pub(crate) scope: SearchScope,
    pub(crate) glibc: Option<(u32, u32)>,
    pub(super) found: BTreeSet<FilePath>,
    pub(super) installed: BTreeSet<FilePath>,
}

impl Inventory {
    /// Adds the libraries that these files link, so that a verdict covers them too.
    #[must_use]
    pub fn with_libraries(self, found: FoundLibraries) -> Self {
        let FoundLibraries { scope, libraries, installed, glibc } = found;
        let [libraries, installed] = [libraries, installed].map(|found| Self { folders: Vec::new(), ..found });
        let paths = |inventory: &Self| inventory.paths().cloned().collect::<BTreeSet<_>>();
        let search = LibrarySearch {
            scope,
            glibc,
            found: &paths(&libraries) | &paths(&installed),
            installed: paths(&installed),
        };
        Self { search: Some(search), ..[self, libraries, installed].into_iter().collect() }
    }

    /// Whether the file was found by a search, and not given.
    pub(crate) fn was_found(&self, path: &FilePath) -> bool {
        self.search.as_ref().is_some_and(|search| search.found.contains(path))
    }

    /// Whether it was found in a ROCm that is installed on this machine.
    pub(crate) fn is_installed(&self, path: &FilePath) -> bool {
        self.search.as_ref().is_some_and(|search| search.installed.contains(path))
    }

    /// For a question about how the input was built: a library that nobody asked for has no part in that.
    pub(crate) fn as_given(&self) -> Cow<'_, Self> {
        self.without_unasked(|search| &search.found)
    }

    /// For a question that states its release: the ROCm that happens to be installed here must not overrule it.
    pub(crate) fn without_local_install(&self) -> Cow<'_, Self> {
        self.without_unasked(|search| &search.installed)
    }

    fn without_unasked(&self, which: impl Fn(&LibrarySearch) -> &BTreeSet<FilePath>) -> Cow<'_, Self> {
        let unasked = self.search.as_ref().filter(|search| search.scope == SearchScope::OwnPaths).map(which);
        let Some(unasked) = unasked.filter(|paths| !paths.is_empty()) else { return Cow::Borrowed(self) };
        let mut kept = self.clone();
        kept.binaries.retain(|binary| !unasked.contains(&binary.path));
        kept.other_files.retain(|file| !unasked.contains(&file.path));
        kept.links.retain(|link| !unasked.contains(&link.path));
        kept.problems.retain(|problem| !unasked.contains(&problem.path));
        kept.cut_short.retain(|path| !unasked.contains(path));
        Cow::Owned(kept)
    }
}
