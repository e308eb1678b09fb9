//! Programs that compile their GPU code as they run.

use std::collections::HashSet;

use super::Owners;
use crate::file_path::FilePath;
use crate::inventory::{Inventory, TritonKernel};
use crate::release::Compiler;

const TRITON_BACKEND: &str = "triton/backends/amd/compiler.py";

/// For each Triton that is installed, a file that only its AMD backend has.
pub(super) fn triton_backends(inventory: &Inventory) -> impl Iterator<Item = &FilePath> {
    let paths = inventory.other_files().iter().map(|file| &file.path);
    paths.filter(|path| path.as_str().ends_with("compiler.py") && path.with_slashes().ends_with(TRITON_BACKEND))
}

/// The folder of the Triton that has this backend, and its version.
pub(super) fn triton(backend: &FilePath, owners: &Owners<'_>) -> (FilePath, Compiler) {
    let owner = owners.of_file(backend).filter(|owner| owner.name.contains("triton"));
    (backend.parent().parent().parent(), Compiler::Triton(owner.and_then(|owner| owner.version.clone())))
}

/// The folders of Triton's caches. Each has one compiled kernel, and a `__grp__` file that lists its forms.
pub(super) fn cached_folders(inventory: &Inventory) -> HashSet<FilePath> {
    let lists = inventory.other_files().iter().filter(|file| file.path.file_name().starts_with("__grp__"));
    lists.map(|file| file.path.parent()).collect()
}

/// A cache may outlive several versions, and the newest is the one in use.
pub(super) fn writer_of<'a>(cached: impl Iterator<Item = &'a TritonKernel>) -> Compiler {
    let numbers = |version: &&String| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    Compiler::Triton(cached.filter_map(|kernel| kernel.triton_version.as_ref()).max_by_key(numbers).cloned())
}
