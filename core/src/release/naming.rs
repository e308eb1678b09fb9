//! Releases as people write them, and sets of releases in a few words.

use words::{clipped, list};

use super::{Basis, DEBIAN_SUFFIX, LATEST, Release};
use crate::question_error::{QuestionError, QuestionErrorKind};

/// ROCm 10.1 still has `libamdhip64.so.7`.
pub(crate) const NEWEST_SONAME: u32 = 7;

/// The row for `6.3`, `ROCm 6.4.0-47`, `7.13.0a20260401`, `6.4.3-debian`, `7` or `latest`; failing that, the nearest.
pub(crate) fn named(releases: &[Release], text: &str) -> Result<Release, QuestionError> {
    let text = text.trim().to_ascii_lowercase();
    let bare = text.trim_start_matches("rocm").trim_start_matches([' ', '-', '_', 'v']);
    if let Some(release) = releases.iter().find(|release| release.name == bare) {
        return Ok(release.clone());
    }
    if let Ok(major) = bare.trim_end_matches(".x").trim_end_matches(".*").parse() {
        return Ok(any_of_major(releases, major));
    }
    let Some((major, minor)) = numbers(bare) else {
        let text = clipped(&text, 40);
        return Err(QuestionError::new(
            QuestionErrorKind::Release,
            format!("“{text}” is no ROCm release: write one like 6.3, 6.3.3, 7, 6.4.3-debian or latest"),
        ));
    };

    let is_debian = bare.contains("debian") || bare.contains("dfsg");
    let debians = releases.iter().find(|release| release.is_debian() && release.numbers() == Some((major, minor)));
    // A row for one patch release comes before that of its minor release.
    let amds = patch(bare)
        .and_then(|patch| row_called(releases, &format!("{major}.{minor}.{patch}")))
        .or_else(|| row_called(releases, &format!("{major}.{minor}")));
    let name = format!("{major}.{minor}{}", if is_debian { DEBIAN_SUFFIX } else { "" });
    Ok(match (debians.filter(|_| is_debian), amds) {
        (Some(row), _) => row.clone(),
        (None, Some(row)) if is_debian => Release { name, basis: Basis::SameVersion, ..row.clone() },
        (None, Some(row)) => row.clone(),
        (None, None) => nearest(releases, name, (major, minor), major.min(NEWEST_SONAME)),
    })
}

/// The newest of AMD's numbered releases that a file can link with, if it links `libamdhip64.so.{soname}`.
pub(crate) fn for_soname(releases: &[Release], soname: Option<u32>) -> Release {
    let can_link = |release: &&Release| soname.is_none_or(|soname| release.rules.hip.soname == soname);
    let newest = releases.iter().filter(|release| release.is_numbered_by_amd()).rfind(can_link);
    match (newest, soname.unwrap_or(NEWEST_SONAME)) {
        (Some(release), _) => release.clone(),
        (None, soname) if soname < NEWEST_SONAME => any_of_major(releases, soname),
        (None, soname) => nearest(releases, format!("with libamdhip64.so.{soname}"), (u32::MAX, 0), soname),
    }
}

fn row_called<'a>(releases: &'a [Release], name: &str) -> Option<&'a Release> {
    releases.iter().find(|release| release.name == name || release.aliases.iter().any(|alias| alias == name))
}

fn any_of_major(releases: &[Release], major: u32) -> Release {
    let name = format!("{major}.x");
    let has_major = |release: &&Release| release.numbers().is_some_and(|(its, _)| its == major);
    match releases.iter().filter(|release| release.is_numbered_by_amd()).rfind(has_major) {
        Some(newest) => Release { name, basis: Basis::AnyOfMajor(major), ..newest.clone() },
        None => nearest(releases, name, (major, 0), major.min(NEWEST_SONAME)),
    }
}

/// A version with no row takes the closest, and one that is newer than them all takes `latest`.
fn nearest(releases: &[Release], name: String, wanted: (u32, u32), hip_soname: u32) -> Release {
    let numbered = releases.iter().filter(|release| release.is_numbered_by_amd());
    let numbered: Vec<_> = numbered.filter_map(|release| Some((release.numbers()?, release))).collect();
    let place = |(major, minor): (u32, u32)| u64::from(major) * 100 + u64::from(minor);
    let row = if numbered.iter().all(|&(version, _)| version < wanted) {
        row_called(releases, LATEST)
    } else {
        let distance = |version: (u32, u32)| (version.0.abs_diff(wanted.0), place(version).abs_diff(place(wanted)));
        numbered.iter().min_by_key(|&&(version, _)| distance(version)).map(|&(_, release)| release)
    };
    let mut release = Release { name, basis: Basis::Nearest, ..row.expect("releases.toml has `latest`").clone() };
    release.rules.hip.soname = hip_soname;
    release
}

pub(super) fn numbers(text: &str) -> Option<(u32, u32)> {
    let (major, rest) = text.split_once('.')?;
    Some((major.parse().ok()?, leading_number(rest)?))
}

/// The third number. AMD's file names pack the whole release into it, as in `libamdhip64.so.6.4.60400`.
fn patch(text: &str) -> Option<u32> {
    let ((major, minor), third) = (numbers(text)?, leading_number(text.split('.').nth(2)?)?);
    let is_packed = (third / 10_000, third / 100 % 100) == (major, minor);
    Some(if is_packed { third % 100 } else { third })
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// Names the chosen ones among `releases`, which are in listing order: `5.2, 6.0 to 6.3 and 7.2 or later`.
pub(crate) fn spans<'a>(releases: impl IntoIterator<Item = (&'a str, bool)>) -> String {
    let releases: Vec<_> = releases.into_iter().collect();
    let continues = |&(_, chosen): &(&str, bool), &(next, next_chosen): &(&str, bool)| {
        chosen == next_chosen && !next.ends_with(DEBIAN_SUFFIX)
    };
    let runs = releases.chunk_by(continues).filter(|run| run[0].1).flat_map(|run| match run {
        [(first, _), .., (LATEST, _)] => vec![format!("{first} or later")],
        [(first, _), _, .., (last, _)] => vec![format!("{first} to {last}")],
        _ => run.iter().map(|&(name, _)| name.to_owned()).collect(),
    });
    list(runs, "and")
}
