//! Windows, where gfxfit sees the cards and the files, and neither the driver nor HIP.

use gfxfit_core::Fix;

use super::FindingCode::{NoGpu, PartlyExamined, StaleVariable, UnknownGpu};
use super::Severity::{Error, Note, Warning};
use super::{ExaminedGpu, Finding, OVERRIDE, System};

pub(super) fn findings(system: &System, gpus: &[ExaminedGpu]) -> Vec<Finding> {
    let unseen = Finding::new(
        Warning,
        PartlyExamined,
        "On Windows, gfxfit judges your programs for your AMD cards by rules that were read in HIP's source. It cannot \
         see which driver or HIP SDK is installed, so it takes the newest that a program can use.",
        Fix::command(
            &["gfxfit", "explain", "LOG"],
            "If a program fails, save what it prints in a file, and give that in place of LOG.",
        ),
    );
    let ignored_override = system.variables.contains_key(OVERRIDE).then(|| {
        let fix =
            Fix::advice("a build for this GPU", "On Windows only such a build helps. You can remove the variable.");
        Finding::new(Note, StaleVariable, format!("{OVERRIDE} is set, and does nothing on Windows."), fix)
    });
    lacking_gpu(system, gpus).into_iter().chain([unseen]).chain(ignored_override).collect()
}

fn lacking_gpu(system: &System, gpus: &[ExaminedGpu]) -> Option<Finding> {
    if system.cards.is_empty() {
        let fix = Fix::command(&["devmgmt.msc"], "Look for it under Display adapters, and install AMD's driver.");
        return Some(Finding::new(Error, NoGpu, "Windows lists no AMD graphics card.", fix));
    }
    let fix = Fix::command(&["gfxfit", "check", "FOLDER", "--gpu", "NAME"], "Name the card yourself.");
    let message = "gfxfit does not know the PCI ID of one of your AMD cards, so it judges nothing for that card.";
    (gpus.len() < system.cards.len()).then(|| Finding::new(Warning, UnknownGpu, message, fix))
}
