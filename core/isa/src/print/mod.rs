//! An instruction as text, as `llvm-objdump` prints it.

pub mod constant;
mod control;
mod image;
mod lanes;
pub mod number;
pub(crate) mod operand;

use std::sync::LazyLock;

use self::constant::WIDE_LITERAL;
use self::image::{ImageAddress, ImageData};
use self::number::{bracketed, decimal, hex};
use self::operand::Operand;
use crate::field::{Field, Words};
use crate::names::{NameList, Names};
use crate::processor::Wave;
use crate::slot::{Printer, Slot};

static NO_NAMES: LazyLock<NameList> = LazyLock::new(NameList::default);

/// The names of the scalar registers that are not `sN`.
#[derive(Clone, Copy, Debug)]
pub struct Registers<'a> {
    pub single: &'a NameList,
    pub pairs: &'a NameList,
}

impl<'a> Registers<'a> {
    pub fn of(names: &'a Names) -> Self {
        let [single, pairs] = ["register", "pair"].map(|list| names.list(list).unwrap_or(&NO_NAMES));
        Self { single, pairs }
    }

    /// Elsewhere their code is a register's.
    pub(crate) fn allow_wide_literals(self) -> bool {
        self.pairs.get(WIDE_LITERAL) == Some("lit64")
    }
}

/// The instruction that is being printed.
pub struct Context<'a> {
    pub words: &'a Words,
    /// Where a literal would be.
    pub literal_word: usize,
    pub registers: Registers<'a>,
    /// Stands for a branch's distance.
    pub label: Option<&'a str>,
}

impl Context<'_> {
    fn word(&self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    fn literal(&self) -> u32 {
        self.word(self.literal_word)
    }

    fn wide_literal(&self) -> u64 {
        u64::from(self.word(self.literal_word + 1)) << 32 | u64::from(self.literal())
    }

    fn has_wide_literals(&self) -> bool {
        self.registers.allow_wide_literals()
    }
}

