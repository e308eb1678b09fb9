//! The five tables in which a runtime must list a target before code for it loads.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// One of the tables in which a ROCm runtime lists the targets that it knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Table {
    /// ROCr's map from an ELF mach value to a name (`GetMachInfo`).
    MachDecoding,
    /// ROCr's oldest accepted version of each generic target (`GetSupportedGenericVersions`).
    GenericVersions,
    /// ROCr's ISA registry, which also gives each processor its generic.
    RocrIsas,
    /// HIP's list of ISAs (`Isa::supportedIsas`).
    HipIsas,
    /// HIP's map from a processor to the generic entry to look for (`TargetGenericMap`).
    HipGenericMap,
}

impl Table {
    pub(crate) const ALL: [Self; 5] =
        [Self::MachDecoding, Self::GenericVersions, Self::RocrIsas, Self::HipIsas, Self::HipGenericMap];

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::MachDecoding => "ROCr's mach decoding",
            Self::GenericVersions => "ROCr's generic versions",
            Self::RocrIsas => "ROCr's ISAs",
            Self::HipIsas => "HIP's ISAs",
            Self::HipGenericMap => "HIP's generic map",
        }
    }
}

/// HIP's generic map is keyed by processor: it holds those that are mapped to their generic.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tables([BTreeSet<String>; 5]);

impl Tables {
    pub(crate) fn has(&self, table: Table, name: &str) -> bool {
        self.0[table as usize].contains(name)
    }

    pub(crate) fn set(&mut self, table: Table, name: &str, listed: bool) {
        let names = &mut self.0[table as usize];
        _ = if listed { names.insert(name.to_owned()) } else { names.remove(name) };
    }

    pub(super) fn edit(&mut self, edits: &Edits, listed: bool) {
        let Edits { targets, mach_decoding, generic_versions, rocr_isas, hip_isas, hip_generic_map } = edits;
        for (table, names) in
            Table::ALL.into_iter().zip([mach_decoding, generic_versions, rocr_isas, hip_isas, hip_generic_map])
        {
            let lists_every_target = matches!(table, Table::MachDecoding | Table::RocrIsas | Table::HipIsas);
            for name in names.iter().chain(targets.iter().filter(|_| lists_every_target)) {
                self.set(table, name, listed);
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Edits {
    targets: Vec<String>,
    mach_decoding: Vec<String>,
    generic_versions: Vec<String>,
    rocr_isas: Vec<String>,
    hip_isas: Vec<String>,
    hip_generic_map: Vec<String>,
}
