//! The kernels of some code objects, kept compactly: a name or a list of arguments is stored once for all targets.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use indexmap::IndexSet;

use crate::analysis::Build;
use crate::demangle::demangle;
use crate::extract::{Extract, Extraction};
use crate::inventory::TritonKernel;
use crate::limits::KERNEL_NAME_BYTES;
use crate::mach::{Described, Figures, Parameter, for_each_described};
use crate::message_pack::Values;
use crate::problem::{Fault, Problem};
use crate::registry::{Processor, Registry};

#[derive(Default)]
pub(crate) struct KernelTable {
    pub(crate) objects: Vec<ObjectRow>,
    /// In the order of their objects.
    pub(crate) rows: Vec<KernelRow>,
    pub(crate) names: IndexSet<Box<str>>,
    pub(super) arguments: IndexSet<Vec<Parameter>>,
    /// By the index of the name, and worked out when first wanted.
    demangled: Vec<OnceLock<Option<Box<str>>>>,
    searchable_names: OnceLock<Vec<Box<str>>>,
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
#[derive(Clone, Copy)]
pub(crate) struct KernelRow {
    pub(crate) object: usize,
    pub(crate) name: usize,
    pub(super) arguments: usize,
    pub(crate) figures: Figures,
}

impl KernelTable {
    pub(crate) fn read(build: &Build<'_>, objects: Vec<Extract>) -> Self {
        let locations: Vec<_> = objects.iter().map(|object| object.location.clone()).collect();
        let triton_kernels = build.inventory().triton_kernels();
        let unread = |place: Extract| ObjectRow::unread(triton_kernels.get(&place.source).copied().cloned(), place);
        let objects: Vec<ObjectRow> = objects.into_iter().map(unread).collect();
        let processors: Vec<_> = objects.iter().map(|object| object.processor).collect();
        let table = Mutex::new(Self { objects, ..Self::default() });
        let receive = |object: usize, bytes: &[u8]| {
            let kernels = ObjectKernels::parse(bytes, processors[object]);
            table.lock().unwrap_or_else(PoisonError::into_inner).add(object, kernels);
            Ok(())
        };
        // An object that is not delivered becomes a problem of each answer that needs it.
        let _ = build.extract(Extraction::at(locations, receive));

        let mut table = table.into_inner().unwrap_or_else(PoisonError::into_inner);
        table.rows.sort_by_key(|row| row.object);
        table.demangled.resize_with(table.names.len(), OnceLock::new);
        table
    }

    fn add(&mut self, object: usize, ObjectKernels { kernels, argument_lists, parsed }: ObjectKernels) {
        let lists: Vec<usize> = argument_lists.into_iter().map(|list| self.arguments.insert_full(list).0).collect();
        let launch_lds = self.objects[object].triton.as_ref().map(|kernel| kernel.shared);
        for (name, list, figures) in kernels {
            let figures = launch_lds.map_or(figures, |bytes| figures.with_dynamic_lds(bytes));
            self.rows.push(KernelRow { object, name: self.names.insert_full(name).0, arguments: lists[list], figures });
        }
        self.objects[object].parsed = Some(parsed);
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
        let damaged = objects().filter_map(|object| Some(object.problem(object.parsed.clone()?.err()?)));
        let missing = objects().find(|object| object.parsed.is_none());
        let missing = missing.map(|object| object.problem(Fault::damaged(0, "it could not be read a second time")));
        damaged.chain(missing).collect()
    }

    pub(crate) fn object_of(&self, row: &KernelRow) -> &ObjectRow {
        &self.objects[row.object]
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

    /// Both forms of each name, in lower case.
    pub(super) fn searchable_names(&self) -> &[Box<str>] {
        let both = |name: usize| format!("{}\n{}", self.names[name], self.demangled(name)).to_ascii_lowercase().into();
        self.searchable_names.get_or_init(|| (0..self.names.len()).map(both).collect())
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

    fn problem(&self, fault: Fault) -> Problem {
        let Extract { source, bundle_offset, offset, .. } = &self.place;
        fault.within("the code object", bundle_offset.unwrap_or(*offset)).in_file(source)
    }
}

/// The kernels of one object, parsed before the table is locked.
struct ObjectKernels {
    /// Each with its name, and an index into `argument_lists`.
    kernels: Vec<(Box<str>, usize, Figures)>,
    argument_lists: Vec<Vec<Parameter>>,
    parsed: Result<(), Fault>,
}

impl ObjectKernels {
    fn parse(bytes: &[u8], processor: Option<&Processor>) -> Self {
        let (mut kernels, mut argument_lists) = (Vec::new(), Vec::new());
        // Many kernels have the same arguments, which are decoded once.
        let mut decoded = HashMap::<Box<[u8]>, usize>::new();
        let parsed = for_each_described(bytes, processor, |Described { name, arguments, figures }| {
            let list = decoded.get(arguments).copied().unwrap_or_else(|| {
                let all = Values(arguments).items(Parameter::read).unwrap_or_default();
                argument_lists.push(all.into_iter().filter(|parameter| !parameter.is_hidden()).collect());
                *decoded.entry(arguments.into()).or_insert(argument_lists.len() - 1)
            });
            let name = String::from_utf8_lossy(&name[..name.len().min(KERNEL_NAME_BYTES)]);
            kernels.push((name.into(), list, figures));
        });
        Self { kernels, argument_lists, parsed }
    }
}
