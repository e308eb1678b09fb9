//! Reading the kernels of code objects, in one go or as tasks for workers that share no memory.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::table::KernelRow;
use crate::analysis::instructions::{Counted, count_all};
use crate::extract::{Extract, Extraction, Location, Sources};
use crate::limits::KERNEL_NAME_BYTES;
use crate::mach::{Described, Figures, MachineCode, Parameter, WholeObject, for_each_described};
use crate::message_pack::Values;
use crate::problem::Fault;
use crate::registry::{Processor, Registry};

/// A task takes on bundles or members until their code objects add up to this.
const TASK_BYTES: u64 = 32 << 20;

/// Some code objects whose kernels are to be read. See [`Build::kernel_tasks`](crate::analysis::Build::kernel_tasks).
#[derive(Default, Serialize, Deserialize)]
pub struct KernelTask {
    objects: Vec<WantedObject>,
    bytes: u64,
    depth: Depth,
}

/// How much is read of each kernel.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Depth {
    #[default]
    Figures,
    /// Its code is decoded too.
    Instructions,
}

#[derive(Serialize, Deserialize)]
struct WantedObject {
    /// Among those of the table.
    index: usize,
    location: Location,
    processor: String,
}

/// The kernels that one [`KernelTask`] has read. A name or a list of arguments is stored once.
#[derive(Default, Serialize, Deserialize)]
pub struct ReadKernels {
    /// The objects that were delivered, each by its index.
    pub(super) parsed: Vec<(usize, Result<(), Fault>)>,
    pub(super) rows: Vec<KernelRow>,
    pub(super) names: IndexSet<Box<str>>,
    pub(super) arguments: IndexSet<Vec<Parameter>>,
    pub(super) counts: IndexSet<Option<Counted>>,
}

impl KernelTask {
    pub(crate) fn for_all(objects: &[Extract], depth: Depth) -> Self {
        let mut task = Self { depth, ..Self::default() };
        objects.iter().enumerate().for_each(|(index, object)| task.add(index, object));
        task
    }

    /// The objects of one bundle or member stay together, since it can only be unpacked from its start.
    pub(crate) fn dividing(objects: &[Extract], depth: Depth) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<usize>>::new();
        objects
            .iter()
            .enumerate()
            .for_each(|(index, it)| groups.entry(it.location.outermost()).or_default().push(index));
        let mut tasks = vec![Self::for_all(&[], depth)];
        for group in groups.into_values() {
            let mut task = tasks.pop_if(|last| last.bytes < TASK_BYTES).unwrap_or_else(|| Self::for_all(&[], depth));
            group.into_iter().for_each(|index| task.add(index, &objects[index]));
            tasks.push(task);
        }
        tasks
    }

    fn add(&mut self, index: usize, object: &Extract) {
        let processor = object.target.processor().to_owned();
        self.objects.push(WantedObject { index, location: object.location.clone(), processor });
        self.bytes += object.size;
    }

    /// The size of its code objects, unpacked.
    pub fn size(&self) -> u64 {
        self.bytes
    }

    /// The paths of the files that it reads, as the reader was given them. One may come more than once.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().map(|object| object.location.outermost().0)
    }

    /// Goes back to the files. An object that cannot be had becomes a problem of each answer that needs it.
    pub fn read(&self, sources: &(impl Sources + ?Sized)) -> ReadKernels {
        let read = Mutex::new(ReadKernels::default());
        let receive = |wanted: usize, bytes: &[u8]| {
            let WantedObject { index, processor, .. } = &self.objects[wanted];
            let kernels = ObjectKernels::parse(bytes, Registry::built_in().named(processor), self.depth);
            read.lock().unwrap_or_else(PoisonError::into_inner).add(*index, kernels);
            Ok(())
        };
        let _ = Extraction::at(self.objects.iter().map(|object| object.location.clone()), receive).run(sources);
        read.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ReadKernels {
    fn add(&mut self, object: usize, ObjectKernels { kernels, argument_lists, parsed }: ObjectKernels) {
        let lists: Vec<usize> = argument_lists.into_iter().map(|list| self.arguments.insert_full(list).0).collect();
        for (name, list, figures, counted) in kernels {
            let (name, counts) = (self.names.insert_full(name).0, self.counts.insert_full(counted).0);
            self.rows.push(KernelRow { object, name, arguments: lists[list], counts, figures });
        }
        self.parsed.push((object, parsed));
    }
}

/// The kernels of one object, parsed before the others are locked.
struct ObjectKernels {
    /// Each with its name, and an index into `argument_lists`.
    kernels: Vec<(Box<str>, usize, Figures, Option<Counted>)>,
    argument_lists: Vec<Vec<Parameter>>,
    parsed: Result<(), Fault>,
}

impl ObjectKernels {
    fn parse(bytes: &[u8], processor: Option<&Processor>, depth: Depth) -> Self {
        let (mut kernels, mut argument_lists) = (Vec::new(), Vec::new());
        let object = match WholeObject::read(bytes, processor) {
            Ok(object) => object,
            Err(fault) => return Self { kernels, argument_lists, parsed: Err(fault) },
        };
        // A processor with no tables still has its figures.
        let code = (depth == Depth::Instructions).then(|| MachineCode::of(&object).ok()).flatten();
        let counts = code.as_ref().map(count_all).unwrap_or_default();
        // Many kernels have the same arguments, which are decoded once.
        let mut decoded = HashMap::<Box<[u8]>, usize>::new();
        let parsed = for_each_described(&object, |Described { name, symbol, arguments, figures }| {
            let list = decoded.get(arguments).copied().unwrap_or_else(|| {
                let all = Values(arguments).items(Parameter::read).unwrap_or_default();
                argument_lists.push(all.into_iter().filter(|parameter| !parameter.is_hidden()).collect());
                *decoded.entry(arguments.into()).or_insert(argument_lists.len() - 1)
            });
            let name = String::from_utf8_lossy(&name[..name.len().min(KERNEL_NAME_BYTES)]);
            let counted = code.as_ref().and_then(|code| Some(counts[code.named(symbol)?]));
            kernels.push((name.into(), list, figures, counted));
        });
        Self { kernels, argument_lists, parsed }
    }
}
