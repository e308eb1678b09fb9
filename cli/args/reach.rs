//! The arguments that say which host to ask, and how to reach it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use gfxfit_core::SearchScope;
use gfxfit_live::{Activity, Fleet, Request};
use gfxfit_runtime_bridge::{Access, Linker};
use gfxfit_server::{Connection, Dashboard, Endpoint, Remote, Token};

use crate::input::text;
use crate::output::print_note;

pub(super) const TOKEN_VARIABLE: &str = "GFXFIT_TOKEN";
const WHICH_HOST: &str = "Which host (by default, this machine)";

#[derive(clap::Args)]
pub(super) struct Bridge {
    /// Use the ROCm in this folder [default: the library path, ROCM_PATH, /opt/rocm, then the Python environment]
    #[arg(long, value_name = "DIR", help_heading = WHICH_HOST)]
    rocm_path: Option<PathBuf>,
    /// Reach the host through this command, such as 'srun --ntasks=1 --gpus=1' or 'ssh gpu-box'
    #[arg(long, value_name = "COMMAND", help_heading = WHICH_HOST)]
    launcher: Option<String>,
    /// gfxfit's path on the launcher's host [default: the same as here]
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

pub(crate) fn own_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find gfxfit's own file")
}

#[derive(clap::Args)]
pub(crate) struct ConnectionArgs {
    #[command(flatten)]
    bridge: Bridge,
    /// Ask the `gfxfit serve` at this URL
    #[arg(long = "host", id = "url", value_name = "URL", help_heading = WHICH_HOST)]
    #[arg(conflicts_with_all = ["rocm_path", "launcher"])]
    url: Option<String>,
    /// Ask every host of the dashboard at this URL
    #[arg(long, value_name = "URL", conflicts_with_all = ["url", "rocm_path", "launcher"], help_heading = WHICH_HOST)]
    fleet: Option<String>,
    /// Have the dashboard ask every host again first, even through a launcher
    #[arg(long, requires = "fleet", help_heading = WHICH_HOST)]
    refresh: bool,
    /// A file with that server's token [default: GFXFIT_TOKEN]
    #[arg(long, value_name = "FILE", help_heading = WHICH_HOST)]
    token_file: Option<PathBuf>,
    /// Trust the certificates in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE", help_heading = WHICH_HOST)]
    ca_cert: Option<PathBuf>,
}

impl ConnectionArgs {
    pub(super) fn is_given(&self) -> bool {
        self.url.is_some() || self.bridge.launcher.is_some() || self.bridge.rocm_path.is_some()
    }

    pub(crate) fn names_a_fleet(&self) -> bool {
        self.fleet.is_some()
    }

    /// Whether the host is this machine, given that one is asked about or that `--rocm-path` implies it.
    pub(super) fn is_here(&self, is_asked_about: bool) -> bool {
        (is_asked_about || self.bridge.rocm_path.is_some()) && self.url.is_none() && self.bridge.launcher.is_none()
    }

    /// The folders in these lists, after those of `--rocm-path`.
    pub(super) fn library_folders(&self, lists: impl IntoIterator<Item = OsString>) -> Vec<PathBuf> {
        let rocm = self.bridge.rocm_path.iter().filter(|_| self.is_here(false));
        let mut folders: Vec<PathBuf> = rocm.flat_map(|rocm| [rocm.join("lib"), rocm.clone()]).collect();
        for list in lists.into_iter().filter(|list| !list.is_empty()) {
            folders.extend(std::env::split_paths(&list));
        }
        folders
    }

    /// Finds libraries as the host would if that is this machine, and otherwise only where the files themselves say.
    pub(crate) fn linker(&self) -> Result<Linker> {
        if !self.is_here(true) {
            return Ok(Linker::on_own_paths());
        }
        Ok(Linker::new(SearchScope::Host, None, &self.library_folders(std::env::var_os("LD_LIBRARY_PATH")))?)
    }

    pub(super) fn connect(&self, request: &Request) -> Result<Connection> {
        let endpoint = match &self.url {
            Some(url) => Endpoint::Server(self.remote(url)?),
            None => {
                // A launcher dies with us, but a script's own children would stay in the scheduler's queue.
                gfxfit_server::on_stop_signal(gfxfit_runtime_bridge::end_descendants)?;
                Endpoint::Bridge(self.bridge.access()?)
            }
        };
        Ok(Connection::open(endpoint, request, |reason| print_note(&Activity::Queued { reason }.message()))?)
    }

    /// The dashboard, if one was named, and its fleet.
    pub(crate) fn dashboard(&self) -> Result<Option<(Dashboard, Fleet)>> {
        let Some(url) = &self.fleet else { return Ok(None) };
        let (dashboard, fleet) = Dashboard::open(self.remote(url)?)?;
        let fleet = if self.refresh { dashboard.refresh()? } else { fleet };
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
