//! The verdict on an environment, put together from those on its packages.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use words::{list, short_list};

use super::wording::releases_where;
use crate::compat::subject::InstalledPackage;
use crate::compat::{Code, Note, Outcome, PackageVerdict, Verdict};
use crate::machine::Gpu;
use crate::release::{self, Release};

const NAMES_LISTED: usize = 3;

/// `whole` is the verdict on all of the input's files as one program, and `each` has one for each of `packages`.
pub(in crate::compat) fn add_packages(
    whole: Verdict,
    (name, gpu): (&str, &Gpu),
    packages: &[InstalledPackage<'_>],
    each: Vec<Verdict>,
    releases: &[Release],
) -> Verdict {
    let has_row = |(package, verdict): &(&InstalledPackage<'_>, Verdict)| {
        verdict.outcome != Outcome::NoGpuCode || !package.subject.cuda_files.is_empty()
    };
    let mut judged: Vec<_> = packages.iter().zip(each).filter(has_row).collect();
    judged.sort_by_key(|(_, verdict)| verdict.outcome.rank());
    let rows = judged.iter().map(|(package, verdict)| row(package, verdict, releases)).collect();
    if packages.len() < 2 || judged.iter().all(|(_, verdict)| verdict.outcome == Outcome::NoGpuCode) {
        return Verdict { packages: rows, ..whole };
    }

    let mixed = mixed_releases(&judged, releases);
    let has_doubt = mixed.is_some() || judged.iter().any(|(_, verdict)| verdict.outcome == Outcome::NoGpuCode);
    let add_up = |outcome_of: &dyn Fn(&Verdict) -> Outcome| {
        let outcomes = || judged.iter().map(|(_, verdict)| outcome_of(verdict));
        match Outcome::of_all(outcomes()) {
            Outcome::Loads if has_doubt => Outcome::Depends,
            // Packages do not stand or fall together, as the files of one program do.
            Outcome::Fails if outcomes().any(|outcome| outcome == Outcome::Depends) => Outcome::Partial,
            outcome => outcome,
        }
    };
    let (outcome, worst) = (add_up(&|verdict| verdict.outcome), &judged[0].1);
    // A package for another system has other releases.
    let on = |it: &Verdict, name: &str| it.releases.iter().find(|(own, _)| own == name).map_or(it.outcome, |on| on.1);
    let on_release = |(name, _): &(String, _)| (name.clone(), add_up(&|it| on(it, name)));
    // A package may bring a runtime of its own, and then no one change was tried on them all.
    let share_release = judged.iter().all(|(_, verdict)| verdict.rocm == whole.rocm);
    let rocm = if share_release { format!(" with {}", release::title(&whole.rocm)) } else { String::new() };
    let reasons = mixed.iter().chain(judged.iter().flat_map(|(_, verdict)| own_reasons(verdict)));
    let reasons = distinct(reasons, |reason| &reason.message);
    let withheld =
        judged.iter().flat_map(|(_, verdict)| &verdict.warnings).filter(|it| it.code == Code::OverrideWithheld);
    let warnings = whole.warnings.iter().chain(withheld).filter(|warning| !reasons.contains(warning));
    let warnings = distinct(warnings, |warning| &warning.message);
    Verdict {
        message: match outcome {
            Outcome::Loads if whole.outcome == Outcome::Loads => whole.message.clone(),
            _ => headline(outcome, name, &format!("{}{rocm}{}", gpu.title(), whole.os.unless_usual()), &judged),
        },
        outcome,
        warnings,
        reasons,
        fixes: if share_release { whole.fixes } else { Vec::new() },
        releases: whole.releases.iter().map(on_release).collect(),
        binaries: distinct(judged.iter().flat_map(|(_, verdict)| &verdict.binaries), |binary| &binary.path),
        advice: worst.advice.clone().filter(|_| outcome == Outcome::Loads),
        error: worst.error.clone(),
        loader: worst.loader,
        loader_version: worst.loader_version,
        steps: worst.steps.clone(),
        picked: None,
        packages: rows,
        ..whole
    }
}

fn distinct<'a, T: Clone + 'a>(all: impl Iterator<Item = &'a T>, key: impl Fn(&T) -> &str) -> Vec<T> {
    let mut firsts = IndexMap::new();
    all.for_each(|item| _ = firsts.entry(key(item)).or_insert(item));
    firsts.into_values().cloned().collect()
}

/// That there is no GPU code is said of the whole input, and not of one package.
fn own_reasons(verdict: &Verdict) -> impl Iterator<Item = &Note> {
    verdict.reasons.iter().filter(|reason| reason.code != Code::NoGpuCode)
}

fn row(
    InstalledPackage { owner, subject }: &InstalledPackage<'_>,
    verdict: &Verdict,
    releases: &[Release],
) -> PackageVerdict {
    let suits = |release: &Release| subject.can_use(release);
    let shipped = subject.shipped_release.as_ref().map(|_| verdict.rocm.clone());
    let by_links =
        || (!releases.iter().all(suits)).then(|| releases_where(releases, suits)).filter(|it| !it.is_empty());
    PackageVerdict {
        name: owner.name.clone(),
        version: owner.version.clone(),
        outcome: verdict.outcome,
        needs_rocm: by_links().or(shipped),
        reasons: own_reasons(verdict).cloned().collect(),
        fixes: verdict.fixes.clone(),
    }
}

fn mixed_releases(judged: &[(&InstalledPackage<'_>, Verdict)], releases: &[Release]) -> Option<Note> {
    let mut prefixes = BTreeMap::<Option<&str>, BTreeMap<u32, Vec<&str>>>::new();
    for (InstalledPackage { owner, subject }, _) in judged {
        let shipped = || Some(release::named(releases, subject.shipped_release.as_ref()?).ok()?.rules.hip.soname);
        if let Some(major) = subject.linking.common_hip_soname().or_else(shipped) {
            // Whatever their prefixes, those that bring no runtime meet the same one.
            let on_installed = subject.shipped_release.is_none().then_some(None);
            for prefix in on_installed.into_iter().chain([Some(owner.prefix.as_str())]) {
                prefixes.entry(prefix).or_default().entry(major).or_default().push(&owner.name);
            }
        }
    }
    let majors = prefixes.into_values().find(|majors| majors.len() > 1)?;
    let named = |(major, names): (u32, Vec<&str>)| format!("ROCm {major} ({})", short_list(names, NAMES_LISTED));
    let message = format!(
        "It mixes packages for {}. No one ROCm serves them all, so keep to the builds for one.",
        list(majors.into_iter().map(named), "and")
    );
    Some(Note::new(Code::MixedReleases, message))
}

fn headline(outcome: Outcome, name: &str, on: &str, judged: &[(&InstalledPackage<'_>, Verdict)]) -> String {
    let with = |is_wanted: fn(Outcome) -> bool| {
        let wanted = judged.iter().filter(|(_, verdict)| is_wanted(verdict.outcome));
        Some(short_list(wanted.map(|(package, _)| &package.owner.name), NAMES_LISTED)).filter(|names| !names.is_empty())
    };
    let culprits = || with(Outcome::is_no).unwrap_or_default();
    match outcome {
        Outcome::Loads | Outcome::NoGpuCode => format!("{name} loads on {on}."),
        Outcome::Fails => format!("{name} does not load on {on}, because of {}.", culprits()),
        Outcome::Partial => format!("{name} loads only in part on {on}, because of {}.", culprits()),
        Outcome::Unknown => {
            format!(
                "{name} cannot be judged for {on}, because of {}.",
                with(|it| it == Outcome::Unknown).unwrap_or_default()
            )
        }
        Outcome::Depends => {
            let cuda = with(|it| it == Outcome::NoGpuCode).map(|names| format!("it has the CUDA build of {names}"));
            let doubt = || with(|it| it == Outcome::Depends).map(|names| format!("there is a doubt about {names}"));
            let but = cuda.or_else(doubt).unwrap_or_else(|| "it mixes packages for different releases".to_owned());
            format!("{name} may load on {on}, but {but}.")
        }
    }
}
