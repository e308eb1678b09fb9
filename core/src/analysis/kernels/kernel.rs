//! One kernel, and its occupancy.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use words::count;

use super::table::{KernelRow, KernelTable};
use crate::analysis::InstructionCounts;
use crate::mach::{Figures, Parameter};
use crate::registry::occupancy::{Demand, Limit};
use crate::registry::{Processor, Waves};

/// One kernel, as it was built for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Kernel<'a> {
    /// Its symbol, which is mangled if it is C++.
    pub name: Cow<'a, str>,
    /// Its name as in the source. The same as `name` if that is not mangled.
    pub demangled: Cow<'a, str>,
    /// The target ID of its code object.
    pub target: Cow<'a, str>,
    /// The binary that holds it.
    pub path: Cow<'a, str>,
    /// The registers and memory that it uses.
    #[serde(flatten)]
    pub figures: Figures,
    /// For a kernel with Triton's JSON beside it, its `num_warps`. JSON leaves it out otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warps: Option<u32>,
    /// Likewise, its `num_stages`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stages: Option<u32>,
    /// Its occupancy. `None` if the registers or the processor are not known.
    pub waves_per_simd: Option<u32>,
    /// What keeps a SIMD from holding one wave more.
    pub limited_by: Option<Limit>,
    /// What would keep it as low with fewer registers, if anything. JSON leaves it out otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also_limited_by: Option<Limit>,
    /// How many vector registers fewer would gain a wave, if that alone would.
    pub vgprs_over: Option<u32>,
    /// If it spills and its workgroup size leaves it no more registers, the largest size that would give it enough.
    /// JSON leaves it out otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch_bound: Option<u32>,
    /// The most threads that really launch: no more than are declared, or than the registers hold.
    pub largest_workgroup: Option<u32>,
    /// Those that the caller passes. Hidden ones are left out.
    pub arguments: Cow<'a, [Parameter]>,
    /// Its own instructions by class, if they were asked for and could be decoded. JSON leaves it out otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions: Option<InstructionCounts>,
}

/// A kernel's occupancy against its vector registers, with all else as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OccupancyCurve {
    /// The most VGPRs that give each number of waves, and that number. The VGPRs ascend.
    pub steps: Vec<(u32, u32)>,
    /// The most waves that a SIMD can hold.
    pub max_waves: u32,
}

impl OccupancyCurve {
    pub(super) fn of(processor: &Processor, demand: Demand) -> Self {
        let (most, waves) = (processor.addressable_vgprs(), |vgprs| waves_with(processor, demand, vgprs));
        let last_of_each_step = (1..=most).filter(|&vgprs| vgprs == most || waves(vgprs) != waves(vgprs + 1));
        Self { steps: last_of_each_step.map(|vgprs| (vgprs, waves(vgprs))).collect(), max_waves: processor.max_waves }
    }
}

/// The occupancy if the kernel used so many VGPRs, and set no more aside.
fn waves_with(processor: &Processor, demand: Demand, vgprs: u32) -> u32 {
    processor.occupancy(Demand { waves: Waves { vgprs, ..demand.waves }, reserved: [0; 2], ..demand }).0
}

/// A compiler gives a kernel only as many registers as let its largest workgroup fit, and spills the rest.
fn launch_bound(processor: &Processor, demand: Demand, spills: u32) -> Option<u32> {
    let largest = |vgprs: u32| {
        processor.largest_workgroup(Waves { vgprs: vgprs.min(processor.addressable_vgprs()), ..demand.waves })
    };
    let fitting = largest(demand.waves.vgprs.saturating_add(spills));
    (spills > 0 && !demand.workgroup_is_exact && (1..demand.workgroup).contains(&fitting)).then(|| 1 << fitting.ilog2())
}

