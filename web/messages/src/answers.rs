//! What workers reply. A long list comes a screenful at a time.

use std::collections::BTreeMap;

use gfxfit_core::analysis::{Line, Metric, OccupancyCurve, TargetChange};
use gfxfit_core::{Outcome, Problem, Summary, TargetId};
use gfxfit_live::Submission;
use serde::{Deserialize, Serialize};

use crate::{Parcel, Wanted};

/// The figures in the table of kernels.
pub const COLUMNS: [Metric; 10] = [
    Metric::Vgprs,
    Metric::Agprs,
    Metric::Sgprs,
    Metric::VgprSpills,
    Metric::SgprSpills,
    Metric::Lds,
    Metric::Scratch,
    Metric::CodeSize,
    Metric::WavesPerSimd,
    Metric::LargestWorkgroup,
];

/// Of all the files, whatever the question.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub summary: Summary,
    pub binaries: usize,
    pub ships_runtime: bool,
}

/// Of the files that the question's globs leave.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub summary: Summary,
    /// `2 of 3 files`, if some were left out.
    pub share: Option<String>,
    pub binaries: usize,
    pub files: usize,
    pub problems: Vec<Problem>,
    /// Beyond those.
    pub more_problems: usize,
    pub downloads: Vec<Download>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Download {
    pub wanted: Wanted,
    /// It has only what the question's GPUs load.
    pub is_picked: bool,
    pub size: u64,
}

/// Some rows of a list.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Window<T> {
    pub total: usize,
    pub first: usize,
    pub rows: Vec<T>,
}

impl<T> Window<T> {
    pub fn get(&self, index: usize) -> Option<&T> {
        self.rows.get(index.checked_sub(self.first)?)
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ContentsRow {
    pub name: String,
    pub description: String,
    pub size: u64,
    pub nested: bool,
    /// For a code object.
    pub download: Option<Wanted>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct KernelPage {
    pub message: String,
    pub window: Window<KernelRow>,
    pub problems: usize,
    /// An estimate.
    pub csv_size: u64,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct KernelRow {
    pub short_name: String,
    /// Triton's warps and stages, or that it is a stub.
    pub marks: String,
    pub target: String,
    pub file: String,
    /// One for each of [`COLUMNS`].
    pub figures: Vec<Option<u32>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct KernelFacts {
    pub row: usize,
    pub id: usize,
    pub name: String,
    pub target: String,
    pub advice: String,
    /// Each with its label.
    pub about: Vec<(String, String)>,
    /// Each target, with a figure for each of `Metric::ALL`.
    pub on_each_target: Vec<(String, Vec<Option<u32>>)>,
    /// With its own VGPRs and waves.
    pub curve: Option<(OccupancyCurve, u32, u32)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub message: String,
    pub passed: Option<bool>,
    /// What was lost, and the lines of the allow-list that match nothing.
    pub remarks: Vec<(Outcome, String)>,
    pub tally: String,
    pub changes: usize,
    pub targets: BTreeMap<TargetId, TargetChange>,
    pub markdown: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ChangePage {
    pub window: Window<ChangeRow>,
    /// An estimate.
    pub csv_size: u64,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ChangeRow {
    pub outcome: Outcome,
    pub label: String,
    pub name: String,
    /// Its targets and its file.
    pub place: String,
    pub figures: String,
}

/// One kernel's code, or its old and its new.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodeOutline {
    pub name: String,
    /// For each side, where it is and what it is made of.
    pub about: Vec<String>,
    /// Each class that any side has, with its count on each.
    pub mix: Vec<(String, Vec<u32>)>,
    pub rows: usize,
    /// The most characters in a line.
    pub width: usize,
    /// The row where each loop begins, and likewise each stretch in which the sides differ.
    pub loops: Vec<usize>,
    pub differences: Vec<usize>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct CodeRow {
    /// One for each side. A branch's target is the index of a row.
    pub lines: Vec<Option<Line>>,
    pub differs: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Upload {
    pub submission: Submission,
    /// Bundles and code objects end to end, and no other byte of the input.
    pub images: Parcel,
}
