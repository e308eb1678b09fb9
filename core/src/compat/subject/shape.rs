//! GPU code reduced to what a loader looks at. A library's hundreds of bundles usually have one shape between them.

use std::rc::Rc;

use super::{KernelFiles, KpackShape, OpenMpProgram, SiblingBuild};
use crate::compat::Loader;
use crate::inventory::{Bundle, CodeObject, Damage, Entry, Header, Payload};
use crate::machine::Os;
use crate::problem::ProblemKind;
use crate::registry::{EntryId, Registry, TargetId};
use crate::release::Compiler;

/// The distinct shapes of a group, and how their outcomes add up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupShape {
    pub(crate) role: Role,
    /// The one that this code normally goes through.
    pub(crate) loader: Loader,
    /// The one that its file is built for, if that is a host binary.
    pub(crate) system: Option<Os>,
    /// Where its shapes are an OpenMP program's images.
    pub(crate) openmp: Option<OpenMpProgram>,
    /// The N of the `libamdhip64.so.N` or the `amdhip64_N.dll` that its file links.
    pub(crate) hip_soname: Option<u32>,
    /// Where its file is one of several that are built for different releases.
    pub(crate) build: Option<SiblingBuild>,
    pub(crate) shapes: Vec<Shape>,
}

impl GroupShape {
    pub(super) fn new(role: Role, loader: Loader) -> Self {
        Self { role, loader, system: None, openmp: None, hip_soname: None, build: None, shapes: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Each must load, as the bundles of a library must.
    Required,
    /// The program picks those for its GPU, as with loose or raw code objects.
    Alternatives,
    /// Alternatives of which each GPU's are complete in themselves, however few: AOTriton's, or a library for each GPU.
    /// If they are optional, a GPU may have none.
    PerGpu { is_optional: bool },
    /// Alternatives that are found through catalogues.
    Tensile(Rc<KernelFiles>),
    /// The program compiles what it needs. Any code objects are those that it has cached.
    Compiled(Compiler),
    /// Nothing loads these. They cover a GPU or they do not.
    LinkerInputs,
    /// HIP itself, or a program whose GPU code is all in ROCm's libraries. It is enough that HIP has the device.
    Runtime,
}

/// What a loader is handed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Bare(Content),
    Bundle(BundleShape),
    Kpack(KpackShape),
    /// Something that a linker or a JIT compiler has yet to finish.
    Input(Option<TargetId>),
    /// Stands for code that is not among the files. In a group that has it, it is the last shape.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BundleShape {
    pub(crate) compressed_version: Option<u16>,
    /// HIP reads a compressed bundle's size as 32 bits.
    pub(crate) exceeds_4_gib: bool,
    pub(crate) entries: Vec<EntryShape>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EntryShape {
    pub(crate) id: String,
    pub(crate) content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    Object(Object),
    Bitcode,
    Spirv,
    Empty,
    Other,
    Truncated,
    /// Past telling what it was.
    Garbled,
    Unread,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub(crate) header: Header,
    pub(crate) linked: bool,
    /// The first such symbol of a linked object.
    pub(crate) undefined: Option<String>,
    pub(crate) has_metadata: bool,
    pub(crate) stripped: bool,
    pub(crate) damage: Option<Damage>,
    /// The bytes of LDS that Triton launches its kernel with.
    pub(crate) launch_lds: u32,
}

impl Object {
    /// A sound object, as a compiler would write it.
    pub(crate) fn fresh(header: Header) -> Self {
        Self { header, linked: true, undefined: None, has_metadata: true, stripped: false, damage: None, launch_lds: 0 }
    }
}

impl From<&CodeObject> for Content {
    fn from(object: &CodeObject) -> Self {
        let CodeObject { header, linked, has_metadata, stripped, .. } = *object;
        let undefined = object.undefined_symbols.first().filter(|_| linked).cloned();
        let damage = object.damage.clone();
        Self::Object(Object { header, linked, undefined, has_metadata, stripped, damage, launch_lds: 0 })
    }
}

impl From<ProblemKind> for Content {
    fn from(problem: ProblemKind) -> Self {
        if problem == ProblemKind::Truncated { Self::Truncated } else { Self::Unread }
    }
}

impl From<&Bundle> for Shape {
    fn from(bundle: &Bundle) -> Self {
        if bundle.entries.is_empty() {
            return Self::Bare(Content::Unread);
        }
        let content = |entry: &Entry| match &entry.payload {
            _ if entry.is_garbled => Content::Garbled,
            Payload::CodeObject(object) => Content::from(&**object),
            Payload::Bitcode => Content::Bitcode,
            Payload::Spirv => Content::Spirv,
            Payload::Empty => Content::Empty,
            Payload::Other => Content::Other,
            Payload::Unread { problem } => Content::from(*problem),
        };
        Self::Bundle(BundleShape {
            compressed_version: bundle.compression.as_ref().map(|compression| compression.version),
            exceeds_4_gib: bundle.size > u32::MAX.into(),
            entries: bundle
                .entries
                .iter()
                .map(|entry| EntryShape { id: entry.id.clone(), content: content(entry) })
                .collect(),
        })
    }
}

impl Content {
    pub(crate) fn object(&self) -> Option<&Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }
}

impl EntryShape {
    pub(crate) fn label(&self) -> EntryId<'_> {
        EntryId::split(&self.id)
    }

