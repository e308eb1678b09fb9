//! Numbers in rows and columns, as spreadsheets, pandas and `numpy.savetxt` write them. They are read row by row.

use words::{clipped, count};

use super::Mistake;
use super::marks::{DecimalMark, refuse_split_thousands};
use crate::numbers::Type;

/// What programs write where they have no number. None of these is a column's name.
const NO_NUMBER: [&str; 8] = ["na", "n/a", "null", "none", "nil", "missing", "true", "false"];
/// Names of a first column that only numbers the rows. pandas and R leave it empty.
const INDEX_NAMES: [&str; 6] = ["", "unnamed: 0", "index", "idx", "id", "row"];

struct Row {
    line: usize,
    /// Less the empty ones at its end.
    cells: Vec<String>,
    /// With those.
    width: usize,
}

struct NumberTable<'a> {
    text: &'a str,
    /// `None` is any run of blanks.
    delimiter: Option<u8>,
    /// Where the numbers begin.
    first_line: usize,
}

/// `is_csv` says that the file is named as pandas' and spreadsheets' files are.
pub(super) fn read(element: Type, text: &str, is_csv: bool) -> Result<Vec<u8>, Mistake> {
    let mut table = NumberTable { text: without_empty_end(text), delimiter: delimiter(text), first_line: 1 };
    let heading = table.skip_headings();
    let Some(first) = table.rows().next() else { return Ok(Vec::new()) };
    let width = first.cells.len();
    let names = heading.as_ref().map(|heading| &heading.cells[..]).unwrap_or_default();
    let has_names = names.len() == width;
    if names.len() > width && table.delimiter.is_some() {
        return Err(first.mistake(format!("column {} has a name and no number", width + 1)));
    }
    if !has_names || width == 1 {
        table.refuse_commas_within_numbers(element)?;
    }
    if !has_names && (is_csv || heading.is_some()) {
        table.refuse_unnamed_labels(&first)?;
    }
    if is_csv && (has_names || heading.is_none()) {
        table.refuse_empty_rows(heading.as_ref().map_or(0, |heading| heading.line), width)?;
    }
    let skipped = usize::from(has_names && width > 1 && INDEX_NAMES.contains(&names[0].to_lowercase().as_str()));
    let mark = table.decimal_mark(skipped)?;

    let (mut bytes, mut rows) = (Vec::new(), table.rows().peekable());
    while let Some(row) = rows.next() {
        // A long list that was wrapped ends in a short line.
        let ends_list = rows.peek().is_none() && !has_names && row.width < first.width && row.cells.len() < width;
        if row.cells.len() != width && !ends_list {
            let (has, line) = (count(row.cells.len(), "value"), first.line);
            let remedy = "Fill in what is missing, or put [ and ] around a plain list";
            return Err(row.mistake(format!("it has {has}, and line {line} has {width}. {remedy}")));
        }
        for column in skipped..row.cells.len() {
            table.append(element, &row.cells[skipped..=column], mark, &mut bytes).map_err(|why| row.mistake(why))?;
        }
    }
    Ok(bytes)
}

fn is_filled(character: char) -> bool {
    !character.is_whitespace() && !",;|".contains(character)
}

/// Spreadsheets save empty rows after the last one that is in use.
fn without_empty_end(text: &str) -> &str {
    let last_filled = text.rfind(is_filled).unwrap_or(0);
    text[last_filled..].find('\n').map_or(text, |length| &text[..last_filled + length])
}

/// Spreadsheets' errors, such as `#N/A` and `#DIV/0!`, are values.
fn is_comment(line: &str) -> bool {
    let Some(rest) = line.trim_start().strip_prefix('#') else { return false };
    let word = rest.split([',', ';', '\t', ' ']).next().unwrap_or(rest);
    let is_error = word == "N/A" || word.starts_with("##") || word.ends_with(['!', '?']);
    !is_error
}

fn is_name(cell: &str) -> bool {
    let starts_as_word = cell.starts_with(|first: char| first.is_alphabetic() || "_\u{fffd}".contains(first));
    starts_as_word && !is_value(cell)
}

fn is_value(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    cell.replace(',', ".").parse::<f64>().is_ok() || cell.starts_with("nan:") || NO_NUMBER.contains(&cell.as_str())
}

