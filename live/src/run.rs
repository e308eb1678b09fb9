//! One input, really loaded on several hosts. The dashboard stores these, so fields are only ever added.

use serde::{Deserialize, Serialize};
use words::{clipped, count, list, number, sentence};

use super::wording::subject;
use super::{Failure, Fingerprint, Observed, Verification};
use gfxfit_core::Outcome;
use words::markdown::escaped;

const LONGEST_MESSAGE: usize = 600;
const HOSTS_IN_MARKDOWN: usize = 100;

/// What `verify --fleet --json` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Run {
    /// Its link is `?run=ID`.
    pub id: String,
    /// As it was given.
    pub label: String,
    /// What was verified.
    pub file: Fingerprint,
    /// `2 of 3 files`, if a filter left some of it out.
    pub selection: Option<String>,
    /// How many more hosts the fleet had, which were not chosen.
    pub other_hosts: usize,
    /// Unix seconds.
    pub created: u64,
    /// `running`, `done`, `cancelled` or `cut-off`.
    pub state: Stage,
    /// `None` if nothing failed, but a host has not answered or something was not tried.
    pub passed: Option<bool>,
    /// The whole answer in a sentence.
    pub message: String,
    /// Why some of this is only in the dashboard's memory, if it is.
    pub unsaved: Option<String>,
    /// One for each host.
    pub results: Vec<HostRun>,
}

/// A run on one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostRun {
    /// Its name.
    pub host: String,
    /// Its GPUs and release.
    pub gpu: String,
    /// How far it has got.
    pub state: Stage,
    /// Images that have been tried, and all there are.
    pub progress: [usize; 2],
    /// Before anything was loaded.
    pub predicted: Outcome,
    /// Over all of its GPUs.
    pub observed: Option<Observed>,
    /// The first status that was no success, or `crash`.
    pub error: Option<String>,
    /// False if anything that was seen contradicts its prediction.
    pub agrees: bool,
    /// As for the run.
    pub passed: Option<bool>,
    /// What was seen, or why nothing was.
    pub message: String,
}

/// How far a run, or a host's part of it, has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// The host has yet to answer, or its job waits in a scheduler's queue.
    Pending,
    /// Code is being loaded.
    #[default]
    Running,
    /// It has its result.
    Done,
    /// The host could not be asked, or stopped answering.
    Untried,
    /// Someone stopped it.
    Cancelled,
    /// The dashboard stopped before it ended.
    CutOff,
}

impl Stage {
    /// Whether more is to come.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }
}

impl HostRun {
    /// Pending.
    pub fn new(host: String, gpu: String, predicted: Outcome, images: usize) -> Self {
        let (state, (observed, error, passed, message)) = (Stage::Pending, Default::default());
        Self { host, gpu, state, progress: [0, images], predicted, observed, error, agrees: true, passed, message }
    }

    /// What was seen before a `failure` still counts, if it is a "no".
    pub fn end(&mut self, seen: Option<&Verification>, failure: Option<&Failure>) {
        let results = || seen.iter().flat_map(|seen| &seen.results);
        self.passed = seen.and_then(|seen| seen.passed).filter(|&passed| !passed || failure.is_none());
        let is_whole = |seen: &Verification| seen.unverified.is_empty() && seen.problems.is_empty();
        let all_were_tried =
            failure.is_none() && seen.is_some_and(is_whole) && results().all(|result| result.observed.is_some());
        self.observed = Observed::of_all(results().filter_map(|result| result.observed), all_were_tried);
        self.error = results().find_map(|result| result.error.as_ref()).map(|error| clipped(error, 100));
        self.agrees = results().all(|result| result.agrees);
        self.state = if failure.is_some() { Stage::Untried } else { Stage::Done };
        let cause = || results().find_map(|result| Some(result.notable_loads().first()?.story()));
        let obstacle = || Some(seen?.reasons.first()?.message.clone());
        let otherwise = || seen.map(|seen| seen.unverified.first().unwrap_or(&seen.message).clone());
        let message =
            failure.map(|failure| sentence(&failure.message)).or_else(cause).or_else(obstacle).or_else(otherwise);
        self.message = clipped(&message.unwrap_or_default(), LONGEST_MESSAGE);
    }

    /// The outcome whose sign and colour it takes.
    pub fn outcome(&self) -> Outcome {
        match (Observed::outcome(self.observed), self.passed) {
            (Outcome::Loads | Outcome::Unknown, Some(false)) => Outcome::Fails,
            (Outcome::Loads, None) => Outcome::Depends,
            (outcome, _) => outcome,
        }
    }

    /// Whether all of the GPU code loaded, and yet it did not pass.
    fn has_obstacle(&self) -> bool {
        self.observed == Some(Observed::Loads) && self.passed != Some(true)
    }

