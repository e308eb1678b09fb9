//! The kernels that a question is about: sorted, filtered, and one at a time.

mod csv;
mod filter;
mod kernel;
mod metric;
mod reading;
mod short_name;
mod table;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use words::{count, number};

pub(super) use self::csv::escaped as csv_escaped;
pub(super) use self::filter::{Word, folded};
pub use self::kernel::{Kernel, OccupancyCurve};
pub use self::metric::{Metric, SortKey};
pub(super) use self::reading::Depth;
pub use self::reading::{KernelTask, ReadKernels};
pub(super) use self::table::KernelTable;
use self::table::{KernelRow, ObjectRow};
use super::{InstructionCounts, KernelPlace};
use crate::compat::Question;
use crate::extract::{Extract, plan_extraction};
use crate::inventory::Inventory;
use crate::problem::Problem;
use crate::question_error::QuestionError;
use crate::question_error::QuestionErrorKind;
use crate::registry::Processor;

/// A list of kernels, from [`Build::kernels`](super::Build::kernels). It serializes as `kernels --json` prints it.
///
/// A build can have hundreds of thousands, so each [`Kernel`] is made when it is asked for. Clones share their data.
#[derive(Clone)]
pub struct Kernels {
    table: Arc<KernelTable>,
    /// Indexes into the table's rows.
    rows: Vec<usize>,
    /// The one that the question names, whose figures give the occupancy.
    gpu: Option<Processor>,
    dynamic_lds: Option<u32>,
    /// How many there were before any filter.
    unfiltered: usize,
    depth: Depth,
    problems: Vec<Problem>,
}

/// What the question's GPU would load or, if nothing loads, what was built for it. With no GPU, everything.
pub(super) fn picked_code(
    inventory: &Inventory,
    question: &Question,
) -> Result<(Vec<Extract>, Option<Processor>), QuestionError> {
    let parsed = question.parse()?;
    let mut gpus: Vec<Processor> =
        parsed.gpus().filter_map(|gpu| parsed.registry.named(gpu.target.processor()).cloned()).collect();
    gpus.dedup_by(|one, other| one.name == other.name);
    if gpus.len() > 1 {
        return Err(QuestionError::new(
            QuestionErrorKind::Option,
            "occupancy is worked out for one kind of GPU at a time, so name just one",
        ));
    }
    let mut objects = plan_extraction(inventory, question)?;
    if let Some(gpu) = gpus.first().filter(|_| objects.is_empty()) {
        objects = plan_extraction(inventory, &Question { gpus: Vec::new(), ..question.clone() })?;
        objects.retain(|object| [Some(&gpu.name), gpu.generic.as_ref()].contains(&Some(&object.target.processor)));
    }
    Ok((objects, gpus.pop()))
}

impl Kernels {
    pub(super) fn new(
        (table, depth): (&Arc<KernelTable>, Depth),
        objects: &[Extract],
        gpu: Option<Processor>,
        unread: &[Problem],
    ) -> Self {
        let objects = table.indexes_of(objects);
        let rows: Vec<usize> = objects.iter().flat_map(|&object| table.rows_of(object)).collect();
        let problems = unread.iter().cloned().chain(table.problems_in(&objects)).collect();
        Self { table: Arc::clone(table), unfiltered: rows.len(), rows, gpu, dynamic_lds: None, depth, problems }
    }

    /// Takes each to be launched with this many bytes of dynamic LDS, whatever Triton's JSON says.
    pub fn set_dynamic_lds(&mut self, bytes: u32) {
        self.dynamic_lds = Some(bytes);
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Each of them. Until the list is sorted, they come in the order of their files.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Kernel<'_>> {
        self.each_row().map(|row| self.kernel(row))
    }

