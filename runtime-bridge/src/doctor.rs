//! Gathers what a diagnosis rests on. It runs in the child process, so on the far side of any launcher.

use std::io;
use std::path::PathBuf;

use gfxfit_core::Inventory;
use gfxfit_live::{Diagnosis, Failure, Host, Place, PlaceKind};

use crate::protocol::SentPath;
use crate::system::{self, places, python};
use crate::{Inputs, Linker};

#[cfg(target_os = "linux")]
pub(crate) fn diagnose(
    host: &Host,
    paths: &[SentPath],
    rocm_path: Option<&std::path::Path>,
) -> Result<Diagnosis, Failure> {
    use crate::system::installs;

    let variables = system::own_variables();
    let chosen = rocm_path.and_then(|path| installs::folders_under(path).into_iter().next());
    let library_path = [Vec::from_iter(chosen.clone()), system::library_path(&variables)].concat();
    let (mut read, inputs) = read_places(paths, |place| {
        // A service does not have the shell's.
        let library_path = if place.service.is_some() { &[] } else { &library_path[..] };
        Linker::new(gfxfit_core::SearchScope::Host, None, library_path)
    })?;
    let runtimes = read.iter().flat_map(|(_, inventory)| installs::folders_in(inventory)).collect();
    let mut system = system::read(variables, runtimes, chosen.as_deref()).map_err(Failure::internal)?;
    system.missing_folders.extend(python::missing_prefixes());
    Ok(Diagnosis::with_audits(&system, host, &mut read, &inputs))
}

#[cfg(windows)]
pub(crate) fn diagnose(host: &Host, paths: &[SentPath]) -> Result<Diagnosis, Failure> {
    let mut system = system::read(system::own_variables());
    system.missing_folders.extend(python::missing_prefixes());
    Ok(Diagnosis::new(&system, host, &read_places(paths, |_| Ok(Linker::on_own_paths()))?.0))
}

/// What was read at each place, and the files of each.
type ReadPlaces = (Vec<(Place, Inventory)>, Vec<Inputs>);

fn read_places(given: &[SentPath], linker_for: impl Fn(&Place) -> io::Result<Linker>) -> Result<ReadPlaces, Failure> {
    let given: Vec<PathBuf> = given.iter().map(SentPath::received).collect();
    let read = |(place, paths): (Place, Vec<PathBuf>)| {
        let linker = linker_for(&place).map_err(Failure::internal)?;
        let inputs = open(&place, &paths)?;
        Ok(((place, inputs.read_with_libraries(&linker)), inputs))
    };
    places::places(&given).into_iter().map(read).collect()
}

fn open(place: &Place, paths: &[PathBuf]) -> Result<Inputs, Failure> {
    let mut inputs = Inputs::new().map_err(Failure::internal)?;
    for path in paths {
        match inputs.add(path) {
            Err(error) if place.kind == PlaceKind::Given => {
                return Err(Failure::usage(format!("cannot read {}: {error}", path.display())));
            }
            Err(error) => inputs.add_unreadable(path, error),
            Ok(()) => {}
        }
    }
    Ok(inputs)
}
