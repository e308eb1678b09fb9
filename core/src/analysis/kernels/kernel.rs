//! One kernel as it is shown, and the columns that it can be sorted by.

use std::borrow::Cow;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use words::{clipped, count, list};

use super::table::{KernelTable, Row};
use crate::compat::QuestionError;
use crate::mach::{Figures, Parameter};
use crate::registry::occupancy::{Demand, Limit};
use crate::registry::{Processor, Waves};

/// An element of `kernels[]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Kernel<'a> {
    /// Mangled.
    pub name: Cow<'a, str>,
    /// The same if it is not.
    pub demangled: Cow<'a, str>,
    /// Of its code object.
    pub target: Cow<'a, str>,
    /// The binary that holds it.
    pub path: Cow<'a, str>,
    /// What it uses.
    #[serde(flatten)]
    pub figures: Figures,
    /// With no dynamic LDS. `None` if the registers or the processor are not known.
    pub waves_per_simd: Option<u32>,
    /// What keeps it from one more.
    pub limited_by: Option<Limit>,
    /// How many vector registers fewer would gain a wave, if that alone would.
    pub vgprs_over: Option<u32>,
    /// The most threads that really launch: no more than are declared, or than the registers hold.
    pub largest_workgroup: Option<u32>,
    /// The caller's. Hidden ones are left out.
    pub arguments: Cow<'a, [Parameter]>,
}

/// A figure of a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    /// In JSON and CSV.
    pub name: &'static str,
    /// In a table.
    pub heading: &'static str,
    index: usize,
}

impl Column {
    const NAMES: [(&str, &str); 13] = [
        ("vgprs", "VGPRs"),
        ("agprs", "AGPRs"),
        ("sgprs", "SGPRs"),
        ("vgpr_spills", "Spills"),
        ("lds", "LDS"),
        ("scratch", "Scratch"),
        ("code_size", "Code"),
        ("waves_per_simd", "Waves"),
        ("largest_workgroup", "Threads"),
        ("sgpr_spills", "SGPR spills"),
        ("wave_size", "Wave size"),
        ("declared_workgroup", "Declared threads"),
        ("vgprs_over", "VGPRs over"),
    ];
    /// The first so many fit a table.
    pub const IN_TABLES: usize = 9;

    /// Each there is.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::NAMES.into_iter().enumerate().map(|(index, (name, heading))| Self { name, heading, index })
    }

    /// Its value for one kernel.
    pub fn of(self, kernel: &Kernel<'_>) -> Option<u32> {
        let Figures { vgprs, agprs, sgprs, vgpr_spills, sgpr_spills, lds, scratch, wave_size, code_size, .. } =
            kernel.figures;
        let (waves, threads, declared) =
            (kernel.waves_per_simd, kernel.largest_workgroup, kernel.figures.declared_workgroup);
        [
            vgprs,
            agprs,
            sgprs,
            vgpr_spills,
            lds,
            scratch,
            code_size,
            waves,
            threads,
            sgpr_spills,
            wave_size,
            declared,
            kernel.vgprs_over,
        ][self.index]
    }
}

impl FromStr for Column {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        let wanted = text.trim().replace('-', "_");
        Self::all()
            .find(|column| [column.name, column.heading].iter().any(|name| name.eq_ignore_ascii_case(&wanted)))
            .ok_or_else(|| {
                let names = ["name", "target"].into_iter().chain(Self::all().map(|column| column.name));
                QuestionError(format!("there is no column “{}”: choose {}", clipped(text, 40), list(names, "or")))
            })
    }
}

impl Figures {
    pub(crate) fn demand(&self, processor: &Processor) -> Option<Demand> {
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
    /// By the figures of `device`, or else of its own target.
    pub(super) fn kernel(&self, row: &Row, device: Option<&Processor>) -> Kernel<'_> {
        Kernel { demangled: self.demangled(row.name).into(), ..self.unnamed(row, device) }
    }

    /// The same with no demangled name, which is dear.
    pub(super) fn unnamed(&self, row: &Row, device: Option<&Processor>) -> Kernel<'_> {
        let object = &self.objects[row.object];
        let placed =
            device.or(object.processor).and_then(|processor| Some((processor, row.figures.demand(processor)?)));
        let occupancy = placed.map(|(processor, demand)| processor.occupancy(demand));
        let vgprs_over = placed.zip(occupancy).and_then(|((processor, demand), (waves, _))| {
            let vgprs = processor.vgprs_for(demand.waves.size, waves + 1);
            let slimmer = Demand { waves: Waves { vgprs, ..demand.waves }, reserved: [0; 2], ..demand };
            demand.waves.vgprs.checked_sub(vgprs).filter(|&over| over > 0 && processor.occupancy(slimmer).0 > waves)
        });
        let largest_workgroup = placed.zip(occupancy).map(|((processor, demand), (waves, _))| {
            let held = processor
                .largest_workgroup(Waves { vgprs: demand.waves.vgprs.max(demand.reserved[0]), ..demand.waves });
            if waves == 0 { 0 } else { held.min(demand.workgroup) }
        });
        Kernel {
            name: Cow::Borrowed(&self.names[row.name]),
            demangled: Cow::default(),
            target: object.target.as_str().into(),
            path: object.place.source.as_str().into(),
            figures: row.figures,
            waves_per_simd: occupancy.map(|(waves, _)| waves),
            limited_by: occupancy.map(|(_, limit)| limit),
            vgprs_over,
            largest_workgroup,
            arguments: self.arguments[row.arguments].as_slice().into(),
        }
    }
}

impl Kernel<'_> {
    /// `float* values, 4-byte value`.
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

    /// Its occupancy and what to do about it, in a few sentences.
    pub fn advice(&self) -> String {
        let (Some(waves), Some(limit)) = (self.waves_per_simd, self.limited_by) else {
            return "Its occupancy cannot be told, since its registers or its processor are not known.".to_owned();
        };
        let cause = match limit {
            Limit::Hardware => "which is all that it can",
            Limit::Vgprs => "for lack of vector registers",
            Limit::Sgprs => "for lack of scalar registers",
            Limit::Lds => "for lack of LDS",
            Limit::Workgroup => "since whole workgroups do not fill it",
            Limit::Reserved => "since the descriptor sets more registers aside than are used",
        };
        let gain = self.vgprs_over.map(|over| format!(" {} fewer would gain a wave.", count(over, "VGPR")));
        let short = self
            .largest_workgroup
            .zip(self.figures.declared_workgroup)
            .filter(|(largest, declared)| largest < declared);
        let short = short
            .map(|(largest, declared)| format!(" It is declared for {declared} threads, but only {largest} launch."));
        format!(
            "A SIMD holds {}, {cause}.{}{}",
            count(waves, "wave"),
            gain.unwrap_or_default(),
            short.unwrap_or_default()
        )
    }
}
