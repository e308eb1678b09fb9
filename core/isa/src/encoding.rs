//! Reading data/encodings.txt for one processor.

use crate::field::{Field, Pattern};
use crate::processor::Processor;
use crate::slot::Slot;

const ENCODINGS: &str = include_str!("../data/encodings.txt");

/// One `match` line.
#[derive(Clone, Debug)]
pub struct Encoding {
    pub name: &'static str,
    pub pattern: Pattern,
    pub opcode: Field,
    /// Without a literal.
    pub words: u32,
    pub extra_words: Field,
}

/// The rest of an encoding's section.
#[derive(Debug, Default)]
pub struct Layout {
    pub slots: Vec<Slot>,
    pub tries: Vec<Pattern>,
}

impl Encoding {
    /// In the order in which they are tried.
    pub fn all_of(processor: Processor) -> Vec<Self> {
        let lines = sections(ENCODINGS).flat_map(|(name, body)| body.lines().map(move |line| (name, line)));
        let matches = lines.filter_map(|(name, line)| Some((name, line.strip_prefix("match ")?.split_once(' ')?)));
        let own = matches.filter(|(_, (processors, _))| processor.is_in(processors));
        own.map(|(name, (_, rest))| well_formed(Self::parse(name, rest), rest)).collect()
    }

    fn parse(name: &'static str, line: &str) -> Option<Self> {
        let (pattern, opcode, extra_words) = Default::default();
        let mut encoding = Self { name, pattern, opcode, words: 1, extra_words };
        for word in line.split(' ') {
            match word.split_once('=')? {
                ("words", count) => encoding.words = count.parse().ok()?,
                ("opcode", field) => encoding.opcode = Field::parse(field)?,
                ("extra", field) => encoding.extra_words = Field::parse(field)?,
                _ => encoding.pattern.add(word)?,
            }
        }
        Some(encoding)
    }

    pub fn layout(&self, processor: Processor) -> Layout {
        let mut layout = Layout::default();
        layout.add_section(self.name, processor);
        layout
    }
}

impl Layout {
    fn add_section(&mut self, name: &str, processor: Processor) {
        for line in well_formed(section(ENCODINGS, name), name).lines().filter(|line| !line.starts_with('#')) {
            match line.split_once(' ') {
                None | Some(("match", _)) => {}
                Some(("use", group)) => self.add_section(group, processor),
                Some(("try", bits)) => {
                    let mut pattern = Pattern::default();
                    well_formed(bits.split(' ').try_for_each(|word| pattern.add(word)), line);
                    self.tries.push(pattern);
                }
                Some(_) => {
                    let (line, processors) = line.split_once(" on=").unwrap_or((line, ""));
                    if processors.is_empty() || processor.is_in(processors) {
                        self.add_slot(well_formed(Slot::parse(line), line));
                    }
                }
            }
        }
    }

    fn add_slot(&mut self, slot: Slot) {
        match self.slots.iter_mut().find(|earlier| earlier.name == slot.name) {
            Some(earlier) => *earlier = slot,
            None => self.slots.push(slot),
        }
    }
}

/// Each `[NAME]` of a data file, with the lines below it.
pub(crate) fn sections(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    file.split("\n[").skip(1).filter_map(|section| section.split_once("]\n"))
}

fn section(file: &'static str, name: &str) -> Option<&'static str> {
    sections(file).find(|(other, _)| *other == name).map(|(_, body)| body)
}

/// The data files are ours, and a test reads all of them for every processor.
pub(crate) fn well_formed<T>(parsed: Option<T>, text: &str) -> T {
    parsed.unwrap_or_else(|| panic!("a built-in table is malformed at `{text}`"))
}
