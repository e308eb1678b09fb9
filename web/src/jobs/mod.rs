//! Work that takes more than a moment. It goes on, and its answer stays, when the user looks at another view.

pub(crate) mod analysis;
mod export;
mod input;
mod job;
mod launch;
pub(crate) mod live;
mod progress;
mod rewriting;

use gfxfit_core::analysis::GenericFit;
use gfxfit_live::{Diagnosis, Run, Verification};
use gfxfit_messages::{Compared, Rewritten};
use yew::prelude::*;

use self::analysis::{Auditing, Comparing, Fitting, Named};
pub(crate) use self::export::Export;
pub(crate) use self::input::{Input, Reading};
pub(crate) use self::job::{Job, Phase, use_job};
use self::live::{Submitting, Verifying};
pub(crate) use self::progress::{Progress, Standing};
pub(crate) use self::rewriting::Rewriting;
use crate::services::engine::Engine;

#[derive(Clone)]
pub(crate) struct Jobs {
    pub(crate) files: Reading,
    /// The build to compare them with.
    pub(crate) other_files: Reading,
    pub(crate) audit: Job<Auditing, Engine>,
    pub(crate) generic_fits: Job<Fitting, Vec<Vec<GenericFit>>>,
    pub(crate) kernels: Job<Named, Engine>,
    pub(crate) names: Job<Engine, ()>,
    pub(crate) sizes: Job<Named, Engine>,
    pub(crate) compare: Job<Comparing, (Compared, Engine)>,
    pub(crate) export: Job<Export, ()>,
    pub(crate) rewrite: Job<Rewriting, Rewritten>,
    pub(crate) verify: Job<Verifying, Verification>,
    pub(crate) doctor: Job<(), Diagnosis>,
    pub(crate) selftest: Job<(), Verification>,
    pub(crate) submit: Job<Submitting, Run>,
}

#[hook]
pub(crate) fn use_jobs() -> Jobs {
    Jobs {
        files: use_job(),
        other_files: use_job(),
        audit: use_job(),
        generic_fits: use_job(),
        kernels: use_job(),
        names: use_job(),
        sizes: use_job(),
        compare: use_job(),
        export: use_job(),
        rewrite: use_job(),
        verify: use_job(),
        doctor: use_job(),
        selftest: use_job(),
        submit: use_job(),
    }
}

impl Jobs {
    /// Frees the workers that analyse files which are about to be replaced. A download or a verify goes on.
    pub(crate) fn forget_analyses(&self) {
        self.audit.clear();
        self.generic_fits.clear();
        self.kernels.clear();
        self.names.clear();
        self.sizes.clear();
        self.compare.clear();
        self.rewrite.clear();
    }
}
