//! This host: its files and libraries ([`Inputs`]), its own ROCr and HIP, opened at run time ([`Session`]), and
//! what a user's program loads (`Program`).
//! This crate serves gfxfit's command and server, and has no stable API.
//!
//! The runtimes crash on damaged files and can hang, so they never enter the calling process:
//!
//! ```text
//! Session ── standard input and output, through any launcher ──> supervisor ── fork ──> worker, with the runtime
//! ```
//!
//! The supervisor keeps each deadline and replaces a worker that dies. So one `srun` or `ssh` serves a whole library.

#[cfg(target_os = "linux")]
mod child;
mod child_process;
mod control;
mod descendants;
#[cfg(any(target_os = "linux", windows))]
mod doctor;
mod inputs;
mod launcher;
#[cfg(not(target_os = "linux"))]
mod no_runtime;
mod protocol;
mod selftest;
mod session;
mod slurm;
#[cfg(any(target_os = "linux", windows))]
mod system;
mod verify;
#[cfg(target_os = "linux")]
mod watch;

pub use control::Control;
pub use descendants::end_descendants;
pub use inputs::{Inputs, Linker};
pub use launcher::Access;
pub use session::Session;
#[cfg(target_os = "linux")]
pub use watch::{Program, WatchedRun, exit_like};

/// The argument that makes the program call [`run_child`].
pub const CHILD_COMMAND: &str = "bridge-child";

/// Serves one [`Session`] over standard input and output. Call it before any thread is started, since it forks.
pub fn run_child() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    return child::supervise();
    #[cfg(not(target_os = "linux"))]
    no_runtime::answer()
}
