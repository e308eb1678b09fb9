//! What `auditor.c` logged, process by process.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gfxfit_core::{FileSource, Linkage, is_rocm_library};
use gfxfit_live::{MissingLibrary, System};

use crate::system::Variables;

/// One program, from its `exec` on, with its forks.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Process {
    /// As the linker found them, so often links.
    pub(super) loaded: Vec<PathBuf>,
    pub(super) variables: Variables,
    /// The names after which nothing was loaded, each with the file that asked.
    unanswered: Vec<(PathBuf, PathBuf)>,
    has_started: bool,
    is_searching: bool,
}

/// In the order in which they began, less those that only repeat another.
pub(super) fn processes(mut log: impl BufRead) -> io::Result<Vec<Process>> {
    let (mut processes, mut places) = (Vec::<Process>::new(), HashMap::new());
    let mut fields: [Vec<u8>; 4] = Default::default();
    'records: loop {
        for field in &mut fields {
            field.clear();
            log.read_until(0, field)?;
            if field.pop() != Some(0) {
                break 'records;
            }
        }
        let [kind, id, first, second] = &fields;
        let place = *places.entry(id.clone()).or_insert(processes.len());
        processes.resize_with(processes.len().max(place + 1), Process::default);
        processes[place].note(kind, OsStr::from_bytes(first), OsStr::from_bytes(second));
    }
    let mut seen = HashSet::new();
    processes.retain(|process| seen.insert(process.clone()));
    Ok(processes)
}

impl Process {
    fn note(&mut self, kind: &[u8], first: &OsStr, second: &OsStr) {
        match kind {
            b"wanted" => {
                self.unanswered.push((first.into(), second.into()));
                self.is_searching = true;
            }
            b"loaded" => {
                if std::mem::take(&mut self.is_searching) {
                    self.unanswered.pop();
                }
                // The kernel's own library has a name and no file.
                self.loaded.extend(Some(PathBuf::from(first)).filter(|path| path.is_absolute()));
            }
            b"started" => self.has_started = true,
            b"variables" => self.variables.clear(),
            b"variable" => {
                let entry = first.to_string_lossy();
                let variable = entry.split_once('=').filter(|(name, _)| System::cares_about(name));
                self.variables.extend(variable.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            _ => {}
        }
    }

    pub(super) fn has_rocm(&self) -> bool {
        self.loaded.iter().any(|path| is_rocm_library(&name(path))) || self.offloads()
    }

    /// Whether OpenMP has looked for an AMD GPU.
    pub(super) fn offloads(&self) -> bool {
        let sought = self.loaded.iter().chain(self.unanswered.iter().map(|(wanted, _)| wanted));
        sought.map(|path| name(path)).any(|it| it.starts_with("libomptarget.") || it.starts_with("libgomp-plugin-gcn"))
    }

    /// Whether it may have failed for lack of a library that we care about.
    pub(super) fn may_lack_library(&self) -> bool {
        let links_rocm = |file: &Path| needs(file).iter().any(|need| is_rocm_library(need));
        let matters = |(wanted, asker): &(PathBuf, PathBuf)| is_rocm_library(&name(wanted)) || links_rocm(asker);
        !self.unanswered.is_empty() && (!self.has_started || self.unanswered.iter().any(matters))
    }

    /// The folder of the ROCr that it loaded.
    pub(super) fn runtime_folder(&self) -> Option<PathBuf> {
        let rocr = self.loaded.iter().find(|path| name(path).starts_with(crate::system::installs::ROCR))?;
        Some(fs::canonicalize(rocr).ok()?.parent()?.to_owned())
    }

    pub(super) fn missing(&self) -> Vec<MissingLibrary> {
        let stem = |path: &Path| name(path).split(".so").next().map(str::to_owned);
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let (mut missing, files) = (Vec::new(), self.loaded.iter().map(|path| real(path)).collect::<HashSet<_>>());
        for (wanted, asker) in &self.unanswered {
            // Nothing is loaded for a new name of a file that is loaded already.
            let is_there = self.loaded.iter().any(|loaded| files.contains(&real(&loaded.with_file_name(wanted))));
            let is_linked = needs(asker).iter().any(|need| Path::new(need) == wanted);
            // A program tries one version after another.
            let has_another = !is_linked && self.loaded.iter().any(|loaded| stem(loaded) == stem(wanted));
            let (name, needed_by) = (wanted.display().to_string(), real(asker).display().to_string());
            let library = MissingLibrary { name, needed_by, is_linked, stopped_start: is_linked && !self.has_started };
            if !is_there && !has_another && !missing.contains(&library) {
                missing.push(library);
            }
        }
        missing
    }
}

fn needs(file: &Path) -> Vec<String> {
    FileSource::open(file).ok().and_then(|file| Linkage::of(&file)).unwrap_or_default().needs
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
