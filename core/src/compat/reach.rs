//! Which GPUs an input reaches, and which it would lose without one of its targets. Outcomes only, with no wording.

use std::borrow::Cow;

use super::question::Setting;
use super::replay::Scenario;
use super::subject::{Content, Pattern, Shape, Subject};
use super::{Outcome, Question, QuestionError, surveyed_gpus};
use crate::inventory::Inventory;
use crate::registry::{Processor, Registry, TargetId};

pub(crate) struct Reach<'a> {
    subject: Subject<'a>,
    setting: Setting,
}

/// The processors of the GPUs that a question names.
pub(crate) fn named_gpus(question: &Question) -> Result<Vec<Processor>, QuestionError> {
    let Setting { hosts, registry, .. } = Setting::of(question)?;
    Ok(hosts.iter().flatten().filter_map(|gpu| registry.named(&gpu.target.processor).cloned()).collect())
}

impl<'a> Reach<'a> {
    /// Over the question's GPUs or, if it names none, over every current one and those that `others` have code for.
    pub(crate) fn of(
        inventory: &'a Inventory,
        others: &[&Inventory],
        question: &Question,
    ) -> Result<Self, QuestionError> {
        let mut setting = Setting::of(question)?;
        for inventory in setting.hosts.is_empty().then_some(others).into_iter().flatten() {
            let surveyed = surveyed_gpus(&Subject::of(inventory), &setting.registry);
            // A survey leaves XNACK off, and would find no use for code that needs it.
            let with_xnack = inventory.summary().targets.into_keys().filter(|target| target.xnack == Some(true));
            let with_xnack = with_xnack
                .filter(|target| setting.registry.named(&target.processor).is_some_and(|known| !known.is_generic()));
            for gpu in surveyed
                .into_iter()
                .chain(with_xnack.map(|target| vec![TargetId { sramecc: None, ..target }.into()]))
                .collect::<Vec<_>>()
            {
                if setting.hosts.iter().all(|known| known[0].target != gpu[0].target) {
                    setting.hosts.push(gpu);
                }
            }
        }
        Ok(Self { subject: Subject::of(inventory), setting })
    }

    /// Each GPU with its outcome, were the input to lack the code of `dropped`.
    pub(crate) fn outcomes(&self, dropped: Option<&TargetId>) -> Vec<(TargetId, Outcome)> {
        let mut patterns: Cow<'_, [Pattern]> = Cow::Borrowed(&self.subject.patterns);
        if let Some(target) = dropped {
            let shapes = patterns.to_mut().iter_mut().flat_map(|pattern| &mut pattern.shapes);
            shapes.for_each(|shape| drop_target(shape, target, &self.setting.registry));
        }
        let (release, _) = self.setting.releases_for(&self.subject);
        let judged = |scenario: Scenario<'_>| {
            (
                scenario.host[scenario.gpu].target.clone(),
                Scenario { patterns: Cow::Borrowed(&patterns), ..scenario }.judge().outcome,
            )
        };
        self.setting.scenarios(&self.subject, &release).into_iter().map(judged).collect()
    }
}

/// The GPUs that fare worse `after` than `before`, which list the same ones.
pub(crate) fn lost(before: &[(TargetId, Outcome)], after: &[(TargetId, Outcome)]) -> Vec<TargetId> {
    let is_worse = |old: Outcome, new: Outcome| match old {
        Outcome::Loads => ![Outcome::Loads, Outcome::Unknown].contains(&new),
        Outcome::Depends => new.is_no() || new == Outcome::NoGpuCode,
        _ => false,
    };
    before.iter().zip(after).filter(|(old, new)| is_worse(old.1, new.1)).map(|(old, _)| old.0.clone()).collect()
}

fn drop_target(shape: &mut Shape, target: &TargetId, registry: &Registry) {
    let is_dropped =
        |content: &Content| content.object().is_some_and(|object| object.header.shown_target(registry) == *target);
    match shape {
        Shape::Bundle(bundle) => bundle.entries.retain(|entry| !is_dropped(&entry.content)),
        Shape::Kpack(kpack) => kpack.offers.retain(|offer| !is_dropped(&offer.content)),
        Shape::Bare(content) if is_dropped(content) => *content = Content::Empty,
        Shape::Input(own) if own.as_ref() == Some(target) => *own = Some(TargetId::plain("")),
        Shape::Bare(_) | Shape::Input(_) => {}
    }
}
