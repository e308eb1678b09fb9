//! Which of the runtime's five tables list a target, release by release.

use serde::{Deserialize, Serialize};
use words::list;

use super::Lookup;
use crate::question_error::QuestionError;
use crate::registry::Processor;
use crate::release::{self, Release, Table, overlay, spans};

/// One of the runtime's tables, for one [`Target`](super::Target).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TableEntry {
    /// Which table. HIP's generic map lists a processor, and the generic versions list a generic.
    pub table: Table,
    /// Those of [`releases`](crate::releases) in which it lists the target.
    pub releases: Vec<String>,
    /// Whether it does in the release that was asked about. JSON leaves it out if none was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<bool>,
}

pub(super) fn entries(processor: &Processor, releases: &[Release]) -> Vec<TableEntry> {
    let applies = |table: &Table| match table {
        Table::GenericVersions => processor.is_generic(),
        Table::HipGenericMap => processor.generic.is_some(),
        Table::MachDecoding | Table::RocrIsas | Table::HipIsas => true,
    };
    let entry = |table| {
        let listing = releases.iter().filter(|release| release.listed && release.tables.has(table, &processor.name));
        TableEntry { table, releases: listing.map(|release| release.name.clone()).collect(), listed: None }
    };
    Table::ALL.into_iter().filter(applies).map(entry).collect()
}

impl TableEntry {
    /// Its releases, in a few words.
    pub(super) fn spans(&self) -> String {
        let all = release::releases().into_iter().map(|name| (name, self.releases.iter().any(|own| own == name)));
        Some(spans(all)).filter(|spans| !spans.is_empty()).unwrap_or_else(|| "no release".to_owned())
    }
}

impl Lookup {
    /// Also says whether each table lists each target in one release. `registry` is as for [`look_up`](super::look_up).
    ///
    /// # Errors
    ///
    /// If the release or the registry file is malformed.
    pub fn in_release(mut self, rocm: &str, registry: Option<&str>) -> Result<Self, QuestionError> {
        let release = release::named(&overlay::catalogue(registry)?.1, rocm)?;
        for target in &mut self.targets {
            for entry in &mut target.tables {
                entry.listed = Some(release.tables.has(entry.table, &target.name));
            }
        }
        let stand_in = if release.name == release.row { String::new() } else { format!(", going by {}", release.row) };
        Ok(Self { rocm: Some(release.title() + &stand_in), ..self })
    }
}

impl super::Target {
    /// How it stands in the release that was asked about. `None` if none was.
    pub fn standing(&self) -> Option<String> {
        self.tables.first()?.listed?;
        let lacking = self.tables.iter().filter(|entry| entry.listed == Some(false));
        Some(match list(lacking.map(|entry| entry.table.title()), "and") {
            none if none.is_empty() => "in every table".to_owned(),
            tables => format!("missing from {tables}"),
        })
    }
}