impl Figures {
    pub(in crate::analysis) fn demand(&self, processor: &Processor) -> Option<Demand> {
        let size = self.wave_size.filter(|size| processor.waves.contains(size)).unwrap_or(processor.waves[0]);
        Some(Demand {
            waves: Waves { size, vgprs: self.vgprs?, cu_mode: self.cu_mode },
            reserved: self.reserved,
            sgprs: self.sgprs.unwrap_or(0),
            lds: self.lds.unwrap_or(0),
            workgroup: self.declared_workgroup.filter(|&threads| threads > 0).unwrap_or(Processor::LARGEST_WORKGROUP),
            workgroup_is_exact: self.workgroup_is_exact,
        })
    }
}

impl KernelTable {
    /// With the occupancy on `gpu`, or else on its own target.
    pub(super) fn kernel(&self, row: &KernelRow, gpu: Option<&Processor>) -> Kernel<'_> {
        Kernel { demangled: self.demangled(row.name).into(), ..self.mangled_kernel(row, gpu) }
    }

    /// The same with no demangled name, which is slow to work out.
    pub(super) fn mangled_kernel(&self, row: &KernelRow, gpu: Option<&Processor>) -> Kernel<'_> {
        let object = self.object_of(row);
        let mut kernel = Kernel {
            name: Cow::Borrowed(&self.names[row.name]),
            demangled: Cow::default(),
            target: object.target.as_str().into(),
            path: object.place.source.as_str().into(),
            figures: row.figures,
            warps: object.triton.as_ref().map(|kernel| kernel.num_warps),
            stages: object.triton.as_ref().and_then(|kernel| kernel.num_stages),
            waves_per_simd: None,
            limited_by: None,
            also_limited_by: None,
            vgprs_over: None,
            launch_bound: None,
            largest_workgroup: None,
            arguments: self.arguments[row.arguments].as_slice().into(),
            instructions: self.counts_of(row).map(|counted| counted.own),
        };
        if let Some(processor) = gpu.or(object.processor)
            && let Some(demand) = row.figures.demand(processor)
        {
            kernel.set_occupancy(processor, demand);
        }
        kernel
    }
}

