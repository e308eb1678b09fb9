//! One row of the registry.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::Feature;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Processor {
    pub(crate) name: String,
    pub(crate) mach: u8,
    pub(crate) version: Option<Version>,
    pub(crate) family: String,
    pub(crate) waves: Vec<u32>,
    pub(crate) vgprs: (u32, u32),
    pub(crate) max_waves: u32,
    pub(crate) lds: (u32, u32, u32),
    pub(crate) llvm: Option<String>,
    #[serde(default)]
    pub(crate) xnack: bool,
    #[serde(default)]
    pub(crate) xnack_on_request: bool,
    #[serde(default)]
    pub(crate) sramecc: bool,
    pub(crate) generic: Option<String>,
    #[serde(default = "first_generic_version")]
    pub(crate) generic_version: u8,
    #[serde(default)]
    pub(crate) apu: bool,
    #[serde(default)]
    pub(crate) aliases: Vec<String>,
    pub(crate) source: String,
    #[serde(skip)]
    pub(crate) products: Vec<String>,
}

fn first_generic_version() -> u8 {
    1
}

/// How a kernel's waves occupy a compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Waves {
    pub(crate) size: u32,
    pub(crate) vgprs: u32,
    /// From gfx10 on, a workgroup in CU mode has two SIMDs to itself and not four.
    pub(crate) cu_mode: bool,
}

impl Processor {
    /// No AMD GPU launches a larger workgroup.
    pub(crate) const LARGEST_WORKGROUP: u32 = 1024;

    /// A target from a user's registry file. What the file cannot say is taken to be as on gfx1250.
    pub(crate) fn unreleased(name: String, mach: u8) -> Self {
        let (family, source) = ("Unreleased".to_owned(), "a registry file".to_owned());
        let generic_version = first_generic_version();
        Self {
            name,
            mach,
            family,
            source,
            generic_version,
            waves: vec![32],
            vgprs: (1024, 16),
            max_waves: 16,
            lds: (320, 320, 2048),
            ..Self::default()
        }
    }

    pub(crate) fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// Whether LLVM builds code for `other` to run on this processor.
    pub(crate) fn runs_code_for(&self, other: &Self) -> bool {
        other.name == self.name || self.generic.as_ref() == Some(&other.name)
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::Sramecc => self.sramecc,
            Feature::Xnack => self.xnack,
        }
    }

    pub(crate) fn major(&self) -> u8 {
        self.version.map_or(0, |version| version.major)
    }
}

/// A processor's `major.minor.stepping`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(into = "String")]
pub(crate) struct Version {
    pub(crate) major: u8,
    pub(crate) minor: u8,
    pub(crate) stepping: u8,
}

impl Version {
    /// The name that the digits spell, whether or not there is such a processor: 9.0.10 is gfx90a.
    pub(crate) fn name(self) -> String {
        format!("gfx{}{:x}{:x}", self.major, self.minor, self.stepping)
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Result<Vec<u8>, _> = text.split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major @ 0..=63, minor, stepping]) => Ok(Self { major, minor, stepping }),
            _ => Err("a version is three decimal numbers, as in 9.0.10 for gfx90a"),
        }
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // What is no text, such as a bare 12.6, gets the advice on how to write a version too.
        String::deserialize(deserializer).unwrap_or_default().parse().map_err(de::Error::custom)
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.stepping)
    }
}
