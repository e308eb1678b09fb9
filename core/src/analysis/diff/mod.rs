//! Two builds compared by what each GPU loads, library by library.

mod allow;
mod change;
mod coverage;
mod gate;
mod headline;
mod kernels;
mod listing;
mod load_sets;
mod names;
mod pairs;
mod text;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use self::allow::AllowList;
pub use self::allow::UnusedLine;
pub use self::change::{ChangeKind, KernelChange, KernelUsage};
use self::coverage::Coverage;
pub use self::coverage::Loss;
pub use self::gate::{Gate, Regression};
use self::headline::HeadlineFacts;
use self::kernels::KernelChanges;
use self::load_sets::BuildCode;
use self::pairs::Pairing;
use super::kernels::{Depth, KernelTable};
use super::library::{BuildFiles, Libraries};
use super::size::{Breakdown, StreamMaps};
use super::{Build, caveats};
use crate::compat::{Question, Reach, Reached};
use crate::extract::plan_extraction;
use crate::inventory::{FileKind, Inventory};
use crate::problem::Problem;
use crate::question_error::QuestionError;
use crate::registry::TargetId;

/// What `diff --json` prints. It borrows the kernels' names, which can be thousands of bytes long and repeat by target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff<'a> {
    /// What got worse, and then what could not be compared.
    pub message: String,
    /// `None` if nothing fails the gate, but something could not be read, judged or compared.
    pub passed: Option<bool>,
    /// The regressions that fail the gate.
    pub failed_on: Vec<Regression>,
    /// GPUs that load less of some library than they did, or might have.
    pub gpus_lost: Vec<TargetId>,
    /// Those of them that the allow-list names.
    pub gpus_allowed: Vec<TargetId>,
    /// GPUs that load more.
    pub gpus_gained: Vec<TargetId>,
    /// GPUs on which the old build loads, and the new one cannot be judged.
    pub gpus_unknown: Vec<TargetId>,
    /// The lost GPUs, by file.
    pub losses: Vec<Loss>,
    /// Stored bytes, by target ID. Targets that share a compressed stream get its bytes in proportion to their sizes.
    pub targets: BTreeMap<TargetId, TargetChange>,
    /// Those that differ in a figure or in which classes of instructions they have, worst first.
    pub kernels: Vec<KernelChange<'a>>,
    /// How many do not.
    pub unchanged_kernels: u64,
    /// The lines of the allow-list that match nothing.
    pub unused_lines: Vec<UnusedLine>,
    /// What could not be read, of either.
    pub problems: Vec<Problem>,
}

/// `None` where a build lacks the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TargetChange {
    /// In the old build.
    pub old_bytes: Option<u64>,
    /// In the new.
    pub new_bytes: Option<u64>,
}

