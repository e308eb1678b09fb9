//! Every ROCm on this machine, and which release each is, from their files alone.

use std::fs;
use std::path::{Path, PathBuf};

use gfxfit_core::Inventory;
use gfxfit_live::{Install, InstallKind};

use super::files::{distinct, matching, name, text};
use super::python;

pub(crate) const ROCR: &str = "libhsa-runtime64";
pub(crate) const HIP: &str = "libamdhip64";
const BELOW_A_PREFIX: [&str; 7] =
    ["lib", "lib64", "usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu", "", "core/lib", "core-*/lib"];
const AMONG_PACKAGES: [&str; 3] = ["_rocm_sdk_core/lib", "torch/lib", "*.libs"];

/// The folders that have ROCr under a prefix, a Python environment or its `site-packages`.
pub(crate) fn folders_under(prefix: &Path) -> Vec<PathBuf> {
    let packages = python::own_package_folders(prefix).into_iter().chain([prefix.to_owned()]);
    let in_packages = packages.flat_map(|packages| AMONG_PACKAGES.map(|pattern| matching(&packages, pattern)));
    let folders = BELOW_A_PREFIX.iter().map(|pattern| matching(prefix, pattern)).chain(in_packages).flatten();
    distinct(folders.filter(|folder| !libraries(folder, ROCR).is_empty()))
}

/// The same, of where a runtime is looked for once the library path has none: best first.
pub(crate) fn usual_folders() -> Vec<PathBuf> {
    let mut versioned = matching(Path::new("/opt"), "rocm-*");
    versioned.sort_by_key(|prefix| std::cmp::Reverse(numbers(name(prefix).trim_start_matches("rocm-"))));
    let named = std::env::var_os("ROCM_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
    let of_python =
        python::prefixes().into_iter().flat_map(|prefix| [python::package_folders(&prefix), vec![prefix]].concat());
    let prefixes = named.into_iter().chain(["/opt/rocm".into()]).chain(versioned).chain(of_python);
    distinct(prefixes.flat_map(|prefix| folders_under(&prefix)))
}

/// The same, among the files that were read.
pub(crate) fn folders_in(inventory: &Inventory) -> Vec<PathBuf> {
    let files = inventory.linkages().map(|(path, _)| path).filter(|path| path.file_name().starts_with(ROCR));
    files.filter_map(|path| Path::new(path.as_str()).parent().map(Path::to_owned)).collect()
}

/// The files in `folder` of one library, the newest first. A wheel may have added a hash to its name.
pub(crate) fn libraries(folder: &Path, stem: &str) -> Vec<PathBuf> {
    let mut files = matching(folder, &format!("{stem}*.so*"));
    files.sort_by_key(|file| {
        std::cmp::Reverse(version_in_name(file).and_then(|it| it.split('.').next()?.parse::<u32>().ok()))
    });
    files
}

/// `folder` has its libraries, and has no links in its path.
pub(super) fn install(folder: &Path, is_under_wsl: bool) -> Install {
    let above = folder.parent().unwrap_or(folder);
    let is_in = |name: &str| folder.iter().any(|part| part.to_string_lossy().ends_with(name));
    let kind = match folder {
        _ if is_in("_rocm_sdk_core") => InstallKind::RocmSdk,
        _ if is_in("-packages") => InstallKind::Wheel,
        _ if python::is_conda(above) => InstallKind::Conda,
        _ if folder.to_string_lossy().starts_with("/opt/rocm") => InstallKind::Amd,
        _ if folder.ends_with("lib/x86_64-linux-gnu") || above == Path::new("/usr") => InstallKind::Distribution,
        _ => InstallKind::Other,
    };
    let has_prefix = folder.ends_with("lib") && !matches!(kind, InstallKind::Wheel | InstallKind::Distribution);
    let knows_wsl =
        |rocr: &PathBuf| ["/dev/dxg", "libdxcore", "librocdxg"].iter().any(|sign| text(rocr).contains(sign));
    Install {
        path: if has_prefix { above } else { folder }.display().to_string(),
        libraries: folder.display().to_string(),
        rocm: release(folder, || None),
        kind,
        wins: false,
        is_rocm_path: false,
        files: matching(folder, "lib*").iter().map(|file| name(file)).collect(),
        is_for_wsl: is_under_wsl && libraries(folder, ROCR).first().is_some_and(knows_wsl),
    }
}

/// Such as `6.3` or `6.4.0`, or `6.4-debian` for Debian's own packages. `ask_hip` is the last resort.
pub(crate) fn release(folder: &Path, ask_hip: impl FnOnce() -> Option<String>) -> Option<String> {
    let is_version = |text: &String| numbers(text).is_some();
    let in_name = |stem| libraries(folder, stem).iter().find_map(|file| version_in_name(&fs::canonicalize(file).ok()?));
    let from_prefix = || Some(text(folder.join("../.info/version"))).filter(is_version);
    // AMD's own builds end in the release: libhsa-runtime64.so.1.14.60303.
    let from_rocr = || {
        let packed = in_name(ROCR)?.split('.').nth(2)?.parse::<u32>().ok().filter(|&packed| packed >= 10_000)?;
        Some(format!("{}.{}.{}", packed / 10_000, packed / 100 % 100, packed % 100))
    };
    // Wheels have no links, and so no full names.
    let from_wheel = || {
        let package = name(folder.parent()?);
        let record = name(matching(folder, &format!("../../{}-*.dist-info", package.trim_start_matches('_'))).first()?);
        let version = record.split_once('-')?.1.trim_end_matches(".dist-info");
        let version = if package == "_rocm_sdk_core" { version } else { version.split_once("+rocm")?.1 };
        numbers(version).map(|(major, minor)| format!("{major}.{minor}"))
    };
    let from_files = from_prefix().or_else(|| in_name(HIP).filter(is_version)).or_else(from_wheel).or_else(from_rocr);
    let version = from_files.or_else(ask_hip)?;
    if folder.join("../../share/doc/libhsa-runtime64-1").exists() {
        return numbers(&version).map(|(major, minor)| format!("{major}.{minor}-debian"));
    }
    gfxfit_core::look_up_release(&version).ok().map(|release| release.name)
}

fn version_in_name(library: &Path) -> Option<String> {
    Some(name(library).split_once(".so.")?.1.to_owned())
}

fn numbers(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.trim().split(['.', '-']).map(str::parse);
    parts.next()?.ok().zip(parts.next()?.ok())
}
