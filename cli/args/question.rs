//! The arguments of the commands that judge files.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gfxfit_core::{Loader, Os, Question, SearchScope, Shell};
use gfxfit_live::{self, Request};
use gfxfit_runtime_bridge::Linker;

use super::reach::ConnectionArgs;
use crate::input::{STDIN, text};

#[derive(clap::Args)]
#[command(mut_arg("fleet", |fleet| fleet.conflicts_with_all(["gpu", "machine", "here", "error", "os", "loader_version", "expect_targets", "require_targets", "by_release"])))]
pub(crate) struct Check {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    #[command(flatten)]
    host: HostArgs,
    /// The loader: hip (linked into a program), hip-module (hipModuleLoadData), hsa, openmp (LLVM's), libgomp (GCC's) or
    /// opencl [default: suits the file]
    #[arg(long)]
    loader: Option<Loader>,
    /// The version of the LLVM or the GCC whose OpenMP runtime is installed, such as 14 [default: the program's own]
    #[arg(long, value_name = "VERSION")]
    loader_version: Option<String>,
    /// Also say whether the input explains this error: its text, a file, or -
    #[arg(long, value_name = "LOG")]
    error: Option<String>,
    /// Pass only if every bundle holds exactly these targets
    #[arg(long, value_name = "LIST")]
    expect_targets: Option<String>,
    /// Pass only if every bundle holds at least these targets
    #[arg(long, value_name = "LIST", conflicts_with = "expect_targets")]
    require_targets: Option<String>,
    /// Also find and check every library that the input links, as the dynamic linker would find it
    #[arg(long)]
    deps: bool,
    /// Like --deps, but search this folder as if it were /, such as an unpacked image
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Like --deps, but search these folders, separated as in PATH [default: LD_LIBRARY_PATH, unless --root is given]
    #[arg(long, value_name = "DIRS")]
    library_path: Vec<OsString>,
    #[command(flatten)]
    filter: Filter,
    /// Ask this machine's runtime for its GPUs, release and variables
    #[arg(long, conflicts_with_all = ["gpu", "machine"])]
    here: bool,
    #[command(flatten)]
    pub(crate) reach: ConnectionArgs,
    #[command(flatten)]
    pub(crate) view: View,
    /// Write each fix's variables for sh, powershell, systemd or docker
    #[arg(long, conflicts_with = "fleet", help_heading = "Output")]
    pub(crate) shell: Option<Shell>,
    /// Print Markdown for a bug report or a pull request
    #[arg(long, conflicts_with = "json", help_heading = "Output")]
    pub(crate) markdown: bool,
}

#[derive(Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct View {
    /// Show the loader's steps for every GPU, and the evidence for its rules
    #[arg(long)]
    pub(crate) steps: bool,
    /// Show a grid of the GPUs against the ROCm releases
    #[arg(long)]
    pub(crate) by_release: bool,
}

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// An error's name, number or message; a file with a log; or - for standard input
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    host: HostArgs,
    /// Write each fix's variables for sh, powershell, systemd or docker [default: follows the log]
    #[arg(long, help_heading = "Output")]
    pub(crate) shell: Option<Shell>,
}

