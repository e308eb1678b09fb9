//! The packager's gate: does every bundle hold exactly these targets, or at least these?

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use words::{count, list};

use super::Question;
use super::subject::{Content, EntryShape, KernelFiles, Role, Shape, Subject};
use crate::file_path::FilePath;
use crate::machine::paste::{Paste, build_targets};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Registry, TargetId};

/// The answer to [`Question::expect_targets`] or [`Question::require_targets`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExpectedTargets {
    /// `None` if nothing differs, but there is no GPU code, or some of the input is unread or cannot be loaded.
    pub passed: Option<bool>,
    /// The answer in a sentence.
    pub message: String,
    /// One for each file and way of differing.
    pub mismatches: Vec<TargetMismatch>,
}

/// Bundles of one file that differ from the expected list in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TargetMismatch {
    /// A file, or the folder or package of a set of loose code objects.
    pub path: FilePath,
    /// How many bundles. A set of loose code objects counts as one.
    pub bundles: u64,
    /// Expected, and not there.
    pub missing: Vec<TargetId>,
    /// There, and not expected. Empty if the list need only be among its targets.
    pub extra: Vec<TargetId>,
}

impl fmt::Display for TargetMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ways = [("without", &self.missing), ("also with", &self.extra)]
            .into_iter()
            .filter(|(_, targets)| !targets.is_empty());
        let ways: Vec<String> = ways.map(|(way, targets)| format!("{way} {}", list(targets, "and"))).collect();
        write!(f, "{}: {} {}", self.path, count(self.bundles, "bundle"), ways.join(", "))
    }
}

/// How a bundle's targets must stand to the list.
#[derive(Clone, Copy, PartialEq)]
enum ListKind {
    Exactly,
    AtLeast,
}

/// What a question expects of every bundle.
#[derive(Clone)]
pub(crate) struct TargetList {
    targets: BTreeSet<TargetId>,
    kind: ListKind,
}

impl TargetList {
    /// `None` if the question has no list of targets.
    pub(super) fn of(question: &Question, registry: &Registry) -> Result<Option<Self>, QuestionError> {
        let (text, kind) = match (&question.expect_targets, &question.require_targets) {
            (None, None) => return Ok(None),
            (Some(text), None) => (text, ListKind::Exactly),
            (None, Some(text)) => (text, ListKind::AtLeast),
            (Some(_), Some(_)) => {
                let message = "give either the exact list of targets or the required ones, not both";
                return Err(QuestionError::new(QuestionErrorKind::Option, message));
            }
        };
        Ok(Some(Self { targets: build_targets(Paste::new(text)?.text(), registry)?.into_iter().collect(), kind }))
    }

    pub(super) fn compare(&self, subject: &Subject<'_>, registry: &Registry) -> ExpectedTargets {
        compare(subject, &self.targets, self.kind, registry)
    }
}

