//! An image's data and address, whose numbers of registers follow from its other fields.

use super::operand::{FIRST_VECTOR, push_vector};
use crate::field::Words;
use crate::slot::Slot;

/// The coordinates and the gradients of each `dim`.
const DIMENSIONS: [(u32, u32); 8] = [(1, 2), (2, 4), (3, 6), (3, 4), (2, 2), (3, 4), (3, 4), (4, 4)];
const ADDRESS_WORD: usize = 2;

#[derive(Clone, Copy, Debug)]
pub enum ImageData {
    /// A register for each channel of `dmask`, and at least this many.
    Masked(u32),
    /// Always four channels.
    Gathered,
    Fixed(u32),
}

impl ImageData {
    pub(super) fn new(form: &str) -> Option<Self> {
        match form {
            "" => Some(Self::Masked(1)),
            "swap" => Some(Self::Masked(2)),
            "gather" => Some(Self::Gathered),
            _ => form.parse().ok().map(Self::Fixed),
        }
    }

    pub(super) fn push(self, out: &mut String, slot: &Slot, words: &Words) {
        let with_status =
            |channels: u32| channels.div_ceil(1 + slot.side_of("d16", words)) + slot.side_of("more", words);
        let registers = match self {
            Self::Masked(least) => with_status(slot.side_of("dmask", words).count_ones().max(least)),
            Self::Gathered => with_status(4),
            Self::Fixed(registers) => registers,
        };
        push_vector(out, slot.value.of(words), registers);
    }
}

#[derive(Clone, Debug, Default)]
pub struct ImageAddress {
    /// Such as an offset, a bias and a value to compare with.
    leading: u32,
    has_coordinates: bool,
    has_level: bool,
    has_gradients: bool,
    has_half_gradients: bool,
    /// For a ray, the registers of each of its parts. With `a16` the last two share theirs.
    ray: Vec<u32>,
}

impl ImageAddress {
    pub(super) fn new(form: &str) -> Option<Self> {
        let mut address = Self::default();
        for word in form.split_terminator(',') {
            match word {
                "coordinates" => address.has_coordinates = true,
                "level" => address.has_level = true,
                "gradients" => address.has_gradients = true,
                "g16" => (address.has_gradients, address.has_half_gradients) = (true, true),
                _ if word.contains('+') => {
                    address.ray = word.split('+').map(|part| part.parse().ok()).collect::<Option<_>>()?
                }
                _ => address.leading = word.parse().ok()?,
            }
        }
        Some(address)
    }

    pub(super) fn push(&self, out: &mut String, slot: &Slot, words: &Words) {
        let (is_a16, further) = (slot.side_of("a16", words) == 1, slot.side_of("scattered", words));
        let ray = &self.ray[..self.ray.len().saturating_sub(is_a16.into())];
        let count = if ray.is_empty() { self.count(slot.side_of("dim", words), is_a16) } else { ray.iter().sum() };
        let mut numbers = numbers(slot, words).map(|number| FIRST_VECTOR + number);
        if further == 0 || count <= 1 {
            return push_vector(
                out,
                numbers.next().unwrap_or(FIRST_VECTOR),
                if count > 12 { 16 } else { count.max(1) },
            );
        }
        let is_grouped = slot.side("grouped").is_some();
        let groups: Vec<u32> = match is_grouped && !ray.is_empty() {
            true => ray.to_vec(),
            // The last field begins a run of all the rest.
            false => {
                (0..count.min(further + 1)).map(|at| if at == further && is_grouped { count - at } else { 1 }).collect()
            }
        };
        for (index, (registers, code)) in groups.into_iter().zip(numbers).enumerate() {
            out.push_str(if index == 0 { "[" } else { ", " });
            push_vector(out, code, registers);
        }
        out.push(']');
    }

    fn count(&self, dimension: u32, is_a16: bool) -> u32 {
        let (coordinates, gradients) = DIMENSIONS[dimension as usize];
        let position = u32::from(self.has_coordinates) * coordinates + u32::from(self.has_level);
        let gradients = if self.has_half_gradients { (gradients / 2).next_multiple_of(2) } else { gradients };
        self.leading + position.div_ceil(1 + u32::from(is_a16)) + u32::from(self.has_gradients) * gradients
    }
}

/// The first register's number, then each byte from the third word on.
fn numbers(slot: &Slot, words: &Words) -> impl Iterator<Item = u32> {
    let is_first_among_them = slot.value.parts.iter().any(|part| part.bits.word == ADDRESS_WORD);
    let last = slot.side("last").map(|last| last.of(words));
    let bytes = words[ADDRESS_WORD..].iter().flat_map(|word| word.to_le_bytes()).map(u32::from);
    let bytes = bytes.take(if last.is_some() { 4 } else { usize::MAX });
    (!is_first_among_them).then(|| slot.value.of(words)).into_iter().chain(bytes).chain(last)
}
