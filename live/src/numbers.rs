//! The typed numbers that go into a kernel and come out of it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use words::clipped;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Type {
    /// `u`, `i` or `f`.
    pub(super) class: char,
    pub(super) bytes: usize,
}

/// An element of a buffer. JSON has no NaN or infinity, so those are strings there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(untagged))]
pub enum Number {
    /// Of any width.
    Integer(i128),
    /// An `f32` is kept as the shortest decimal that means it.
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["number", "string"])))]
    Float(f64),
    /// `NaN` or `-NaN`, and then its significand if that is not the usual one: `NaN:0x1`.
    #[cfg_attr(feature = "schema", schemars(skip))]
    Nan {
        /// Its sign bit.
        is_negative: bool,
        /// `None` if only its highest bit is set.
        significand: Option<u64>,
    },
}

impl Type {
    pub(super) fn named(name: &str) -> Option<Self> {
        let (class, bits) = name.split_at_checked(1)?;
        let bytes = [("8", 1), ("16", 2), ("32", 4), ("64", 8)].into_iter().find(|&(known, _)| known == bits)?.1;
        let class = class.chars().next().filter(|&class| "ui".contains(class) || (class == 'f' && bytes >= 4))?;
        Some(Self { class, bytes })
    }

    pub(super) fn is_float(self) -> bool {
        self.class == 'f'
    }

    /// Adds one number as the GPU holds it, or says why it cannot.
    pub(super) fn append(self, text: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
        let bits = self.bits(text).map_err(|why| format!("“{}” {why}", clipped(text, 40)))?;
        bytes.extend(&bits.to_le_bytes()[..self.bytes]);
        Ok(())
    }

    /// The error follows the number in a sentence.
    pub(super) fn bits(self, text: &str) -> Result<i128, String> {
        // Documents have a minus sign of their own.
        let text = text.replace('\u{2212}', "-").to_ascii_lowercase();
        if self.is_float() { self.float_bits(&text).map(i128::from) } else { self.integer(&text) }
    }

    fn integer(self, text: &str) -> Result<i128, String> {
        let (is_negative, digits) = signed(text);
        let size = digits.strip_prefix("0x").map_or_else(|| whole_number(digits), hexadecimal);
        // `1.000` is a thousand in much of the world.
        let may_be_thousands = digits.strip_suffix(".000").is_some_and(|whole| whole.len() <= 3 && whole != "0");
        let size = size.filter(|_| !may_be_thousands).ok_or_else(|| format!("is no {self}"))?;
        let (value, span) = (if is_negative { -size } else { size }, 1_i128 << (8 * self.bytes));
        let (least, most) = if self.class == 'u' { (0, span - 1) } else { (-span / 2, span / 2 - 1) };
        (least..=most)
            .contains(&value)
            .then_some(value)
            .ok_or_else(|| format!("is no {self}, which holds {least} to {most}"))
    }

    fn float_bits(self, text: &str) -> Result<u64, String> {
        let malformed = || format!("is no {self}");
        if let Some(Number::Nan { is_negative, significand }) = Number::nan(text) {
            let (sign, exponent, quiet) = self.float_masks();
            let significand = Some(significand.unwrap_or(quiet)).filter(|bits| (1..2 * quiet).contains(bits));
            return Ok(if is_negative { sign } else { 0 } | exponent | significand.ok_or_else(malformed)?);
        }
        // Parsing an f32 as an f64 first would round it twice.
        let parsed = match self.bytes {
            4 => text.parse::<f32>().map(|value| (value.into(), value.to_bits().into())),
            _ => text.parse::<f64>().map(|value| (value, value.to_bits())),
        };
        let (value, bits) = parsed.map_err(|_| malformed())?;
        let has_digits =
            text.split('e').next().is_some_and(|digits| digits.contains(|digit| ('1'..='9').contains(&digit)));
        match has_digits {
            true if value.is_infinite() => Err(format!("is too large for {self}")),
            true if value == 0.0 => Err(format!("is too small for {self}, and would become 0")),
            _ => Ok(bits),
        }
    }

