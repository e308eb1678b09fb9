//! Boils a code object's kernels down to what verdicts need.

use std::collections::BTreeMap;

use words::clipped;

use super::metadata::KernelMetadata;
use crate::inventory::{HeavyKernels, NamedKernels};
use crate::registry::{Processor, Registry, Waves};

/// Names are only shown in warnings, but one that is cut short cannot be demangled. Real ones reach 1,006.
const NAME_CHARACTERS: usize = 2048;

#[derive(Default)]
pub(super) struct KernelFacts {
    pub(super) count: u64,
    pub(super) hostcall: Option<NamedKernels>,
    pub(super) heavy: BTreeMap<(Waves, u32), HeavyKernels>,
    /// Of the GPUs that might be given this code, the one with the fewest registers.
    tightest: Option<&'static Processor>,
}

impl KernelFacts {
    pub(super) fn for_processor(processor: Option<&Processor>) -> Self {
        let family = |row: &Processor| row.generic.clone().unwrap_or_else(|| row.name.clone());
        let wanted = processor.map(family);
        let relatives =
            Registry::built_in().processors().iter().filter(|row| !row.is_generic() && Some(family(row)) == wanted);
        Self { tightest: relatives.min_by_key(|row| row.vgprs.0), ..Self::default() }
    }

    pub(super) fn add(&mut self, kernel: &KernelMetadata<'_>) {
        self.count += 1;
        let named =
            || NamedKernels { first: clipped(&String::from_utf8_lossy(kernel.name), NAME_CHARACTERS), count: 0 };
        if kernel.uses_hostcall {
            self.hostcall.get_or_insert_with(named).count += 1;
        }

        let (Some(processor), Some(vgprs)) = (self.tightest, kernel.vgprs) else { return };
        let size = kernel.wave_size.filter(|size| processor.waves.contains(size)).unwrap_or(processor.waves[0]);
        let waves = Waves { size, vgprs: vgprs.min(processor.vgprs.0), cu_mode: kernel.wgp_mode == Some(false) };
        if processor.largest_workgroup(waves) < Processor::LARGEST_WORKGROUP {
            let declared = kernel.required_workgroup.or(kernel.max_workgroup);
            let declared_workgroup = declared.unwrap_or(0).min(Processor::LARGEST_WORKGROUP);
            let group = self.heavy.entry((waves, declared_workgroup));
            group.or_insert_with(|| HeavyKernels { kernels: named(), waves, declared_workgroup }).kernels.count += 1;
        }
    }
}