/// Goes by the lines of numbers, since a title may have any punctuation.
fn delimiter(text: &str) -> Option<u8> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_comment(line));
    let starts_with_name =
        |line: &str| is_name(line.split([',', ';', '\t', ' ']).next().unwrap_or(line).trim_matches('"'));
    let headings = lines().position(|line| !starts_with_name(line)).unwrap_or(0);
    let any = |test: fn(&str) -> bool| lines().skip(headings).any(test);
    let candidates = [
        (b';', any(|line| line.trim_end_matches(';').contains(';'))),
        (b'|', any(|line| line.contains('|'))),
        (b'\t', any(|line| line.contains('\t')) && !any(|line| line.contains(",\t"))),
        (b',', any(|line| line.contains(','))),
        (b';', any(|line| line.contains(';'))),
    ];
    candidates.into_iter().find(|&(_, is_there)| is_there).map(|(delimiter, _)| delimiter)
}

/// Whether the cells are 0, 1, 2 and so on.
fn counts_up<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> bool {
    cells.into_iter().enumerate().all(|(index, cell)| cell.as_ref() == index.to_string())
}

impl Row {
    fn new<'a>(line: usize, cells: impl Iterator<Item = &'a str>) -> Self {
        let mut cells: Vec<String> = cells.map(|cell| cell.trim().trim_matches('"').trim().to_owned()).collect();
        let width = cells.len();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Self { line, cells, width }
    }

    fn mistake(&self, why: String) -> Mistake {
        Mistake { line: self.line, why }
    }

    fn is_words(&self) -> bool {
        let first = self.cells.iter().find(|cell| !cell.is_empty());
        first.is_none_or(|cell| is_name(cell)) && !self.cells.iter().any(|cell| is_value(cell))
    }
}

