//! One thing that a user can change, and what it does to a scenario. `wording.rs` tells them how.

use std::rc::Rc;

use super::Action;
use super::rebuild::Rebuild;
use crate::compat::Loader;
use crate::compat::loader::LoaderVersion;
use crate::compat::replay::Scenario;
use crate::compat::subject::{Role, Subject};
use crate::file_path::FilePath;
use crate::machine::environment::{self, COMGR_CACHE, HIP_VISIBLE, XNACK};
use crate::registry::Processor;
use crate::release::{Compiler, Release};

/// In order of preference.
#[derive(Clone)]
pub(super) enum Change<'a> {
    Unset(String),
    Xnack(bool),
    NoComgrCache,
    /// Set it to 1. The sentence says what that does.
    TurnOn(&'static str, &'static str),
    /// With a variable, and the indexes of the discrete GPUs as that counts them.
    HideIntegrated(&'static str, Vec<usize>),
    /// Indexes as the variable counts them.
    ShowOnly {
        variable: &'static str,
        gpus: Vec<usize>,
    },
    Override {
        variable: String,
        pretended: &'a Processor,
    },
    /// Put the ROCr that the input brings out of the way, so that it gets the installed one.
    MoveRocr(&'a FilePath),
    /// Run it with the OpenMP runtime of this version.
    Runtime(Loader, u32),
    /// Bring back the files that it has lost.
    Reinstall(&'a Release),
    /// With a clause on all the releases that would do, where that is the only change.
    Release(&'a Release, Option<String>),
    /// Run `gfxfit mend`. Its repairs are tried by a search of their own.
    Mend {
        arguments: Vec<String>,
        message: Option<String>,
    },
    /// Use this Triton, which has the processor.
    Triton {
        release: &'a Release,
        triton: Compiler,
        processor: String,
        /// The GPU's own, which an override hides.
        real: &'a str,
    },
    /// Get a build for this release that someone else has made in these ways.
    Install(&'a Release, Vec<Change<'a>>),
    /// Build it again against this release's libraries.
    Relink(&'a Release),
    Rebuild(Rebuild),
}

/// How much trouble a change is for the user.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cost {
    Variable,
    Reinstall,
    Override,
    Release,
    Mend,
    OtherBuild,
    Rebuild,
}

impl<'a> Change<'a> {
    pub(super) fn apply(&self, scenario: &mut Scenario<'a>) {
        match self {
            Self::Unset(name) => scenario.env.set(name, None),
            Self::Release(release, _) => scenario.release = release,
            Self::MoveRocr(_) => scenario.shipped_rocr = None,
            Self::Runtime(loader, version) => {
                scenario.loader_version = Some(LoaderVersion { loader: Some(*loader), number: *version })
            }
            Self::Reinstall(_) => {
                for group_shape in scenario.group_shapes.to_mut() {
                    if let Role::Tensile(files) = &mut group_shape.role {
                        Rc::make_mut(files).restore();
                    }
                }
            }
            Self::Triton { triton, .. } => {
                for group_shape in scenario.group_shapes.to_mut() {
                    if let Role::Compiled(compiler @ Compiler::Triton(_)) = &mut group_shape.role {
                        compiler.clone_from(triton);
                    }
                }
            }
            Self::Install(_, ways) => ways.iter().for_each(|way| way.apply(scenario)),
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

    pub(super) fn cost(&self) -> Cost {
        match self {
            Self::Unset(_)
            | Self::Xnack(_)
            | Self::NoComgrCache
            | Self::TurnOn(..)
            | Self::HideIntegrated(..)
            | Self::ShowOnly { .. } => Cost::Variable,
            Self::Reinstall(_) | Self::MoveRocr(_) => Cost::Reinstall,
            Self::Override { .. } => Cost::Override,
            Self::Release(..) | Self::Runtime(..) => Cost::Release,
            Self::Mend { .. } => Cost::Mend,
            Self::Triton { .. } | Self::Install(..) | Self::Relink(_) => Cost::OtherBuild,
            Self::Rebuild(_) => Cost::Rebuild,
        }
    }

    pub(super) fn assignment(&self) -> Option<(&str, String)> {
        let listed = |gpus: &[usize]| gpus.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        Some(match self {
            Self::Xnack(on) => (XNACK, u8::from(*on).to_string()),
            Self::NoComgrCache => (COMGR_CACHE, "0".to_owned()),
            Self::TurnOn(variable, _) => (variable, "1".to_owned()),
            Self::HideIntegrated(variable, gpus) | Self::ShowOnly { variable, gpus } => (variable, listed(gpus)),
            Self::Override { variable, pretended } => (variable, pretended.version?.to_string()),
            _ => return None,
        })
    }

    /// The processor that it gets new code for.
    pub(super) fn new_target(&self) -> Option<&str> {
        match self {
            Self::Rebuild(Rebuild::ForProcessor(name)) => Some(name),
            Self::Triton { real, .. } => Some(real),
            Self::Install(_, ways) => ways.iter().find_map(Self::new_target),
            _ => None,
        }
    }

    pub(super) fn action(&self, subject: &Subject<'_>) -> Action {
        match self {
            Self::Unset(name) => Action::UnsetVariable { name: name.clone() },
            Self::Xnack(_)
            | Self::NoComgrCache
            | Self::TurnOn(..)
            | Self::HideIntegrated(..)
            | Self::ShowOnly { .. }
            | Self::Override { .. } => {
                let (name, value) = self.assignment().unwrap_or_default();
                Action::SetVariable { name: name.to_owned(), value }
            }
            Self::Release(release, _) => Action::UseRelease { rocm: release.name.clone() },
            Self::MoveRocr(path) => {
                // A package has yet to be unpacked, and nobody knows where.
                let path = path.members().last().map_or_else(|| path.to_string(), |member| format!("FOLDER/{member}"));
                Action::Command { arguments: ["mv", "--", &path, "/var/tmp"].map(str::to_owned).into() }
            }
            Self::Runtime(_, version) => Action::UseLoader { version: *version },
            Self::Mend { arguments, .. } => Action::Command { arguments: arguments.clone() },
            Self::Rebuild(rebuild) => rebuild.action(subject),
            Self::Reinstall(release)
            | Self::Triton { release, .. }
            | Self::Install(release, _)
            | Self::Relink(release) => {
                Action::Install { rocm: release.name.clone(), target: self.new_target().map(str::to_owned) }
            }
        }
    }
}

/// The same fix for someone who has no compiler. `None` if it takes none. `release` is the one before the changes.
pub(super) fn as_install<'a>(changes: &[Change<'a>], release: &'a Release) -> Option<Vec<Change<'a>>> {
    let compiles = |change: &Change<'_>| matches!(change, Change::Rebuild(rebuild) if rebuild.needs_source());
    let (ways, mut rest): (Vec<_>, Vec<_>) =
        changes.iter().cloned().partition(|change| compiles(change) || matches!(change, Change::Relink(_)));
    ways.iter().find(|way| compiles(way))?;
    let moved = rest.iter().find_map(|change| if let Change::Release(other, _) = change { Some(*other) } else { None });
    rest.push(Change::Install(moved.unwrap_or(release), ways));
    Some(rest)
}
