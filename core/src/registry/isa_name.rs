//! ISA names (a triple and a target ID) and bundle entry IDs (a kind and an ISA name).

use std::fmt;
use std::str::FromStr;

use super::{NameError, Registry, TargetId};

/// A triple with a target ID, such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
///
/// Compilers disagree on how to spell the triple. It is kept as written, so compare [`IsaName::target`] and not text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IsaName {
    triple: String,
    target: TargetId,
}

impl IsaName {
    /// The processor and its feature settings.
    pub fn target(&self) -> &TargetId {
        &self.target
    }

    pub(crate) fn parse(text: &str, registry: &Registry) -> Result<Self, NameError> {
        let text = text.trim().to_ascii_lowercase();
        let Some((triple, target)) = split_triple(&text).filter(|(triple, _)| is_amdgpu(triple)) else {
            return Err(NameError(format!("“{text}” is no ISA name like amdgcn-amd-amdhsa--gfx1100")));
        };
        let implied = sub_architecture(triple);
        let target = match &implied {
            Some(name) if target.is_empty() || target.starts_with(':') => format!("{name}{target}"),
            _ => target.to_owned(),
        };
        let target = TargetId::parse(&target, registry)?;
        let generic = registry.named(&target.processor).and_then(|processor| processor.generic.as_deref());
        match implied.as_deref().and_then(|name| registry.named(name)) {
            Some(implied) if implied.name != target.processor && Some(implied.name.as_str()) != generic => {
                Err(NameError(format!("the triple of {text} means {}, not {}", implied.name, target.processor)))
            }
            _ => Ok(Self { triple: triple.to_owned(), target }),
        }
    }
}

/// The name that ROCr and HIP use for this target.
impl From<TargetId> for IsaName {
    fn from(target: TargetId) -> Self {
        Self { triple: EntryId::USUAL_TRIPLE.to_owned(), target }
    }
}

impl FromStr for IsaName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        Self::parse(text, Registry::built_in())
    }
}

impl fmt::Display for IsaName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.triple, self.target)
    }
}

/// Splits an ISA name after the dash that ends its triple. Processors contain dashes and target IDs can end in one,
/// so this counts from the left: three fields, and a fourth unless the processor follows at once.
fn split_triple(text: &str) -> Option<(&str, &str)> {
    let mut dashes = text.match_indices('-').map(|(at, _)| at + 1);
    let after_os = dashes.nth(2)?;
    let has_environment = !text[after_os..].starts_with("gfx");
    Some(text.split_at(dashes.next().filter(|_| has_environment).unwrap_or(after_os)))
}

fn is_amdgpu(triple: &str) -> bool {
    triple.starts_with("amdgcn-") || triple.starts_with("amdgpu")
}

/// `amdgpu9.42` is gfx942; the shorter `amdgpu9.4` and `amdgpu11` are generics.
fn sub_architecture(triple: &str) -> Option<String> {
    let digits = triple.strip_prefix("amdgpu")?.split('-').next().filter(|digits| !digits.is_empty())?;
    Some(match digits.split_once('.') {
        Some((major, rest)) if rest.len() == 2 => format!("gfx{major}{rest}"),
        Some((major, minor)) => format!("gfx{major}-{minor}-generic"),
        None => format!("gfx{digits}-generic"),
    })
}

/// The label of a bundle entry, cut into its fields but otherwise as written: the runtimes are strict about spelling.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryId<'a> {
    pub(crate) kind: &'a str,
    /// With its last dash.
    pub(crate) triple: &'a str,
    pub(crate) target: &'a str,
}

impl<'a> EntryId<'a> {
    pub(crate) const USUAL_TRIPLE: &'static str = "amdgcn-amd-amdhsa--";

    pub(crate) fn split(id: &'a str) -> Self {
        let (kind, isa) = id.split_once('-').unwrap_or((id, ""));
        let (triple, target) = split_triple(isa).unwrap_or((isa, ""));
        Self { kind, triple, target }
    }

    pub(crate) fn is_amd_spirv(&self) -> bool {
        self.target == "amdgcnspirv"
    }

    pub(crate) fn is_amd(&self) -> bool {
        is_amdgpu(self.triple) || self.is_amd_spirv()
    }

    /// The target that the label's author meant, whether or not a runtime would understand it.
    pub(crate) fn meant_target(&self, registry: &Registry) -> Option<TargetId> {
        let isa = IsaName::parse(&[self.triple, self.target].concat(), registry).ok();
        let unregistered = || TargetId::literal(self.target).ok().filter(|_| self.is_amd() && !self.target.is_empty());
        isa.map(|isa| isa.target).or_else(unregistered)
    }
}
