//! The typed numbers that go into a kernel and come out of it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Failure;
use crate::words::clipped;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Type {
    /// `u`, `i` or `f`.
    class: char,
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
}

impl Type {
    pub(super) fn named(name: &str) -> Option<Self> {
        let (class, bits) = name.split_at_checked(1)?;
        let bytes = [("8", 1), ("16", 2), ("32", 4), ("64", 8)].into_iter().find(|&(known, _)| known == bits)?.1;
        let class = class.chars().next().filter(|&class| "ui".contains(class) || (class == 'f' && bytes >= 4))?;
        Some(Self { class, bytes })
    }

    /// Numbers separated by commas or white space, with or without brackets around them.
    pub(super) fn encode(self, list: &str) -> Result<Vec<u8>, Failure> {
        let is_separator = |character: char| character.is_whitespace() || ",;[]\u{feff}".contains(character);
        let mut bytes = Vec::new();
        for text in list.split(is_separator).filter(|text| !text.is_empty()) {
            let bits =
                self.bits(text).ok_or_else(|| Failure::usage(format!("“{}” is no {self}", clipped(text, 40))))?;
            bytes.extend(&bits.to_le_bytes()[..self.bytes]);
        }
        Ok(bytes)
    }

    fn bits(self, text: &str) -> Option<i128> {
        let span = 1_i128 << (8 * self.bytes);
        let integer = || text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16)).ok();
        match (self.class, self.bytes) {
            ('f', 4) => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            ('f', _) => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
            ('u', _) => integer().filter(|value| (0..span).contains(value)),
            _ => integer().filter(|value| (-span / 2..span / 2).contains(value)),
        }
    }

    pub(super) fn decode(self, bytes: &[u8]) -> Vec<Number> {
        let number = |element: &[u8]| {
            let bits = element.iter().rfold(0_u64, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * self.bytes;
            match (self.class, u32::try_from(bits)) {
                ('f', Ok(bits)) if self.bytes == 4 => {
                    Number::Float(f32::from_bits(bits).to_string().parse().unwrap_or(f64::NAN))
                }
                ('f', _) => Number::Float(f64::from_bits(bits)),
                ('u', _) => Number::Integer(bits.into()),
                _ => Number::Integer(((bits << unused).cast_signed() >> unused).into()),
            }
        };
        bytes.chunks_exact(self.bytes).map(number).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class, 8 * self.bytes)
    }
}

impl Number {
    /// `tolerance` is a share of the expected value, and applies to floats alone.
    pub(super) fn matches(self, expected: Self, tolerance: f64) -> bool {
        let (Self::Float(actual), Self::Float(wanted)) = (self, expected) else { return self == expected };
        let is_near = wanted.is_finite() && (actual - wanted).abs() <= tolerance * wanted.abs();
        actual == wanted || is_near || (actual.is_nan() && wanted.is_nan())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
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
            Self::Float(_) => serializer.collect_str(self),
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
        text.parse().map(Number::Float).map_err(E::custom)
    }
}
