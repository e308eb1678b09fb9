//! Registers and constants, with their signs and halves.

use super::Context;
use super::constant::{Constant, FIRST_FLOAT, FIRST_INTEGER, LAST_FLOAT, LAST_INTEGER, LITERAL, WIDE_LITERAL};
use super::number::decimal;
use crate::field::{Field, Words};
use crate::processor::Wave;
use crate::slot::Slot;

pub(crate) const FIRST_VECTOR: u32 = 256;
const ACCUMULATOR: u32 = 512;
/// Of every 8 registers, how many a matrix takes in FP8, BF8, FP6, BF6 and FP4.
const EIGHTHS_BY_FORMAT: [u32; 5] = [8, 8, 6, 6, 4];

/// An operand's slot, as one opcode uses it.
#[derive(Clone, Debug, Default)]
pub struct Operand<'a> {
    registers: u32,
    constant: Constant,
    /// It is 16 bits of a register.
    is_half: bool,
    /// Says which half. Without it, the top bit of the register's number does.
    high: Option<&'a Field>,
    neg: Option<&'a Field>,
    abs: Option<&'a Field>,
    sext: Option<&'a Field>,
    /// Each set bit adds a register.
    more: Option<&'a Field>,
    off: Option<&'a Field>,
    format: Option<&'a Field>,
}

impl<'a> Operand<'a> {
    /// `form` has any of: a number of registers or `mask`, a type of constant, `half`, and the sides that count.
    pub(super) fn new(slot: &'a Slot, form: &str, wave: Wave) -> Option<Self> {
        let (high, more, off) = (slot.side("high"), slot.side("more"), slot.side("off"));
        let mut operand = Self { registers: 1, high, more, off, ..Self::default() };
        for word in form.split_terminator(',') {
            match word {
                "mask" if wave == Wave::Lanes64 => (operand.registers, operand.constant) = (2, Constant::B64),
                "mask" => {}
                "half" => operand.is_half = true,
                "neg" => operand.neg = Some(slot.side(word)?),
                "abs" => operand.abs = Some(slot.side(word)?),
                "sext" => operand.sext = Some(slot.side(word)?),
                "format" => operand.format = Some(slot.side(word)?),
                _ => match Constant::NAMES.iter().find(|(name, _)| *name == word) {
                    Some(&(_, constant)) => operand.constant = constant,
                    None => operand.registers = word.parse().ok()?,
                },
            }
        }
        Some(operand)
    }

    #[inline]
    pub(super) fn push(&self, out: &mut String, code: u32, context: &Context<'_>) {
        let is_set = |side: Option<&Field>| side.is_some_and(|field| field.of(context.words) != 0);
        let (neg, abs, sext) = (is_set(self.neg), is_set(self.abs), is_set(self.sext));
        if is_set(self.off) {
            return out.push_str("off");
        }
        let (before, after) = match (neg, abs) {
            (false, false) if !sext => return self.push_plain(out, code, context),
            (false, false) => ("sext(", ")"),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
            // `-1` would be another constant.
            (true, false) if is_constant(code % ACCUMULATOR) => ("neg(", ")"),
            (true, false) => ("-", ""),
        };
        out.push_str(before);
        self.push_plain(out, code, context);
        out.push_str(after);
    }

    fn push_plain(&self, out: &mut String, code: u32, context: &Context<'_>) {
        let registers = self.registers(context.words);
        match code % ACCUMULATOR {
            _ if registers == 0 => out.push_str("off"),
            FIRST_VECTOR.. if self.is_half => self.push_half(out, code % FIRST_VECTOR, context.words),
            FIRST_VECTOR.. => push_vector(out, code, registers),
            code @ (FIRST_INTEGER..=LAST_INTEGER | FIRST_FLOAT..=LAST_FLOAT) => self.constant.push_inline(out, code),
            LITERAL => self.constant.push_literal(out, context.literal()),
            WIDE_LITERAL if context.has_wide_literals() => self.constant.push_wide_literal(out, context.wide_literal()),
            code => push_scalar(out, code, registers, context),
        }
    }

    fn registers(&self, words: &Words) -> u32 {
        match (self.more, self.format) {
            (Some(more), _) => self.registers + more.of(words).count_ones(),
            (_, Some(format)) => self.registers * EIGHTHS_BY_FORMAT.get(format.of(words) as usize).unwrap_or(&8) / 8,
            _ => self.registers,
        }
    }

    fn push_half(&self, out: &mut String, number: u32, words: &Words) {
        let (number, high) = self.high.map_or((number % 128, number / 128), |high| (number, high.of(words)));
        push_registers(out, "v", number, 1);
        out.push_str(if high == 0 { ".l" } else { ".h" });
    }
}

pub(crate) fn is_constant(code: u32) -> bool {
    matches!(code, FIRST_INTEGER..=LAST_INTEGER | FIRST_FLOAT..=LAST_FLOAT | LITERAL)
}

pub(super) fn push_vector(out: &mut String, code: u32, count: u32) {
    push_registers(out, if code >= ACCUMULATOR { "a" } else { "v" }, code % FIRST_VECTOR, count);
}

fn push_scalar(out: &mut String, code: u32, count: u32, context: &Context<'_>) {
    // The hardware ignores the low bits of a group's number.
    let aligned = |number: u32| number - number % count.next_power_of_two().min(4);
    let Some(name) = context.registers.single.get(code) else {
        return push_registers(out, "s", aligned(code), count);
    };
    match name.strip_prefix("ttmp").and_then(|number| number.parse().ok()) {
        Some(number) => push_registers(out, "ttmp", aligned(number), count),
        None => out.push_str(context.registers.pairs.get(code).filter(|_| count > 1).unwrap_or(name)),
    }
}

#[inline(always)]
fn push_registers(out: &mut String, file: &str, first: u32, count: u32) {
    out.push_str(file);
    if count == 1 {
        return decimal(out, first);
    }
    out.push('[');
    decimal(out, first);
    out.push(':');
    decimal(out, first + count - 1);
    out.push(']');
}
