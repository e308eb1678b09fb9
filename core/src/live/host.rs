//! A host's GPUs as its runtime reports them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use words::list;

use super::{Failure, FailureCode};
use crate::compat::environment::{CUDA_VISIBLE, HIP_VISIBLE, affects_loading, shows_in_agents};
use crate::compat::{Question, check};
use crate::inventory::Inventory;
use crate::registry::IsaName;

/// What `gfxfit agents --json` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Host {
    /// The release, as `--rocm` takes it. `None` if there is no runtime, or it does not tell.
    pub rocm: Option<String>,
    /// The GPUs that ROCr lists, in its order.
    pub agents: Vec<Agent>,
    /// The GPUs that the driver has and ROCr passed over.
    pub skipped: Vec<SkippedGpu>,
    /// The variables that are set and that affect loading.
    pub env: BTreeMap<String, String>,
    /// The file that ROCr was loaded from.
    pub hsa_library: Option<String>,
    /// The file that HIP was loaded from.
    pub hip_library: Option<String>,
    /// Each with its remedy.
    pub problems: Vec<Failure>,
}

/// One GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Agent {
    /// As the runtime presents it, so after any override.
    pub processor: String,
    /// What the driver says that it is, if an override makes it another.
    pub real_processor: Option<String>,
    /// The product's name.
    pub name: String,
    /// Full ISA names: its own, then its generic if the runtime lists one.
    pub isas: Vec<String>,
    /// Its topology node.
    pub node: Option<u32>,
    /// `domain:bus:device.function`.
    pub pci: String,
    /// Threads in a wave, by default.
    pub wave_size: u32,
    /// As ROCr counts them.
    pub compute_units: u32,
    /// Its largest pool of memory.
    pub memory_bytes: u64,
    /// Threads in a workgroup.
    pub max_workgroup_size: u32,
    /// The same along each axis.
    pub max_workgroup_dimensions: [u16; 3],
    /// Threads in a grid.
    pub max_grid_size: u32,
    /// The same along each axis.
    pub max_grid_dimensions: [u32; 3],
    /// Its index in HIP. `None` if HIP does not accept it, or is told to hide it.
    pub hip_device: Option<usize>,
}

/// A GPU that only the driver has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SkippedGpu {
    /// From the driver's topology.
    pub processor: String,
    /// Its node there.
    pub node: u32,
}

/// A real card, whether or not the runtime lists it.
pub(crate) struct Card<'a> {
    pub(crate) processor: &'a str,
    pub(crate) node: Option<u32>,
    pub(crate) agent: Option<&'a Agent>,
    /// Into [`Host::agents`].
    pub(crate) index: Option<usize>,
}

impl Agent {
    /// Its ISAs without their triples: `gfx90a:sramecc+:xnack-`.
    pub fn targets(&self) -> Vec<String> {
        let target = |isa: &String| isa.parse::<IsaName>().map_or_else(|_| isa.clone(), |isa| isa.target().to_string());
        self.isas.iter().map(target).collect()
    }

    /// The first of those.
    pub fn target(&self) -> String {
        self.targets().into_iter().next().unwrap_or_else(|| self.processor.clone())
    }
}

impl Host {
    /// Asks about this host's cards, release and variables.
    pub fn question(&self) -> Question {
        // Free text could be taken for a paste's decoration.
        let agent = |agent: &Agent| Agent { name: agent.name.replace(['“', '”'], ""), ..agent.clone() };
        let facts = Self { agents: self.agents.iter().map(agent).collect(), ..self.clone() };
        let report = serde_json::to_string(&facts).unwrap_or_default();
        Question { rocm: self.rocm.clone(), together: true, ..Question::about(report) }
    }

    /// The same question, as a person would type it.
    pub fn typed_question(&self) -> Question {
        let verdicts = check(&Inventory::default(), &self.question()).map(|report| report.verdicts).unwrap_or_default();
        let gpus: Vec<String> = verdicts.iter().map(|verdict| verdict.gpu.to_string()).collect();
        Question { gpus: vec![gpus.join(", ")], env: self.assignments(), ..self.question() }
    }

