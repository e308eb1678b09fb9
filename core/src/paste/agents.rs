//! What `gfxfit agents --json` prints.

use super::{Form, Gpu, Named, names, products};
use crate::compat::QuestionError;
use crate::live::{Card, Host};
use crate::registry::{Feature, IsaName, Registry};

/// `None` if the text is something else.
pub(super) fn report(text: &str) -> Result<Option<Host>, QuestionError> {
    let Some(start) = text.find('{').filter(|_| text.contains("\"agents\"")) else { return Ok(None) };
    let malformed = |error| QuestionError(format!("the output of `gfxfit agents --json` is not whole: {error}"));
    let tree = serde_json::Deserializer::from_str(&text[start..]).into_iter().next();
    tree.map(|tree| crate::compact::decode(tree?)).transpose().map_err(malformed)
}

pub(super) fn gpus(host: &Host, registry: &Registry) -> Result<Named, QuestionError> {
    let gpu = |card: Card<'_>| {
        let mut gpu = Gpu { node: card.node, ..names::gpu(card.processor, registry)? };
        gpu.product = card.agent.and_then(|agent| products::label(&agent.name));
        // The runtime's word on XNACK and sramecc is final, even under an override.
        let isa = card.agent.and_then(|agent| IsaName::parse(agent.isas.first()?, registry).ok());
        if let Some((isa, real)) = isa.zip(registry.named(&gpu.target.processor)) {
            gpu.target.xnack = isa.target().xnack.filter(|_| real.has(Feature::Xnack));
            gpu.target.sramecc = isa.target().sramecc.filter(|_| real.has(Feature::Sramecc));
        }
        Ok(gpu)
    };
    let gpus: Vec<Gpu> = host.cards().into_iter().map(gpu).collect::<Result<_, QuestionError>>()?;
    if gpus.is_empty() {
        return Err(QuestionError(host.why_no_gpu().message));
    }
    Ok(Named { gpus, form: Form::Host("the host's own report"), remarks: Vec::new() })
}
