//! What a question is taken to mean.

use std::borrow::Cow;
use std::sync::Arc;

use words::{list, short_list};

use super::Question;
use crate::compat::Loader;
use crate::compat::gate::TargetList;
use crate::compat::loader::LoaderVersion;
use crate::inventory::Filter;
use crate::machine::environment::{Environment, OVERRIDE};
use crate::machine::paste::releases::{self, Releases};
use crate::machine::paste::{Paste, Text, variables};
use crate::machine::{self, Description, Gpu, Machine, Os, RuntimeReport, overrides};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Registry, Version};
use crate::release::{self, Release, overlay};

/// A [`Question`] whose text has been understood.
#[derive(Clone)]
pub struct ParsedQuestion {
    pub(crate) registry: Cow<'static, Registry>,
    pub(crate) releases: Cow<'static, [Release]>,
    pub(crate) machines: Vec<Machine>,
    pub(crate) release: Option<Release>,
    pub(crate) env: Environment,
    pub(crate) loader: Option<Loader>,
    pub(crate) loader_version: Option<LoaderVersion>,
    pub(crate) os: Option<Os>,
    pub(crate) error: Option<Arc<Paste>>,
    pub(crate) filter: Filter,
    pub(crate) target_list: Option<TargetList>,
    pub(crate) understood: Vec<String>,
    /// Why a GPU may not be what it reports. That stops a verdict, and is no reason to leave an error unexplained.
    pub(crate) doubt: Option<String>,
}

impl ParsedQuestion {
    /// Empty if no GPU was named, which asks about every GPU.
    pub fn machines(&self) -> &[Machine] {
        &self.machines
    }

    /// The GPUs of all its machines, in the order of their verdicts.
    pub fn gpus(&self) -> impl Iterator<Item = &Gpu> {
        self.machines.iter().flat_map(Machine::gpus)
    }

    /// The release that was given or mentioned, as verdicts name it.
    pub fn rocm(&self) -> Option<&str> {
        self.release.as_ref().map(|release| release.name.as_str())
    }

    /// How the GPUs, the release and the variables were read, for the user to confirm.
    pub fn understood(&self) -> &[String] {
        &self.understood
    }

    pub(in crate::compat) fn new(question: &Question, host: Option<&RuntimeReport>) -> Result<Self, QuestionError> {
        let (registry, releases) = overlay::catalogue(question.registry.as_deref())?;
        let error = question.error.as_deref().map(Paste::of_log).transpose()?;
        let typed_variables = question.env.iter().map(|text| Text::new(text)).collect::<Result<Vec<_>, _>>()?;

        let describe = |text: &String| Description::of_text(&Paste::new(text)?, &registry);
        let mut descriptions = match host {
            Some(host) => vec![Description::of_host(host, &registry)?],
            None => question.gpus.iter().map(describe).collect::<Result<_, _>>()?,
        };
        let log = error.as_ref().map(|log| Description::of_log(log, !descriptions.is_empty(), &registry));
        let mut log = log.transpose()?.unwrap_or_default();
        if descriptions.is_empty() && !log.named.gpus.is_empty() {
            descriptions.push(std::mem::take(&mut log));
        }

        let mut mentioned = Releases::default();
        descriptions.iter_mut().chain([&mut log]).for_each(|text| mentioned.extend(std::mem::take(&mut text.releases)));
        typed_variables.iter().for_each(|text| mentioned.named.extend(releases::in_fix(text)));

        if question.os.is_some() {
            descriptions.iter_mut().for_each(|description| description.os = None);
        }
        let mut understood = Vec::new();
        let mut machines = machine::machines(descriptions, question.together || host.is_some(), &mut understood);
        machines.iter_mut().flat_map(|it| &mut it.gpus).for_each(|gpu| gpu.learn_override_from(&log.named.gpus));

        let given_release = question.rocm.as_deref().or(host.and_then(|host| host.rocm.as_deref()));
        let release = choose_release(&releases, given_release, &mentioned, &mut understood)?;

        let (mut given, mut remarks) = (log.assignments, log.named.remarks);
        for text in &typed_variables {
            let found = variables::typed(text)?;
            given.extend(found.assignments);
            remarks.extend(found.comments);
        }
        let env = overrides::environment(&machines, &given, &registry, &mut understood)?;
        let shown = Some(list(env.shown(), "and")).filter(|shown| !shown.is_empty());
        understood.extend(shown.map(|shown| format!("With {shown}.")).into_iter().chain(remarks));
        understood.extend(remark_on_logged_gpus(&log.named.gpus, &machines, &env));

        Ok(Self {
            doubt: machines.iter().find_map(|machine| overrides::hidden_card(machine, &given, &registry)),
            filter: question.filter()?,
            target_list: TargetList::of(question, &registry)?,
            loader: question.loader,
            loader_version: question.loader_version.as_deref().map(str::parse).transpose()?,
            os: question.os,
            registry,
            releases,
            machines,
            release,
            env,
            error: error.map(Arc::new),
            understood,
        })
    }

    pub(super) fn without_doubt(self) -> Result<Self, QuestionError> {
        match self.doubt {
            Some(doubt) => Err(QuestionError::new(QuestionErrorKind::AmbiguousGpu, doubt)),
            None => Ok(self),
        }
    }
}

/// Of `14`, `14.2.0`, `gcc-14` or `LLVM 22`.
fn choose_release(
    releases: &[Release],
    given: Option<&str>,
    mentioned: &Releases,
    understood: &mut Vec<String>,
) -> Result<Option<Release>, QuestionError> {
    let agreed = mentioned.agreed();
    let chosen = given.or(agreed.as_deref()).map(|name| release::named(releases, name)).transpose()?;
    let (named, passed_over) = (short_list(&mentioned.named, 4), short_list(&mentioned.passed_over, 4));
    let is_chosen = |name: &String, chosen: &Release| {
        let major = chosen.numbers().map(|(major, _)| major.to_string());
        major.as_ref() == Some(name)
            || release::named(releases, name).is_ok_and(|other| other.numbers() == chosen.numbers())
    };
    understood.extend(match &chosen {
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
    Ok(chosen)
}

/// That a log is about another GPU than the user's is often the whole cause of its error.
fn remark_on_logged_gpus(logged: &[Gpu], machines: &[Machine], env: &Environment) -> Option<String> {
    let pretended = env.get(OVERRIDE).and_then(|value| value.parse().ok()).map(Version::name);
    let given = || machines.iter().flat_map(Machine::gpus).map(|gpu| &gpu.target.processor).chain(&pretended);
    let is_other = |gpu: &&Gpu| !given().any(|processor| *processor == gpu.target.processor);
    let others = short_list(logged.iter().filter(is_other).map(Gpu::title), 4);
    (!others.is_empty()).then(|| format!("The log names {others}, which is not among the GPUs that you give."))
}
