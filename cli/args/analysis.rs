//! The arguments of `kernels`, `disasm`, `diff`, `size`, `plan` and `targets`.

use std::path::PathBuf;

use anyhow::Result;
use gfxfit_core::Question;
use gfxfit_core::analysis::{Gate, SortKey};

use super::question::{Filter, Judged, RegistryArg};
use crate::input::text;

#[derive(clap::Args)]
pub(crate) struct KernelsArgs {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) judged: Judged,
    /// Only kernels with each of these words in their name, target or file
    #[arg(long, value_name = "WORDS")]
    pub(crate) filter: Option<String>,
    /// Assume that each kernel is launched with this much dynamic LDS [default: none, or what Triton's JSON says]
    #[arg(long, value_name = "BYTES")]
    pub(crate) lds: Option<u32>,
    /// Count each kernel's instructions by class: matrix, dot, packed, double, atomics and more
    #[arg(long)]
    pub(crate) instructions: bool,
    /// Sort by name, target, file, a figure such as vgprs or waves or, with --instructions, a class. The worst come first
    #[arg(long, value_name = "COLUMN")]
    sort: Option<String>,
    /// Reverse the order
    #[arg(long)]
    pub(crate) reverse: bool,
    /// List every kernel, not just the first
    #[arg(long)]
    pub(crate) all: bool,
    /// Print every kernel as CSV
    #[arg(long, conflicts_with = "json")]
    pub(crate) csv: bool,
}

impl KernelsArgs {
    pub(crate) fn sort_key(&self) -> Result<Option<SortKey>> {
        let parse = |text| if self.instructions { SortKey::among_instructions(text) } else { text.parse() };
        Ok(self.sort.as_deref().map(parse).transpose()?)
    }
}

#[derive(clap::Args)]
pub(crate) struct DisasmArgs {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) judged: Judged,
    /// Only functions with each of these words in their name, target or file
    #[arg(long, value_name = "WORDS")]
    pub(crate) filter: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct DiffArgs {
    /// The older build: a file, package or folder
    pub(crate) old: PathBuf,
    /// The newer build
    pub(crate) new: PathBuf,
    #[command(flatten)]
    pub(crate) judged: Judged,
    /// Exit with 1 on these: spills, occupancy, coverage, instructions, kernels, or none [default: the first four]
    #[arg(long, value_name = "LIST")]
    fail_on: Vec<String>,
    /// A file of kernels and GPUs that may get worse, one to a line. * stands for anything
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
    /// Print Markdown for a pull request
    #[arg(long, conflicts_with = "json")]
    pub(crate) markdown: bool,
    /// Print the kernels that differ as CSV
    #[arg(long, group = "listed", conflicts_with_all = ["json", "markdown"])]
    pub(crate) csv: bool,
    /// Print the old and the new instructions of the kernels that differ, side by side
    #[arg(long, group = "listed", conflicts_with_all = ["json", "markdown"])]
    pub(crate) disasm: bool,
    /// With --csv or --disasm, keep those with each of these words in their name, target, file or kind of change
    #[arg(long, value_name = "WORDS", requires = "listed")]
    pub(crate) filter: Option<String>,
}

impl DiffArgs {
    pub(crate) fn gate(&self) -> Result<Gate> {
        let mut gate =
            if self.fail_on.is_empty() { Gate::default() } else { Gate::failing_on(&self.fail_on.join(","))? };
        gate.allow_list = self.allow.as_deref().map(text::file).transpose()?.unwrap_or_default();
        Ok(gate)
    }
}

#[derive(clap::Args)]
pub(crate) struct SizeArgs {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) judged: Judged,
}

#[derive(clap::Args)]
pub(crate) struct PlanArgs {
    /// A build to estimate the saving from
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The products, processors or families to support, separated by commas
    #[arg(long, value_name = "LIST", required = true)]
    gpu: Vec<String>,
    /// The oldest release to support [default: the newest]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    registry: RegistryArg,
}

impl PlanArgs {
    pub(crate) fn question(&self) -> Result<Question> {
        let mut question = Question::default();
        (question.gpus, question.rocm) = (self.gpu.clone(), self.rocm.clone());
        question.registry = self.registry.text()?;
        Ok(self.filter.applied_to(question))
    }
}

#[derive(clap::Args)]
pub(crate) struct TargetsArgs {
    /// Processors, products, target IDs, LLVM features, e_flags such as 0x53f, or versions such as 90010
    #[arg(value_name = "NAME")]
    pub(crate) names: Vec<String>,
    /// Show how two targets differ
    #[arg(long, num_args = 2, value_names = ["ONE", "OTHER"], conflicts_with = "names")]
    pub(crate) compare: Vec<String>,
    /// Say what each of a target's LLVM features means
    #[arg(long)]
    pub(crate) features: bool,
    /// Say which of this release's tables lack each target
    #[arg(long, value_name = "RELEASE", conflicts_with = "compare")]
    pub(crate) rocm: Option<String>,
    #[command(flatten)]
    pub(crate) registry: RegistryArg,
}
