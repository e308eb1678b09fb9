//! What the arguments point at: the files to read, and texts.

mod progress;
pub(crate) mod text;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxfit_runtime_bridge::Inputs;

pub(crate) use self::progress::Progress;

pub(crate) const STDIN: &str = "-";

pub(crate) fn open(paths: &[PathBuf]) -> Result<Inputs> {
    let mut inputs = Inputs::new()?.observed_by(|size| Box::new(Progress::new(size)));
    for path in paths {
        if path == Path::new(STDIN) {
            inputs.add_stdin(STDIN);
        } else {
            inputs.add(path).with_context(|| format!("cannot read {}", path.display()))?;
        }
    }
    Ok(inputs)
}

/// For a command that reads its input twice.
pub(crate) fn open_spooled(paths: &[PathBuf]) -> Result<Inputs> {
    let mut inputs = open(paths)?;
    inputs.spool().context("cannot copy the pipe to a temporary file")?;
    Ok(inputs)
}
