//! The active Python or conda environment, found without running its interpreter.

use std::env;
use std::path::{Path, PathBuf};

use super::files::{all_on_path, distinct, matching, name, text};

const PACKAGE_FOLDERS: [&str; 4] =
    ["lib/python3*/*-packages", "lib64/python3*/*-packages", "local/lib/python3*/*-packages", "Lib/site-packages"];
/// On Windows, `python3` is most often a stub that opens the Store.
const INTERPRETERS: [&str; 2] = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
/// uv and most editors use these without activating them.
const IN_A_PROJECT: [&str; 2] = [".venv", "venv"];

/// The environment that `python` would run in, then the conda environment below it and the current project's.
pub(super) fn prefixes() -> Vec<PathBuf> {
    let mut prefixes: Vec<PathBuf> = activated().map(|(_, prefix)| prefix).filter(|prefix| prefix.exists()).collect();
    if prefixes.is_empty() {
        let mut on_path = INTERPRETERS.into_iter().flat_map(all_on_path).filter_map(|python| prefix_of(&python));
        prefixes.extend(on_path.find(|prefix| !holds_only_gfxfit(prefix)));
        let in_project = IN_A_PROJECT.iter().filter_map(|name| std::path::absolute(name).ok());
        prefixes.extend(in_project.filter(|folder| is_virtual(folder)));
    }
    distinct(prefixes)
}

/// Each variable that names an environment that is gone, with its value.
pub(crate) fn missing_prefixes() -> impl Iterator<Item = (String, String)> {
    let missing = activated().filter(|(_, prefix)| !prefix.exists());
    missing.map(|(name, prefix)| (name.to_owned(), prefix.display().to_string()))
}

fn activated() -> impl Iterator<Item = (&'static str, PathBuf)> {
    let named = |name| Some((name, env::var_os(name).filter(|value| !value.is_empty())?.into()));
    ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(named)
}

/// `uvx` makes such an environment, and puts it first on `PATH`.
fn holds_only_gfxfit(prefix: &Path) -> bool {
    let packages = own_package_folders(prefix).into_iter().flat_map(|folder| matching(&folder, "*.dist-info"));
    matches!(&packages.collect::<Vec<_>>()[..], [only] if name(only).starts_with("gfxfit-"))
}

fn is_virtual(prefix: &Path) -> bool {
    prefix.join("pyvenv.cfg").exists()
}

pub(super) fn is_conda(prefix: &Path) -> bool {
    prefix.join("conda-meta").is_dir()
}

fn prefix_of(python: &Path) -> Option<PathBuf> {
    let above = python.parent()?.parent()?;
    if is_virtual(above) {
        return Some(above.to_owned());
    }
    // pyenv's `python` is a script that picks one of its versions.
    if python.parent()?.ends_with("shims") {
        let here = env::current_dir().unwrap_or_default();
        let mut files = here.ancestors().map(|folder| folder.join(".python-version")).chain([above.join("version")]);
        let version = env::var("PYENV_VERSION").ok().or_else(|| files.find(|file| file.exists()).map(text))?;
        return Some(above.join("versions").join(version.split([':', '\n']).next()?.trim()));
    }
    prefix_above(dunce::canonicalize(python).ok()?.parent()?).map(Path::to_owned)
}

/// Of an install whose interpreter is in `folder`.
fn prefix_above(folder: &Path) -> Option<&Path> {
    if cfg!(windows) { Some(folder) } else { folder.parent() }
}

/// Those below the prefix itself.
pub(super) fn own_package_folders(prefix: &Path) -> Vec<PathBuf> {
    distinct(PACKAGE_FOLDERS.iter().flat_map(|pattern| matching(prefix, pattern)))
}

/// All that its interpreter imports from, in the order in which it does.
pub(super) fn package_folders(prefix: &Path) -> Vec<PathBuf> {
    let (own, settings) = (own_package_folders(prefix), text(prefix.join("pyvenv.cfg")));
    let setting =
        |name: &str| settings.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().strip_prefix('=')?.trim()));
    let base = setting("home").and_then(|bin| prefix_above(Path::new(bin)));
    let base = base.filter(|_| setting("include-system-site-packages") == Some("true"));
    if is_virtual(prefix) && base.is_none() {
        return own;
    }
    let of_user = match cfg!(windows) {
        true => user_folders_on_windows(base.unwrap_or(prefix)),
        false => own.iter().filter_map(|folder| user_folder(folder.parent()?)).collect(),
    };
    distinct([own, of_user, base.map(own_package_folders).unwrap_or_default()].concat())
}

/// Where `pip install --user` puts the packages of the Python whose library is `lib/python3.N`.
fn user_folder(library: &Path) -> Option<PathBuf> {
    Some(dirs::home_dir()?.join(".local/lib").join(library.file_name()?).join("site-packages"))
}

/// There, only the name of `python3NN.dll` has the version.
fn user_folders_on_windows(prefix: &Path) -> Vec<PathBuf> {
    let folder = |dll: &PathBuf| Some(dirs::data_dir()?.join("Python").join(dll.file_stem()?).join("site-packages"));
    matching(prefix, "python3?*.dll").iter().filter_map(folder).collect()
}