impl Kernel<'_> {
    fn set_occupancy(&mut self, processor: &Processor, demand: Demand) {
        let (waves, limit) = processor.occupancy(demand);
        (self.waves_per_simd, self.limited_by) = (Some(waves), Some(limit));

        if matches!(limit, Limit::Vgprs | Limit::Sgprs) {
            let lean = Demand { waves: Waves { vgprs: 1, ..demand.waves }, sgprs: 0, reserved: [0; 2], ..demand };
            let (most, other_limit) = processor.occupancy(lean);
            self.also_limited_by = (most == waves).then_some(other_limit);
        }

        let fewer = processor.vgprs_for(demand.waves.size, waves + 1);
        let gains_a_wave = fewer < demand.waves.vgprs && waves_with(processor, demand, fewer) > waves;
        self.vgprs_over = gains_a_wave.then(|| demand.waves.vgprs - fewer);

        let allocated = Waves { vgprs: demand.waves.vgprs.max(demand.reserved[0]), ..demand.waves };
        let threads = if waves == 0 { 0 } else { processor.largest_workgroup(allocated).min(demand.workgroup) };
        self.largest_workgroup = Some(threads);
        self.launch_bound = launch_bound(processor, demand, self.figures.vgpr_spills.unwrap_or(0));
    }

    /// What tells it from Triton's other forms of the same kernel, such as `4 warps, 2 stages`. Otherwise it is empty.
    pub fn tuning(&self) -> String {
        let settings = [self.warps.map(|warps| count(warps, "warp")), self.stages.map(|stages| count(stages, "stage"))];
        settings.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// Its [tuning](Self::tuning), and whether it is a stub or has a dynamic stack.
    pub fn marks(&self) -> String {
        let marks = [(self.figures.stub, "stub"), (self.figures.dynamic_stack, "dynamic stack")];
        let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark.to_owned());
        marks.chain(Some(self.tuning()).filter(|tuning| !tuning.is_empty())).collect::<Vec<_>>().join(", ")
    }

    /// Its file's name. Triton's files are told apart only by their folders, so those have the start of that too.
    pub fn short_path(&self) -> String {
        let mut names = self.path.rsplit(['/', '\\', '!']);
        let name = names.next().unwrap_or_default();
        let folder = names.next().filter(|_| self.warps.is_some());
        folder.map_or_else(|| name.to_owned(), |folder| format!("{}/{name}", words::clipped(folder, 9)))
    }

    /// Its arguments in words, such as `float* values, 4-byte value`.
    pub fn signature(&self) -> String {
        let mut text = String::new();
        for parameter in self.arguments.iter() {
            text += if text.is_empty() { "" } else { ", " };
            match (&parameter.type_name, parameter.kind.as_str()) {
                (Some(type_name), _) => text += type_name,
                (None, "global_buffer") => text += "buffer",
                (None, "by_value") => text.extend([&parameter.size.to_string(), "-byte value"]),
                (None, other) => text += &other.replace('_', " "),
            }
            text.extend(parameter.name.iter().flat_map(|name| [" ", name]));
        }
        text
    }

    /// Which of them count for its occupancy, and what one is called.
    fn vector_registers(&self) -> (&'static str, &'static str) {
        // On gfx908 each kind has a file of its own, and the larger number counts. Later GPUs have one file for both.
        let has_two_files = self.target.starts_with("gfx908");
        match self.figures.agprs.filter(|&agprs| agprs > 0) {
            agprs @ Some(_) if agprs >= self.figures.vgprs => ("accumulation registers", "AGPR"),
            Some(_) if !has_two_files => ("vector and accumulation registers, which share a file", "register"),
            _ => ("vector registers", "VGPR"),
        }
    }

    /// Its occupancy and what to do about it, in a few sentences.
    pub fn advice(&self) -> String {
        if self.figures.stub {
            return "It is a stub: its every path ends in a trap or a failed assertion, so launching it stops the program.".to_owned();
        }
        let bound = self.launch_bound.map(|threads| {
            format!(
                " It spills because it is compiled for large workgroups. If you launch at most {threads} threads in one, \
                 say so with __launch_bounds__({threads}), and it gets more registers."
            )
        });
        let stack = self.figures.dynamic_stack.then_some(
            " It has a dynamic stack, from recursion or an indirect call, so it takes more scratch than is shown. \
             hipDeviceSetLimit with hipLimitStackSize sets how much.",
        );
        self.occupancy_in_words() + &bound.unwrap_or_default() + stack.unwrap_or_default()
    }

    fn occupancy_in_words(&self) -> String {
        let (Some(waves), Some(limit)) = (self.waves_per_simd, self.limited_by) else {
            return "Its occupancy cannot be told, since its registers or its processor are not known.".to_owned();
        };
        if let (0, Limit::Lds, Some(lds)) = (waves, limit, self.figures.lds) {
            return format!("It cannot launch: {} of LDS are more than a workgroup can have.", count(lds, "byte"));
        }
        let (registers, register) = self.vector_registers();
        let cause = |limit| match limit {
            Limit::Hardware => "which is all that it can".to_owned(),
            Limit::Vgprs => format!("for lack of {registers}"),
            Limit::Sgprs => "for lack of scalar registers".to_owned(),
            Limit::Lds => "for lack of LDS".to_owned(),
            Limit::Workgroup => "since whole workgroups do not fill it".to_owned(),
            Limit::Reserved => "since the descriptor sets more registers aside than are used".to_owned(),
        };
        let mut text = format!("A SIMD holds {}, {}.", count(waves, "wave"), cause(limit));
        if let Some(other) = self.also_limited_by {
            text += &format!(" With fewer registers it would hold no more, {}.", cause(other));
        }
        if let Some(over) = self.vgprs_over {
            text += &format!(" {} fewer would gain a wave.", count(over, register));
        }
        if let (Some(largest), Some(declared)) = (self.largest_workgroup, self.figures.declared_workgroup)
            && largest < declared
        {
            text += &format!(" It is declared for {declared} threads, but only {largest} launch.");
        }
        text
    }
}
