//! Decoding.

use std::fmt;

use crate::class::{Classes, Flow};
use crate::field::{MOST_WORDS, Words};
use crate::print::Context;
use crate::print::number::hex_digits;
use crate::processor::{PROCESSORS, Processor, Wave};
use crate::row::Row;
use crate::slot::Printer;
use crate::table::Table;

const WORD_BYTES: usize = 4;

/// The instruction set of one processor, at one wave size.
#[derive(Clone, Copy)]
pub struct Isa(pub(crate) &'static Table);

impl Isa {
    /// `processor` is such as `gfx90a` or `gfx11-generic`. One that has a single wave size ignores `wave`.
    ///
    /// `None` if there are no tables for it.
    pub fn new(processor: &str, wave: Wave) -> Option<Self> {
        let processor = Processor::named(processor)?;
        let waves = processor.waves();
        Some(Self(Table::of(processor, if waves.contains(&wave) { wave } else { waves[0] })))
    }

    /// The processors that have tables of their own. gfx940 and gfx941 use those of gfx942.
    pub fn processors() -> &'static [&'static str] {
        &PROCESSORS
    }

    /// The size that it decodes for.
    pub fn wave(self) -> Wave {
        self.0.wave
    }

    /// That of each of its opcodes. One may come more than once.
    pub fn mnemonics(self) -> impl Iterator<Item = &'static str> {
        self.0.mnemonics()
    }

    /// The others have instructions for scratch, and compilers use those.
    pub(crate) fn reaches_scratch_by_buffer(self) -> bool {
        self.0.reaches_scratch_by_buffer
    }

    /// Every byte of `code`, which lies at `address`, is in exactly one of these.
    pub fn decode(self, code: &[u8], address: u64) -> Instructions<'_> {
        Instructions { isa: self, code, address }
    }
}

impl fmt::Debug for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Isa({}, {:?})", self.0.processor.name(), self.0.wave)
    }
}

/// See [`Isa::decode`].
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    isa: Isa,
    code: &'a [u8],
    address: u64,
}

impl Iterator for Instructions<'_> {
    type Item = Instruction;

    #[inline]
    fn next(&mut self) -> Option<Instruction> {
        if self.code.is_empty() {
            return None;
        }
        let words = first_words(self.code);
        let found = self.isa.0.find(&words).filter(|found| found.words as usize * WORD_BYTES <= self.code.len());
        let size = found.as_ref().map_or(WORD_BYTES.min(self.code.len()), |found| found.words as usize * WORD_BYTES);
        let (row, literal_word) = found.map_or((None, 0), |found| (Some(found.row), found.literal_word));
        let instruction = Instruction { isa: self.isa, row, address: self.address, size, words, literal_word };
        (self.code, self.address) = (&self.code[size..], self.address.wrapping_add(size as u64));
        Some(instruction)
    }
}

#[inline]
fn first_words(code: &[u8]) -> Words {
    let bytes: [u8; MOST_WORDS * WORD_BYTES] =
        code.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| code.get(at).copied().unwrap_or(0)));
    let (words, _) = bytes.as_chunks();
    std::array::from_fn(|index| u32::from_le_bytes(words[index]))
}

/// One instruction, or a word that is none. It displays as `llvm-objdump` prints it.
#[derive(Clone, Copy)]
pub struct Instruction {
    isa: Isa,
    pub(crate) row: Option<&'static Row<'static>>,
    address: u64,
    size: usize,
    words: Words,
    literal_word: u32,
}

impl Instruction {
    /// Where it lies.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its encoding, with any literal.
    pub fn words(&self) -> &[u32] {
        &self.words[..self.size.div_ceil(WORD_BYTES)]
    }

    /// `None` if this processor has no such instruction.
    pub fn mnemonic(&self) -> Option<&'static str> {
        Some(self.row?.mnemonic)
    }

    /// `None` likewise.
    #[inline]
    pub fn classes(&self) -> Option<Classes> {
        Some(self.row?.classes)
    }

    /// Where the wave goes next.
    #[inline]
    pub fn flow(&self) -> Flow {
        self.row.map_or(Flow::Next, |row| row.flow)
    }

    /// Of a branch, or of a call that has it within itself.
    pub fn target(&self) -> Option<u64> {
        let row = self.row.filter(|row| row.flow != Flow::Next)?;
        let words = row.slots().find(|slot| slot.printer == Printer::Branch)?.value.signed(&self.words);
        Some(self.end().wrapping_add_signed(i64::from(words) * WORD_BYTES as i64))
    }

    /// The same bytes, as another processor reads them.
    pub fn on(&self, other: Isa) -> Self {
        let bytes = self.words.map(u32::to_le_bytes);
        other.decode(&bytes.as_flattened()[..self.size], self.address).next().unwrap_or(*self)
    }

    /// Appends its text. A branch's target prints as `label`, if there is one.
    pub fn print(&self, out: &mut String, label: Option<&str>) {
        let Some(row) = self.row else { return self.print_as_data(out) };
        let literal_word = self.literal_word as usize;
        let context = Context { words: &self.words, literal_word, registers: self.isa.0.registers, label };
        let mut follows_operand = false;
        out.push_str(row.mnemonic);
        row.pieces.iter().for_each(|piece| piece.push(out, &context, &mut follows_operand));
    }

    fn print_as_data(&self, out: &mut String) {
        if self.size == WORD_BYTES {
            out.push_str(".long 0x");
            return hex_digits(out, self.words[0].into(), 8);
        }
        for (index, byte) in self.words[0].to_le_bytes().into_iter().take(self.size).enumerate() {
            out.push_str(if index == 0 { ".byte 0x" } else { ", 0x" });
            hex_digits(out, byte.into(), 2);
        }
    }

    pub(crate) fn end(&self) -> u64 {
        self.address.wrapping_add(self.size as u64)
    }

    /// The value of a slot of data/encodings.txt, if its opcode uses that.
    pub(crate) fn slot(&self, name: &str) -> Option<u32> {
        Some(self.row?.slots().find(|slot| slot.name == name)?.value.of(&self.words))
    }

    pub(crate) fn literal_words(&self) -> &[u32] {
        &self.words()[self.literal_word as usize..]
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.print(&mut text, None);
        f.pad(&text)
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}: {self}", self.address)
    }
}
