//! The arguments of the commands that ask a real runtime.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use gfxfit_core::live::{Failure, Fleet, LAUNCH_BYTES, Launch, Number, Request, Scope, is_list_file};
use gfxfit_core::{Loader, Question};
use gfxfit_runtime_bridge::Access;
use gfxfit_server::{Connection, Dashboard, Endpoint, Remote, Token};

use super::question::Filter;
use crate::input::text;

pub(super) const TOKEN_VARIABLE: &str = "GFXFIT_TOKEN";
const WHICH_HOST: &str = "Which host (by default, this machine)";

#[derive(clap::Args)]
pub(super) struct Bridge {
    /// Use the ROCm in this folder [default: the library path, ROCM_PATH, then /opt/rocm]
    #[arg(long, value_name = "DIR", help_heading = WHICH_HOST)]
    rocm_path: Option<PathBuf>,
    /// Start the runtime behind these words, such as 'srun --gpus=1' or 'ssh gpu-box'
    #[arg(long, value_name = "COMMAND", help_heading = WHICH_HOST)]
    launcher: Option<String>,
    /// Where gfxfit is behind the launcher [default: where it is here]
    #[arg(long, value_name = "PATH", requires = "launcher", help_heading = WHICH_HOST)]
    program: Option<PathBuf>,
    /// How long to wait in a scheduler's or a server's queue
    #[arg(long, value_name = "SECONDS", default_value_t = 600, help_heading = WHICH_HOST)]
    wait: u32,
}

impl Bridge {
    pub(super) fn access(&self) -> Result<Access> {
        let launcher = shlex::split(self.launcher.as_deref().unwrap_or_default());
        Ok(Access {
            launcher: launcher.context("--launcher has a quote that is never closed")?,
            program: self.program.clone().map_or_else(own_program, Ok)?,
            rocm_path: self.rocm_path.clone(),
            wait: Duration::from_secs(self.wait.into()),
        })
    }
}

pub(super) fn own_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find gfxfit's own file")
}

#[derive(clap::Args)]
pub(crate) struct Reach {
    #[command(flatten)]
    bridge: Bridge,
    /// Ask the `gfxfit serve` at this URL
    #[arg(long = "host", id = "url", value_name = "URL", conflicts_with_all = ["rocm_path", "launcher"], help_heading = WHICH_HOST)]
    url: Option<String>,
    /// Ask every host of the dashboard at this URL
    #[arg(long, value_name = "URL", conflicts_with_all = ["url", "rocm_path", "launcher"], help_heading = WHICH_HOST)]
    fleet: Option<String>,
    /// Have the dashboard ask its hosts first, those behind launchers too
    #[arg(long, requires = "fleet", help_heading = WHICH_HOST)]
    refresh: bool,
    /// That server's token [default: GFXFIT_TOKEN]
    #[arg(long, value_name = "FILE", help_heading = WHICH_HOST)]
    token_file: Option<PathBuf>,
    /// Trust the certificates in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE", help_heading = WHICH_HOST)]
    ca_cert: Option<PathBuf>,
}

impl Reach {
    pub(super) fn is_given(&self) -> bool {
        self.url.is_some() || self.bridge.launcher.is_some() || self.bridge.rocm_path.is_some()
    }

    pub(super) fn connect(&self, request: &Request) -> Result<Connection> {
        let endpoint = match &self.url {
            Some(url) => Endpoint::Server(self.remote(url)?),
            None => Endpoint::Bridge(self.bridge.access()?),
        };
        Ok(Connection::open(endpoint, request)?)
    }

    /// The dashboard, if one was named, and its fleet.
    pub(crate) fn dashboard(&self) -> Result<Option<(Dashboard, Fleet)>> {
        let Some(url) = &self.fleet else { return Ok(None) };
        let dashboard = Dashboard::new(self.remote(url)?)?;
        let fleet = if self.refresh { dashboard.settled(dashboard.refresh()?)? } else { dashboard.fleet()? };
        Ok(Some((dashboard, fleet)))
    }

    fn remote(&self, url: &str) -> Result<Remote> {
        let (token, wait) =
            (token(self.token_file.as_deref(), TOKEN_VARIABLE)?, Duration::from_secs(self.bridge.wait.into()));
        Ok(Remote::new(url, token, self.ca_cert.as_deref(), wait)?)
    }
}