    /// The one at `index`.
    pub fn get(&self, index: usize) -> Option<Kernel<'_>> {
        Some(self.kernel(self.row(index)?))
    }

    /// What could not be read. If there is any such thing, kernels may be missing.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How many there are, and how many spill or take scratch, in a sentence.
    pub fn message(&self) -> String {
        let with = |has: fn(&KernelRow) -> bool| number(self.each_row().filter(|row| has(row)).count() as u64);
        let spilling = with(|row| row.figures.vgpr_spills > Some(0));
        let with_scratch = with(|row| row.figures.scratch > Some(0));
        let gpu = self.gpu.as_ref().map(|gpu| format!(" for {}", gpu.name)).unwrap_or_default();
        match self.len() {
            0 if self.unfiltered > 0 => format!("The filter leaves none of {}{gpu}.", count(self.unfiltered, "kernel")),
            0 => format!("There are no kernels{gpu}."),
            all => {
                let (all, remarks) = (count(all, "kernel"), self.remarks());
                format!("{all}{gpu}: {spilling} with spills, and {with_scratch} with scratch.{remarks}")
            }
        }
    }

    fn remarks(&self) -> String {
        let stubs = match self.each_row().filter(|row| row.figures.stub).count() {
            0 => String::new(),
            1 => " 1 is a stub, which only traps.".to_owned(),
            stubs => format!(" {} are stubs, which only trap.", number(stubs as u64)),
        };
        match self.each_row().filter(|row| self.has_instructions() && self.table.is_undecoded(row)).count() {
            0 => stubs,
            undecoded => format!("{stubs} {} could not be decoded, in whole or in part.", number(undecoded as u64)),
        }
    }

    /// Whether they are from [`Build::kernels_with_instructions`](super::Build::kernels_with_instructions).
    pub fn has_instructions(&self) -> bool {
        self.depth == Depth::Instructions
    }

    /// Where the code of the kernel at `index` is.
    pub fn place(&self, index: usize) -> Option<KernelPlace<'_>> {
        Some(self.table.place_of(self.row(index)?))
    }

    /// Sorts them. By a metric, the worst come first: the most registers, say, but the fewest waves.
    pub fn sort_by(&mut self, key: SortKey) {
        let table = &*self.table;
        match key {
            SortKey::Target => self.rows.sort_by_key(|&row| &table.object_of(&table.rows[row]).place.target),
            SortKey::File => {
                self.rows.sort_by_cached_key(|&row| table.object_of(&table.rows[row]).place.source.file_name())
            }
            SortKey::Name => {
                let ranks = table.ranks_by_name();
                self.rows.sort_by_key(|&row| ranks[table.rows[row].name]);
            }
            SortKey::Instructions(class) => {
                let count = |counts: InstructionCounts| class.map_or(counts.total(), |class| counts.of(class));
                self.rows.sort_by_cached_key(|&row| Reverse(table.counts_of(&table.rows[row]).map(|it| count(it.own))));
            }
            SortKey::Metric(metric) => {
                let sign = if metric.sorts_ascending() { 1 } else { -1 };
                let (gpu, lds) = (self.gpu.as_ref(), self.dynamic_lds);
                let value = |row: usize| metric.of(&table.mangled_kernel(&launched(&table.rows[row], lds), gpu));
                self.rows.sort_by_cached_key(|&row| value(row).map_or(i64::MAX, |value| sign * i64::from(value)));
            }
        }
    }

    /// Turns their order round.
    pub fn reverse(&mut self) {
        self.rows.reverse();
    }

    /// Keeps those with each word of `text` in their name, target or file name, in any case. Spaces within brackets
    /// part no words, so a template's name can be pasted. The word `stub` also finds the stubs.
    ///
    /// The first call for a build demangles every name, and later ones are quick.
    pub fn retain_matching(&mut self, text: &str) {
        let table = &*self.table;
        for word in Word::all_in(text) {
            let is_in_object =
                |object: &ObjectRow| word.is_in(&folded(&[&object.target, object.place.source.file_name()]));
            let by_object: Vec<bool> = table.objects.iter().map(is_in_object).collect();
            let mut by_name = vec![None; table.names.len()];
            self.rows.retain(|&row| {
                let KernelRow { name, object, figures, .. } = table.rows[row];
                (figures.stub && word.is("stub"))
                    || by_object[object]
                    || *by_name[name].get_or_insert_with(|| word.is_in(table.searchable(name)))
            });
        }
    }

    /// Demangles some of the build's names ahead of the first filter, for a program that has to stay responsive.
    ///
    /// Returns how many names there are. `names` may reach past that.
    pub fn prepare_filter(&self, names: std::ops::Range<usize>) -> usize {
        let all = self.table.names.len();
        names.take_while(|&name| name < all).for_each(|name| _ = self.table.searchable(name));
        all
    }

    /// A number for the kernel at `index` that is the same in every list of its build, however sorted or filtered.
    pub fn id(&self, index: usize) -> Option<usize> {
        self.rows.get(index).copied()
    }

    /// The index of the kernel with this [`id`](Self::id), if it is in the list.
    pub fn index_of(&self, id: usize) -> Option<usize> {
        self.rows.iter().position(|&row| row == id)
    }

    /// The name of the kernel at `index`, for a narrow column. A long one keeps what tells it from its neighbours.
    pub fn short_name(&self, index: usize) -> Option<String> {
        /// One name may repeat for this many targets.
        const REACH: usize = 64;
        let name = self.row(index)?.name;
        let other_name = |other: usize| Some(self.row(other)?.name).filter(|&other| other != name);
        let neighbours =
            [(0..index).rev().take(REACH).find_map(other_name), (index..).take(REACH).find_map(other_name)];
        let neighbours = neighbours.into_iter().flatten().map(|other| self.table.demangled(other));
        Some(short_name::shortened(self.table.demangled(name), neighbours))
    }

    /// The kernel at `index` as it was built for each target, whether or not the question's GPU loads that.
    pub fn on_each_target(&self, index: usize) -> Vec<Kernel<'_>> {
        let Some(row) = self.row(index) else { return Vec::new() };
        let (table, place) = (&*self.table, &self.table.object_of(row).place);
        // Another bundle may have another kernel of this name. A loose code object has its other targets in other files.
        let is_near = |other| {
            let other = &table.object_of(other).place;
            other.bundle_offset == place.bundle_offset
                && (other.source == place.source || place.bundle_offset.is_none())
        };
        let tuning = |row| table.object_of(row).triton.as_ref().map(|kernel| (kernel.num_warps, kernel.num_stages));
        let is_alike = |other| is_near(other) && tuning(other) == tuning(row);
        let namesakes = table.rows.iter().filter(|other| other.name == row.name && is_alike(other));
        let mut targets = HashSet::new();
        let mut rows: Vec<&KernelRow> = std::iter::once(row).chain(namesakes).collect();
        rows.retain(|row| targets.insert(&table.object_of(row).target));
        rows.sort_by_key(|row| &table.object_of(row).place.target);
        rows.into_iter().map(|row| table.kernel(&launched(row, self.dynamic_lds), None)).collect()
    }

    /// The waves that the kernel at `index` would have with other numbers of VGPRs. `None` if its occupancy is not known.
    pub fn occupancy_curve(&self, index: usize) -> Option<OccupancyCurve> {
        let row = self.row(index)?;
        let processor = self.gpu.as_ref().or(self.table.object_of(row).processor)?;
        Some(OccupancyCurve::of(processor, launched(row, self.dynamic_lds).figures.demand(processor)?))
    }

    fn kernel(&self, row: &KernelRow) -> Kernel<'_> {
        self.table.kernel(&launched(row, self.dynamic_lds), self.gpu.as_ref())
    }

    fn row(&self, index: usize) -> Option<&KernelRow> {
        Some(&self.table.rows[*self.rows.get(index)?])
    }

    fn each_row(&self) -> impl ExactSizeIterator<Item = &KernelRow> {
        self.rows.iter().map(|&row| &self.table.rows[row])
    }
}

fn launched(row: &KernelRow, dynamic_lds: Option<u32>) -> KernelRow {
    KernelRow { figures: dynamic_lds.map_or(row.figures, |bytes| row.figures.with_dynamic_lds(bytes)), ..*row }
}

/// What `kernels --json` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct KernelList<'a> {
    /// How many there are, and how many spill or take scratch.
    message: String,
    #[serde(serialize_with = "one_at_a_time")]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<Kernel<'a>>"))]
    kernels: &'a Kernels,
    /// What could not be read.
    problems: &'a [Problem],
}

fn one_at_a_time<S: Serializer>(kernels: &&Kernels, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(kernels.iter())
}

impl Serialize for Kernels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        KernelList { message: self.message(), kernels: self, problems: &self.problems }.serialize(serializer)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Kernels {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        KernelList::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        KernelList::json_schema(generator)
    }
}
