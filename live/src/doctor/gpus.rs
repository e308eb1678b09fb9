//! The host's GPUs, from the best source that has any.

use gfxfit_core::{Agent, Gpu, Os, ParsedQuestion, Question, QuestionError, RuntimeReport, SkippedGpu};
use serde::{Deserialize, Serialize};

use super::{DeviceAccess, Platform, System};
use crate::Host;

/// A runtime's list of GPUs shows what these do. The driver's does not.
const ACT_ON_THE_DRIVERS_LIST: [&str; 2] = ["ROCR_VISIBLE_DEVICES", "HSA_XNACK"];

/// One GPU. Unless a runtime lists it, only its processor, node and address are known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExaminedGpu {
    /// As for `agents`.
    #[serde(flatten)]
    pub agent: Agent,
    /// It is part of the CPU.
    pub integrated: bool,
    /// Who told of it.
    pub source: GpuSource,
}

/// Who told of a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum GpuSource {
    /// ROCr.
    Runtime,
    /// The kernel's topology.
    Driver,
    /// Its ID on the PCI bus.
    Pci,
}

impl ExaminedGpu {
    fn new(agent: Agent, source: GpuSource) -> Self {
        let real = named(agent.real_processor.as_ref().unwrap_or(&agent.processor));
        Self { integrated: real.is_some_and(|gpu| gpu.is_integrated()), agent, source }
    }

    /// `Radeon RX 6700 XT, gfx1031, which acts as gfx1030`.
    pub(super) fn title(&self) -> String {
        let Agent { name, real_processor, pci, .. } = &self.agent;
        let target = self.agent.target();
        let processor = real_processor.as_ref().map_or(target.clone(), |real| format!("{real} acting as {target}"));
        let source = match self.source {
            GpuSource::Runtime => "",
            GpuSource::Driver => "listed by the driver and by no runtime",
            GpuSource::Pci => "known only by its PCI ID",
        };
        let processor = if name.split(' ').any(|word| word == processor) { "" } else { &processor };
        let parts: [&str; 5] = [name, processor, if self.integrated { "integrated" } else { "" }, pci, source];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
    }
}

fn named(text: &str) -> Option<Gpu> {
    Question::about(text).parse().ok()?.gpus().next().cloned()
}

pub(super) fn examined(system: &System, host: &Host) -> Vec<ExaminedGpu> {
    let mut gpus: Vec<_> =
        host.agents.iter().map(|agent| ExaminedGpu::new(agent.clone(), GpuSource::Runtime)).collect();
    let in_driver = system.gpus.iter().map(|gpu| (&gpu.pci, gpu.processor.clone(), Some(gpu.node), GpuSource::Driver));
    let by_id = |id: u16| Some(named(&format!("1002:{id:04x}"))?.target.processor().to_owned());
    let on_bus = system.cards.iter().map(|card| (&card.pci, by_id(card.device_id), None, GpuSource::Pci));
    // A container sees all of its host's cards on the bus, and only its own in the driver.
    let has_others = !host.agents.is_empty() || system.gpus.iter().any(|gpu| gpu.processor.is_some());
    for (pci, processor, node, source) in in_driver.chain(on_bus.filter(|_| !has_others)) {
        if let Some(processor) = processor.filter(|_| !host.agents.iter().any(|agent| agent.pci == *pci)) {
            gpus.push(ExaminedGpu::new(Agent { processor, node, pci: pci.clone(), ..Agent::default() }, source));
        }
    }
    gpus
}

/// The host as verdicts go by it.
pub(crate) struct JudgedHost {
    /// `None` on Windows, where the order of the GPUs is not known and each is judged alone.
    report: Option<RuntimeReport>,
    /// The variables that are laid over the report.
    pub(super) question: Question,
}

impl JudgedHost {
    pub(crate) fn of(system: &System, host: &Host) -> Self {
        let (mut report, mut question) = (host.runtime_report(), Question::default());
        question.os = match system.platform {
            Platform::Linux => None,
            Platform::Wsl1 | Platform::Wsl2 { .. } => Some(Os::Wsl),
            Platform::Windows => Some(Os::Windows),
        };
        if system.platform == Platform::Windows {
            question.gpus = examined(system, host).into_iter().map(|gpu| gpu.agent.processor).collect();
            return Self { report: None, question };
        }
        if host.agents.is_empty() {
            let mut gpus = examined(system, host);
            let is_refused = |gpu: &ExaminedGpu| {
                system.gpus.iter().any(|it| it.pci == gpu.agent.pci && it.access != DeviceAccess::Opens)
            };
            // If none opens, the answer is for when they do.
            let are_all_refused = gpus.iter().all(is_refused);
            gpus.retain(|gpu| are_all_refused || !is_refused(gpu));
            let skipped = |(gpu, place): (ExaminedGpu, u32)| SkippedGpu {
                node: gpu.agent.node.filter(|_| !are_all_refused).unwrap_or(place),
                processor: gpu.agent.processor,
            };
            report.skipped = gpus.into_iter().zip(1..).map(skipped).collect();
            let assignment = |name| Some(format!("{name}={}", shlex::try_quote(host.env.get(name)?).ok()?));
            question.env =
                ACT_ON_THE_DRIVERS_LIST.into_iter().filter_map(assignment).filter(|it| is_understood(it)).collect();
        }
        Self { report: Some(report), question }
    }

    /// With these variables set or unset as well.
    pub(crate) fn parsed(&self, variables: &[String]) -> Result<ParsedQuestion, QuestionError> {
        let mut question = self.question.clone();
        question.env.extend_from_slice(variables);
        match &self.report {
            Some(report) => question.parse_for(report),
            None => question.parse(),
        }
    }
}

/// A GPU's UUID is not, for one.
pub(super) fn is_understood(variables: &str) -> bool {
    let mut question = Question::default();
    question.env.push(variables.to_owned());
    question.parse().is_ok()
}
