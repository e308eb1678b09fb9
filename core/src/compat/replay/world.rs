//! Facts that nobody has stated. The replay is run for each way that they could be, and never guesses.

use std::cell::RefCell;

use crate::release::Known;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    SrameccIsOn,
    /// On an APU, where the driver decides.
    XnackIsOn,
    /// Whether the driver honours `HSA_XNACK=1`.
    XnackIsGranted,
    RuntimeKnowsNewTarget,
    PerNodeOverrideIsRead,
    CompressedVersionIsRead(u16),
    CodeObjectVersionIsRead(u8),
    GenericsAreSoughtInCompressedBundles,
    LabelIsUnderstood,
    /// Of two kinds of GPU that match one entry, whether the first gets it.
    ContestedEntryGoesToFirst,
    /// Between gfx1250 and gfx1250-strict, which share a version.
    SameVersionIsEnough,
    HipTakesXnackOffCode,
    VariableIsHarmless(String),
    /// Where a package has no build for this very release.
    NearestBuildIsUsed,
    KpackFallsThrough,
    KpackChoosesPerGpu,
    /// Whether Windows or WSL offers a GPU with this processor.
    PlatformHasGpu(String),
    WindowsTakesGeneric(String),
    WslBuildReadsOverride,
}

/// One way that the unstated facts could be.
pub(crate) struct World {
    assumed: RefCell<Vec<(Fact, bool)>>,
}

impl World {
    /// The first time that a fact comes up it is taken as true, and [`explore`] comes back for false.
    pub(crate) fn assume(&self, fact: Fact) -> bool {
        let mut assumed = self.assumed.borrow_mut();
        if let Some(&(_, value)) = assumed.iter().find(|(known, _)| *known == fact) {
            return value;
        }
        assumed.push((fact, true));
        true
    }

    pub(crate) fn settle(&self, known: Known, fact: Fact) -> bool {
        known == Known::Yes || (known == Known::Unsettled && self.assume(fact))
    }
}

pub(crate) struct Explored<T> {
    pub(crate) assumed: Vec<(Fact, bool)>,
    pub(crate) result: T,
}

/// Runs `replay` once for each combination of the facts that it asks about. There is always at least one result.
pub(crate) fn explore<T>(replay: impl Fn(&World) -> T) -> Vec<Explored<T>> {
    let (mut results, mut next) = (Vec::new(), Vec::new());
    loop {
        let world = World { assumed: RefCell::new(next) };
        let result = replay(&world);
        let assumed = world.assumed.into_inner();
        next = assumed.clone();
        results.push(Explored { assumed, result });
        let Some(last_true) = next.iter().rposition(|&(_, value)| value) else { return results };
        next.truncate(last_true + 1);
        next[last_true].1 = false;
    }
}

/// The facts on which `key` turns: those in which two worlds with different keys differ, and in nothing else.
pub(crate) fn deciding_facts<T, K: PartialEq>(worlds: &[Explored<T>], key: impl Fn(&T) -> K) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (index, one) in worlds.iter().enumerate() {
        for other in worlds[..index].iter().filter(|other| key(&other.result) != key(&one.result)) {
            let mut differing =
                one.assumed.iter().filter(|(fact, value)| other.assumed.contains(&(fact.clone(), !value)));
            if let (Some((fact, _)), None) = (differing.next(), differing.next())
                && !facts.contains(fact)
            {
                facts.push(fact.clone());
            }
        }
    }
    facts
}
