//! How many of a kernel's waves a SIMD holds. `./dev test-compiler` checks this against clang 23.

use serde::{Deserialize, Serialize};

use super::{Processor, Registry, Waves};

/// What a kernel asks of a compute unit.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub(crate) waves: Waves,
    /// The vector and scalar registers that its descriptor sets aside, which a compiler can make more than it uses.
    pub(crate) reserved: [u32; 2],
    pub(crate) sgprs: u32,
    pub(crate) lds: u32,
    /// The most threads in a workgroup.
    pub(crate) workgroup: u32,
    /// It takes no fewer.
    pub(crate) workgroup_is_exact: bool,
}

/// What keeps a SIMD from holding one wave more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Limit {
    /// It is full.
    Hardware,
    /// The vector registers that the kernel uses.
    Vgprs,
    /// Its scalar registers, before gfx10.
    Sgprs,
    /// Its static LDS.
    Lds,
    /// Whole workgroups do not fill it.
    Workgroup,
    /// The registers that its descriptor sets aside.
    Reserved,
}

impl Limit {
    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        ["hardware", "vgprs", "sgprs", "lds", "workgroup", "reserved"][self as usize]
    }
}

impl Processor {
    /// Registers a lane, and how many are allocated at a time.
    pub(crate) fn register_file(&self, wave_size: u32) -> (u32, u32) {
        let halved = u32::from(wave_size > self.waves.first().copied().unwrap_or(64));
        (self.vgprs.0 >> halved, (self.vgprs.1 >> halved).max(1))
    }

    /// The most threads that the vector registers let one workgroup have: all its waves must be resident at once.
    pub(crate) fn largest_workgroup(&self, waves: Waves) -> u32 {
        (self.waves_by_vgprs(waves.size, waves.vgprs) * self.simds(waves))
            .saturating_mul(waves.size)
            .min(Self::LARGEST_WORKGROUP)
    }

    /// As the compiler counts: at the best of the workgroup's two extremes.
    pub(crate) fn occupancy(&self, demand: Demand) -> (u32, Limit) {
        let bounds = [
            (self.max_waves, Limit::Hardware),
            (self.waves_by_vgprs(demand.waves.size, demand.waves.vgprs), Limit::Vgprs),
            (self.waves_by_sgprs(demand.sgprs), Limit::Sgprs),
            (self.waves_by_workgroups(Demand { lds: 0, ..demand }), Limit::Workgroup),
            (self.waves_by_workgroups(demand), Limit::Lds),
            (self.waves_by_vgprs(demand.waves.size, demand.reserved[0]), Limit::Reserved),
            (self.waves_by_sgprs(demand.reserved[1]), Limit::Reserved),
        ];
        bounds.into_iter().min_by_key(|&(waves, _)| waves).unwrap_or((0, Limit::Hardware))
    }

    /// The most vector registers with which a SIMD holds this many waves.
    pub(crate) fn vgprs_for(&self, wave_size: u32, waves: u32) -> u32 {
        let (file, granule) = self.register_file(wave_size);
        file / waves.max(1) / granule * granule
    }

    /// A descriptor counts vector registers in blocks of this many.
    pub(crate) fn descriptor_block(&self, wave_size: u32) -> u32 {
        match self.addressable_vgprs() {
            1024 => 16,
            512 => 8,
            _ if wave_size == 32 => 8,
            _ => 4,
        }
    }

    /// In one kernel, accumulation registers included where they share the file.
    pub(crate) fn addressable_vgprs(&self) -> u32 {
        match (&self.waves[..], self.lds.0) {
            ([64], _) => self.vgprs.0,
            (_, 320) => 1024,
            _ => 256,
        }
    }

    /// A generic has its members'.
    pub(crate) fn generation(&self) -> u8 {
        Registry::built_in().members_of(&self.name).next().unwrap_or(self).major()
    }

    fn waves_by_vgprs(&self, wave_size: u32, vgprs: u32) -> u32 {
        let (file, granule) = self.register_file(wave_size);
        file / granule / vgprs.div_ceil(granule).max(1)
    }

    /// The trap handler takes 16 of each wave's.
    fn waves_by_sgprs(&self, sgprs: u32) -> u32 {
        let (file, granule) = match self.waves[..] {
            [64] if matches!(self.major(), 6 | 7) => (512, 8),
            [64] => (800, 16),
            _ => return u32::MAX,
        };
        file / (sgprs.min(file).next_multiple_of(granule) + 16)
    }

    /// From gfx10 to gfx12.0, which have both wave sizes, a workgroup can span two compute units unless it is in CU mode.
    fn simds(&self, waves: Waves) -> u32 {
        if waves.cu_mode && self.waves.len() == 2 { 2 } else { 4 }
    }

    fn waves_by_workgroups(&self, demand: Demand) -> u32 {
        let ((most, pool, granule), simds) = (self.lds, self.simds(demand.waves));
        if demand.lds > most << 10 {
            return 0;
        }
        let by_lds = (pool << 10) / 4 * simds / demand.lds.next_multiple_of(granule).max(1);
        let (slots, barriers) = (self.max_waves * simds, if self.waves[0] == 32 { 8 * simds } else { 16 });
        let groups = |waves: u32| if waves == 1 { slots } else { (slots / waves).min(barriers) }.min(by_lds);
        let largest = demand.workgroup.clamp(1, Self::LARGEST_WORKGROUP).div_ceil(demand.waves.size);
        let resident = match groups(1) {
            many if !demand.workgroup_is_exact && many > largest * groups(largest) => {
                many * (slots / many).min(largest)
            }
            _ => largest * groups(largest),
        };
        resident.div_ceil(simds)
    }
}