    pub(crate) fn header_target(&self, registry: &Registry) -> Option<TargetId> {
        self.content.object().map(|object| object.header.target(registry))
    }
}

impl Shape {
    /// To OpenMP, which compiles it.
    pub(crate) fn is_bitcode(&self) -> bool {
        matches!(self, Self::Input(_) | Self::Bare(Content::Bitcode))
    }

    /// A plain bundle with these entry IDs, as a compiler would fill it. Generic entries are of version 6 at least.
    pub(crate) fn compiled(ids: impl Iterator<Item = String>, version: u8, registry: &Registry) -> Self {
        let entry = |id: String| {
            let header = EntryId::split(&id).meant_target(registry).and_then(|target| {
                let processor = registry.named(&target.processor)?;
                Some(Header::built_for(&target, processor, if processor.is_generic() { 6 } else { version }))
            });
            EntryShape { id, content: header.map_or(Content::Empty, |header| Content::Object(Object::fresh(header))) }
        };
        Self::Bundle(BundleShape { compressed_version: None, exceeds_4_gib: false, entries: ids.map(entry).collect() })
    }

    /// The entry at `index` of a bundle; a bare object has no index.
    pub(crate) fn content(&self, index: Option<usize>) -> Option<&Content> {
        match self {
            Self::Bare(content) => Some(content),
            Self::Bundle(bundle) => Some(&bundle.entries.get(index?)?.content),
            Self::Kpack(kpack) => Some(&kpack.offers.get(index?)?.content),
            Self::Input(_) | Self::Elsewhere => None,
        }
    }

    pub(crate) fn contents_mut(&mut self) -> Vec<&mut Content> {
        match self {
            Self::Bare(content) => vec![content],
            Self::Bundle(bundle) => bundle.entries.iter_mut().map(|entry| &mut entry.content).collect(),
            Self::Kpack(kpack) => kpack.offers.iter_mut().map(|offer| &mut offer.content).collect(),
            Self::Input(_) | Self::Elsewhere => Vec::new(),
        }
    }

    /// What it offers code for: by its labels if it has any, or else by its header.
    pub(crate) fn targets(&self, registry: &Registry) -> Vec<TargetId> {
        match self {
            Self::Bare(content) => content.object().map(|object| object.header.target(registry)).into_iter().collect(),
            Self::Input(target) => target.iter().cloned().collect(),
            Self::Elsewhere => Vec::new(),
            Self::Kpack(kpack) => {
                let filled = kpack.offers.iter().filter(|offer| offer.content != Content::Empty);
                filled.filter_map(|offer| TargetId::literal(&offer.target).ok()).collect()
            }
            Self::Bundle(bundle) => {
                let filled = bundle.entries.iter().filter(|entry| entry.content != Content::Empty);
                filled
                    .filter_map(|entry| entry.label().meant_target(registry).or_else(|| entry.header_target(registry)))
                    .collect()
            }
        }
    }
}