fn compare(
    subject: &Subject<'_>,
    expected: &BTreeSet<TargetId>,
    kind: ListKind,
    registry: &Registry,
) -> ExpectedTargets {
    let (mut differing, mut total) = (IndexMap::<_, u64>::new(), 0);
    let mut is_complete = subject.inventory.problems().is_empty();
    for group in &subject.groups {
        let group_shape = &subject.group_shapes[group.group_shape];
        let with_code =
            group_shape.shapes.iter().zip(&*group.loadables).filter(|(shape, _)| **shape != Shape::Elsewhere);
        let known = with_code.map(|(shape, loadables)| Some((held(shape, registry)?, loadables.len() as u64)));
        let known: Vec<Option<(BTreeSet<TargetId>, u64)>> = known.collect();
        is_complete &= known.iter().all(Option::is_some);
        let mut units: Vec<_> = known.into_iter().flatten().collect();
        if let Role::Tensile(files) = &group_shape.role {
            units = vec![(served_by(files, expected), 1)];
        } else if group_shape.role != Role::Required && !units.is_empty() {
            units = vec![(units.into_iter().flat_map(|(targets, _)| targets).collect(), 1)];
        }
        for (mut targets, bundles) in units {
            targets.retain(|target| kind == ListKind::Exactly || expected.contains(target));
            total += bundles;
            *differing.entry((&group.path, targets)).or_default() += bundles;
        }
    }

    differing.retain(|(_, targets), _| targets != expected);
    let mismatch = |((path, targets), bundles): ((&FilePath, BTreeSet<TargetId>), u64)| TargetMismatch {
        path: path.clone(),
        bundles,
        missing: expected.difference(&targets).cloned().collect(),
        extra: targets.difference(expected).cloned().collect(),
    };
    let mismatches: Vec<TargetMismatch> = differing.into_iter().map(mismatch).collect();
    let wrong: u64 = mismatches.iter().map(|mismatch| mismatch.bundles).sum();
    let (all, names) = (count(total, "bundle"), list(expected, "and"));
    let holds = if kind == ListKind::Exactly { "holds exactly" } else { "holds at least" };
    let differ = match (kind, wrong) {
        (ListKind::Exactly, 1) => "differs",
        (ListKind::Exactly, _) => "differ",
        (ListKind::AtLeast, 1) => "falls short",
        (ListKind::AtLeast, _) => "fall short",
    };
    let objects = || subject.inventory.binaries().iter().flat_map(|binary| binary.all_code_objects());
    let is_sound = objects().all(|object| object.damage.is_none() && !object.stripped);
    let checked = subject.selection.as_ref().map_or_else(|| all.clone(), |selection| format!("{all} in {selection}"));
    let (passed, message) = match wrong {
        0 if total == 0 => (None, format!("There is no GPU code here to compare with {names}.")),
        0 if !is_sound => {
            (None, format!("Every bundle {holds} {names}, but some of that code is damaged or stripped."))
        }
        0 if subject.linking.problems.iter().any(|problem| problem.what.is_fatal()) => {
            (None, format!("Every bundle {holds} {names}, but some of the files lack what they need to load."))
        }
        0 if !is_complete => (None, format!("What could be read {holds} {names}, but some of the code could not.")),
        0 => (Some(true), format!("Every bundle {holds} {names} ({checked} checked).")),
        _ => (Some(false), format!("Not every bundle {holds} {names}: {wrong} of {all} {differ}.")),
    };
    ExpectedTargets { passed, message, mismatches }
}

/// The targets that a Tensile folder has every file for. Tensile builds some files for each XNACK mode and others for
/// both, whatever its list said, so a processor goes by the names that `expected` has for it.
fn served_by(files: &KernelFiles, expected: &BTreeSet<TargetId>) -> BTreeSet<TargetId> {
    let mut served = BTreeSet::new();
    for (processor, [without_xnack, with_xnack]) in &files.missing {
        let is_whole =
            |target: &TargetId| if target.xnack == Some(true) { with_xnack } else { without_xnack }.is_empty();
        let named: Vec<TargetId> = expected.iter().filter(|target| target.processor == *processor).cloned().collect();
        let names = if named.is_empty() { vec![TargetId::plain(processor)] } else { named };
        served.extend(names.into_iter().filter(is_whole));
    }
    served
}

/// `None` where that is not known.
fn held(shape: &Shape, registry: &Registry) -> Option<BTreeSet<TargetId>> {
    // The header cannot be wrong, as a label can. But v3's always has features, which no target list had.
    let target = |entry: &EntryShape| {
        let is_v4_or_later = entry.content.object().is_some_and(|object| object.header.version() >= Some(4));
        entry.header_target(registry).filter(|_| is_v4_or_later).or_else(|| entry.label().meant_target(registry))
    };
    match shape {
        Shape::Bundle(bundle) => {
            Some(bundle.entries.iter().filter(|entry| entry.content != Content::Empty).filter_map(target).collect())
        }
        _ => Some(shape.targets(registry).into_iter().collect()).filter(|targets: &BTreeSet<_>| !targets.is_empty()),
    }
}
