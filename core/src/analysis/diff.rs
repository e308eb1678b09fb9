//! Two builds compared: the GPUs that they reach, their sizes and their kernels.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::gate::{Gate, Regression};
use super::size::account;
use super::table::{KernelTable, Row};
use crate::compact::OrderBy;
use crate::compat::{Outcome, Question, QuestionError, Reach, lost};
use crate::inventory::Inventory;
use crate::mach::Figures;
use crate::paste::pattern;
use crate::problem::Problem;
use crate::registry::TargetId;

/// One side.
pub struct Build<'a> {
    /// What the paths in it begin with: the name of its file or folder.
    pub root: &'a str,
    /// What was read.
    pub inventory: &'a Inventory,
    /// All of its kernels.
    pub kernels: &'a KernelTable,
}

/// What `diff --json` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diff {
    /// The whole in a sentence or two.
    pub message: String,
    /// `None` if nothing fails the gate, but something could not be read, judged or compared.
    pub passed: Option<bool>,
    /// The regressions that fail the gate.
    pub failed_on: Vec<Regression>,
    /// GPUs on which the old build loads, or may, and the new one does less.
    pub gpus_lost: Vec<TargetId>,
    /// The reverse.
    pub gpus_gained: Vec<TargetId>,
    /// GPUs on which the old build loads, and the new one cannot be judged.
    pub gpus_unknown: Vec<TargetId>,
    /// Stored bytes, by target ID.
    pub targets: BTreeMap<TargetId, TargetChange>,
    /// Those that differ in more than their code's size, worst first.
    pub kernels: Vec<KernelChange>,
    /// How many do not.
    pub unchanged_kernels: u64,
    /// What could not be read, of either.
    pub problems: Vec<Problem>,
}

/// `None` where a build lacks the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TargetChange {
    /// In the old build.
    pub old_bytes: Option<u64>,
    /// In the new.
    pub new_bytes: Option<u64>,
}

/// One kernel of one member, for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelChange {
    /// Mangled.
    pub name: String,
    /// The same if it is not.
    pub demangled: String,
    /// Of its code object.
    pub target: String,
    /// Its file within the package or folder. Empty if the builds are single files.
    pub member: String,
    /// `None` if it was added.
    pub old: Option<Side>,
    /// `None` if it was removed.
    pub new: Option<Side>,
    /// How it got worse, if it did.
    pub regressions: Vec<Regression>,
    /// The allow-list names it.
    pub allowed: bool,
}

/// A kernel in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Side {
    /// What it uses.
    #[serde(flatten, deserialize_with = "crate::compact::flattened")]
    pub figures: Figures,
    /// By its own target's figures.
    pub waves_per_simd: Option<u32>,
}

/// GPUs are judged as `question` asks, or else over every current one.
pub fn diff(builds: [Build<'_>; 2], question: &Question, gate: &Gate) -> Result<Diff, QuestionError> {
    let (fail_on, allowed) = (gate.regressions()?, gate.patterns()?);
    let is_allowed = |names: &[&str]| allowed.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)));
    let [old, new] = builds.each_ref().map(|build| build.inventory.filtered(&question.include, &question.exclude));
    let inventories = [&*old?, &*new?];
    let [before, after] = inventories.map(|inventory| Ok(Reach::of(inventory, &inventories, question)?.outcomes(None)));
    let (before, after) = (before?, after?);
    let mut diff = Diff { gpus_lost: lost(&before, &after), gpus_gained: lost(&after, &before), ..Diff::default() };
    let doubted = before.iter().zip(&after).filter(|(old, new)| (old.1, new.1) == (Outcome::Loads, Outcome::Unknown));
    diff.gpus_unknown = doubted.map(|(old, _)| old.0.clone()).collect();
    for (target, size) in account(inventories[0]).targets {
        diff.targets.entry(target).or_default().old_bytes = Some(size.bytes.stored_bytes);
    }
    for (target, size) in account(inventories[1]).targets {
        diff.targets.entry(target).or_default().new_bytes = Some(size.bytes.stored_bytes);
    }

    let kept = inventories.map(|inventory| inventory.binaries().iter().map(|binary| binary.path.as_str()).collect());
    compare_kernels(&builds, &kept, &mut diff);
    for change in diff.kernels.iter_mut().filter(|change| !change.regressions.is_empty()) {
        change.allowed =
            is_allowed(&[&change.name, &change.demangled, change.demangled.split('(').next().unwrap_or_default()]);
    }
    diff.kernels.order_by(KernelChange::rank);
    let has = |regression: &Regression| match regression {
        Regression::Coverage => diff.gpus_lost.iter().any(|gpu| !is_allowed(&[&gpu.to_string(), gpu.processor()])),
        _ => diff.kernels.iter().any(|change| !change.allowed && change.regressions.contains(regression)),
    };
    diff.failed_on = fail_on.into_iter().filter(has).collect();
    diff.problems = builds.iter().flat_map(|build| build.kernels.problems.clone()).collect();
    let is_whole = diff.problems.is_empty()
        && diff.gpus_unknown.is_empty()
        && !diff.targets.is_empty()
        && !diff.shares_no_kernel();
    diff.passed = if diff.failed_on.is_empty() { is_whole.then_some(true) } else { Some(false) };
    diff.message = diff.headline();
    Ok(diff)
}