/// Never from an argument, which other users of the machine can see.
pub(super) fn token(file: Option<&Path>, variable: &str) -> Result<Option<Token>> {
    Ok(match file {
        Some(path) => Some(Token::new(&text::file(path)?, &path.to_string_lossy())?),
        None => {
            let value = std::env::var_os(variable).filter(|value| !value.is_empty());
            value.map(|value| Token::new(&value.to_string_lossy(), variable)).transpose()?
        }
    })
}

#[derive(clap::Args)]
pub(crate) struct Live {
    /// The host's release, such as 6.3 or 6.4.3-debian [default: detected]
    #[arg(long, value_name = "RELEASE", conflicts_with = "fleet")]
    rocm: Option<String>,
    /// A variable that affects loading, such as HSA_XNACK=1
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "fleet")]
    env: Vec<String>,
    /// The deadline for each load or launch [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<String>,
    #[command(flatten)]
    pub(crate) reach: Reach,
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
pub(crate) struct Selftest {
    /// hip, hip-module or hsa [default: hip-module, or hsa on a host without HIP]
    #[arg(long, conflicts_with = "fleet")]
    pub(crate) loader: Option<Loader>,
    /// Fail unless generic code runs too, even where that is not predicted
    #[arg(long, value_parser = ["generic"], conflicts_with = "fleet")]
    pub(crate) require: Option<String>,
    #[command(flatten)]
    pub(crate) live: Live,
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// Files, packages or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// hip (linked into a program), hip-module (hipModuleLoadData) or hsa [default: follows the code]
    #[arg(long)]
    loader: Option<Loader>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    pub(crate) live: Live,
    #[command(flatten)]
    pub(crate) kernel: Kernel,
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
    pub(crate) fn question(&self) -> Question {
        let mut question = Question::default();
        question.loader = self.loader;
        self.filter.applied_to(question)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Launch")]
pub(crate) struct Kernel {
    /// Run this kernel. Nothing is run without it
    #[arg(long, value_name = "KERNEL", conflicts_with = "fleet")]
    launch: Option<String>,
    /// Workgroups: N or X,Y,Z
    #[arg(long, value_name = "N", default_value = "1", requires = "launch")]
    blocks: String,
    /// Threads in each: N or X,Y,Z
    #[arg(long, value_name = "N", default_value = "1", requires = "launch")]
    threads: String,
    /// Dynamic LDS
    #[arg(long, value_name = "BYTES", default_value_t = 0, requires = "launch")]
    lds: u32,
    /// The next argument: u32:7, f32:0.5, buffer:u32:128 (zeros), buffer:u32:[1,2,3] or buffer:u32:@FILE
    #[arg(long, value_name = "ARGUMENT", requires = "launch")]
    arg: Vec<String>,
    /// What the next buffer must hold afterwards: 1,2,3 or @FILE or any
    #[arg(long, value_name = "NUMBERS", requires = "launch", allow_hyphen_values = true)]
    expect: Vec<String>,
    /// The error allowed in a floating-point output, as a share of what is expected
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, requires = "expect")]
    pub(crate) tolerance: f64,
}

impl Kernel {
    /// The launch, and what its buffers should hold afterwards.
    pub(crate) fn parse(&self) -> Result<(Option<Launch>, Vec<Vec<Number>>)> {
        let Some(kernel) = &self.launch else { return Ok(Default::default()) };
        let launch = Launch::parse(kernel, [&self.blocks, &self.threads], self.lds, &self.arg, &mut attachment)?;
        let named = |text: &String| if Path::new(text).is_file() { format!("@{text}") } else { text.clone() };
        let expected = launch.expected(&self.expect.iter().map(named).collect::<Vec<_>>(), &mut attachment)?;
        Ok((Some(launch), expected))
    }
}

fn attachment(name: &str) -> Result<Vec<u8>, Failure> {
    let raw = || {
        // More than a launch accepts, and whole elements, so that it is the launch that refuses an endless file.
        let mut bytes = Vec::new();
        File::open(name)?.take(LAUNCH_BYTES + 8).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = match is_list_file(name) {
        true => text::file(Path::new(name)).map(String::into_bytes),
        false => raw().with_context(|| format!("cannot read {name}")),
    };
    bytes.map_err(|error| Failure::usage(format!("{error:#}")))
}
