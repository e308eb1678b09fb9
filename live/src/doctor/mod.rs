//! `gfxfit doctor`: what is wrong with a host and with the programs on it, worst first, each with a fix.

mod devices;
mod driver;
mod finding;
mod gpus;
mod installs;
mod packages;
mod setup;
mod system;
mod variables;
mod windows;
mod wording;

use std::collections::BTreeMap;

use gfxfit_core::analysis::audit;
use gfxfit_core::{Fix, Gpu, Inventory, Outcome, QuestionError, Report, Sources, Verdict};
use serde::{Deserialize, Serialize};

pub(crate) use self::finding::only_changes_variables;
pub use self::finding::{Finding, FindingCode, Severity};
pub(crate) use self::gpus::JudgedHost;
pub use self::gpus::{ExaminedGpu, GpuSource};
pub use self::installs::{Install, InstallKind};
pub(crate) use self::packages::install_libraries;
pub use self::packages::{Place, PlaceKind};
pub use self::system::{Card, DeviceAccess, DeviceGroup, DriverGpu, KernelModule, Platform, System};
use self::variables::OVERRIDE;
use crate::Host;

/// What `gfxfit doctor --json` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diagnosis {
    /// The whole answer in one sentence.
    pub message: String,
    /// False if a finding is an error. `None` if there is a doubt about a package.
    pub passed: Option<bool>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// The distribution and the kernel.
    pub system: String,
    /// The GPUs: the runtime's in its order, then any others.
    pub agents: Vec<ExaminedGpu>,
    /// Every ROCm that was found.
    pub installs: Vec<Install>,
    /// The variables that are set and that bear on ROCm.
    pub env: BTreeMap<String, String>,
    /// Where programs were looked for.
    pub places: Vec<Place>,
    /// One for each GPU, with a row among its packages for each package or app. Empty if there are none.
    pub verdicts: Vec<Verdict>,
    /// The user's home folder and name, which Markdown leaves out.
    pub private: Vec<String>,
}

impl Diagnosis {
    /// As [`Diagnosis::new`], after reading any instructions that an override turns on. `sources` has each place's files.
    pub fn with_audits(
        system: &System,
        host: &Host,
        places: &mut [(Place, Inventory)],
        sources: &[impl Sources],
    ) -> Self {
        loop {
            let diagnosis = Self::new(system, host, places);
            let audited =
                |((_, inventory), files): (&mut (Place, Inventory), _)| audit(inventory, &diagnosis.verdicts, files);
            if places.iter_mut().zip(sources).map(audited).filter(|&has_learned| has_learned).count() == 0 {
                return diagnosis;
            }
        }
    }

    /// `host` is the runtime's own report, and each place comes with what was read there.
    pub fn new(system: &System, host: &Host, places: &[(Place, Inventory)]) -> Self {
        let mut diagnosis = Self {
            // A runtime that lists a GPU has reached the driver, by whichever way.
            findings: driver::findings(system)
                .into_iter()
                .filter(|it| !it.is_error() || host.agents.is_empty())
                .collect(),
            system: system.title(),
            agents: gpus::examined(system, host),
            installs: system.installs.clone(),
            env: system.variables.clone(),
            places: places.iter().map(|(place, _)| place.clone()).collect(),
            private: system.home.iter().chain(&system.user).cloned().collect(),
            ..Self::default()
        };
        let judged_host = JudgedHost::of(system, host);
        let doubts = match system.platform {
            Platform::Windows => diagnosis.examine_windows(system, host, &judged_host, places),
            _ => diagnosis.examine_linux(system, host, &judged_host, places),
        };
        let findings = &mut diagnosis.findings;
        findings.sort_by_key(|finding| finding.severity);
        findings.dedup();

        let is_in_doubt = |it: &Finding| it.severity == Severity::Warning && doubts.contains(&it.code);
        diagnosis.passed = if findings.iter().any(Finding::is_error) {
            Some(false)
        } else {
            (!findings.iter().any(is_in_doubt)).then_some(true)
        };
        diagnosis.message = diagnosis.headline();
        diagnosis
    }

    /// Adds the verdicts and the findings, and returns the codes that leave open whether something loads.
    fn examine_linux(
        &mut self,
        system: &System,
        host: &Host,
        judged_host: &JudgedHost,
        places: &[(Place, Inventory)],
    ) -> Vec<FindingCode> {
        let lacks_driver = self.findings.iter().any(Finding::is_error);
        let judged = self
            .judge(system, host, judged_host, places)
            .unwrap_or_else(|error| Judged::of_error(&error, &self.agents));

        let is_explained = lacks_driver || !judged.of_devices.is_empty();
        self.findings.extend(judged.of_devices);
        self.findings.extend(installs::findings(system, host, is_explained));
        self.findings.extend(judged.of_packages);
        self.findings.extend(devices::integrated_beside_discrete(&self.agents));
        self.findings.extend(variables::findings(system, judged_host, &self.agents));
        self.findings.extend(setup::findings(system, &self.agents));
        judged.doubts
    }

