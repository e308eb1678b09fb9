//! What a verdict had to assume, and what is worth knowing though it does not decide the outcome.

use std::collections::BTreeSet;

use words::{clipped, short_list};

use super::Case;
use crate::compat::Code;
use crate::compat::audits::{self, Evidence, evidence};
use crate::compat::concerns::{Concern, unseen_libraries};
use crate::compat::replay::{Scenario, Trial};
use crate::compat::subject::Role;
use crate::compat::{Note, Outcome, kernels};
use crate::inventory::CodeObject;
use crate::machine::Os;
use crate::machine::environment::{self, XNACK};
use crate::registry::Safety;
use crate::registry::overrides::assess;
use crate::release::Basis;

impl Case<'_> {
    /// None has the code of a concern, which says the same and more.
    pub(super) fn warnings(&self, trial: &Trial) -> Vec<Note> {
        let (objects, real) = (self.subject.loaded_objects(trial), self.scenario.real(self.scenario.gpu));
        let of_kernels = |code, clause: Option<String>| clause.map(|clause| Note::new(code, format!("{clause}.")));
        let remarks = [
            self.stand_in(),
            self.xnack_assumed(),
            self.override_in_effect(trial, &objects),
            of_kernels(Code::WorkgroupTooLarge, kernels::unlaunchable(&objects, real)),
            of_kernels(Code::StubKernels, kernels::stubs(&objects).filter(|_| !kernels::are_all_stubs(&objects))),
            of_kernels(Code::NeedsPcieAtomics, kernels::hostcall(&objects)),
            self.sibling_code(trial),
            self.unseen_libraries(),
            self.compilers(),
            self.other_system(),
            self.variables_of_linux(),
        ];
        let concerns = self.concern_notes(|concern| !concern.is_fatal());
        let is_new = |remark: &Note| !concerns.iter().any(|concern| concern.code == remark.code);
        let remarks: Vec<Note> = remarks.into_iter().flatten().filter(is_new).collect();
        // A doubt does not decide an answer that is already "no".
        let doubts = concerns.into_iter().filter(|_| !self.is_in_doubt());
        let caveats = self.subject.caveats.iter().filter(|caveat| remarks.iter().all(|it| it.code != caveat.code));
        let caveats: Vec<Note> = caveats.cloned().collect();
        doubts.chain(remarks).chain(self.variables()).chain(caveats).collect()
    }

    fn stand_in(&self) -> Option<Note> {
        let release = Some(self.scenario.release).filter(|release| release.basis == Basis::SameVersion)?;
        let message =
            format!("gfxfit has no rules for {}, so it used those of AMD's {}.", release.title(), release.row);
        Some(Note::new(Code::NearestRelease, message))
    }

    fn xnack_assumed(&self) -> Option<Note> {
        let (scenario, real) = (self.scenario, self.scenario.real(self.scenario.gpu));
        if !real.xnack
            || real.apu
            || scenario.host[scenario.gpu].target.xnack.is_some()
            || scenario.env.switch(XNACK).is_some()
            || scenario.xnack_set_by_program().is_some()
        {
            return None;
        }
        let mut with_xnack = Scenario::clone(scenario);
        with_xnack.host.to_mut()[scenario.gpu].target.xnack = Some(true);
        let other = Some(with_xnack.judge().outcome).filter(|&other| other != self.judgement.outcome)?;
        let message = format!(
            "This assumes that xnack is off, as it is by default. On {}:xnack+ the outcome is “{other}”.",
            real.name
        );
        Some(Note::new(Code::XnackAssumedOff, message))
    }

    fn override_in_effect(&self, trial: &Trial, objects: &[&CodeObject]) -> Option<Note> {
        let (variable, pretended) = trial.active_override(self.scenario).filter(|_| trial.outcome != Outcome::Fails)?;
        let real = self.scenario.real(self.scenario.gpu);
        let (safety, why) = assess(real, pretended);
        let (code, label) = match safety {
            Safety::Identical => (Code::OverrideIdentical, "That is safe"),
            Safety::Safe => (Code::OverrideSafe, "That is safe"),
            Safety::KernelDependent => (Code::OverrideKernelDependent, "Some kernels may not launch"),
            Safety::InstructionsChecked | Safety::Unsafe => {
                let note = Note::new(Code::OverrideInstructionsChecked, audits::suits(variable, &real.name));
                return matches!(evidence(objects, real, pretended), Evidence::Clear)
                    .then(|| note.with_variable(variable));
            }
        };
        Some(
            Note::new(code, format!("{variable} runs {} code on {}. {label}, since {why}.", pretended.name, real.name))
                .with_variable(variable),
        )
    }

    /// Code for a processor that is like the real one.
    fn sibling_code(&self, trial: &Trial) -> Option<Note> {
        let (scenario, registry) = (self.scenario, self.scenario.registry);
        let gpu = registry.named(&trial.agent.as_ref()?.isa.processor)?;
        let loaded = trial.loads().filter(|(.., load)| load.refusal.is_none());
        let objects = loaded.filter_map(|(group_shape, shape, load)| {
            scenario.group_shapes[group_shape].shapes[shape].content(load.entry)?.object()
        });
        let mut built_for = objects.filter_map(|object| registry.named(&object.header.target(registry).processor));
        let code = built_for.find(|code| !gpu.runs_code_for(code))?;
        let (rocm, code, gpu) = (scenario.release.title(), &code.name, &gpu.name);
        Some(Note::new(
            Code::ForeignCode,
            format!("{rocm} loads {code} code on {gpu}. The two are alike, but other runtimes refuse it."),
        ))
    }

    fn unseen_libraries(&self) -> Option<Note> {
        let is_in_doubt = |name: &str| {
            self.concerns
                .iter()
                .any(|concern| matches!(concern, Concern::NeedsOtherRelease(need) if need.what.name == name))
        };
        let names = unseen_libraries(self.subject, self.scenario).into_iter().filter(|name| !is_in_doubt(name));
        let unseen: Vec<&str> = names.collect();
        let names = Some(short_list(&unseen, 12)).filter(|names| !names.is_empty())?;
        let rocm = self.scenario.release.title();
        let them = if unseen.len() == 1 { "it" } else { "them" };
        let message = format!("It also needs {names}, which gfxfit did not read. {rocm} builds {them} for this GPU.");
        Some(Note::new(Code::LibrariesNotChecked, message).with_libraries(unseen))
    }

    fn compilers(&self) -> Option<Note> {
        let compilers = self.subject.group_shapes.iter().filter_map(|group_shape| match &group_shape.role {
            Role::Compiled(compiler) => Some(compiler.title()),
            _ => None,
        });
        let compilers = Some(short_list(compilers.collect::<BTreeSet<_>>(), 3)).filter(|names| !names.is_empty())?;
        let message = format!(
            "It compiles for the GPU at run time, with {compilers}. Whether each kernel compiles is not checked."
        );
        Some(Note::new(Code::CompilesAtRunTime, message))
    }

    /// Where the input has binaries for both.
    fn other_system(&self) -> Option<Note> {
        let (other, code) = match self.scenario.os {
            Os::Linux | Os::Wsl => (Os::Windows, Code::WindowsBinary),
            Os::Windows => (Os::Linux, Code::LinuxBinary),
        };
        let message =
            format!("Its {0} binaries were not judged. Give {0} as the system to judge those.", other.title());
        (self.subject.is_built_for(other) && self.subject.is_built_for(self.scenario.os))
            .then(|| Note::new(code, message))
    }

    fn variables_of_linux(&self) -> Option<Note> {
        let message = "HSA_OVERRIDE_GFX_VERSION and the other HSA_ and ROCR_ variables do nothing on Windows.";
        self.scenario.ignores_variables.then(|| Note::new(Code::VariableIgnored, message))
    }

    fn variables(&self) -> impl Iterator<Item = Note> {
        let scenario = self.scenario;
        let unknown = scenario.env.unknown().map(|(name, meant)| {
            let meant = meant.map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
            let message = match name {
                "LD_LIBRARY_PATH" => format!("{name} is ignored here. Give the ROCm release or the libraries in it."),
                _ => format!("{} plays no part in loading, as far as gfxfit knows.{meant}", clipped(name, 60)),
            };
            Note::new(Code::VariableIgnored, message).with_variable(&clipped(name, 60))
        });
        let is_per_node = scenario.env.replayed().any(|name| environment::override_node(name).is_some());
        let assumed_node = (is_per_node && scenario.host[scenario.gpu].node.is_none()).then(|| {
            let node = scenario.node(scenario.gpu);
            let message = format!(
                "This GPU is taken to be topology node {node}, after one CPU node. \
                 rocminfo's “Node” line has the real number."
            );
            Note::new(Code::NodeAssumed, message)
        });
        unknown.chain(assumed_node)
    }
}
