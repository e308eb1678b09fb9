//! Reading kernels, and the list of them that the page shows.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use gfxfit_core::Question;
use gfxfit_core::analysis::{Build, Kernel, KernelTask, Kernels, Metric};
use gfxfit_messages::{COLUMNS, Depth, KernelFacts, KernelPage, KernelQuery, KernelRow, Parcel, Pick, Task, Window};

use crate::blob_source::Files;
use crate::csv::Table;
use crate::{Opened, Result, parcels};

/// Enough for a screenful, unless the objects are tiny, and then all are read in a moment.
const FIRST_OBJECTS: usize = 4;
const FIRST_ROWS: usize = 16;

pub(crate) fn tasks(Opened { files, build, .. }: &Opened, depth: Depth) -> Result<Vec<Task>> {
    let indexes: HashMap<&str, usize> = files.0.iter().map(|picked| picked.path.as_str()).zip(0..).collect();
    let mut tasks = if depth == Depth::Figures { build.kernel_tasks() } else { build.instruction_tasks() };
    tasks.sort_by_key(|task| Reverse(task.size()));
    let for_pool = |task: &KernelTask| {
        let files: BTreeSet<usize> = task.inputs().filter_map(|path| indexes.get(path).copied()).collect();
        Ok(Task { parcel: parcels::wrap(task)?, size: task.size(), files: files.into_iter().collect() })
    };
    tasks.iter().map(for_pool).collect()
}

pub(crate) fn read(files: &Files, task: &Parcel) -> Result<Parcel> {
    files.ensure_unchanged()?;
    parcels::wrap(&parcels::unwrap::<KernelTask>(task)?.read(files))
}

pub(crate) fn adopt(build: &Build<'_>, depth: Depth, parts: &[Parcel]) -> Result<()> {
    let parts = parts.iter().map(parcels::unwrap).collect::<Result<Vec<_>>>()?;
    match depth {
        Depth::Figures => build.adopt_kernels(parts),
        Depth::Instructions => build.adopt_instructions(parts),
    }
    Ok(())
}

pub(crate) fn first(build: &Build<'_>, question: &Question) -> Result<KernelPage> {
    let window = window(&build.first_kernels(question, FIRST_OBJECTS)?, 0..FIRST_ROWS);
    Ok(KernelPage {
        message: String::new(),
        window: Window { total: window.rows.len(), ..window },
        problems: 0,
        csv_size: 0,
    })
}

/// What is kept from one request to the next.
#[derive(Default)]
pub(crate) struct KernelLists {
    all: Option<Kernels>,
    latest: Option<KernelList>,
}

/// Sorting is dearer than filtering, so both results are kept.
pub(crate) struct KernelList {
    query: KernelQuery,
    sorted: Kernels,
    filtered: Rc<Kernels>,
    /// These two take a pass over the rows, which scrolling should not.
    message: String,
    csv_size: u64,
}

impl KernelLists {
    pub(crate) fn all(&mut self, build: &Build<'_>) -> Result<&Kernels> {
        let all = self.all.take().map_or_else(|| build.kernels(&Question::default()), Ok)?;
        Ok(self.all.insert(all))
    }

    pub(crate) fn list(&mut self, build: &Build<'_>, query: KernelQuery) -> Result<&KernelList> {
        let has_same_order =
            |list: &KernelList| KernelQuery { filter: query.filter.clone(), ..list.query.clone() } == query;
        let sorted = match self.latest.take() {
            Some(list) if list.query == query => return Ok(self.latest.insert(list)),
            Some(list) if has_same_order(&list) => list.sorted,
            _ => sorted(build, &query)?,
        };
        let mut filtered = sorted.clone();
        filtered.retain_matching(&query.filter);
        let filtered = Rc::new(filtered);
        let (message, csv_size) = (filtered.message(), Table::Kernels(filtered.clone()).estimated_size());
        Ok(self.latest.insert(KernelList { query, sorted, filtered, message, csv_size }))
    }
}

fn sorted(build: &Build<'_>, query: &KernelQuery) -> Result<Kernels> {
    let mut kernels = build.kernels(&query.question)?;
    query.dynamic_lds.inspect(|&bytes| kernels.set_dynamic_lds(bytes));
    query.sorting.by.inspect(|&key| kernels.sort_by(key));
    if query.sorting.reversed {
        kernels.reverse();
    }
    Ok(kernels)
}

impl KernelList {
    pub(crate) fn page(&self, range: Range<usize>) -> KernelPage {
        let (window, problems) = (window(&self.filtered, range), self.filtered.problems().len());
        KernelPage { message: self.message.clone(), window, problems, csv_size: self.csv_size }
    }

    pub(crate) fn facts(&self, pick: Pick) -> Option<KernelFacts> {
        let kernels = &self.filtered;
        let row = match pick {
            Pick::Row(row) => row,
            Pick::Id(id) => kernels.index_of(id)?,
        };
        let kernel = kernels.get(row)?;
        let about = [
            ("Symbol", if kernel.name == kernel.demangled { String::new() } else { kernel.name.to_string() }),
            ("In", format!("{}, for {}", kernel.path, kernel.target)),
            ("Arguments", kernel.signature()),
            (
                "Registers",
                if kernel.figures.from_descriptor { "from its descriptor, so rounded up" } else { "" }.to_owned(),
            ),
        ];
        let on_target = |sibling: Kernel<'_>| (sibling.target.to_string(), figures(&sibling, Metric::ALL));
        Some(KernelFacts {
            row,
            id: kernels.id(row)?,
            name: kernel.demangled.to_string(),
            target: kernel.target.to_string(),
            advice: kernel.advice(),
            about: about
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(label, text)| (label.into(), text))
                .collect(),
            on_each_target: kernels.on_each_target(row).into_iter().map(on_target).collect(),
            curve: kernels
                .occupancy_curve(row)
                .and_then(|curve| Some((curve, kernel.figures.vgprs?, kernel.waves_per_simd?))),
        })
    }

    pub(crate) fn table(&self) -> Table {
        Table::Kernels(self.filtered.clone())
    }
}

fn window(kernels: &Kernels, range: Range<usize>) -> Window<KernelRow> {
    let row = |index| {
        let kernel = kernels.get(index)?;
        Some(KernelRow {
            short_name: kernels.short_name(index)?,
            marks: kernel.marks(),
            target: kernel.target.to_string(),
            file: kernel.short_path(),
            figures: figures(&kernel, &COLUMNS),
        })
    };
    Window { total: kernels.len(), first: range.start, rows: range.map_while(row).collect() }
}

fn figures(kernel: &Kernel<'_>, metrics: &[Metric]) -> Vec<Option<u32>> {
    metrics.iter().map(|metric| metric.of(kernel)).collect()
}
