//! The question as the user puts it, and what it is taken to mean.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::environment::Environment;
use super::overlay;
use super::release::{self, Release};
use crate::compact::OrderBy;
use crate::paste::{Form, Gpu, Named, Paste};
use crate::registry::Registry;
use crate::words::{list, short_list};

/// Which GPUs to judge, and on what. Every field is text as people give it, and the default asks about every GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Question {
    /// Processors, target IDs, ISA names or products, separated by commas or semicolons; or a tool's output.
    pub gpus: Vec<String>,
    /// The GPUs are the devices of one host, in order. Otherwise each is judged alone, unless a tool listed them.
    pub together: bool,
    /// A release such as `6.3`, `6.4.3-debian` or `latest`. By default, the newest that the input can link with.
    pub rocm: Option<String>,
    /// By default, the loader that each piece of code normally goes through.
    pub loader: Option<Loader>,
    /// Environment variables, as `NAME=VALUE`.
    pub env: Vec<String>,
    /// The text of a registry file, whose rows are laid over the built-in ones.
    pub registry: Option<String>,
    /// An error or a log, to learn whether the input explains it. It supplies the GPUs if none are given.
    pub error: Option<String>,
    /// A list of targets that every bundle must hold, and no others.
    pub expect_targets: Option<String>,
    /// Globs for the files to judge. One matches if it matches a file's name, a folder above it, or any run of those.
    pub include: Vec<String>,
    /// Globs for files to leave out.
    pub exclude: Vec<String>,
}

impl Question {
    /// Asks about the GPUs that `text` names.
    pub fn about(text: impl Into<String>) -> Self {
        Self { gpus: vec![text.into()], ..Self::default() }
    }
}

/// Why a question cannot be put. The message asks what was meant, or suggests it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct QuestionError(pub(crate) String);

/// The three ways in which GPU code reaches a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loader {
    /// A fat binary linked into a program, which registers it with HIP.
    Hip,
    /// `hipModuleLoadData`.
    HipModule,
    /// ROCr's own loader, which takes no bundles.
    Hsa,
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hip => "hip",
            Self::HipModule => "hip-module",
            Self::Hsa => "hsa",
        })
    }
}

impl FromStr for Loader {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        let named = [Self::Hip, Self::HipModule, Self::Hsa]
            .into_iter()
            .find(|loader| text.eq_ignore_ascii_case(&loader.to_string()));
        named.ok_or_else(|| QuestionError("the loader is one of hip, hip-module and hsa".to_owned()))
    }
}

/// A question with its text understood.
pub(crate) struct Setting {
    pub(crate) registry: Cow<'static, Registry>,
    pub(crate) releases: Cow<'static, [Release]>,
    /// Empty if no GPU was named.
    pub(crate) hosts: Vec<Vec<Gpu>>,
    pub(crate) release: Option<Release>,
    pub(crate) env: Environment,
    pub(crate) loader: Option<Loader>,
    pub(crate) error: Option<Paste>,
    pub(crate) understood: Vec<String>,
}

impl Setting {
    pub(crate) fn of(question: &Question) -> Result<Self, QuestionError> {
        let (registry, releases) = overlay::catalogue(question.registry.as_deref())?;
        let error = question.error.as_deref().map(Paste::new).transpose()?;
        let (hosts, env, understood) = Default::default();
        let mut setting =
            Self { registry, releases, hosts, release: None, env, loader: question.loader, error: None, understood };

        let pastes = question.gpus.iter().map(|text| Paste::new(text)).collect::<Result<Vec<_>, _>>()?;
        let mut named = pastes.iter().map(|paste| paste.gpus(&setting.registry)).collect::<Result<Vec<_>, _>>()?;
        if let (Some(log), true) = (&error, named.is_empty()) {
            named.extend(log.devices(&setting.registry)?);
        }
        setting.arrange_hosts(named, question.together);

        let pastes = || pastes.iter().chain(&error);
        setting.choose_release(question.rocm.as_deref(), pastes().flat_map(Paste::releases).collect())?;
        for assignments in pastes().flat_map(Paste::assignments).chain(question.env.iter().cloned()) {
            setting.env.add(&assignments)?;
        }
        let assignments: Vec<String> =
            setting.env.assignments().map(|(name, value)| format!("{name}={value}")).collect();
        if !assignments.is_empty() {
            setting.understood.push(format!("With {}.", list(assignments, "and")));
        }
        Ok(Self { error, ..setting })
    }

    fn arrange_hosts(&mut self, named: Vec<Named>, together: bool) {
        let mut shared = Vec::new();
        for Named { gpus, form, remarks } in named {
            match form {
                Form::Names | Form::Host(_) if together => shared.extend(gpus),
                Form::Host(source) => {
                    self.understood.push(format!("From {source}: {}.", describe_host(&gpus)));
                    self.hosts.push(gpus);
                }
                Form::Names | Form::TargetList => {
                    let titles = short_list(gpus.iter().map(Gpu::title), 8);
                    self.understood.push(match (form, gpus.len()) {
                        (Form::TargetList, _) => {
                            format!("A list of targets, not a machine, so each is judged alone: {titles}.")
                        }
                        (_, 1) => format!("{titles}."),
                        _ => format!("Each judged alone: {titles}."),
                    });
                    self.hosts.extend(gpus.into_iter().map(|gpu| vec![gpu]));
                }
            }
            self.understood.extend(remarks);
        }
        if !shared.is_empty() {
            self.understood.insert(0, crate::words::sentence(&describe_host(&shared)));
            self.hosts.insert(0, shared);
        }
    }

    fn choose_release(&mut self, given: Option<&str>, mut pasted: Vec<String>) -> Result<(), QuestionError> {
        pasted.order_by(Clone::clone);
        pasted.dedup();
        match (given, &pasted[..]) {
            (Some(given), _) => self.release = Some(release::named(&self.releases, given)?),
            (None, []) => {}
            (None, [pasted]) => {
                let release = self.release.insert(release::named(&self.releases, pasted)?);
                self.understood.push(format!("The text mentions {}, so that is the release.", release.title()));
            }
            (None, several) => self
                .understood
                .push(format!("The text mentions ROCm {}, so none is taken from it.", short_list(several, 4))),
        }
        Ok(())
    }
}

fn describe_host(gpus: &[Gpu]) -> String {
    if let [only] = gpus {
        return only.title();
    }
    let runs = gpus.chunk_by(|one, other| one.title() == other.title());
    let runs =
        runs.map(|run| if run.len() == 1 { run[0].title() } else { format!("{} × {}", run.len(), run[0].title()) });
    format!("one host with {}", runs.collect::<Vec<_>>().join(", then "))
}
