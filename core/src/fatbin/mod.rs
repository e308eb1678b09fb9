//! Finding GPU code in a file: bundles, compressed bundles, and code objects lying raw in other data.

pub(crate) mod bundle;
pub(crate) mod compressed;
pub(crate) mod cuda;
pub(crate) mod host;
pub(crate) mod ir;
pub(crate) mod kernel_archive;
pub(crate) mod kpack;
pub(crate) mod offload_binary;
pub(crate) mod scan;
pub(crate) mod zstd;

use crate::inventory::{Bundle, CodeObject, Kpack, Module};
use crate::problem::Fault;

/// What was found in some stretch of a file.
#[derive(Default)]
pub(crate) struct Finds {
    pub(crate) bundles: Vec<Bundle>,
    pub(crate) objects: Vec<CodeObject>,
    pub(crate) modules: Vec<Module>,
    pub(crate) kpack: Option<Kpack>,
    pub(crate) cuda_fatbins: u64,
    pub(crate) has_sycl: bool,
    pub(crate) needs: Vec<String>,
    pub(crate) faults: Vec<Fault>,
}

impl From<Fault> for Finds {
    fn from(fault: Fault) -> Self {
        Self { faults: vec![fault], ..Self::default() }
    }
}

impl FromIterator<Self> for Finds {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.bundles.extend(part.bundles);
            whole.objects.extend(part.objects);
            whole.modules.extend(part.modules);
            whole.kpack = whole.kpack.or(part.kpack);
            whole.has_sycl |= part.has_sycl;
            whole.cuda_fatbins += part.cuda_fatbins;
            whole.needs.extend(part.needs);
            whole.faults.extend(part.faults);
        }
        whole
    }
}
