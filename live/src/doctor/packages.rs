//! The programs on a host: their verdicts, one row for each package, and the findings among those.

use gfxfit_core::{
    Action, Code, Fix, Gpu, Inventory, Outcome, PackageVerdict, QuestionError, Report, Shell, Verdict, is_rocm_library,
};
use serde::{Deserialize, Serialize};
use words::{count, short_list};

use super::FindingCode::Reason;
use super::Severity::{Error, Note, Warning};
use super::gpus::{JudgedHost, is_understood};
use super::{Finding, System};
use crate::Host;

const REASONS_TOLD: usize = 2;

/// Files that are judged together: a Python environment, an app or a given path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Place {
    /// What its row is called, unless it has packages of its own.
    pub name: String,
    /// Its files and folders.
    pub paths: Vec<String>,
    /// The systemd service that runs it. It then has that one's variables, and not the shell's.
    pub service: Option<String>,
    /// The lines of the service's unit that set variables, which may be secrets.
    #[serde(skip)]
    pub service_variables: Vec<String>,
    /// Why it was examined.
    pub kind: PlaceKind,
}

/// Why a [`Place`] was examined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PlaceKind {
    /// It was given, so it has a row even with no GPU code.
    #[default]
    Given,
    /// It is the active Python or conda environment.
    Python,
    /// It is an app in its usual place.
    App,
    /// It is what a process loaded. Its row is named after the file at fault.
    Process,
}

impl JudgedHost {
    /// With these variables set or unset as well.
    pub(crate) fn check(
        &self,
        host: &Host,
        (place, inventory): &(Place, Inventory),
        variables: &[String],
    ) -> Result<Report, QuestionError> {
        let mut what_if = variables.to_vec();
        if place.service.is_some() {
            what_if = host.env.keys().map(|name| format!("unset {name}")).collect();
            what_if.extend(place.service_variables.iter().filter(|line| is_understood(line)).cloned());
        }
        let mut report = self.parsed(&what_if)?.check(inventory)?;
        let mut asked = self.question.clone();
        asked.env.extend(what_if);
        // With no runtime, the search for libraries has already found HIP missing.
        if !host.agents.is_empty() && !asked.select(inventory)?.ships_runtime {
            host.limit(&mut report, &asked);
        }
        Ok(report)
    }
}

/// One verdict on all the places for each GPU. `reports` has one for each place.
pub(super) fn verdicts<'a>(
    system: &System,
    gpus: impl Iterator<Item = &'a Gpu>,
    places: &[&Place],
    reports: &[Report],
) -> Vec<Verdict> {
    let on_gpu = |(index, gpu): (usize, &Gpu)| {
        let each = places.iter().zip(reports).map(|(place, report)| (*place, &report.verdicts[index]));
        let judged: Vec<_> = each
            .map(|(place, verdict)| (verdict, rows(system, place, verdict)))
            .filter(|(_, rows)| !rows.is_empty())
            .collect();
        let mut whole =
            judged.iter().map(|(verdict, _)| *verdict).min_by_key(|verdict| verdict.outcome.rank())?.clone();
        whole.packages = judged.iter().flat_map(|(_, rows)| rows.clone()).collect();
        whole.packages.sort_by_key(|package| package.outcome.rank());
        if judged.len() > 1 {
            whole.outcome = Outcome::of_all(judged.iter().map(|(verdict, _)| verdict.outcome));
            whole.reasons = judged.iter().flat_map(|(verdict, _)| verdict.reasons.clone()).collect();
            let warnings = judged.iter().flat_map(|(verdict, _)| &verdict.warnings);
            let withheld: Vec<_> = warnings
                .filter(|it| it.code == Code::OverrideWithheld && !whole.warnings.contains(it))
                .cloned()
                .collect();
            whole.warnings.extend(withheld);
            whole.binaries = judged.iter().flat_map(|(verdict, _)| verdict.binaries.clone()).collect();
            // No one change was tried on them all.
            (whole.fixes, whole.releases, whole.picked) = Default::default();
        }
        whole.message = headline(&whole.packages, gpu);
        Some(whole)
    };
    gpus.enumerate().filter_map(on_gpu).collect()
}

fn rows(system: &System, place: &Place, verdict: &Verdict) -> Vec<PackageVerdict> {
    let has_row = place.kind == PlaceKind::Given || verdict.outcome != Outcome::NoGpuCode || !verdict.fixes.is_empty();
    let mut rows = match verdict.packages.is_empty() {
        true => Vec::from_iter(has_row.then(|| verdict.as_package(&row_name(place, verdict)))),
        false => verdict.packages.clone(),
    };
    for row in &mut rows {
        row.fixes.splice(..0, system.library_path_fix(&missing_libraries(row)));
        if place.kind == PlaceKind::App {
            row.fixes.iter_mut().for_each(|fix| offer_download_for_rebuild(fix, &place.name, verdict));
            row.fixes.dedup();
        }
        if let Some(service) = &place.service {
            for fix in row.fixes.iter_mut().filter(|fix| fix.variables().next().is_some()) {
                fix.text = fix.text_for(Shell::Systemd);
                fix.message += &format!(
                    " Put this under [Service] with `sudo systemctl edit {service}`, and restart that service."
                );
            }
        }
    }
    rows
}

/// People download an app, and do not compile it.
fn offer_download_for_rebuild(fix: &mut Fix, app: &str, verdict: &Verdict) {
    if matches!(fix.actions[..], [Action::Rebuild { .. }]) {
        let build = format!("a version of {app} that has {}", verdict.gpu.processor());
        *fix = Fix::advice(build, "Look for a newer one. Failing that, choose another backend in its settings.");
    }
}

