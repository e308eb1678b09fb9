//! What was seen beside what was predicted, as `verify --json` and `selftest --json` print it.

use serde::{Deserialize, Serialize};
use words::{count, sentence};

use super::wording::subject;
use super::{Failure, Host, Item, Number, Obstacle};
use gfxfit_core::Agent;
use gfxfit_core::Problem;
use gfxfit_core::{Loader, Outcome};

/// The results on one host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Verification {
    /// The whole answer in a sentence.
    pub message: String,
    /// `None` if nothing failed, but something was not tried or is in doubt.
    pub passed: Option<bool>,
    /// `2 of 3 files`, if a filter left some out.
    pub selection: Option<String>,
    /// The release that the predictions went by.
    pub rocm: Option<String>,
    /// One for each GPU or, in a self-test, for each GPU and case.
    pub results: Vec<GpuResult>,
    /// Why the program may not run even if all of its GPU code loads.
    pub reasons: Vec<Obstacle>,
    /// What was not tried, and why.
    pub unverified: Vec<String>,
    /// The host's problems, and what the input needs that was not given.
    pub warnings: Vec<Warning>,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// If a prediction was wrong, Markdown to file with gfxfit.
    pub report: Option<String>,
}

/// One of the host's problems or of a verdict's warnings. It does not bear on whether the verification passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Warning {
    /// As the problem or the verdict has it. A stored run may have one that gfxfit no longer gives.
    pub code: String,
    /// For people. The wording may change.
    pub message: String,
}

impl Warning {
    pub(super) fn new(code: impl ToString, message: &str) -> Self {
        Self { code: code.to_string(), message: message.to_owned() }
    }
}

/// The whole input on one GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GpuResult {
    /// The processor that the runtime presents.
    pub gpu: String,
    /// Its index among the host's agents.
    pub device: usize,
    /// Which case of the self-test this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// Over all of `loads`.
    pub predicted: Outcome,
    /// `None` if nothing failed, but something could not be tried.
    pub observed: Option<Observed>,
    /// The first status that was no success, or `crash`.
    pub error: Option<String>,
    /// False if anything that was seen contradicts its prediction.
    pub agrees: bool,
    /// `ok`, or what went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
    /// The buffers after a launch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Vec<Vec<Number>>>,
    /// In a self-test, the entry that ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// One for each distinct bundle or code object.
    pub loads: Vec<Load>,
}

/// One bundle or code object on one GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Load {
    /// The binary that holds it.
    pub path: String,
    /// Where it begins there.
    pub offset: u64,
    /// How many times the input has it.
    pub copies: u64,
    /// What it went through.
    pub loader: Loader,
    /// By the rules of the host's release.
    pub predicted: Outcome,
    /// Why the prediction is not a plain yes.
    pub reason: Option<String>,
    /// `None` if it was not tried.
    pub observed: Option<Observed>,
    /// The runtime's status, or `crash`.
    pub error: Option<String>,
    /// False if the load contradicts the prediction.
    pub agrees: bool,
    /// How many kernels were resolved.
    pub kernels: u64,
    /// The end of what the runtime and the kernel printed.
    pub log: String,
}

/// What a runtime did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Observed {
    /// It loaded, and every kernel was found.
    Loads,
    /// The runtime returned an error.
    Fails,
    /// Some loaded and some did not.
    Partial,
    /// The runtime did not answer by the deadline.
    TimedOut,
    /// The runtime killed the process.
    Crashed,
}

impl Observed {
    /// The name that JSON uses, or `not tried`.
    pub fn name(observed: Option<Self>) -> &'static str {
        match observed {
            Some(Self::Loads) => "loads",
            Some(Self::Fails) => "fails",
            Some(Self::Partial) => "partial",
            Some(Self::TimedOut) => "timed-out",
            Some(Self::Crashed) => "crashed",
            None => "not tried",
        }
    }

    /// The outcome whose sign and colour it takes.
    pub fn outcome(observed: Option<Self>) -> Outcome {
        match observed {
            Some(Self::Loads) => Outcome::Loads,
            Some(Self::Partial) => Outcome::Partial,
            Some(_) => Outcome::Fails,
            None => Outcome::Unknown,
        }
    }

    /// Of several things that must all load. Unless all of them were tried, it is never a plain yes.
    pub(super) fn of_all(seen: impl Iterator<Item = Self> + Clone, all_were_tried: bool) -> Option<Self> {
        match (seen.clone().min(), seen.max()) {
            (_, Some(Self::Loads)) => all_were_tried.then_some(Self::Loads),
            (Some(Self::Loads), _) => Some(Self::Partial),
            (_, worst) => worst,
        }
    }

    /// A prediction that was undecided cannot be wrong, and a runtime that gave no answer contradicts none.
    pub fn bears_out(self, predicted: Outcome) -> bool {
        match self {
            Self::Loads => !predicted.is_no(),
            Self::TimedOut => true,
            Self::Fails | Self::Partial | Self::Crashed => predicted != Outcome::Loads,
        }
    }
}

