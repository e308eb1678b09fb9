//! MessagePack, walked where it lies and never built up: one library can hold 600 MB of it.

use rmp::Marker;

use crate::input::Window;
use crate::problem::{Fault, Result};

/// How much of a file is walked at a time. No single string or number is as long.
const CHUNK: u64 = 256 << 10;

// Most values are short strings or small numbers. They bypass `rmp`, which the page's build would not inline.
const SHORTEST_STRING: u8 = 0xa0;
const LONGEST_SHORT_STRING: u8 = 0xbf;
const LARGEST_SMALL_NUMBER: u8 = 0x7f;

/// Encoded values that are yet to be read. Each method gives `None` if they are malformed or of another type.
pub(crate) struct Values<'a>(pub(crate) &'a [u8]);

/// A value, or the head of a map or a list.
#[derive(Clone, Copy)]
pub(crate) enum Token<'a> {
    Text(&'a [u8]),
    True,
    Other,
}

/// Visits each token of a file that is one value.
pub(crate) fn for_each_token(window: &mut Window<'_>, mut visit: impl FnMut(Token<'_>)) -> Result<()> {
    let (mut position, mut pending) = (0, 1_u64);
    while pending > 0 {
        window.release(position);
        let chunk = window.peek(position, CHUNK)?;
        let (mut values, mut unread) = (Values(chunk), chunk);
        while pending > 0
            && let Some((token, inside)) = values.token()
        {
            (pending, unread) = ((pending - 1).saturating_add(inside), values.0);
            visit(token);
        }
        let (length, walked) = (chunk.len() as u64, (chunk.len() - unread.len()) as u64);
        match walked {
            0 if length < CHUNK => return Err(Fault::truncated(position, "its MessagePack")),
            0 => return Err(Fault::damaged(position, "its MessagePack is malformed")),
            _ => window.credit(walked),
        }
        position += walked;
    }
    let has_more = !window.peek(position, 1)?.is_empty();
    if has_more { Err(Fault::damaged(position, "it goes on after its MessagePack ends")) } else { Ok(()) }
}

impl<'a> Values<'a> {
    /// Visits each key of a map with its value.
    pub(crate) fn entries(&mut self, mut visit: impl FnMut(&'a [u8], Self) -> Option<()>) -> Option<()> {
        (0..rmp::decode::read_map_len(&mut self.0).ok()?).try_for_each(|_| visit(self.string()?, Self(self.skip()?)))
    }

    pub(crate) fn items<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..rmp::decode::read_array_len(&mut self.0).ok()?).map(|_| read(self)).collect()
    }

    /// The value of one key of a map.
    pub(crate) fn field(&mut self, name: &str) -> Option<Self> {
        let mut found = None;
        self.entries(|key, value| {
            found = found.take().or((key == name.as_bytes()).then_some(value));
            Some(())
        })?;
        found
    }

    pub(crate) fn text(&mut self) -> Option<String> {
        self.string().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    pub(crate) fn wide_number(&mut self) -> Option<u64> {
        rmp::decode::read_int(&mut self.0).ok()
    }

    pub(crate) fn string(&mut self) -> Option<&'a [u8]> {
        let length = match *self.0 {
            [first @ SHORTEST_STRING..=LONGEST_SHORT_STRING, ref rest @ ..] => {
                self.0 = rest;
                usize::from(first - SHORTEST_STRING)
            }
            _ => rmp::decode::read_str_len(&mut self.0).ok()? as usize,
        };
        let string;
        (string, self.0) = self.0.split_at_checked(length)?;
        Some(string)
    }

    pub(crate) fn number(&mut self) -> Option<u32> {
        self.wide_number()?.try_into().ok()
    }

    /// LLVM writes this flag as a number in some versions and as a boolean in others.
    pub(crate) fn flag(&mut self) -> Option<bool> {
        rmp::decode::read_bool(&mut { self.0 }).ok().or_else(|| Some(self.number()? != 0))
    }

    pub(crate) fn product(&mut self) -> Option<u32> {
        let length = rmp::decode::read_array_len(&mut self.0).ok()?;
        (0..length).try_fold(1_u32, |product, _| product.checked_mul(self.number()?)).filter(|&product| product > 0)
    }

    fn length<const BYTES: usize>(&mut self) -> Option<u64> {
        Some(self.0.split_off(..BYTES)?.iter().fold(0, |length, &byte| length << 8 | u64::from(byte)))
    }

    /// The bytes and the values that belong to a marker, after its length.
    fn extent(&mut self, marker: Marker) -> Option<(u64, u64)> {
        Some(match marker {
            Marker::FixStr(length) => (length.into(), 0),
            Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => (0, 0),
            Marker::FixMap(length) => (0, 2 * u64::from(length)),
            Marker::FixArray(length) => (0, length.into()),
            Marker::U8 | Marker::I8 => (1, 0),
            Marker::U16 | Marker::I16 | Marker::FixExt1 => (2, 0),
            Marker::FixExt2 => (3, 0),
            Marker::U32 | Marker::I32 | Marker::F32 => (4, 0),
            Marker::FixExt4 => (5, 0),
            Marker::U64 | Marker::I64 | Marker::F64 => (8, 0),
            Marker::FixExt8 => (9, 0),
            Marker::FixExt16 => (17, 0),
            Marker::Str8 | Marker::Bin8 => (self.length::<1>()?, 0),
            Marker::Str16 | Marker::Bin16 => (self.length::<2>()?, 0),
            Marker::Str32 | Marker::Bin32 => (self.length::<4>()?, 0),
            Marker::Ext8 => (self.length::<1>()? + 1, 0),
            Marker::Ext16 => (self.length::<2>()? + 1, 0),
            Marker::Ext32 => (self.length::<4>()? + 1, 0),
            Marker::Array16 => (0, self.length::<2>()?),
            Marker::Array32 => (0, self.length::<4>()?),
            Marker::Map16 => (0, 2 * self.length::<2>()?),
            Marker::Map32 => (0, 2 * self.length::<4>()?),
            Marker::Reserved => return None,
        })
    }

    /// The next token, and how many values it has inside.
    #[inline(always)]
    fn token(&mut self) -> Option<(Token<'a>, u64)> {
        let [first, ref rest @ ..] = *self.0 else { return None };
        self.0 = rest;
        let (marker, (bytes, values)) = match first {
            0..=LARGEST_SMALL_NUMBER => return Some((Token::Other, 0)),
            SHORTEST_STRING..=LONGEST_SHORT_STRING => {
                return Some((Token::Text(self.0.split_off(..usize::from(first - SHORTEST_STRING))?), 0));
            }
            _ => Some(Marker::from_u8(first)).and_then(|marker| Some((marker, self.extent(marker)?)))?,
        };
        let bytes = self.0.split_off(..usize::try_from(bytes).ok()?)?;
        let token = match marker {
            Marker::Str8 | Marker::Str16 | Marker::Str32 => Token::Text(bytes),
            Marker::True => Token::True,
            _ => Token::Other,
        };
        Some((token, values))
    }

    /// Steps over one value and returns its bytes. It counts what is left to skip, so nesting costs no stack.
    pub(crate) fn skip(&mut self) -> Option<&'a [u8]> {
        let before = self.0;
        let mut pending: u64 = 1;
        while pending > 0 {
            pending = pending - 1 + self.token()?.1;
        }
        Some(&before[..before.len() - self.0.len()])
    }
}
