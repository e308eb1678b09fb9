//! From what a run loaded to its report.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use gfxfit_core::variables::affects_loading;
use gfxfit_core::{FileSource, ParsedQuestion, SearchScope};
use gfxfit_live::{Host, Request, RunProcess, RunReport, System};

use super::log::Process;
use super::{WatchedRun, signals};
use crate::inputs::kpack_archives;
use crate::system::{self, Variables, installs, topology};
use crate::{Access, Control, Inputs, Linker, Session};

/// Each costs a read of its libraries. The last ones are nearest to the failure.
const PROCESSES_JUDGED: usize = 6;

impl WatchedRun {
    /// Whether a loaded library seems to have no code for the GPU. It takes a few milliseconds, and only a
    /// [report](Self::report) is sure. OpenMP succeeds on the CPU too, so it is always in doubt.
    pub fn seems_to_lack_code(&self) -> bool {
        self.telling_processes().into_iter().filter(|process| process.has_rocm()).any(|process| {
            let system = System { gpus: topology::gpus(), variables: process.variables.clone(), ..System::default() };
            let rocm = process.runtime_folder().and_then(|folder| installs::release(&folder, || None));
            let question = gfxfit_live::screening_question(&system, rocm);
            let lacks_code = |question| process.loaded.iter().any(|path| seems_to_lack_code(question, path));
            process.offloads() || question.as_ref().is_some_and(lacks_code)
        })
    }

    /// Reads all that was loaded, and judges it for this host. `access` starts the runtime.
    pub fn report(&self, access: &Access) -> io::Result<RunReport> {
        let processes = self.telling_processes().into_iter().map(|process| examine(process, &self.given, access));
        let ending = match (self.status.code(), self.status.signal()) {
            (Some(0), _) => "succeeded".to_owned(),
            (Some(code), _) => format!("failed with status {code}"),
            (None, signal) => format!("died ({})", signals::signal_name(signal.unwrap_or_default())),
        };
        // A scheduler's list of GPUs keeps a job off those of other jobs.
        let is_in_job = ["SLURM_JOB_ID", "PBS_JOBID", "FLUX_JOB_ID"].iter().any(|name| env::var_os(name).is_some());
        let status = signals::shell_status(self.status);
        Ok(RunReport::new(&self.name, (status, &ending), processes.collect::<io::Result<_>>()?, is_in_job))
    }

    /// The last first, less any that loaded only what a later one with the same variables did.
    fn telling_processes(&self) -> Vec<&Process> {
        let mut chosen: Vec<&Process> = Vec::new();
        for process in self.processes.iter().rev().filter(|process| process.has_rocm() || process.may_lack_library()) {
            let covers = |later: &&Process| {
                let loaded: HashSet<&PathBuf> = later.loaded.iter().collect();
                later.variables == process.variables && process.loaded.iter().all(|path| loaded.contains(path))
            };
            if chosen.len() < PROCESSES_JUDGED && (process.may_lack_library() || !chosen.iter().any(covers)) {
                chosen.push(process);
            }
        }
        chosen
    }
}

fn seems_to_lack_code(question: &ParsedQuestion, library: &Path) -> bool {
    let list_archives = |archive: &str| {
        let real = fs::canonicalize(library).unwrap_or_default();
        let found = real.parent().map(|folder| kpack_archives(folder, archive)).unwrap_or_default();
        found.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect()
    };
    FileSource::open(library).is_ok_and(|file| question.seems_to_lack_code(&file, list_archives))
}

fn examine(process: &Process, given: &Variables, access: &Access) -> io::Result<RunProcess<Inputs>> {
    let (mut inputs, mut seen) = (Inputs::new()?, HashSet::new());
    for path in &process.loaded {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
        if seen.insert(real.clone()) {
            inputs.add(&real).unwrap_or_else(|error| inputs.add_unreadable(&real, error));
        }
        if seen.insert(path.clone()) {
            inputs.add_link(path, &real);
        }
    }
    let linker = Linker::new(SearchScope::Host, None, &system::library_path(&process.variables))?;
    let runtime = process.runtime_folder();
    // Scripts add to the library path, and keep what it had.
    let is_its_own = |name: &&String| *name != System::LIBRARY_PATH && given.get(*name) != process.variables.get(*name);
    Ok(RunProcess {
        own_variables: process.variables.keys().filter(is_its_own).cloned().collect(),
        system: system::read(process.variables.clone(), Vec::new(), runtime.as_deref())?,
        host: host(process, runtime.as_deref(), access),
        inventory: inputs.read_with_libraries(&linker),
        files: inputs,
        missing: process.missing(),
    })
}

/// What the process's own runtime says under its variables. If that cannot be asked, the driver's list will do.
fn host(process: &Process, runtime: Option<&Path>, access: &Access) -> Host {
    let unset = system::own_variables().into_keys().map(|name| format!("--unset={name}"));
    let set = process.variables.iter().map(|(name, value)| format!("{name}={value}"));
    let launcher = ["env".to_owned()].into_iter().chain(unset).chain(set).collect();
    let access = Access { launcher, rocm_path: runtime.map(Path::to_owned), ..access.clone() };
    let asked = runtime.and_then(|_| Session::new(access, &Request::default(), Control::default()).agents(None).ok());
    asked.unwrap_or_else(|| Host {
        rocm: runtime.and_then(|folder| installs::release(folder, || None)),
        env: process.variables.clone().into_iter().filter(|(name, _)| affects_loading(name)).collect(),
        ..Host::default()
    })
}
