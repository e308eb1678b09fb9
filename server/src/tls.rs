//! The server's certificate.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use gfxfit_live::Failure;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub(crate) struct Tls {
    pub(crate) acceptor: TlsAcceptor,
    /// The first of the chain, which has the server's names.
    pub(crate) certificate: CertificateDer<'static>,
}

impl Tls {
    pub(crate) fn load(chain: &Path, key: &Path) -> Result<Self, Failure> {
        let certificates = certificates(chain)?;
        let secret = PrivateKeyDer::from_pem_file(key).map_err(unreadable("an unencrypted private key", key))?;
        let certificate = certificates[0].clone();
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(certificates, secret))
            .map_err(|error| {
                Failure::usage(format!("{} cannot be used with {}: {error}", key.display(), chain.display()))
            })?;
        Ok(Self { acceptor: Arc::new(config).into(), certificate })
    }
}

/// At least one.
pub(crate) fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let found: Vec<_> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(unreadable("a certificate", path))?;
    if found.is_empty() { Err(unreadable("a certificate", path)("there is none")) } else { Ok(found) }
}

fn unreadable<E: Display>(what: &str, path: &Path) -> impl FnOnce(E) -> Failure {
    move |error| Failure::usage(format!("cannot read {what} as PEM from {}: {error}", path.display()))
}
