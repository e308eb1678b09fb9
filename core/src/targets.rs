//! The registry as users see it.

use serde::{Deserialize, Serialize};

use crate::compat::{QuestionError, overlay};
use crate::paste::{targets_named, unknown_name};
use crate::registry::{Feature, Processor, Registry};

/// A processor or a generic target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
}

/// Looks up targets by name, alias, target ID, ISA name, product or mach value. With no names, lists them all.
///
/// `registry` is the text of a registry file, as in [`Question::registry`](crate::Question::registry).
///
/// # Errors
///
/// If a name means no target, or could mean several.
pub fn targets(names: &[&str], registry: Option<&str>) -> Result<Vec<Target>, QuestionError> {
    let (registry, _) = overlay::catalogue(registry)?;
    let mut processors: Vec<&Processor> =
        if names.is_empty() { registry.processors().iter().collect() } else { Vec::new() };
    for name in names.iter().flat_map(|names| names.split([',', ';'])).map(str::trim) {
        match name.strip_prefix("0x").and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(mach) => processors.push(registry.with_mach(mach).ok_or_else(|| unknown_name(name, &registry))?),
            None => processors
                .extend(targets_named(name, &registry)?.iter().filter_map(|gpu| registry.named(&gpu.target.processor))),
        }
    }
    Ok(processors.into_iter().map(|processor| Target::of(processor, &registry)).collect())
}

impl Target {
    fn of(processor: &Processor, registry: &Registry) -> Self {
        let Processor {
            name, mach, version, family, aliases, generic, generic_version, waves, products, source, ..
        } = processor.clone();
        Self {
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
