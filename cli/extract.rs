//! Writing code objects into a folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result, bail};
use gfxfit_core::{Extract, Extraction, Problem, Question, TargetId, words};
use serde::Serialize;

use crate::input::Inputs;

#[derive(Serialize)]
pub(crate) struct Extracted {
    pub(crate) message: String,
    pub(crate) files: Vec<Written>,
    pub(crate) problems: Vec<Problem>,
    #[serde(skip)]
    pub(crate) has_code: bool,
}

#[derive(Serialize)]
pub(crate) struct Written {
    pub(crate) path: String,
    pub(crate) target: TargetId,
    /// The binary that held it.
    pub(crate) source: String,
}

pub(crate) fn extract(inputs: &Inputs, question: &Question, folder: &Path, replace: bool) -> Result<Extracted> {
    let inventory = inputs.read()?;
    let (plan, summary) = (gfxfit_core::plan_extraction(&inventory, question)?, inventory.summary());
    let destination = |extract: &Extract| folder.join(&extract.name);
    // Before anything is written, so that a refusal leaves the folder as it was.
    if let Some(taken) = plan.iter().map(destination).find(|path| !replace && path.symlink_metadata().is_ok()) {
        bail!("{} exists, so nothing was written. Choose another folder, or give --force", taken.display());
    }
    if !plan.is_empty() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        let (results, received) = mpsc::channel();
        let save = |extract: &Extract, bytes: &[u8]| _ = results.send(write(destination(extract), bytes, replace));
        inputs.extract(&Extraction::new(&plan, &save))?;
        let written: HashSet<PathBuf> = received.try_iter().collect::<Result<_>>()?;
        if let Some(lost) = plan.iter().find(|extract| !written.contains(&destination(extract))) {
            bail!("{} changed while it was read, so {} was not written", lost.source, lost.name);
        }
    }

    let message = match (plan.len(), summary.code_objects) {
        (0, 0) => format!("{} Nothing was written.", summary.message),
        (0, _) => "No code object loads on that GPU, so nothing was written. `gfxfit check` says why.".to_owned(),
        (files, _) => format!("Wrote {} to {}.", words::count(files, "code object"), folder.display()),
    };
    let written = |extract: Extract| Written {
        path: destination(&extract).display().to_string(),
        target: extract.target,
        source: extract.source,
    };
    let (files, problems) = (plan.into_iter().map(written).collect(), inventory.problems().to_vec());
    Ok(Extracted { message, files, problems, has_code: summary.code_objects > 0 })
}

/// Always a new file, so that a link of that name cannot lead out of the folder.
fn write(path: PathBuf, bytes: &[u8], replace: bool) -> Result<PathBuf> {
    let create = || -> io::Result<()> {
        if replace && path.symlink_metadata().is_ok() {
            fs::remove_file(&path)?;
        }
        File::create_new(&path)?.write_all(bytes).inspect_err(|_| _ = fs::remove_file(&path))
    };
    create().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
