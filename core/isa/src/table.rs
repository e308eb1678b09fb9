//! One processor's encodings and opcodes. Each part is read from the data files when it is first needed.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use crate::encoding::{Encoding, sections, well_formed};
use crate::field::{Field, Words, number};
use crate::names::Names;
use crate::print::Registers;
use crate::print::constant::{FIRST_INTEGER, LITERAL, WIDE_LITERAL};
use crate::print::operand::{FIRST_VECTOR, is_constant};
use crate::processor::{PROCESSORS, Processor, Wave};
use crate::row::Row;
use crate::slot::Slot;

static OPCODES: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| sections(include_str!("../data/opcodes.txt")).collect());
static NAMES: [OnceLock<Names>; PROCESSORS.len()] = [const { OnceLock::new() }; PROCESSORS.len()];
static TABLES: [[OnceLock<Table>; 2]; PROCESSORS.len()] =
    [const { [OnceLock::new(), OnceLock::new()] }; PROCESSORS.len()];

/// Nine bits tell all the encodings apart, but for their variants.
const PREFIX_SHIFT: u32 = 23;
/// Of an operand, less the bit that makes a vector register an accumulator.
const CODES: usize = 512;

pub(crate) struct Table {
    pub(crate) processor: Processor,
    pub(crate) wave: Wave,
    pub(crate) registers: Registers<'static>,
    pub(crate) reaches_scratch_by_buffer: bool,
    pub(crate) names: &'static Names,
    encodings: Vec<EncodingRows>,
    /// For each prefix, the indexes of the encodings that may match.
    by_prefix: Vec<Vec<usize>>,
    /// For each code of a source, the words that it adds. `None` if it means nothing.
    literal_words: Vec<Option<u8>>,
}

struct EncodingRows {
    encoding: Encoding,
    slots: OnceLock<Vec<Slot>>,
    by_opcode: OnceLock<Vec<Option<LazyRow>>>,
}

struct LazyRow {
    text: &'static str,
    row: OnceLock<Row<'static>>,
}

/// What the first words of some code are.
pub(crate) struct Found {
    pub(crate) row: &'static Row<'static>,
    pub(crate) literal_word: u32,
    pub(crate) words: u32,
}

impl Table {
    pub(crate) fn of(processor: Processor, wave: Wave) -> &'static Self {
        TABLES[processor.0][wave as usize].get_or_init(|| Self::new(processor, wave))
    }

    fn new(processor: Processor, wave: Wave) -> Self {
        let (names, encodings) = (NAMES[processor.0].get_or_init(|| Names::of(processor)), Encoding::all_of(processor));
        let may_match = |prefix: u128, encoding: &Encoding| {
            let differing = (prefix << PREFIX_SHIFT ^ encoding.pattern.value) & encoding.pattern.mask;
            differing >> PREFIX_SHIFT & 0x1ff == 0
        };
        let candidates = |prefix| (0..encodings.len()).filter(|&index| may_match(prefix, &encodings[index])).collect();
        let by_prefix = (0..512).map(candidates).collect();

        let registers = Registers::of(names);
        let words_of = |code: u32| match code {
            LITERAL => Some(1),
            WIDE_LITERAL if registers.allow_wide_literals() => Some(2),
            ..FIRST_INTEGER | FIRST_VECTOR.. => Some(0),
            _ => (is_constant(code) || registers.single.get(code).is_some()).then_some(0),
        };
        let lazy = |encoding| EncodingRows { encoding, slots: OnceLock::new(), by_opcode: OnceLock::new() };
        let (encodings, literal_words) =
            (encodings.into_iter().map(lazy).collect(), (0..).take(CODES).map(words_of).collect());
        let reaches_scratch_by_buffer = processor.is_in("gfx801..gfx90a,gfx10-1-generic..gfx1036");
        Self { processor, wave, registers, reaches_scratch_by_buffer, names, encodings, by_prefix, literal_words }
    }

    #[inline]
    pub(crate) fn find(&'static self, words: &Words) -> Option<Found> {
        let candidates =
            self.by_prefix[(words[0] >> PREFIX_SHIFT) as usize].iter().map(|&index| &self.encodings[index]);
        candidates.filter(|rows| rows.encoding.pattern.matches(words)).find_map(|rows| {
            let encoding = &rows.encoding;
            let row = self.row(rows, encoding.opcode.of(words)).filter(|row| row.fixed.matches(words))?;
            let mut literal = row.literal_words;
            for source in &row.sources {
                literal = literal.max(self.literal_words[source.of(words) as usize]?.into());
            }
            let is_sound = |operand: &&Field| self.literal_words[operand.of(words) as usize % CODES] == Some(0);
            row.operands.iter().all(is_sound).then_some(())?;
            let literal_word = encoding.words + encoding.extra_words.of(words);
            Some(Found { row, literal_word, words: literal_word + literal })
        })
    }

    pub(crate) fn mnemonics(&self) -> impl Iterator<Item = &'static str> {
        let rows = self.encodings.iter().flat_map(|rows| self.own_rows(&rows.encoding)).flatten();
        rows.filter_map(|row| row.text.split(' ').next())
    }

    #[inline]
    fn row(&'static self, rows: &'static EncodingRows, opcode: u32) -> Option<&'static Row<'static>> {
        let by_opcode = rows.by_opcode.get_or_init(|| self.own_rows(&rows.encoding));
        let lazy = by_opcode.get(opcode as usize)?.as_ref()?;
        Some(lazy.row.get_or_init(|| {
            let slots = rows.slots.get_or_init(|| rows.encoding.layout(self.processor).slots);
            well_formed(Row::parse(lazy.text, slots, self.names, self.wave), lazy.text)
        }))
    }

    /// A row is its opcode, its processors with `/32` or `/64` if it is for one wave size, and its text.
    #[cold]
    fn own_rows(&self, encoding: &Encoding) -> Vec<Option<LazyRow>> {
        let (mut by_opcode, mut spans) = (Vec::new(), HashMap::new());
        let other_wave = if self.wave == Wave::Lanes32 { "/64" } else { "/32" };
        let is_own = |spans: &str| {
            !spans.ends_with(other_wave) && self.processor.is_in(spans.split('/').next().unwrap_or(spans))
        };
        for line in OPCODES.get(encoding.name).into_iter().flat_map(|rows| rows.lines()).filter(|line| !line.is_empty())
        {
            let mut words = line.splitn(3, ' ');
            let mut next = || well_formed(words.next(), line);
            let (opcode, processors, text) = (next(), next(), next());
            if *spans.entry(processors).or_insert_with(|| is_own(processors)) {
                let index = well_formed(number(opcode), line) as usize;
                by_opcode.resize_with(by_opcode.len().max(index + 1), || None);
                by_opcode[index] = Some(LazyRow { text, row: OnceLock::new() });
            }
        }
        by_opcode
    }
}
