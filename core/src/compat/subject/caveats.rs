//! What the files around the GPU code tell: what was not checked, and which runtime will be used.

use std::collections::{BTreeSet, HashSet};

use crate::compat::Note;
use crate::inventory::{FileKind, Inventory, OtherFile};
use crate::paste::pattern;
use crate::words::{count, file_name, short_list};

fn paths(inventory: &Inventory) -> impl Iterator<Item = &str> {
    let binaries = inventory.binaries().iter().map(|binary| binary.path.as_str());
    binaries.chain(inventory.other_files().iter().map(|file| file.path.as_str()))
}

pub(super) fn caveats(inventory: &Inventory) -> Vec<Note> {
    let has_code = !inventory.binaries().is_empty();
    let files = |test: &dyn Fn(&OtherFile) -> bool, noun: &str| {
        let names: Vec<&str> =
            inventory.other_files().iter().filter(|file| test(file)).map(|file| file_name(&file.path)).collect();
        (!names.is_empty()).then(|| format!("{} ({})", count(names.len(), noun), short_list(names, 2)))
    };
    let is_source = |file: &OtherFile| {
        file.kind == FileKind::Text && [".hip", ".cu", ".cl"].iter().any(|ending| file.path.ends_with(ending))
    };
    let sources = files(&is_source, "GPU source file").filter(|_| paths(inventory).nth(1).is_some());
    let pointers = files(&|file| file.kind == FileKind::GitLfsPointer, "Git LFS pointer").filter(|_| has_code);
    let databases = files(&|file| file.kind == FileKind::KernelDatabase, "MIOpen kernel database");
    let is_triton_cache = has_code && paths(inventory).any(|path| file_name(path).starts_with("__grp__"));
    let is_windows = inventory.binaries().iter().any(|binary| binary.kind == FileKind::Windows);
    let notes = [
        ("libraries-not-checked", missing_libraries(inventory).map(|names| format!("Not checked: it needs {names}, which run GPU code of their own and were not given."))),
        ("compiles-at-run-time", sources.map(|sources| format!("It has {sources}, so it may compile kernels at run time. Those are not checked, and may cover other GPUs."))),
        ("compiles-at-run-time", is_triton_cache.then(|| "It has a Triton cache. Triton compiles again for a GPU that the cache lacks.".to_owned())),
        ("kernel-database", databases.map(|databases| format!("Not checked: {databases}. MIOpen compiles the kernels that these lack."))),
        ("git-lfs-pointer", pointers.map(|pointers| format!("Not checked: {pointers} in place of the real files. Run `git lfs pull`."))),
        ("windows-binary", is_windows.then(|| "This is a Windows binary, and the rules are Linux's. HIP on Windows has a loader of its own.".to_owned())),
    ];
    notes.into_iter().filter_map(|(code, message)| Some(Note::new(code, message?))).collect()
}

/// ROCm's libraries that something here links, that hold GPU code or lead to one that does, and that are not here.
fn missing_libraries(inventory: &Inventory) -> Option<String> {
    let runs_gpu_code = pattern!(
        r"^lib(?:(?:roc|hip)(?:blas|blaslt|sparse|sparselt|solver|fft|rand|tensor|alution)|MIOpen|rccl|magma|migraphx|aotriton)"
    );
    let stem = |name: &'_ str| name.find(".so").unwrap_or(name.len());
    let present: HashSet<&str> = paths(inventory).map(file_name).map(|name| &name[..stem(name)]).collect();
    let needs = inventory
        .binaries()
        .iter()
        .flat_map(|binary| &binary.needs)
        .chain(inventory.other_files().iter().flat_map(|file| &file.needs));
    let missing: BTreeSet<String> = needs.filter(|name| !present.contains(&name[..stem(name)])).cloned().collect();
    Some(short_list(missing.into_iter().filter(|name| runs_gpu_code.is_match(name)), 12))
        .filter(|names| !names.is_empty())
}

/// HIP's file name has the release if it is the full one. Otherwise the package's name or its metadata folder may.
pub(super) fn shipped_release(inventory: &Inventory) -> Option<String> {
    let is_runtime =
        |path: &&str| ["libamdhip64.so", "libhsa-runtime64.so"].iter().any(|name| file_name(path).starts_with(name));
    let runtimes: Vec<&str> = paths(inventory).filter(is_runtime).collect();
    let full_name = pattern!(r"^libamdhip64\.so\.(\d+\.\d+)");
    let mention = pattern!(
        r"(?i)(?:rocm(?:[-_]sdk[-_]core)?|rocr-runtime|hip-runtime-amd|libhsa-runtime64-1)[-_]?((?:[4-9]|10)\.\d{1,2})"
    );
    let metadata = paths(inventory).filter(|path| !runtimes.is_empty() && path.ends_with(".dist-info/METADATA"));
    let by_name: BTreeSet<String> =
        runtimes.iter().filter_map(|path| Some(full_name.captures(file_name(path))?[1].to_owned())).collect();
    let mentioned = || {
        runtimes
            .iter()
            .copied()
            .chain(metadata)
            .filter_map(|path| Some(mention.captures(path)?[1].to_owned()))
            .collect()
    };
    let mut releases: BTreeSet<String> = if by_name.is_empty() { mentioned() } else { by_name };
    // Two runtimes, as in an image with several environments, leave it open.
    releases.pop_first().filter(|_| releases.is_empty())
}
