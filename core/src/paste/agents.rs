//! What `gfxfit agents --json` prints.

use super::reported::{Identity, Reported, identified, on_processor};
use super::text::Text;
use super::{Form, Gpu, Named, names};
use crate::compat::QuestionError;
use crate::compat::environment::{Assignment, OVERRIDE};
use crate::live::{Card, Host};
use crate::registry::{IsaName, Registry};

/// `None` if the text is something else.
pub(super) fn report(text: &str) -> Result<Option<Host>, QuestionError> {
    let Some(start) = text.find('{').filter(|_| text.contains("\"agents\"")) else { return Ok(None) };
    let malformed = |error| QuestionError(format!("the output of `gfxfit agents --json` is not whole: {error}"));
    serde_json::Deserializer::from_str(&text[start..]).into_iter().next().transpose().map_err(malformed)
}

pub(super) fn gpus(host: &Host, registry: &Registry) -> Result<Named, QuestionError> {
    let gpus: Vec<Gpu> = host.cards().iter().map(|card| gpu(card, host, registry)).collect::<Result<_, _>>()?;
    if gpus.is_empty() {
        return Err(QuestionError(host.why_no_gpu().message));
    }
    Ok(Named { gpus, form: Form::Host("the host's own report"), remarks: Vec::new() })
}

fn gpu(card: &Card<'_>, host: &Host, registry: &Registry) -> Result<Gpu, QuestionError> {
    let mut gpu = Gpu { node: card.node, ..names::gpu(card.processor, registry)? };
    let Some(agent) = card.agent else { return Ok(gpu) };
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
    let lists_an_override = host.env.keys().any(|name| name.starts_with(OVERRIDE));
    let version = registry.named(&agent.processor).and_then(|row| row.version).filter(|_| !lists_an_override);
    let is_identified = agent.real_processor.is_some() || gpu.reported.is_some_and(|reported| reported.is_identified);
    let reported = version.filter(|_| is_identified).map(|version| Reported { version, is_identified });
    Ok(Gpu { product: identity.label(), reported, ..gpu })
}

pub(super) fn assignments(host: &Host) -> Vec<Assignment> {
    let words = host.assignments().into_iter().flat_map(|quoted| shlex::split(&quoted).unwrap_or_default());
    let assignment = |word: String| {
        let (name, value) = word.split_once('=')?;
        Some(Assignment { name: name.to_owned(), value: Some(value.to_owned()) })
    };
    words.filter_map(assignment).collect()
}
