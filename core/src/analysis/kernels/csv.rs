//! Kernels as CSV. No cell can be taken for a formula, or drive a terminal.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

#[cfg(feature = "threads")]
use rayon::prelude::*;
use words::printable;

use super::{Kernels, Metric};
use crate::analysis::InstructionCounts;
use crate::registry::occupancy::Limit;

/// Rows that one thread formats at a time, and how many such pieces are held before they are written.
const PIECE_ROWS: usize = 256;
const PIECES_HELD: usize = 16;

impl Kernels {
    /// Writes them as `kernels --csv` does. The text is never held whole.
    ///
    /// # Errors
    ///
    /// If `output` fails.
    pub fn write_csv(&self, mut output: impl Write) -> io::Result<()> {
        let counts = InstructionCounts::default().named().filter(|_| self.has_instructions());
        let counts: String = counts.map(|(name, _)| format!(",instructions_{name}")).collect();
        writeln!(output, "{}{counts}", Self::csv_heading().trim_end())?;
        self.write_csv_rows(0..self.len(), output)
    }

    /// The first line of the CSV, less the columns of any instructions.
    pub fn csv_heading() -> String {
        let metrics: Vec<&str> = Metric::ALL.iter().map(|metric| metric.name()).collect();
        format!("name,demangled,target,path,{},limited_by,arguments,stub,dynamic_stack\n", metrics.join(","))
    }

    /// The lines of the kernels with these indexes, for a program that exports in steps.
    ///
    /// # Errors
    ///
    /// If `output` fails.
    pub fn write_csv_rows(&self, indexes: Range<usize>, mut output: impl Write) -> io::Result<()> {
        for rows in self.rows.get(indexes).unwrap_or_default().chunks(PIECE_ROWS * PIECES_HELD) {
            #[cfg(feature = "threads")]
            let pieces = rows.par_chunks(PIECE_ROWS);
            #[cfg(not(feature = "threads"))]
            let pieces = rows.chunks(PIECE_ROWS);
            let texts: Vec<_> = pieces.map(|rows| self.csv_of(rows)).collect();
            texts.into_iter().try_for_each(|text| output.write_all(&text?))?;
        }
        output.flush()
    }

    fn csv_of(&self, rows: &[usize]) -> io::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for &row in rows {
            let kernel = self.kernel(&self.table.rows[row]);
            for text in [&kernel.name, &kernel.demangled, &kernel.target, &kernel.path] {
                writer.write_field(&*escaped(text))?;
            }
            for metric in Metric::ALL {
                writer.write_field(metric.of(&kernel).map(|value| value.to_string()).unwrap_or_default())?;
            }
            let [stub, stack] = [kernel.figures.stub, kernel.figures.dynamic_stack].map(|mark| mark.to_string());
            for cell in [kernel.limited_by.map_or("", Limit::name), &escaped(&kernel.signature()), &stub, &stack] {
                writer.write_field(cell)?;
            }
            let counts = kernel.instructions.unwrap_or_default().named().filter(|_| self.has_instructions());
            writer.write_record(
                counts.map(|(_, count)| kernel.instructions.map(|_| count.to_string()).unwrap_or_default()),
            )?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

/// Where the decimal sign is a comma, a spreadsheet also begins a cell after a semicolon.
pub(crate) fn escaped(text: &str) -> Cow<'_, str> {
    let is_formula = |cell: &str| cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let text = printable(text);
    if !text.split(';').any(is_formula) {
        return text;
    }
    let as_text = |cell: &str| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() };
    text.split(';').map(as_text).collect::<Vec<_>>().join(";").into()
}
