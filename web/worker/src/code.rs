//! The listing that the page shows: one kernel's instructions, or its old and its new side by side.

use std::ops::Range;

use gfxfit_core::analysis::{Class, Function, Line, side_by_side};
use gfxfit_messages::{CodeOutline, CodeRow, Window};

pub(crate) struct Code {
    /// A comparison has no function on the side that lacks the kernel.
    sides: Vec<(Option<Function>, Vec<Line>)>,
    /// Each with an index into the lines of each side, and whether they differ.
    rows: Vec<(Vec<Option<usize>>, bool)>,
}

impl Code {
    pub(crate) fn of_one(function: Function) -> Self {
        let lines = function.lines();
        Self {
            rows: (0..lines.len()).map(|line| (vec![Some(line)], false)).collect(),
            sides: vec![(Some(function), lines)],
        }
    }

    pub(crate) fn of_two(functions: [Option<Function>; 2]) -> Self {
        let mut listings =
            functions.each_ref().map(|function| function.as_ref().map(Function::lines).unwrap_or_default());
        let pairs = side_by_side(&listings[0], &listings[1]);
        for (side, lines) in listings.iter_mut().enumerate() {
            let rows: Vec<usize> = (0..pairs.len()).filter(|&row| pairs[row].lines[side].is_some()).collect();
            lines.iter_mut().for_each(|line| line.target = line.target.map(|target| rows[target]));
        }
        let rows = pairs.iter().map(|pair| (pair.lines.to_vec(), pair.differs)).collect();
        Self { sides: functions.into_iter().zip(listings).collect(), rows }
    }

    pub(crate) fn outline(&self) -> CodeOutline {
        let functions = || self.sides.iter().map(|(function, _)| function.as_ref());
        let about = |function: &Function| {
            format!("{}, in {}. {}", function.target, function.path.file_name(), function.summary())
        };
        let counts: Vec<_> = functions().map(|function| function.map(Function::counts).unwrap_or_default()).collect();
        let of_class =
            |class: Class| (class.name().to_owned(), counts.iter().map(|counts| counts.of(class)).collect::<Vec<_>>());
        let lines = self.sides.iter().flat_map(|(_, lines)| lines);
        let beginnings = |level: &dyn Fn(usize) -> u8| {
            (0..self.rows.len()).filter(|&row| level(row) > row.checked_sub(1).map_or(0, level)).collect()
        };
        CodeOutline {
            name: functions().flatten().next_back().map(Function::demangled).unwrap_or_default(),
            about: functions().map(|function| function.map_or("It is not in this build.".to_owned(), about)).collect(),
            mix: Class::ALL
                .into_iter()
                .map(of_class)
                .filter(|(_, counts)| counts.iter().any(|&count| count > 0))
                .collect(),
            rows: self.rows.len(),
            width: lines.map(|line| line.text.len() + 2 * usize::from(line.loop_depth)).max().unwrap_or(0),
            loops: beginnings(&|row| self.lines_in(row).flatten().map(|line| line.loop_depth).max().unwrap_or(0)),
            differences: beginnings(&|row| self.rows[row].1.into()),
        }
    }

    pub(crate) fn window(&self, range: Range<usize>) -> Window<CodeRow> {
        let row = |row| CodeRow {
            lines: self.lines_in(row).map(Option::<&Line>::cloned).collect(),
            differs: self.rows[row].1,
        };
        Window {
            total: self.rows.len(),
            first: range.start,
            rows: (range.start..range.end.min(self.rows.len())).map(row).collect(),
        }
    }

    pub(crate) fn find(&self, search: &str) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| self.lines_in(row).flatten().any(|line| line.matches(search))).collect()
    }

    fn lines_in(&self, row: usize) -> impl Iterator<Item = Option<&Line>> {
        self.rows[row].0.iter().zip(&self.sides).map(|(index, (_, lines))| index.map(|index| &lines[index]))
    }
}
