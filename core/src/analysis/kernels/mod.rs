//! Which kernels to show, and in what order.

mod csv;
pub(super) mod demangle;
mod kernel;
mod table;

use std::collections::HashSet;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use words::{count, number};

pub use self::csv::write_csv;
pub use self::kernel::{Column, Kernel};
pub use self::table::{KernelReader, KernelTable};
use crate::compat::{Question, QuestionError, named_gpus};
use crate::extract::{Extract, plan_extraction};
use crate::inventory::Inventory;
use crate::registry::occupancy::Demand;
use crate::registry::{Processor, Waves};

const SIBLINGS_SHOWN: usize = 100;

/// An order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sorting {
    /// `name`, `target` or a [`Column`]. `None` keeps the order of the file.
    pub by: Option<String>,
    /// The usual order is the one that brings trouble to the top: the largest first, but the fewest waves and threads.
    pub reversed: bool,
}

/// Some of a table's kernels, in order.
#[derive(Clone, Default)]
pub struct Selection {
    rows: Vec<usize>,
    device: Option<Processor>,
}

/// One kernel in full.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detail<'a> {
    /// Itself.
    pub kernel: Kernel<'a>,
    /// The same kernel for each target of its binary, by each one's own figures.
    pub siblings: Vec<Kernel<'a>>,
    /// Its waves if only its vector registers were otherwise: the most registers for each number of waves, ascending.
    pub curve: Vec<(u32, u32)>,
    /// The most waves that a SIMD can hold.
    pub max_waves: u32,
}

/// What the question's GPU would load or, if nothing loads, what was built for it. With no GPU, everything.
pub(super) fn objects_for(
    inventory: &Inventory,
    question: &Question,
) -> Result<(Vec<Extract>, Option<Processor>), QuestionError> {
    let mut gpus = named_gpus(question)?;
    gpus.dedup_by(|one, other| one.name == other.name);
    if gpus.len() > 1 {
        return Err(QuestionError(
            "occupancy is worked out for one kind of GPU at a time, so name just one".to_owned(),
        ));
    }
    let mut objects = plan_extraction(inventory, question)?;
    if let Some(gpu) = gpus.first().filter(|_| objects.is_empty()) {
        objects = plan_extraction(inventory, &Question { gpus: Vec::new(), ..question.clone() })?;
        objects.retain(|object| [Some(&gpu.name), gpu.generic.as_ref()].contains(&Some(&object.target.processor)));
    }
    Ok((objects, gpus.pop()))
}

impl Selection {
    /// `table` was read from `inventory`.
    pub fn new(
        table: &KernelTable,
        inventory: &Inventory,
        question: &Question,
        sorting: &Sorting,
    ) -> Result<Self, QuestionError> {
        let (objects, device) = objects_for(inventory, question)?;
        let wanted: HashSet<_> =
            objects.iter().map(|object| (&object.source, object.bundle_offset, object.offset)).collect();
        let places = table.objects.iter().map(|object| &object.place);
        let is_wanted: Vec<bool> =
            places.map(|place| wanted.contains(&(&place.source, place.bundle_offset, place.offset))).collect();
        let mut rows: Vec<usize> = (0..table.rows.len()).filter(|&row| is_wanted[table.rows[row].object]).collect();
        match sorting.by.as_deref().map(str::to_ascii_lowercase).as_deref() {
            None => {}
            Some("target") => rows.sort_by_key(|&row| &table.objects[table.rows[row].object].place.target),
            Some("name") => {
                let mut names: Vec<usize> = (0..table.names.len()).collect();
                names.sort_by_cached_key(|&name| table.demangled(name));
                let mut ranks = vec![0; names.len()];
                names.into_iter().enumerate().for_each(|(rank, name)| ranks[name] = rank);
                rows.sort_by_key(|&row| ranks[table.rows[row].name]);
            }
            Some(column) => {
                let column: Column = column.parse()?;
                let sign =
                    if ["waves_per_simd", "largest_workgroup", "vgprs_over"].contains(&column.name) { 1 } else { -1 };
                let value = |row: usize| column.of(&table.unnamed(&table.rows[row], device.as_ref()));
                rows.sort_by_cached_key(|&row| value(row).map_or(i64::MAX, |value| sign * i64::from(value)));
            }
        }
        if sorting.reversed {
            rows.reverse();
        }
        Ok(Self { rows, device })
    }

