//! The arguments of `serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use gfxfit_server::{FleetSettings, Hosts, ServerRole, Settings, Token};

use super::reach::{Bridge, TOKEN_VARIABLE, own_program, token};
use crate::input::text;

const DASHBOARD: &str = "Dashboard";

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// The address and port to listen on. Beyond loopback it needs TLS
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7430")]
    listen: String,
    /// A file with the token that the API demands [default: GFXFIT_TOKEN, or else a random one]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A file with a second token, which can only read [default: GFXFIT_READ_TOKEN]
    #[arg(long, value_name = "FILE")]
    read_token_file: Option<PathBuf>,
    /// The certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A proxy does TLS, so listen beyond loopback without it
    #[arg(long)]
    behind_proxy: bool,
    /// A name that the server goes by, besides localhost, its addresses and those in its certificate
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The largest bundle or code object to take
    #[arg(long, value_name = "MB", default_value_t = 512)]
    max_upload: u32,
    /// The host's release, such as 6.3 or 6.4.3-debian [default: detected]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<String>,
    #[command(flatten)]
    bridge: Bridge,
    /// Serve a dashboard of the hosts in this file
    #[arg(long, value_name = "FILE", help_heading = DASHBOARD)]
    #[arg(conflicts_with_all = ["rocm", "rocm_path", "launcher", "wait"])]
    hosts: Option<PathBuf>,
    /// Where its history is kept [default: gfxfit in the user's data folder]
    #[arg(long, value_name = "DIR", requires = "hosts", help_heading = DASHBOARD)]
    data: Option<PathBuf>,
    /// How often each server is asked for its GPUs
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "hosts", help_heading = DASHBOARD)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    poll: u32,
    /// Forget runs after this many days. 0 keeps them all
    #[arg(long, value_name = "DAYS", default_value_t = 0, requires = "hosts", help_heading = DASHBOARD)]
    keep_days: u32,
}

impl Serve {
    /// Also gives the token if it was made up here, since only then may it be shown.
    pub(crate) fn settings(self) -> Result<(Settings, Option<Token>)> {
        let given = token(self.token_file.as_deref(), TOKEN_VARIABLE)?;
        let token_for_reading = token(self.read_token_file.as_deref(), "GFXFIT_READ_TOKEN")?;
        let token = given.clone().map_or_else(Token::random, Ok)?;
        let settings = Settings {
            role: self.role()?,
            read_token: token_for_reading,
            listen: self.listen,
            token: token.clone(),
            tls: self.tls_cert.zip(self.tls_key).map(Into::into),
            behind_proxy: self.behind_proxy,
            names: self.allow_host,
            largest_upload: u64::from(self.max_upload) * 1_000_000,
        };
        Ok((settings, given.is_none().then_some(token)))
    }

    fn role(&self) -> Result<ServerRole> {
        let Some(path) = &self.hosts else {
            return Ok(ServerRole::Host { access: self.bridge.access()?, rocm: self.rocm.clone() });
        };
        let data = self.data.clone().or_else(|| Some(dirs::data_dir()?.join("gfxfit")));
        Ok(ServerRole::Dashboard(FleetSettings {
            hosts: Hosts::read(path, &own_program()?, &|path| text::file(path).map_err(|error| format!("{error:#}")))?,
            data: data.context("this user has no data folder, so give one with --data")?,
            poll: Duration::from_secs(self.poll.into()),
            retention: (self.keep_days > 0).then(|| Duration::from_secs(86_400) * self.keep_days),
        }))
    }
}
