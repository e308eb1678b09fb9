//! One kernel in two builds: how it got worse, and by how much.

use std::borrow::Cow;

use gfxfit_isa::{Class, Mix};
use serde::{Deserialize, Serialize};

use super::gate::{Gate, Regression};
use crate::analysis::instructions::{ClassSet, InstructionCounts, KernelPlace};
use crate::file_path::FilePath;
use crate::mach::Figures;
use crate::registry::TargetId;

const REGISTER_BYTES: u32 = 4;
/// A thread that moves this many more bytes through memory ranks with one that loses half of its waves.
const BYTES_WORTH_HALF_THE_WAVES: i64 = 256;

/// A kernel that a GPU loads from one library, in each build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelChange<'a> {
    /// Its symbol. This and the next three are the new build's, unless it was removed.
    pub name: Cow<'a, str>,
    /// Its name as in the source.
    pub demangled: Cow<'a, str>,
    /// The target ID of its code object.
    pub target: Cow<'a, str>,
    /// Its file within the package or folder. Empty if the builds are single files.
    pub member: FilePath,
    /// The target of the old build's code object, if that is another.
    pub old_target: Option<Cow<'a, str>>,
    /// The GPU that it was compared on; of several, the one where it fares worst. `None` for code that no GPU loads.
    pub gpu: Option<TargetId>,
    /// `None` if it was added.
    pub old: Option<KernelUsage>,
    /// `None` if it was removed.
    pub new: Option<KernelUsage>,
    /// How it got worse, if it did.
    pub regressions: Vec<Regression>,
    /// The allow-list names it, or it was removed with a GPU that the list names.
    pub allowed: bool,
    /// Where its code is, in the old build and in the new.
    #[serde(skip)]
    pub(super) places: [Option<KernelPlace<'a>>; 2],
}

/// A kernel in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelUsage {
    /// What it uses.
    #[serde(flatten)]
    pub figures: Figures,
    /// On the GPU that it was compared on.
    pub waves_per_simd: Option<u32>,
    /// Its own, by class. `None` if they could not be decoded.
    #[serde(default)]
    pub instructions: Option<InstructionCounts>,
    /// The classes that it has, with the functions that it calls.
    #[serde(skip)]
    pub(super) reached: ClassSet,
}

impl KernelUsage {
    /// Less the size of its code and the numbers of its instructions, which change with every compiler. Which classes it
    /// has stays, and so do the numbers that tell an atomic's fate.
    pub(super) fn essence(&self) -> Self {
        let figures = Figures { code_size: None, reserved: [0; 2], ..self.figures };
        let kept = |counts: InstructionCounts| {
            let counts_atomics =
                |class| matches!(class, Class::Atomic | Class::CasLoop) && counts.of(Class::CasLoop) > 0;
            InstructionCounts(Mix::new(0, 0, |class| if counts_atomics(class) { counts.of(class) } else { 0 }))
        };
        Self { figures, instructions: self.instructions.map(kept), ..*self }
    }

    fn count(&self, class: Class) -> u32 {
        self.instructions.map_or(0, |counts| counts.of(class))
    }

    pub(super) fn spills(&self) -> u32 {
        self.figures.vgpr_spills.unwrap_or(0)
    }

    /// A measure of what a thread keeps in memory, by which fewer spills make up for a little more scratch. Scalar spills
    /// that stay in vector registers cost no memory traffic, and do not count.
    pub(super) fn memory(&self) -> i64 {
        i64::from(self.figures.scratch.unwrap_or(0)) + i64::from(self.spills()) * i64::from(REGISTER_BYTES)
    }
}

pub(super) fn regressions(old: &KernelUsage, new: &KernelUsage) -> Vec<Regression> {
    // A stub takes next to nothing, so a kernel that replaces one is bound to take more.
    if old.figures.stub && !new.figures.stub {
        return Vec::new();
    }
    let spills_more = new.spills() > old.spills() || new.memory() > old.memory();
    let has_fewer_waves = old.waves_per_simd.zip(new.waves_per_simd).is_some_and(|(old, new)| new < old);
    let found = [
        has_lost_instructions(old, new).then_some(Regression::Instructions),
        spills_more.then_some(Regression::Spills),
        has_fewer_waves.then_some(Regression::Occupancy),
    ];
    found.into_iter().flatten().collect()
}

