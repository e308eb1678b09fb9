//! Changes to the input itself, acted out on its shapes so that they can be judged.

use std::rc::Rc;

use words::list;

use super::Action;
use crate::compat::Loader;
use crate::compat::replay::Scenario;
use crate::compat::subject::{Content, EntryShape, Group, Object, OpenMpProgram, Role, Shape, Subject};
use crate::inventory::Header;
use crate::registry::{EntryId, Processor, Registry, TargetId};
use crate::release::{Libgomp, Libomptarget, Table};

/// The oldest that current compilers write.
const OLDEST_VERSION: u8 = 4;
/// One that every OpenMP runtime takes.
const OPENMP_VERSION: u8 = 5;

#[derive(Clone, PartialEq)]
pub(super) enum Rebuild {
    /// Build for this processor, in place of any entry that it has.
    ForProcessor(String),
    /// Build it with this version of the loader's own compiler, and run it with that version's runtime.
    WithCompiler(Loader, u32),
    /// Have the compiler finish OpenMP's bitcode.
    WithoutJit,
    CodeObjectVersion(u8),
    CompressedVersion(u16),
    Uncompressed,
    Link,
    Unstripped,
    /// Have the compiler link each translation unit's GPU code.
    WithoutRelocatableCode,
    /// Take out the entry with this ID, which is what the GPU picks.
    Unbundle {
        id: String,
        gpu: TargetId,
    },
    /// Take away the kpack archive with this file name.
    RemoveArchive(String),
}

impl Rebuild {
    pub(super) fn apply(&self, scenario: &mut Scenario<'_>) {
        let registry = scenario.registry;
        if matches!(self, Self::WithCompiler(..)) {
            scenario.loader_version = None;
        }
        for group_shape in scenario.group_shapes.to_mut() {
            match self {
                Self::ForProcessor(name) => {
                    let gcc =
                        group_shape.openmp.filter(|_| group_shape.loader == Loader::Libgomp).map(|it| it.compiler);
                    let can_be_built = gcc.is_none_or(|version| Libgomp::of(version).may_have(name));
                    let Some(processor) = registry.named(name).filter(|_| can_be_built) else { continue };
                    match &mut group_shape.role {
                        Role::Required => {}
                        // No flag changes what a compiler can do.
                        Role::Compiled(_) => continue,
                        Role::Tensile(files) => {
                            Rc::make_mut(files).missing.insert(name.clone(), Default::default());
                            group_shape.shapes.truncate(1);
                        }
                        _ => group_shape.shapes.truncate(1),
                    }
                    group_shape.shapes.iter_mut().for_each(|shape| retarget(shape, processor, registry));
                }
                Self::WithCompiler(loader, version) if group_shape.loader == *loader => {
                    group_shape.openmp = group_shape.openmp.map(|program| program.rebuilt_with(*version));
                    let written =
                        Libomptarget::of(Some(*version)).code_objects.last().filter(|_| *loader == Loader::OpenMp);
                    if let Some(&written) = written {
                        group_shape
                            .shapes
                            .iter_mut()
                            .for_each(|it| Self::CodeObjectVersion(written).reshape(it, registry));
                    }
                }
                Self::WithoutJit if group_shape.openmp.is_some() => {
                    for shape in &mut group_shape.shapes {
                        let Shape::Input(Some(target)) = shape else { continue };
                        let header =
                            registry.named(&target.processor).map(|it| Header::built_for(target, it, OPENMP_VERSION));
                        *shape =
                            header.map_or(shape.clone(), |header| Shape::Bare(Content::Object(Object::fresh(header))));
                    }
                    group_shape.openmp =
                        group_shape.openmp.map(|it| OpenMpProgram { compiler: it.compiler.or(it.runtime), ..it });
                }
                _ => group_shape.shapes.iter_mut().for_each(|shape| self.reshape(shape, registry)),
            }
        }
    }

