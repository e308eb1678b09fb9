//! Libraries that are built once for each GPU and opened by name, such as `libMIOpenCKGroupedConv_gfx942.so`.

use std::collections::{HashMap, HashSet};

use words::pattern;

use crate::file_path::FilePath;
use crate::inventory::{Binary, FileKind, Inventory};

/// MIOpen uses other kernels on a GPU that has none of these.
const OPTIONAL: &str = "MIOpenCK";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Family {
    /// The path that its members share, with no GPU in it.
    pattern: String,
    /// The program runs without any of them.
    pub(super) is_optional: bool,
}

/// `top` is the folder that holds the input.
pub(super) fn families<'a>(inventory: &'a Inventory, top: &FilePath) -> HashMap<&'a FilePath, Family> {
    let linked: HashSet<&str> = inventory.host_files().flat_map(|file| file.needs).map(String::as_str).collect();
    let is_miopen = |path: &FilePath| ["libMIOpen.so", "MIOpen.dll"].iter().any(|it| path.file_name().starts_with(it));
    let has_miopen = inventory.file_paths().any(is_miopen);

    let mut members = HashMap::<Family, Vec<&FilePath>>::new();
    for library in inventory.binaries().iter().filter(|binary| !linked.contains(binary.path.file_name())) {
        let Some(pattern) = pattern_of(library, top) else { continue };
        let is_optional = has_miopen && library.path.file_name().contains(OPTIONAL);
        members.entry(Family { pattern, is_optional }).or_default().push(&library.path);
    }
    members.retain(|family, paths| paths.len() > 1 || family.is_optional);
    members.iter().flat_map(|(family, paths)| paths.iter().map(|&path| (path, family.clone()))).collect()
}

/// `None` unless its path names a GPU, or a family such as `gfx110X`, and all of its code is for that.
fn pattern_of(library: &Binary, top: &FilePath) -> Option<String> {
    if !matches!(library.kind, FileKind::Library | FileKind::Windows) || !library.code_objects.is_empty() {
        return None;
    }
    let path = library.path.below(top).with_slashes();
    let named = pattern!(r"(gfx[0-9][0-9a-f]+)(?:[xX]|-strict)?").captures_iter(&path).last()?;
    let is_for_it = library.all_code_objects().all(|object| object.target.processor().starts_with(&named[1]));
    is_for_it.then(|| path.replace(&named[0], "\0"))
}
