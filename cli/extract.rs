//! Writing code objects into a folder.

use std::path::Path;

use anyhow::{Result, bail};
use gfxfit_core::{Extract, ExtractError, Extraction, Problem, Question, TargetId};
use gfxfit_runtime_bridge::Inputs;
use schemars::JsonSchema;
use serde::Serialize;

use crate::staging::Staging;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Extracted {
    pub(crate) message: String,
    pub(crate) files: Vec<Written>,
    pub(crate) problems: Vec<Problem>,
    #[serde(skip)]
    pub(crate) has_code: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Written {
    pub(crate) path: String,
    pub(crate) target: TargetId,
    /// The binary that held it.
    pub(crate) source: String,
}

pub(crate) fn extract(inputs: &Inputs, question: &Question, folder: &Path, replace: bool) -> Result<Extracted> {
    let inventory = inputs.read();
    let (plan, summary) = (gfxfit_core::plan_extraction(&inventory, question)?, inventory.summary());
    let destination = |extract: &Extract| folder.join(&extract.name);
    // Before anything is written, so that a refusal leaves the folder as it was.
    if let Some(taken) = plan.iter().map(destination).find(|path| !replace && path.symlink_metadata().is_ok()) {
        bail!("{} exists, so nothing was written. Choose another folder, or give --force", taken.display());
    }
    if !plan.is_empty() {
        let staging = Staging::within(folder)?;
        let save = |extract: &Extract, bytes: &[u8]| staging.write(&extract.name, bytes);
        match Extraction::try_new(&plan, save).run(inputs) {
            Err(ExtractError::Missing { index, cause: None, .. }) => {
                bail!("{} changed while it was read, so nothing was written", plan[index].source);
            }
            result => result?,
        }
        staging.deliver(plan.iter().map(|extract| extract.name.as_str()), replace)?;
    }

    let message = match (plan.len(), summary.code_objects) {
        (0, 0) => format!("{} Nothing was written.", summary.message),
        (0, _) => "No code object loads on that GPU, so nothing was written. `gfxfit check` says why.".to_owned(),
        (files, _) => format!("Wrote {} to {}.", words::count(files, "code object"), folder.display()),
    };
    let written = |extract: Extract| Written {
        path: destination(&extract).display().to_string(),
        target: extract.target,
        source: extract.source.to_string(),
    };
    let (files, problems) = (plan.into_iter().map(written).collect(), inventory.problems().to_vec());
    Ok(Extracted { message, files, problems, has_code: summary.code_objects > 0 })
}
