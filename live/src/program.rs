//! What keeps a program from running though its GPU code loads. Only `check` can tell, since no host code is ever loaded.

use serde::{Deserialize, Serialize};
use words::file_name;

use gfxfit_core::{Bearing, Code, Inventory, Note, Outcome, Verdict};

use super::Host;

const HIP: &str = "libamdhip64.so.";

/// One of `check`'s reasons, which stands whatever loads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Obstacle {
    /// As among a verdict's reasons. A stored run may have one that gfxfit no longer gives.
    pub code: String,
    /// For people. The wording may change.
    pub message: String,
    /// What it leaves of a yes.
    pub outcome: Outcome,
}

/// `loader_accepts` says that the host's loader is predicted to take all that it is sent for the verdict's GPU.
pub(super) fn obstacles(verdict: &Verdict, loader_accepts: bool, ships_runtime: bool) -> Vec<Obstacle> {
    let obstacle = |Note { code, message, .. }: &Note| {
        let outcome = match code.bearing() {
            // It is among the verification's problems.
            _ if *code == Code::Unread => return None,
            // The load is by the host's runtime, and says nothing of one that the input brings.
            Bearing::LoadDoubt if !ships_runtime => return None,
            Bearing::ProgramDoubt => Outcome::Depends,
            Bearing::Program => verdict.outcome,
            // Then no reason is about what is sent, so each of them stands.
            Bearing::Load | Bearing::LoadDoubt | Bearing::Remark if loader_accepts => verdict.outcome,
            Bearing::Load | Bearing::LoadDoubt | Bearing::Remark => return None,
        };
        Some(Obstacle { code: code.to_string(), message: message.clone(), outcome })
    };
    verdict.reasons.iter().filter(|_| verdict.outcome != Outcome::Loads).filter_map(obstacle).collect()
}

/// Where a host does not tell its release, `check` takes one that suits the input. The name of its HIP may say otherwise.
pub(super) fn other_hip(inventory: &Inventory, host: &Host) -> Option<Obstacle> {
    let installed = file_name(host.hip_library.as_deref().filter(|_| host.rocm.is_none())?);
    let is_installed = |name: &str| format!("{installed}.").starts_with(&format!("{name}."));
    let mut needs = inventory.linkages().flat_map(|(_, linkage)| linkage.needs);
    let needed = needs.find(|name| name.starts_with(HIP) && !is_installed(name))?;
    let message =
        format!("It links {needed}, and the host has {installed}, of unknown release. Give that with --rocm.");
    Some(Obstacle { code: Code::NeedsOtherHip.to_string(), message, outcome: Outcome::Depends })
}
