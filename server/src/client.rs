//! Another gfxfit's API. The token goes to the URL that was given and nowhere else: no redirect or proxy is followed.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use gfxfit_core::live::Failure;
use gfxfit_core::words;
use reqwest::{Certificate, Client, Method, Response, StatusCode, Url, redirect};
use serde::de::DeserializeOwned;

use crate::refusal::Refusal;
use crate::tls;
use crate::token::Token;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
/// A launch's buffers come back as JSON numbers, from each GPU.
const LARGEST_REPLY: usize = 1 << 30;

/// A server, and what it takes to talk to it.
#[derive(Clone)]
pub struct Remote {
    client: Client,
    url: Url,
    token: Token,
    /// How long to bear with a queue, be it full or slow.
    wait: Duration,
}

impl Remote {
    /// Without `token`, the one in the fragment of a link that `serve` printed is taken. `authority` is a PEM file of
    /// the only certificates to trust, in place of the system's.
    pub fn new(url: &str, token: Option<Token>, authority: Option<&Path>, wait: Duration) -> Result<Self, Failure> {
        let mut url = Url::parse(url.trim())
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()) && url.username().is_empty())
            .ok_or_else(|| Failure::usage("a host's URL looks like https://NAME:7430 or http://127.0.0.1:7430"))?;
        let in_link = url.fragment().and_then(|fragment| fragment.strip_prefix("token="));
        let token = in_link.map(|token| Token::new(token, "the URL")).transpose()?.or(token);
        let token =
            token.ok_or_else(|| Failure::usage("the host needs its token: set GFXFIT_TOKEN or give --token-file"))?;
        url.set_fragment(None);
        url.set_query(None);
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));

        let mut builder =
            Client::builder().no_proxy().redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        // A machine with no certificates of its own can still speak plain HTTP.
        if authority.is_some() || url.scheme() == "http" {
            let trusted = authority.map(tls::certificates).transpose()?.unwrap_or_default();
            builder = builder.tls_certs_only(trusted.iter().filter_map(|der| Certificate::from_der(der).ok()));
        }
        let client =
            builder.build().map_err(|error| Failure::usage(format!("cannot set up TLS: {}", cause(&error))))?;
        Ok(Self { client, url, token, wait })
    }

    /// `work` is how long the host may take once the request has left its queue.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        (method, route): (Method, &str),
        query: &[(&str, String)],
        body: Bytes,
        work: Duration,
    ) -> Result<T, Failure> {
        let started = Instant::now();
        loop {
            let request = self.client.request(method.clone(), format!("{}api/v1/{route}", self.url));
            let request = request.query(query).bearer_auth(self.token.reveal()).timeout(self.wait + work);
            let response = request.body(body.clone()).send().await.map_err(|error| self.down(&error))?;
            if response.status() != StatusCode::TOO_MANY_REQUESTS || started.elapsed() > self.wait {
                return self.read(response).await;
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    async fn read<T: DeserializeOwned>(&self, mut response: Response) -> Result<T, Failure> {
        let strange = |what: String| Failure::new("bad-reply", format!("{} {what}", self.url));
        let (status, mut bytes) = (response.status(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(|error| self.down(&error))? {
            if bytes.len() + chunk.len() > LARGEST_REPLY {
                return Err(strange(format!("sent more than {}", words::bytes(LARGEST_REPLY as u64))));
            }
            bytes.extend_from_slice(&chunk);
        }
        let foreign = |_| match status.is_redirection() {
            true => strange("redirects elsewhere, which is not followed. Give the server's own URL".to_owned()),
            false => strange(format!("answered {status}, and not as a gfxfit server does")),
        };
        if !status.is_success() {
            return Err(serde_json::from_slice::<Refusal>(&bytes).map_err(foreign)?.error);
        }
        serde_json::from_slice::<gfxfit_core::live::Versioned<T>>(&bytes).map(|reply| reply.value).map_err(foreign)
    }

    fn down(&self, error: &reqwest::Error) -> Failure {
        let cause = cause(error);
        let remedy =
            if cause.contains("UnknownIssuer") { ". Name its authority's certificate with --ca-cert" } else { "" };
        Failure::new("host-down", format!("no answer from {}: {cause}{remedy}", self.url))
    }
}

/// The innermost error is the one that says what happened.
fn cause(error: &reqwest::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
