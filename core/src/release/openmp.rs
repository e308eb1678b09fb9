//! The OpenMP runtimes of LLVM and GCC, as `core/data/openmp.toml` describes them. That explains the fields.

use std::sync::LazyLock;

use serde::Deserialize;

use super::rules::lists;
use crate::registry::built_in_table;

#[derive(Deserialize)]
struct RuntimeTable {
    llvm: Vec<Libomptarget>,
    gcc: Vec<Libgomp>,
}

static TABLE: LazyLock<RuntimeTable> = LazyLock::new(|| built_in_table(include_str!("../../data/openmp.toml")));

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Libomptarget {
    pub(crate) version: Option<u32>,
    pub(crate) is_measured: bool,
    pub(crate) code_objects: Vec<u8>,
    pub(crate) newest_mach: Option<u8>,
    pub(crate) compares_last_isa: bool,
    pub(crate) takes_clang: Option<(u32, u32)>,
    pub(crate) crashes_from_clang: Option<u32>,
    pub(crate) stops_without_device: bool,
    pub(crate) needs_virtual_memory: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Libgomp {
    pub(crate) version: Option<u32>,
    pub(crate) is_measured: bool,
    targets: Option<String>,
    pub(crate) formats: Option<OffloadFormats>,
    pub(crate) symbol_versions: Vec<String>,
    pub(crate) skips_unknown_gpus: bool,
    pub(crate) unified_address: bool,
    pub(crate) shared_memory: bool,
    pub(crate) sets_xnack: bool,
    pub(crate) other_isa: Option<String>,
    pub(crate) other_features: Option<String>,
}

/// The row of that version, or else the last, which has none.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct OffloadFormats {
    pub(crate) library: u32,
    pub(crate) plugin: u32,
}

fn row<T>(rows: &[T], is_wanted: impl Fn(&T) -> bool) -> &T {
    rows.iter().find(|row| is_wanted(row)).unwrap_or(&rows[rows.len() - 1])
}

impl Libomptarget {
    pub(crate) fn of(version: Option<u32>) -> &'static Self {
        row(&TABLE.llvm, |row| row.version == version)
    }

    /// Oldest first.
    pub(crate) fn known() -> impl DoubleEndedIterator<Item = &'static Self> {
        TABLE.llvm.iter().filter(|row| row.version.is_some())
    }
}

impl Libgomp {
    pub(crate) fn of(version: Option<u32>) -> &'static Self {
        row(&TABLE.gcc, |row| row.version == version)
    }

    /// Oldest first.
    pub(crate) fn known() -> impl DoubleEndedIterator<Item = &'static Self> {
        TABLE.gcc.iter().filter(|row| row.version.is_some())
    }

    /// False only if it is known to lack the target.
    pub(crate) fn may_have(&self, target: &str) -> bool {
        self.targets.as_ref().is_none_or(|targets| lists(targets, target))
    }

    /// The first GCC that has the target, from version `oldest` on.
    pub(crate) fn first_with(target: &str, oldest: Option<u32>) -> Option<u32> {
        Self::known().find(|row| row.version >= oldest && row.may_have(target))?.version
    }
}
