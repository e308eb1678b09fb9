//! What a program would hand to the runtime on each GPU, so that it can be taken out or tried for real.

use std::borrow::Cow;

use super::replay::{Cause, Scenario};
use super::subject::{GroupShape, Loadable, Role, Subject};
use super::{Loader, Outcome, ParsedQuestion};
use crate::file_path::FilePath;
use crate::inventory::{Bundle, CodeObject, Inventory};
use crate::machine::Os;
use crate::release;

pub(crate) struct Attempt<'a> {
    /// Its place in its machine.
    pub(crate) gpu: usize,
    pub(crate) loader: Loader,
    pub(crate) what: Attempted<'a>,
    /// What the loader alone makes of all that this GPU is given.
    pub(crate) predicted: Outcome,
}

pub(crate) enum Attempted<'a> {
    Bundle(&'a Bundle),
    Object(&'a CodeObject),
    /// The input is one file, which cannot be read.
    Broken,
    /// The code at this path is in no form that a runtime takes, is not here, or is for Windows.
    Nothing(FilePath),
}

pub(crate) fn attempts<'a>(inventory: &'a Inventory, question: &ParsedQuestion) -> Vec<Attempt<'a>> {
    let subject = Subject::of(inventory);
    // Only GPU code is loaded, and by the host's runtime, whichever one the input links or ships.
    let release = question.release.clone().unwrap_or_else(|| release::for_soname(&question.releases, None));
    let for_any_hip = |shape: &GroupShape| GroupShape { hip_soname: None, ..shape.clone() };
    let group_shapes: Vec<GroupShape> = subject.group_shapes.iter().map(for_any_hip).collect();

    let mut attempts = Vec::new();
    for scenario in question.scenarios(&subject, &release) {
        let (gpu, judged) = (scenario.gpu, Scenario { group_shapes: Cow::Borrowed(&group_shapes), ..scenario }.judge());
        for group in &subject.groups {
            let trial = &judged.typical_trial().group_shapes[group.group_shape];
            if group_shapes[group.group_shape].system == Some(Os::Windows) {
                let what = Attempted::Nothing(group.path.clone());
                attempts.push(Attempt { gpu, loader: trial.loader, what, predicted: judged.outcome });
                continue;
            }
            let is_a_choice = group_shapes[group.group_shape].role != Role::Required;
            for (shape, load) in &trial.loads {
                let most = match load.refusal.as_ref().map(|refusal| &refusal.cause) {
                    Some(Cause::Hidden { .. }) => 0,
                    // Where none of many alternatives is for this GPU, one refusal stands for them all.
                    Some(Cause::NoCode { .. }) if is_a_choice => 1,
                    _ => usize::MAX,
                };
                for loadable in group.loadables[*shape].iter().take(most) {
                    let (what, loader) = match loadable {
                        Loadable::Bundle(bundle) => (Attempted::Bundle(bundle), trial.loader),
                        Loadable::Object(object) | Loadable::Triton(object, ..) => {
                            (Attempted::Object(object), trial.loader)
                        }
                        Loadable::Broken(_) => (Attempted::Broken, trial.loader),
                        // HIP takes the object out of its archive and loads it bare.
                        Loadable::Kpack(_) | Loadable::Described(_) | Loadable::Input(_) | Loadable::Elsewhere => {
                            let nothing = || Attempted::Nothing(group.path.clone());
                            let loader = if trial.loader.is_hip() { Loader::HipModule } else { trial.loader };
                            (loadable.object(load.entry).map_or_else(nothing, Attempted::Object), loader)
                        }
                    };
                    let loader = question.loader.unwrap_or(loader);
                    attempts.push(Attempt { gpu, loader, what, predicted: judged.outcome });
                }
            }
        }
    }
    attempts
}

/// The code objects that would be loaded on the question's GPUs. `None` if it names none.
pub(crate) fn picked_objects<'a>(inventory: &'a Inventory, question: &ParsedQuestion) -> Option<Vec<&'a CodeObject>> {
    if question.machines.is_empty() {
        return None;
    }
    let subject = Subject::of(inventory);
    let (release, builds) = question.releases_for(&subject);
    let releases = if builds.is_empty() { vec![release] } else { builds };
    let mut objects = Vec::new();
    for scenario in releases.iter().flat_map(|release| question.scenarios(&subject, release)) {
        objects.extend(scenario.judge().trials().flat_map(|trial| subject.loaded_objects(trial)));
    }
    Some(objects)
}