/// One word of a row: a slot in the form that the opcode uses, or fixed text.
#[derive(Clone, Debug)]
pub enum Piece<'a> {
    Slot(&'a Slot, Form<'a>),
    /// A comma comes before it, as before any operand.
    FixedOperand(&'a str),
    /// Such as the second mnemonic of a pair. The operands begin anew after it.
    Word(&'a str),
}

#[derive(Clone, Debug)]
pub enum Form<'a> {
    Plain,
    Operand(Operand<'a>),
    /// A literal of this many words.
    Literal(u32),
    /// One that prints as an operand of 32 bits would.
    TypedLiteral,
    Names(&'a NameList),
    /// For each place in the list, the digit of its bit, or `_` if it has none.
    List(&'a str, Option<&'a Field>),
    Number {
        is_always_shown: bool,
    },
    ImageData(ImageData),
    ImageAddress(ImageAddress),
}

impl<'a> Piece<'a> {
    /// `NAME[:FORM]`, `'OPERAND` or `"WORD`.
    pub fn parse(text: &'a str, slots: &'a [Slot], names: &'a Names, wave: Wave) -> Option<Self> {
        if let Some(operand) = text.strip_prefix('\'') {
            return Some(Self::FixedOperand(operand));
        } else if let Some(word) = text.strip_prefix('"') {
            return Some(Self::Word(word));
        }
        let (name, form) = text.split_once(':').unwrap_or((text, ""));
        let slot = slots.iter().find(|slot| slot.name == name)?;
        let form = match slot.printer {
            Printer::Operand | Printer::Source => Form::Operand(Operand::new(slot, form, wave)?),
            Printer::Literal if form == "b32" => Form::TypedLiteral,
            Printer::Literal => Form::Literal(form.parse().unwrap_or(1)),
            Printer::List => Form::List(form, slot.side("usual")),
            Printer::Number => Form::Number { is_always_shown: slot.side("always").is_some() },
            Printer::ImageData => Form::ImageData(ImageData::new(form)?),
            Printer::ImageAddress => Form::ImageAddress(ImageAddress::new(form)?),
            Printer::Named
            | Printer::NamedOperand
            | Printer::Message
            | Printer::HardwareRegister
            | Printer::Version
            | Printer::Dpp => Form::Names(names.list(name).unwrap_or(&NO_NAMES)),
            _ => Form::Plain,
        };
        Some(Self::Slot(slot, form))
    }

    /// Adds it after its separator, unless it prints as nothing. `follows_operand` carries on from piece to piece.
    #[inline]
    pub fn push(&self, out: &mut String, context: &Context<'_>, follows_operand: &mut bool) {
        let is_operand = match self {
            Self::Slot(slot, _) if !slot.is_present(context.words) => return,
            Self::Slot(slot, _) => !slot.printer.is_modifier(),
            Self::FixedOperand(_) => true,
            Self::Word(_) => false,
        };
        let before = out.len();
        if is_operand && *follows_operand {
            out.push(',');
        }
        out.push(' ');
        let start = out.len();
        match self {
            Self::Slot(slot, form) => push_slot(out, slot, form, context),
            Self::FixedOperand(text) | Self::Word(text) => out.push_str(text),
        }
        match out.len() == start {
            true => out.truncate(before),
            false => *follows_operand = is_operand,
        }
    }
}

#[inline]
fn push_slot(out: &mut String, slot: &Slot, form: &Form<'_>, context: &Context<'_>) {
    let (words, value) = (context.words, slot.value.of(context.words));
    match *form {
        Form::Operand(ref operand) => operand.push(out, value, context),
        Form::Literal(1) => hex(out, context.literal().into()),
        Form::Literal(_) => constant::Constant::F64.push_wide_literal(out, context.wide_literal()),
        Form::TypedLiteral => constant::Constant::push_forced_literal(out, context.literal()),
        Form::Number { is_always_shown: false } if value == 0 => {}
        Form::Number { .. } => {
            out.extend([slot.text, ":"]);
            slot.style.push(out, value, slot.value.signed(words));
        }
        Form::List(places, usual) => push_list(out, slot.text, value, places, usual.map_or(0, |it| it.constant)),
        Form::ImageData(data) => data.push(out, slot, words),
        Form::ImageAddress(ref address) => address.push(out, slot, words),
        Form::Names(names) => match slot.printer {
            Printer::Message => control::push_message(out, slot, names, words),
            Printer::HardwareRegister => control::push_hardware_register(out, value, names),
            Printer::Version => control::push_version(out, value, names),
            Printer::Dpp => lanes::push_dpp(out, value, names),
            Printer::NamedOperand => control::push_name_or_number(out, value, names),
            _ => out.push_str(names.get(value).unwrap_or_default()),
        },
        Form::Plain => push_plain(out, slot, value, context),
    }
}

fn push_plain(out: &mut String, slot: &Slot, value: u32, context: &Context<'_>) {
    match (slot.printer, context.label) {
        (Printer::Flag, _) if value == 0 => {}
        (Printer::Flag, _) => out.push_str(slot.text),
        (Printer::Branch, Some(label)) => out.push_str(label),
        (Printer::Counters, _) => control::push_counters(out, slot, context.words),
        (Printer::Delay, _) => control::push_delay(out, value),
        (Printer::IndexMode, _) => control::push_index_mode(out, value),
        (Printer::Dpp8, _) => lanes::push_dpp8(out, value),
        (Printer::Swizzle, _) => lanes::push_swizzle(out, value, slot.side("rotates").is_some()),
        (Printer::Attribute, _) => {
            out.push_str("attr");
            decimal(out, value >> 2);
            out.push_str([".x", ".y", ".z", ".w"][value as usize & 3]);
        }
        _ => slot.style.push(out, value, slot.value.signed(context.words)),
    }
}

fn push_list(out: &mut String, name: &str, value: u32, places: &str, usual: u32) {
    let bits = places.bytes().map(|place| if place == b'_' { usual } else { value >> (place - b'0') & 1 });
    if bits.clone().any(|bit| bit != usual) {
        out.extend([name, ":"]);
        bracketed(out, bits);
    }
}
