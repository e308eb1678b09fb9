//! Whether code loads: the question, the replay of the loader, and the verdict.

mod attempts;
mod concerns;
mod cover;
pub(crate) mod environment;
mod explain;
mod fixes;
mod gate;
mod host_variables;
mod kernels;
pub(crate) mod markdown;
mod outcome;
pub(crate) mod overlay;
mod question;
mod reach;
mod release;
mod replay;
mod report;
mod subject;
mod verdict;

use std::borrow::Cow;
use std::collections::BTreeSet;

pub(crate) use attempts::{Attempt, Loadable, Surroundings, attempts};
pub(crate) use cover::{Cover, shortest_cover};
pub use explain::{Explanation, explain};
pub use gate::{ExpectedTargets, TargetMismatch};
pub use outcome::Outcome;
pub use question::{Loader, Question, QuestionError};
pub(crate) use reach::{Reach, Reached, Standing, named_gpus};
pub use release::{Table, releases};
pub use report::{BinaryOutcome, ErrorMatch, Fix, Note, Picked, Report, Safety, Step, StepKind, Verdict};

use words::{count, file_name, list, short_list};

use self::question::Setting;
use self::release::{Basis, Release};
use self::replay::Scenario;
use self::subject::Subject;
use self::verdict::{Knowledge, ReleaseSource};
use crate::inventory::{CodeObject, Inventory};
use crate::paste::Gpu;
use crate::registry::{Registry, TargetId};

/// The oldest GPU that a survey covers.
const OLDEST_SURVEYED: &str = "gfx803";

/// Judges whether the code in `inventory` loads on the GPUs that `question` names.
///
/// # Errors
///
/// If the question cannot be put: an unknown or ambiguous GPU, say, or a malformed release.
pub fn check(inventory: &Inventory, question: &Question) -> Result<Report, QuestionError> {
    let setting = Setting::of(question)?;
    let whole = if setting.release.is_some() { inventory.without_local_install() } else { Cow::Borrowed(inventory) };
    let judged = whole.filtered(&question.include, &question.exclude)?;
    let subject = Subject::of_selection(&judged, &whole);
    let expected = match judged.as_given() {
        Cow::Borrowed(_) => gate::check(&subject, question, &setting.registry)?,
        Cow::Owned(given) => {
            gate::check(&Subject::of_selection(&given, &whole.as_given()), question, &setting.registry)?
        }
    };
    Ok(Report { expected_targets: expected, ..answer(&subject, setting) })
}

/// The release whose rules stand in for `rocm`, if it has none of its own.
pub(crate) fn stand_in_for(rocm: &str) -> Result<Option<String>, QuestionError> {
    let Release { row, basis, .. } = release::named(Release::built_in(), rocm)?;
    Ok(matches!(basis, Basis::SameVersion | Basis::Nearest).then_some(row))
}

/// What gfxfit calls the release that has this version: `6.3` for `6.3.3-74`, but `6.4.0` for `6.4.0-47`.
pub fn release_name(version: &str) -> Option<String> {
    release::named(Release::built_in(), version).ok().map(|release| release.name)
}

/// `oldest`, and the releases after it from the same maker.
pub(crate) fn releases_from(oldest: &str) -> Result<Vec<String>, QuestionError> {
    let named = release::named(Release::built_in(), oldest)?;
    let first_row = &named.rows(Release::built_in())[0].name;
    let first = if matches!(named.basis, Basis::AnyOfMajor(_)) { first_row } else { &named.name };
    let later = Release::built_in().iter().skip_while(|release| release.name != *first_row).skip(1);
    let later = later.filter(|release| release.listed && release.is_debian() == named.is_debian());
    Ok([first.clone()].into_iter().chain(later.map(|release| release.name.clone())).collect())
}

/// The first of AMD's releases that has `name` among ROCr's ISAs, and whether it is the first that gfxfit has rules for.
pub(crate) fn first_release_with(name: &str) -> Option<(&'static str, bool)> {
    let mut amd = Release::built_in().iter().filter(|release| release.listed && !release.is_debian()).enumerate();
    amd.find(|(_, release)| release.tables.has(Table::RocrIsas, name))
        .map(|(place, release)| (release.name.as_str(), place == 0))
}

/// The code objects that would be loaded on the question's GPUs. `None` if it names none.
pub(crate) fn picked_objects<'a>(
    inventory: &'a Inventory,
    question: &Question,
) -> Result<Option<Vec<&'a CodeObject>>, QuestionError> {
    let (subject, setting) = (Subject::of(inventory), Setting::of(question)?);
    let (release, builds) = setting.releases_for(&subject);
    let releases = if builds.is_empty() { vec![release] } else { builds };
    let judgements =
        releases.iter().flat_map(|release| setting.scenarios(&subject, release)).map(|scenario| scenario.judge());
    let objects = judgements
        .flat_map(|judged| judged.trials().flat_map(|trial| subject.loaded_objects(trial)).collect::<Vec<_>>());
    Ok((!setting.hosts.is_empty()).then(|| objects.collect()))
}

