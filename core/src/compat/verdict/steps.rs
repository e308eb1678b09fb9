//! The loader's steps for one bundle or code object, told in order.

use words::{clipped, count};

use super::Case;
use super::wording::Wording;
use crate::compat::replay::{Load, PresentedGpu, Trial};
use crate::compat::subject::{Content, Role, Shape};
use crate::compat::{Loader, Outcome, Step, StepKind};

impl Case<'_> {
    pub(super) fn steps(&self, trial: &Trial) -> Vec<Step> {
        let Some((group_shape, shape, load)) = trial.decisive() else { return Vec::new() };
        let (loader, agent) = (trial.group_shapes[group_shape].loader, trial.agent.as_ref());
        let passed = self.passing_steps(group_shape, shape, load, loader, agent).into_iter();
        let passed = passed.filter(|&(step, _)| load.refusal.as_ref().is_none_or(|refusal| step < refusal.step));
        let mut steps: Vec<Step> =
            passed.map(|(step, message)| Step { step, outcome: Outcome::Loads, message }).collect();
        steps.extend(load.refusal.as_ref().map(|refusal| Step {
            step: refusal.step,
            // It is refused in this world, and there is another in which it is not.
            outcome: if self.outcome == Outcome::Depends { Outcome::Depends } else { refusal.outcome },
            message: self.wording(trial).cause(&refusal.cause, loader).message,
        }));
        steps
    }

    /// What each step would say if it passed.
    fn passing_steps(
        &self,
        group_shape: usize,
        shape: usize,
        load: &Load,
        loader: Loader,
        agent: Option<&PresentedGpu>,
    ) -> Vec<(StepKind, String)> {
        let (scenario, rocm) = (self.scenario, self.scenario.release.title());
        let group_shape = &scenario.group_shapes[group_shape];
        let shape = &group_shape.shapes[shape];
        let (mut steps, wording) = (Vec::new(), Wording { scenario, releases: self.releases, agent });
        steps.extend(group_shape.hip_soname.map(|soname| {
            (StepKind::Start, format!("The file links {}, which {rocm} has.", wording.hip_library(soname)))
        }));
        let Some(agent) = agent.filter(|_| group_shape.role != Role::LinkerInputs) else { return steps };

        let runtime = loader.title();
        let renamed =
            agent.overridden_by.as_ref().map(|variable| format!(", because of {variable}")).unwrap_or_default();
        let generic = agent
            .generic
            .as_ref()
            .map(|generic| format!(" Its generic target is {}.", generic.processor))
            .unwrap_or_default();
        steps.push((StepKind::Device, format!("{runtime} sees it as {}{renamed}.{generic}", agent.isa)));
        match (shape, load.entry) {
            (Shape::Bundle(bundle), Some(entry)) => {
                let entries = bundle.entries.iter().filter(|entry| entry.content != Content::Empty).count();
                let form = if bundle.compressed_version.is_some() { "compressed bundle" } else { "bundle" };
                let id = clipped(&bundle.entries[entry].id, 80);
                steps.push((StepKind::Entry, format!("Of the {form}'s {}, HIP takes {id}.", count(entries, "entry"))));
            }
            (Shape::Kpack(kpack), Some(offer)) => {
                let offer = &kpack.offers[offer];
                steps.push((
                    StepKind::Entry,
                    format!("HIP takes the {} code from {}.", clipped(&offer.target, 60), offer.archive),
                ));
            }
            (Shape::Elsewhere, _) => {
                let source = match &group_shape.role {
                    Role::Compiled(compiler) => format!("{} compiles the code for this GPU.", compiler.title()),
                    _ => "It has no GPU code of its own to choose from.".to_owned(),
                };
                steps.push((StepKind::Entry, source));
            }
            _ if loader == Loader::OpenMp => {
                let images = count(group_shape.shapes.len(), "image");
                let rule = "The runtime takes one that names this GPU, or is bitcode.";
                steps.push((StepKind::Entry, format!("The program has {images}. {rule}")));
            }
            _ if group_shape.role != Role::Required && group_shape.shapes.len() > 1 => {
                steps.push((
                    StepKind::Entry,
                    "The program is assumed to pick the code objects built for this GPU.".to_owned(),
                ));
            }
            _ => {}
        }
        match shape.content(load.entry) {
            Some(Content::Object(object)) => {
                let (target, version) =
                    (object.header.target(scenario.registry), object.header.version().unwrap_or_default());
                let relation = if target.processor.ends_with("-generic") { "covers" } else { "suits" };
                steps.push((StepKind::Isa, format!("The header says {target}, code object version {version}.")));
                steps.push((StepKind::Match, format!("{target} {relation} {}.", agent.isa)));
                steps.push((StepKind::Link, "It is linked, and every symbol resolves.".to_owned()));
            }
            Some(Content::Spirv) => {
                steps.push((StepKind::Isa, "It is SPIR-V, which HIP compiles for the GPU.".to_owned()))
            }
            _ => {}
        }
        steps
    }
}
