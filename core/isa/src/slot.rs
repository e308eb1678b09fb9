//! A slot is one thing that an encoding can print: an operand or a modifier.

use crate::field::{Field, Words};
use crate::print::number::Style;

/// How a slot prints. The sides that each reads are in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printer {
    /// A register or an inline constant (`neg`, `abs`, `sext`, `high`, `more`, `off`, `format`).
    Operand,
    /// The same, or a literal that follows the instruction.
    Source,
    /// A literal that is always there.
    Literal,
    /// An operand that is a number.
    Integer,
    Branch,
    /// An operand from names.txt.
    NamedOperand,
    /// `attr3.x`.
    Attribute,
    /// `vmcnt(0) lgkmcnt(1)`, with a side for each counter.
    Counters,
    Delay,
    /// (`id`, `operation`, `stream`)
    Message,
    HardwareRegister,
    IndexMode,
    Version,
    /// (`dmask`, `d16`, `more`)
    ImageData,
    /// (`dim`, `a16`, `scattered`, `grouped`, `last`)
    ImageAddress,

    /// Its name, if its bit is set.
    Flag,
    /// `NAME:VALUE`, unless that is 0 (`always`).
    Number,
    /// A modifier from names.txt.
    Named,
    /// `NAME:[0,1]`, unless every bit is as `usual`.
    List,
    Dpp,
    Dpp8,
    /// (`rotates`)
    Swizzle,
}

impl Printer {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "operand" => Self::Operand,
            "source" => Self::Source,
            "literal" => Self::Literal,
            "integer" => Self::Integer,
            "branch" => Self::Branch,
            "named-operand" => Self::NamedOperand,
            "attribute" => Self::Attribute,
            "counters" => Self::Counters,
            "delay" => Self::Delay,
            "message" => Self::Message,
            "hardware-register" => Self::HardwareRegister,
            "index-mode" => Self::IndexMode,
            "version" => Self::Version,
            "image-data" => Self::ImageData,
            "image-address" => Self::ImageAddress,
            "flag" => Self::Flag,
            "number" => Self::Number,
            "named" => Self::Named,
            "list" => Self::List,
            "dpp" => Self::Dpp,
            "dpp8" => Self::Dpp8,
            "swizzle" => Self::Swizzle,
            _ => return None,
        })
    }

    /// Commas stand between operands, and spaces before modifiers.
    pub fn is_modifier(self) -> bool {
        matches!(self, Self::Flag | Self::Number | Self::Named | Self::List | Self::Dpp | Self::Dpp8 | Self::Swizzle)
    }
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub name: &'static str,
    /// What it is called in print.
    pub text: &'static str,
    pub printer: Printer,
    pub value: Field,
    pub style: Style,
    /// Every bit of it must be set for the slot to print.
    pub only_if: Field,
    pub unless: Field,
    pub sides: Vec<(&'static str, Field)>,
}

impl Slot {
    pub(crate) fn parse(line: &'static str) -> Option<Self> {
        let mut words = line.split(' ');
        let (name, printer, value) = (words.next()?, Printer::named(words.next()?)?, Field::parse(words.next()?)?);
        let (style, only_if, unless, sides) = Default::default();
        let mut slot = Self { name, text: name, printer, value, style, only_if, unless, sides };
        for word in words {
            match word.split_once('=')? {
                ("text", text) => slot.text = text,
                ("style", style) => slot.style = Style::named(style)?,
                ("if", field) => slot.only_if = Field::parse(field)?,
                ("unless", field) => slot.unless = Field::parse(field)?,
                (side, field) => slot.sides.push((side, Field::parse(field)?)),
            }
        }
        Some(slot)
    }

    pub fn side(&self, name: &str) -> Option<&Field> {
        self.sides.iter().find(|(side, _)| *side == name).map(|(_, field)| field)
    }

    /// 0 if it has no such side.
    pub(crate) fn side_of(&self, name: &str, words: &Words) -> u32 {
        self.side(name).map_or(0, |field| field.of(words))
    }

    #[inline]
    pub(crate) fn is_present(&self, words: &Words) -> bool {
        self.only_if.width + self.unless.width == 0
            || (self.only_if.of(words) == self.only_if.most() && self.unless.of(words) == 0)
    }
}
