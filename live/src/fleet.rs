//! A dashboard's hosts, grouped by what they report.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use words::{clipped, sentence};

use super::{Failure, FailureCode, Host, Untried};
use gfxfit_core::Outcome;

const CHANGES_KEPT: usize = 10;

/// What `GET /api/v1/fleet` gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Fleet {
    /// In the order of the hosts file.
    pub hosts: Vec<Member>,
    /// Of the hosts that have ever answered, largest first.
    pub groups: Vec<Group>,
    /// Why the dashboard cannot save what it sees, if it cannot.
    pub unsaved: Option<String>,
}

/// One host. The dashboard stores this, so fields are only ever added. Times are Unix seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Member {
    /// From the hosts file.
    pub name: String,
    /// When it was last asked.
    pub status: Status,
    /// It is reached by a launcher, and so is asked only on request.
    pub on_request: bool,
    /// A request to ask it again, or to test it, has yet to end.
    pub busy: bool,
    /// `None` if it has never answered.
    pub last_seen: Option<u64>,
    /// Why it is not up.
    pub error: Option<Failure>,
    /// As last seen.
    #[serde(flatten)]
    pub host: Host,
    /// The latest.
    pub selftest: Option<SelftestRecord>,
    /// Newest first.
    pub changes: Vec<Change>,
}

/// Whether a host answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It answered.
    Up,
    /// It did not, or not as gfxfit does.
    Down,
    /// It refuses our token.
    Refused,
    /// It has yet to be asked, or to answer.
    #[default]
    Pending,
}

/// How a self-test ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SelftestRecord {
    /// When.
    pub at: u64,
    /// `None` if it could not be run.
    pub passed: Option<bool>,
    /// Its sentence.
    pub message: String,
}

/// A difference between two reports of one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    /// When it was first seen.
    pub at: u64,
    /// What it is.
    pub message: String,
}

/// Hosts that would load the same code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Group {
    /// Its GPUs, release and variables.
    pub title: String,
    /// Its members' names.
    pub hosts: Vec<String>,
    /// The first one's report.
    pub report: Host,
}

/// What a prediction needs of a fleet. It stays the same from poll to poll, unless something has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// As in [`Fleet::groups`].
    pub groups: Vec<Group>,
    /// The hosts that are not up.
    pub absent: Vec<Untried>,
}

/// Which hosts to verify on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    /// The first of each group that is up.
    OnePerGroup,
    /// Every host.
    All,
    /// These.
    Named(Vec<String>),
}

impl Status {
    /// Each there is.
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Refused, Self::Pending];

    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        ["up", "down", "refused", "pending"][self as usize]
    }

    /// The outcome whose sign and colour it takes.
    pub fn outcome(self) -> Outcome {
        [Outcome::Loads, Outcome::Fails, Outcome::Partial, Outcome::Unknown][self as usize]
    }
}

impl Member {
    /// Takes in the answer to `agents`. What was last seen outlives a failure.
    pub fn record(&mut self, reply: Result<Host, Failure>, now: u64) {
        match reply {
            Ok(host) => {
                let changes = self.last_seen.map(|_| host.changes_since(&self.host)).unwrap_or_default();
                let change = |text: &String| Change { at: now, message: sentence(&clipped(text, 300)) };
                self.changes.splice(..0, changes.iter().map(change));
                self.changes.truncate(CHANGES_KEPT);
                (self.status, self.last_seen, self.error, self.host) = (Status::Up, Some(now), None, host);
            }
            Err(failure) => {
                self.status = if failure.code == FailureCode::BadToken { Status::Refused } else { Status::Down };
                self.error = Some(failure);
            }
        }
    }

    /// Why it does not count, unless it is up.
    pub fn absence(&self) -> Option<String> {
        let cause = self.error.as_ref().map(|error| error.message.as_str()).unwrap_or_default();
        Some(sentence(&match self.status {
            Status::Up => return None,
            Status::Down => format!("it is down: {cause}"),
            Status::Refused => "it refuses the dashboard's token".to_owned(),
            Status::Pending if self.on_request && !self.busy => {
                "it is asked only on request, and has not been".to_owned()
            }
            Status::Pending => "it has yet to answer".to_owned(),
        }))
    }
}

impl Fleet {
    /// With `is_brief`, only the groups have reports, and a host has just its problems.
    pub fn of<'a>(members: impl Iterator<Item = &'a Member>, is_brief: bool) -> Self {
        let (mut hosts, mut groups) = (Vec::new(), IndexMap::<String, Group>::new());
        for member in members {
            let Member { name, host, .. } = member;
            if member.last_seen.is_some() {
                let group = || Group { title: host.full_title(), hosts: Vec::new(), report: host.clone() };
                groups.entry(host.kind()).or_insert_with(group).hosts.push(name.clone());
            }
            let mut member = member.clone();
            if is_brief {
                member.host = Host { problems: member.host.problems, ..Host::default() };
            }
            hosts.push(member);
        }
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.hosts.len()));
        Self { hosts, groups, unsaved: None }
    }

    /// Its groups, and who is missing.
    pub fn roster(&self) -> Roster {
        let absent = |member: &Member| Some(Untried { host: member.name.clone(), message: member.absence()? });
        Roster { groups: self.groups.clone(), absent: self.hosts.iter().filter_map(absent).collect() }
    }
}
