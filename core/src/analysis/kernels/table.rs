//! Every kernel of an input, kept compactly: a name or an argument list is stored once, however many targets have it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use indexmap::IndexSet;

use super::demangle::demangled;
use crate::compat::{Question, QuestionError};
use crate::extract::{Extract, Extraction};
use crate::inventory::Inventory;
use crate::limits::KERNEL_NAME_BYTES;
use crate::mach::{Described, Figures, Parameter, for_each_described};
use crate::message_pack::Values;
use crate::problem::{Fault, Problem};
use crate::registry::{Processor, Registry};

/// The kernels, in the order of their code objects.
#[derive(Default)]
pub struct KernelTable {
    pub(crate) objects: Vec<Object>,
    pub(crate) rows: Vec<Row>,
    pub(crate) names: IndexSet<Box<str>>,
    pub(crate) arguments: IndexSet<Vec<Parameter>>,
    /// By the index of the name, and worked out when first wanted.
    demangled: Vec<OnceLock<Option<Box<str>>>>,
    searchable: OnceLock<Vec<Box<str>>>,
    /// What could not be read, of the input or of its kernels.
    pub problems: Vec<Problem>,
}

pub(crate) struct Object {
    pub(crate) place: Extract,
    pub(crate) target: String,
    pub(crate) processor: Option<&'static Processor>,
}

pub(crate) struct Row {
    pub(crate) object: usize,
    pub(crate) name: usize,
    pub(crate) arguments: usize,
    pub(crate) figures: Figures,
}

/// A [`KernelTable`] in the making, from a second read of the input.
pub struct KernelReader {
    objects: Vec<Extract>,
    /// With each object, whether it has come.
    state: Mutex<(KernelTable, Vec<bool>)>,
}

impl KernelReader {
    /// Of the code objects that [`super::Selection::new`] would show for `question`.
    pub fn new(inventory: &Inventory, question: &Question) -> Result<Self, QuestionError> {
        let (objects, _) = super::objects_for(inventory, question)?;
        let table = KernelTable {
            problems: inventory.filtered(&question.include, &question.exclude)?.problems().to_vec(),
            ..KernelTable::default()
        };
        Ok(Self { state: Mutex::new((table, vec![false; objects.len()])), objects })
    }

    /// To be given to [`Reader::extract`](crate::Reader::extract) on each input.
    pub fn extraction(&self) -> Extraction<'_> {
        Extraction::at(self.objects.iter().map(|object| object.location.clone()), |index, bytes| {
            self.add(index, bytes);
            Ok(())
        })
    }

    /// An object that never came is a problem.
    pub fn finish(self) -> KernelTable {
        let (mut table, delivered) = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let lost = self.objects.iter().zip(delivered).filter(|(_, delivered)| !delivered).take(1);
        table
            .problems
            .extend(lost.map(|(object, _)| problem(Fault::damaged(0, "it could not be read a second time"), object)));
        table.rows.sort_by_key(|row| row.object);
        table.demangled.resize_with(table.names.len(), OnceLock::new);
        let object = |place: Extract| Object {
            target: place.target.to_string(),
            processor: Registry::built_in().named(place.target.processor()),
            place,
        };
        KernelTable { objects: self.objects.into_iter().map(object).collect(), ..table }
    }

    fn add(&self, object: usize, bytes: &[u8]) {
        // Parsed before the lock is taken, and each distinct list of arguments once.
        let (mut kernels, mut lists, mut known) = (Vec::new(), Vec::new(), HashMap::<Box<[u8]>, usize>::new());
        let processor = Registry::built_in().named(self.objects[object].target.processor());
        let read = for_each_described(bytes, processor, |Described { name, arguments, figures }| {
            let list = known.get(arguments).copied().unwrap_or_else(|| {
                let all = Values(arguments).items(Parameter::read).unwrap_or_default();
                lists.push(all.into_iter().filter(|parameter| !parameter.is_hidden()).collect::<Vec<_>>());
                *known.entry(arguments.into()).or_insert(lists.len() - 1)
            });
            kernels.push((
                Box::from(String::from_utf8_lossy(&name[..name.len().min(KERNEL_NAME_BYTES)])),
                list,
                figures,
            ));
        });
        let (table, delivered) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let lists: Vec<usize> = lists.into_iter().map(|list| table.arguments.insert_full(list).0).collect();
        for (name, list, figures) in kernels {
            table.rows.push(Row { object, name: table.names.insert_full(name).0, arguments: lists[list], figures });
        }
        table.problems.extend(read.err().map(|fault| problem(fault, &self.objects[object])));
        delivered[object] = true;
    }
}

fn problem(fault: Fault, object: &Extract) -> Problem {
    fault.within("the code object", object.bundle_offset.unwrap_or(object.offset)).in_file(&object.source)
}

impl KernelTable {
    /// The indexes of one object's rows.
    pub(crate) fn rows_of(&self, object: usize) -> Range<usize> {
        self.rows.partition_point(|row| row.object < object)..self.rows.partition_point(|row| row.object <= object)
    }

    /// A name that is not mangled is itself.
    pub(crate) fn demangled(&self, name: usize) -> &str {
        self.demangled[name]
            .get_or_init(|| demangled(&self.names[name]).map(Into::into))
            .as_deref()
            .unwrap_or(&self.names[name])
    }

    /// Both forms of each name, in lower case. Call it early, so that the first search does not wait for it.
    pub fn searchable(&self) -> &[Box<str>] {
        let both = |name: usize| format!("{}\n{}", self.names[name], self.demangled(name)).to_ascii_lowercase().into();
        self.searchable.get_or_init(|| (0..self.names.len()).map(both).collect())
    }
}
