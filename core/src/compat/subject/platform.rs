//! Code that goes through a loader which gfxfit does not replay.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{Group, Owner, Owners, compilers};
use crate::file_path::FilePath;
use crate::inventory::{Binary, FileKind, Inventory, OffloadModel};
use crate::release::RocmLibrary;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum OtherLoader {
    Windows,
    OpenMp(OffloadModel),
    OpenCl,
}

/// By loader and group shape, the files that use it.
pub(super) type OtherLoaders<'a> = IndexMap<(OtherLoader, usize), Vec<&'a FilePath>>;

pub(super) fn other_loaders<'a>(inventory: &'a Inventory, groups: &[Group<'_>]) -> OtherLoaders<'a> {
    let binaries = inventory.binaries().iter();
    let loaders: HashMap<&'a FilePath, OtherLoader> =
        binaries.filter_map(|binary| Some((&binary.path, loader_of(binary)?))).collect();
    let mut files = OtherLoaders::new();
    for group in groups {
        if let Some((&path, &loader)) = loaders.get_key_value(&group.path) {
            files.entry((loader, group.group_shape)).or_default().push(path);
        }
    }
    files
}

fn loader_of(binary: &Binary) -> Option<OtherLoader> {
    let links_opencl = binary.needs.iter().any(|name| name.starts_with("libOpenCL.so"));
    let links_rocm = || binary.needs.iter().any(|name| RocmLibrary::named(name).is_some());
    match binary.offload {
        Some(model) => Some(OtherLoader::OpenMp(model)),
        None if binary.kind == FileKind::Windows => Some(OtherLoader::Windows),
        None => (links_opencl && binary.bundles.is_empty() && !links_rocm()).then_some(OtherLoader::OpenCl),
    }
}

/// Less those of a package that serves AMD too, even if a filter has left that part out of `judged`.
pub(super) fn cuda_files<'a>(judged: &'a Inventory, whole: &Inventory, owners: &Owners<'_>) -> Vec<&'a FilePath> {
    let for_amd = whole.binaries().iter().map(|binary| &binary.path).chain(compilers::triton_backends(whole));
    let for_amd: HashSet<&Owner> = for_amd.filter_map(|file| owners.of_file(file)).collect();
    let is_nvidias =
        |name: &String| ["libcuda.so", "libcudart.so", "libnvrtc.so"].iter().any(|it| name.starts_with(it));
    let files = judged.other_files().iter();
    files
        .filter(|file| file.kind == FileKind::Cuda || file.needs.iter().any(is_nvidias))
        .map(|file| &file.path)
        .filter(|file| owners.of_file(file).is_none_or(|owner| !for_amd.contains(owner)))
        .collect()
}
