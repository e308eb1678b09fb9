//! The kernels and streams of the files, and another build, read when they are first wanted and then kept.

use std::io;
use std::ops::Range;

use gfxfit_core::analysis::{
    self, Build, Gate, KernelReader, KernelTable, Selection, SizeReport, StreamReader, Streams,
};
use gfxfit_core::{Inventory, Question, QuestionError, Reader, Sources};
use js_sys::Array;
use web_sys::File;

use super::packing::{NO_ROOM, blob};
use crate::messages::{Compared, KernelPage, KernelQuery, Packed, PickedFile, common_top};

const CHANGES_SHOWN: usize = 2000;

#[derive(Default)]
pub(super) struct Analysis {
    table: Option<KernelTable>,
    /// Sorting is dearer than filtering, so both results are kept: the whole order, and what is left of it.
    latest: Option<(KernelQuery, Selection, Selection)>,
    /// Of the latest selection. It takes a pass over every row, which scrolling should not.
    message: String,
    other: Option<(Vec<PickedFile>, Inventory, KernelTable)>,
    streams: Option<Streams>,
}

impl Analysis {
    pub(super) fn select(
        &mut self,
        files: &[PickedFile],
        inventory: &Inventory,
        query: &KernelQuery,
    ) -> Result<(&KernelTable, &Selection), String> {
        let table = self.table.get_or_insert_with(|| read_kernels(files, inventory));
        table.searchable();
        let latest = match self.latest.take() {
            Some(latest) if latest.0 == *query => latest,
            earlier => {
                let sorted = match earlier
                    .filter(|(asked, ..)| (&asked.question, &asked.sorting) == (&query.question, &query.sorting))
                {
                    Some((_, sorted, _)) => sorted,
                    None => Selection::new(table, inventory, &query.question, &query.sorting)
                        .map_err(|error| error.to_string())?,
                };
                let filtered = sorted.filtered(table, &query.filter);
                self.message = filtered.message(table);
                (query.clone(), sorted, filtered)
            }
        };
        Ok((table, &self.latest.insert(latest).2))
    }

    pub(super) fn page(
        &mut self,
        files: &[PickedFile],
        inventory: &Inventory,
        query: &KernelQuery,
        range: Range<usize>,
    ) -> Result<KernelPage<'_>, String> {
        self.select(files, inventory, query)?;
        let message = self.message.clone();
        let (table, selection) = self.select(files, inventory, query)?;
        let kernels = selection.kernels(table, range.start).take(range.len()).collect();
        Ok(KernelPage {
            message,
            total: selection.count(),
            first: range.start,
            kernels,
            problems: table.problems.len(),
        })
    }

    pub(super) fn csv(&mut self, files: &[PickedFile], inventory: &Inventory, query: &KernelQuery) -> Packed {
        let ((table, selection), parts) = (self.select(files, inventory, query)?, Array::new());
        analysis::write_csv(selection, table, io::BufWriter::with_capacity(8 << 20, Blobs(&parts)))
            .map_err(|_| NO_ROOM)?;
        let path = "kernels.csv".to_owned();
        Ok(PickedFile { file: File::new_with_blob_sequence(&parts, &path).map_err(|_| NO_ROOM)?, path })
    }

    pub(super) fn size(
        &mut self,
        files: &[PickedFile],
        inventory: &Inventory,
        question: &Question,
    ) -> Result<SizeReport, QuestionError> {
        let streams = self.streams.get_or_insert_with(|| {
            let reader = StreamReader::new(inventory);
            files.deliver(&reader.extraction());
            reader.finish()
        });
        analysis::size(inventory, streams, question)
    }

    pub(super) fn compare<'a>(
        &'a mut self,
        files: &'a [PickedFile],
        inventory: &'a Inventory,
        (others, are_newer): (Vec<PickedFile>, bool),
        question: &Question,
        gate: &Gate,
    ) -> Result<Compared<'a>, String> {
        // A file's handle is a new object each time that it is sent.
        let identity = |files: &[PickedFile]| {
            files
                .iter()
                .map(|picked| (picked.path.clone(), picked.file.size(), picked.file.last_modified()))
                .collect::<Vec<_>>()
        };
        self.other.take_if(|(known, ..)| identity(known) != identity(&others));
        let (others, other_inventory, other_kernels) = self.other.get_or_insert_with(|| {
            let inventory = super::read(&others, &Reader::new());
            let kernels = read_kernels(&others, &inventory);
            (others, inventory, kernels)
        });
        let kernels = self.table.get_or_insert_with(|| read_kernels(files, inventory));
        let mut builds = [
            Build { root: common_top(others).unwrap_or_default(), inventory: other_inventory, kernels: other_kernels },
            Build { root: common_top(files).unwrap_or_default(), inventory, kernels },
        ];
        builds.rotate_left(are_newer.into());
        let mut diff = analysis::diff(builds, question, gate).map_err(|error| error.to_string())?;
        let (tally, markdown) = (diff.tally(), diff.to_markdown());
        diff.kernels.truncate(CHANGES_SHOWN);
        diff.unused_lines.truncate(CHANGES_SHOWN);
        Ok(Compared { diff, tally, markdown })
    }
}

fn read_kernels(files: &[PickedFile], inventory: &Inventory) -> KernelTable {
    let reader = KernelReader::new(inventory, &Question::default()).expect("an empty question can always be put");
    files.deliver(&reader.extraction());
    reader.finish()
}

/// Writes into blobs, which the browser may keep on disk.
struct Blobs<'a>(&'a Array);

impl io::Write for Blobs<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(&blob(&[bytes]).map_err(|_| io::ErrorKind::OutOfMemory)?.into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
