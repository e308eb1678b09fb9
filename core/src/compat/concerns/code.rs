//! Concerns about code that the loader has accepted. The loader checks names, and never instructions or registers.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Concern, libraries};
use crate::compat::audits::{Evidence, evidence};
use crate::compat::replay::{Judgement, Load, Scenario, Trial};
use crate::compat::subject::{Content, Group, GroupShape, Role, Shape, Subject};
use crate::compat::{Outcome, kernels};
use crate::file_path::FilePath;
use crate::registry::Processor;
use crate::registry::Safety;
use crate::registry::overrides::assess;
use crate::release::LateLibrary;

/// A GPU with this many times fewer code objects than the best-served one probably lacks kernels.
const FAR_FEWER: usize = 4;

pub(super) fn concerns<'s>(
    subject: &'s Subject<'s>,
    scenario: &Scenario<'_>,
    judgement: &Judgement,
) -> Vec<Concern<'s>> {
    let Some(trial) = judgement.loading_trial() else { return Vec::new() };
    let loaded = LoadedCode { subject, scenario, trial, real: scenario.real(scenario.gpu) };
    let mut concerns = Vec::from_iter(loaded.under_override());
    concerns.extend(loaded.too_heavy());
    concerns.extend(loaded.all_stubs());
    for group_shape in 0..trial.group_shapes.len() {
        concerns.extend(loaded.quirks(group_shape));
    }
    if !scenario.is_rebuilt {
        concerns.extend(subject.alternatives.iter().filter_map(|&group| loaded.thin_coverage(group)));
    }
    concerns
}

struct LoadedCode<'s, 't> {
    subject: &'s Subject<'s>,
    scenario: &'t Scenario<'t>,
    trial: &'t Trial,
    real: &'t Processor,
}

