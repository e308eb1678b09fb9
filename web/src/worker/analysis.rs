//! The answers about kernels and about another build, with what is kept from one request to the next.

use std::io::{self, BufWriter};
use std::ops::Range;

use gfxfit_core::analysis::{Build, Gate, Kernels, diff};
use gfxfit_core::{QuestionError, Reader};
use web_sys::File;

use super::packing::{BlobParts, NO_ROOM};
use crate::messages::{CompareRequest, Compared, KernelFacts, KernelPage, KernelQuery, Packed, PickedFile};

const CHANGES_SHOWN: usize = 2000;
const CSV_PART_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Analysis {
    latest: Option<KernelList>,
    other: Option<(Vec<PickedFile>, Build<'static>)>,
}

/// Sorting is dearer than filtering, so both results are kept.
struct KernelList {
    query: KernelQuery,
    sorted: Kernels,
    filtered: Kernels,
    /// It takes a pass over every row, which scrolling should not.
    message: String,
}

impl Analysis {
    fn list(&mut self, build: &Build<'_>, query: &KernelQuery) -> Result<&KernelList, QuestionError> {
        let has_same_order =
            |list: &KernelList| KernelQuery { filter: query.filter.clone(), ..list.query.clone() } == *query;
        let sorted = match self.latest.take() {
            Some(list) if list.query == *query => return Ok(self.latest.insert(list)),
            Some(list) if has_same_order(&list) => list.sorted,
            _ => sorted_kernels(build, query)?,
        };
        let mut filtered = sorted.clone();
        filtered.retain_matching(&query.filter);
        Ok(self.latest.insert(KernelList { query: query.clone(), message: filtered.message(), sorted, filtered }))
    }

    pub(super) fn page(
        &mut self,
        build: &Build<'_>,
        query: &KernelQuery,
        range: Range<usize>,
    ) -> Result<KernelPage<'_>, QuestionError> {
        let KernelList { filtered, message, .. } = self.list(build, query)?;
        Ok(KernelPage {
            message: message.clone(),
            total: filtered.len(),
            first: range.start,
            kernels: range.map_while(|row| filtered.get(row)).collect(),
            problems: filtered.problems().len(),
        })
    }

    pub(super) fn kernel(
        &mut self,
        build: &Build<'_>,
        query: &KernelQuery,
        row: usize,
    ) -> Result<Option<KernelFacts<'_>>, QuestionError> {
        let kernels = &self.list(build, query)?.filtered;
        let (on_each_target, curve) = (kernels.on_each_target(row), kernels.occupancy_curve(row));
        Ok(kernels.get(row).map(|kernel| KernelFacts { kernel, on_each_target, curve }))
    }

    pub(super) fn csv(&mut self, build: &Build<'_>, query: &KernelQuery) -> Packed {
        let kernels = &self.list(build, query).map_err(|error| error.to_string())?.filtered;
        let (parts, path) = (BlobParts::default(), "kernels.csv".to_owned());
        kernels.write_csv(BufWriter::with_capacity(CSV_PART_BYTES, &parts)).map_err(|_| NO_ROOM)?;
        Ok(PickedFile { file: File::new_with_blob_sequence(&parts.0, &path).map_err(|_| NO_ROOM)?, path })
    }

    pub(super) fn compare<'a>(
        &'a mut self,
        build: &'a Build<'_>,
        request: CompareRequest,
    ) -> Result<Compared<'a>, QuestionError> {
        let CompareRequest { files, is_newer, question, fail_on, allow_list } = request;
        let mut gate = if fail_on.trim().is_empty() { Gate::default() } else { Gate::failing_on(&fail_on)? };
        gate.allow_list = allow_list;

        self.other.take_if(|(known, _)| !known.iter().map(identity).eq(files.iter().map(identity)));
        let (_, other) = self.other.get_or_insert_with(|| (files.clone(), super::read(files, &Reader::new())));
        let (old, new) = if is_newer { (build, &*other) } else { (&*other, build) };
        let mut diff = diff(old, new, &question, &gate)?;
        let (tally, markdown) = (diff.kernel_summary(), diff.to_markdown());
        diff.kernels.truncate(CHANGES_SHOWN);
        diff.unused_lines.truncate(CHANGES_SHOWN);
        Ok(Compared { diff, tally, markdown })
    }
}

fn sorted_kernels(build: &Build<'_>, query: &KernelQuery) -> Result<Kernels, QuestionError> {
    let mut kernels = build.kernels(&query.question)?;
    query.dynamic_lds.inspect(|&bytes| kernels.set_dynamic_lds(bytes));
    if let Some(key) = query.sorting.by {
        kernels.sort_by(key);
    }
    if query.sorting.reversed {
        kernels.reverse();
    }
    Ok(kernels)
}

/// A file's handle is a new object each time that it is sent.
fn identity(picked: &PickedFile) -> (&str, f64, f64) {
    (&picked.path, picked.file.size(), picked.file.last_modified())
}

impl io::Write for &BlobParts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(&[bytes]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