impl NumberTable<'_> {
    /// From the first line of numbers on, less comments and blank lines.
    fn rows(&self) -> impl Iterator<Item = Row> {
        let text = self.text;
        let rows: Box<dyn Iterator<Item = Row>> = match self.delimiter {
            Some(delimiter) => Box::new(delimited(text, delimiter)),
            None => Box::new((1..).zip(text.lines()).map(|(line, text)| Row::new(line, text.split_ascii_whitespace()))),
        };
        let is_blank = |row: &Row| row.cells.is_empty() && row.width <= 1;
        let is_remark = |row: &Row| row.cells.first().is_some_and(|cell| is_comment(cell));
        rows.filter(move |row| row.line >= self.first_line && !is_blank(row) && !is_remark(row))
    }

    /// Passes over titles and the columns' names, and gives the last of those lines.
    fn skip_headings(&mut self) -> Option<Row> {
        let (mut heading, mut rows) = (None, self.rows().peekable());
        while let Some(row) = rows.next_if(Row::is_words) {
            heading = Some(row).filter(|row| !row.cells.is_empty()).or(heading);
        }
        // pandas numbers the columns that have no names, and leaves the cell above its index empty.
        let is_numbered = |row: &Row| row.cells[0].is_empty() && counts_up(&row.cells[1..]);
        let numbered = rows.next_if(is_numbered);
        let has_index = rows.peek().and_then(|row| row.cells.first()).is_some_and(|cell| !cell.is_empty());
        let first_line = match numbered {
            Some(row) if !has_index => row.line,
            numbered => {
                heading = numbered.or(heading);
                rows.peek().map_or(usize::MAX, |row| row.line)
            }
        };
        drop(rows);
        self.first_line = first_line;
        heading
    }

    /// Where all of a row's numbers are missing, pandas writes `""` or `,,`, and a spreadsheet of one column a blank line.
    fn refuse_empty_rows(&self, heading_lines: usize, width: usize) -> Result<(), Mistake> {
        let is_empty =
            |text: &str| !text.replace('"', "").contains(is_filled) && (width == 1 || !text.trim().is_empty());
        match (1..).zip(self.text.lines()).skip(heading_lines).find(|(_, text)| is_empty(text)) {
            Some((line, _)) => {
                Err(Mistake { line, why: "it has no number. Write the one that is missing, or remove the line".into() })
            }
            None => Ok(()),
        }
    }

    /// One column of `1,5` or of `1,234` is also two columns.
    fn refuse_commas_within_numbers(&self, element: Type) -> Result<(), Mistake> {
        let lines = || {
            let lines = (1..).zip(self.text.lines().map(str::trim)).skip(self.first_line - 1);
            lines.filter(|(_, text)| !text.is_empty() && !is_comment(text))
        };
        let is_one_number = |text: &str, mark: DecimalMark| {
            !text.ends_with(',') && mark.plain(text).is_some_and(|number| element.bits(&number).is_ok())
        };
        let is_one_column = |mark| lines().all(|(_, text)| is_one_number(text, mark));
        // `100,200,300` is far likelier to be three numbers than one.
        let is_lone = lines().nth(1).is_none();
        let is_list =
            |text: &str| text.matches(',').count() > 1 && !text.contains('.') && (is_lone || text.find(',') == Some(3));
        let is_ambiguous = (is_one_column(DecimalMark::Point) && !lines().all(|(_, text)| is_list(text)))
            || (element.is_float() && is_one_column(DecimalMark::Comma));
        let Some((line, text)) = lines().find(|(_, text)| is_ambiguous && text.contains(',')) else { return Ok(()) };
        let remedy = "Put a space after a comma that parts two numbers, and write no comma within one";
        Err(Mistake { line, why: format!("“{}” may be one number or several. {remedy}", clipped(text, 40)) })
    }

    /// pandas can write its column numbers without its index, or its index without a header. Both look like data.
    fn refuse_unnamed_labels(&self, first: &Row) -> Result<(), Mistake> {
        let Some(second) = self.rows().nth(1) else { return Ok(()) };
        let width = first.cells.len();
        let has_points = |cells: &[String]| cells.iter().all(|cell| cell.contains('.'));
        let counts_on = second.cells.first() == Some(&width.to_string());
        let is_header = counts_up(&first.cells)
            && !counts_on
            && (width > 1 || self.rows().skip(1).all(|row| has_points(&row.cells)));
        let is_index = width > 1
            && (self.rows().nth(2).is_some() || has_points(&first.cells[1..]))
            && counts_up(self.rows().map(|row| row.cells.into_iter().next().unwrap_or_default()));
        let what = match (is_header, is_index) {
            (true, _) => "this line may be pandas' column numbers. If so, save with header=False and index=False",
            (_, true) => "the first column may be pandas' index. If so, save with index=False",
            _ => return Ok(()),
        };
        Err(first.mistake(format!("{what}. If it is data, put a line of column names above it")))
    }

    /// One number that can be read in only one way settles it for the file.
    fn decimal_mark(&self, skipped: usize) -> Result<DecimalMark, Mistake> {
        let (mut with_point, mut with_comma, mut with_either) = (None, None, None);
        for row in self.rows() {
            for cell in row.cells.iter().skip(skipped).filter(|cell| cell.contains(['.', ','])) {
                let first = match [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.plain(cell).is_some()) {
                    [true, false] => &mut with_point,
                    [false, true] => &mut with_comma,
                    // Semicolons are the mark of countries where 1.234 is over a thousand.
                    [true, true] if cell.contains(',') || self.delimiter == Some(b';') => &mut with_either,
                    _ => continue,
                };
                first.get_or_insert_with(|| (row.line, clipped(cell, 40)));
            }
        }
        match (with_point, with_comma, with_either) {
            (Some((other, point)), Some((line, comma)), _) => Err(Mistake {
                line,
                why: format!("“{comma}” has a decimal comma, but “{point}” in line {other} does not"),
            }),
            (None, Some(_), _) => Ok(DecimalMark::Comma),
            (None, None, Some((line, cell))) => {
                let remedy = "Save it with commas between the numbers, decimal points and no thousands separators";
                Err(Mistake {
                    line,
                    why: format!("“{cell}” may have a decimal mark or a thousands separator. {remedy}"),
                })
            }
            _ => Ok(DecimalMark::Point),
        }
    }

    /// Adds the last of `cells`, which are those of its row so far.
    fn append(&self, element: Type, cells: &[String], mark: DecimalMark, bytes: &mut Vec<u8>) -> Result<(), String> {
        if let ([.., before, cell], None | Some(b',')) = (cells, self.delimiter) {
            refuse_split_thousands(before, cell)?;
        }
        match cells.last().filter(|cell| !cell.is_empty()) {
            Some(cell) => element.append(mark.plain(cell).as_ref().unwrap_or(cell), bytes),
            None => Err("a cell is empty. Write its number, or nan".to_owned()),
        }
    }
}

fn delimited(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    // Reading a string with rows of any length cannot fail.
    reader.into_records().flatten().filter_map(move |record| {
        let position = record.position()?;
        // A record's position is that of any blank lines before it.
        let rest = text.as_bytes().get(usize::try_from(position.byte()).ok()?..)?;
        let blank_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        Some(Row::new(usize::try_from(position.line()).ok()? + blank_lines, record.iter()))
    })
}
