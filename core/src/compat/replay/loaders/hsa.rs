//! ROCr's own loader, which takes one code object and no bundle.

use super::no_code;
use crate::compat::replay::gates::INVALID_CODE_OBJECT;
use crate::compat::replay::{Cause, Devices, Refusal, Replay};
use crate::compat::subject::Shape;
use crate::compat::{Loader, StepKind};

const FAILED_START: &str = "HSA_STATUS_ERROR_OUT_OF_RESOURCES";

pub(super) fn lacks_device(cause: Cause) -> Refusal {
    let is_for_override = matches!(cause, Cause::MalformedOverride { .. } | Cause::OverrideChangesMajor { .. });
    cause.fails(StepKind::Device, is_for_override.then_some(FAILED_START))
}

impl Replay<'_> {
    pub(super) fn through_hsa(&self, shape: &Shape, devices: &Devices) -> Result<(), Refusal> {
        match shape {
            Shape::Bare(content) => self.pass_gates(content, &devices.agents[devices.ours], Loader::Hsa),
            Shape::Input(_) | Shape::Elsewhere => Err(no_code()),
            Shape::Bundle(_) | Shape::Kpack(_) => {
                Err(Cause::BundleNotTaken.fails(StepKind::Entry, Some(INVALID_CODE_OBJECT)))
            }
        }
    }
}
