//! Bits of an instruction, as data/encodings.txt spells them.

/// The longest instruction is an image's, with three more words of addresses.
pub const MOST_WORDS: usize = 5;

/// An instruction and what follows it, or zeros past the end of the code.
pub type Words = [u32; MOST_WORDS];

/// Adjacent bits, which never cross from one word into the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub word: usize,
    pub shift: u32,
    pub mask: u32,
}

impl Bits {
    /// `15:8` or `3`.
    fn parse(text: &str) -> Option<Self> {
        let (high, low) = text.split_once(':').unwrap_or((text, text));
        let (high, low): (u32, u32) = (high.parse().ok()?, low.parse().ok()?);
        let width = high.checked_sub(low).filter(|_| high / 32 == low / 32)? + 1;
        Some(Self { word: low as usize / 32, shift: low % 32, mask: u32::MAX >> (32 - width) })
    }

    #[inline]
    pub fn of(self, words: &Words) -> u32 {
        words[self.word] >> self.shift & self.mask
    }

    pub fn set(self, words: &mut Words, value: u32) {
        words[self.word] = words[self.word] & !(self.mask << self.shift) | (value & self.mask) << self.shift;
    }
}

/// Some bits of a [`Field`].
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub bits: Bits,
    /// Makes it one bit: whether the bits have this value, or with `false` whether they do not.
    pub test: Option<(u32, bool)>,
    /// Where its lowest bit goes in the field's value.
    pub place: u32,
}

/// A number that is put together from bits of an instruction and constants. The default is always 0.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub parts: Vec<Part>,
    pub constant: u32,
    pub width: u32,
    /// Nearly every field has one part with no test, or none, and is read with no loop.
    shortcut: Shortcut,
}

#[derive(Clone, Copy, Debug, Default)]
struct Shortcut {
    bits: Bits,
    place: u32,
    needs_loop: bool,
}

impl Field {
    pub fn parse(text: &str) -> Option<Self> {
        let mut field = Self::default();
        for part in text.rsplit(',') {
            let place = field.width;
            if let Some(digits) = part.strip_prefix('b') {
                field.constant |= u32::from_str_radix(digits, 2).ok()? << place;
                field.width += u32::try_from(digits.len()).ok()?;
                continue;
            }
            let (bits, test) = match (part.split_once("=="), part.split_once("!=")) {
                (Some((bits, value)), _) => (bits, Some((number(value)?, true))),
                (_, Some((bits, value))) => (bits, Some((number(value)?, false))),
                _ => (part, None),
            };
            let bits = Bits::parse(bits)?;
            field.width += if test.is_some() { 1 } else { bits.mask.count_ones() };
            field.parts.push(Part { bits, test, place });
        }
        match field.parts[..] {
            [] => {}
            [Part { bits, test: None, place }] => field.shortcut = Shortcut { bits, place, needs_loop: false },
            _ => field.shortcut.needs_loop = true,
        }
        Some(field)
    }

    #[inline]
    pub fn of(&self, words: &Words) -> u32 {
        let Shortcut { bits, place, needs_loop } = self.shortcut;
        if needs_loop { self.of_parts(words) } else { self.constant | bits.of(words) << place }
    }

    fn of_parts(&self, words: &Words) -> u32 {
        self.parts.iter().fold(self.constant, |value, part| {
            let bits = part.bits.of(words);
            value | part.test.map_or(bits, |(other, is_equal)| u32::from((bits == other) == is_equal)) << part.place
        })
    }

    /// Its value with every bit set.
    pub fn most(&self) -> u32 {
        u32::MAX.checked_shr(32 - self.width).unwrap_or(0)
    }

    pub fn signed(&self, words: &Words) -> i32 {
        let spare = 32 - self.width;
        (self.of(words) << spare).cast_signed() >> spare
    }
}

/// Bits that must have certain values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pattern {
    pub mask: u128,
    pub value: u128,
}

impl Pattern {
    /// Adds `BITS=VALUE`.
    pub fn add(&mut self, text: &str) -> Option<()> {
        let (bits, value) = text.split_once('=')?;
        let bits = Bits::parse(bits)?;
        let place = bits.word * 32 + bits.shift as usize;
        self.mask |= u128::from(bits.mask) << place;
        self.value |= u128::from(number(value)?) << place;
        Some(())
    }

    #[inline]
    pub fn matches(&self, words: &Words) -> bool {
        joined(words) & self.mask == self.value
    }
}

/// The first four words, which hold every pattern.
#[inline]
pub fn joined(words: &Words) -> u128 {
    words[..4].iter().rev().fold(0, |high, &word| high << 32 | u128::from(word))
}

pub fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}
