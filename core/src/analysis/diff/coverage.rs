//! The GPUs that one build has and the other lacks, library by library.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::analysis::library::{Blamed, Libraries, losses};
use crate::compat::{Outcome, Reached};
use crate::file_path::FilePath;
use crate::registry::TargetId;

/// One file in which GPUs are lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Loss {
    /// As a kernel's. It is the old build's if the new one has nothing in its place.
    pub member: FilePath,
    /// Those that loaded it, or might have, and now load less.
    pub gpus: Vec<TargetId>,
}

#[derive(Default)]
pub(super) struct Coverage {
    pub(super) lost: IndexSet<TargetId>,
    /// Those of `lost` that still load some other library.
    pub(super) lost_in_part: IndexSet<TargetId>,
    pub(super) gained: IndexSet<TargetId>,
    pub(super) unknown: IndexSet<TargetId>,
    pub(super) losses: Vec<Loss>,
}

impl Coverage {
    /// Each argument is for the old build and for the new. `members` has one for each binary.
    pub(super) fn of(libraries: &[Libraries; 2], reached: [&[Reached<'_>]; 2], members: [&[FilePath]; 2]) -> Self {
        let (mut coverage, mut by_member) = (Self::default(), BTreeMap::<&FilePath, IndexSet<&TargetId>>::new());
        for (old, new) in reached[0].iter().zip(reached[1]) {
            let (before, after, gpu) = ((&libraries[0], old), (&libraries[1], new), || old.gpu.clone());
            let blamed = losses(before, after);
            for &file in &blamed {
                let member = match file {
                    Blamed::Before(file) => &members[0][file],
                    Blamed::After(file) => &members[1][file],
                };
                by_member.entry(member).or_default().insert(&old.gpu);
            }
            let is_unknown =
                new.outcome == Outcome::Unknown || new.files.iter().any(|it| it.outcome == Outcome::Unknown);
            if !blamed.is_empty() {
                coverage.lost.insert(gpu());
                coverage.lost_in_part.extend(new.has_any().then(gpu));
            } else if old.has_any() && is_unknown {
                coverage.unknown.insert(gpu());
            }
            coverage.gained.extend((!losses(after, before).is_empty()).then(gpu));
        }
        let loss = |(member, gpus): (&FilePath, IndexSet<&TargetId>)| Loss {
            member: member.clone(),
            gpus: gpus.into_iter().cloned().collect(),
        };
        Self { losses: by_member.into_iter().map(loss).collect(), ..coverage }
    }
}
