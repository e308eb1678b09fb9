//! A kernel's numbers by name, for sorting and for tables.

use std::str::FromStr;

use gfxfit_isa::Class;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use words::{clipped, list};

use super::Kernel;
use crate::question_error::{QuestionError, QuestionErrorKind};

/// One of the numbers of a [`Kernel`] or of its [`Figures`](crate::analysis::Figures).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// Vector registers.
    Vgprs,
    /// Accumulation registers.
    Agprs,
    /// Scalar registers.
    Sgprs,
    /// Vector registers that were spilled.
    VgprSpills,
    /// Bytes of LDS for each workgroup.
    Lds,
    /// Bytes of scratch for each thread.
    Scratch,
    /// Bytes of machine code.
    CodeSize,
    /// The occupancy.
    WavesPerSimd,
    /// The most threads that really launch.
    LargestWorkgroup,
    /// Scalar registers that were spilled.
    SgprSpills,
    /// Threads in a wave.
    WaveSize,
    /// The most threads that it was compiled for.
    DeclaredWorkgroup,
    /// How many vector registers fewer would gain a wave.
    VgprsOver,
}

/// What to sort kernels by. It parses from `name`, `target`, `file`, or a metric's name or heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SortKey {
    /// The demangled name.
    Name,
    /// The target of the kernel's code object.
    Target,
    /// The name of its file.
    File,
    /// One of its numbers. Kernels that lack it come last.
    Metric(Metric),
    /// How many instructions it has of one class or, given none, in all.
    #[serde(skip)]
    Instructions(Option<Class>),
}

impl Metric {
    /// Each there is, in the order of the CSV's columns.
    pub const ALL: &[Self] = &[
        Self::Vgprs,
        Self::Agprs,
        Self::Sgprs,
        Self::VgprSpills,
        Self::Lds,
        Self::Scratch,
        Self::CodeSize,
        Self::WavesPerSimd,
        Self::LargestWorkgroup,
        Self::SgprSpills,
        Self::WaveSize,
        Self::DeclaredWorkgroup,
        Self::VgprsOver,
    ];

    /// The first of them, which are enough for a table that people read.
    pub const IN_TABLES: &[Self] = Self::ALL.split_at(9).0;

    /// Its name in JSON and CSV, such as `vgpr_spills`.
    pub fn name(self) -> &'static str {
        self.name_and_heading().0
    }

    /// Its short name for people, such as `Spills`.
    pub fn heading(self) -> &'static str {
        self.name_and_heading().1
    }

    /// Its value for one kernel, if that is known.
    pub fn of(self, kernel: &Kernel<'_>) -> Option<u32> {
        match self {
            Self::Vgprs => kernel.figures.vgprs,
            Self::Agprs => kernel.figures.agprs,
            Self::Sgprs => kernel.figures.sgprs,
            Self::VgprSpills => kernel.figures.vgpr_spills,
            Self::Lds => kernel.figures.lds,
            Self::Scratch => kernel.figures.scratch,
            Self::CodeSize => kernel.figures.code_size,
            Self::WavesPerSimd => kernel.waves_per_simd,
            Self::LargestWorkgroup => kernel.largest_workgroup,
            Self::SgprSpills => kernel.figures.sgpr_spills,
            Self::WaveSize => kernel.figures.wave_size,
            Self::DeclaredWorkgroup => kernel.figures.declared_workgroup,
            Self::VgprsOver => kernel.vgprs_over,
        }
    }

    /// Its smallest values are the ones to look at first.
    pub(super) fn sorts_ascending(self) -> bool {
        matches!(self, Self::WavesPerSimd | Self::LargestWorkgroup | Self::VgprsOver)
    }

    fn name_and_heading(self) -> (&'static str, &'static str) {
        match self {
            Self::Vgprs => ("vgprs", "VGPRs"),
            Self::Agprs => ("agprs", "AGPRs"),
            Self::Sgprs => ("sgprs", "SGPRs"),
            Self::VgprSpills => ("vgpr_spills", "Spills"),
            Self::Lds => ("lds", "LDS"),
            Self::Scratch => ("scratch", "Scratch"),
            Self::CodeSize => ("code_size", "Code"),
            Self::WavesPerSimd => ("waves_per_simd", "Waves"),
            Self::LargestWorkgroup => ("largest_workgroup", "Threads"),
            Self::SgprSpills => ("sgpr_spills", "SGPR spills"),
            Self::WaveSize => ("wave_size", "Wave size"),
            Self::DeclaredWorkgroup => ("declared_workgroup", "Declared threads"),
            Self::VgprsOver => ("vgprs_over", "VGPRs over"),
        }
    }
}

impl SortKey {
    /// Parses as usual, but first as `total` or a class's name. So `lds` and `scratch` are classes here.
    ///
    /// # Errors
    ///
    /// If it is no column.
    pub fn among_instructions(text: &str) -> Result<Self, QuestionError> {
        let counts = Class::ALL.map(Some).into_iter().chain([None]).map(Self::Instructions);
        Self::one_of(counts.chain(Self::plain_ones()), text)
    }

    fn plain_ones() -> impl Iterator<Item = Self> + Clone {
        [Self::Name, Self::Target, Self::File].into_iter().chain(Metric::ALL.iter().copied().map(Self::Metric))
    }

    fn one_of(all: impl Iterator<Item = Self> + Clone, text: &str) -> Result<Self, QuestionError> {
        let text = text.to_ascii_lowercase();
        let wanted = text.trim().replace('-', "_");
        let has_heading = |key| matches!(key, Self::Metric(metric) if metric.heading().eq_ignore_ascii_case(&wanted));
        all.clone().find(|&key| key.name() == wanted || has_heading(key)).ok_or_else(|| {
            let names = list(all.map(Self::name).collect::<IndexSet<_>>(), "or");
            QuestionError::new(
                QuestionErrorKind::Option,
                format!("there is no column “{}”: choose {names}", clipped(&text, 40)),
            )
        })
    }

    /// Whether sorting by it puts the least first.
    pub fn ascends(self) -> bool {
        match self {
            Self::Metric(metric) => metric.sorts_ascending(),
            Self::Instructions(_) => false,
            Self::Name | Self::Target | Self::File => true,
        }
    }

    /// The name that it parses from.
    pub fn name(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Target => "target",
            Self::File => "file",
            Self::Metric(metric) => metric.name(),
            Self::Instructions(class) => class.map_or("total", Class::name),
        }
    }
}

impl FromStr for SortKey {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        Self::one_of(Self::plain_ones(), text)
    }
}
