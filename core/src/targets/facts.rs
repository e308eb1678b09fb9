//! A target in the words that the command and the page share.

use words::{list, number};

use super::{GccDefaults, IsaReport, TableEntry, Target};
use crate::registry::features::MEANINGS;
use crate::release::Table;

impl Target {
    /// All but its LLVM features, each with a label. What does not apply is empty.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let generic = self
            .generic
            .as_ref()
            .zip(self.generic_version)
            .map(|(generic, version)| format!("{generic}, version {version} or later"));
        let files = self.wave_sizes.iter().zip(&self.register_files);
        let files = files.map(|(size, (file, granule))| {
            format!("{} a lane in blocks of {granule} for waves of {size}", number((*file).into()))
        });
        let kfd = |version: &String| {
            version.split('.').filter_map(|part| part.parse::<u32>().ok()).fold(0, |packed, part| packed * 100 + part)
        };
        let only_v6 = if self.members.is_empty() { "" } else { ", in code object v6 or later" };
        let facts = [
            ("Family", self.family.clone()),
            ("Mach", format!("{:#04x}{only_v6}", self.mach)),
            (
                "Version",
                self.version.iter().map(|version| format!("{version}, or {} to the driver", kfd(version))).collect(),
            ),
            ("Aliases", list(&self.aliases, "and")),
            ("Products", list(&self.products, "and")),
            ("Target ID", self.features.iter().map(|feature| format!(":{feature}±")).collect()),
            ("Wave sizes", list(&self.wave_sizes, "and")),
            ("VGPRs", format!("{}; a kernel can use {}", list(files, "or"), number(self.addressable_vgprs.into()))),
            ("Waves", format!("up to {} on a SIMD", self.max_waves_per_simd)),
            (
                "LDS",
                format!(
                    "{} KiB for a workgroup, of {} KiB for four SIMDs",
                    self.lds_bytes >> 10,
                    self.lds_pool_bytes >> 10
                ),
            ),
            ("Generic", generic.unwrap_or_default()),
            ("Gives up", self.generic.iter().map(|_| self.lost_under_generic()).collect()),
            ("Members", list(&self.members, "and")),
            ("LLVM", self.llvm.clone().unwrap_or_default()),
            ("ROCm", self.rocm.clone().unwrap_or("no release is known to list it".to_owned())),
            ("ROCr", self.isa.iter().map(IsaReport::describe).collect()),
            ("GCC 16", self.gcc.as_ref().map_or("lacks it".to_owned(), GccDefaults::describe)),
        ];
        let listing = |table| self.tables.iter().filter(|entry| entry.table == table).map(TableEntry::spans).collect();
        facts.into_iter().chain(Table::ALL.map(|table| (table.title(), listing(table)))).collect()
    }

    /// What it gives up under its generic.
    pub fn lost_under_generic(&self) -> String {
        match (self.gives_up.as_deref(), self.generic.as_deref()) {
            (Some([]), _) => "nothing".to_owned(),
            (Some(features), _) => {
                let explained = |name: &String| format!("{name}: {}", MEANINGS.get(name).map_or("", String::as_str));
                features.iter().map(explained).collect::<Vec<_>>().join("; ")
            }
            (None, Some("gfx12-5-generic")) => "whatever gfx1250 lacks".to_owned(),
            (None, _) => "not known, since LLVM 22 lacks it or its generic".to_owned(),
        }
    }
}

impl IsaReport {
    fn describe(&self) -> String {
        let grid = self.max_grid_dimensions.map(|threads| number(threads.into())).join(" × ");
        format!(
            "workgroups of {} threads, grids of {grid}, {} fbarriers, the {} profile, the large machine model, rounding to {}, and {} f16",
            number(self.max_workgroup_size.into()),
            self.max_fbarriers,
            list(&self.profiles, "or"),
            self.rounding,
            if self.fast_f16 { "fast" } else { "no fast" }
        )
    }
}

impl GccDefaults {
    fn describe(&self) -> String {
        let settings = [("xnack", &self.xnack), ("sramecc", &self.sramecc)];
        let settings =
            settings.into_iter().filter_map(|(name, setting)| Some(format!("{name} {}, ", setting.as_ref()?)));
        format!(
            "{}, defining {}; {}waves of 64 in CU mode, and {} VGPRs for libgomp",
            self.isa,
            self.family_macro,
            settings.collect::<String>(),
            self.vgprs
        )
    }
}
