//! The commonest cause in words: the input has code, and none of it is for this GPU.

use std::collections::BTreeSet;

use words::list;

use super::causes::target_list;
use super::wording::Wording;
use crate::registry::TargetId;
use crate::registry::overrides::assess;

/// What clang builds HIP code for if it is given no target.
const DEFAULT_TARGET: &str = "gfx906";

impl Wording<'_> {
    pub(super) fn no_code(&self, offered: &[TargetId]) -> String {
        let processor = self.processor();
        let opening = match self.agent.and_then(|agent| agent.overridden_by.as_ref()) {
            Some(variable) => {
                format!(
                    "{} makes this GPU act as {processor}, but there is no code for that",
                    self.assignment(variable)
                )
            }
            None => format!("there is no code for {processor}"),
        };
        let others: BTreeSet<TargetId> = offered.iter().map(|target| TargetId::plain(&target.processor)).collect();
        if others.is_empty() {
            return opening;
        }
        let remarks = [
            others
                .iter()
                .eq([&TargetId::plain(DEFAULT_TARGET)])
                .then(|| "That is the compiler's default, so the build probably named no target".to_owned()),
            self.nearest_target(&others).or_else(|| self.what_a_lone_generic_covers(&others)),
            self.is_beyond_overrides(&others)
                .then(|| "That code is all for other generations of GPU, so no override can help".to_owned()),
        ];
        let remarks: String = remarks.into_iter().flatten().map(|remark| format!(". {remark}")).collect();
        format!("{opening}, only for {}{remarks}", target_list(&others))
    }

    /// Of the GPU's own family, the one whose code would suit it best.
    fn nearest_target(&self, targets: &BTreeSet<TargetId>) -> Option<String> {
        let registry = self.scenario.registry;
        let gpu = registry.named(self.processor()).filter(|gpu| gpu.generic.is_some())?;
        let known = targets.iter().filter_map(|target| Some((target, registry.named(&target.processor)?)));
        let family = known.filter(|(_, other)| other.generic == gpu.generic);
        let (nearest, _) = family.min_by_key(|(_, other)| assess(gpu, other).0)?;
        // Under an override that may be the real GPU's own code.
        (nearest.processor != self.scenario.real(self.scenario.gpu).name).then_some(())?;
        Some(format!("The {nearest} code is for a similar GPU, but ROCm does not take it for this one"))
    }

    fn what_a_lone_generic_covers(&self, targets: &BTreeSet<TargetId>) -> Option<String> {
        let only = targets.first().filter(|_| targets.len() == 1)?;
        let members = list(self.scenario.registry.members_of(&only.processor).map(|member| &member.name), "and");
        (!members.is_empty()).then(|| format!("That covers {members}"))
    }

    fn is_beyond_overrides(&self, targets: &BTreeSet<TargetId>) -> bool {
        let (registry, real) = (self.scenario.registry, self.scenario.real(self.scenario.gpu));
        targets.iter().all(|target| registry.named(&target.processor).is_some_and(|it| it.generation() != real.major()))
    }
}
