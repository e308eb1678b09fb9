//! A ROCm runtime among the input's files. It sets the rules, and its own kernels have no vote.

use std::collections::BTreeSet;

use crate::file_path::FilePath;
use crate::inventory::Inventory;
use crate::release::{DEBIAN_SUFFIX, RocmLibrary};
use words::pattern;

/// The runtime library that a file of this name is, if it is one.
pub(super) fn library_named(name: &str) -> Option<RocmLibrary<'_>> {
    RocmLibrary::named(name).filter(|library| library.is_runtime())
}

pub(super) fn is_hip(path: &FilePath) -> bool {
    library_named(path.file_name()).is_some_and(RocmLibrary::is_hip)
}

/// The N of `libamdhip64.so.N`.
pub(super) fn hip_soname(name: &str) -> Option<u32> {
    RocmLibrary::named(name).filter(|library| library.is_hip())?.soname()
}

/// The release of the runtime that the input brings with it, as exactly as its names tell.
pub(in crate::compat) fn shipped_release(inventory: &Inventory) -> Option<String> {
    release_among(inventory, |_| true)
}

/// The same, of only some of its files.
pub(super) fn release_among(inventory: &Inventory, is_wanted: impl Fn(&FilePath) -> bool) -> Option<String> {
    // PyTorch's wheels name it plain libamdhip64.so, so only its soname has a number.
    let sonames = inventory.host_files().filter_map(|file| Some((file.path, file.facts.soname.as_deref()?)));
    let links = inventory.links().iter().filter_map(|link| Some((link.target.as_ref()?, link.path.file_name())));
    let runtimes: Vec<(&FilePath, RocmLibrary<'_>)> = (inventory.file_paths().map(|path| (path, path.file_name())))
        .chain(links)
        .chain(sonames)
        .filter_map(|(path, name)| Some((path, library_named(name)?)))
        .filter(|(path, library)| tells_release(*library) && is_wanted(path))
        .collect();
    if runtimes.iter().all(|(_, library)| library.is_hiprtc()) {
        return None;
    }
    let told_by = |is_wanted: fn(RocmLibrary<'_>) -> bool| -> Vec<String> {
        let wanted = runtimes.iter().filter(|&&(_, library)| is_wanted(library));
        wanted.filter_map(|(_, library)| library.release()).collect()
    };
    let (by_hip, by_major): (Vec<_>, Vec<_>) =
        told_by(|library| library.is_hip()).into_iter().partition(|release| release.contains('.'));

    let mention = pattern!(
        r"(?i)(?:rocm(?:[-_]sdk[-_]core)?|rocr-runtime|hip-runtime-amd|libhsa-runtime64-1)[-_]?((?:[4-9]|10)\.\d{1,2})"
    );
    let metadata = inventory.file_paths().filter(|path| path.as_str().ends_with(".dist-info/METADATA"));
    let package_names = runtimes.iter().map(|&(path, _)| path).chain(metadata);
    let top = inventory.holding_folder();
    let mentioned = |path: &FilePath| Some(mention.captures(path.below(&top).as_str())?[1].to_owned());
    let by_package = package_names.filter_map(mentioned).collect();

    let best = [by_hip, told_by(|library| !library.is_hip()), by_package, by_major]
        .into_iter()
        .find(|told| !told.is_empty())?;
    // Two runtimes, as in an image with several environments, leave it open.
    let minors: BTreeSet<Vec<&str>> = best.iter().map(|release| release.split('.').take(2).collect()).collect();
    // AMD never installs into Debian's folder for libraries.
    let is_debians =
        runtimes.iter().all(|(path, _)| path.parent().with_slashes().ends_with("usr/lib/x86_64-linux-gnu"));
    let suffix = if is_debians && best[0].contains('.') { DEBIAN_SUFFIX } else { "" };
    (minors.len() == 1).then(|| format!("{}{suffix}", best[0]))
}

/// On Windows, only hiprtc has the minor number in its name.
fn tells_release(library: RocmLibrary<'_>) -> bool {
    library.is_hip() || library.is_rocr() || (library.is_dll && library.is_hiprtc())
}
