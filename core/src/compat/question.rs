//! The question as the user puts it, and what it is taken to mean.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use words::{list, sentence, short_list};

use super::environment::{Environment, OVERRIDE};
use super::host_variables::{self, DescribedHost};
use super::overlay;
use super::release::{self, Release};
use crate::paste::releases::{self, Releases};
use crate::paste::{Form, Gpu, Named, Paste, Text, variables};
use crate::registry::{Registry, Version};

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
    /// By default, the loader that `error` names, or else the one that each piece of code normally goes through.
    pub loader: Option<Loader>,
    /// Environment variables, as `NAME=VALUE` or as a shell, a unit file or a Dockerfile sets and unsets them.
    pub env: Vec<String>,
    /// The text of a registry file, whose rows are laid over the built-in ones.
    pub registry: Option<String>,
    /// An error or a log, to learn whether the input explains it. It supplies the GPUs if none are given.
    pub error: Option<String>,
    /// A list of targets that every bundle must hold, and no others.
    pub expect_targets: Option<String>,
    /// A list of targets that every bundle must hold, with or without others.
    pub require_targets: Option<String>,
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
        match Self::with_doubt(question)? {
            (_, Some(doubt)) => Err(QuestionError(doubt)),
            (setting, None) => Ok(setting),
        }
    }

    /// Also says why a GPU may not be what it reports, which is no reason to leave an error unexplained.
    pub(super) fn with_doubt(question: &Question) -> Result<(Self, Option<String>), QuestionError> {
        let (registry, releases) = overlay::catalogue(question.registry.as_deref())?;
        let (hosts, env, understood) = Default::default();
        let mut setting =
            Self { registry, releases, hosts, release: None, env, loader: question.loader, error: None, understood };
        let error = question.error.as_deref().map(Paste::new).transpose()?;
        let pastes = question.gpus.iter().map(|text| Paste::new(text)).collect::<Result<Vec<_>, _>>()?;
        let typed = question.env.iter().map(|text| Text::new(text)).collect::<Result<Vec<_>, _>>()?;

        let mut named = Vec::new();
        for paste in &pastes {
            named.push((paste, paste.gpus(&setting.registry)?));
        }
        // Beside GPUs that are given, a log only adds to what is known of them.
        let (mut logged, mut given, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(log) = &error {
            match log.devices(&setting.registry) {
                Ok(Some(devices)) if named.is_empty() => named.push((log, devices)),
                Err(error) if named.is_empty() => return Err(error),
                devices => {
                    logged = devices.ok().flatten().unwrap_or_default().gpus;
                    given = host_variables::shown_in(log, None, &mut remarks);
                }
            }
        }
        let mut hosts = setting.arrange_hosts(named, question.together);
        hosts.iter_mut().flat_map(|host| &mut host.gpus).for_each(|gpu| gpu.learn_override_from(&logged));

        let mut mentioned = Releases::default();
        pastes.iter().chain(&error).for_each(|paste| mentioned.extend(paste.releases()));
        typed.iter().for_each(|text| mentioned.named.extend(releases::in_fix(text)));
        setting.choose_release(question.rocm.as_deref(), &mentioned)?;

        for text in &typed {
            let found = variables::typed(text)?;
            given.extend(found.assignments);
            remarks.extend(found.comments);
        }
        setting.env = host_variables::environment(&hosts, &given, &setting.registry, &mut setting.understood)?;
        let shown = Some(list(setting.env.shown(), "and")).filter(|shown| !shown.is_empty());
        setting.understood.extend(shown.map(|shown| format!("With {shown}.")).into_iter().chain(remarks));

        let doubt = hosts.iter().find_map(|host| host_variables::hidden_card(host, &given, &setting.registry));
        setting.hosts = hosts.into_iter().map(|host| host.gpus).collect();
        setting.remark_on_logged_gpus(&logged);
        Ok((Self { error, ..setting }, doubt))
    }

    fn arrange_hosts(&mut self, named: Vec<(&Paste, Named)>, together: bool) -> Vec<DescribedHost> {
        let (mut hosts, mut shared) = (Vec::new(), DescribedHost::default());
        for (paste, Named { gpus, form, mut remarks }) in named {
            let assignments = host_variables::shown_in(paste, Some(form), &mut remarks);
            match form {
                Form::Names | Form::Host(_) if together => {
                    shared.gpus.extend(gpus);
                    shared.assignments.extend(assignments);
                }
                Form::Host(source) => {
                    self.understood.push(format!("From {source}: {}.", describe_host(&gpus)));
                    hosts.push(DescribedHost { gpus, assignments });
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
                    let alone = |gpu| DescribedHost { gpus: vec![gpu], assignments: assignments.clone() };
                    hosts.extend(gpus.into_iter().map(alone));
                }
            }
            self.understood.extend(remarks);
        }
        if !shared.gpus.is_empty() {
            self.understood.insert(0, sentence(&describe_host(&shared.gpus)));
            hosts.insert(0, shared);
        }
        hosts
    }

    fn choose_release(&mut self, given: Option<&str>, mentioned: &Releases) -> Result<(), QuestionError> {
        let agreed = mentioned.agreed();
        self.release = given.or(agreed.as_deref()).map(|name| release::named(&self.releases, name)).transpose()?;
        let (named, passed_over) = (short_list(&mentioned.named, 4), short_list(&mentioned.passed_over, 4));
        let is_chosen = |name: &String, chosen: &Release| {
            let major = chosen.numbers().map(|(major, _)| major.to_string());
            major.as_ref() == Some(name)
                || release::named(&self.releases, name).is_ok_and(|other| other.numbers() == chosen.numbers())
        };
        self.understood.extend(match &self.release {
            Some(chosen) if given.is_none() => {
                Some(format!("The text mentions {}, so that is the release.", chosen.title()))
            }
            Some(chosen) if agreed.is_some_and(|name| !is_chosen(&name, chosen)) => {
                Some(format!("The text mentions ROCm {named}, but the release that you give comes first."))
            }
            None if !named.is_empty() => Some(format!("The text mentions ROCm {named}, so none is taken from it.")),
            None if !passed_over.is_empty() => Some(format!(
                "ROCm {passed_over} is only in a prompt, a comment or a folder's name, so it is not taken as the release."
            )),
            _ => None,
        });
        Ok(())
    }

    /// That a log is about another GPU than the user's is often the whole cause of its error.
    fn remark_on_logged_gpus(&mut self, logged: &[Gpu]) {
        let pretended = self.env.get(OVERRIDE).and_then(|value| value.parse().ok()).map(Version::name);
        let given = || self.hosts.iter().flatten().map(|gpu| &gpu.target.processor).chain(&pretended);
        let is_other = |gpu: &&Gpu| !given().any(|processor| *processor == gpu.target.processor);
        let others = short_list(logged.iter().filter(is_other).map(Gpu::title), 4);
        if !others.is_empty() {
            self.understood.push(format!("The log names {others}, which is not among the GPUs that you give."));
        }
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