/// Compares two builds by what each GPU loads of them. The GPUs are the question's, or else every current one.
///
/// # Errors
///
/// If the question cannot be put, or the allow-list is too large or is not text.
pub fn diff<'a>(
    old: &'a Build<'_>,
    new: &'a Build<'_>,
    question: &Question,
    gate: &Gate,
) -> Result<Diff<'a>, QuestionError> {
    let (builds, mut allow_list) = ([old, new], AllowList::new(&gate.allow_list)?);
    let question = question.parse()?;
    let [old, new] = builds.map(|build| build.inventory().filtered(&question.filter));
    let inventories = [&*old?, &*new?];
    let reaches = inventories.map(|inventory| Reach::of(inventory, &inventories, &question));
    let (mut reached, registry) = (reaches.each_ref().map(|reach| reach.on_each_gpu(None)), reaches[0].registry());

    let [old, new] = [0, 1].map(|side| kernels_in(builds[side], inventories[side]));
    let ((old_table, old_problems), (new_table, new_problems)) = (old?, new?);
    let (tables, problems) = ([old_table, new_table], [old_problems, new_problems]);
    let names = names::numbered(tables);
    let build_codes = [0, 1].map(|side| BuildCode::of(inventories[side], tables[side]));
    let kernels_of = [0, 1].map(|side| kernels::names_by_file(&build_codes[side], tables[side], &names[side]));
    let files = [0, 1].map(|side| BuildFiles {
        inventory: inventories[side],
        paths: inventories[side].binaries().iter().map(|binary| builds[side].member(&binary.path)).collect(),
        other_paths: inventories[side].other_files().iter().map(|file| builds[side].member(&file.path)).collect(),
        kernels: &kernels_of[side],
    });
    let libraries = Libraries::paired(&files);
    for file in newly_unlinkable(&reaches, &libraries) {
        reached[1].iter_mut().for_each(|gpu| gpu.refuse(file));
    }
    let reached = reached.each_ref().map(Vec::as_slice);
    let coverage = Coverage::of(&libraries, reached, files.each_ref().map(|files| &files.paths[..]));

    let mut load_sets =
        load_sets::for_gpus(&build_codes, reached, libraries.each_ref().map(|it| &it.of_file[..]), registry);
    if reaches[0].is_survey {
        load_sets.extend(load_sets::for_the_rest(&build_codes, &load_sets, registry));
    }
    let gpus: Vec<&TargetId> = reached[0].iter().map(|reached| &reached.gpu).collect();
    let changes = KernelChanges {
        builds,
        tables,
        pairing: Pairing { tables, names: &names, libraries: &libraries },
        load_sets: &load_sets,
        is_whole: problems.each_ref().map(Vec::is_empty),
        gate,
    };
    let (kernels, tally, allowed_gpus) = changes.list(&mut allow_list, &gpus, registry);

    let mut diff = Diff {
        gpus_lost: coverage.lost.iter().cloned().collect(),
        gpus_allowed: coverage.lost.iter().filter(|gpu| allowed_gpus.contains(gpu)).cloned().collect(),
        gpus_gained: coverage.gained.iter().cloned().collect(),
        gpus_unknown: coverage.unknown.iter().cloned().collect(),
        losses: coverage.losses.clone(),
        targets: sizes(inventories),
        kernels,
        unchanged_kernels: tally.unchanged as u64,
        unused_lines: allow_list.unused_lines(tables),
        problems: problems.concat(),
        ..Diff::default()
    };
    diff.failed_on = gate.fail_on.iter().copied().filter(|&regression| diff.has(regression)).collect();
    let old_loads = reached[0].iter().any(Reached::has_any);
    let findings = HeadlineFacts {
        coverage,
        tally,
        fail_on: &gate.fail_on,
        old_loads_nowhere: (!old_loads).then(|| caveats::loads_nowhere(&reaches[0], reached[0])),
        idle_libraries: caveats::idle_libraries(&reaches[0], reached[0]).filter(|_| old_loads),
        unfinished_files: inventories.map(unfinished_files).into_iter().max().unwrap_or(0),
        undecoded_kernels: tables.map(KernelTable::undecoded).into_iter().max().unwrap_or(0),
        left_out: caveats::left_out(&builds.map(Build::inventory), &inventories),
    };
    (diff.passed, diff.message) = findings.conclude(&diff);
    Ok(diff)
}

impl Diff<'_> {
    fn has(&self, regression: Regression) -> bool {
        match regression {
            Regression::Coverage => self.gpus_lost.len() > self.gpus_allowed.len(),
            _ => self.kernels_with(regression) > 0,
        }
    }

    fn kernels_with(&self, regression: Regression) -> usize {
        self.kernels.iter().filter(|change| !change.allowed && change.regressions.contains(&regression)).count()
    }
}

/// The new build's files that the dynamic linker refuses. If it refused the old one too, their code can still be compared.
fn newly_unlinkable(reaches: &[Reach<'_>; 2], libraries: &[Libraries; 2]) -> Vec<usize> {
    let before: HashSet<usize> = reaches[0].unlinkable_files().map(|file| libraries[0].of_file[file]).collect();
    reaches[1].unlinkable_files().filter(|&file| !before.contains(&libraries[1].of_file[file])).collect()
}

/// A table with the kernels of the files that are compared, and what could not be read of those.
fn kernels_in<'a>(build: &'a Build<'_>, kept: &Inventory) -> Result<(&'a KernelTable, Vec<Problem>), QuestionError> {
    let objects = plan_extraction(kept, &Question::default())?;
    let table = build.kernel_table(&objects, Depth::Instructions);
    Ok((table, [kept.problems(), &table.problems_in(&table.indexes_of(&objects))].concat()))
}

fn sizes(inventories: [&Inventory; 2]) -> BTreeMap<TargetId, TargetChange> {
    let [old, new] = inventories.map(|inventory| Breakdown::of(inventory, &StreamMaps::default()).targets);
    let mut changes = BTreeMap::<TargetId, TargetChange>::new();
    for (target, cost) in old {
        changes.entry(target).or_default().old_bytes = Some(cost.bytes.stored_bytes);
    }
    for (target, cost) in new {
        changes.entry(target).or_default().new_bytes = Some(cost.bytes.stored_bytes);
    }
    changes
}

/// Those whose GPU code is bitcode or SPIR-V, or is kept elsewhere.
fn unfinished_files(inventory: &Inventory) -> usize {
    let has_archives = inventory.binaries().iter().any(|binary| binary.kind == FileKind::Kpack);
    let without_code = inventory.binaries().iter().filter(|binary| binary.all_code_objects().next().is_none());
    without_code.filter(|binary| binary.kpack_archives.is_empty() || !has_archives).count()
}