    /// What was observed, or else how far it has got.
    pub fn standing(&self) -> String {
        match (self.state, self.progress) {
            (Stage::Pending, _) => "pending".to_owned(),
            (Stage::Running, [tried, all]) => format!("{tried} of {all} tried"),
            (Stage::Cancelled, _) => "cancelled".to_owned(),
            (Stage::CutOff, _) => "cut off".to_owned(),
            (Stage::Done, _) if self.has_obstacle() => "only its GPU code loads".to_owned(),
            (Stage::Done, _) if self.observed.is_none() => "undecided".to_owned(),
            _ => Observed::name(self.observed).to_owned(),
        }
    }
}

impl Run {
    /// Ends what is still open, unless `state` is `running`, and works out the totals.
    pub fn conclude(&mut self, state: Stage) {
        self.state = state;
        if !state.is_open() {
            self.results.iter_mut().filter(|result| result.state.is_open()).for_each(|result| result.state = state);
        }
        let number = |counts: &dyn Fn(&HostRun) -> bool| self.results.iter().filter(|result| counts(result)).count();
        let (good, bad) =
            (number(&|result| result.passed == Some(true)), number(&|result| result.passed == Some(false)));
        let (open, all) = (number(&|result| result.state.is_open()), self.results.len());
        let stopped = number(&|result| result.has_obstacle() && result.passed.is_some());
        let doubted = number(&|result| result.has_obstacle() && result.passed.is_none());
        let others = [
            (bad - stopped, "did not load it all"),
            (stopped, "took its GPU code but will not run it in full"),
            (doubted, "took its GPU code but may not run it"),
            (open, "yet to finish"),
            (all - good - bad - doubted - open, "gave no full answer"),
        ];
        let wrong = number(&|result| !result.agrees);
        let ending = match state {
            Stage::Cancelled => " The run was cancelled.",
            Stage::CutOff => " The run was cut off when the dashboard stopped.",
            _ => "",
        };
        let surprise =
            if wrong > 0 { format!(" gfxfit predicted wrongly for {}.", count(wrong, "host")) } else { String::new() };
        self.passed = if bad > 0 { Some(false) } else { (good == all && all > 0).then_some(true) };
        let opening = format!("{} was seen to load on", subject(self.selection.as_deref()));
        let unchosen = match self.other_hosts {
            0 => String::new(),
            hosts => format!(" That leaves out {} of the fleet.", count(hosts, "other host")),
        };
        self.message = on_hosts(&opening, good, all, &others) + &unchosen + ending + &surprise;
    }

    /// Those that need attention first.
    pub fn ranked(&self) -> Vec<&HostRun> {
        let mut results: Vec<&HostRun> = self.results.iter().collect();
        results.sort_by_key(|result| (result.agrees, result.passed != Some(false), result.passed.is_some()));
        results
    }

    /// For a pull request. Names from the input and from hosts stay text. Only a `link` tells where the dashboard is.
    pub fn to_markdown(&self, link: Option<&str>) -> String {
        let [message, name, sha256, id] =
            [&self.message, &self.file.name, &self.file.sha256, &self.id].map(|text| escaped(text));
        let run =
            link.map_or_else(|| format!("On the dashboard it is ?run={id}"), |link| format!("[The run](<{link}>)"));
        let part = self.selection.as_ref().map(|selection| format!("{} in ", escaped(selection))).unwrap_or_default();
        let mut text = format!("**gfxfit: {message}**\n\nOf {part}{name}, SHA-256 {sha256}. {run}.\n\n");
        text += "| Host | GPUs | Predicted | Observed | Detail |\n| --- | --- | --- | --- | --- |\n";
        for result in self.ranked().into_iter().take(HOSTS_IN_MARKDOWN) {
            let detail = match result.state {
                // The cause comes from the network or a launcher, and names machines and users in any form.
                Stage::Untried => "The host gave no full answer. The dashboard says why.",
                _ if result.passed == Some(true) => "",
                _ => &result.message,
            };
            let cells = [&result.host, &result.gpu, result.predicted.name(), &result.standing(), detail];
            text += &format!("| {} |\n", cells.map(escaped).join(" | "));
        }
        let unlisted = self.results.len().saturating_sub(HOSTS_IN_MARKDOWN);
        if unlisted > 0 { format!("{text}\nAnd {}.\n", count(unlisted, "other host")) } else { text }
    }
}

/// `It loads on 3 of 5 hosts; 1 did not and 1 is down.`
pub(super) fn on_hosts(opening: &str, good: usize, all: usize, others: &[(usize, &str)]) -> String {
    let hosts = match (good, all) {
        (1, 1) => "the one host".to_owned(),
        (2, 2) => "both hosts".to_owned(),
        (1.., _) if good == all => format!("all {}", count(all, "host")),
        _ => format!("{} of {}", number(good as u64), count(all, "host")),
    };
    let others =
        others.iter().filter(|(some, _)| *some > 0).map(|(some, what)| format!("{} {what}", number(*some as u64)));
    match list(others, "and") {
        others if others.is_empty() => format!("{opening} {hosts}."),
        others => format!("{opening} {hosts}; {others}."),
    }
}