fn answer(subject: &Subject<'_>, mut setting: Setting) -> Report {
    let survey = setting.hosts.is_empty();
    if survey {
        setting.hosts = surveyed_gpus(subject, &setting.registry);
    }
    let (release, candidates) = setting.releases_for(subject);
    let mut understood = setting.understood.clone();
    let source = match (setting.shipped_release(subject), &setting.release) {
        (Some(shipped), _) => {
            understood.push(format!(
                "Its runtime is among the files, so it is judged by that whatever else is installed: {}.",
                shipped.title()
            ));
            ReleaseSource::Shipped
        }
        (None, Some(_)) => ReleaseSource::Given,
        (None, None) => ReleaseSource::Unstated,
    };
    understood.extend(found_libraries(subject.inventory));
    // What is linked into a program goes through HIP, which passes HSA's errors on.
    let may_go_to_hsa = subject.patterns.iter().all(|pattern| pattern.loader != Loader::Hip);
    if setting.loader.is_none() && may_go_to_hsa && setting.error.as_ref().is_some_and(explain::came_through_hsa) {
        setting.loader = Some(Loader::Hsa);
        understood.push("The error comes from HSA's loader, so the input is judged by that.".to_owned());
    }
    let knowledge = Knowledge { source, candidates: &candidates };

    let scenarios = setting.scenarios(subject, &release);
    let verdicts = verdict::verdicts(subject, &setting.releases, &scenarios, knowledge);
    let error_match = setting
        .error
        .as_ref()
        .map(|log| explain::against_input(log, subject, &setting, if survey { &[] } else { &scenarios }));
    let is_by_build = source == ReleaseSource::Unstated && !candidates.is_empty();
    let rocm = if is_by_build { "each release that it has a build for".to_owned() } else { release.title() };
    let (message, problems) = (headline(subject, &verdicts, &rocm), subject.inventory.problems().to_vec());
    Report { message, understood, survey, verdicts, error_match, expected_targets: None, problems }
}

fn found_libraries(inventory: &Inventory) -> Option<String> {
    let found = inventory.binaries().iter().filter(|binary| inventory.was_found(&binary.path));
    let names = short_list(found.map(|binary| file_name(&binary.path)), 6);
    (!names.is_empty()).then(|| format!("Also judged, since the input leads to them: {names}."))
}

impl Setting {
    /// The release to judge by and, where that is not known exactly, the releases on which the answer has to agree:
    /// all that have the major number which was given or, if none was, those that the input has separate builds for.
    fn releases_for(&self, subject: &Subject<'_>) -> (Release, Vec<Release>) {
        if let Some(known) = self.shipped_release(subject).or_else(|| self.release.clone()) {
            let rows = known.rows(&self.releases).into_iter().filter(|_| matches!(known.basis, Basis::AnyOfMajor(_)));
            let candidates = rows.cloned().collect();
            return (known, candidates);
        }
        let builds = subject::Build::releases(&subject.patterns, &self.releases);
        let newest = || release::for_soname(&self.releases, subject.hip_soname());
        (builds.last().cloned().unwrap_or_else(|| self.with_unreleased_source(newest())), builds)
    }

    /// Whoever brings a registry file is asking about what has not been released.
    fn with_unreleased_source(&self, newest: Release) -> Release {
        let latest = self.releases.iter().find(|release| release.name == release::LATEST);
        let is_wanted = |latest: &&Release| {
            matches!(self.releases, Cow::Owned(_)) && latest.rules.hip_soname == newest.rules.hip_soname
        };
        latest.filter(is_wanted).cloned().unwrap_or(newest)
    }

    fn shipped_release(&self, subject: &Subject<'_>) -> Option<Release> {
        let shipped = release::named(&self.releases, subject.shipped_release.as_deref()?).ok()?;
        // The user can add what the files do not tell: that the build is Debian's, or its minor number.
        let says_more = |given: &Release| match shipped.basis {
            Basis::AnyOfMajor(_) => given.rules.hip_soname == shipped.rules.hip_soname,
            _ => given.is_debian() && given.numbers() == shipped.numbers(),
        };
        Some(self.release.clone().filter(says_more).unwrap_or(shipped))
    }

    /// One for each GPU.
    fn scenarios<'a>(&'a self, subject: &'a Subject<'_>, release: &'a Release) -> Vec<Scenario<'a>> {
        let is_for_windows = subject.is_for_windows();
        let scenario = |host, gpu| Scenario {
            registry: &self.registry,
            release,
            host: Cow::Borrowed(host),
            gpu,
            env: if is_for_windows { self.env.without_rocrs() } else { self.env.clone() },
            loader: self.loader,
            patterns: Cow::Borrowed(&subject.patterns),
            input_is_incomplete: subject.inventory.problems().iter().any(|problem| !problem.is_confined),
            is_rebuilt: false,
            is_relinked: false,
        };
        self.hosts.iter().flat_map(|host| (0..host.len()).map(move |gpu| scenario(host.as_slice(), gpu))).collect()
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
    if subject.patterns.is_empty() && !verdicts.iter().any(|verdict| verdict.outcome.is_no()) {
        return subject.summary();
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