#[derive(clap::Args)]
pub(crate) struct Extract {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The folder to write into. It is made if need be
    #[arg(long, value_name = "DIR")]
    pub(crate) to: PathBuf,
    /// Replace files that are already there
    #[arg(long)]
    pub(crate) force: bool,
    #[command(flatten)]
    pub(crate) judged: Judged,
}

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Judged {
    #[command(flatten)]
    host: HostArgs,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
pub(super) struct Filter {
    /// Keep only the files whose name, or a folder above them, matches
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out the files whose name, or a folder above them, matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

impl Filter {
    pub(super) fn applied_to(&self, mut question: Question) -> Question {
        question.include.clone_from(&self.include);
        question.exclude.clone_from(&self.exclude);
        question
    }
}

#[derive(clap::Args)]
struct HostArgs {
    /// GPUs such as 'RX 7900 XTX' or gfx90a:xnack+, separated by commas. Each is checked by itself
    #[arg(long, value_name = "LIST")]
    gpu: Vec<String>,
    /// The GPUs are all in one machine, in this order
    #[arg(long)]
    together: bool,
    /// Read one machine's GPUs from the output of rocminfo or hipInfo, or from a log: a file, or -
    #[arg(long, value_name = "FILE", conflicts_with = "gpu")]
    machine: Option<PathBuf>,
    /// A release such as 6.3, 6.4.3-debian or latest [default: the newest that the input can link with]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
    /// The system: linux, wsl or windows [default: the one that the files are for, or that the GPU's text names]
    #[arg(long, value_name = "SYSTEM")]
    os: Option<Os>,
    /// A variable in the program's environment, such as HSA_XNACK=1
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    #[command(flatten)]
    registry: RegistryArg,
}

#[derive(clap::Args)]
pub(crate) struct RegistryArg {
    /// A TOML file that adds or changes targets, such as one that is not released
    #[arg(long, value_name = "FILE")]
    registry: Option<PathBuf>,
}

impl RegistryArg {
    pub(crate) fn text(&self) -> Result<Option<String>> {
        self.registry.as_deref().map(text::file).transpose()
    }
}

impl HostArgs {
    /// `others` are the command's other inputs, since only one of them all can be standard input.
    fn question<'a>(&'a self, others: impl Iterator<Item = &'a Path>) -> Result<Question> {
        let inputs = others.chain(self.machine.as_deref()).chain(self.registry.registry.as_deref());
        ensure!(
            inputs.filter(|&path| path == Path::new(STDIN)).count() <= 1,
            "only one argument can be -, since there is one standard input"
        );
        let mut question = Question::default();
        question.gpus = self.gpu.iter().cloned().chain(self.machine.as_deref().map(text::file).transpose()?).collect();
        question.together = self.together || self.machine.is_some();
        question.rocm.clone_from(&self.rocm);
        question.os = self.os;
        question.env.clone_from(&self.env);
        question.registry = self.registry.text()?;
        Ok(question)
    }
}

impl Check {
    pub(crate) fn question(&self) -> Result<Question> {
        let mut question =
            self.host.question(self.paths.iter().map(PathBuf::as_path).chain(self.error.as_deref().map(Path::new)))?;
        question.loader = self.loader;
        question.loader_version.clone_from(&self.loader_version);
        question.error = self.error.as_deref().map(text::file_or_text).transpose()?;
        question.expect_targets.clone_from(&self.expect_targets);
        question.require_targets.clone_from(&self.require_targets);
        Ok(self.filter.applied_to(question))
    }

    /// The live host that the question is about, if it is about one.
    pub(crate) fn live_host(&self, question: &Question) -> Result<Option<gfxfit_live::Host>> {
        if !self.here && !self.reach.is_given() {
            return Ok(None);
        }
        ensure!(question.gpus.is_empty(), "a host names its own GPUs, so leave out --gpu and --machine");
        // `--env` stays a what-if, laid over the host as it is.
        let request = Request { rocm: question.rocm.clone(), ..Request::default() };
        Ok(Some(self.reach.connect(&request)?.host().usable()?.clone()))
    }

    pub(crate) fn linker(&self) -> Result<Linker> {
        let (root, is_here) = (self.root.as_deref(), self.reach.is_here(self.here));
        if !(is_here || self.deps || root.is_some() || !self.library_path.is_empty()) {
            return Ok(Linker::on_own_paths());
        }
        let inherited = env::var_os("LD_LIBRARY_PATH").filter(|_| self.library_path.is_empty() && root.is_none());
        let folders = self.reach.library_folders(self.library_path.iter().cloned().chain(inherited));
        let scope = if is_here { SearchScope::Host } else { SearchScope::System };
        let Some(root) = root else { return Ok(Linker::new(scope, None, &folders)?) };
        ensure!(root.is_dir() || !root.exists(), "--root {} is no folder", root.display());
        Linker::new(scope, Some(root), &folders).with_context(|| format!("cannot open --root {}", root.display()))
    }
}

impl Judged {
    pub(crate) fn question(&self, paths: &[PathBuf]) -> Result<Question> {
        Ok(self.filter.applied_to(self.host.question(paths.iter().map(PathBuf::as_path))?))
    }
}

impl Explain {
    pub(crate) fn question(&self) -> Result<Question> {
        let mut question = self.host.question(self.text.iter().map(Path::new))?;
        question.error = Some(text::file_or_text(&self.text.join(" "))?);
        Ok(question)
    }
}