impl<'s> LoadedCode<'s, '_> {
    /// The shapes in a group that load.
    fn loads(&self, group_shape: usize) -> impl Iterator<Item = (&Shape, &Load)> {
        let loads = self.trial.group_shapes[group_shape].loads.iter().filter(|(_, load)| load.refusal.is_none());
        loads.map(move |(shape, load)| (&self.scenario.group_shapes[group_shape].shapes[*shape], load))
    }

    /// The processors and generics that the loaded code of a group was built for.
    fn built_for(&self, group_shape: usize) -> impl Iterator<Item = &Processor> {
        let registry = self.scenario.registry;
        let objects = self.loads(group_shape).filter_map(|(shape, load)| shape.content(load.entry)?.object());
        objects.filter_map(|object| registry.named(&object.header.target(registry).processor))
    }

    /// The runtime's own kernels follow an override too, so it counts even if the input's code is generic.
    fn under_override(&self) -> Option<Concern<'s>> {
        let (variable, pretended) = self.trial.active_override(self.scenario)?;
        let (variable, (safety, why)) = (variable.to_owned(), assess(self.real, pretended));
        match safety {
            Safety::Unsafe => self.by_instructions(variable, pretended, why),
            Safety::KernelDependent if !libraries::unseen(self.subject, self.scenario).is_empty() => {
                Some(Concern::UnseenKernels { variable, why })
            }
            _ => None,
        }
    }

    /// `why` is what the features have against the override.
    fn by_instructions(&self, variable: String, pretended: &Processor, why: String) -> Option<Concern<'s>> {
        let (why, is_unread) = match evidence(&self.subject.loaded_objects(self.trial), self.real, pretended) {
            Evidence::Clear => {
                return self.has_unseen_code().then_some(Concern::UnseenInstructions { variable });
            }
            Evidence::Against(why) => (why, false),
            Evidence::Unread { .. } => (why, true),
            Evidence::None => (why, false),
        };
        Some(Concern::UnsafeOverride { variable, pretended: pretended.name.clone(), why, is_unread })
    }

    fn has_unseen_code(&self) -> bool {
        let compiles = |group_shape: &GroupShape| matches!(group_shape.role, Role::Compiled(_));
        !libraries::unseen(self.subject, self.scenario).is_empty() || self.subject.group_shapes.iter().any(compiles)
    }

    /// A library may be there for other GPUs, and never be called on this one. So only a whole input of stubs is a no.
    fn all_stubs(&self) -> Option<Concern<'s>> {
        let subject = Some(self.subject).filter(|subject| subject.has_stubs)?;
        let objects = subject.loaded_objects(self.trial);
        let loads_all = self.trial.outcome == Outcome::Loads && subject.problems.is_empty() && !self.has_unseen_code();
        let are_all = kernels::are_all_stubs(&objects);
        if are_all && loads_all {
            return Some(Concern::AllStubs { names: kernels::stub_names(&objects), files: Vec::new() });
        }
        // Among alternatives, a file of stubs is only one more path that is not taken.
        let is_judged = |group: &&Group<'_>| are_all || subject.group_shapes[group.group_shape].role == Role::Required;
        let mut by_file = IndexMap::<&FilePath, Vec<_>>::new();
        for group in subject.groups.iter().filter(is_judged) {
            by_file.entry(&group.path).or_default().extend(group.loaded_objects(self.trial));
        }
        by_file.retain(|_, objects| kernels::are_all_stubs(objects));
        let names = kernels::stub_names(&by_file.values().flatten().copied().collect::<Vec<_>>());
        (!by_file.is_empty()).then(|| Concern::AllStubs { names, files: by_file.into_keys().collect() })
    }

    /// On the GPU that it was built for, a kernel's declared size is only a bound that its author never launches.
    fn too_heavy(&self) -> Option<Concern<'s>> {
        let mut built_for = (0..self.trial.group_shapes.len()).flat_map(|group_shape| self.built_for(group_shape));
        built_for.find(|code| !code.is_generic() && code.name != self.real.name)?;
        let kernels = kernels::unlaunchable(&self.subject.loaded_objects(self.trial), self.real)?;
        Some(Concern::WorkgroupTooLarge { kernels })
    }

    fn quirks(&self, group_shape: usize) -> impl Iterator<Item = Concern<'s>> + use<'s> {
        let is_spirv = |(shape, load): (&Shape, &Load)| shape.content(load.entry) == Some(&Content::Spirv);
        let is_v1 = |shape: &Shape| matches!(shape, Shape::Bundle(bundle) if bundle.compressed_version == Some(1));
        let quirks = [
            self.loads(group_shape).any(is_spirv).then_some(Concern::CompiledAtLoad { group_shape }),
            self.loads(group_shape).any(|(shape, _)| is_v1(shape)).then_some(Concern::CompressedV1 { group_shape }),
            self.late_library(group_shape),
            self.foreign_code(group_shape),
        ];
        quirks.into_iter().flatten()
    }

    fn late_library(&self, group_shape: usize) -> Option<Concern<'s>> {
        let is_voided = |load: &Load| match self.scenario.rules().hip.late_library_voided_by {
            LateLibrary::AnyGpu => !load.unmatched.is_empty(),
            LateLibrary::FirstGpu => load.unmatched.contains(&0),
            LateLibrary::Nothing => false,
        };
        let (_, load) = self.loads(group_shape).find(|(_, load)| is_voided(load))?;
        let can_be_opened_late = !self.subject.only_in_programs.contains(&group_shape);
        can_be_opened_late.then(|| Concern::LateLibrary { group_shape, usable: load.usable.clone() })
    }

    fn foreign_code(&self, group_shape: usize) -> Option<Concern<'s>> {
        let presented = self.scenario.registry.named(&self.trial.agent.as_ref()?.isa.processor)?;
        let mut foreign = self.built_for(group_shape).filter(|code| !presented.runs_code_for(code));
        foreign.find_map(|code| {
            let (safety, why) = assess(self.real, code);
            (safety == Safety::Unsafe).then(|| Concern::ForeignCode { group_shape, code: code.name.clone(), why })
        })
    }

    /// A GPU counts as covered when any code objects of its own are there, so a near miss has to be told.
    fn thin_coverage(&self, index: usize) -> Option<Concern<'s>> {
        let group: &Group<'_> = &self.subject.groups[index];
        let (group_shape, judged) =
            (&self.scenario.group_shapes[group.group_shape], &self.trial.group_shapes[group.group_shape]);
        if group_shape.role != Role::Alternatives || judged.outcome != Outcome::Loads {
            return None;
        }
        let own: usize = judged.loads.iter().map(|(shape, _)| group.loadables[*shape].len()).sum();
        // By target, since a program needs the code for one XNACK mode only.
        let mut by_target = HashMap::<_, usize>::new();
        for (shape, loadables) in group_shape.shapes.iter().zip(&*group.loadables) {
            for target in shape.targets(self.scenario.registry) {
                *by_target.entry(target).or_default() += loadables.len();
            }
        }
        let (best, most) = by_target.into_iter().max_by_key(|(target, number)| (*number, target.clone()))?;
        (own * FAR_FEWER <= most).then_some(Concern::FewCodeObjects { group: index, own, most, best: best.processor })
    }
}
