//! The shortest list of targets that loads on a set of GPUs. Each candidate is judged as a build would be.

use std::collections::BTreeSet;

use super::replay::Scenario;
use super::subject::{Shape, Subject};
use super::{Loader, Outcome, ParsedQuestion};
use crate::inventory::Inventory;
use crate::registry::{EntryId, Registry};

/// What to build for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cover {
    /// In the registry's order.
    pub targets: Vec<String>,
    /// The code object version to ask for, if some release does not read the one that compilers now write.
    pub version: Option<u8>,
    /// Processors on which, in some question, not even their own code loads.
    pub unreachable: Vec<String>,
}

/// The shortest list of targets that HIP loads on unlike hosts. Each of `questions` is some GPUs on one release.
pub fn shortest_cover(questions: &[ParsedQuestion]) -> Cover {
    let registry = questions.first().map_or(Registry::built_in(), |question| &question.registry);
    let try_build = |targets: &BTreeSet<String>, version| {
        questions.iter().flat_map(|question| loads(question, targets, version)).collect::<Vec<_>>()
    };

    let presented = try_build(&BTreeSet::new(), None).into_iter().map(|(processor, _)| processor).collect();
    let own = try_build(&presented, None);
    let with = |loads| own.iter().filter(move |gpu| gpu.1 == loads).map(|gpu| gpu.0.clone()).collect::<BTreeSet<_>>();
    let lost_by = |targets: &BTreeSet<String>, version| {
        let lost = try_build(targets, version).into_iter().zip(&own).filter(|(now, before)| before.1 && !now.1);
        lost.map(|((processor, _), _)| processor).collect::<Vec<_>>()
    };
    let mut targets = with(true);
    for generic in registry.processors().iter().filter(|processor| processor.is_generic()) {
        let mut candidate = targets.clone();
        if registry.members_of(&generic.name).filter(|member| candidate.remove(&member.name)).count() < 2 {
            continue;
        }
        candidate.insert(generic.name.clone());
        candidate.extend(lost_by(&candidate, None));
        if candidate.len() < targets.len() && lost_by(&candidate, None).is_empty() {
            targets = candidate;
        }
    }
    let ordered = |names: BTreeSet<String>| {
        let mut known: Vec<_> = registry.processors().iter().filter(|known| names.contains(&known.name)).collect();
        known.sort_by_key(|processor| {
            processor.version.or_else(|| registry.members_of(&processor.name).next()?.version)
        });
        known.into_iter().map(|processor| processor.name.clone()).collect()
    };
    let loses_none = |version| lost_by(&targets, Some(version)).is_empty();
    let version = (!loses_none(6)).then(|| if loses_none(5) { 5 } else { 4 });
    Cover { version, targets: ordered(targets), unreachable: ordered(with(false)) }
}

/// For each GPU, the processor that the runtime takes it for, and whether the build loads.
fn loads(question: &ParsedQuestion, targets: &BTreeSet<String>, version: Option<u8>) -> Vec<(String, bool)> {
    // One generic makes the whole build code object v6, which older releases refuse.
    let has_generic = targets.iter().filter_map(|name| question.registry.named(name)).any(|known| known.is_generic());
    let ids = targets.iter().map(|target| format!("hipv4-{}{target}", EntryId::USUAL_TRIPLE));
    let version = version.unwrap_or(if has_generic { 6 } else { 4 });
    let (shape, nothing) = (Shape::compiled(ids, version, &question.registry), Inventory::default());
    let subject = Subject::of_shape("", shape, &nothing);
    let (release, _) = question.releases_for(&subject);
    let judged = question.scenarios(&subject, &release).into_iter().map(|scenario| {
        let scenario = Scenario { loader: Some(Loader::Hip), ..scenario };
        let judgement = scenario.judge();
        let presented = judgement.typical_trial().agent.as_ref().map(|agent| &agent.isa.processor);
        (presented.unwrap_or(&scenario.real(scenario.gpu).name).clone(), judgement.outcome == Outcome::Loads)
    });
    judged.collect()
}
