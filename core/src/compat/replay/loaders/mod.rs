//! The loaders, one module each: which of the platform's GPUs it keeps, and what it makes of the code that it is handed.

mod clr;
mod hip;
mod hsa;
mod libgomp;
mod offloading;
mod opencl;
mod openmp;

use super::devices::Listing;
use super::{Cause, Devices, Fact, Refusal, Replay};
use crate::compat::subject::{GroupShape, Role, Shape};
use crate::compat::{Loader, Outcome, StepKind};

/// Each shape's index, and how it fared.
pub(super) type Loads = Vec<(usize, Load)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Load {
    /// The index of the entry that was chosen.
    pub(crate) entry: Option<usize>,
    /// The places, among the agents, of the other visible GPUs that got no entry.
    pub(crate) unmatched: Vec<usize>,
    /// If there are any such, HIP's indexes of the GPUs that did.
    pub(crate) usable: Vec<usize>,
    /// The GPU that OpenMP uses unless the program chooses, if the program would end there.
    pub(crate) failing_default: Option<usize>,
    pub(crate) refusal: Option<Refusal>,
}

impl Load {
    pub(crate) fn outcome(&self) -> Outcome {
        self.refusal.as_ref().map_or(Outcome::Loads, |refusal| refusal.outcome)
    }
}

impl From<Refusal> for Load {
    fn from(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..Self::default() }
    }
}

impl From<Result<(), Refusal>> for Load {
    fn from(result: Result<(), Refusal>) -> Self {
        Self { refusal: result.err(), ..Self::default() }
    }
}

pub(super) fn refuse_all(group_shape: &GroupShape, refusal: &Refusal) -> Loads {
    (0..group_shape.shapes.len()).map(|shape| (shape, refusal.clone().into())).collect()
}

impl Replay<'_> {
    /// Those of the listed GPUs that the loader keeps. The error is what the user sees if ours is not among them.
    pub(super) fn devices_of(&self, loader: Loader, listing: &Result<Listing, Cause>) -> Result<Devices, Refusal> {
        let listing = listing.as_ref().map_err(Cause::clone);
        let all = |listing: &Listing| self.devices(listing, &listing.gpus);
        match loader {
            Loader::Hip | Loader::HipModule => {
                listing.and_then(|listing| self.hip_devices(listing)).map_err(|cause| self.hip_lacks_device(cause))
            }
            Loader::OpenCl => listing
                .and_then(|listing| self.opencl_devices(listing))
                .map_err(|cause| self.opencl_lacks_device(cause)),
            Loader::Hsa | Loader::OpenMp | Loader::Libgomp => listing.map(all).map_err(hsa::lacks_device),
        }
    }

    /// The shapes of a group that count for this GPU, and how each fares.
    pub(super) fn through(
        &self,
        loader: Loader,
        group_shape: &GroupShape,
        devices: &Result<Devices, Refusal>,
    ) -> Loads {
        let by_role = |load: &dyn Fn(&Shape, &Devices) -> Load| match devices {
            Ok(devices) => {
                let loads = group_shape.shapes.iter().map(|shape| self.doubting_variables(load(shape, devices)));
                self.by_role(group_shape, loads.enumerate().collect(), devices)
            }
            Err(refusal) => refuse_all(group_shape, refusal),
        };
        let one_image = |(shape, load)| vec![(shape, self.doubting_variables(load))];
        match loader {
            Loader::Hip | Loader::HipModule => by_role(&|shape, devices| self.through_hip(shape, loader, devices)),
            Loader::Hsa => by_role(&|shape, devices| self.through_hsa(shape, devices).into()),
            Loader::OpenCl => by_role(&|shape, devices| self.through_opencl(shape, devices).into()),
            Loader::OpenMp => one_image(self.through_openmp(group_shape, devices)),
            Loader::Libgomp => one_image(self.through_libgomp(group_shape, devices)),
        }
    }

    /// Of all of a group's loads, those that the program would make.
    fn by_role(&self, group_shape: &GroupShape, loads: Loads, devices: &Devices) -> Loads {
        let agent = &devices.agents[devices.ours];
        match &group_shape.role {
            Role::Required => loads,
            Role::Runtime => vec![(0, Load::default())],
            Role::Tensile(files) => self.through_catalogues(group_shape, files, loads, agent),
            Role::Compiled(compiler) => self.cached_or_compiled(group_shape, compiler, loads, agent),
            Role::PerGpu { is_optional: true } => self.optional_alternatives(group_shape, loads, agent),
            Role::Alternatives | Role::PerGpu { is_optional: false } | Role::LinkerInputs => {
                self.own_alternatives(group_shape, loads, agent)
            }
        }
    }

    fn doubting_variables(&self, mut load: Load) -> Load {
        if load.refusal.is_none() {
            let harmful =
                self.env.not_replayed().find(|&name| !self.world.assume(Fact::VariableIsHarmless(name.to_owned())));
            load.refusal = harmful
                .map(|name| Cause::VariableNotReplayed { variable: name.to_owned() }.fails(StepKind::Entry, None));
        }
        load
    }
}

/// For a shape that holds nothing to hand over.
fn no_code() -> Refusal {
    Cause::NoCode { offered: Vec::new() }.fails(StepKind::Entry, None)
}
