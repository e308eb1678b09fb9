//! Compressions. No other module names a decompressor, so the `decompress` feature ends here.

#[cfg(not(feature = "decompress"))]
mod absent;
#[cfg(feature = "decompress")]
mod decoders;
#[cfg(feature = "decompress")]
mod streams;
#[cfg(feature = "decompress")]
mod zstd;

use std::io::{BufRead, Read};

#[cfg(not(feature = "decompress"))]
pub(crate) use self::absent::{ZstdDecoders, checksummed, first_zstd_block};
#[cfg(feature = "decompress")]
pub(crate) use self::decoders::checksummed;
#[cfg(feature = "decompress")]
pub(crate) use self::zstd::{ZstdDecoders, first_zstd_block};

use crate::input::{Budget, Fields};

pub(crate) const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// A kind of compression.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the format of its name")]
pub enum Codec {
    Stored,
    Deflate,
    Zlib,
    Gzip,
    Xz,
    /// The format before xz, `.lzma`.
    Lzma,
    Zstd,
    Bzip2,
}

impl Codec {
    /// Gives `read` what the `size` bytes of `input` unpack to.
    pub fn decode<T>(self, input: impl BufRead + Send, size: u64, read: impl FnOnce(&mut dyn Read) -> T) -> T {
        let budget = Budget::for_input(size);
        read(&mut self.decoder(input, &budget))
    }

    pub(crate) fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, 0x26, ..] => Some(Self::Bzip2),
            // pzstd begins with a skippable frame.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ if head.starts_with(ZSTD_MAGIC) => Some(Self::Zstd),
            _ => is_lzma(head).is_some_and(|is| is).then_some(Self::Lzma),
        }
    }
}

/// `.lzma` has no magic, so this goes by what its writers put in the header: settings, a round dictionary size, the
/// unpacked size or none, and the zero that begins every stream.
fn is_lzma(head: &[u8]) -> Option<bool> {
    const USUAL_SETTINGS: u8 = 0x5d;
    let (settings, dictionary, size) = (*head.first()?, head.u32_at(1)?, head.u64_at(5)?);
    let is_round = dictionary >= 4096 && matches!(dictionary >> dictionary.trailing_zeros(), 1 | 3);
    let is_likely = size == u64::MAX || (1..1 << 38).contains(&size);
    Some(settings == USUAL_SETTINGS && is_round && is_likely && *head.get(13)? == 0)
}
