//! Two builds compared, and the list of their kernels that the page shows.

use std::ops::Range;
use std::rc::Rc;

use gfxfit_core::Outcome;
use gfxfit_core::analysis::{Build, Diff, Function, Gate, KernelChange, Regression, diff};
use gfxfit_messages::{ChangePage, ChangeRow, CompareRequest, Compared, Window};

use crate::Result;
use crate::csv::Table;

const NAME_CHARACTERS: usize = 600;

pub(crate) struct Comparison {
    builds: [&'static Build<'static>; 2],
    diff: Rc<Diff<'static>>,
    /// The latest filter, and the kernels that it leaves.
    listed: Option<(String, Rc<[usize]>)>,
}

impl Comparison {
    pub(crate) fn new(
        old: &'static Build<'static>,
        new: &'static Build<'static>,
        request: CompareRequest,
    ) -> Result<Self> {
        let CompareRequest { question, fail_on, allow_list } = request;
        let mut gate = if fail_on.trim().is_empty() { Gate::default() } else { Gate::failing_on(&fail_on)? };
        gate.allow_list = allow_list;
        Ok(Self { builds: [old, new], diff: Rc::new(diff(old, new, &question, &gate)?), listed: None })
    }

    pub(crate) fn summary(&self) -> Compared {
        let diff = &*self.diff;
        let is_allowed = |gpus: &[_]| {
            !diff.failed_on.contains(&Regression::Coverage) || gpus.iter().all(|gpu| diff.gpus_allowed.contains(gpu))
        };
        let losses = diff.losses.iter().map(|loss| match is_allowed(&loss.gpus) {
            true => (Outcome::Depends, format!("{loss} That is allowed.")),
            false => (Outcome::Fails, loss.to_string()),
        });
        let unused = diff.unused_lines.iter().map(|unused| (Outcome::Unknown, unused.message.clone()));
        Compared {
            message: diff.message.clone(),
            passed: diff.passed,
            remarks: losses.chain(unused).collect(),
            tally: diff.kernel_summary(),
            changes: diff.kernels.len(),
            targets: diff.targets.clone(),
            markdown: diff.to_markdown(),
        }
    }

    pub(crate) fn page(&mut self, filter: String, range: Range<usize>) -> ChangePage {
        let listed = self.listed(filter.clone());
        let rows = listed.iter().skip(range.start).take(range.len()).map(|&index| row(&self.diff.kernels[index]));
        let window = Window { total: listed.len(), first: range.start, rows: rows.collect() };
        ChangePage { window, csv_size: self.table(filter).estimated_size() }
    }

    pub(crate) fn functions(&mut self, filter: String, row: usize) -> Result<[Option<Function>; 2]> {
        let index = *self.listed(filter).get(row).ok_or("the filter leaves no such kernel")?;
        Ok(self.diff.kernels[index].functions(self.builds)?)
    }

    pub(crate) fn table(&mut self, filter: String) -> Table {
        Table::Changes(self.diff.clone(), self.listed(filter))
    }

    fn listed(&mut self, filter: String) -> Rc<[usize]> {
        self.listed.take_if(|(known, _)| *known != filter);
        let matching = || (filter.clone(), self.diff.kernels_matching(&filter).into());
        self.listed.get_or_insert_with(matching).1.clone()
    }
}

fn row(change: &KernelChange<'_>) -> ChangeRow {
    ChangeRow {
        outcome: change.outcome(),
        label: change.label().to_owned(),
        name: words::clipped(&change.demangled, NAME_CHARACTERS),
        place: format!("{} {}", change.targets(), words::file_name(&change.member)),
        figures: change.summary(),
    }
}
