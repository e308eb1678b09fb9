//! The registry as users see it.

mod facts;
mod lookup;
mod tables;
mod tools;

use serde::{Deserialize, Serialize};

pub(crate) use self::lookup::squeezed;
pub use self::lookup::{Comparison, FeatureEntry, Lookup, compare_targets, look_up};
pub use self::tables::TableEntry;
pub use self::tools::{GccDefaults, IsaReport};
use crate::machine::paste::{targets_named, unknown_name};
use crate::question_error::QuestionError;
use crate::registry::features::{ROLES, SETS};
use crate::registry::{Feature, Processor, Registry};
use crate::release::{Release, first_release_with, overlay};

/// A processor or a generic target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Target {
    /// Its primary name, such as `gfx90a` or `gfx11-generic`.
    pub name: String,
    /// The low byte of a code object's `e_flags`.
    pub mach: u8,
    /// `major.minor.stepping`, as `HSA_OVERRIDE_GFX_VERSION` takes it. A generic has none.
    pub version: Option<String>,
    /// Its architecture, such as `RDNA 3`.
    pub family: String,
    /// Other names that compilers take for it.
    pub aliases: Vec<String>,
    /// The generic target whose code it runs.
    pub generic: Option<String>,
    /// The oldest version of that generic which covers it.
    pub generic_version: Option<u8>,
    /// For a generic, the processors that it covers.
    pub members: Vec<String>,
    /// Which of `sramecc` and `xnack` a target ID may set.
    pub features: Vec<String>,
    /// The default first.
    pub wave_sizes: Vec<u32>,
    /// The best known first.
    pub products: Vec<String>,
    /// Where its mach value, features and wave sizes were taken from.
    pub source: String,
    /// For each of `wave_sizes`: vector registers a lane of a SIMD, and how many are allocated at a time.
    pub register_files: Vec<(u32, u32)>,
    /// The most vector registers that one kernel can use.
    pub addressable_vgprs: u32,
    /// The most waves that a SIMD holds.
    pub max_waves_per_simd: u32,
    /// The most LDS that one workgroup can have, in bytes.
    pub lds_bytes: u32,
    /// The LDS that four SIMDs share.
    pub lds_pool_bytes: u32,
    /// The first release of LLVM that knows it, such as `19`, `9 or before` or, if it was dropped, `15 to 20`.
    pub llvm: Option<String>,
    /// The first release of ROCm whose ROCr lists it, such as `6.4`, `5.2 or before` or `latest`.
    pub rocm: Option<String>,
    /// Each of the runtime's tables that must list it, with the releases in which that does.
    pub tables: Vec<TableEntry>,
    /// What ROCr reports of its ISA, if any release has it.
    pub isa: Option<IsaReport>,
    /// Its features in LLVM 22's backend, implied ones included. `None` if that does not know it.
    pub llvm_features: Option<Vec<String>>,
    /// Those that code for its generic cannot use. `None` if it has no generic, or that is not known.
    pub gives_up: Option<Vec<String>>,
    /// `None` if GCC 16 lacks it.
    pub gcc: Option<GccDefaults>,
}

/// Looks up targets by name, alias, target ID, ISA name, product or mach value. With no names, lists them all.
///
/// `registry` is the text of a registry file, as in [`Question::registry`](crate::Question::registry).
///
/// # Errors
///
/// If a name means no target, or could mean several.
pub fn targets(names: &[&str], registry: Option<&str>) -> Result<Vec<Target>, QuestionError> {
    let (registry, releases) = overlay::catalogue(registry)?;
    let mut processors: Vec<&Processor> =
        if names.is_empty() { registry.processors().iter().collect() } else { Vec::new() };
    for name in names.iter().flat_map(|names| names.split([',', ';'])).map(str::trim) {
        match name.strip_prefix("0x").and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(mach) => processors.push(registry.with_mach(mach).ok_or_else(|| unknown_name(name, &registry))?),
            None => processors
                .extend(targets_named(name, &registry)?.iter().filter_map(|gpu| registry.named(&gpu.target.processor))),
        }
    }
    Ok(processors.into_iter().map(|processor| Target::of(processor, &registry, &releases)).collect())
}

impl Target {
    fn of(processor: &Processor, registry: &Registry, releases: &[Release]) -> Self {
        let Processor {
            name, mach, version, family, aliases, generic, generic_version, waves, products, source, ..
        } = processor.clone();
        let rocm = first_release_with(&name)
            .map(|(rocm, is_oldest)| format!("{rocm}{}", if is_oldest { " or before" } else { "" }));
        let features = SETS.processors.get(&name);
        let beyond_generic = features.zip(generic.as_ref().and_then(|generic| SETS.processors.get(generic)));
        let is_gift = |feature: &&String| !ROLES.workaround.cover(feature) || *feature == "sramecc-support";
        Self {
            register_files: waves.iter().map(|&size| processor.register_file(size)).collect(),
            addressable_vgprs: processor.addressable_vgprs(),
            max_waves_per_simd: processor.max_waves,
            lds_bytes: processor.lds.0 << 10,
            lds_pool_bytes: processor.lds.1 << 10,
            llvm: processor.llvm.clone(),
            isa: rocm.is_some().then(|| IsaReport::of(processor)),
            rocm,
            tables: tables::entries(processor, releases),
            llvm_features: features.map(|features| features.iter().cloned().collect()),
            gives_up: beyond_generic.map(|(own, shared)| own.difference(shared).filter(is_gift).cloned().collect()),
            gcc: GccDefaults::of(&name),
            members: registry.members_of(&name).map(|member| member.name.clone()).collect(),
            features: Feature::ALL
                .into_iter()
                .filter(|&feature| processor.has(feature))
                .map(|feature| feature.name().to_owned())
                .collect(),
            version: version.map(String::from),
            generic_version: generic.is_some().then_some(generic_version),
            wave_sizes: waves,
            name,
            mach,
            family,
            aliases,
            generic,
            products,
            source,
        }
    }
}
