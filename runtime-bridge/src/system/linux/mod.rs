//! Linux's driver, accounts and packages, and each ROCm.

mod accounts;
pub(crate) mod installs;
mod kernel;
mod packaging;
#[cfg(test)]
mod tests;
pub(crate) mod topology;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use gfxfit_core::SearchScope;
use gfxfit_live::{Install, Platform, System};

pub(crate) use self::kernel::platform;
use super::{Variables, files, python};
use crate::Linker;

pub(crate) fn library_path(variables: &Variables) -> Vec<PathBuf> {
    let folders = variables.get(System::LIBRARY_PATH).into_iter().flat_map(env::split_paths);
    folders.filter(|folder| !folder.as_os_str().is_empty()).collect()
}

/// `runtimes` are more folders that may have a ROCm. `chosen` is the one that programs get, if that is settled.
pub(crate) fn read(variables: Variables, runtimes: Vec<PathBuf>, chosen: Option<&Path>) -> io::Result<System> {
    let mut system = of_files(Path::new("/"));
    let linker = Linker::new(SearchScope::Host, None, &library_path(&variables))?;
    let folder_of = |library: &str| Some(fs::canonicalize(linker.locate(library)?).ok()?.parent()?.to_owned());
    let on_path =
        chosen.and_then(|folder| fs::canonicalize(folder).ok()).or_else(|| folder_of("libhsa-runtime64.so.1"));

    let candidates = [
        Vec::from_iter(on_path.clone()),
        installs::usual_folders(),
        library_path(&variables),
        installs::folders_under("/usr".as_ref()),
        runtimes,
    ];
    let folders = files::distinct(candidates.concat()).into_iter().filter_map(|folder| fs::canonicalize(folder).ok());
    let folders = folders.filter(|folder| !installs::libraries(folder, installs::ROCR).is_empty());
    system.installs = folders.map(|folder| installs::install(&folder, system.platform != Platform::Linux)).collect();
    mark(&mut system.installs, on_path.as_deref(), &variables);

    if let Some(winner) = system.installs.iter().find(|install| install.wins) {
        let sonames = winner.files.iter().filter(|name| name.matches('.').count() == 2);
        let parts = sonames.filter(|name| name.starts_with(installs::HIP) || name.starts_with("libamd_comgr"));
        let found = parts
            .filter(|_| chosen.is_none())
            .filter_map(|name| Some((name.clone(), folder_of(name)?.display().to_string())));
        system.stray_libraries = found.filter(|(_, folder)| *folder != winner.libraries).collect();
        let commands = Path::new(&winner.path).join("bin");
        let is_off_path = commands.join("rocminfo").exists() && files::on_path("rocminfo").is_none();
        system.commands_off_path = is_off_path.then(|| commands.display().to_string());
    }
    Ok(System {
        user: accounts::user(),
        home: dirs::home_dir().map(|home| home.display().to_string()),
        kfd: topology::kfd(),
        gpus: topology::gpus(),
        shared_memory_bytes: rustix::fs::statvfs("/dev/shm")
            .ok()
            .map(|it| it.f_blocks * it.f_frsize)
            .filter(|&it| it > 0),
        missing_folders: missing_folders(&variables),
        variables,
        ..system
    })
}

/// What is read from plain files below `root`.
fn of_files(root: &Path) -> System {
    System {
        distribution: packaging::distribution(root),
        kernel: kernel::release(root),
        platform: kernel::platform(root),
        in_container: kernel::is_in_container(root),
        cards: kernel::cards(root),
        module: kernel::module(root),
        repositories: packaging::repositories(root),
        half_installed: packaging::half_installed(root),
        ..System::default()
    }
}

/// With none on the library path, a program finds ROCm where its own `RUNPATH` or `ROCM_PATH` says.
fn mark(installs: &mut [Install], on_path: Option<&Path>, variables: &Variables) {
    let under = |prefix: &str| fs::canonicalize(installs::folders_under(prefix.as_ref()).first()?).ok();
    let named = variables.get("ROCM_PATH").filter(|path| !path.is_empty()).and_then(|path| under(path));
    let winner = on_path.map(Path::to_owned).or_else(|| named.clone()).or_else(|| under("/opt/rocm"));
    for install in installs {
        let folder = Some(PathBuf::from(&install.libraries));
        (install.wins, install.is_rocm_path) = (folder == winner, folder == named);
    }
}

/// Of the library path, only ROCm's folders are any business of ours.
fn missing_folders(variables: &Variables) -> Vec<(String, String)> {
    let alone = System::FOLDER_VARIABLES.into_iter().filter_map(|name| Some((name, variables.get(name)?.clone())));
    let listed = library_path(variables).into_iter().map(|folder| (System::LIBRARY_PATH, folder.display().to_string()));
    let named = alone.chain(listed.filter(|(_, folder)| folder.contains("/rocm")));
    let missing = named.filter(|(_, folder)| !folder.is_empty() && !Path::new(folder).exists());
    missing.map(|(name, folder)| (name.to_owned(), folder)).collect()
}
