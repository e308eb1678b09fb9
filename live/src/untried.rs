//! Code that a host cannot be asked to load. No other loader is ever tried in place of its own.

use gfxfit_core::{FileKind, FilePath, Inventory, Loader};

use super::Failure;

/// Fails for the loaders that only a whole program can drive.
///
/// # Errors
///
/// With what to do instead.
pub fn require_drivable(loader: Loader) -> Result<(), Failure> {
    why_not(loader).map_or(Ok(()), |why| Err(Failure::usage(format!("gfxfit cannot drive {why}"))))
}

/// Why the code at `path` is not tried. `None` if it is.
pub(super) fn reason(path: &FilePath, loader: Loader, is_here: bool, inventory: &Inventory) -> Option<String> {
    let name = path.file_name();
    let is_for_windows = || {
        let with_code = inventory.binaries().iter().map(|file| (&file.path, file.kind));
        let mut files = with_code.chain(inventory.other_files().iter().map(|file| (&file.path, file.kind)));
        files.any(|file| file == (path, FileKind::Windows))
    };
    match why_not(loader) {
        Some(why) => Some(format!("{name} was not tried, since gfxfit cannot drive {why}.")),
        None if is_here => None,
        None if is_for_windows() => Some(format!("{name} is a Windows binary, and HIP on Linux says nothing of that.")),
        None => Some(format!("The code of {name} is not here in a form that loads.")),
    }
}

fn why_not(loader: Loader) -> Option<String> {
    let instead = match loader {
        Loader::Hip | Loader::HipModule | Loader::Hsa => return None,
        Loader::OpenMp | Loader::Libgomp => "`OMP_TARGET_OFFLOAD=MANDATORY gfxfit run -- PROGRAM`",
        Loader::OpenCl => "`gfxfit run -- PROGRAM`",
    };
    Some(format!("{} without the program. To try it, use {instead}", loader.title()))
}
