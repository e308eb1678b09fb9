//! Target IDs: a processor and the feature settings that code or a device commits to.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Registry;

const UNKNOWN_MACH_PREFIX: &str = "mach-0x";

/// A processor with its `sramecc` and `xnack` settings, such as `gfx90a:sramecc+:xnack-`.
///
/// Parsing takes any case, aliases, either feature order and the older `gfx906+xnack` spelling. Printing gives the
/// canonical form. A processor that the registry lacks is named by its mach value, as in `mach-0xfe`.
///
/// ```
/// let target: gfxfit_core::TargetId = "GFX90A:xnack-:sramecc+".parse()?;
/// assert_eq!(target.to_string(), "gfx90a:sramecc+:xnack-");
/// # Ok::<(), gfxfit_core::NameError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct TargetId {
    pub(crate) processor: String,
    pub(crate) sramecc: Option<bool>,
    pub(crate) xnack: Option<bool>,
}

/// Why some text is no target ID or ISA name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NameError(pub(crate) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Feature {
    Sramecc,
    Xnack,
}

impl Feature {
    /// In canonical order.
    pub(crate) const ALL: [Self; 2] = [Self::Sramecc, Self::Xnack];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sramecc => "sramecc",
            Self::Xnack => "xnack",
        }
    }

    pub(crate) fn signed(self, on: bool) -> String {
        format!("{}{}", self.name(), if on { '+' } else { '-' })
    }
}

impl TargetId {
    /// The processor's primary name.
    pub fn processor(&self) -> &str {
        &self.processor
    }

    /// On, off, or `None` for either.
    pub fn sramecc(&self) -> Option<bool> {
        self.sramecc
    }

    /// On, off, or `None` for either.
    pub fn xnack(&self) -> Option<bool> {
        self.xnack
    }

    /// The spelling of code objects v2 and v3, such as `gfx906+xnack+sram-ecc`.
    ///
    /// It has no way to say "either", so this is `None` if a feature of the processor is left open.
    pub fn v3_spelling(&self) -> Option<String> {
        let processor = Registry::built_in().named(&self.processor)?;
        let suffix = |feature, text| match self.get(feature) {
            Some(true) => Some(text),
            None if processor.has(feature) => None,
            _ => Some(""),
        };
        Some([&self.processor, suffix(Feature::Xnack, "+xnack")?, suffix(Feature::Sramecc, "+sram-ecc")?].concat())
    }

    pub(crate) fn plain(processor: impl Into<String>) -> Self {
        Self { processor: processor.into(), sramecc: None, xnack: None }
    }

    pub(crate) fn for_mach(mach: u8, registry: &Registry) -> Self {
        let name = registry.with_mach(mach).map(|processor| processor.name.clone());
        Self::plain(name.unwrap_or_else(|| format!("{UNKNOWN_MACH_PREFIX}{mach:02x}")))
    }

    pub(crate) fn get(&self, feature: Feature) -> Option<bool> {
        match feature {
            Feature::Sramecc => self.sramecc,
            Feature::Xnack => self.xnack,
        }
    }

    pub(crate) fn set(&mut self, feature: Feature, setting: Option<bool>) {
        match feature {
            Feature::Sramecc => self.sramecc = setting,
            Feature::Xnack => self.xnack = setting,
        }
    }

    pub(crate) fn named_features(&self) -> impl Iterator<Item = (Feature, bool)> {
        Feature::ALL.into_iter().filter_map(|feature| Some((feature, self.get(feature)?)))
    }

    /// The first feature that this code fixes and `device` does not have that way.
    pub(crate) fn clash_with(&self, device: &Self) -> Option<Feature> {
        self.named_features().find(|&(feature, on)| device.get(feature) != Some(on)).map(|(feature, _)| feature)
    }

    /// Reads `name:feature±…` letter for letter, as the runtimes do, and asks no registry.
    pub(crate) fn literal(text: &str) -> Result<Self, NameError> {
        let mut parts = text.split(':');
        let mut target = Self::plain(parts.next().unwrap_or_default());
        for part in parts {
            let mut settings = Feature::ALL.into_iter().flat_map(|feature| [(feature, true), (feature, false)]);
            let Some((feature, on)) = settings.find(|&(feature, on)| part == feature.signed(on)) else {
                return Err(NameError(format!("“{part}” in {text} is none of sramecc+, sramecc-, xnack+ and xnack-")));
            };
            if target.get(feature).is_some() {
                return Err(NameError(format!("{text} names {} twice", feature.name())));
            }
            target.set(feature, Some(on));
        }
        Ok(target)
    }

    /// Reads any spelling that people and tools write.
    pub(crate) fn parse(text: &str, registry: &Registry) -> Result<Self, NameError> {
        // Draft generics had dots, identifiers have underscores, and file names have dashes for colons.
        let text = text.trim().to_ascii_lowercase().replace(['.', '_'], "-").replace("sram-ecc", "sramecc");
        let mut text = text.replace("--", "-:").replace("+-", "+:");
        let mut v3_spelling = false;
        for feature in Feature::ALL.map(Feature::name) {
            v3_spelling |= text.contains(&format!("+{feature}"));
            text = text.replace(&format!("-{feature}"), &format!(":{feature}"));
        }
        if v3_spelling {
            text = text.split('+').enumerate().fold(String::new(), |joined, (index, part)| match index {
                0 => part.to_owned(),
                _ => format!("{joined}:{part}+"),
            });
        }

        let mut target = Self::literal(&text)?;
        let mach = target.processor.strip_prefix(UNKNOWN_MACH_PREFIX);
        if let Some(mach) = mach.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            return Ok(Self { processor: Self::for_mach(mach, registry).processor, ..target });
        }
        let Some(processor) = registry.named(&target.processor) else {
            return Err(NameError(format!("“{}” is no processor that gfxfit knows", target.processor)));
        };
        target.processor.clone_from(&processor.name);
        for feature in Feature::ALL {
            // ROCr 6.4 prints a generic with its device's features, as in gfx9-generic:sramecc+.
            let inherited = || registry.members_of(&processor.name).any(|member| member.has(feature));
            match target.get(feature) {
                Some(_) if !processor.has(feature) && !inherited() => {
                    return Err(NameError(format!("{} has no {} setting", processor.name, feature.name())));
                }
                None if v3_spelling && processor.has(feature) => target.set(feature, Some(false)),
                _ => {}
            }
        }
        Ok(target)
    }

    /// gfx900 sorts before gfx1030, and a generation's generics after its processors.
    fn sort_key(&self) -> (usize, &str, bool, &str, Option<bool>, Option<bool>) {
        let name = self.processor.as_str();
        let generic = name.ends_with("-generic");
        let digits = name.strip_prefix("gfx").unwrap_or(name).split('-').next().unwrap_or_default();
        let major = if generic { digits } else { digits.get(..digits.len().saturating_sub(2)).unwrap_or(digits) };
        (major.len(), major, generic, name, self.sramecc, self.xnack)
    }
}

impl Ord for TargetId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for TargetId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for TargetId {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        Self::parse(text, Registry::built_in())
    }
}

/// Takes whatever `Display` printed, which includes impossible targets found in damaged files.
impl TryFrom<String> for TargetId {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        Self::literal(&text)
    }
}

impl From<TargetId> for String {
    fn from(target: TargetId) -> Self {
        target.to_string()
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.processor)?;
        self.named_features().try_for_each(|(feature, on)| write!(f, ":{}", feature.signed(on)))
    }
}
