//! Code for many targets, of which a program or a linker takes what suits its GPU.

use super::{Cause, Load, PresentedGpu, Refusal, Replay};
use crate::compat::subject::{Content, GroupShape, Role, Shape};
use crate::compat::{Outcome, StepKind};
use crate::registry::TargetId;

impl Replay<'_> {
    /// Of code objects for many targets, those that a program would use on this GPU.
    pub(super) fn own_alternatives(
        &self,
        group_shape: &GroupShape,
        loads: Vec<(usize, Load)>,
        agent: &PresentedGpu,
    ) -> Vec<(usize, Load)> {
        let shapes = &group_shape.shapes;
        let own_target = |shape: usize| {
            shapes[shape].targets(self.registry).into_iter().find(|target| self.is_meant_for(target, agent))
        };
        // Tensile builds some files once for each XNACK mode, and needs them beside those that take either.
        let names_a_mode = |(shape, load): &(usize, Load)| {
            let is_our_mode = || own_target(*shape).is_some_and(|target| target.clash_with(&agent.isa).is_none());
            (load.refusal.is_none() || (is_harmed(load) && is_our_mode()))
                && own_target(*shape).is_some_and(|target| target.xnack.is_some())
        };
        let other_mode_is_spare = !matches!(group_shape.role, Role::Tensile(_)) || loads.iter().any(names_a_mode);
        let rank = |(shape, load): &(usize, Load)| {
            let Some(target) = own_target(*shape) else {
                return Some(Kinship::Borrowed).filter(|_| load.refusal.is_none());
            };
            Some(match shapes[*shape].content(None).and_then(Content::object) {
                _ if other_mode_is_spare && load.refusal.is_some() && target.clash_with(&agent.isa).is_some() => {
                    Kinship::OtherMode
                }
                Some(object) if object.header.legacy_version.is_some() => Kinship::Legacy,
                _ if target.processor == agent.isa.processor => Kinship::Specific,
                _ => Kinship::Generic,
            })
        };
        let mut ranked: Vec<_> = loads.iter().filter_map(|load| Some((rank(load)?, load))).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        // A tier that partly loads is what the program would use, so a later one does not make up for it.
        let is_used = |(rank, (_, load)): &&(Kinship, &(usize, Load))| {
            load.refusal.is_none() || (is_harmed(load) && *rank != Kinship::OtherMode)
        };
        if let Some((used, _)) = ranked.iter().find(is_used).or(ranked.first()) {
            return ranked.iter().filter(|(rank, _)| rank == used).map(|&(_, load)| load.clone()).collect();
        }

        let doubtful: Vec<_> = loads.iter().filter(|(_, load)| load.outcome() == Outcome::Unknown).cloned().collect();
        if !doubtful.is_empty() {
            return doubtful;
        }
        // What stops a lone object is worth telling. Among many, it is only that none is ours.
        if shapes.len() == 1 && !self.input_is_incomplete {
            return loads;
        }
        let status = loads[0].1.refusal.as_ref().and_then(|refusal| refusal.status.as_deref());
        vec![(0, self.absence(self.no_code_among(shapes), status).into())]
    }

    /// No runtime is involved yet, so only the real GPU counts.
    pub(super) fn own_linker_inputs(&self, shapes: &[Shape]) -> Vec<(usize, Load)> {
        let (real, stated) = (self.real(self.gpu), &self.host[self.gpu].target);
        let covers = |code: &TargetId| {
            let contradicts = code.named_features().any(|(feature, on)| stated.get(feature) == Some(!on));
            (code.processor == real.name || Some(&code.processor) == real.generic.as_ref()) && !contradicts
        };
        match shapes.iter().position(|shape| shape.targets(self.registry).iter().all(covers)) {
            Some(shape) => vec![(shape, Cause::AwaitsLinking.leaves_open(StepKind::Link).into())],
            None => vec![(0, self.absence(self.no_code_among(shapes), None).into())],
        }
    }

    /// Whether LLVM, as opposed to this runtime, would say that code for `target` is for the agent's processor.
    pub(super) fn is_meant_for(&self, target: &TargetId, agent: &PresentedGpu) -> bool {
        let generic = self.registry.named(&agent.isa.processor).and_then(|processor| processor.generic.as_ref());
        target.processor == agent.isa.processor || Some(&target.processor) == generic
    }

    /// That something is not there is certain only if everything was read.
    pub(super) fn absence(&self, cause: Cause, status: Option<&str>) -> Refusal {
        if self.input_is_incomplete {
            cause.leaves_unknown(StepKind::Entry)
        } else {
            cause.fails(StepKind::Entry, status)
        }
    }

    pub(super) fn no_code_among(&self, shapes: &[Shape]) -> Cause {
        Cause::NoCode { offered: shapes.iter().flat_map(|shape| shape.targets(self.registry)).collect() }
    }
}

/// A program goes by a file's name or target, and so takes a damaged one as it would the sound one.
fn is_harmed(load: &Load) -> bool {
    load.refusal.as_ref().is_some_and(|refusal| refusal.cause.is_harm())
}

/// How closely a code object belongs to a GPU, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    Specific,
    Generic,
    /// Code object v1 or v2.
    Legacy,
    /// For another processor, but this runtime takes it.
    Borrowed,
    /// For this processor with XNACK or sramecc the other way.
    OtherMode,
}
