//! The arguments of the commands that ask a real runtime.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use gfxfit_core::{Loader, Question};
use gfxfit_live::{Request, Scope};
use gfxfit_server::Connection;

use super::launch::LaunchArgs;
use super::question::{Filter, RegistryArg};
use super::reach::ConnectionArgs;

#[derive(clap::Args)]
pub(crate) struct Live {
    /// The host's release, such as 6.3 or 6.4.3-debian [default: detected]
    #[arg(long, value_name = "RELEASE", conflicts_with = "fleet")]
    rocm: Option<String>,
    /// A variable that affects loading, such as HSA_XNACK=1
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "fleet")]
    env: Vec<String>,
    /// The deadline for each load or launch [default: 60, and more for a load of many kernels]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,
    #[command(flatten)]
    pub(crate) reach: ConnectionArgs,
}

impl Live {
    pub(crate) fn request(&self) -> Result<Request> {
        let mut request = Request { rocm: self.rocm.clone(), ..Request::default() };
        self.env.iter().try_for_each(|assignment| request.set_variable(assignment))?;
        self.timeout.iter().try_for_each(|seconds| request.set_timeout(seconds))?;
        Ok(request)
    }

    pub(crate) fn connect(&self) -> Result<Connection> {
        self.reach.connect(&self.request()?)
    }
}

#[derive(clap::Args)]
#[command(mut_arg("fleet", |fleet| fleet.hide(true)), mut_arg("refresh", |refresh| refresh.hide(true)))]
pub(crate) struct Doctor {
    /// Files, packages or folders to check, in addition to the Python environment and the apps that it finds
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Print Markdown for a bug report, with no user name or home path
    #[arg(long, conflicts_with = "json")]
    pub(crate) markdown: bool,
    #[command(flatten)]
    pub(crate) live: Live,
}

#[derive(clap::Args)]
pub(crate) struct Run {
    /// If it fails and a safe environment variable fixes that, run it once more with the fix
    #[arg(long)]
    pub(crate) fix: bool,
    /// Write what it loaded, the verdicts and the fixes to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub(crate) command: Vec<OsString>,
}

#[derive(clap::Args)]
#[command(mut_arg("registry", |registry| registry.conflicts_with("fleet")))]
pub(crate) struct Selftest {
    /// hip, hip-module or hsa [default: hip-module, or hsa on a host without HIP]
    #[arg(long, conflicts_with = "fleet")]
    pub(crate) loader: Option<Loader>,
    /// Fail unless generic code runs too, even where that is not predicted
    #[arg(long, value_parser = ["generic"], conflicts_with = "fleet")]
    pub(crate) require: Option<String>,
    #[command(flatten)]
    pub(crate) registry: RegistryArg,
    #[command(flatten)]
    pub(crate) live: Live,
}

#[derive(clap::Args)]
#[command(mut_arg("registry", |registry| registry.conflicts_with("fleet")))]
pub(crate) struct Verify {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The loader: hip (linked into a program), hip-module (hipModuleLoadData) or hsa [default: suits the file]
    #[arg(long)]
    loader: Option<Loader>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    pub(crate) registry: RegistryArg,
    #[command(flatten)]
    pub(crate) live: Live,
    #[command(flatten)]
    pub(crate) kernel: LaunchArgs,
    #[command(flatten)]
    pub(crate) run: FleetRun,
}

#[derive(clap::Args)]
#[command(next_help_heading = "With --fleet (by default, on one host of each kind)")]
pub(crate) struct FleetRun {
    /// Verify on these hosts
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "fleet")]
    on: Vec<String>,
    /// Verify on every host
    #[arg(long, requires = "fleet", conflicts_with = "on")]
    all: bool,
    /// What the run is called in the dashboard's history
    #[arg(long, value_name = "TEXT", requires = "fleet")]
    pub(crate) label: Option<String>,
    /// Print Markdown for a pull request
    #[arg(long, requires = "fleet", conflicts_with = "json")]
    pub(crate) markdown: bool,
    /// Link to the run in the Markdown, which tells its readers the dashboard's address
    #[arg(long, requires = "markdown")]
    pub(crate) link: bool,
}

impl FleetRun {
    pub(crate) fn scope(&self) -> Scope {
        match (self.all, &self.on[..]) {
            (true, _) => Scope::All,
            (false, []) => Scope::OnePerGroup,
            (false, names) => Scope::Named(names.iter().map(|name| name.trim().to_owned()).collect()),
        }
    }
}

impl Verify {
    pub(crate) fn question(&self) -> Result<Question> {
        let mut question = Question::default();
        (question.loader, question.registry) = (self.loader, self.registry.text()?);
        crate::understood(self.filter.applied_to(question))
    }
}
