//! Compressions. No other module names a decompressor, so the `decompress` feature ends here.

#[cfg(not(feature = "decompress"))]
mod absent;
#[cfg(feature = "decompress")]
mod bzip2;
#[cfg(feature = "decompress")]
mod decoders;
#[cfg(feature = "decompress")]
mod zstd;

#[cfg(not(feature = "decompress"))]
pub(crate) use self::absent::{ZstdDecoders, checksummed};
#[cfg(feature = "decompress")]
pub(crate) use self::{decoders::checksummed, zstd::ZstdDecoders};

pub(crate) const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Stored,
    Deflate,
    Zlib,
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Codec {
    pub(crate) fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, 0x26, ..] => Some(Self::Bzip2),
            // pzstd begins with a skippable frame.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => head.starts_with(ZSTD_MAGIC).then_some(Self::Zstd),
        }
    }
}
