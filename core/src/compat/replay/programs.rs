//! What a program does before it hands a loader anything: it looks in a catalogue, or it runs a compiler.

use super::loaders::Loads;
use super::{Cause, Load, PresentedGpu, Replay};
use crate::compat::StepKind;
use crate::compat::subject::{GroupShape, KernelFiles};
use crate::release::Compiler;

impl Replay<'_> {
    /// `loads` has every shape of the folder.
    pub(super) fn through_catalogues(
        &self,
        group_shape: &GroupShape,
        files: &KernelFiles,
        loads: Loads,
        agent: &PresentedGpu,
    ) -> Loads {
        let (elsewhere, own) = (group_shape.shapes.len() - 1, &agent.isa.processor);
        let is_sibling = |other: &String| self.rules().hip.takes_siblings && self.release.takes_sibling(other, own);
        let of_sibling = || files.missing.iter().find(|(other, _)| is_sibling(other)).map(|(_, missing)| missing);
        let Some(missing) = files.missing.get(own).or_else(of_sibling) else {
            let cause = Cause::NoKernelFiles {
                catalogued: files.missing.keys().cloned().collect(),
                was_there: files.lost_catalogues.contains(own),
            };
            return vec![(elsewhere, self.absence(cause, None).into())];
        };
        let (mut used, missing) =
            (self.own_alternatives(group_shape, loads, agent), &missing[usize::from(agent.isa.xnack == Some(true))]);
        let causes = || used.iter().filter_map(|(_, load)| Some(&load.refusal.as_ref()?.cause));
        // Files for the other XNACK mode are a cause of their own, with a better fix.
        if !missing.is_empty() && !causes().any(|cause| matches!(cause, Cause::FeatureDiffers { .. })) {
            used.retain(|(_, load)| !finds_no_code(load));
            used.push((elsewhere, self.absence(Cause::KernelFilesMissing { files: missing.clone() }, None).into()));
        }
        used
    }

    /// What is cached for the GPU or, if nothing is, whether the compiler can make it.
    pub(super) fn cached_or_compiled(
        &self,
        group_shape: &GroupShape,
        compiler: &Compiler,
        mut loads: Loads,
        agent: &PresentedGpu,
    ) -> Loads {
        let elsewhere = group_shape.shapes.len() - 1;
        if !compiler.works_with(self.release) {
            return vec![(
                elsewhere,
                Cause::CompilerNeedsLaterHip(compiler.clone()).fails(StepKind::Start, None).into(),
            )];
        }
        let targets = |shape: usize| group_shape.shapes[shape].targets(self.registry);
        loads.retain(|&(shape, _)| targets(shape).iter().any(|target| target.processor == agent.isa.processor));
        if !loads.is_empty() {
            return loads;
        }
        let refusal = (compiler.has(&agent.isa.processor) == Some(false))
            .then(|| Cause::CompilerLacksGpu(compiler.clone()).fails(StepKind::Entry, None));
        vec![(elsewhere, Load { refusal, ..Load::default() })]
    }

    /// As [`Replay::own_alternatives`], but a GPU may have none.
    pub(super) fn optional_alternatives(&self, group_shape: &GroupShape, loads: Loads, agent: &PresentedGpu) -> Loads {
        let mut used = self.own_alternatives(group_shape, loads, agent);
        used.retain(|(_, load)| !finds_no_code(load));
        used
    }
}

fn finds_no_code(load: &Load) -> bool {
    load.refusal.as_ref().is_some_and(|refusal| matches!(refusal.cause, Cause::NoCode { .. }))
}
