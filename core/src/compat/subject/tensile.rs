//! The folders in which rocBLAS and hipBLASLt keep their kernel files.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use words::pattern;

use crate::file_path::FilePath;
use crate::inventory::Inventory;

/// The processors that have a catalogue of their own. `None` if there is one catalogue for all.
pub(super) type Catalogued = Option<BTreeSet<String>>;

/// The libraries open `TensileLibrary_lazy_<processor>.dat` by name, and find their kernels through it.
pub(super) fn folders(inventory: &Inventory, top: &FilePath) -> IndexMap<FilePath, Catalogued> {
    let catalogue = pattern!(r"^TensileLibrary(?:(?:_lazy)?_(gfx[0-9a-f]+)(?:-xnack[+-])?)?\.(?:dat|yaml)(?:\.zlib)?$");
    let files = || inventory.other_files().iter().map(|file| &file.path);
    // A filter keeps every link, so only those count that lead to a file which is still here.
    let kept: HashSet<&FilePath> = files().collect();
    let links = inventory.links().iter().filter(|link| link.target.as_ref().is_some_and(|path| kept.contains(path)));
    let names = files().chain(links.map(|link| &link.path));

    let mut folders: IndexMap<FilePath, Catalogued> = IndexMap::new();
    for path in names.filter(|path| path.file_name().starts_with("TensileLibrary")) {
        let Some(found) = catalogue.captures(path.file_name()) else { continue };
        let catalogued = folders.entry(folder_of(path, top)).or_insert_with(|| Some(BTreeSet::new()));
        match (found.get(1), catalogued.as_mut()) {
            (Some(processor), Some(processors)) => _ = processors.insert(processor.as_str().to_owned()),
            _ => *catalogued = None,
        }
    }
    folders
}

/// A file's folder, less the `gfxNNN` subfolder that newer releases add. `top` is the folder that holds the input.
pub(super) fn folder_of(path: &FilePath, top: &FilePath) -> FilePath {
    let folder = path.parent();
    if folder.below(top).file_name().starts_with("gfx") { folder.parent() } else { folder }
}
