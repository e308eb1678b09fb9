//! How many instructions of each class a kernel has.

use std::collections::HashSet;

use gfxfit_isa::{Class, Mix};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::mach::MachineCode;

const TOTAL: &str = "total";
const UNKNOWN: &str = "unknown";

/// Those of a kernel's own code, by [`Class`]. In JSON it is an object with each class's name, `total` and `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "IndexMap<String, u32>"))]
#[serde(into = "IndexMap<&str, u32>", from = "IndexMap<String, u32>")]
pub struct InstructionCounts(pub(crate) Mix);

impl InstructionCounts {
    /// Of any class or none.
    pub fn total(&self) -> u32 {
        self.0.total
    }

    /// The words that are no instruction of its processor. They are not in the total.
    pub fn unknown(&self) -> u32 {
        self.0.unknown
    }

    /// Of one class. An instruction may be of several.
    pub fn of(&self, class: Class) -> u32 {
        self.0[class]
    }

    /// Each with its name in JSON and CSV: the total, each class, and the unknown words.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, u32)> + use<> {
        let mix = self.0;
        [(TOTAL, mix.total)]
            .into_iter()
            .chain(Class::ALL.map(|class| (class.name(), mix[class])))
            .chain([(UNKNOWN, mix.unknown)])
    }
}

impl From<InstructionCounts> for IndexMap<&str, u32> {
    fn from(counts: InstructionCounts) -> Self {
        counts.named().collect()
    }
}

impl From<IndexMap<String, u32>> for InstructionCounts {
    fn from(named: IndexMap<String, u32>) -> Self {
        let count = |name: &str| named.get(name).copied().unwrap_or(0);
        Self(Mix::new(count(TOTAL), count(UNKNOWN), |class| count(class.name())))
    }
}

/// A kernel's counts, and the classes that it has with the functions that it calls. Inlining changes only the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Counted {
    pub(crate) own: InstructionCounts,
    pub(crate) reached: ClassSet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ClassSet(u16);

impl ClassSet {
    fn of(mix: &Mix) -> Self {
        Class::ALL.into_iter().filter(|&class| mix[class] > 0).collect()
    }

    pub(crate) fn has(self, class: Class) -> bool {
        self.0 >> class as u16 & 1 == 1
    }
}

impl FromIterator<Class> for ClassSet {
    fn from_iter<I: IntoIterator<Item = Class>>(classes: I) -> Self {
        Self(classes.into_iter().fold(0, |set, class| set | 1 << class as u16))
    }
}

/// For each of the routines.
pub(crate) fn count_all(code: &MachineCode<'_>) -> Vec<Counted> {
    let counted = |mix: Mix| Counted { own: InstructionCounts(mix), reached: ClassSet::of(&mix) };
    let mut all: Vec<Counted> = code.routines.iter().map(|routine| counted(routine.function.mix())).collect();
    let mut callers = vec![Vec::new(); all.len()];
    for caller in
        (0..all.len()).filter(|&index| all[index].own.of(Class::Call) > 0 || !code.routines[index].is_kernel())
    {
        code.callees(caller).into_iter().for_each(|callee| callers[callee].push(caller));
    }
    // A set can grow only once for each class, so this ends soon.
    let mut grown: HashSet<usize> = (0..all.len()).filter(|&index| !callers[index].is_empty()).collect();
    while !grown.is_empty() {
        for callee in std::mem::take(&mut grown) {
            for &caller in &callers[callee] {
                let reached = ClassSet(all[caller].reached.0 | all[callee].reached.0);
                grown.extend((std::mem::replace(&mut all[caller].reached, reached) != reached).then_some(caller));
            }
        }
    }
    all
}
