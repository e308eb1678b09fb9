//! Whether code loads: the question, the replay of the loader, and the verdict.

mod attempts;
mod audits;
mod code;
mod concerns;
mod cover;
mod devices;
mod edits;
mod explain;
mod fixes;
mod gate;
mod kernels;
mod loader;
mod markdown;
mod note;
mod outcome;
mod question;
mod reach;
mod replay;
mod report;
mod scenarios;
mod selection;
mod subject;
mod verdict;

use std::borrow::Cow;
use std::collections::HashSet;

pub(crate) use attempts::{Attempt, Attempted, attempts, picked_objects};
pub(crate) use audits::{is_foreign, obstacle_in_words};
pub use code::{Bearing, Code};
pub use cover::{Cover, shortest_cover};
pub(crate) use edits::Unmendable;
pub use edits::{BundleEdit, ContentEdit, Edit, Edits, FileEdit, HostEdit, NewBundle, NewEntry, Relabel};
pub use explain::{Explanation, explain};
pub use fixes::{Action, Fix, Shell};
pub use gate::{ExpectedTargets, TargetMismatch};
pub(crate) use kernels::short_name as short_kernel_name;
pub use loader::Loader;
pub use note::Note;
pub use outcome::Outcome;
pub use question::{ParsedQuestion, Question};
pub(crate) use reach::{FileOutcome, Reach, Reached};
pub use report::{BinaryOutcome, ErrorMatch, PackageVerdict, Picked, Report, Step, StepKind, Verdict};
pub use selection::Selection;
use words::{count, list, short_list};

use self::scenarios::surveyed_gpus;
use self::subject::{InstalledPackage, Subject};
use self::verdict::{KnownRelease, ReleaseSource};
use crate::inventory::{FileKind, Inventory};
use crate::machine::{Gpu, Machine, Os};
use crate::question_error::QuestionError;
use crate::release;

/// Judges whether the code in `inventory` loads on the GPUs that `question` names.
///
/// # Errors
///
/// If the question cannot be put: an unknown or ambiguous GPU, say, or a malformed release.
pub fn check(inventory: &Inventory, question: &Question) -> Result<Report, QuestionError> {
    question.parse()?.check(inventory)
}

impl ParsedQuestion {
    /// As [`check`].
    ///
    /// # Errors
    ///
    /// If the question's globs leave no file.
    pub fn check(&self, inventory: &Inventory) -> Result<Report, QuestionError> {
        let whole = if self.release.is_some() { inventory.without_local_install() } else { Cow::Borrowed(inventory) };
        let judged = whole.filtered(&self.filter)?;
        let mut subject = Subject::of_selection(&judged, &whole);
        if self.loader == Some(Loader::OpenCl) {
            subject.assume_opencl_source();
        }
        let packages = subject.installed_packages();
        let expected_targets = self.target_list.as_ref().map(|list| match judged.as_given() {
            Cow::Borrowed(_) => list.compare(&subject, &self.registry),
            Cow::Owned(given) => list.compare(&Subject::of_selection(&given, &whole.as_given()), &self.registry),
        });
        Ok(Report { expected_targets, ..answer(&subject, &packages, self.clone()) })
    }
}

