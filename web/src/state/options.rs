//! The forms, filters and orders of each view.

use std::collections::BTreeSet;

use gfxfit_core::Shell;
use gfxfit_live::Status;
use gfxfit_messages::{PickedFile, Sorting};

use super::{Extent, HostChoice, Measure};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Options {
    /// `None` until the user chooses one.
    pub(crate) shell: Option<Shell>,
    /// The index of the binary whose code is listed.
    pub(crate) listed_file: usize,
    /// Whether a smaller file is to be compressed too.
    pub(crate) compress: bool,
    pub(crate) kernels: KernelOptions,
    pub(crate) size: SizeOptions,
    pub(crate) compare: CompareOptions,
    pub(crate) launch: LaunchText,
    pub(crate) fleet: FleetOptions,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct KernelOptions {
    pub(crate) filter: String,
    pub(crate) dynamic_lds: String,
    pub(crate) sorting: Sorting,
    /// Which one the table is about, if the question names several.
    pub(crate) gpu: String,
    /// The ID of the kernel that was chosen.
    pub(crate) open: Option<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct SizeOptions {
    pub(crate) measure: Measure,
    pub(crate) extent: Extent,
    pub(crate) sorted_by: SizeColumn,
    pub(crate) reversed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum SizeColumn {
    #[default]
    Target,
    Stored,
    Unpacked,
    Saves,
    Loses,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct CompareOptions {
    pub(crate) other_is_newer: bool,
    pub(crate) fail_on: String,
    pub(crate) allow_list: String,
    pub(crate) filter: String,
}

/// A launch, written as for the command.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct LaunchText {
    pub(crate) kernel: String,
    pub(crate) blocks: String,
    pub(crate) threads: String,
    pub(crate) lds: String,
    pub(crate) arguments: String,
    pub(crate) expected: String,
    pub(crate) tolerance: String,
    pub(crate) data_files: Vec<PickedFile>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct FleetOptions {
    /// Of the view of hosts.
    pub(crate) search: String,
    pub(crate) only: Option<Status>,
    /// Of the next run.
    pub(crate) label: String,
    pub(crate) choice: HostChoice,
    pub(crate) chosen: BTreeSet<String>,
    /// Of the list of runs.
    pub(crate) run_search: String,
    pub(crate) runs_skipped: usize,
}
