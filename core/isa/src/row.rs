//! One opcode, as a row of data/opcodes.txt has it.

use crate::class::{Classes, Flow};
use crate::field::{Bits, Field, Pattern};
use crate::names::Names;
use crate::print::{Form, Piece};
use crate::processor::Wave;
use crate::slot::{Printer, Slot};

#[derive(Debug)]
pub struct Row<'a> {
    /// All of the row from the mnemonic on. Two processors that have the same read the opcode alike.
    pub text: &'a str,
    pub mnemonic: &'a str,
    pub pieces: Vec<Piece<'a>>,
    /// The bits that LLVM takes only one way.
    pub fixed: Pattern,
    /// The fields that may ask for a literal.
    pub sources: Vec<Bits>,
    /// Those that have the same codes, and may not.
    pub operands: Vec<&'a Field>,
    /// Of a literal that is always there.
    pub literal_words: u32,
    pub classes: Classes,
    pub flow: Flow,
}

impl<'a> Row<'a> {
    pub fn parse(text: &'a str, slots: &'a [Slot], names: &'a Names, wave: Wave) -> Option<Self> {
        let mut words = text.split(' ');
        let mnemonic = words.next()?;
        let (pieces, fixed, sources, operands) = Default::default();
        let (classes, flow) = (Classes::of(text), Flow::of(mnemonic));
        let mut row = Self { text, mnemonic, pieces, fixed, sources, operands, literal_words: 0, classes, flow };
        for word in words {
            match word.starts_with(|first: char| first.is_ascii_digit()) {
                true => row.fixed.add(word)?,
                false => row.add(Piece::parse(word, slots, names, wave)?)?,
            }
        }
        Some(row)
    }

    fn add(&mut self, piece: Piece<'a>) -> Option<()> {
        match piece {
            Piece::Slot(slot, _) if slot.printer == Printer::Source => {
                self.sources.push(slot.value.parts.first()?.bits)
            }
            Piece::Slot(slot, Form::Operand(_)) if slot.value.constant == 0 && slot.value.width >= 8 => {
                self.operands.push(&slot.value)
            }
            Piece::Slot(_, Form::Literal(words)) => self.literal_words = words,
            Piece::Slot(_, Form::TypedLiteral) => self.literal_words = 1,
            _ => {}
        }
        self.pieces.push(piece);
        Some(())
    }

    pub fn slots(&self) -> impl Iterator<Item = &'a Slot> {
        self.pieces.iter().filter_map(|piece| if let Piece::Slot(slot, _) = *piece { Some(slot) } else { None })
    }
}