fn answer(subject: &Subject<'_>, packages: &[InstalledPackage<'_>], mut question: ParsedQuestion) -> Report {
    let survey = question.machines.is_empty();
    if survey {
        question.machines = surveyed_gpus(subject, &question.registry).into_iter().map(Machine::with_one).collect();
    }
    let (release, candidates) = question.releases_for(subject);
    let mut understood = question.understood.clone();
    let shipped = question.shipped_release(subject);
    let is_shipped_for_all = packages.iter().all(|package| package.subject.shipped_release == subject.shipped_release);
    understood.extend(shipped.as_ref().map(|shipped| {
        let judged = if is_shipped_for_all { "it is" } else { "the packages that use that are" };
        format!(
            "Its runtime is among the files, so {judged} judged by that whatever else is installed: {}.",
            shipped.title()
        )
    }));
    understood.extend(found_libraries(subject.inventory));
    // What is linked into a program goes through HIP, which passes HSA's errors on.
    let may_go_to_hsa =
        subject.group_shapes.iter().all(|group_shape| matches!(group_shape.loader, Loader::HipModule | Loader::Hsa));
    if question.loader.is_none() && may_go_to_hsa && question.error.as_deref().is_some_and(explain::came_through_hsa) {
        question.loader = Some(Loader::Hsa);
        understood.push("The error comes from HSA's loader, so the input is judged by that.".to_owned());
    }

    let verdicts = question.verdicts_with_packages(subject, packages);
    let error_match = question.error.as_ref().map(|log| {
        let scenarios = if survey { Vec::new() } else { question.scenarios(subject, &release) };
        explain::against_input(log, subject, &question, &scenarios)
    });
    let is_by_build = shipped.is_none() && question.release.is_none() && !candidates.is_empty();
    let rocm = match &verdicts[..] {
        _ if is_by_build => "each release that it has a build for".to_owned(),
        _ if !is_shipped_for_all => "each package's own ROCm".to_owned(),
        [first, rest @ ..] if first.rocm != release.name && rest.iter().all(|other| other.rocm == first.rocm) => {
            release::title(&first.rocm)
        }
        _ => release.title(),
    };
    let os = verdicts.first().map(|verdict| verdict.os).filter(|&os| verdicts.iter().all(|verdict| verdict.os == os));
    let rocm = format!("{rocm}{}", os.map(Os::unless_usual).unwrap_or_default());
    let (message, problems) = (headline(subject, &verdicts, &rocm), subject.inventory.problems().to_vec());
    let in_headlines = question.gpus().filter(|_| subject.inventory.cut_short().is_empty());
    let echoes: HashSet<String> = in_headlines.map(Gpu::echo).collect();
    let remarks = understood.iter().filter(|line| !echoes.contains(*line)).cloned().collect();
    Report { message, understood, remarks, survey, verdicts, error_match, expected_targets: None, problems }
}

impl ParsedQuestion {
    /// One for each GPU.
    fn verdicts(&self, subject: &Subject<'_>) -> Vec<Verdict> {
        let (release, candidates) = self.releases_for(subject);
        let source = match (self.shipped_release(subject), &self.release) {
            (Some(_), _) => ReleaseSource::Shipped,
            (None, Some(_)) => ReleaseSource::Given,
            (None, None) => ReleaseSource::Unstated,
        };
        let known = KnownRelease { source, candidates: &candidates };
        verdict::verdicts(subject, &self.releases, &self.scenarios(subject, &release), known)
    }

    fn verdicts_with_packages(&self, subject: &Subject<'_>, packages: &[InstalledPackage<'_>]) -> Vec<Verdict> {
        let whole = self.verdicts(subject);
        let of_package = |package: &InstalledPackage<'_>| match packages {
            [_] => whole.clone().into_iter(),
            _ => self.verdicts(&package.subject).into_iter(),
        };
        let mut by_package: Vec<_> = packages.iter().map(of_package).collect();
        let with_packages = |(whole, gpu): (Verdict, &Gpu)| {
            let each = by_package.iter_mut().filter_map(Iterator::next).collect();
            verdict::add_packages(whole, (&subject.name, gpu), packages, each, &self.releases)
        };
        whole.into_iter().zip(self.gpus()).map(with_packages).collect()
    }
}

fn found_libraries(inventory: &Inventory) -> Option<String> {
    let found = inventory.binaries().iter().filter(|binary| inventory.was_found(&binary.path));
    let found = found.filter(|binary| !matches!(binary.kind, FileKind::CodeObject | FileKind::Bundle));
    let names = short_list(found.map(|binary| binary.path.file_name()), 6);
    (!names.is_empty()).then(|| format!("Also judged, since the input leads to them: {names}."))
}

fn headline(subject: &Subject<'_>, verdicts: &[Verdict], rocm: &str) -> String {
    let number = |outcome| verdicts.iter().filter(|verdict| verdict.outcome == outcome).count();
    let is_telling = |verdict: &Verdict| verdict.outcome.is_no() || verdict.outcome == Outcome::Depends;
    if subject.group_shapes.is_empty() && !verdicts.iter().any(is_telling) {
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