fn row_name(place: &Place, verdict: &Verdict) -> String {
    let is_at_fault = |outcome: Outcome| outcome != Outcome::Loads && (outcome.is_no() || !verdict.outcome.is_no());
    let at_fault = verdict.binaries.iter().filter(|binary| is_at_fault(binary.outcome));
    // The files that the program brought come before ROCm's and their folders of kernels, which follow from them.
    let first =
        at_fault.map(|binary| binary.path.file_name()).min_by_key(|name| is_rocm_library(name) || *name == "library");
    first.filter(|_| place.kind == PlaceKind::Process).unwrap_or(&place.name).to_owned()
}

fn headline(packages: &[PackageVerdict], gpu: &Gpu) -> String {
    let worst = packages.first().map_or(Outcome::NoGpuCode, |package| package.outcome);
    let is_alike = |package: &&PackageVerdict| package.outcome == worst || (package.outcome.is_no() && worst.is_no());
    let names: Vec<&String> = packages.iter().filter(is_alike).map(|package| &package.name).collect();
    let subject = if worst == Outcome::Loads && names.len() > 2 {
        format!("All {}", count(names.len(), "package"))
    } else {
        short_list(&names, 3)
    };
    format!("{subject} {} {}.", verb(worst, names.len() > 1), gpu.title())
}

fn verb(outcome: Outcome, is_plural: bool) -> &'static str {
    let [one, several] = match outcome {
        Outcome::Loads => ["loads on", "load on"],
        Outcome::Fails => ["does not load on", "do not load on"],
        Outcome::Partial => ["loads only in part on", "load only in part on"],
        Outcome::Depends => ["may not load on"; 2],
        Outcome::NoGpuCode => ["has no AMD GPU code for", "have no AMD GPU code for"],
        _ => ["cannot be judged for"; 2],
    };
    if is_plural { several } else { one }
}

/// One for each package that does not load, about the GPU that matters most. `told` are the findings so far.
pub(super) fn findings(verdicts: &[Verdict], gpus: &[&Gpu], told: &[Finding]) -> Vec<Finding> {
    let is_hidden = |verdict: &Verdict| verdict.reasons.iter().any(|reason| reason.code == Code::GpuHidden);
    let mut offered: Vec<(&Verdict, &Gpu)> =
        verdicts.iter().zip(gpus.iter().copied()).filter(|(it, _)| !is_hidden(it)).collect();
    offered.sort_by_key(|(_, gpu)| gpu.is_integrated());
    let has_discrete = offered.iter().any(|(_, gpu)| !gpu.is_integrated());
    let (mut findings, mut seen) = (Vec::new(), Vec::new());
    for (verdict, gpu) in offered {
        for package in verdict.packages.iter().filter(|package| package.outcome != Outcome::Loads) {
            let is_new = |code| !told.iter().any(|finding| finding.code == Reason(code));
            let reasons: Vec<_> = package.reasons.iter().filter(|reason| is_new(reason.code)).collect();
            let Some(first) = reasons.first().filter(|_| !seen.contains(&(package.title(), package.outcome.is_no())))
            else {
                continue;
            };
            seen.push((package.title(), package.outcome.is_no()));
            let is_beside_the_point = (gpu.is_integrated() && has_discrete) || first.code == Code::NoGpuCode;
            let severity = match (package.outcome.is_no(), is_beside_the_point) {
                (true, false) => Error,
                (true, true) | (false, false) => Warning,
                (false, true) => Note,
            };
            let label = format!("{}: ", package.name);
            let why: Vec<&str> =
                reasons.iter().take(REASONS_TOLD).map(|it| it.message.trim_start_matches(&label)).collect();
            let message =
                format!("{} {} {}. {}", package.title(), verb(package.outcome, false), gpu.title(), why.join(" "));
            findings.push(Finding { code: Reason(first.code), severity, message, fixes: fixes(package) });
        }
    }
    findings
}

fn missing_libraries(package: &PackageVerdict) -> Vec<String> {
    let reasons = package.reasons.iter().filter(|it| matches!(it.code, Code::MissingLibrary | Code::NeedsOtherHip));
    let names: indexmap::IndexSet<&String> = reasons.flat_map(|reason| &reason.libraries).collect();
    names.into_iter().cloned().collect()
}

/// For libraries that no install on this machine has.
pub(crate) fn install_libraries(names: &[String]) -> Fix {
    let message = match names.iter().any(|name| is_rocm_library(name)) {
        true => "Install the ROCm release that has it, or a build of the program for the ROCm that you have.",
        false => "Install it, or add its folder to LD_LIBRARY_PATH.",
    };
    Fix::advice(format!("an install that has {}", short_list(names, 4)), message)
}

fn fixes(package: &PackageVerdict) -> Vec<Fix> {
    let missing = missing_libraries(package);
    match package.outcome {
        _ if !package.fixes.is_empty() => package.fixes.clone(),
        _ if !missing.is_empty() => vec![install_libraries(&missing)],
        Outcome::Fails | Outcome::Partial | Outcome::Unknown => {
            vec![Fix::advice(
                format!("a fresh install of {}", package.name),
                "Install it again, with all that it needs.",
            )]
        }
        _ => vec![Fix::command(
            &["gfxfit", "run", "--", "COMMAND"],
            "Run your program like this, to judge what it really loads.",
        )],
    }
}
