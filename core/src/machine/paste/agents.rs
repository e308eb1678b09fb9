//! What a live runtime reports, as `gfxfit agents --json` prints it.

use serde::Deserialize;

use super::reported::{Identity, identified, on_processor};
use super::text::Text;
use super::{Form, Named, names, within_limit};
use crate::machine::environment::OVERRIDE;
use crate::machine::{Device, Gpu, Reported, RuntimeReport};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{IsaName, Registry};

#[derive(Deserialize)]
struct Printed {
    #[serde(flatten)]
    report: RuntimeReport,
    #[serde(default)]
    problems: Vec<HostProblem>,
}

#[derive(Deserialize)]
struct HostProblem {
    message: String,
}

/// `None` if the text is something else.
pub(super) fn report(text: &str) -> Result<Option<RuntimeReport>, QuestionError> {
    let Some(start) = text.find('{').filter(|_| text.contains("\"agents\"")) else { return Ok(None) };
    let no_gpu = |message| QuestionError::new(QuestionErrorKind::NoGpu, message);
    let printed = serde_json::Deserializer::from_str(&text[start..]).into_iter().next().transpose();
    let printed =
        printed.map_err(|error| no_gpu(format!("the output of `gfxfit agents --json` is not whole: {error}")));
    let Some(Printed { report, problems }) = printed? else { return Ok(None) };
    if report.devices().is_empty() && !problems.is_empty() {
        return Err(no_gpu(problems.into_iter().map(|problem| problem.message).collect::<Vec<_>>().join(" ")));
    }
    Ok(Some(report))
}

pub(crate) fn gpus(report: &RuntimeReport, registry: &Registry) -> Result<Named, QuestionError> {
    let gpus = report.devices().iter().map(|device| gpu(device, report, registry)).collect::<Result<Vec<_>, _>>()?;
    if gpus.is_empty() {
        return Err(QuestionError::new(QuestionErrorKind::NoGpu, "the host has no GPU"));
    }
    within_limit(Named { gpus, form: Form::Host("the host's own report"), remarks: Vec::new() })
}

fn gpu(device: &Device, report: &RuntimeReport, registry: &Registry) -> Result<Gpu, QuestionError> {
    let mut gpu = Gpu { node: device.node, ..names::gpu(&device.processor, registry)? };
    let Some(agent) = device.agent.map(|index| &report.agents[index]) else { return Ok(gpu) };
    if let Some(isa) = agent.isas.first().and_then(|isa| IsaName::parse(isa, registry).ok()) {
        gpu.target = on_processor(isa.target(), &gpu.target.processor, registry);
    }
    let name = Text::new(&agent.name)?;
    let identity = Identity { name: Some(name.whole()), pci_id: None };
    // The driver's word is final. Where it had none, as under WSL, the name can still show an override.
    if agent.real_processor.is_none() {
        gpu = identified(gpu, identity, registry)?;
    }
    // A report that lists the override leaves nothing to infer, and one with a vague name hides no card.
    let lists_an_override = report.env.keys().any(|name| name.starts_with(OVERRIDE));
    let version = registry.named(&agent.processor).and_then(|row| row.version).filter(|_| !lists_an_override);
    let is_identified = agent.real_processor.is_some() || gpu.reported.is_some_and(|reported| reported.is_identified);
    let reported = version.filter(|_| is_identified).map(|version| Reported { version, is_identified });
    Ok(Gpu { product: identity.label(), reported, ..gpu })
}
