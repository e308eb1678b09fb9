//! What an ELF header says about its target. The same bits mean different things from one version to the next.

use crate::inventory::{Header, LegacyIsa};
use crate::registry::{Feature, Processor, Registry, TargetId, Version};

pub(crate) const ELFOSABI_AMDGPU_HSA: u8 = 64;
pub(crate) const ELFOSABI_AMDGPU_PAL: u8 = 65;
pub(crate) const ELFOSABI_AMDGPU_MESA3D: u8 = 66;

const NEWEST_VERSION: u8 = 6;
const EF_AMDGPU_FEATURE_XNACK_V2: u32 = 0x1;
const EF_AMDGPU_FEATURE_XNACK_V3: u32 = 0x100;
const EF_AMDGPU_FEATURE_SRAMECC_V3: u32 = 0x200;
const EF_AMDGPU_FEATURE_XNACK_V4_SHIFT: u32 = 8;
const EF_AMDGPU_FEATURE_SRAMECC_V4_SHIFT: u32 = 10;
const EF_AMDGPU_GENERIC_VERSION_SHIFT: u32 = 24;

impl Header {
    /// The header that a compiler writes for `target` in a code object of `version`, 4 or later.
    pub(crate) fn built_for(target: &TargetId, processor: &Processor, version: u8) -> Self {
        let bits = |setting: Option<bool>| setting.map_or(0, |on| 2 + u32::from(on));
        let generic_version = if processor.is_generic() { processor.generic_version } else { 0 };
        let flags = u32::from(processor.mach)
            | bits(target.xnack) << EF_AMDGPU_FEATURE_XNACK_V4_SHIFT
            | bits(target.sramecc) << EF_AMDGPU_FEATURE_SRAMECC_V4_SHIFT
            | u32::from(generic_version) << EF_AMDGPU_GENERIC_VERSION_SHIFT;
        let (os_abi, abi_version) = (ELFOSABI_AMDGPU_HSA, version - 2);
        Self { is_64_bit: true, os_abi, abi_version, flags, legacy_version: None, legacy_isa: None }
    }

    pub(crate) fn mach(&self) -> u8 {
        self.flags.to_le_bytes()[0]
    }

    /// The code object version, which is two more than the ELF ABI version from v3 on.
    pub(crate) fn version(&self) -> Option<u8> {
        match self.abi_version {
            0 => self.legacy_version,
            abi => abi.checked_add(2).filter(|&version| version <= NEWEST_VERSION),
        }
    }

    /// 0 for code that is not generic. Before v6 these bits mean nothing.
    pub(crate) fn generic_version(&self) -> u8 {
        if self.abi_version >= 4 { self.flags.to_le_bytes()[3] } else { 0 }
    }

    /// The target as ROCr derives it. A setting stands even where the processor lacks the feature.
    pub(crate) fn target(&self, registry: &Registry) -> TargetId {
        if let Some(isa) = self.legacy_isa {
            return legacy_target(isa, self.flags, registry);
        }
        let mut target = TargetId::for_mach(self.mach(), registry);
        let processor = registry.with_mach(self.mach());
        for (feature, v3_bit, v4_shift) in [
            (Feature::Xnack, EF_AMDGPU_FEATURE_XNACK_V3, EF_AMDGPU_FEATURE_XNACK_V4_SHIFT),
            (Feature::Sramecc, EF_AMDGPU_FEATURE_SRAMECC_V3, EF_AMDGPU_FEATURE_SRAMECC_V4_SHIFT),
        ] {
            // PAL and Mesa objects have ABI version 0 and the v3 bits, which cannot say "any".
            let setting = if self.abi_version <= 1 {
                let on = self.flags & v3_bit != 0;
                (on || processor.is_some_and(|processor| processor.has(feature))).then_some(on)
            } else {
                let bits = self.flags >> v4_shift;
                (bits & 2 != 0).then_some(bits & 1 != 0)
            };
            target.set(feature, setting);
        }
        target
    }

    /// The target to list the object under. For v1 that is what its note spells, such as the "gfx800" no LLVM knows.
    pub(crate) fn shown_target(&self, registry: &Registry) -> TargetId {
        match self.legacy_isa {
            Some(isa) if self.version() == Some(1) => TargetId::plain(isa.version.name()),
            _ => self.target(registry),
        }
    }
}

/// ROCr's reading of the ISA note of v1 and v2. Odd gfx9 steppings stood for the even one below with XNACK on.
fn legacy_target(isa: LegacyIsa, flags: u32, registry: &Registry) -> TargetId {
    let Version { major, minor, stepping } = isa.version;
    let (stepping, xnack_by_name) = match (major, minor, stepping) {
        (8, 0, 0) => (2, false),
        (8, 0, 4) => (3, false),
        (8, 0, 1) | (8, 1, 0) => (stepping, true),
        (9, 0, 1 | 3 | 5 | 7) => (stepping - 1, true),
        (6..=8, _, _) | (9, 0, 0 | 2 | 4 | 6 | 12) => (stepping, false),
        _ => return TargetId::plain(format!("isa-{major}-{minor}-{stepping}")),
    };
    let version = Version { major, minor, stepping };
    let Some(processor) = registry.with_version(version) else { return TargetId::plain(version.name()) };
    let xnack = if isa.finalized { flags & EF_AMDGPU_FEATURE_XNACK_V2 != 0 } else { xnack_by_name };
    TargetId {
        processor: processor.name.clone(),
        sramecc: processor.sramecc.then_some(false),
        xnack: (xnack || processor.xnack).then_some(xnack),
    }
}