    /// Those with each word of `text` in their name, target or file, in any case.
    pub fn filtered(&self, table: &KernelTable, text: &str) -> Self {
        let mut rows = self.rows.clone();
        for word in text.to_ascii_lowercase().split_whitespace() {
            let finder = Finder::new(word);
            let has = |text: &str| finder.find(text.as_bytes()).is_some();
            let names: Vec<bool> = table.searchable().iter().map(|name| has(name)).collect();
            let file = |source: &str| words::file_name(source).to_ascii_lowercase();
            let objects: Vec<bool> =
                table.objects.iter().map(|object| has(&object.target) || has(&file(&object.place.source))).collect();
            rows.retain(|&row| names[table.rows[row].name] || objects[table.rows[row].object]);
        }
        Self { rows, device: self.device.clone() }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// From the one at `first` on.
    pub fn kernels<'a>(&'a self, table: &'a KernelTable, first: usize) -> impl Iterator<Item = Kernel<'a>> + Clone {
        self.rows.iter().skip(first).map(|&row| table.kernel(&table.rows[row], self.device.as_ref()))
    }

    /// How many there are, and how many are in trouble.
    pub fn message(&self, table: &KernelTable) -> String {
        let figures = || self.rows.iter().map(|&row| &table.rows[row].figures);
        let (spilling, scratching) =
            (figures().filter(|it| it.vgpr_spills > Some(0)), figures().filter(|it| it.scratch > Some(0)));
        let [spilling, scratching] = [spilling.count(), scratching.count()].map(|some| number(some as u64));
        let gpu = self.device.as_ref().map(|gpu| format!(" for {}", gpu.name)).unwrap_or_default();
        match self.rows.len() {
            0 => format!("There are no kernels{gpu}."),
            all => format!("{}{gpu}: {spilling} with spills, and {scratching} with scratch.", count(all, "kernel")),
        }
    }

    /// Of the one at `place`.
    pub fn detail<'a>(&self, table: &'a KernelTable, place: usize) -> Option<Detail<'a>> {
        let row = &table.rows[*self.rows.get(place)?];
        let (object, mut targets) = (&table.objects[row.object], HashSet::new());
        // Loose code objects keep their siblings in other files.
        let is_near =
            |other: &table::Object| object.place.bundle_offset.is_none() || other.place.source == object.place.source;
        let namesakes = std::iter::once(row)
            .chain(table.rows.iter().filter(|other| other.name == row.name && is_near(&table.objects[other.object])));
        let mut siblings: Vec<_> = namesakes
            .filter(|other| targets.insert(&table.objects[other.object].target))
            .take(SIBLINGS_SHOWN)
            .collect();
        siblings.sort_by_key(|other| &table.objects[other.object].place.target);
        let processor = self.device.as_ref().or(object.processor);
        Some(Detail {
            kernel: table.kernel(row, self.device.as_ref()),
            siblings: siblings.into_iter().map(|other| table.unnamed(other, None)).collect(),
            curve: processor
                .and_then(|processor| Some(curve(processor, row.figures.demand(processor)?)))
                .unwrap_or_default(),
            max_waves: processor.map_or(0, |processor| processor.max_waves),
        })
    }
}

fn curve(processor: &Processor, demand: Demand) -> Vec<(u32, u32)> {
    let waves =
        |vgprs| processor.occupancy(Demand { waves: Waves { vgprs, ..demand.waves }, reserved: [0; 2], ..demand }).0;
    let most = processor.addressable_vgprs();
    (1..=most)
        .filter(|&vgprs| vgprs == most || waves(vgprs) != waves(vgprs + 1))
        .map(|vgprs| (vgprs, waves(vgprs)))
        .collect()
}
