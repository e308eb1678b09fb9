//! Releases as people write them, and sets of releases in a few words.

use super::{DEBIAN_SUFFIX, LATEST, Release};
use crate::compat::QuestionError;
use crate::words::{clipped, list};

/// ROCm 10.0 still has `libamdhip64.so.7`.
pub(crate) const NEWEST_SONAME: u32 = 7;

/// The profile for `6.3`, `ROCm 6.3.3`, `7.13.0a20260401`, `6.4.3-debian` or `latest`; failing that, the nearest.
pub(crate) fn named(releases: &[Release], text: &str) -> Result<Release, QuestionError> {
    let text = text.trim().to_ascii_lowercase();
    let bare = text.trim_start_matches("rocm").trim_start_matches([' ', '-', '_', 'v']);
    if let Some(release) = releases.iter().find(|release| release.name == bare) {
        return Ok(release.clone());
    }
    let Some(wanted) = numbers(bare) else {
        let text = clipped(&text, 40);
        return Err(QuestionError(format!(
            "“{text}” is no ROCm release: write one like 6.3, 6.3.3, 6.4.3-debian or latest"
        )));
    };
    let debian = bare.contains("debian") || bare.contains("dfsg");
    let numbered = || {
        releases.iter().filter(|release| release.listed).filter_map(|release| Some((numbers(&release.name)?, release)))
    };
    if let Some((_, release)) =
        numbered().find(|&(version, release)| version == wanted && release.is_debian() == debian)
    {
        return Ok(release.clone());
    }
    let distance = |(major, minor): (u32, u32)| {
        (u64::from(major) * 100 + u64::from(minor)).abs_diff(u64::from(wanted.0) * 100 + u64::from(wanted.1))
    };
    let candidates = numbered().filter(|(_, release)| !release.is_debian());
    let nearest = candidates.min_by_key(|&(version, _)| (version.0.abs_diff(wanted.0), distance(version)));
    let name = format!("{}.{}{}", wanted.0, wanted.1, if debian { DEBIAN_SUFFIX } else { "" });
    let (_, nearest) = nearest.ok_or_else(|| QuestionError("there are no releases to judge by".to_owned()))?;
    Ok(standing_in(nearest, name, wanted.0.min(NEWEST_SONAME)))
}

/// The newest of AMD's releases that a file can link with, if it links `libamdhip64.so.{soname}`.
pub(crate) fn for_soname(releases: &[Release], soname: Option<u32>) -> Release {
    let amd: Vec<&Release> = releases.iter().filter(|release| release.listed && !release.is_debian()).collect();
    let (oldest, newest) = (amd[0], amd[amd.len() - 1]);
    let Some(soname) = soname else { return newest.clone() };
    match amd.iter().rfind(|release| release.rules.hip_soname == soname) {
        Some(release) => (*release).clone(),
        None if soname < oldest.rules.hip_soname => standing_in(oldest, format!("{soname}.x"), soname),
        None => standing_in(newest, format!("with libamdhip64.so.{soname}"), soname),
    }
}

fn standing_in(profile: &Release, name: String, hip_soname: u32) -> Release {
    let mut release = Release { name, judged_as: Some(profile.name.clone()), ..profile.clone() };
    release.rules.hip_soname = hip_soname;
    release
}

pub(super) fn numbers(text: &str) -> Option<(u32, u32)> {
    let (major, rest) = text.split_once('.')?;
    let minor = rest.split(|character: char| !character.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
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