impl GpuResult {
    /// With no loads yet.
    pub fn new(device: usize, agent: &Agent) -> Self {
        let (case, observed, error, launch, outputs, entry, loads) = Default::default();
        let (gpu, predicted) = (agent.processor.clone(), Outcome::NoGpuCode);
        Self { gpu, device, case, predicted, observed, error, agrees: true, launch, outputs, entry, loads }
    }

    /// `None` if nothing failed, but something was not tried.
    pub fn passed(&self) -> Option<bool> {
        let launch_failed = self.launch.as_ref().is_some_and(|launch| launch != "ok");
        self.observed.map(|observed| observed == Observed::Loads && !launch_failed).or(launch_failed.then_some(false))
    }

    /// Works the totals out from `loads`.
    pub fn add_up(&mut self) {
        let seen = || self.loads.iter().filter_map(|load| load.observed);
        self.predicted = Outcome::of_all(self.loads.iter().map(|load| load.predicted));
        self.observed = Observed::of_all(seen(), seen().count() == self.loads.len());
        self.error = self.loads.iter().find_map(|load| load.error.clone());
        self.agrees = self.loads.iter().all(|load| load.agrees);
    }
}

impl Verification {
    /// With a result for each agent, and no loads yet.
    pub fn empty(host: &Host) -> Self {
        let results = host.agents.iter().enumerate().map(|(device, agent)| GpuResult::new(device, agent)).collect();
        let warnings = host.problems.iter().map(|problem| Warning::new(&problem.code, &problem.message)).collect();
        Self { rocm: host.rocm.clone(), results, warnings, ..Self::default() }
    }

    /// Adds a host's reply about one image. A failure that the other images would meet too is passed on.
    pub fn absorb(&mut self, item: &Item, reply: Result<Self, Failure>) -> Result<(), Failure> {
        let (mut replies, why_not) = match reply {
            Ok(reply) => (reply.results, "The host left it out of its reply.".to_owned()),
            Err(failure) if failure.is_about_one_image() => (Vec::new(), sentence(&failure.message)),
            Err(failure) => return Err(failure),
        };
        for result in self.results.iter_mut().filter(|result| item.gpus.contains(&result.device)) {
            let reply = replies.iter_mut().find(|reply| reply.device == result.device && reply.gpu == result.gpu);
            let untried = || Load {
                path: String::new(),
                offset: 0,
                copies: 0,
                loader: item.loader,
                predicted: Outcome::Unknown,
                reason: Some(why_not.clone()),
                observed: None,
                error: None,
                agrees: true,
                kernels: 0,
                log: String::new(),
            };
            let load = reply.and_then(|reply| {
                (result.launch, result.outputs) =
                    (reply.launch.take().or(result.launch.take()), reply.outputs.take().or(result.outputs.take()));
                reply.loads.pop()
            });
            result.loads.push(Load {
                path: item.path.clone(),
                offset: item.offset,
                copies: item.copies,
                ..load.unwrap_or_else(untried)
            });
        }
        Ok(())
    }

    /// Works out the totals, the sentence and the report.
    pub fn conclude(&mut self, host: &Host) {
        self.results.retain(|result| !result.loads.is_empty());
        self.results.iter_mut().for_each(GpuResult::add_up);
        let with = |passed| self.results.iter().filter(|result| result.passed() == passed).count();
        let (good, bad, all) = (with(Some(true)), with(Some(false)), self.results.len());
        let launched = self.results.iter().filter(|result| result.launch.is_some()).count();
        if (1..all).contains(&launched) {
            self.unverified.push(format!("The kernel is not in the code for {}.", count(all - launched, "GPU")));
        }
        let is_whole = good == all && all > 0 && self.unverified.is_empty() && self.problems.is_empty();
        let is_stopped = self.reasons.iter().any(|reason| reason.outcome.is_no());
        self.passed =
            if bad > 0 || is_stopped { Some(false) } else { (is_whole && self.reasons.is_empty()).then_some(true) };

        let did = if launched > 0 { "load and run" } else { "load" };
        let gpus = match (&self.results[..], good) {
            ([only], _) => only.gpu.clone(),
            (_, 0) => format!("any of {}", count(all, "GPU")),
            _ if good == all => format!("all {}", count(all, "GPU")),
            _ => format!("{good} of {}", count(all, "GPU")),
        };
        let (it, seen) = (subject(self.selection.as_deref()), format!("{did} on {gpus} with {}", host.release_title()));
        let share = self.selection.as_ref().map(|selection| format!(" ({selection})")).unwrap_or_default();
        self.message = match self.passed {
            _ if all == 0 && !self.unverified.is_empty() => format!("Nothing{share} could be tried."),
            _ if all == 0 => format!("There is nothing to load{share}."),
            _ if good == 0 => format!("{it} was not seen to {seen}."),
            Some(false) if good == all => format!("{it} will not run in full, though its GPU code was seen to {seen}."),
            None if is_whole => format!("{it} may not run, though its GPU code was seen to {seen}."),
            None if good == all => format!("What could be tried{share} did {seen}, but that is not all of it."),
            _ => format!("{it} was seen to {seen}."),
        };
        self.report = self.disagreements(host);
    }
}