    fn reshape(&self, shape: &mut Shape, registry: &Registry) {
        match (self, &mut *shape) {
            (Self::CompressedVersion(version), Shape::Bundle(bundle)) => {
                bundle.compressed_version = bundle.compressed_version.and(Some(*version))
            }
            (Self::Uncompressed, Shape::Bundle(bundle)) => {
                (bundle.compressed_version, bundle.exceeds_4_gib) = (None, false)
            }
            (Self::RemoveArchive(name), Shape::Kpack(kpack)) => kpack.offers.retain(|offer| offer.archive != *name),
            (Self::Unbundle { id, .. }, Shape::Bundle(bundle)) => {
                if let Some(entry) = bundle.entries.iter().find(|entry| entry.id == *id) {
                    *shape = Shape::Bare(entry.content.clone());
                }
            }
            (Self::Link, Shape::Bare(Content::Object(object))) => object.linked = true,
            (Self::WithoutRelocatableCode, Shape::Bundle(bundle)) => {
                for entry in bundle.entries.iter_mut().filter(|entry| entry.content == Content::Bitcode) {
                    let target = entry.label().meant_target(registry);
                    let header = target.and_then(|target| {
                        Some(Header::built_for(&target, registry.named(&target.processor)?, OLDEST_VERSION))
                    });
                    entry.content = header.map_or(Content::Bitcode, |header| Content::Object(Object::fresh(header)));
                }
            }
            (Self::Unstripped, _) => {
                for content in shape.contents_mut() {
                    if let Content::Object(object @ Object { stripped: true, .. }) = content {
                        (object.stripped, object.has_metadata) = (false, true);
                    }
                }
            }
            (Self::CodeObjectVersion(version), _) => {
                for content in shape.contents_mut() {
                    let Content::Object(object) = content else { continue };
                    let target = object.header.target(registry);
                    match registry.named(&target.processor).filter(|processor| !processor.is_generic() || *version >= 6)
                    {
                        Some(processor) => {
                            (object.header, object.has_metadata) =
                                (Header::built_for(&target, processor, *version), true)
                        }
                        None => *content = Content::Empty,
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether it takes the input's source.
    pub(super) fn needs_source(&self) -> bool {
        self.is_flag() || matches!(self, Self::CompressedVersion(_))
    }

    pub(super) fn is_flag(&self) -> bool {
        !matches!(
            self,
            Self::CompressedVersion(_) | Self::Link | Self::Unstripped | Self::Unbundle { .. } | Self::RemoveArchive(_)
        )
    }

    pub(super) fn action(&self, subject: &Subject<'_>) -> Action {
        let flag = |flag: String| Action::Rebuild { flags: vec![flag], env: Vec::new() };
        let command = |words: &[&str]| Action::Command { arguments: words.iter().map(|&word| word.into()).collect() };
        let file = file_argument(subject);
        match self {
            Self::ForProcessor(name) if goes_through(subject, Loader::Libgomp) => {
                flag(format!("-foffload-options=amdgcn-amdhsa=-march={name}"))
            }
            Self::ForProcessor(name) if goes_through(subject, Loader::OpenCl) => flag(format!("-mcpu={name}")),
            Self::ForProcessor(name) => flag(format!("--offload-arch={name}")),
            Self::WithCompiler(loader, version) => {
                let compiler = loader.compiler(*version).to_ascii_lowercase().replace(' ', "-");
                Action::Rebuild { flags: Vec::new(), env: vec![format!("CC={compiler}")] }
            }
            Self::WithoutJit => flag("-fno-openmp-target-jit".into()),
            Self::CodeObjectVersion(version) => flag(format!("-mcode-object-version={version}")),
            Self::CompressedVersion(version) => {
                Action::Rebuild { flags: Vec::new(), env: vec![format!("COMPRESSED_BUNDLE_FORMAT_VERSION={version}")] }
            }
            Self::Uncompressed => flag("--no-offload-compress".into()),
            Self::WithoutRelocatableCode => flag("-fno-gpu-rdc".into()),
            Self::Unstripped => command(&["dh_strip", "-X.hsaco", "-X.co"]),
            Self::Link => command(&["ld.lld", "-shared", &file, "-o", &format!("{file}.hsaco")]),
            Self::Unbundle { gpu, .. } => {
                command(&["gfxfit", "extract", &file, "--to", "unbundled", "--gpu", &gpu.to_string()])
            }
            Self::RemoveArchive(name) => command(&["rm", &format!("./{name}")]),
        }
    }

    pub(super) fn message(&self, scenario: &Scenario<'_>) -> String {
        let targets = || {
            scenario
                .group_shapes
                .iter()
                .flat_map(|group_shape| &group_shape.shapes)
                .flat_map(|shape| shape.targets(scenario.registry))
        };
        match self {
            Self::ForProcessor(name) if scenario.group_shapes.iter().any(|it| it.loader == Loader::Libgomp) => {
                for_gcc(name, scenario)
            }
            Self::WithCompiler(loader, version) => {
                format!("Rebuild with {}, and run it with that version's runtime.", loader.compiler(*version))
            }
            Self::WithoutJit => "Rebuild so that the program holds machine code.".to_owned(),
            Self::ForProcessor(name) => {
                // clang refuses gfx90a beside gfx90a:xnack+.
                let replaced: std::collections::BTreeSet<_> = targets()
                    .filter(|target| target.processor == *name && target.named_features().next().is_some())
                    .collect();
                let replaced = if replaced.is_empty() {
                    String::new()
                } else {
                    format!(", in place of {}: with no suffix the code takes either mode", list(replaced, "and"))
                };
                format!("Rebuild with {name} among the targets{replaced}.")
            }
            Self::CodeObjectVersion(version) => {
                let has_generics = *version < 6 && targets().any(|target| target.processor.ends_with("-generic"));
                format!(
                    "Rebuild as code object version {version}{}.",
                    if has_generics { ", without the generic targets: they need version 6" } else { "" }
                )
            }
            Self::CompressedVersion(version) => format!(
                "Rebuild with this variable set, so that clang writes a compressed bundle of version {version}."
            ),
            Self::Uncompressed => "Rebuild without compressing the bundles.".to_owned(),
            Self::WithoutRelocatableCode => {
                "Rebuild without relocatable device code, so that the compiler links the GPU code.".to_owned()
            }
            Self::Unstripped => {
                let in_debian = "In a Debian package, exclude .hsaco and .co files from dh_strip.";
                format!("Build it again, and keep its code objects from being stripped. {in_debian}")
            }
            Self::Link => "Link it, together with any objects that it needs.".to_owned(),
            Self::Unbundle { .. } => "Take the code object out of its bundle, and load that.".to_owned(),
            Self::RemoveArchive(_) => "In the archives' folder, remove this one, which hides the complete archive. \
                 Any code that only it has is lost, so keep a copy."
                .to_owned(),
        }
    }
}

fn goes_through(subject: &Subject<'_>, loader: Loader) -> bool {
    subject.group_shapes.iter().any(|group_shape| group_shape.loader == loader)
}

/// GCC builds for one target, and a distribution builds its device libraries for only a few.
fn for_gcc(name: &str, scenario: &Scenario<'_>) -> String {
    let generic = scenario.registry.named(name).and_then(|processor| processor.generic.as_ref());
    let compilers = || scenario.group_shapes.iter().filter_map(|group_shape| group_shape.openmp?.compiler);
    let oldest = Libgomp::first_with(name, compilers().max());
    let is_loaded = |generic: &str| scenario.release.tables.has(Table::RocrIsas, generic);
    let generic = generic.filter(|generic| Libgomp::of(oldest).may_have(generic) && is_loaded(generic));
    let hint = generic.map(|generic| format!(" If GCC has no library for that, use {generic}.")).unwrap_or_default();
    format!("Rebuild for {name}: GCC takes one target.{hint}")
}

/// The input's path as a command takes it, if it is one file on disk.
fn file_argument(subject: &Subject<'_>) -> String {
    match &subject.groups[..] {
        [Group { path, .. }] if *path != "-" && !path.is_in_package() => {
            if path.as_str().starts_with(['-', '@']) {
                format!("./{path}")
            } else {
                path.to_string()
            }
        }
        _ => "FILE".to_owned(),
    }
}

/// The same compiler and flags would write the same version, and leave the same things unlinked or undefined.
fn retarget(shape: &mut Shape, processor: &Processor, registry: &Registry) {
    let template = shape.contents_mut().into_iter().find_map(|content| content.object().cloned());
    let version =
        template.as_ref().and_then(|object| object.header.version()).unwrap_or(OLDEST_VERSION).max(OLDEST_VERSION);
    let header = Header::built_for(&TargetId::plain(&processor.name), processor, version);
    let content = Content::Object(template.map_or_else(
        || Object::fresh(header),
        |template| Object { header, has_metadata: true, damage: None, ..template },
    ));
    match shape {
        Shape::Bare(old) if old.object().is_some() => *old = content,
        Shape::Bare(_) | Shape::Kpack(_) | Shape::Input(_) | Shape::Elsewhere => {}
        Shape::Bundle(bundle) => {
            bundle.entries.retain(|entry| {
                entry.label().meant_target(registry).is_none_or(|target| target.processor != processor.name)
            });
            bundle
                .entries
                .push(EntryShape { id: format!("hipv4-{}{}", EntryId::USUAL_TRIPLE, processor.name), content });
        }
    }
}