    /// Likewise.
    fn examine_windows(
        &mut self,
        system: &System,
        host: &Host,
        judged_host: &JudgedHost,
        places: &[(Place, Inventory)],
    ) -> Vec<FindingCode> {
        let reports: Result<Vec<Report>, _> = places.iter().map(|place| judged_host.check(host, place, &[])).collect();
        // A question that names no GPU would be about them all.
        if let (false, Ok(question), Ok(reports)) = (self.agents.is_empty(), judged_host.parsed(&[]), reports) {
            self.verdicts = packages::verdicts(system, question.gpus(), &Vec::from_iter(&self.places), &reports);
            self.findings.extend(packages::findings(&self.verdicts, &Vec::from_iter(question.gpus()), &[]));
        }
        self.findings.extend(windows::findings(system, &self.agents));
        vec![FindingCode::PartlyExamined]
    }

    /// The discrete GPUs on which everything loads, each with its index in ROCr's list.
    pub(crate) fn cards_that_load(&self, host: &Host) -> impl Iterator<Item = (usize, &ExaminedGpu)> {
        let devices = host.runtime_report().devices().into_iter().zip(&self.verdicts);
        let loading =
            devices.filter_map(|(device, verdict)| device.agent.filter(|_| verdict.outcome == Outcome::Loads));
        loading.map(|index| (index, &self.agents[index])).filter(|(_, gpu)| !gpu.integrated)
    }

    /// Fills in the verdicts.
    fn judge(
        &mut self,
        system: &System,
        host: &Host,
        judged_host: &JudgedHost,
        places: &[(Place, Inventory)],
    ) -> Result<Judged, QuestionError> {
        let question = judged_host.parsed(&[])?;
        let check_all = |variables: &[String]| -> Result<Vec<Report>, QuestionError> {
            places.iter().map(|place| judged_host.check(host, place, variables)).collect()
        };
        let named: Vec<&Place> = self.places.iter().collect();
        self.verdicts = packages::verdicts(system, question.gpus(), &named, &check_all(&[])?);

        let of_devices = devices::findings(&question, host, &self.verdicts);
        let gpus: Vec<&Gpu> = question.gpus().collect();
        let mut of_packages = packages::findings(&self.verdicts, &gpus, &of_devices);
        let use_only = devices::use_only(self.cards_that_load(host).map(|(index, _)| index));
        if let Some(fix) = use_only.or_else(|| devices::hide_spoilers(&self.verdicts)) {
            let failures = of_packages.iter_mut().filter(|finding| finding.is_error());
            failures.for_each(|finding| finding.add_after_variables(fix.clone()));
        }
        let doubts = of_devices.iter().chain(&of_packages).map(|finding| finding.code).collect();
        if let Some(value) = host.env.get(OVERRIDE).filter(|_| of_devices.is_empty() && of_packages.is_empty()) {
            let without = [format!("unset {OVERRIDE}")];
            let mut reports = check_all(&without)?;
            reports.push(judged_host.parsed(&without)?.check_devices());
            let is_fine = |verdict: &Verdict| matches!(verdict.outcome, Outcome::Loads | Outcome::NoGpuCode);
            let is_needless = reports.iter().flat_map(|report| &report.verdicts).all(is_fine);
            of_packages.extend(is_needless.then(|| variables::needless_override(value, !self.verdicts.is_empty())));
        }
        Ok(Judged { of_devices, of_packages, doubts })
    }
}

/// The findings that come of verdicts.
#[derive(Default)]
struct Judged {
    of_devices: Vec<Finding>,
    of_packages: Vec<Finding>,
    /// The codes among them that leave open whether something loads.
    doubts: Vec<FindingCode>,
}

impl Judged {
    /// With no GPU at all, the driver's findings say why.
    fn of_error(error: &QuestionError, gpus: &[ExaminedGpu]) -> Self {
        let fix = Fix::advice("a newer gfxfit", "Until then, `gfxfit verify` can really load a file.");
        let message = format!("Nothing can be judged for these GPUs: {}.", error.to_string().trim_end_matches('.'));
        let finding = Finding::new(Severity::Warning, FindingCode::UnknownGpu, message, fix);
        Self {
            of_packages: Vec::from_iter((!gpus.is_empty()).then_some(finding)),
            doubts: vec![FindingCode::UnknownGpu],
            ..Self::default()
        }
    }
}
