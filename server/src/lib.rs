//! The server behind `gfxfit serve`. It hands out the page, and no route takes a file.

mod page;

use std::io;
use std::net::{SocketAddr, TcpListener};

/// Why the server cannot run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// The page was left out when this program was built.
    #[error(
        "this gfxfit was built without the page, since Rust had no wasm32 target. Run `./dev serve` in the source \
         folder, or `rustup target add wasm32-unknown-unknown` and build it again"
    )]
    NoPage,
    /// The address is malformed, taken or not this machine's.
    #[error("cannot listen on {address} (choose another with --listen)")]
    #[non_exhaustive]
    Listen {
        /// As it was given.
        address: String,
        /// What the system said.
        source: io::Error,
    },
    /// The system failed it while it ran.
    #[error("the server stopped")]
    Stopped(#[source] io::Error),
}

/// A server that listens and has yet to answer.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Listens on an address such as `127.0.0.1:7430`. Port 0 takes any that is free.
    ///
    /// # Errors
    ///
    /// If there is no page to serve, or the address cannot be had.
    pub fn bind(address: &str) -> Result<Self, ServeError> {
        if page::FILES.is_empty() {
            return Err(ServeError::NoPage);
        }
        let bound =
            TcpListener::bind(address).and_then(|listener| Ok(Self { address: listener.local_addr()?, listener }));
        bound.map_err(|source| ServeError::Listen { address: address.to_owned(), source })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until the process ends.
    ///
    /// # Errors
    ///
    /// If the system refuses it a thread or the socket.
    pub fn run(self) -> Result<(), ServeError> {
        let serve = async {
            self.listener.set_nonblocking(true)?;
            let routes = page::routes().route("/healthz", axum::routing::get(async || "ok\n"));
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.and_then(|runtime| runtime.block_on(serve)).map_err(ServeError::Stopped)
    }
}
