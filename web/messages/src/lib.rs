//! What the page and its workers say to each other. Workers hold what was read, and the page asks for what it shows.
#![allow(missing_docs, reason = "only the page and the worker use these, and most fields say what they are")]

mod answers;
mod wire;

use std::ops::Range;

use gfxfit_core::analysis::SortKey;
use gfxfit_core::{Question, Summary};
use gfxfit_live::{Roster, Scope};
use gfxfit_rewrite::{Goal, Rewrite};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

pub use self::answers::*;
pub use self::wire::{pack, unpack};

/// Each is answered in turn, with the type named or with a refusal.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    // Any worker of a pool can do these.
    /// A list of [`Task`]s, dearest first.
    Split(PickedFile),
    /// A [`Parcel`] of what it found.
    ReadPieces(PickedFile, Parcel),
    /// A [`Parcel`] for [`Request::Open`]. Each file comes with what was found in its pieces, if it has any.
    ReadFiles(Vec<(PickedFile, Vec<Parcel>)>),
    /// A [`Parcel`] for [`Request::AdoptKernels`].
    ReadKernels(Vec<PickedFile>, Parcel),

    /// An [`Overview`]. The requests below are about the files that were opened last.
    Open { files: Vec<PickedFile>, entries: Vec<Parcel>, registry: Option<String> },
    /// A `Report`.
    Check(Question),
    /// Nothing. It reads the instructions that the answer to this turns on, and later answers have the good of that.
    Audit(Question),
    /// A `Report` of the same about every GPU.
    Survey(Question),
    /// [`Contents`].
    Contents(Question),
    /// A [`Window`] of [`ContentsRow`]s.
    Listing(Question, Listing, Range<usize>),
    /// A [`PickedFile`] to save: one code object, or a tar archive of several.
    Extract(Wanted),
    /// [`Rewritten`].
    Rewrite(Goal, Question),
    /// A `Forecast`.
    Forecast(Roster, Question),
    /// An [`Upload`].
    Prepare(Box<UploadRequest>),
    /// A `SizeReport`.
    Size(Question),
    /// For each of these generic targets, a list of `GenericFit`s.
    GenericFits(Vec<String>, Question),

    /// A list of [`Task`]s.
    KernelTasks(Depth),
    /// Nothing.
    AdoptKernels(Depth, Vec<Parcel>),
    /// A [`KernelPage`] of the first few, before all are read.
    FirstKernels(Question),
    /// How many names there are, once it has made these ready for the filter.
    PrepareFilter(Range<usize>),
    /// A [`KernelPage`].
    Kernels(KernelQuery, Range<usize>),
    /// An `Option` of [`KernelFacts`].
    Kernel(KernelQuery, Pick),

    /// [`Compared`], of the two sets of files that were opened. The older comes first.
    Compare(Box<CompareRequest>),
    /// A [`ChangePage`] of that comparison, under a filter.
    Changes(String, Range<usize>),

    /// A [`CodeOutline`].
    Code(CodeOf),
    /// A [`Window`] of its [`CodeRow`]s.
    CodeRows(CodeOf, Range<usize>),
    /// The indexes of its rows that a search finds.
    FindInCode(CodeOf, String),

    /// How many rows it has.
    BeginCsv(Csv),
    /// A [`Parcel`] of its text.
    CsvRows(Range<usize>),
}

impl Request {
    /// Whether they ask for rows of one list, so that the reply to either may stand until the other's comes.
    pub fn scrolls(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Listing(question, listing, _), Self::Listing(same, list, _)) => (question, listing) == (same, list),
            (Self::Kernels(query, _), Self::Kernels(same, _)) | (Self::Kernel(query, _), Self::Kernel(same, _)) => {
                query == same
            }
            (Self::Changes(filter, _), Self::Changes(same, _)) => filter == same,
            (Self::CodeRows(code, _), Self::CodeRows(same, _)) => code == same,
            _ => false,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Advance(Advance),
    Reply(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue),
    /// With what to tell the user.
    Refusal(String),
}

/// How far a request has got since the last such message.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Advance {
    /// As a part of the whole request, from 0 to 1.
    pub part: f64,
    pub found: Summary,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PickedFile {
    /// With its folders, if a folder was dropped.
    pub path: String,
    /// A handle. Its bytes stay on the disk until a worker reads them.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub file: web_sys::File,
}

impl PickedFile {
    #[allow(clippy::cast_possible_truncation, reason = "a file's size is a whole number")]
    pub fn size(&self) -> u64 {
        self.file.size() as u64
    }
}

/// The one file or folder that was chosen, if it was just one.
pub fn common_top(files: &[PickedFile]) -> Option<&str> {
    let mut tops = files.iter().filter_map(|picked| picked.path.split('/').next());
    tops.next().filter(|first| tops.all(|top| top == *first))
}

/// Bytes that the page passes on without looking. As a blob they never cross its thread, and outlive their worker.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Parcel(#[serde(with = "serde_wasm_bindgen::preserve")] pub web_sys::Blob);

#[derive(Serialize, Deserialize)]
pub struct Rewritten {
    pub report: Rewrite,
    /// `None` if it was refused, or nothing changed.
    pub file: Option<Parcel>,
}

/// Work for a pool.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub parcel: Parcel,
    /// The bytes that it covers.
    pub size: u64,
    /// The indexes of the files that it needs, among those that were opened.
    pub files: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Listing {
    /// The binaries, then the other files.
    Files,
    /// The bundles, entries and code objects of the binary with this index.
    Code(usize),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Wanted {
    /// The code objects that the question's GPUs would load, or all if it names none.
    Picked(Box<Question>),
    One {
        source: String,
        bundle_offset: Option<u64>,
        offset: u64,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KernelQuery {
    pub question: Question,
    pub sorting: Sorting,
    pub filter: String,
    pub dynamic_lds: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sorting {
    pub by: Option<SortKey>,
    pub reversed: bool,
}

/// How much is read of each kernel.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Depth {
    Figures,
    /// For a comparison.
    Instructions,
}

/// Whose instructions to list.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum CodeOf {
    /// The kernel with this ID.
    Kernel(usize),
    /// Both sides of the change in this row of the comparison, under a filter.
    Change(String, usize),
}

/// One kernel of a list.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Pick {
    Row(usize),
    /// Wherever sorting and filtering have put it.
    Id(usize),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CompareRequest {
    pub question: Question,
    /// As `--fail-on` takes it, or blank for the default.
    pub fail_on: String,
    pub allow_list: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Csv {
    Kernels(Box<KernelQuery>),
    /// Those of the comparison, under a filter.
    Changes(String),
}

/// What to make ready for real loads.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UploadRequest {
    pub roster: Roster,
    pub scope: Scope,
    pub question: Question,
    pub kernel: Option<String>,
    /// It is for a run, which records the input's names and its hash.
    pub is_identified: bool,
}
