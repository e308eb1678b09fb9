//! What a plan would do to a build that exists.

use serde::{Deserialize, Serialize};
use words::bytes;

use crate::analysis::size::{ByteRange, SizeReport};
use crate::registry::Registry;

/// Stored bytes of GPU code, with the files that are named for a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Saving {
    /// In the build that was given.
    pub before_bytes: u64,
    /// With the plan's targets, if each were as large as a similar one there. This is the most that it could be.
    pub after_bytes: u64,
    /// The least that it could be. It differs only for code that is compressed together.
    pub after_least_bytes: u64,
    /// The saving in a sentence.
    pub message: String,
}

impl Saving {
    pub(super) fn of(build: &SizeReport, targets: &[String]) -> Self {
        let before = build.code().stored_bytes;
        let (mut kept, mut added) = (ByteRange::default(), ByteRange::default());
        for target in targets {
            match build.kept_for.get(target) {
                Some(own) => kept += *own,
                None => added += estimate(build, target),
            }
        }
        // What is kept of a build is no larger than the build.
        let mut after = ByteRange { most_bytes: kept.most_bytes.min(before), ..kept };
        after += added;

        let ByteRange { least_bytes: least, most_bytes: most } = after;
        let change = if most <= before {
            format!("That would save {}: ", about(before - most, before - least))
        } else if least >= before {
            format!("That would add {}: ", about(least - before, most - before))
        } else {
            String::new()
        };
        let assumption = "if each target is as large as its like in this build";
        let message = format!("{change}{} of GPU code would become {after}, {assumption}.", bytes(before));
        let message = build.filtered.iter().fold(message, |text, more| format!("{text} {more}"));
        Self { before_bytes: before, after_bytes: most, after_least_bytes: least, message }
    }
}

/// The mean of the build's targets of the same family, or else of them all.
fn estimate(build: &SizeReport, target: &str) -> ByteRange {
    let family = |name: &str| Registry::built_in().named(name).map(|processor| &processor.family);
    let has_family = build.kept_for.keys().any(|other| family(other) == family(target));
    let likes = || build.kept_for.iter().filter(|(other, _)| !has_family || family(other) == family(target));
    let mut sum = ByteRange::default();
    likes().for_each(|(_, size)| sum += *size);
    sum.divided_by(likes().count().max(1) as u64)
}

fn about(least_bytes: u64, most_bytes: u64) -> String {
    let range = ByteRange { least_bytes, most_bytes };
    if least_bytes == most_bytes { format!("about {range}") } else { range.to_string() }
}
