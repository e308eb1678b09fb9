//! The kernels of some code objects, kept compactly: a name or a list of arguments is stored once for all targets.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{ReadKernels, filter};
use crate::analysis::instructions::{Counted, KernelPlace};
use crate::demangle::demangle;
use crate::extract::Extract;
use crate::inventory::{Inventory, TritonKernel};
use crate::mach::{Figures, FiguresFields, Parameter};
use crate::problem::{Fault, Problem};
use crate::registry::{Processor, Registry};

#[derive(Default)]
pub(crate) struct KernelTable {
    pub(crate) objects: Vec<ObjectRow>,
    /// In the order of their objects.
    pub(crate) rows: Vec<KernelRow>,
    pub(crate) names: IndexSet<Box<str>>,
    pub(super) arguments: IndexSet<Vec<Parameter>>,
    counts: IndexSet<Option<Counted>>,
    /// By the index of the name, and worked out when first wanted.
    demangled: Vec<OnceLock<Option<Box<str>>>>,
    searchable: Vec<OnceLock<Box<str>>>,
}

pub(crate) struct ObjectRow {
    pub(crate) place: Extract,
    pub(crate) target: String,
    pub(super) processor: Option<&'static Processor>,
    pub(super) triton: Option<TritonKernel>,
    /// `None` if the second read did not deliver the object.
    parsed: Option<Result<(), Fault>>,
}

/// Each number is an index into the table.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct KernelRow {
    pub(crate) object: usize,
    pub(crate) name: usize,
    pub(super) arguments: usize,
    pub(super) counts: usize,
    #[serde(with = "FiguresFields")]
    pub(crate) figures: Figures,
}

impl KernelTable {
    /// `parts` are what the tasks for `objects` have read.
    pub(crate) fn new(
        inventory: &Inventory,
        objects: Vec<Extract>,
        parts: impl IntoIterator<Item = ReadKernels>,
    ) -> Self {
        let triton_kernels = inventory.triton_kernels();
        let unread = |place: Extract| ObjectRow::unread(triton_kernels.get(&place.source).copied().cloned(), place);
        let mut table = Self { objects: objects.into_iter().map(unread).collect(), ..Self::default() };
        parts.into_iter().for_each(|part| table.add(part));
        table.rows.sort_by_key(|row| row.object);
        table.demangled.resize_with(table.names.len(), OnceLock::new);
        table.searchable.resize_with(table.names.len(), OnceLock::new);
        table
    }

    fn add(&mut self, ReadKernels { parsed, mut rows, names, arguments, counts }: ReadKernels) {
        let names: Vec<usize> = names.into_iter().map(|name| self.names.insert_full(name).0).collect();
        let lists: Vec<usize> = arguments.into_iter().map(|list| self.arguments.insert_full(list).0).collect();
        let counts: Vec<usize> = counts.into_iter().map(|counted| self.counts.insert_full(counted).0).collect();
        for row in &mut rows {
            let launch_lds = self.objects[row.object].triton.as_ref().map(|kernel| kernel.shared);
            let figures = launch_lds.map_or(row.figures, |bytes| row.figures.with_dynamic_lds(bytes));
            *row = KernelRow {
                name: names[row.name],
                arguments: lists[row.arguments],
                counts: counts[row.counts],
                figures,
                ..*row
            };
        }
        // The first part is often the only one, and need not be held twice.
        if self.rows.is_empty() {
            self.rows = rows
        } else {
            self.rows.append(&mut rows)
        }
        parsed.into_iter().for_each(|(object, parsed)| self.objects[object].parsed = Some(parsed));
    }

    pub(crate) fn has_all(&self, objects: &[Extract]) -> bool {
        let known: HashSet<_> = self.objects.iter().map(|object| identity(&object.place)).collect();
        objects.iter().all(|object| known.contains(&identity(object)))
    }

    pub(crate) fn indexes_of(&self, objects: &[Extract]) -> Vec<usize> {
        let wanted: HashSet<_> = objects.iter().map(identity).collect();
        (0..self.objects.len()).filter(|&index| wanted.contains(&identity(&self.objects[index].place))).collect()
    }

    /// One for each of the objects that is damaged, and one for all that were not delivered.
    pub(crate) fn problems_in(&self, objects: &[usize]) -> Vec<Problem> {
        let objects = || objects.iter().map(|&index| &self.objects[index]);
        let damaged = objects().filter_map(|object| Some(object.place.problem(object.parsed.clone()?.err()?)));
        let missing = objects().find(|object| object.parsed.is_none());
        let missing = missing.map(|object| object.place.problem(Fault::not_delivered()));
        damaged.chain(missing).collect()
    }

    pub(crate) fn object_of(&self, row: &KernelRow) -> &ObjectRow {
        &self.objects[row.object]
    }

    /// `None` if its instructions were not read, or could not be.
    pub(crate) fn counts_of(&self, row: &KernelRow) -> Option<Counted> {
        self.counts[row.counts]
    }

    /// Whether some of its code, or all, is no instruction that gfxfit knows.
    pub(super) fn is_undecoded(&self, row: &KernelRow) -> bool {
        self.counts_of(row).is_none_or(|counted| counted.own.unknown() > 0)
    }

    pub(crate) fn undecoded(&self) -> usize {
        self.rows.iter().filter(|row| self.is_undecoded(row)).count()
    }

    pub(crate) fn place_of(&self, row: &KernelRow) -> KernelPlace<'_> {
        KernelPlace { object: &self.object_of(row).place, name: &self.names[row.name] }
    }

    /// The indexes of one object's rows.
    pub(crate) fn rows_of(&self, object: usize) -> Range<usize> {
        self.rows.partition_point(|row| row.object < object)..self.rows.partition_point(|row| row.object <= object)
    }

    /// A name that is not mangled is itself.
    pub(crate) fn demangled(&self, name: usize) -> &str {
        let demangled = self.demangled[name].get_or_init(|| demangle(&self.names[name]).map(Into::into));
        demangled.as_deref().unwrap_or(&self.names[name])
    }

    /// For each name, its place among the sorted names. Rows sort faster by a number than by a long name.
    pub(super) fn ranks_by_name(&self) -> Vec<usize> {
        let mut sorted: Vec<usize> = (0..self.names.len()).collect();
        sorted.sort_by_cached_key(|&name| self.demangled(name));
        let mut ranks = vec![0; sorted.len()];
        sorted.into_iter().enumerate().for_each(|(rank, name)| ranks[name] = rank);
        ranks
    }

    /// Both forms of a name, as a filter compares them.
    pub(super) fn searchable(&self, name: usize) -> &str {
        self.searchable[name].get_or_init(|| filter::folded(&[&self.names[name], self.demangled(name)]).into())
    }
}

/// An extract's name depends on which files were kept, so two plans are matched by this.
fn identity(object: &Extract) -> (&str, Option<u64>, u64) {
    (object.source.as_str(), object.bundle_offset, object.offset)
}

impl ObjectRow {
    fn unread(triton: Option<TritonKernel>, place: Extract) -> Self {
        let processor = Registry::built_in().named(place.target.processor());
        Self { target: place.target.to_string(), processor, triton, place, parsed: None }
    }
}