    /// `8 × gfx942 with ROCm 6.4`.
    pub fn title(&self) -> String {
        let runs = self.agents.chunk_by(|one, other| one.isas == other.isas);
        let named = |run: &[Agent]| match run.len() {
            1 => run[0].target(),
            number => format!("{number} × {}", run[0].target()),
        };
        let gpus =
            if self.agents.is_empty() { "No GPU and".to_owned() } else { list(runs.map(named), "and") + " with" };
        format!("{gpus} {}", self.release_title())
    }

    /// `ROCm 6.4`, or what is known instead.
    pub fn release_title(&self) -> String {
        match (self.rocm.as_deref(), &self.hsa_library) {
            (Some(name), _) => name
                .strip_suffix("-debian")
                .map_or_else(|| format!("ROCm {name}"), |version| format!("Debian's ROCm {version}")),
            (None, Some(_)) => "a ROCm of unknown release".to_owned(),
            (None, None) => "no ROCm".to_owned(),
        }
    }

    /// Takes the user's word for the release, and notes if gfxfit has no rules for the one in effect.
    pub fn with_release(mut self, rocm: Option<&str>) -> Result<Self, Failure> {
        let about_release = [FailureCode::UntestedRelease, FailureCode::UnknownRelease];
        self.problems.retain(|problem| !about_release.contains(&problem.code));
        self.rocm = rocm.map(str::to_owned).or(self.rocm);
        let stand_in = self.rocm.as_deref().map(crate::compat::stand_in_for).transpose()?;
        self.problems.extend(match stand_in {
            Some(Some(nearest)) => Some(Failure::new(
                FailureCode::UntestedRelease,
                format!(
                    "{} is untested: it is used as it is, and predicted by the rules of {nearest}.",
                    self.release_title()
                ),
            )),
            None if self.hsa_library.is_some() => Some(Failure::new(
                FailureCode::UnknownRelease,
                "The runtime does not tell its release. Give it with --rocm.",
            )),
            _ => None,
        });
        Ok(self)
    }

    /// Fails unless the runtime lists a GPU.
    pub fn usable(&self) -> Result<&Self, Failure> {
        if self.agents.is_empty() { Err(self.why_no_gpu()) } else { Ok(self) }
    }

    pub(crate) fn why_no_gpu(&self) -> Failure {
        let messages: Vec<&str> = self.problems.iter().map(|problem| problem.message.as_str()).collect();
        match self.problems.first() {
            Some(first) => Failure::new(first.code.clone(), messages.join(" ")),
            None => Failure::new(FailureCode::NoGpu, "the host has no GPU"),
        }
    }

    /// In the driver's order, so that a replay skips the same ones as the runtime did.
    pub(crate) fn cards(&self) -> Vec<Card<'_>> {
        let agents = self.agents.iter().enumerate().map(|(index, agent)| Card {
            processor: agent.real_processor.as_deref().unwrap_or(&agent.processor),
            node: agent.node,
            agent: Some(agent),
            index: Some(index),
        });
        let mut cards: Vec<Card<'_>> = agents.collect();
        for gpu in &self.skipped {
            let place = cards.iter().take_while(|card| card.node < Some(gpu.node)).count();
            cards.insert(place, Card { processor: &gpu.processor, node: Some(gpu.node), agent: None, index: None });
        }
        cards
    }

    /// The variables that a replay has yet to apply to [`Host::cards`]. The others already show in the agents.
    pub(crate) fn assignments(&self) -> Vec<String> {
        let is_pending = |name: &str| affects_loading(name) && !shows_in_agents(name);
        let by_index = || {
            let place = |device| self.agents.iter().position(|agent| agent.hip_device == Some(device));
            (0..).map_while(place).map(|place| place.to_string()).collect::<Vec<_>>().join(",")
        };
        let assignment = |(name, value): (&String, &String)| {
            let names_uuids = [HIP_VISIBLE, CUDA_VISIBLE].contains(&name.as_str()) && value.contains("GPU-");
            let value = if names_uuids { by_index() } else { value.clone() };
            Some(format!("{name}={}", shlex::try_quote(&value).ok()?))
        };
        self.env.iter().filter(|(name, _)| is_pending(name)).filter_map(assignment).collect()
    }
}
