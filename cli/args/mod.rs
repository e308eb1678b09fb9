//! The command line.

mod analysis;
mod help;
mod launch;
mod live;
mod question;
pub(crate) mod reach;
mod rewrite;
mod serve;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

pub(crate) use self::analysis::{DiffArgs, DisasmArgs, KernelsArgs, PlanArgs, SizeArgs, TargetsArgs};
pub(crate) use self::live::{Doctor, Live, Run, Selftest, Verify};
use self::question::RegistryArg;
pub(crate) use self::question::{Check, Explain, Extract, View};
use self::rewrite::{MEND_EXAMPLES, SLIM_EXAMPLES};
pub(crate) use self::rewrite::{RewriteArgs, SlimArgs};
pub(crate) use self::serve::Serve;
use crate::generate::Asset;

const EXIT_CODES: &str = "\
Exit codes:
  0  yes: everything loads, or everything was read
  1  no: something fails, or loads only in part
  2  a mistake in the command, or a file that cannot be opened
  3  no sure answer: it depends on something such as the ROCm release, a part is unreadable,
     or there is no GPU code. The report says which";

const DOCTOR_EXIT_CODES: &str = "\
It changes nothing, runs none of your programs, and needs no root.

Exit codes:
  0  no problem was found
  1  something will not run
  2  the machine could not be examined
  3  a package may not run. The report says why";

const RUN_EXAMPLES: &str = "\
Examples:
  gfxfit run -- python train.py
  gfxfit run --fix -- llama-cli -m model.gguf

It exits as the program does, and prints only to standard error.";

const CHECK_EXAMPLES: &str = "\
Examples:
  gfxfit check libfoo.so --gpu 'RX 7900 XTX'
  gfxfit check libfoo.so --gpu gfx90a:xnack+,gfx942 --rocm 6.3
  rocminfo | gfxfit check libfoo.so --machine -
  gfxfit check foo.whl                           (every current GPU)
  gfxfit check foo.whl --expect-targets 'gfx90a;gfx942' --exclude tests";

const DISASM_EXAMPLES: &str = "\
Examples:
  gfxfit disasm kernel.hsaco
  gfxfit disasm foo.whl --gpu MI300X --filter 'gemm<float'

A | stands before an instruction for each loop that it is in. One that loads or stores scratch, as a spill does, is marked.";

const VERIFY_EXAMPLES: &str = "\
Examples:
  gfxfit verify libfoo.so
  gfxfit verify foo.whl --launcher 'srun --partition=mi250 --ntasks=1 --gpus=1'
  gfxfit verify foo.whl --host https://mi300-a:7430 --token-file mi300-a.token
  gfxfit verify foo.whl --fleet https://gpus.example --all --label 'PR 412' --markdown
  gfxfit verify add.hsaco --launch add --threads 4 --arg buffer:u32:4 --arg u32:7 --expect 7,8,9,10";

/// Will this binary run on this AMD GPU, and if not, why, and what do I do?
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

impl Args {
    /// Exits after help or a usage error, as clap does.
    pub(crate) fn read() -> Result<Self> {
        let matches = help::by_task(Self::command()).try_get_matches();
        matches.and_then(|mut matches| Self::from_arg_matches_mut(&mut matches)).map_err(|error| {
            match std::env::args_os().nth(1).map(PathBuf::from) {
                Some(path) if error.kind() == ErrorKind::InvalidSubcommand && path.exists() => {
                    anyhow!(
                        "say what to do with {}: put `check` before it, or `inspect` to list its code",
                        path.display()
                    )
                }
                _ => error.exit(),
            }
        })
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Examine this machine's driver, ROCm, variables and packages
    #[command(after_help = DOCTOR_EXIT_CODES)]
    Doctor(Box<Doctor>),
    /// Run a program and, if it fails, name the library at fault
    #[command(after_help = RUN_EXAMPLES)]
    Run(Run),
    /// Say whether the code loads on a GPU, why not, and how to fix it
    #[command(after_help = format!("{CHECK_EXAMPLES}\n\n{EXIT_CODES}"))]
    Check(Box<Check>),
    /// List the GPU code in files
    Inspect {
        /// Files, packages or folders, or - for standard input
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// List every file, bundle and code object
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        registry: RegistryArg,
    },
    /// Say what an error or a log means
    Explain(Explain),
    /// Write the GPU code into a folder, or only what one GPU would load
    Extract(Box<Extract>),
    /// Make a file load on a GPU, with no compiler
    #[command(after_help = MEND_EXAMPLES)]
    Mend(Box<RewriteArgs>),
    /// Take out the code of all GPUs but yours
    #[command(after_help = SLIM_EXAMPLES)]
    Slim(Box<SlimArgs>),
    /// List kernels with their registers, spills and occupancy
    Kernels(Box<KernelsArgs>),
    /// Print the instructions of kernels
    #[command(after_help = DISASM_EXAMPLES)]
    Disasm(Box<DisasmArgs>),
    /// Compare two builds: GPUs, sizes, spills, occupancy and instructions
    Diff(Box<DiffArgs>),
    /// Show where the bytes go, and what dropping each target would save
    Size(Box<SizeArgs>),
    /// Give the shortest list of targets for some GPUs and releases
    Plan(PlanArgs),
    /// List AMD's processors, look some up, or compare two
    Targets(TargetsArgs),
    /// List the GPUs that a host's runtime really has
    Agents(Live),
    /// Really load the code on a host's GPUs, and compare with the prediction
    #[command(after_help = format!("{VERIFY_EXAMPLES}\n\n{EXIT_CODES}"))]
    Verify(Box<Verify>),
    /// Load and launch a small kernel of gfxfit's own on a host's GPUs
    Selftest(Selftest),
    /// Serve the page, with this host's API or a dashboard of many hosts
    Serve(Serve),
    /// Print a completion script for a shell
    Completions { shell: Shell },
    /// Write the man pages, the JSON Schema or the page into a folder
    Generate {
        asset: Asset,
        /// The folder to write into. Files of the same names are replaced
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
    },
    #[command(name = gfxfit_runtime_bridge::CHILD_COMMAND, hide = true)]
    BridgeChild,
}
