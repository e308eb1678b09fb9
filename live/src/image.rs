//! One code object or bundle, as a runtime is given it.

use std::sync::{Mutex, PoisonError};

use gfxfit_core::analysis::Signature;
use gfxfit_core::{
    Agent, Bundle, Code, CodeObject, Extraction, Inventory, Loader, Location, Outcome, Problem, Question, Reader,
    Source, TargetId, Verdict,
};

use super::{Failure, FailureCode, Host};

const NAME: &str = "upload";

/// An image that has been read.
pub struct Image<'a, S> {
    source: &'a S,
    inventory: Inventory,
}

/// What should become of an image on one GPU.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// As in a verdict.
    pub outcome: Outcome,
    /// Likewise.
    pub error: Option<String>,
    /// Why it is not a plain yes.
    pub reason: Option<String>,
    /// The code object whose kernels to look for: the one that should load, or else the likeliest.
    pub target: Option<TargetId>,
}

impl<'a, S: Source> Image<'a, S> {
    /// Refuses anything else, so that no package is unpacked and no host code comes near a runtime.
    pub fn read(source: &'a S) -> Result<Self, Failure> {
        let refusal = || {
            let message =
                "this is not one code object or bundle. `gfxfit verify --host` sends a library bundle by bundle";
            Failure::new(FailureCode::NotGpuCode, message)
        };
        let inventory = Reader::new().read_if_gpu_code(NAME, source).ok_or_else(refusal)?;
        match inventory.binaries() {
            [binary] if binary.bundles.len() + binary.code_objects.len() <= 1 || !inventory.problems().is_empty() => {
                Ok(Self { source, inventory })
            }
            _ => Err(refusal()),
        }
    }

    /// With its targets as a registry file names them.
    pub fn named_by(self, registry: Option<&str>) -> Result<Self, Failure> {
        Ok(Self { inventory: self.inventory.named_by(registry)?, ..self })
    }

    /// What could not be read of it.
    pub fn problems(&self) -> &[Problem] {
        self.inventory.problems()
    }

    /// One for each of the host's agents. `registry` is the text of a registry file.
    pub fn predictions(&self, host: &Host, loader: Loader, registry: Option<&str>) -> Vec<Prediction> {
        let (mut question, host_report) = (Question::default(), host.runtime_report());
        (question.loader, question.registry) = (Some(loader), registry.map(str::to_owned));
        let report = question.parse_for(&host_report).and_then(|question| question.check(&self.inventory));
        let predict = |(place, agent): (usize, &Agent)| {
            let verdict = report.as_ref().map(|report| &report.verdicts[place]);
            let targets = || self.objects().map(|(_, object)| &object.target);
            let is_own = |target: &&TargetId| agent.isas.iter().any(|isa| isa.contains(target.processor()));
            let picked = verdict.ok().and_then(|verdict| Some(&verdict.picked.as_ref()?.target));
            Prediction {
                outcome: verdict
                    .ok()
                    .filter(|verdict| is_vouched_for(verdict, host))
                    .map_or(Outcome::Unknown, |verdict| verdict.outcome),
                error: verdict.ok().and_then(|verdict| verdict.error.clone()),
                reason: match verdict {
                    Ok(verdict) => verdict.reasons.first().map(|reason| reason.message.clone()),
                    Err(error) => Some(words::sentence(&error.to_string())),
                },
                target: picked.or_else(|| targets().find(is_own)).or_else(|| targets().next()).cloned(),
            }
        };
        let devices = host_report.devices().into_iter().enumerate();
        devices.filter_map(|(place, device)| Some((place, &host.agents[device.agent?]))).map(predict).collect()
    }

    /// The kernels of its first code object for `target`.
    pub fn kernels(&self, target: &TargetId) -> Vec<Signature> {
        self.kernels_of(self.objects().find(|(_, object)| object.target == *target).into_iter())
    }

    pub(super) fn declares(&self, kernel: &str) -> bool {
        self.kernels_of(self.objects()).iter().any(|signature| signature.name == kernel)
    }

    fn objects(&self) -> impl Iterator<Item = (Option<&Bundle>, &CodeObject)> {
        let binary = &self.inventory.binaries()[0];
        let bundled =
            binary.bundles.iter().flat_map(|bundle| bundle.code_objects().map(move |object| (Some(bundle), object)));
        bundled.chain(binary.code_objects.iter().map(|object| (None, object)))
    }

    fn kernels_of<'o>(&self, objects: impl Iterator<Item = (Option<&'o Bundle>, &'o CodeObject)>) -> Vec<Signature> {
        let binary = &self.inventory.binaries()[0];
        let locations = objects.map(|(bundle, object)| Location::of_object(binary, bundle, object));
        let kernels = Mutex::new(Vec::new());
        let receive = |_, bytes: &[u8]| {
            kernels.lock().unwrap_or_else(PoisonError::into_inner).extend(Signature::all_in(bytes));
            Ok(())
        };
        Reader::new().extract(NAME, self.source, &Extraction::at(locations, receive));
        kernels.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Without the rules of the host's own release, neither a yes nor a no is a prediction that a load could prove wrong.
fn is_vouched_for(verdict: &Verdict, host: &Host) -> bool {
    let is_by_nearest = verdict.reasons.iter().chain(&verdict.warnings).any(|note| note.code == Code::NearestRelease);
    let holds_on_any_release = verdict.releases.iter().all(|(_, outcome)| *outcome == verdict.outcome);
    !is_by_nearest && (host.rocm.is_some() || holds_on_any_release)
}
