//! Kernels as CSV. No cell can be taken for a formula, or drive a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use words::printable;

use super::{Column, KernelTable, Selection};
use crate::registry::occupancy::Limit;

/// Rows that one thread formats at a time, and how many such pieces are held before they are written.
const PIECE_ROWS: usize = 256;
const PIECES_HELD: usize = 16;

/// The output is never held whole.
pub fn write_csv(selection: &Selection, table: &KernelTable, mut output: impl Write) -> io::Result<()> {
    let headings = ["name", "demangled", "target", "path"].into_iter().chain(Column::all().map(|column| column.name));
    writeln!(output, "{}", headings.chain(["limited_by", "arguments"]).collect::<Vec<_>>().join(","))?;
    let starts: Vec<usize> = (0..selection.count()).step_by(PIECE_ROWS).collect();
    for starts in starts.chunks(PIECES_HELD) {
        #[cfg(feature = "threads")]
        use rayon::iter::ParallelIterator;
        #[cfg(feature = "threads")]
        let starts = rayon::iter::IntoParallelIterator::into_par_iter(starts);
        #[cfg(not(feature = "threads"))]
        let starts = starts.iter();
        let pieces: Vec<_> = starts.map(|&first| piece(selection, table, first)).collect();
        pieces.into_iter().try_for_each(|piece| output.write_all(&piece?))?;
    }
    output.flush()
}

fn piece(selection: &Selection, table: &KernelTable, first: usize) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for kernel in selection.kernels(table, first).take(PIECE_ROWS) {
        for text in [&kernel.name, &kernel.demangled, &kernel.target, &kernel.path] {
            writer.write_field(&*inert(text))?;
        }
        for column in Column::all() {
            writer.write_field(column.of(&kernel).map(|value| value.to_string()).unwrap_or_default())?;
        }
        writer.write_record([kernel.limited_by.map_or("", Limit::name), &inert(&kernel.signature())])?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Where the decimal sign is a comma, a spreadsheet also begins a cell after a semicolon.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = |cell: &str| cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    match printable(text) {
        text if text.split(';').any(is_formula) => text
            .split(';')
            .map(|cell| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() })
            .collect::<Vec<_>>()
            .join(";")
            .into(),
        text => text,
    }
}