/// A kernel's name repeats across members, and across the bundles of one member. Among those, equals pair off first.
fn compare_kernels(builds: &[Build<'_>; 2], kept: &[HashSet<&str>; 2], diff: &mut Diff) {
    let members = paired_members(builds, kept);
    let mut groups = IndexMap::<(&str, &str, &str), [Vec<(Side, &Row)>; 2]>::new();
    for (side, Build { kernels: table, .. }) in builds.iter().enumerate() {
        for row in &table.rows {
            let object = &table.objects[row.object];
            let Some(member) = members[side].get(object.place.source.as_str()) else { continue };
            let figures = Side { figures: row.figures, waves_per_simd: table.unnamed(row, None).waves_per_simd };
            groups.entry((member, &table.names[row.name], &object.target)).or_default()[side].push((figures, row));
        }
    }
    let old_targets: HashSet<&str> = builds[0].kernels.objects.iter().map(|object| object.target.as_str()).collect();
    for ((member, name, target), [old, mut new]) in groups {
        let mut spare = HashMap::<Side, usize>::new();
        new.iter().for_each(|(side, _)| *spare.entry(side.essence()).or_default() += 1);
        let mut take =
            |side: &Side| spare.get_mut(&side.essence()).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        let (same, old): (Vec<_>, Vec<_>) = old.into_iter().partition(|(side, _)| take(side));
        new.retain(|(side, _)| take(side));
        diff.unchanged_kernels += same.len() as u64;
        for place in 0..old.len().max(new.len()) {
            let (old, new) = (old.get(place), new.get(place));
            let demangled = new
                .map(|(_, row)| builds[1].kernels.demangled(row.name))
                .or(old.map(|(_, row)| builds[0].kernels.demangled(row.name)));
            let [name, demangled, target, member] =
                [name, demangled.unwrap_or_default(), target, member].map(str::to_owned);
            let [old, new] = [old, new].map(|kernel| kernel.map(|(side, _)| *side));
            // Every kernel of a new target is new, and none of them got worse.
            let regressions =
                new.filter(|_| old_targets.contains(&*target)).map(|new| regressions(old, new)).unwrap_or_default();
            diff.kernels.push(KernelChange { name, demangled, target, member, old, new, regressions, allowed: false });
        }
    }
}

/// For each side, the member that each binary's path counts as. Names that differ only in version numbers are one.
fn paired_members<'a>(builds: &[Build<'_>; 2], kept: &[HashSet<&'a str>; 2]) -> [HashMap<&'a str, &'a str>; 2] {
    let relative = |side: usize, path: &'a str| {
        path.strip_prefix(builds[side].root).unwrap_or(path).trim_start_matches(['!', '/', '\\'])
    };
    let [mut old, new] =
        [0, 1].map(|side| kept[side].iter().map(|&path| (path, relative(side, path))).collect::<HashMap<_, _>>());
    let names = [&old, &new].map(|members| members.values().copied().collect::<HashSet<&str>>());
    let mut strays = HashMap::<String, [Vec<&str>; 2]>::new();
    for side in [0, 1] {
        for &member in names[side].difference(&names[1 - side]) {
            let likeness = if names.iter().all(|names| names.len() == 1) {
                String::new()
            } else {
                pattern!(r"\d+(\.\d+)+").replace_all(member, "#").into_owned()
            };
            strays.entry(likeness).or_default()[side].push(member);
        }
    }
    let pairs = strays.into_values().filter(|sides| sides.iter().all(|members| members.len() == 1));
    let renamed: HashMap<&str, &str> = pairs.map(|[old, new]| (old[0], new[0])).collect();
    old.values_mut().for_each(|member| *member = renamed.get(member).copied().unwrap_or(member));
    [old, new]
}

/// Scalar spills that stay in vector registers cost no memory traffic, and do not count.
fn regressions(old: Option<Side>, new: Side) -> Vec<Regression> {
    let grew = |figure: fn(&Figures) -> Option<u32>| {
        figure(&new.figures).unwrap_or(0) > old.and_then(|old| figure(&old.figures)).unwrap_or(0)
    };
    let spills = grew(|figures| figures.vgpr_spills) || (old.is_some() && grew(|figures| figures.scratch));
    let waves = old.and_then(|old| old.waves_per_simd.zip(new.waves_per_simd));
    [spills.then_some(Regression::Spills), waves.filter(|(old, new)| new < old).map(|_| Regression::Occupancy)]
        .into_iter()
        .flatten()
        .collect()
}

impl Side {
    /// Less the size of its code, which changes with every compiler.
    fn essence(&self) -> Self {
        Self { figures: Figures { code_size: None, reserved: [0; 2], ..self.figures }, ..*self }
    }
}

impl KernelChange {
    fn rank(&self) -> impl Ord + use<> {
        let change = |figure: fn(&Side) -> Option<u32>| {
            let [old, new] = [self.old, self.new].map(|side| i64::from(side.as_ref().and_then(figure).unwrap_or(0)));
            new - old
        };
        let kind = (
            self.regressions.is_empty(),
            self.allowed,
            self.regressions.first().copied(),
            self.old.and(self.new).is_none(),
        );
        (
            kind,
            -change(|side| side.figures.scratch),
            change(|side| side.waves_per_simd),
            -change(|side| side.figures.vgprs),
        )
    }
}