/// Fewer of a class is no loss, since a loop may only be unrolled less.
fn has_lost_instructions(old: &KernelUsage, new: &KernelUsage) -> bool {
    if new.figures.stub || old.instructions.and(new.instructions).is_none() {
        return new.figures.stub && !old.figures.stub;
    }
    let is_gone = |class| old.reached.has(class) && !new.reached.has(class);
    // `printf` and `assert` have atomics of their own, so those of a callee say nothing.
    let (had, has) = (old.count(Class::Atomic), new.count(Class::Atomic));
    let lost_atomics = has < had && (is_gone(Class::Atomic) || new.count(Class::CasLoop) > old.count(Class::CasLoop));
    is_gone(Class::Matrix) || (is_gone(Class::Dot) && !new.reached.has(Class::Matrix)) || lost_atomics
}

/// How much worse it got, with lost waves and added memory on one scale. It is negative for a kernel that got better.
pub(super) fn harm(old: Option<&KernelUsage>, new: Option<&KernelUsage>) -> i64 {
    const WHOLE: i64 = 1_000_000;
    let Some(new) = new else { return 0 };
    let by_instructions = match old {
        Some(old) if has_lost_instructions(old, new) => 2 * WHOLE,
        Some(old) if old.figures.stub && !new.figures.stub => -2 * WHOLE,
        _ => 0,
    };
    let added = new.memory() - old.map_or(0, KernelUsage::memory);
    let by_memory = WHOLE * added / (added.abs() + BYTES_WORTH_HALF_THE_WAVES);
    let waves = old.and_then(|old| old.waves_per_simd.zip(new.waves_per_simd));
    let by_waves =
        waves.map_or(0, |(old, new)| WHOLE * (i64::from(old) - i64::from(new)) / i64::from(old.max(new).max(1)));
    by_instructions + by_memory + by_waves
}

/// What became of a kernel. A [`Diff`](super::Diff) lists its kernels in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ChangeKind {
    /// It has a regression that the allow-list does not excuse.
    Worse,
    /// It has a regression that the allow-list excuses.
    Allowed,
    /// Only the old build has it.
    Removed,
    /// Its figures differ, but it is neither worse nor better.
    Changed,
    /// It keeps less in memory, has more waves, or is a stub no more.
    Better,
    /// Only the new build has it.
    Added,
}

impl KernelChange<'_> {
    pub(super) fn harm(&self) -> i64 {
        harm(self.old.as_ref(), self.new.as_ref())
    }

    pub(super) fn fails(&self, gate: &Gate) -> bool {
        !self.allowed && self.regressions.iter().any(|regression| gate.fail_on.contains(regression))
    }

    pub(super) fn is_new_stub(&self) -> bool {
        self.regressions.contains(&Regression::Instructions) && self.new.is_some_and(|new| new.figures.stub)
    }

    /// What became of it.
    pub fn kind(&self) -> ChangeKind {
        match (&self.regressions[..], self.old, self.new) {
            _ if self.allowed => ChangeKind::Allowed,
            ([_, ..], ..) => ChangeKind::Worse,
            (_, _, None) => ChangeKind::Removed,
            (_, None, _) => ChangeKind::Added,
            _ if self.harm() < 0 => ChangeKind::Better,
            _ => ChangeKind::Changed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn side(spills: u32, scratch: u32, waves: u32) -> KernelUsage {
        let figures = Figures { vgpr_spills: Some(spills), scratch: Some(scratch), ..Figures::default() };
        KernelUsage { figures, waves_per_simd: Some(waves), instructions: None, reached: ClassSet::default() }
    }

    #[test]
    fn fewer_spills_make_up_for_a_little_more_scratch_but_not_for_much() {
        let (old, better) = (side(20, 80, 2), side(10, 84, 4));
        assert!(regressions(&old, &better).is_empty() && harm(Some(&old), Some(&better)) < 0);
        assert_eq!(regressions(&old, &side(19, 4000, 2)), [Regression::Spills]);
        assert_eq!(regressions(&old, &side(20, 84, 2)), [Regression::Spills]);
    }
}
