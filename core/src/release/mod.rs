//! ROCm releases as named profiles.

mod compilers;
mod libraries;
mod lookup;
mod naming;
mod openmp;
pub(crate) mod overlay;
mod rules;
mod tables;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) use compilers::Compiler;
pub(crate) use libraries::{LibrarySupport, RocmLibrary, without_hash};
pub use lookup::{ReleaseName, is_rocm_library, look_up_release, releases};
pub(crate) use lookup::{first_release_with, releases_from};
pub(crate) use naming::{NEWEST_SONAME, for_soname, named, spans};
pub(crate) use openmp::{Libgomp, Libomptarget, OffloadFormats};
pub(crate) use rules::{DxgRoute, Known, LateLibrary, Matcher, OldGpus, Rules, SpirvSearch, UnmatchedGpu, Versions};
pub use tables::Table;
use tables::{Edits, Tables};

use crate::registry::{Feature, Processor, built_in_table};

pub(crate) const LATEST: &str = "latest";
pub(crate) const MEASURED: &str = "measured with the real runtime on a simulated GPU";
pub(crate) const DEBIAN_SUFFIX: &str = "-debian";

#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub(crate) name: String,
    /// The row whose rules it is judged by.
    pub(crate) row: String,
    pub(crate) basis: Basis,
    aliases: Vec<String>,
    /// Whether every verdict reports on it.
    pub(crate) listed: bool,
    evidence: Evidence,
    source: String,
    pub(crate) tables: Tables,
    pub(crate) rules: Rules,
    siblings: Vec<Siblings>,
}

/// How a release came by its rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    OwnRow,
    /// Only this major number was given. The row is the newest that has it.
    AnyOfMajor(u32),
    /// A distribution's build with no row, judged as AMD's build of the same version.
    SameVersion,
    /// A version with no row. The nearest row can show that code does not load, but never that it does.
    Nearest,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Evidence {
    Measured,
    Source,
    Near,
    Inferred,
}

#[derive(Clone, Debug, Deserialize)]
struct Siblings {
    code: Vec<String>,
    gpus: Vec<String>,
}

#[derive(Deserialize)]
struct ReleaseTable {
    release: Vec<Row>,
    siblings: Vec<Siblings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    #[serde(default)]
    aliases: Vec<String>,
    like: Option<String>,
    listed: Option<bool>,
    evidence: Evidence,
    source: String,
    #[serde(default)]
    add: Edits,
    #[serde(default)]
    drop: Edits,
    #[serde(default)]
    rules: RuleParts,
}

/// The rules as they are written, by part.
type RuleParts = HashMap<String, Map<String, Value>>;

static BUILT_IN: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let table: ReleaseTable = built_in_table(include_str!("../../data/releases.toml"));
    let mut earlier: HashMap<String, (Tables, RuleParts)> = HashMap::new();
    let release = |row: Row| {
        let (mut tables, mut rules) = row.like.map(|like| earlier[&like].clone()).unwrap_or_default();
        tables.edit(&row.add, true);
        tables.edit(&row.drop, false);
        row.rules.into_iter().for_each(|(part, changes)| rules.entry(part).or_default().extend(changes));
        earlier.insert(row.name.clone(), (tables.clone(), rules.clone()));
        let rules: Rules = serde_json::from_value(Value::from_iter(rules)).expect("releases.toml has an unknown rule");
        let siblings = if rules.rocr.takes_siblings { table.siblings.clone() } else { Vec::new() };
        let Row { name, aliases, evidence, source, .. } = row;
        let (listed, row, basis) = (row.listed.unwrap_or(true), name.clone(), Basis::OwnRow);
        Release { name, row, basis, aliases, listed, evidence, source, tables, rules, siblings }
    };
    table.release.into_iter().map(release).collect()
});

impl Release {
    pub(crate) fn built_in() -> &'static [Self] {
        &BUILT_IN
    }

    pub(crate) fn is_debian(&self) -> bool {
        self.name.ends_with(DEBIAN_SUFFIX)
    }

    /// Its major and minor number. `latest` has none.
    pub(crate) fn numbers(&self) -> Option<(u32, u32)> {
        naming::numbers(if matches!(self.basis, Basis::AnyOfMajor(_)) { &self.row } else { &self.name })
    }

    /// Those, and any that it also goes by, as 10.0 does by 7.15.
    pub(crate) fn all_numbers(&self) -> impl Iterator<Item = (u32, u32)> {
        self.numbers().into_iter().chain(self.aliases.iter().filter_map(|alias| naming::numbers(alias)))
    }

    /// One of the numbered releases that AMD has made.
    pub(crate) fn is_numbered_by_amd(&self) -> bool {
        self.listed && !self.is_debian() && self.name != LATEST
    }

    /// The rows that it may be, oldest first: several if only its major number is known, or else its own.
    pub(crate) fn rows<'a>(&self, releases: &'a [Self]) -> Vec<&'a Self> {
        let may_be = |other: &&Self| match self.basis {
            Basis::AnyOfMajor(major) => {
                other.is_numbered_by_amd() && other.numbers().is_some_and(|(its, _)| its == major)
            }
            _ => other.name == self.row,
        };
        releases.iter().filter(may_be).collect()
    }

    /// How a sentence names it.
    pub(crate) fn title(&self) -> String {
        title(&self.name)
    }

    /// What its rules for Linux rest on: how they were found, and in what.
    pub(crate) fn evidence(&self) -> (&'static str, String) {
        let how = match self.evidence {
            Evidence::Measured => MEASURED,
            Evidence::Source => "from its source",
            Evidence::Near => "from source that is close to that release",
            Evidence::Inferred => "inferred from nearby releases",
        };
        let build = if self.is_debian() { "" } else { " for AMD's build" };
        (how, format!("Evidence{build}: {}.", self.source))
    }

    /// Whether this runtime, as opposed to LLVM, gives `processor` the feature.
    pub(crate) fn gives(&self, processor: &Processor, feature: Feature) -> bool {
        let withheld = match feature {
            Feature::Sramecc => &self.rules.rocr.without_sramecc,
            Feature::Xnack => &self.rules.rocr.without_xnack,
        };
        processor.has(feature) && !withheld.contains(&processor.name)
    }

    pub(crate) fn takes_sibling(&self, code: &String, gpu: &String) -> bool {
        self.siblings.iter().any(|siblings| siblings.code.contains(code) && siblings.gpus.contains(gpu))
    }
}

/// How a sentence names the release that is called `name`.
pub(crate) fn title(name: &str) -> String {
    match name.strip_suffix(DEBIAN_SUFFIX) {
        Some(version) => format!("Debian's ROCm {version}"),
        None if name == LATEST => "the latest ROCm".to_owned(),
        None => format!("ROCm {name}"),
    }
}
