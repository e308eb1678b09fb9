//! One GPU ELF file, and the few facts about it that verdicts need.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Audit, Damage};
use crate::registry::{TargetId, Version, Waves};

/// An AMD GPU code object: one ELF file for one target.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CodeObject {
    /// Where it begins: in its file or, for an entry of a bundle, in the plain bundle.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
    /// From the ELF header, never from a label.
    pub target: TargetId,
    /// The code object version, 1 to 6. `None` if it is newer than we know or the object is not for ROCm.
    pub version: Option<u8>,
    /// The ELF header's `e_flags`. The low byte is the mach value.
    pub flags: u32,
    /// For code built for a generic target, which version of it.
    pub generic_version: Option<u8>,
    /// Whether it has the segments that a loader needs. A `.o` file has not.
    pub linked: bool,
    /// How many kernels it has.
    pub kernels: u64,
    /// Symbols that it uses and does not define; the first 16 at most.
    pub undefined_symbols: Vec<String>,
    /// What is wrong inside it, if a loader would refuse it or crash for that. Left out if nothing is.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "super::damage::as_clause")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub(crate) damage: Option<Damage>,
    #[serde(skip)]
    pub(crate) header: Header,
    #[serde(skip)]
    pub(crate) has_metadata: bool,
    /// It has kernels, but no symbols to find them by.
    #[serde(skip)]
    pub(crate) stripped: bool,
    #[serde(skip)]
    pub(crate) hostcall_kernels: Option<NamedKernels>,
    #[serde(skip)]
    pub(crate) heavy_kernels: Vec<HeavyKernels>,
    #[serde(skip)]
    pub(crate) stub_kernels: Option<StubKernels>,
    /// The major version of the GCC or the clang that built it. It is not read in a host binary's bundles.
    #[serde(skip)]
    pub(crate) compiler_version: Option<u32>,
    /// Only a second read makes these.
    #[serde(skip)]
    pub(crate) audits: Vec<Audit>,
}

impl CodeObject {
    /// What is wrong inside it, if a loader would refuse it or crash for that: "its metadata note is malformed".
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_ref().map(|damage| &*damage.what)
    }
}

/// `gfx90a:xnack-, v5, 12 kernels`, and whatever is unusual about it.
impl fmt::Display for CodeObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remarks = [
            self.version.map(|version| format!("v{version}")),
            self.generic_version.map(|version| format!("generic version {version}")),
            Some(words::count(self.kernels, "kernel")),
            self.stub_kernels.as_ref().map(|stubs| words::count(stubs.count, "stub")),
            (!self.linked).then(|| "not linked".to_owned()),
            self.stripped.then(|| "stripped".to_owned()),
            (!self.undefined_symbols.is_empty())
                .then(|| format!("undefined: {}", words::short_list(&self.undefined_symbols, 3))),
            self.damage().map(|what| format!("damaged: {what}")),
        ];
        write!(f, "{}", self.target)?;
        remarks.into_iter().flatten().try_for_each(|remark| write!(f, ", {remark}"))
    }
}

/// All that a loader reads to tell an object's ISA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Header {
    /// R600 code is ELF32.
    pub(crate) is_64_bit: bool,
    pub(crate) os_abi: u8,
    pub(crate) abi_version: u8,
    pub(crate) flags: u32,
    /// From the notes of a v1 or v2 object, whose flags name no processor.
    pub(crate) legacy_version: Option<u8>,
    pub(crate) legacy_isa: Option<LegacyIsa>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LegacyIsa {
    pub(crate) version: Version,
    /// Made by the HSAIL finalizer, which keeps XNACK in the flags and not in the stepping.
    pub(crate) finalized: bool,
}

/// Some kernels that have something in common, and the name of the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NamedKernels {
    pub(crate) first: String,
    pub(crate) count: u64,
}

/// Kernels with so many registers that some GPU of their family cannot launch them in the largest workgroup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeavyKernels {
    pub(crate) kernels: NamedKernels,
    pub(crate) waves: Waves,
    pub(crate) declared_workgroup: u32,
}

/// Kernels that only trap, and a few of their names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StubKernels {
    pub(crate) count: u64,
    pub(crate) names: Vec<String>,
}

impl StubKernels {
    const NAMES_KEPT: usize = 4;

    /// Keeps the names that are least alike, since most stubs are instances of a few templates.
    pub(crate) fn of(mut names: Vec<String>) -> Option<Self> {
        names.sort_unstable();
        let shared = |one: &str, other: &str| one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        let likeness = |index: usize| index.checked_sub(1).map_or(0, |before| shared(&names[before], &names[index]));
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_cached_key(|&index| likeness(index));
        let kept = order.into_iter().take(Self::NAMES_KEPT).map(|index| names[index].clone()).collect();
        (!names.is_empty()).then_some(Self { count: names.len() as u64, names: kept })
    }
}
