//! The changes that `mend` can make, acted out on shapes so that they can be judged.

use std::rc::Rc;

use super::{NewBundle, NewEntry, Relabel};
use crate::compat::subject::{BundleShape, Content, EntryShape, GroupShape, Role, Shape};
use crate::inventory::Bundle;
use crate::registry::{EntryId, Registry, Safety};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Repair {
    /// Add a copy of a sibling's code. The clause says why that is safe.
    Sibling(Relabel, Safety, String),
    /// Store compressed bundles in this version, or plain.
    Repack(Option<u16>),
    /// Label each code object as its header says.
    Labels,
}

/// A bundle under repair, with the old entry that each of its own comes from.
struct Draft {
    shape: BundleShape,
    origins: Vec<(usize, Option<Relabel>)>,
}

impl Repair {
    pub(super) fn apply(&self, group_shape: &mut GroupShape, registry: &Registry) {
        if let (Self::Sibling(Relabel { from, to, .. }, ..), Role::Tensile(files)) = (self, &mut group_shape.role)
            && files.own_catalogues.contains(from)
        {
            let missing = files.missing[from].clone();
            Rc::make_mut(files).missing.insert(to.clone(), missing);
        }
        for shape in &mut group_shape.shapes {
            match (self, shape) {
                (_, Shape::Bundle(bundle)) => {
                    let mut draft = Draft::of(bundle.clone());
                    draft.apply(self, registry);
                    *bundle = draft.shape;
                }
                // The copy stands in for the original, so that each shape keeps its index.
                (Self::Sibling(relabel, ..), Shape::Bare(content)) => {
                    *content = relabelled(content, relabel, registry).unwrap_or_else(|| content.clone());
                }
                _ => {}
            }
        }
    }
}

impl NewBundle {
    pub(super) fn repaired(bundle: &Bundle, repairs: &[&Repair], registry: &Registry) -> Self {
        let Shape::Bundle(shape) = bundle.into() else { return Self::like(bundle) };
        let mut draft = Draft::of(shape);
        repairs.iter().for_each(|repair| draft.apply(repair, registry));
        let entry = |(entry, (origin, relabel)): (EntryShape, (usize, _))| NewEntry {
            id: entry.id,
            offset: bundle.entries[origin].offset,
            size: bundle.entries[origin].size,
            relabel,
        };
        let entries = draft.shape.entries.into_iter().zip(draft.origins).map(entry).collect();
        Self { compressed_version: draft.shape.compressed_version, entries }
    }
}

impl Draft {
    fn of(shape: BundleShape) -> Self {
        Self { origins: (0..shape.entries.len()).map(|index| (index, None)).collect(), shape }
    }

    fn apply(&mut self, repair: &Repair, registry: &Registry) {
        match repair {
            Repair::Repack(version) => self.shape.compressed_version = self.shape.compressed_version.and(*version),
            Repair::Labels => {
                for entry in &mut self.shape.entries {
                    if let Some(target) = entry.header_target(registry) {
                        entry.id = format!("hipv4-{}{target}", EntryId::USUAL_TRIPLE);
                    }
                }
            }
            Repair::Sibling(relabel, ..) => self.add_copies(relabel, registry),
        }
    }

    fn add_copies(&mut self, relabel: &Relabel, registry: &Registry) {
        let mut targets = self.shape.entries.iter().filter_map(|entry| entry.header_target(registry));
        if targets.any(|target| target.processor == relabel.to) {
            return;
        }
        for index in 0..self.shape.entries.len() {
            let (entry, (origin, earlier)) = (&self.shape.entries[index], &self.origins[index]);
            if let Some(content) = relabelled(&entry.content, relabel, registry).filter(|_| earlier.is_none()) {
                let copy = EntryShape { id: entry.id.replace(&relabel.from, &relabel.to), content };
                self.origins.push((*origin, Some(relabel.clone())));
                self.shape.entries.push(copy);
            }
        }
    }
}

/// `None` unless it is the sibling's code. Before version 3 a note names the processor, and not the header.
fn relabelled(content: &Content, relabel: &Relabel, registry: &Registry) -> Option<Content> {
    let mut object = content.object()?.clone();
    let is_siblings = object.header.target(registry).processor == relabel.from && object.header.legacy_isa.is_none();
    object.header.flags = object.header.flags & !0xff | u32::from(relabel.mach);
    is_siblings.then_some(Content::Object(object))
}
