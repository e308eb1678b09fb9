//! Changes in words.

use words::short_list;

use super::change::Change;
use super::rebuild::Rebuild;
use super::{Action, Fix, Shell};
use crate::compat::Loader;
use crate::compat::audits::{NOT_SHOWN, nothing_in_the_way};
use crate::compat::replay::Scenario;
use crate::compat::subject::Subject;
use crate::machine::Os;
use crate::machine::environment::{self, HIP_VISIBLE};
use crate::registry::overrides::assess;
use crate::registry::{Processor, Safety};
use crate::release::LATEST;

pub(super) struct FixWording<'w> {
    pub(super) subject: &'w Subject<'w>,
    /// The one before the changes.
    pub(super) scenario: &'w Scenario<'w>,
    /// The installed packages that are in need of a fix.
    pub(super) packages: Vec<String>,
}

impl FixWording<'_> {
    pub(super) fn fix(&self, changes: &[Change<'_>]) -> Fix {
        let line = |changes: &[Change<'_>]| changes.iter().map(|it| self.text(it)).collect::<Vec<_>>().join(" ");
        let safety = changes.iter().find_map(|change| match change {
            Change::Override { pretended, .. } => Some(self.safety(pretended).0),
            _ => None,
        });
        let fix = Fix {
            text: changes.chunk_by(share_a_line).map(line).collect::<Vec<_>>().join("\n"),
            message: changes
                .iter()
                .map(|change| self.message(change, changes))
                .collect::<Vec<_>>()
                .join(" ")
                .trim_end()
                .to_owned(),
            safety,
            actions: changes.iter().map(|change| change.action(self.subject)).collect(),
            packages: self.packages.clone(),
        };
        if self.scenario.os == Os::Windows { Fix { text: fix.text_for(Shell::PowerShell), ..fix } } else { fix }
    }

    /// For a CUDA build. What is not here cannot be tried, so this one fix is offered untried.
    pub(super) fn rocm_build(&self) -> Fix {
        Fix {
            text: format!("the ROCm build{}", self.of_packages()),
            message: "Install its ROCm build in place of this one, if its makers have one, and check that.".to_owned(),
            safety: None,
            actions: vec![Action::Install { rocm: self.scenario.release.name.clone(), target: None }],
            packages: self.packages.clone(),
        }
    }

    /// Those that need another build. Triton needs another version, and has a change of its own.
    fn of_packages(&self) -> String {
        let names = short_list(self.packages.iter().filter(|name| !name.split('-').any(|word| word == "triton")), 3);
        if names.is_empty() { names } else { format!(" of {names}") }
    }

    fn text(&self, change: &Change<'_>) -> String {
        let of = self.of_packages();
        match (change.action(self.subject), change) {
            (_, Change::Triton { triton, .. }) => triton.title(),
            (_, Change::Reinstall(_)) => format!("a fresh install{of}"),
            (Action::Install { target: Some(target), .. }, Change::Install(_, ways)) if ways.len() == 1 => {
                format!("a build{of} that has {target}")
            }
            (Action::Install { rocm, target }, _) => {
                let target = target.map(|target| format!(" that has {target}")).unwrap_or_default();
                format!("a build{of} for {}{target}", crate::release::title(&rocm))
            }
            (Action::SetVariable { name, value }, _) => format!("{name}={value}"),
            (Action::UnsetVariable { name }, _) => format!("unset {name}"),
            (Action::UseRelease { rocm }, _) => format!("ROCm {rocm}"),
            (Action::Rebuild { flags, mut env }, _) => {
                for assignment in env.iter_mut().filter(|_| self.scenario.os == Os::Windows) {
                    let (name, value) = assignment.split_once('=').unwrap_or_default();
                    *assignment = Shell::PowerShell.set(name, value);
                }
                [env, flags].concat().join(" ")
            }
            (Action::UseLoader { version }, Change::Runtime(loader, _)) => loader.with_version(Some(version)),
            (Action::UseLoader { version }, _) => version.to_string(),
            (Action::Command { arguments }, _) => {
                let shell = if self.scenario.os == Os::Windows { Shell::PowerShell } else { Shell::Posix };
                arguments.iter().map(|argument| shell.word(argument)).collect::<Vec<_>>().join(" ")
            }
        }
    }

    fn message(&self, change: &Change<'_>, changes: &[Change<'_>]) -> String {
        match change {
            Change::Unset(name) => format!("Unset {name}."),
            Change::Xnack(on) => format!("Turn XNACK {} for the process.", if *on { "on" } else { "off" }),
            Change::NoComgrCache => "Turn off the cache in which ROCm keeps unpacked bundles.".to_owned(),
            Change::TurnOn(_, effect) => (*effect).to_owned(),
            Change::MoveRocr(_) => "Put its own ROCr out of the way, so that it gets the one of AMD's ROCm for WSL, \
                which must be installed."
                .to_owned(),
            Change::Runtime(Loader::Libgomp, version) => {
                format!(
                    "Run it with the libgomp and the amdgcn plugin of GCC {version}, from LD_LIBRARY_PATH if need be."
                )
            }
            Change::Runtime(_, version) => format!("Install the OpenMP offload runtime of LLVM {version}."),
            Change::HideIntegrated(..) => {
                format!("Use the discrete {}, and hide the integrated {}.", self.gpus(false), self.gpus(true))
            }
            Change::ShowOnly { variable: HIP_VISIBLE, .. } => {
                format!("Hide the GPUs that the code was not built for.{}", self.lost_card())
            }
            Change::ShowOnly { .. } if !changes.iter().any(|it| matches!(it, Change::Override { .. })) => {
                format!("Hide the other GPUs, so that the program takes this one.{}", self.lost_card())
            }
            Change::ShowOnly { .. } => {
                format!("Hide the other GPUs, since the override would apply to them too.{}", self.lost_card())
            }
            Change::Override { variable, pretended } => self.override_message(variable, pretended),
            Change::Reinstall(_) => "Install it again, to bring back its missing files.".to_owned(),
            Change::Release(release, _) if release.name == LATEST => {
                "Use a ROCm built from current source. It loads with no numbered release that gfxfit knows.".to_owned()
            }
            Change::Release(release, Some(clause))
                if self.scenario.os == Os::Wsl && release.rules.wsl.has_own_build =>
            {
                format!("Install AMD's own build for WSL of another release: {clause}.")
            }
            Change::Release(_, Some(clause)) => format!("Use another release: {clause}."),
            Change::Release(release, None) => {
                format!("Move to ROCm {}, the nearest release with which this fix works.", release.name)
            }
            Change::Triton { triton, processor, .. } => {
                format!(
                    "Install {}, the newest that compiles for {processor}, if your framework takes it.",
                    triton.title()
                )
            }
            Change::Install(..) => {
                "Look for a newer version, or for one made for your GPU, and install that.".to_owned()
            }
            Change::Relink(release) => {
                format!("Install a build that was made for {}, or rebuild against that release.", release.title())
            }
            Change::Mend { message, .. } => message.clone().unwrap_or_default(),
            Change::Rebuild(rebuild) => rebuild.message(self.scenario),
        }
    }

    fn gpus(&self, are_integrated: bool) -> String {
        let scenario = self.scenario;
        let wanted = (0..scenario.host.len()).filter(|&gpu| scenario.real(gpu).apu == are_integrated);
        short_list(wanted.map(|gpu| format!("GPU {gpu}, {}", scenario.host[gpu].title())), 2)
    }

    /// For a change that leaves an integrated GPU by itself.
    fn lost_card(&self) -> String {
        let discrete = Some(self.gpus(false)).filter(|it| !it.is_empty() && self.scenario.real(self.scenario.gpu).apu);
        discrete
            .map(|gpus| format!(" That leaves this integrated GPU, and not the discrete {gpus}."))
            .unwrap_or_default()
    }

    /// One that the features call unsafe is offered only if the instructions have cleared it.
    fn safety(&self, pretended: &Processor) -> (Safety, String) {
        let real = self.scenario.real(self.scenario.gpu);
        match assess(real, pretended) {
            (Safety::Unsafe, _) => (Safety::InstructionsChecked, nothing_in_the_way(&real.name)),
            by_features => by_features,
        }
    }

    fn override_message(&self, variable: &str, pretended: &Processor) -> String {
        let (scenario, (safety, why)) = (self.scenario, self.safety(pretended));
        let effect = match safety {
            Safety::Identical | Safety::Safe => format!("That is safe, since {why}."),
            Safety::KernelDependent => {
                let checked = match self.subject.inventory.binaries() {
                    [] => "The kernels were not seen, so check the file to learn whether they fit",
                    _ => "Every kernel in this input fits, but the program's other libraries may not",
                };
                format!("A kernel that needs many registers may not launch, since {why}. {checked}.")
            }
            Safety::InstructionsChecked | Safety::Unsafe => format!("The two differ, but {why}. {NOT_SHOWN}"),
        };
        let node = environment::override_node(variable).filter(|_| scenario.host[scenario.gpu].node.is_none());
        let node =
            node.map(|node| format!(" The {node} is the GPU's “Node” in rocminfo, if the host has one CPU node."));
        format!(
            "Make the GPU act as {}. {effect} AMD does not support this workaround.{}",
            pretended.name,
            node.unwrap_or_default()
        )
    }
}

/// Variables do, and so do compiler flags.
fn share_a_line(one: &Change<'_>, next: &Change<'_>) -> bool {
    let is_flag = |change: &Change<'_>| match change {
        Change::Rebuild(rebuild) => rebuild.is_flag() && !matches!(rebuild, Rebuild::WithCompiler(..)),
        _ => false,
    };
    (one.assignment().is_some() && next.assignment().is_some()) || (is_flag(one) && is_flag(next))
}
