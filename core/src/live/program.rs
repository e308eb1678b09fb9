//! What keeps a program from running though its GPU code loads. Only `check` can tell, since no host code is ever loaded.

use serde::{Deserialize, Serialize};
use words::file_name;

use super::Host;
use crate::compat::{Note, Outcome, Verdict};
use crate::inventory::Inventory;

/// Doubts about the loader, which a real load settles.
const SETTLED_BY_LOADING: [&str; 3] = ["nearest-release", "compiled-at-load", "compressed-v1"];
/// Reasons that are certain to stop a program, and that no load of GPU code can bear out or disprove.
const STOP_THE_PROGRAM: [&str; 7] = [
    "needs-other-hip",
    "no-build-for-release",
    "no-kernel-files",
    "kpack-not-read",
    "archive-lacks-code",
    "missing-library",
    "host-binary-refused",
];
/// The same for doubts.
const PUT_IT_IN_DOUBT: [&str; 10] = [
    "override-unsafe",
    "override-kernel-dependent",
    "foreign-code",
    "workgroup-too-large",
    "late-library",
    "few-code-objects",
    "loader-not-replayed",
    "windows-binary",
    "libraries-not-checked",
    "executable-stack",
];
const HIP: &str = "libamdhip64.so.";

/// One of `check`'s reasons, which stands whatever loads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Obstacle {
    /// As among a verdict's reasons.
    pub code: String,
    /// For people. The wording may change.
    pub message: String,
    /// What it leaves of a yes.
    pub outcome: Outcome,
}

/// `loader_accepts` says that the host's loader is predicted to take all that it is sent for the verdict's GPU.
pub(super) fn obstacles(verdict: &Verdict, loader_accepts: bool, ships_runtime: bool) -> Vec<Obstacle> {
    let obstacle = |Note { code, message }: &Note| {
        let outcome = match code.as_str() {
            // It is among the verification's problems.
            "unread" => return None,
            // The load is by the host's runtime, and says nothing of one that the input brings.
            code if SETTLED_BY_LOADING.contains(&code) && !ships_runtime => return None,
            code if PUT_IT_IN_DOUBT.contains(&code) => Outcome::Depends,
            // Then no reason is about what is sent, so even one that is not listed here stands.
            _ if loader_accepts => verdict.outcome,
            code if STOP_THE_PROGRAM.contains(&code) => verdict.outcome,
            _ => return None,
        };
        Some(Obstacle { code: code.clone(), message: message.clone(), outcome })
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
    Some(Obstacle { code: "needs-other-hip".to_owned(), message, outcome: Outcome::Depends })
}
