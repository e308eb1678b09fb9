//! `gfxfit run`: what a program loaded, and whether that is why it failed.

use std::collections::BTreeMap;

use gfxfit_core::{Bearing, Code, Fix, Inventory, Note, ParsedQuestion, Safety, Sources, Verdict, is_rocm_library};
use serde::{Deserialize, Serialize};
use words::{count, file_name, short_list};

use crate::doctor::{JudgedHost, install_libraries, only_changes_variables};
use crate::{Diagnosis, Finding, FindingCode, Host, Place, PlaceKind, Severity, System};

/// What `gfxfit run --report` writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunReport {
    /// The whole answer in a sentence or two.
    pub message: String,
    /// As a shell gives it: the exit code, or 128 and the number of the signal that ended the program.
    pub status: i32,
    /// The loaded files that have GPU code or are a GPU runtime.
    pub libraries: Vec<LoadedLibrary>,
    /// The libraries that were needed and not found.
    pub missing: Vec<MissingLibrary>,
    /// One for each GPU, for each process that loaded other GPU libraries than the rest.
    pub verdicts: Vec<Verdict>,
    /// What is wrong, worst first.
    pub causes: Vec<Finding>,
    /// Those of the causes, best first.
    pub fixes: Vec<Fix>,
    /// What `--fix` applied before this run.
    pub applied: Vec<Fix>,
    /// The run that failed before that.
    pub first_run: Option<Box<RunReport>>,
    /// The best fix that only changes variables, is safe, and leaves nothing failing.
    #[serde(skip)]
    pub safe_fix: Option<Fix>,
}

/// A file that the dynamic linker loaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LoadedLibrary {
    /// With links resolved.
    pub path: String,
}

/// A library that the dynamic linker did not find.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MissingLibrary {
    /// As it was asked for.
    pub name: String,
    /// The file that asked.
    pub needed_by: String,
    /// That file links it. Otherwise it tried `dlopen`, and may have done without.
    pub is_linked: bool,
    /// The process never started, for lack of it.
    #[serde(skip)]
    pub stopped_start: bool,
}

/// One of the program's processes, and the host as that had it.
pub struct RunProcess<S> {
    /// With the process's variables.
    pub system: System,
    /// Likewise.
    pub host: Host,
    /// The variables that it, or a script that started it, has set.
    pub own_variables: Vec<String>,
    /// The files that it loaded.
    pub inventory: Inventory,
    /// The same, to read again.
    pub files: S,
    /// Those that it did not find.
    pub missing: Vec<MissingLibrary>,
}

/// The question to screen libraries with after a run that succeeded. It starts no runtime.
pub fn screening_question(system: &System, rocm: Option<String>) -> Option<ParsedQuestion> {
    let is_loading = |(name, _): &(String, String)| gfxfit_core::variables::affects_loading(name);
    let env: BTreeMap<String, String> = system.variables.clone().into_iter().filter(is_loading).collect();
    JudgedHost::of(system, &Host { rocm, env, ..Host::default() }).parsed(&[]).ok()
}

impl RunReport {
    /// `ending` completes a sentence that begins with the program's name. With `keeps_gpus`, no fix that changes which
    /// GPUs are visible counts as safe.
    pub fn new(
        program: &str,
        (status, ending): (i32, &str),
        processes: Vec<RunProcess<impl Sources>>,
        keeps_gpus: bool,
    ) -> Self {
        let mut report = Self { status, ..Self::default() };
        let processes: Vec<JudgedProcess> = processes.into_iter().map(|process| report.add(process)).collect();
        report.causes.sort_by_key(|cause| cause.severity);
        report.causes.iter().flat_map(|cause| &cause.fixes).for_each(|fix| push_new(&mut report.fixes, fix.clone()));

        let of_errors = report.causes.iter().filter(|cause| cause.is_error()).flat_map(|cause| &cause.fixes);
        let mut safe = of_errors.filter(|fix| is_safe(fix, keeps_gpus));
        report.safe_fix = safe.find(|fix| processes.iter().all(|process| process.is_cured_by(fix))).cloned();
        report.message = report.headline(program, ending);
        report
    }

