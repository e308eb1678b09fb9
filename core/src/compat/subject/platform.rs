//! Which systems the input is built for, and what Windows and WSL need of it.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{Group, Owner, Owners, compilers};
use crate::file_path::FilePath;
use crate::inventory::{FileKind, Inventory};
use crate::machine::Os;
use crate::release::RocmLibrary;

/// The system of a host binary.
pub(super) fn system_of(kind: FileKind) -> Option<Os> {
    kind.is_host_code().then_some(if kind == FileKind::Windows { Os::Windows } else { Os::Linux })
}

/// By name, the GPU libraries that Windows binaries import and the input does not include, each with those binaries.
pub(crate) type OutsideDlls<'a> = IndexMap<&'a str, Vec<&'a FilePath>>;

pub(super) fn outside_dlls<'a>(inventory: &'a Inventory, groups: &[Group<'a>]) -> OutsideDlls<'a> {
    let with_code = inventory.binaries().iter().map(|file| (&file.path, file.kind, &file.needs));
    let files = with_code.chain(inventory.other_files().iter().map(|file| (&file.path, file.kind, &file.needs)));
    let imports: HashMap<_, _> =
        files.filter(|(_, kind, _)| *kind == FileKind::Windows).map(|it| (it.0, it.2)).collect();
    let included: HashSet<String> = imports.keys().map(|path| path.file_name().to_ascii_lowercase()).collect();
    let is_outside = |name: &&String| {
        RocmLibrary::named(name).is_some_and(RocmLibrary::runs_gpu_code)
            && !included.contains(&name.to_ascii_lowercase())
    };
    let mut dlls = OutsideDlls::new();
    for &file in groups.iter().flat_map(|group| &group.files).filter(|_| !imports.is_empty()) {
        let names = imports.get(file).into_iter().flat_map(|names| names.iter()).filter(is_outside);
        names.for_each(|name| dlls.entry(name).or_default().push(file));
    }
    dlls
}

/// A ROCr that the input brings with it. AMD's build for WSL does not count, and is known by what it links.
#[derive(Clone, Copy)]
pub(crate) struct ShippedRocr<'a> {
    pub(crate) path: &'a FilePath,
    /// So is librocdxg, through which it can reach a GPU under WSL.
    pub(crate) has_dxg_library: bool,
}

pub(super) fn shipped_rocr(inventory: &Inventory, is_wanted: impl Fn(&FilePath) -> bool) -> Option<ShippedRocr<'_>> {
    let mut files = inventory.host_files().filter(|file| is_wanted(file.path) && !inventory.is_installed(file.path));
    let rocr = files.find(|file| RocmLibrary::named(file.path.file_name()).is_some_and(RocmLibrary::is_rocr))?;
    let is_for_wsl = rocr.needs.iter().any(|name| name.starts_with("libdxcore.so"));
    let has_dxg_library = inventory.names().any(|path| path.file_name().starts_with("librocdxg.so"));
    (!is_for_wsl).then_some(ShippedRocr { path: rocr.path, has_dxg_library })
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
