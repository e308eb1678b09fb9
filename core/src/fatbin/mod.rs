//! Finding GPU code in a file: bundles, compressed bundles, and code objects lying raw in other data.

pub(crate) mod bundle;
pub(crate) mod compressed;
pub(crate) mod cuda;
pub(crate) mod host;
pub(crate) mod ir;
pub(crate) mod kernel_archive;
pub(crate) mod kpack;
pub(crate) mod labels;
mod magics;
pub(crate) mod offload_binary;
pub(crate) mod scan;
pub(crate) mod tasks;

use crate::context::Context;
use crate::inventory::{Bundle, CodeObject, HostFacts, Kpack, Module, OffloadModel, Requirements};
use crate::problem::Fault;

/// For a name, a message or any other small allocation that is not worth measuring.
const SMALL_BYTES: usize = 160;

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
    pub(crate) host: Option<Box<HostFacts>>,
    /// A sign that the code outside bundles is OpenMP's.
    pub(crate) offload: Option<OffloadModel>,
    pub(crate) requirements: Option<Requirements>,
    pub(crate) faults: Vec<Fault>,
}

impl Finds {
    /// Whose OpenMP runtime loads some of this code, if a host binary holds it.
    pub(crate) fn offload_model(&self) -> Option<OffloadModel> {
        let in_bundles = self.bundles.iter().any(Bundle::is_for_openmp);
        let has_loose_code = !self.objects.is_empty() || !self.modules.is_empty();
        self.offload.filter(|_| has_loose_code).or(in_bundles.then_some(OffloadModel::LlvmOpenMp))
    }

    /// Counts these towards the limit on an inventory's size. Each waits in a list that grows by doubling, and is then copied.
    fn listed_in(self, context: &Context<'_>) -> Self {
        let entries =
            self.bundles.iter().flat_map(|bundle| &bundle.entries).map(|entry| size_of_val(entry) + entry.id.len());
        let objects = self.bundles.iter().flat_map(Bundle::code_objects).chain(&self.objects).map(footprint);
        let others = (self.bundles.len() + self.modules.len() + 2 * self.faults.len()) * SMALL_BYTES;
        context.budget().listed(3 * size_of::<Self>() + others + entries.chain(objects).sum::<usize>());
        self
    }
}

fn footprint(object: &CodeObject) -> usize {
    let names: usize = object.undefined_symbols.iter().map(String::len).sum();
    let named = object.heavy_kernels.iter().map(|heavy| &heavy.kernels).chain(&object.hostcall_kernels);
    size_of_val(object) + names + SMALL_BYTES + named.map(|named| SMALL_BYTES + named.first.len()).sum::<usize>()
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
            whole.host = whole.host.or(part.host);
            whole.offload = whole.offload.or(part.offload);
            whole.requirements = whole.requirements.or(part.requirements);
            whole.faults.extend(part.faults);
        }
        whole
    }
}
