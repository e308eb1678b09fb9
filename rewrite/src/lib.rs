#![doc = include_str!("../README.md")]

mod bundle;
mod compress;
mod contents;
#[cfg(any(unix, windows))]
mod disk;
mod elf;
mod error;
mod file;
mod host_signs;
mod package;
mod pe;
mod progress;
mod record;
mod relabel;
mod report;
mod rewriter;
mod staging;
mod storage;

pub use contents::Contents;
#[cfg(any(unix, windows))]
pub use disk::{Destination, Disk};
pub use error::Error;
pub use report::{FileAction, FileChange, Rewrite};
pub use rewriter::{Goal, Rewriter};
pub use storage::{Scratch, Storage};