    /// Whether a library has no code for the GPU, or OpenMP fell back on the CPU. That is worth a word even after a success.
    pub fn finds_no_code(&self) -> bool {
        let is_about_code = |it: &Finding| match it.code {
            FindingCode::Reason(Code::GpuHidden | Code::OffloadDisabled) => false,
            FindingCode::Reason(code) => code.bearing() == Bearing::Load || self.fell_back_on_the_cpu(),
            _ => false,
        };
        self.causes.iter().any(|it| it.is_error() && is_about_code(it))
    }

    fn fell_back_on_the_cpu(&self) -> bool {
        let lacks_plugin = |reason: &Note| reason.libraries.iter().any(|name| name.starts_with("libgomp-plugin"));
        let is_silent =
            |verdict: &Verdict| verdict.reasons.iter().any(|it| it.code == Code::SilentFallback || lacks_plugin(it));
        self.verdicts.iter().all(|verdict| verdict.outcome.is_no()) && self.verdicts.iter().any(is_silent)
    }

    fn add(&mut self, process: RunProcess<impl Sources>) -> JudgedProcess {
        let RunProcess { system, host, own_variables, inventory, files, missing } = process;
        let paths = inventory.binaries().iter().map(|binary| &binary.path);
        let runtimes =
            inventory.other_files().iter().map(|file| &file.path).filter(|path| is_runtime(path.file_name()));
        let is_linked = |path: &&gfxfit_core::FilePath| inventory.linkages().any(|(linked, _)| linked == *path);
        let gpu_files: Vec<_> = paths.chain(runtimes).filter(is_linked).collect();
        gpu_files.iter().for_each(|path| push_new(&mut self.libraries, LoadedLibrary { path: path.to_string() }));

        let is_for_gpu = |it: &MissingLibrary| {
            is_rocm_library(file_name(&it.name)) || gpu_files.iter().any(|path| path.as_str() == it.needed_by)
        };
        let missing: Vec<_> = missing
            .into_iter()
            .filter(|it| it.stopped_start || (is_for_gpu(it) && (it.is_linked || is_runtime(&it.name))))
            .collect();
        let uses_gpu = !gpu_files.is_empty() || missing.iter().any(|it| is_rocm_library(file_name(&it.name)));
        let mut causes = Vec::from_iter(not_found(&system, &missing));
        let mut place =
            [(Place { name: "The program".to_owned(), kind: PlaceKind::Process, ..Place::default() }, inventory)];
        if uses_gpu {
            let diagnosis = Diagnosis::with_audits(&system, &host, &mut place, &[files]);
            let is_told = |code| !missing.is_empty() && is_about_a_missing_library(code);
            let findings = diagnosis
                .findings
                .iter()
                .filter(|it| it.severity != Severity::Note && bears_on_a_run(it.code) && !is_told(it.code));
            // Most programs use device 0 alone.
            let loads_on_first = diagnosis.cards_that_load(&host).any(|(_, gpu)| gpu.agent.hip_device == Some(0));
            let weighed =
                |it: &Finding| Finding { severity: self.severity_of(it, &host, loads_on_first), ..it.clone() };
            causes.extend(findings.map(weighed));
            self.verdicts.extend(diagnosis.verdicts);
        }
        for fix in causes.iter_mut().flat_map(|cause| &mut cause.fixes) {
            if let Some(name) = own_variables.iter().find(|name| changes(fix, name)) {
                fix.message += &format!(" The program, or a script that starts it, sets {name}: change it there.");
            }
        }
        causes.into_iter().for_each(|cause| push_new(&mut self.causes, cause));
        missing.into_iter().for_each(|library| push_new(&mut self.missing, library));
        let [place] = place;
        JudgedProcess { judged: JudgedHost::of(&system, &host), host, place, own_variables }
    }

    /// A host's finding, weighed as the cause of how this run ended.
    fn severity_of(&self, finding: &Finding, host: &Host, loads_on_first: bool) -> Severity {
        let FindingCode::Reason(code) = finding.code else { return finding.severity };
        let asks_for_cpu = |(name, value): (&String, &String)| lists_gpus(name) && ["", "-1"].contains(&value.as_str());
        match code {
            Code::OverrideUnsafe if self.status != 0 => Severity::Error,
            Code::GpuHidden if host.env.iter().any(asks_for_cpu) => Severity::Warning,
            _ if loads_on_first => Severity::Warning,
            _ => finding.severity,
        }
    }

