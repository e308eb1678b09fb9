//! Instructions. They can run to gigabytes, so they are written as they are made, with no colours.

use std::fmt::Write as _;
use std::io::{self, Write};

use gfxfit_core::analysis::{Build, Class, Disassembly, Function, KernelChange, Line, side_by_side};
use words::{count, printable};

/// The old listing's column is no wider, and its few longer lines push the new one aside.
const WIDEST_COLUMN: usize = 76;
/// Rows that are alike stay this near to a difference.
const CONTEXT: usize = 4;
/// Each costs a read of its code object.
const MOST_CHANGES: usize = 20;

pub(crate) fn write(output: &mut dyn Write, disassembly: &Disassembly) -> io::Result<()> {
    writeln!(output, "{}", disassembly.message)?;
    let mut row = String::new();
    for function in &disassembly.functions {
        writeln!(output, "\n{}", heading(function))?;
        for line in function.lines() {
            if let Some(label) = &line.label {
                writeln!(output, "{}:", printable(label))?;
            }
            row.clear();
            _ = write!(row, "{:8x}  ", line.address);
            push_marked(&mut row, &line);
            row.push('\n');
            output.write_all(row.as_bytes())?;
        }
    }
    Ok(())
}

fn heading(function: &Function) -> String {
    let name = if function.name.is_empty() { "(no name)".to_owned() } else { function.demangled() };
    let place = format!("{}, in {}", function.target, function.path);
    format!("{}\n  {}\n  {}", printable(&name), printable(&place), printable(&function.summary()))
}

fn push_marked(row: &mut String, line: &Line) {
    (0..line.loop_depth).for_each(|_| row.push_str("| "));
    row.push_str(&printable(&line.text));
    row.push_str(if line.is(Class::Scratch) { "  ; scratch" } else { "" });
}

/// `builds` are the old and the new.
pub(crate) fn write_changes(
    output: &mut dyn Write,
    message: &str,
    changes: &[&KernelChange<'_>],
    builds: [&Build<'_>; 2],
) -> io::Result<()> {
    writeln!(output, "{}", printable(message))?;
    for change in changes.iter().take(MOST_CHANGES) {
        let about = format!("{}, for {}. {}", change.label(), change.targets(), change.summary());
        writeln!(output, "\n{}\n  {}", printable(&change.demangled), printable(about.trim_end()))?;
        match change.functions(builds) {
            Ok(functions) => write_abreast(output, &functions.map(|it| it.map(|it| it.lines()).unwrap_or_default()))?,
            Err(problem) => writeln!(output, "  {}", printable(&problem.message))?,
        }
    }
    match changes.len() {
        0 => writeln!(output, "There is no kernel to list."),
        1..=MOST_CHANGES => Ok(()),
        all => writeln!(output, "\nAnd {}. Choose among them with --filter.", count(all - MOST_CHANGES, "more kernel")),
    }
}

fn write_abreast(output: &mut dyn Write, listings: &[Vec<Line>; 2]) -> io::Result<()> {
    let labelled = |line: &Line| {
        let mut row = format!("{:6}", line.label.as_ref().map(|it| format!("{}: ", printable(it))).unwrap_or_default());
        push_marked(&mut row, line);
        row
    };
    let [old, new] = listings.each_ref().map(|lines| lines.iter().map(labelled).collect::<Vec<_>>());
    let width = old.iter().map(String::len).max().unwrap_or(0).min(WIDEST_COLUMN);
    let rows = side_by_side(&listings[0], &listings[1]);
    let is_shown = |index: usize| {
        rows[index.saturating_sub(CONTEXT)..].iter().take(index.min(CONTEXT) + 1 + CONTEXT).any(|row| row.differs)
    };
    for (index, row) in rows.iter().enumerate() {
        let sign = match row.lines {
            _ if !row.differs => ' ',
            [_, None] => '<',
            [None, _] => '>',
            _ => '*',
        };
        if is_shown(index) {
            let [left, right] =
                [(&old, row.lines[0]), (&new, row.lines[1])].map(|(all, at)| at.map_or("", |at| &all[at]));
            writeln!(output, "{}", format!("  {left:width$}  {sign} {right}").trim_end())?;
        } else if index == 0 || is_shown(index - 1) {
            writeln!(output, "        ...")?;
        }
    }
    Ok(())
}
