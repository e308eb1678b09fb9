//! Inline constants and literals, which print by the type of their operand.

use super::number::{decimal, hex};

pub(crate) const FIRST_INTEGER: u32 = 128;
const LAST_POSITIVE: u32 = 192;
pub(crate) const LAST_INTEGER: u32 = 208;
pub(crate) const FIRST_FLOAT: u32 = 240;
pub(crate) const LAST_FLOAT: u32 = 248;
pub(crate) const WIDE_LITERAL: u32 = 254;
pub(crate) const LITERAL: u32 = 255;

/// In the order of their codes, each with its bits in f16, bf16, f32 and f64. The last is 1/2π.
const FLOATS: [(&str, [u64; 4]); 9] = [
    ("0.5", [0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48]),
    ("-0.5", [0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48]),
    ("1.0", [0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48]),
    ("-1.0", [0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48]),
    ("2.0", [0x4000, 0x4000, 0x4000_0000, 0x4000 << 48]),
    ("-2.0", [0xc000, 0xc000, 0xc000_0000, 0xc000 << 48]),
    ("4.0", [0x4400, 0x4080, 0x4080_0000, 0x4010 << 48]),
    ("-4.0", [0xc400, 0xc080, 0xc080_0000, 0xc010 << 48]),
    ("0.15915494", [0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882]),
];
const F16: usize = 0;
const BF16: usize = 1;
const F32: usize = 2;
const F64: usize = 3;

/// The type of an operand's constants. Integers and floats of 32 bits print alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Constant {
    #[default]
    B32,
    B64,
    F64,
    B16,
    /// The same, as LLVM 23 prints it.
    B16WithFloats,
    F16,
    Bf16,
    PackedF16,
    PackedBf16,
}

impl Constant {
    pub const NAMES: [(&str, Self); 8] = [
        ("b64", Self::B64),
        ("f64", Self::F64),
        ("f16", Self::F16),
        ("b16", Self::B16),
        ("b16f", Self::B16WithFloats),
        ("bf16", Self::Bf16),
        ("2f16", Self::PackedF16),
        ("2bf16", Self::PackedBf16),
    ];

    pub(super) fn push_inline(self, out: &mut String, code: u32) {
        match code {
            ..=LAST_POSITIVE => decimal(out, code - FIRST_INTEGER),
            _ if code <= LAST_INTEGER => {
                out.push('-');
                decimal(out, code - LAST_POSITIVE);
            }
            _ => self.push_float(out, (code - FIRST_FLOAT) as usize),
        }
    }

    fn push_float(self, out: &mut String, index: usize) {
        let (text, bits) = FLOATS[index];
        match self {
            Self::B16 => hex(out, bits[F16]),
            Self::B64 | Self::F64 if index == FLOATS.len() - 1 => out.push_str("0.15915494309189532"),
            _ => out.push_str(text),
        }
    }

    /// One that an assembler would have made an inline constant is marked, so that the text keeps its length.
    pub(super) fn push_literal(self, out: &mut String, literal: u32) {
        let (whole, half) = (u64::from(literal), u64::from(literal & 0xffff));
        let (is_small, is_small_half) =
            (is_inline(literal.cast_signed().into()), is_inline((literal.cast_signed() << 16 >> 16).into()));
        let (could_be_inline, shown) = match self {
            Self::F64 => return self.push_wide(out, whole << 32),
            Self::B64 => (literal <= 64, whole),
            Self::B32 => (is_small || float(F32, whole).is_some(), whole),
            Self::B16 | Self::B16WithFloats => (is_small || float(F32, whole).is_some(), half),
            Self::F16 => (is_small_half || float(F16, half).is_some(), half),
            Self::Bf16 => (is_small_half || float(BF16, half).is_some(), whole),
            Self::PackedF16 => (is_small || float(F16, whole).is_some(), whole),
            Self::PackedBf16 => (is_small || float(BF16, whole).is_some(), whole),
        };
        if could_be_inline { marked(out, "lit(", whole) } else { hex(out, shown) }
    }

    /// One that must be a literal, whatever its value.
    pub(super) fn push_forced_literal(out: &mut String, literal: u32) {
        match float(F32, literal.into()) {
            Some(index) => Self::B32.push_float(out, index),
            None if is_inline(literal.cast_signed().into()) => out.push_str(&literal.cast_signed().to_string()),
            None => hex(out, literal.into()),
        }
    }

    pub(super) fn push_wide_literal(self, out: &mut String, literal: u64) {
        if literal >> 32 == 0 { marked(out, "lit64(", literal) } else { self.push_wide(out, literal) }
    }

    fn push_wide(self, out: &mut String, value: u64) {
        match float(F64, value) {
            Some(index) => self.push_float(out, index),
            None if is_inline(value.cast_signed()) => out.push_str(&value.cast_signed().to_string()),
            // A literal of one word is the upper half of a double.
            None if self == Self::F64 && value.trailing_zeros() >= 32 => hex(out, value >> 32),
            None => hex(out, value),
        }
    }
}

fn is_inline(integer: i64) -> bool {
    (-16..=64).contains(&integer)
}

fn float(format: usize, bits: u64) -> Option<usize> {
    FLOATS.iter().position(|(_, formats)| formats[format] == bits)
}

fn marked(out: &mut String, mark: &str, value: u64) {
    out.push_str(mark);
    hex(out, value);
    out.push(')');
}
