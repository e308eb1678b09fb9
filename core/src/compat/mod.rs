//! Whether code loads: the question, the replay of the loader, and the verdict.

mod environment;
mod explain;
mod fixes;
mod kernels;
mod markdown;
mod outcome;
pub(crate) mod overlay;
mod question;
mod release;
mod replay;
mod report;
mod subject;
mod verdict;

use std::borrow::Cow;
use std::collections::BTreeSet;

pub use explain::{Explanation, explain};
pub use outcome::Outcome;
pub use question::{Loader, Question, QuestionError};
pub use release::{Table, releases};
pub use report::{BinaryOutcome, ErrorMatch, Fix, Note, Picked, Report, Safety, Step, StepKind, Verdict};

use self::question::Setting;
use self::replay::Scenario;
use self::subject::Subject;
use crate::inventory::Inventory;
use crate::paste::Gpu;
use crate::registry::{Registry, TargetId};
use crate::words::{count, list};

/// The oldest GPU that a survey covers.
const OLDEST_SURVEYED: &str = "gfx803";

/// Judges whether the code in `inventory` loads on the GPUs that `question` names.
///
/// # Errors
///
/// If the question cannot be put: an unknown or ambiguous GPU, say, or a malformed release.
pub fn check(inventory: &Inventory, question: &Question) -> Result<Report, QuestionError> {
    Ok(answer(&Subject::of(inventory), Setting::of(question)?))
}

fn answer(subject: &Subject<'_>, mut setting: Setting) -> Report {
    let survey = setting.hosts.is_empty();
    if survey {
        setting.hosts = surveyed_gpus(subject, &setting.registry);
    }
    let release =
        setting.release.clone().unwrap_or_else(|| release::for_soname(&setting.releases, subject.hip_soname()));
    let scenario = |host, gpu| Scenario {
        registry: &setting.registry,
        release: &release,
        host: Cow::Borrowed(host),
        gpu,
        env: setting.env.clone(),
        loader: setting.loader,
        patterns: Cow::Borrowed(&subject.patterns),
        input_is_incomplete: !subject.inventory.problems().is_empty(),
    };
    let hosts = setting.hosts.iter().map(Vec::as_slice);
    let scenarios: Vec<Scenario<'_>> =
        hosts.flat_map(|host| (0..host.len()).map(move |gpu| scenario(host, gpu))).collect();
    let verdict = |scenario| verdict::verdict(subject, &setting.releases, scenario, setting.release.is_some());
    let verdicts: Vec<Verdict> = scenarios.iter().map(verdict).collect();

    let error_match = setting
        .error
        .as_ref()
        .map(|log| explain::against_input(log, subject, &setting, if survey { &[] } else { &scenarios }));
    let message = headline(subject, &verdicts, &release.title());
    Report {
        message,
        understood: setting.understood.clone(),
        survey,
        verdicts,
        error_match,
        problems: subject.inventory.problems().to_vec(),
    }
}

fn surveyed_gpus(subject: &Subject<'_>, registry: &Registry) -> Vec<Vec<Gpu>> {
    let shapes = subject.patterns.iter().flat_map(|pattern| &pattern.shapes);
    let in_input: BTreeSet<String> =
        shapes.flat_map(|shape| shape.targets(registry)).map(|target| target.processor).collect();
    let current = registry.processors().iter().skip_while(|processor| processor.name != OLDEST_SURVEYED);
    let surveyed = current.filter(|processor| {
        !processor.is_generic() && (!processor.products.is_empty() || in_input.contains(&processor.name))
    });
    surveyed.map(|processor| vec![TargetId::plain(&processor.name).into()]).collect()
}

fn headline(subject: &Subject<'_>, verdicts: &[Verdict], rocm: &str) -> String {
    let number = |outcome| verdicts.iter().filter(|verdict| verdict.outcome == outcome).count();
    if subject.patterns.is_empty() {
        return subject.inventory.summary().message;
    }
    if verdicts.iter().all(|verdict| verdict.message == verdicts[0].message) {
        return verdicts[0].message.clone();
    }
    let outcomes = [Outcome::Loads, Outcome::Partial, Outcome::Depends, Outcome::Unknown];
    let mut tallies =
        outcomes.into_iter().map(|outcome| (outcome.verb(), number(outcome))).filter(|&(_, number)| number > 0);
    let gpus = count(verdicts.len(), "GPU");
    let first = match (tallies.next(), verdicts.len()) {
        (Some((verb, 2)), 2) => format!("{verb} both GPUs"),
        (Some((verb, some)), all) if some == all => format!("{verb} all {gpus}"),
        (Some((verb, some)), _) => format!("{verb} {some} of {gpus}"),
        (None, 2) => "loads on neither GPU".to_owned(),
        (None, _) => format!("loads on none of {gpus}"),
    };
    let others =
        Some(list(tallies.map(|(verb, number)| format!("{verb} {number}")), "and")).filter(|others| !others.is_empty());
    let others = others.map(|others| format!(" It {others}.")).unwrap_or_default();
    format!("{} {first} with {rocm}.{others}", subject.name)
}
