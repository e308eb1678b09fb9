//! The real card behind what a runtime reports. An override changes the processor, but not the name or the PCI ID.

use words::{clipped, list};

use super::cards::{self, Card};
use super::name_words::words;
use super::names::quoted;
use super::products;
use super::text::Span;
use crate::machine::{Gpu, Reported};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Feature, Registry, TargetId};

/// MI300s reported these with their first firmware, and with no override.
const EARLY_MI300: [&str; 2] = ["gfx940", "gfx941"];

/// What a tool printed about one GPU, besides its processor.
#[derive(Clone, Copy, Default)]
pub(super) struct Identity<'a> {
    pub(super) name: Option<Span<'a>>,
    pub(super) pci_id: Option<u16>,
}

impl Identity<'_> {
    /// The ID is the surer: libdrm has given cards each other's names.
    pub(super) fn card(self) -> Option<Card> {
        let named = self.name.and_then(|name| <[Card; 1]>::try_from(cards::find(name).cards).ok()).map(|[card]| card);
        let named = named.filter(|card| !card.choices.is_empty());
        let Some(by_id) = self.pci_id.and_then(|id| Card::of_pci_id(id, 0..0)) else { return named };
        let mut card = named.filter(|card| card.could_be(by_id.choices[0].0)).unwrap_or_else(|| by_id.clone());
        card.narrow(&by_id);
        Some(card)
    }

    /// The tool's name for it, unless that says nothing or is another card's.
    pub(super) fn label(self) -> Option<String> {
        let name = self.name?;
        let telling: Vec<&str> = words(name.lower).iter().map(|word| word.text).collect();
        let says_nothing = matches!(telling[..], [] | ["device", ..] | ["n", "a"]) || name.lower.starts_with("0x");
        let (named, real) = (cards::find(name).cards.into_iter().next(), self.pci_id.and_then(products::with_pci_id));
        match named {
            Some(card) if real.is_some_and(|real| !card.could_be(real)) => None,
            // From the PCI ID database, which lists all that was sold with the chip.
            Some(card) if name.plain.contains('[') => Some(card.name),
            _ => (!says_nothing).then(|| clipped(&quoted(name.plain.trim_start_matches("AMD ")), 40)),
        }
    }
}

/// `gpu` is as a runtime reported it.
pub(super) fn identified(gpu: Gpu, identity: Identity<'_>, registry: &Registry) -> Result<Gpu, QuestionError> {
    of_card(Gpu { product: identity.label(), ..gpu }, identity.card().as_ref(), registry)
}

pub(super) fn of_card(mut gpu: Gpu, card: Option<&Card>, registry: &Registry) -> Result<Gpu, QuestionError> {
    let (reported, card) = (gpu.target.processor.clone(), card.filter(|card| !card.choices.is_empty()));
    let version_of = |name: &str| registry.named(name).and_then(|row| row.version);
    gpu.reported = version_of(&reported).map(|version| Reported { version, is_identified: card.is_some() });
    let Some(card) = card else { return Ok(gpu) };

    let is_itself = |&(real, _): &(&str, &str)| {
        version_of(real) == version_of(&reported) || (real == "gfx942" && EARLY_MI300.contains(&reported.as_str()))
    };
    match card.choices[..] {
        _ if card.choices.iter().any(is_itself) => {}
        [(real, _)] => gpu.target = on_processor(&gpu.target, real, registry),
        _ => {
            let choices = list(card.choices.iter().map(|(processor, _)| processor), "or");
            return Err(QuestionError::new(QuestionErrorKind::AmbiguousGpu, format!(
                "the {} reports {reported} through an override, and is really {choices}: paste all that rocminfo prints",
                card.name
            )).with_candidates(card.choices.iter().map(|(processor, _)| processor)));
        }
    }
    Ok(gpu)
}

/// The runtime's word on XNACK and sramecc is final, even under an override.
pub(super) fn on_processor(reported: &TargetId, real: &str, registry: &Registry) -> TargetId {
    let has = |feature| registry.named(real).is_some_and(|row| row.has(feature));
    TargetId {
        processor: real.to_owned(),
        sramecc: reported.sramecc.filter(|_| has(Feature::Sramecc)),
        xnack: reported.xnack.filter(|_| has(Feature::Xnack)),
    }
}
