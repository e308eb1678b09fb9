//! One input against every kind of host in a fleet, with nothing loaded.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use words::{count, list, sentence, short_list};

use gfxfit_core::analysis::shortest_cover;
use gfxfit_core::{Inventory, Outcome, Problem, Question, QuestionError, Report, Sources};

use super::wording::subject;
use super::{Failure, Group, Roster, Untried};

/// What `check --fleet --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Forecast {
    /// The whole answer in a sentence.
    pub message: String,
    /// `None` if nothing fails, but a host is not up, has failed its self-test, or has an undecided verdict.
    pub passed: Option<bool>,
    /// `2 of 3 files`, if a filter left some out.
    pub selection: Option<String>,
    /// Those that fail come first.
    pub groups: Vec<GroupForecast>,
    /// The hosts that are not up. Each is also in the group where it was last seen, if it ever was.
    pub absent: Vec<Untried>,
    /// The shortest target list that covers the fleet.
    pub offload_archs: Vec<String>,
    /// Processors that no list would cover, since on some host their own code does not load.
    pub uncovered: Vec<String>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// The prediction for hosts of one kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GroupForecast {
    /// As in the fleet.
    pub title: String,
    /// Likewise.
    pub hosts: Vec<String>,
    /// Those of them that are not up, and so are judged as they were last seen.
    #[serde(default)]
    pub absent: Vec<String>,
    /// Over all of one host's GPUs.
    pub outcome: Outcome,
    /// That in a sentence, or why there is no report.
    pub message: String,
    /// As `check --here` would give on such a host.
    pub report: Option<Report>,
}

impl GroupForecast {
    /// Up to `most` of its hosts. Those that are not up are set apart, as the headline counts them apart.
    pub fn named_hosts(&self, most: usize) -> String {
        let up = short_list(self.hosts.iter().filter(|host| !self.absent.contains(host)), most);
        let absent = (!self.absent.is_empty()).then(|| format!("not up: {}", short_list(&self.absent, most)));
        Some(up).filter(|up| !up.is_empty()).into_iter().chain(absent).collect::<Vec<_>>().join("; ")
    }
}

impl Forecast {
    /// As [`Forecast::new`], after reading any instructions that an override turns on.
    pub fn with_audits(
        mut inventory: Inventory,
        sources: &impl Sources,
        roster: &Roster,
        question: &Question,
    ) -> Result<Self, QuestionError> {
        loop {
            let forecast = Self::new(&inventory, roster, question)?;
            let verdicts = forecast.groups.iter().flat_map(|group| &group.report).flat_map(|report| &report.verdicts);
            if !gfxfit_core::analysis::audit(&mut inventory, verdicts, sources) {
                return Ok(forecast);
            }
        }
    }

    /// `question` is laid over each host's own: its release and variables ask "what if".
    pub fn new(inventory: &Inventory, roster: &Roster, question: &Question) -> Result<Self, QuestionError> {
        let selected = question.select(inventory)?;
        let mut what_if = question.clone();
        (what_if.expect_targets, what_if.require_targets, what_if.error) = (None, None, None);
        let judge = |Group { report: host, .. }: &Group| -> Result<_, Failure> {
            let parsed = what_if.parse_for(&host.usable()?.runtime_report())?;
            let mut report = parsed.check(inventory)?;
            if !selected.ships_runtime {
                host.limit(&mut report, question);
            }
            Ok((parsed, report))
        };
        let (mut groups, mut judged_hosts) = (Vec::new(), Vec::new());
        let missing: HashSet<&String> = roster.absent.iter().map(|absent| &absent.host).collect();
        for group in &roster.groups {
            let report = judge(group).map(|(parsed, report)| {
                judged_hosts.push(parsed);
                report
            });
            let (outcome, message) = match &report {
                Ok(report) => {
                    (Outcome::of_all(report.verdicts.iter().map(|verdict| verdict.outcome)), report.message.clone())
                }
                Err(why) => (Outcome::Unknown, sentence(&why.message)),
            };
            groups.push(GroupForecast {
                title: group.title.clone(),
                hosts: group.hosts.clone(),
                absent: group.hosts.iter().filter(|host| missing.contains(host)).cloned().collect(),
                outcome,
                message,
                report: report.ok(),
            });
        }
        groups.sort_by_key(|group| (!group.outcome.is_no(), group.outcome == Outcome::Loads));
        let (cover, (mut passed, mut message)) =
            (shortest_cover(&judged_hosts), tally(&groups, &roster.absent, selected.share.as_deref()));
        if !roster.failing.is_empty() {
            message += &format!(" The self-test has failed on {}, whatever the build.", short_list(&roster.failing, 3));
            passed = passed.filter(|&passed| !passed);
        }
        if question.rocm.is_some() || !question.env.is_empty() {
            message += " That is with the release or the variables that were given, and not as the hosts are.";
        }
        let (absent, problems) = (roster.absent.clone(), selected.inventory.problems().to_vec());
        Ok(Self {
            message,
            passed,
            selection: selected.share,
            groups,
            absent,
            offload_archs: cover.targets,
            uncovered: cover.unreachable,
            problems,
        })
    }

    /// The outcome whose sign and colour it takes.
    pub fn outcome(&self) -> Outcome {
        Outcome::of_passing(self.passed)
    }

    /// What the covering list leaves out, if anything.
    pub fn caveat(&self) -> Option<String> {
        let gpus = Some(list(&self.uncovered, "and")).filter(|gpus| !gpus.is_empty())?;
        Some(format!("No build loads on some hosts' {gpus} as they are set up."))
    }
}

/// A host that is not up is no pass, but what was last seen of it can still be a "no".
fn tally(groups: &[GroupForecast], absent: &[Untried], selection: Option<&str>) -> (Option<bool>, String) {
    let up = |wanted: fn(Outcome) -> bool| -> usize {
        groups.iter().filter(|group| wanted(group.outcome)).map(|group| group.hosts.len() - group.absent.len()).sum()
    };
    let (good, bad, all) = (up(|outcome| outcome == Outcome::Loads), up(Outcome::is_no), up(|_| true) + absent.len());
    let passed = if groups.iter().any(|group| group.outcome.is_no()) {
        Some(false)
    } else {
        (good == all && all > 0).then_some(true)
    };
    let doubted = up(|outcome| outcome == Outcome::Depends);
    let others = [
        (bad, "will not load it all"),
        (doubted, "may load it"),
        (up(|_| true) - good - bad - doubted, "cannot be judged"),
        (absent.len(), "did not answer"),
    ];
    let opening = format!("{} is predicted to load on", subject(selection));
    let failing = groups.iter().filter(|group| group.outcome.is_no());
    let as_last_seen = match failing.map(|group| group.absent.len()).sum() {
        0_usize => String::new(),
        hosts => format!(" As last seen, {} that did not answer will not load it all.", count(hosts, "host")),
    };
    (passed, super::run::on_hosts(&opening, good, all, "host", &others) + &as_last_seen)
}
