//! One kernel in two builds: how it got worse, and by how much.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::gate::{Gate, Regression};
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
}

impl KernelUsage {
    /// Less the size of its code, which changes with every compiler.
    pub(super) fn essence(&self) -> Self {
        Self { figures: Figures { code_size: None, reserved: [0; 2], ..self.figures }, ..*self }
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
    let spills_more = new.spills() > old.spills() || new.memory() > old.memory();
    let has_fewer_waves = old.waves_per_simd.zip(new.waves_per_simd).is_some_and(|(old, new)| new < old);
    let found = [spills_more.then_some(Regression::Spills), has_fewer_waves.then_some(Regression::Occupancy)];
    found.into_iter().flatten().collect()
}

/// How much worse it got, with lost waves and added memory on one scale. It is negative for a kernel that got better.
pub(super) fn harm(old: Option<&KernelUsage>, new: Option<&KernelUsage>) -> i64 {
    const WHOLE: i64 = 1_000_000;
    let Some(new) = new else { return 0 };
    let added = new.memory() - old.map_or(0, KernelUsage::memory);
    let by_memory = WHOLE * added / (added.abs() + BYTES_WORTH_HALF_THE_WAVES);
    let waves = old.and_then(|old| old.waves_per_simd.zip(new.waves_per_simd));
    let by_waves =
        waves.map_or(0, |(old, new)| WHOLE * (i64::from(old) - i64::from(new)) / i64::from(old.max(new).max(1)));
    by_memory + by_waves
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
    /// It keeps less in memory, or has more waves.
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
        KernelUsage { figures, waves_per_simd: Some(waves) }
    }

    #[test]
    fn fewer_spills_make_up_for_a_little_more_scratch_but_not_for_much() {
        let (old, better) = (side(20, 80, 2), side(10, 84, 4));
        assert!(regressions(&old, &better).is_empty() && harm(Some(&old), Some(&better)) < 0);
        assert_eq!(regressions(&old, &side(19, 4000, 2)), [Regression::Spills]);
        assert_eq!(regressions(&old, &side(20, 84, 2)), [Regression::Spills]);
    }
}
