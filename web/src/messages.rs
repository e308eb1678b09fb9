//! What the page and its worker say to each other. The worker keeps the inventory, and the page asks for what it shows.

use std::ops::Range;

use gfxfit_core::analysis::{Diff, Kernel, OccupancyCurve, SortKey};
use gfxfit_core::{Problem, Question, Report, Summary};
use gfxfit_live::{Failure, Roster, Scope, Submission};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PickedFile {
    /// With its folders, if a folder was dropped.
    pub(crate) path: String,
    /// A handle. Its bytes stay on the disk until the worker reads them.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub(crate) file: web_sys::File,
}

/// The one file or folder that was chosen, if it was just one.
pub(crate) fn common_top(files: &[PickedFile]) -> Option<&str> {
    let mut tops = files.iter().filter_map(|picked| picked.path.split('/').next());
    tops.next().filter(|first| tops.all(|top| top == *first))
}

/// Each is answered in turn, with the type named. From `Kernels` on, that is within a [`Fallible`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Request {
    /// [`Overview`].
    Read(Vec<PickedFile>),
    /// [`Checked`].
    Check(Question),
    /// [`Rows`].
    Rows(Listing, Range<usize>),
    /// [`Packed`].
    Extract(Wanted),
    /// A [`Fallible`] `Forecast`.
    Forecast(Roster, Question),
    /// [`Prepared`].
    Prepare(Box<UploadRequest>),
    /// [`Packed`].
    Csv(KernelQuery),
    /// [`KernelPage`], of the rows in this range.
    Kernels(KernelQuery, Range<usize>),
    /// An `Option` of the [`KernelFacts`] of the kernel in this row.
    Kernel(KernelQuery, usize),
    /// A `SizeReport`.
    Size(Question),
    /// [`Compared`].
    Compare(Box<CompareRequest>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Message {
    Progress(Progress),
    Reply(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) bytes: u64,
    pub(crate) found: Summary,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overview {
    pub(crate) summary: Summary,
    pub(crate) binaries: usize,
    pub(crate) files: usize,
    /// The first few, and how many there are.
    pub(crate) problems: (Vec<Problem>, usize),
}

/// A value, or what to tell the user instead.
pub(crate) type Fallible<T> = Result<T, String>;

pub(crate) type Checked = Fallible<Report>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Listing {
    /// The binaries, then the other files.
    Files,
    /// The bundles, entries and code objects of the binary with this index.
    Code(usize),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub(crate) total: usize,
    pub(crate) first: usize,
    pub(crate) rows: Vec<Row>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) size: u64,
    pub(crate) nested: bool,
    /// For a code object.
    pub(crate) download: Option<Wanted>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Wanted {
    /// The code objects that the question's GPUs would load, or all if it names none.
    Picked(Box<Question>),
    One {
        source: String,
        bundle_offset: Option<u64>,
        offset: u64,
    },
}

/// One code object or a tar archive of several, or else why there is nothing to save.
pub(crate) type Packed = Fallible<PickedFile>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KernelQuery {
    pub(crate) question: Question,
    pub(crate) sorting: Sorting,
    pub(crate) filter: String,
    pub(crate) dynamic_lds: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sorting {
    pub(crate) by: Option<SortKey>,
    pub(crate) reversed: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct KernelFacts<'a> {
    pub(crate) kernel: Kernel<'a>,
    pub(crate) on_each_target: Vec<Kernel<'a>>,
    pub(crate) curve: Option<OccupancyCurve>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CompareRequest {
    /// The other build.
    pub(crate) files: Vec<PickedFile>,
    pub(crate) is_newer: bool,
    pub(crate) question: Question,
    /// As `--fail-on` takes it, or blank for the default.
    pub(crate) fail_on: String,
    pub(crate) allow_list: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct KernelPage<'a> {
    pub(crate) message: String,
    pub(crate) total: usize,
    pub(crate) first: usize,
    pub(crate) kernels: Vec<Kernel<'a>>,
    pub(crate) problems: usize,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Compared<'a> {
    /// With only the first of its kernels.
    pub(crate) diff: Diff<'a>,
    pub(crate) tally: String,
    pub(crate) markdown: String,
}

/// What to make ready for real loads.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct UploadRequest {
    pub(crate) roster: Roster,
    pub(crate) scope: Scope,
    pub(crate) question: Question,
    pub(crate) kernel: Option<String>,
    /// The input's name, if its hash is wanted too.
    pub(crate) fingerprint: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Upload {
    pub(crate) submission: Submission,
    /// Bundles and code objects end to end, and no other byte of the input.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub(crate) images: web_sys::Blob,
}

pub(crate) type Prepared = Result<Upload, Failure>;
