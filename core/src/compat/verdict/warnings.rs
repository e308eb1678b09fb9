//! What can still go wrong with code that loads, and what a verdict had to assume.

use std::collections::HashMap;

use super::Case;
use crate::compat::environment::{self, XNACK};
use crate::compat::release::LateLibrary;
use crate::compat::replay::{Scenario, Trial};
use crate::compat::subject::{Content, Part, Role, Shape};
use crate::compat::{Note, Outcome, Safety, kernels};
use crate::registry::overrides::assess;
use crate::words::{count, file_name, number};

/// A target with this many times fewer code objects than the best-served one is warned of.
const FAR_FEWER: usize = 4;

impl Case<'_> {
    pub(super) fn warnings(&self, trial: &Trial) -> Vec<Note> {
        let real = self.scenario.real(self.scenario.gpu);
        let objects = self.subject.loaded_objects(trial);
        let mut warnings: Vec<Note> = [self.nearest_release(), self.xnack_assumed(), self.override_in_effect(trial)]
            .into_iter()
            .flatten()
            .collect();
        warnings.extend(
            kernels::unlaunchable(&objects, real).map(|clause| Note::new("workgroup-too-large", format!("{clause}."))),
        );
        warnings
            .extend(kernels::hostcall(&objects).map(|clause| Note::new("needs-pcie-atomics", format!("{clause}."))));
        for note in self
            .loading_quirks(trial)
            .chain(self.variables())
            .chain(self.thin_coverage(trial))
            .chain(self.subject.caveats.clone())
        {
            if !warnings.contains(&note) {
                warnings.push(note);
            }
        }
        warnings
    }

    fn nearest_release(&self) -> Option<Note> {
        let release = self.scenario.release;
        let message = format!(
            "gfxfit has no profile of {}, so this is judged by the nearest, {}.",
            release.title(),
            release.judged_as.as_ref()?
        );
        Some(Note::new("nearest-release", message))
    }

    fn xnack_assumed(&self) -> Option<Note> {
        let (scenario, real) = (self.scenario, self.scenario.real(self.scenario.gpu));
        if !real.xnack
            || real.apu
            || scenario.host[scenario.gpu].target.xnack.is_some()
            || scenario.env.switch(XNACK).is_some()
        {
            return None;
        }
        let mut with_xnack = Scenario::clone(scenario);
        with_xnack.host.to_mut()[scenario.gpu].target.xnack = Some(true);
        let other = Some(with_xnack.judge().outcome).filter(|&other| other != self.judgement.outcome)?;
        let message =
            format!("XNACK is taken to be off, as it is by default. On {}:xnack+ the outcome is “{other}”.", real.name);
        Some(Note::new("xnack-assumed-off", message))
    }

    fn override_in_effect(&self, trial: &Trial) -> Option<Note> {
        let (agent, real) = (trial.agent.as_ref()?, self.scenario.real(self.scenario.gpu));
        let (variable, pretended) =
            (agent.overridden_by.as_ref()?, self.scenario.registry.named(&agent.isa.processor)?);
        let (safety, why) =
            Some(assess(real, pretended)).filter(|_| real.name != pretended.name && trial.outcome != Outcome::Fails)?;
        let (code, label) = match safety {
            Safety::Identical => ("override-identical", "the two are identical"),
            Safety::Safe => ("override-safe", "that is safe"),
            Safety::KernelDependent => ("override-kernel-dependent", "that is kernel-dependent"),
            Safety::Unsafe => ("override-unsafe", "that is unsafe, and kernels may fault, hang or give wrong results"),
        };
        Some(Note::new(code, format!("{variable} runs {} code on {}; {label}: {why}.", pretended.name, real.name)))
    }

    fn loading_quirks<'t>(&'t self, trial: &'t Trial) -> impl Iterator<Item = Note> + 't {
        let (scenario, rocm) = (self.scenario, self.scenario.release.title());
        let loaded = trial.loads().filter(|(_, _, load)| load.refusal.is_none());
        loaded.flat_map(move |(pattern, shape, load)| {
            let shape = &scenario.patterns[pattern].shapes[shape];
            let mut notes = Vec::new();
            if shape.content(load.entry) == Some(&Content::Spirv) {
                notes.push(Note::new("compiled-at-load", "The GPU gets SPIR-V, which HIP compiles only when it loads it. That takes time, and it can still fail."));
            }
            if matches!(shape, Shape::Bundle(bundle) if bundle.compressed_version == Some(1)) {
                notes.push(Note::new("compressed-v1", "A compressed bundle of version 1 has no total size, so HIP reads past its end. Small ones were seen to load; crashes have been reported."));
            }
            let voided = match scenario.rules().late_library_voided_by {
                LateLibrary::AnyGpu => !load.unmatched.is_empty(),
                LateLibrary::FirstGpu => load.unmatched.contains(&0),
                LateLibrary::Nothing => false,
            };
            if voided {
                notes.push(Note::new("late-library", format!("Another visible GPU has no code here. In {rocm} that voids a library which is opened after HIP has started, as a Python extension may be.")));
            }
            let code = shape.content(load.entry).and_then(Content::object).map(|object| object.header.target(scenario.registry).processor);
            let gpu = trial.agent.as_ref().and_then(|agent| scenario.registry.named(&agent.isa.processor));
            if let Some((code, gpu)) = code.zip(gpu).filter(|(code, gpu)| *code != gpu.name && gpu.generic.as_ref() != Some(code)) {
                notes.push(Note::new("foreign-code", format!("{rocm} loads {code} code on {}, but LLVM does not build it for that GPU, and other runtimes refuse it.", gpu.name)));
            }
            notes
        })
    }

    fn variables(&self) -> impl Iterator<Item = Note> {
        let scenario = self.scenario;
        let unknown = scenario.env.unknown().map(|(name, meant)| {
            let meant = meant.map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
            Note::new(
                "variable-ignored",
                format!("{} plays no part in loading, as far as gfxfit knows.{meant}", crate::words::clipped(name, 60)),
            )
        });
        let is_per_node = scenario.env.replayed().any(|name| environment::override_node(name).is_some());
        let assumed_node = (is_per_node && scenario.host[scenario.gpu].node.is_none()).then(|| {
            let node = scenario.node(scenario.gpu);
            Note::new("node-assumed", format!("This GPU is taken to be topology node {node}, after one CPU node. rocminfo's “Node” line has the real number."))
        });
        unknown.chain(assumed_node)
    }

    /// A GPU counts as covered when any code objects of its own are there, so a near miss has to be told.
    fn thin_coverage(&self, trial: &Trial) -> Vec<Note> {
        let thin = |part: &Part<'_>| {
            let (pattern, judged) = (&self.scenario.patterns[part.pattern], &trial.patterns[part.pattern]);
            let own: usize = judged.loads.iter().map(|(shape, _)| part.pieces[*shape].len()).sum();
            let mut by_processor = HashMap::<String, usize>::new();
            for (shape, pieces) in pattern.shapes.iter().zip(&part.pieces).filter(|_| pattern.role != Role::Required) {
                shape
                    .targets(self.scenario.registry)
                    .into_iter()
                    .for_each(|target| *by_processor.entry(target.processor).or_default() += pieces.len());
            }
            let (best, most) = by_processor.into_iter().max_by_key(|(name, number)| (*number, name.clone()))?;
            let message = format!(
                "{} has {} for this GPU and {} for {best}, so some kernels are probably missing.",
                file_name(&part.path),
                count(own, "code object"),
                number(most as u64)
            );
            (judged.outcome == Outcome::Loads && own * FAR_FEWER <= most)
                .then(|| Note::new("few-code-objects", message))
        };
        self.subject.parts.iter().filter_map(thin).collect()
    }
}
