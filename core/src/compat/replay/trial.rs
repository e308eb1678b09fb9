//! Everything in the input on one GPU, and how the single loads add up.

use super::{Agent, Cause, Devices, Load, Refusal, Replay};
use crate::compat::subject::{Content, Pattern, Role, Shape};
use crate::compat::{Loader, Outcome, StepKind};

/// One replay of the whole input, in one world.
pub(crate) struct Trial {
    /// The GPU as ROCr presents it, if it does.
    pub(crate) agent: Option<Agent>,
    /// One for each pattern.
    pub(crate) patterns: Vec<PatternTrial>,
    pub(crate) outcome: Outcome,
}

pub(crate) struct PatternTrial {
    pub(crate) loader: Loader,
    /// The shapes that count for this GPU, by index, and how each fared. Never empty.
    pub(crate) loads: Vec<(usize, Load)>,
    pub(crate) outcome: Outcome,
}

impl Trial {
    /// Each load, with the indexes of its pattern and its shape.
    pub(crate) fn loads(&self) -> impl Iterator<Item = (usize, usize, &Load)> {
        let patterns = self.patterns.iter().enumerate();
        patterns.flat_map(|(pattern, trial)| trial.loads.iter().map(move |(shape, load)| (pattern, *shape, load)))
    }

    pub(crate) fn refusals(&self) -> impl Iterator<Item = &Refusal> {
        self.loads().filter_map(|(_, _, load)| load.refusal.as_ref())
    }

    /// The load that says most about the outcome: the first "no", or else the first doubt, or else the first of all.
    pub(crate) fn decisive(&self) -> Option<(usize, usize, &Load)> {
        self.loads().min_by_key(|(_, _, load)| (load.outcome() != Outcome::Fails, load.outcome() == Outcome::Loads))
    }
}

impl Replay<'_> {
    pub(super) fn trial(&self) -> Trial {
        let rocr = self.rocr_devices();
        let hip = rocr.as_ref().map_err(Cause::clone).and_then(|rocr| self.hip_devices(rocr));
        let try_pattern = |pattern: &Pattern| {
            let loader = self.loader.unwrap_or(pattern.loader);
            let devices = if loader == Loader::Hsa { &rocr } else { &hip };
            let refuse_all =
                |refusal: Refusal| (0..pattern.shapes.len()).map(|shape| (shape, refusal.clone().into())).collect();
            let loads: Vec<(usize, Load)> =
                match (pattern.hip_soname.filter(|&soname| soname != self.rules().hip_soname), devices) {
                    (Some(soname), _) => refuse_all(Cause::NeedsOtherHip { soname }.fails(StepKind::Start, None)),
                    (_, Err(cause)) => refuse_all(self.device_refusal(cause.clone(), loader)),
                    (_, Ok(devices)) => self.load_pattern(pattern, loader, devices),
                };
            PatternTrial { loader, outcome: Outcome::of_all(loads.iter().map(|(_, load)| load.outcome())), loads }
        };
        let patterns: Vec<PatternTrial> = self.patterns.iter().map(try_pattern).collect();
        let outcome = Outcome::of_all(patterns.iter().map(|pattern| pattern.outcome));
        Trial { agent: rocr.ok().map(|mut rocr| rocr.agents.swap_remove(rocr.ours)), patterns, outcome }
    }

    fn load_pattern(&self, pattern: &Pattern, loader: Loader, devices: &Devices) -> Vec<(usize, Load)> {
        let loads = pattern.shapes.iter().map(|shape| self.load(shape, loader, devices)).enumerate().collect();
        match pattern.role {
            Role::Required => loads,
            Role::Alternatives => self.own_alternatives(&pattern.shapes, loads, &devices.agents[devices.ours]),
        }
    }

    /// Of code objects for many targets, those that a program would use on this GPU.
    fn own_alternatives(&self, shapes: &[Shape], loads: Vec<(usize, Load)>, agent: &Agent) -> Vec<(usize, Load)> {
        let rank = |(shape, load): &(usize, Load)| {
            let target =
                shapes[*shape].targets(self.registry).into_iter().find(|target| self.is_meant_for(target, agent));
            let Some(target) = target else { return Some(Kinship::Borrowed).filter(|_| load.refusal.is_none()) };
            let object = shapes[*shape].content(None).and_then(Content::object);
            Some(match object {
                _ if load.refusal.is_some() && target.clash_with(&agent.isa).is_some() => Kinship::OtherMode,
                Some(object) if object.header.legacy_version.is_some() => Kinship::Legacy,
                _ if target.processor == agent.isa.processor => Kinship::Specific,
                _ => Kinship::Generic,
            })
        };
        let mut tiers = std::collections::BTreeMap::<_, Vec<_>>::new();
        for load in &loads {
            rank(load).inspect(|&rank| tiers.entry(rank).or_default().push(load.clone()));
        }
        // A tier that partly loads is what the program would use, so a later one does not make up for it.
        let used = tiers.values().position(|tier| tier.iter().any(|(_, load)| load.refusal.is_none()));
        if let Some(tier) = tiers.into_values().nth(used.unwrap_or(0)) {
            return tier;
        }

        let doubtful: Vec<_> = loads.iter().filter(|(_, load)| load.outcome() == Outcome::Unknown).cloned().collect();
        if !doubtful.is_empty() {
            return doubtful;
        }
        let (shape, mut load) = loads[0].clone();
        let cause = Cause::NoCode { offered: shapes.iter().flat_map(|shape| shape.targets(self.registry)).collect() };
        if self.input_is_incomplete {
            load.refusal = Some(cause.leaves_unknown(StepKind::Entry));
        } else if let (Some(refusal), [_, _, ..]) = (&mut load.refusal, shapes) {
            (refusal.cause, refusal.step) = (cause, StepKind::Entry);
        }
        vec![(shape, load)]
    }
}

/// How closely a code object belongs to a GPU, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    Specific,
    Generic,
    /// Code object v1 or v2.
    Legacy,
    /// For another processor, but this runtime takes it.
    Borrowed,
    /// For this processor with XNACK or sramecc the other way.
    OtherMode,
}
