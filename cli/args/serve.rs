//! The arguments of `serve`.

use std::path::PathBuf;

use anyhow::Result;
use gfxfit_server::{Settings, Token};

use super::live::{Bridge, token};

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// The address and port to listen on. Beyond loopback it needs TLS
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7430")]
    listen: String,
    /// The token that the API demands [default: GFXFIT_TOKEN, or else a random one]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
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
}

impl Serve {
    /// Also gives the token if it was made up here, since only then may it be shown.
    pub(crate) fn settings(self) -> Result<(Settings, Option<Token>)> {
        let given = token(self.token_file.as_deref())?;
        let token = given.clone().map_or_else(Token::random, Ok)?;
        let settings = Settings {
            access: self.bridge.access()?,
            listen: self.listen,
            token: token.clone(),
            tls: self.tls_cert.zip(self.tls_key).map(Into::into),
            behind_proxy: self.behind_proxy,
            names: self.allow_host,
            largest_upload: u64::from(self.max_upload) * 1_000_000,
            rocm: self.rocm,
        };
        Ok((settings, given.is_none().then_some(token)))
    }
}