    fn headline(&self, program: &str, ending: &str) -> String {
        let loaded = count(self.libraries.len(), "GPU library");
        let finding = match self.causes.first() {
            Some(_) if self.status == 0 && self.fell_back_on_the_cpu() => "But OpenMP did not use the GPU.".to_owned(),
            Some(cause) if self.status == 0 && cause.is_error() => "But some of its GPU code cannot load.".to_owned(),
            Some(cause) if cause.is_error() => "The likely cause:".to_owned(),
            Some(_) => "Nothing that it loaded is certain to fail, but there is a doubt:".to_owned(),
            None if self.libraries.is_empty() => "It loaded no AMD GPU library.".to_owned(),
            None if self.status == 0 => format!("It loaded {loaded}."),
            None => format!(
                "It loaded {loaded}, and gfxfit finds no fault there. Give its output to `gfxfit explain`, since kernel \
                 files that it opens or compiles are not seen here."
            ),
        };
        let finding = if self.missing.iter().any(|it| it.stopped_start) { "It could not start:" } else { &finding };
        format!("{program} {ending}. {finding}")
    }
}

struct JudgedProcess {
    host: Host,
    judged: JudgedHost,
    place: (Place, Inventory),
    own_variables: Vec<String>,
}

impl JudgedProcess {
    fn is_cured_by(&self, fix: &Fix) -> bool {
        if self.own_variables.iter().any(|name| changes(fix, name)) {
            return false;
        }
        // What a new folder brings is not in the inventory, and the fix is only offered if it has all that is missing.
        if fix.variables().all(|(name, _)| name == System::LIBRARY_PATH) {
            return true;
        }
        let variables = [fix.text_for(gfxfit_core::Shell::Posix)];
        let report = self.judged.check(&self.host, &self.place, &variables);
        report.is_ok_and(|report| Verdict::all_pass(&report.verdicts) != Some(false))
    }
}

fn push_new<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

fn changes(fix: &Fix, variable: &str) -> bool {
    fix.variables().any(|(name, _)| name == variable)
}

fn lists_gpus(variable: &str) -> bool {
    variable.ends_with("_VISIBLE_DEVICES")
}

fn is_runtime(name: &str) -> bool {
    ["libamdhip64", "libhsa-runtime64", "libamdocl64"].iter().any(|stem| file_name(name).starts_with(stem))
}

/// An override that suits only the kernels that were seen is not safe for those that the program has yet to load.
fn is_safe(fix: &Fix, keeps_gpus: bool) -> bool {
    let takes_gpus = keeps_gpus && fix.variables().any(|(name, _)| lists_gpus(name));
    only_changes_variables(fix) && fix.safety <= Some(Safety::Safe) && !takes_gpus
}

fn is_about_a_missing_library(code: FindingCode) -> bool {
    matches!(
        code,
        FindingCode::NoRuntime | FindingCode::NoHip | FindingCode::Reason(Code::MissingLibrary | Code::NeedsOtherHip)
    )
}

/// The rest are about other installs, or about what a run settles.
fn bears_on_a_run(code: FindingCode) -> bool {
    match code {
        FindingCode::NoRuntime | FindingCode::NoHip | FindingCode::HalfInstalled | FindingCode::MixedRuntime => false,
        FindingCode::Reason(code) => code.bearing() != Bearing::Remark && code != Code::LibrariesNotChecked,
        _ => true,
    }
}

fn not_found(system: &System, missing: &[MissingLibrary]) -> Option<Finding> {
    let first = missing.first()?;
    let names: Vec<String> =
        missing.iter().filter(|it| it.is_linked == first.is_linked).map(|it| it.name.clone()).collect();
    // Whichever library called `dlopen`, such as Python's ctypes, only passed the name on.
    let (asker, verb) =
        if first.is_linked { (file_name(&first.needed_by), "needs") } else { ("The program", "looked for") };
    let message = format!("{asker} {verb} {}, which the dynamic linker did not find.", short_list(&names, 4));
    let on_path = system.library_path_fix(&names);
    // Many programs try for ROCm, and do without it on a machine that has none.
    let severity = if first.is_linked || on_path.is_some() { Severity::Error } else { Severity::Warning };
    let fixes = on_path.into_iter().chain([install_libraries(&names)]).collect();
    Some(Finding { code: FindingCode::Reason(Code::MissingLibrary), severity, message, fixes })
}