    /// A float's sign bit, its exponent's bits, and the highest bit of its significand.
    fn float_masks(self) -> (u64, u64, u64) {
        match self.bytes {
            4 => (1 << 31, f32::INFINITY.to_bits().into(), 1 << 22),
            _ => (1 << 63, f64::INFINITY.to_bits(), 1 << 51),
        }
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Vec<Number> {
        let number = |element: &[u8]| {
            let bits = element.iter().rfold(0_u64, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * self.bytes;
            match self.class {
                'f' => self.float(bits),
                'u' => Number::Integer(bits.into()),
                _ => Number::Integer(((bits << unused).cast_signed() >> unused).into()),
            }
        };
        bytes.chunks_exact(self.bytes).map(number).collect()
    }

    fn float(self, bits: u64) -> Number {
        let (sign, exponent, quiet) = self.float_masks();
        let significand = bits & (2 * quiet - 1);
        match u32::try_from(bits) {
            _ if bits & exponent == exponent && significand != 0 => Number::Nan {
                is_negative: bits & sign != 0,
                significand: Some(significand).filter(|&bits| bits != quiet),
            },
            Ok(bits) if self.bytes == 4 => Number::Float(widened(f32::from_bits(bits))),
            _ => Number::Float(f64::from_bits(bits)),
        }
    }
}

/// Its shortest decimal, unless a reader of JSON, who takes that as an f64, would round it to another f32.
#[allow(clippy::cast_possible_truncation, reason = "it rounds as such a reader does")]
fn widened(value: f32) -> f64 {
    let shortest = value.to_string().parse::<f64>().ok();
    shortest.filter(|&shortest| shortest as f32 == value).unwrap_or(value.into())
}

fn signed(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn hexadecimal(digits: &str) -> Option<i128> {
    i128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with(['-', '+']))
}

/// Takes `3.0` and `1.2e+01` too, as pandas and `numpy.savetxt` write integers. No float is involved, so no digit is lost.
fn whole_number(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let point = whole.len().checked_add_signed(exponent.parse().ok()?)?;
    let (kept, dropped) = digits.split_at_checked(point.min(digits.len()))?;
    let zeros = u32::try_from(point - kept.len()).ok()?;
    // A spreadsheet shows a long integer as 1.23457E+11, and saves it so.
    let is_rounded = zeros > 0 && fraction.len() >= 5;
    let is_whole = !digits.is_empty()
        && kept.bytes().all(|digit| digit.is_ascii_digit())
        && dropped.bytes().all(|digit| digit == b'0');
    if !is_whole || is_rounded {
        return None;
    }
    format!("0{kept}").parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(zeros)?)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class, 8 * self.bytes)
    }
}

impl Number {
    /// `text` is in lower case.
    fn nan(text: &str) -> Option<Self> {
        let (is_negative, rest) = signed(text);
        let significand = match rest.strip_prefix("nan")? {
            "" => None,
            rest => Some(hexadecimal(rest.strip_prefix(":0x")?)?.try_into().ok()?),
        };
        Some(Self::Nan { is_negative, significand })
    }

    /// `tolerance` is a share of the expected value, and applies to floats alone.
    pub(super) fn matches(self, expected: Self, tolerance: f64) -> bool {
        match (self, expected) {
            (Self::Float(actual), Self::Float(wanted)) => {
                actual == wanted || (wanted.is_finite() && (actual - wanted).abs() <= tolerance * wanted.abs())
            }
            // Processors differ in which NaN they make.
            (Self::Nan { .. }, Self::Nan { .. }) => true,
            _ => self == expected,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Nan { is_negative, significand } => {
                f.write_str(if *is_negative { "-NaN" } else { "NaN" })?;
                significand.map_or(Ok(()), |bits| write!(f, ":{bits:#x}"))
            }
        }
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Integer(value) => match i64::try_from(value) {
                Ok(value) => serializer.serialize_i64(value),
                Err(_) => serializer.serialize_u64(value.try_into().unwrap_or(u64::MAX)),
            },
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Self::Float(_) | Self::Nan { .. } => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyNumber)
    }
}

struct AnyNumber;

impl serde::de::Visitor<'_> for AnyNumber {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_u64<E>(self, value: u64) -> Result<Number, E> {
        Ok(Number::Integer(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Number, E> {
        Ok(Number::Integer(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Number, E> {
        Ok(Number::Float(value))
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Number, E> {
        Number::nan(&text.to_ascii_lowercase()).map_or_else(|| text.parse().map(Number::Float).map_err(E::custom), Ok)
    }
}
