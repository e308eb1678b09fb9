//! One name of a GPU: a target ID, an ISA name or a product, or why it is none.

use std::ops::Range;
use words::pattern;

use words::{clipped, list};

use super::items::{self, Item};
use super::name_words::{runs, words};
use super::text::{Span, Text};
use super::{Gpu, cards, products};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{IsaName, Registry, TargetId};

/// rocm_agent_enumerator's name for the CPU.
pub(super) const NO_GPU: &str = "gfx000";

/// Where `text` has something shaped like a target ID, right or wrong.
pub(super) fn token_ranges(text: Span<'_>) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.lower.match_indices("gfx").filter_map(move |(start, _)| {
        let length = (start >= end).then(|| token_length(&text.lower[start..]))??;
        end = start + length;
        (&text.lower[start..end] != NO_GPU).then_some(start..end)
    })
}

pub(super) fn tokens(text: Span<'_>) -> impl Iterator<Item = &str> {
    token_ranges(text).map(move |range| &text.plain[range])
}

/// `lower` begins with "gfx".
fn token_length(lower: &str) -> Option<usize> {
    let digits = Some(&lower["gfx".len()..]).filter(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))?;
    let rest = digits.trim_start_matches(|character: char| character.is_ascii_alphanumeric());
    let suffixes = pattern!(concat!(
        r"^(?:(?:[-._]\d+)?[-_]generic|-(?:strict|all|dcgpu|dgpu|igpu))?",
        r"(?::[a-z][a-z-]*\+?|\+(?:xnack|sram-?ecc)|-(?:xnack|sramecc)[+-])*"
    ));
    let suffixes = rest.starts_with(['-', '.', '_', ':', '+']).then(|| suffixes.find(rest)).flatten();
    Some(lower.len() - rest.len() + suffixes.map_or(0, |found| found.len()))
}

/// A real GPU, by target ID.
pub(super) fn gpu(token: &str, registry: &Registry) -> Result<Gpu, QuestionError> {
    let target = target(token, registry)?;
    match registry.named(&target.processor) {
        Some(processor) if !processor.is_generic() => Ok(target.into()),
        _ => Err(QuestionError::new(
            QuestionErrorKind::UnknownGpu,
            format!("{target} is a generic target, which no GPU reports as its own"),
        )),
    }
}

pub(super) fn target(token: &str, registry: &Registry) -> Result<TargetId, QuestionError> {
    let by_isa = || IsaName::parse(token, registry).map(|isa| isa.target().clone());
    let parsed = if token.contains("-amd") { by_isa() } else { TargetId::parse(token, registry) };
    let processor = token.split([':', '+']).next().unwrap_or(token);
    match parsed {
        Ok(target) if registry.named(&target.processor).is_some() => Ok(target),
        Err(error) if token.contains("-amd") || TargetId::parse(processor, registry).is_ok() => {
            Err(QuestionError::new(QuestionErrorKind::UnknownGpu, error.0))
        }
        _ => Err(unknown_name(processor, registry)),
    }
}

/// What a message may repeat of the user's text. What follows `=` may be a secret.
pub(super) fn quoted(name: &str) -> String {
    clipped(name.split('=').next().unwrap_or_default().trim(), 60)
}

pub(super) fn is_another_makers(lower: &str) -> bool {
    runs(lower).any(|(_, word)| {
        ["nvidia", "geforce", "intel"].contains(&word) || word.starts_with("rtx") || word.starts_with("gtx")
    }) || lower.starts_with("sm_")
}

/// The error for a name that means no GPU, with what was probably meant.
pub(crate) fn unknown_name(name: &str, registry: &Registry) -> QuestionError {
    let shown = quoted(name);
    let lower = shown.to_ascii_lowercase();
    let telling: String = words(&lower).iter().map(|word| word.text).collect();
    let why = if pattern!(r"^gfx\d+x|^gfx.*-(all|dcgpu|dgpu|igpu)$").is_match(&lower) {
        "is a family of packages, not a processor: name one GPU, such as gfx1100".to_owned()
    } else if ["native", "all", "default"].contains(&lower.as_str()) {
        "is an instruction to a build, not a processor: run rocminfo and paste what it prints".to_owned()
    } else if is_another_makers(&lower) {
        "is not an AMD GPU, and gfxfit judges only those".to_owned()
    } else if pattern!(r"^(?:[rc]dna\d*|gcn\d*|rx\d000)$").is_match(&telling) {
        "is a family of GPUs: name one, or paste what rocminfo prints".to_owned()
    } else if pattern!(r"^(?:rx|pro|prowx|device(?:[0-9a-f]{4})?|integrated|igpu|dgpu|)$").is_match(&telling) {
        "is what many different GPUs call themselves. Which is it? Paste what rocminfo prints".to_owned()
    } else if pattern!(r"^(?:hd\d{4}|r[1-9]e?(?:m?\d{3}|$)|firepro)").is_match(&telling) {
        "is older than the GPUs that ROCm runs on".to_owned()
    } else {
        let close = products::suggestions(&shown, registry);
        if !close.is_empty() {
            let message = format!("“{shown}” is no GPU that gfxfit knows. Did you mean {}?", list(&close, "or"));
            return QuestionError::new(QuestionErrorKind::UnknownGpu, message).with_candidates(close);
        }
        "is no GPU that gfxfit knows: give a name like RX 7900 XTX or gfx1100, or paste what rocminfo prints".to_owned()
    };
    QuestionError::new(QuestionErrorKind::UnknownGpu, format!("“{shown}” {why}"))
}

/// What one name stands for, generics included: a target ID, an ISA name, an alias or a product.
pub(crate) fn targets_named(name: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let text = Text::new(name)?;
    let name = text.whole().trim(&[' ', '"', '\'', '.']);
    let is_isa_name = name.lower.contains("-amd") && name.lower.starts_with("amdg") && !name.lower.contains(' ');
    match target(name.plain, registry) {
        Ok(target) => return Ok(vec![target.into()]),
        Err(error) if is_isa_name && tokens(name).next().is_none() => return Err(error),
        Err(_) => {}
    }
    let is_mistyped = |word: &&str| {
        let is_close = |processor: &str| strsim::osa_distance(word, processor) == 1;
        !word.starts_with("gfx") && word.len() < 10 && registry.processors().iter().any(|row| is_close(&row.name))
    };
    if let Some(word) = runs(name.lower).map(|(_, word)| word).find(is_mistyped) {
        return Err(unknown_name(word, registry));
    }

    let mut found = items::in_text(name, registry);
    // A CPU with no graphics matters only if nothing else is named.
    if !found.iter().all(Item::is_plain_cpu) {
        found.retain(|item| !item.is_plain_cpu());
    }
    found.extend(cards::begun(name).filter(|_| found.is_empty()).map(Item::Card));
    if found.is_empty() {
        return Err(unknown_name(name.plain, registry));
    }
    found.iter().map(|item| item.gpu(registry)).collect()
}
