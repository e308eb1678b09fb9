//! One thing that a user can change, what it does to a scenario, and how to tell them.

use super::rebuild::Rebuild;
use super::{Action, Fix};
use crate::compat::replay::Scenario;
use crate::compat::subject::Subject;
use crate::machine::environment::{self, HIP_VISIBLE, XNACK};
use crate::registry::Processor;
use crate::registry::Safety;
use crate::registry::overrides::assess;
use crate::release::{self, LATEST, Release};

/// In order of preference.
#[derive(Clone)]
pub(super) enum Change<'a> {
    Unset(String),
    Xnack(bool),
    /// Indexes as the variable counts them.
    ShowOnly {
        variable: &'static str,
        gpus: Vec<usize>,
    },
    Override {
        variable: String,
        pretended: &'a Processor,
    },
    /// With all the releases that would do, where that is the only change.
    Release(&'a Release, Option<String>),
    Rebuild(Rebuild),
    /// Build it again against this release's libraries.
    Relink(&'a Release),
}

impl<'a> Change<'a> {
    pub(super) fn apply(&self, scenario: &mut Scenario<'a>) {
        match self {
            Self::Unset(name) => scenario.env.set(name, None),
            Self::Release(release, _) => scenario.release = release,
            Self::Rebuild(rebuild) => {
                rebuild.apply(scenario);
                scenario.is_rebuilt |= matches!(rebuild, Rebuild::ForProcessor(_));
            }
            Self::Relink(_) => {
                scenario.group_shapes.to_mut().iter_mut().for_each(|group_shape| group_shape.hip_soname = None);
                scenario.is_relinked = true;
            }
            _ => self.assignment().into_iter().for_each(|(name, value)| scenario.env.set(name, Some(&value))),
        }
    }

    /// The same change for the scenario's GPU. `None` for HIP's list of GPUs, which has to be worked out again.
    pub(super) fn aimed_at(&self, scenario: &Scenario<'_>) -> Option<Self> {
        Some(match self {
            Self::ShowOnly { variable: HIP_VISIBLE, .. } => return None,
            Self::ShowOnly { variable, .. } => Self::ShowOnly { variable, gpus: vec![scenario.gpu] },
            Self::Override { variable, pretended } if environment::override_node(variable).is_some() => {
                Self::Override { variable: environment::override_for_node(scenario.node(scenario.gpu)), pretended }
            }
            _ => self.clone(),
        })
    }

    /// Lower is less trouble for the user.
    pub(super) fn cost(&self) -> u8 {
        match self {
            Self::Unset(_) | Self::Xnack(_) | Self::ShowOnly { .. } => 0,
            Self::Override { .. } => 1,
            Self::Release(..) => 2,
            Self::Rebuild(_) | Self::Relink(_) => 3,
        }
    }

    pub(super) fn assignment(&self) -> Option<(&str, String)> {
        Some(match self {
            Self::Xnack(on) => (XNACK, u8::from(*on).to_string()),
            Self::ShowOnly { variable, gpus } => {
                (variable, gpus.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
            }
            Self::Override { variable, pretended } => (variable, pretended.version?.to_string()),
            _ => return None,
        })
    }

    pub(super) fn action(&self, subject: &Subject<'_>) -> Action {
        match self {
            Self::Unset(name) => Action::UnsetVariable { name: name.clone() },
            Self::Xnack(_) | Self::ShowOnly { .. } | Self::Override { .. } => {
                let (name, value) = self.assignment().unwrap_or_default();
                Action::SetVariable { name: name.to_owned(), value }
            }
            Self::Release(release, _) => Action::UseRelease { rocm: release.name.clone() },
            Self::Rebuild(rebuild) => rebuild.action(subject),
            Self::Relink(release) => Action::Install { rocm: release.name.clone() },
        }
    }

    fn text(&self, subject: &Subject<'_>) -> String {
        match self.action(subject) {
            Action::SetVariable { name, value } => format!("{name}={value}"),
            Action::UnsetVariable { name } => format!("unset {name}"),
            Action::UseRelease { rocm } => format!("ROCm {rocm}"),
            Action::Install { rocm } => format!("a build for {}", release::title(&rocm)),
            Action::Rebuild { flags, env } => [env, flags].concat().join(" "),
            Action::Command { arguments } => {
                let quoted = |argument: &String| shlex::try_quote(argument).map_or("FILE".to_owned(), String::from);
                arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
            }
        }
    }

    fn message(&self, subject: &Subject<'_>, scenario: &Scenario<'_>) -> String {
        match self {
            Self::Unset(name) => format!("Unset {name}."),
            Self::Xnack(on) => format!("Turn XNACK {} for the process.", if *on { "on" } else { "off" }),
            Self::ShowOnly { variable: HIP_VISIBLE, .. } => "Hide the GPUs that the code was not built for.".to_owned(),
            Self::ShowOnly { .. } => "Hide the other GPUs, since the override would apply to them too.".to_owned(),
            Self::Override { variable, pretended } => {
                let (safety, why) = assess(scenario.real(scenario.gpu), pretended);
                let label = safety.name();
                let checked = match safety {
                    Safety::KernelDependent if subject.inventory.binaries().is_empty() => {
                        ". The kernels were not seen, so check the file to learn whether they fit"
                    }
                    Safety::KernelDependent => {
                        ". Every kernel in this input fits, but the program's other libraries may not"
                    }
                    _ => "",
                };
                let node = environment::override_node(variable).filter(|_| scenario.host[scenario.gpu].node.is_none());
                let node = node
                    .map(|node| format!(" The {node} is the GPU's “Node” in rocminfo, if the host has one CPU node."));
                format!(
                    "Have the GPU pass for {} ({label}): {why}{checked}. \
                     This is a workaround that AMD does not support.{}",
                    pretended.name,
                    node.unwrap_or_default()
                )
            }
            Self::Release(release, _) if release.name == LATEST => {
                "Use a runtime built from current source: no numbered release that gfxfit knows will do.".to_owned()
            }
            Self::Release(_, Some(spans)) => format!("Use another release: it loads on {spans}."),
            Self::Release(release, None) => {
                format!("Move to ROCm {}, the nearest release with which the rest works.", release.name)
            }
            Self::Rebuild(rebuild) => rebuild.message(scenario),
            Self::Relink(release) => {
                format!("Install a build that was made for {}, or rebuild against that release.", release.title())
            }
        }
    }

    /// Variables share a line, and so do compiler flags.
    fn shares_line_with(&self, next: &Self) -> bool {
        let is_flag = |change: &Self| matches!(change, Self::Rebuild(rebuild) if rebuild.is_flag());
        (self.assignment().is_some() && next.assignment().is_some()) || (is_flag(self) && is_flag(next))
    }
}

/// `scenario` is the one before the changes.
pub(super) fn describe(changes: &[Change<'_>], subject: &Subject<'_>, scenario: &Scenario<'_>) -> Fix {
    let lines = changes
        .chunk_by(Change::shares_line_with)
        .map(|line| line.iter().map(|change| change.text(subject)).collect::<Vec<_>>().join(" "));
    let safety = changes.iter().find_map(|change| match change {
        Change::Override { pretended, .. } => Some(assess(scenario.real(scenario.gpu), pretended).0),
        _ => None,
    });
    let message = changes.iter().map(|change| change.message(subject, scenario)).collect::<Vec<_>>().join(" ");
    Fix {
        text: lines.collect::<Vec<_>>().join("\n"),
        message,
        safety,
        actions: changes.iter().map(|change| change.action(subject)).collect(),
    }
}
