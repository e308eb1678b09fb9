//! The compressors. Each gives the same bytes for the same input.

use std::io::{self, Write};

use gfxfit_core::edits::Codec;
use structured_zstd::encoding::{CompressionLevel, CompressionParameters, StreamingEncoder};

use crate::error::{Failure, Result};

/// What clang uses for bundles, and the zstd command for files.
const ZSTD_LEVEL: i32 = 3;
/// The xz command's 6 takes several times as long, for a few percent.
const XZ_PRESET: u32 = 3;

/// Compresses what `write` writes. zstd records `size`, if it is given.
pub(crate) fn compress(
    codec: Codec,
    size: Option<u64>,
    out: &mut dyn Write,
    write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    macro_rules! through {
        ($encoder:expr) => {{
            let mut encoder = $encoder;
            write(&mut encoder)?;
            encoder.finish()?;
        }};
    }
    match codec {
        Codec::Stored => write(out)?,
        Codec::Zlib => through!(flate2::write::ZlibEncoder::new(out, flate2::Compression::default())),
        Codec::Gzip => through!(flate2::write::GzEncoder::new(out, flate2::Compression::default())),
        Codec::Bzip2 => through!(bzip2::write::BzEncoder::new(out, bzip2::Compression::best())),
        Codec::Xz => through!(lzma_rust2::XzWriter::new(out, lzma_rust2::XzOptions::with_preset(XZ_PRESET))?),
        Codec::Zstd => through!(zstd(out, size)?),
        _ => return Err(Failure::Kept("gfxfit does not write its kind of compression")),
    }
    Ok(())
}

/// A bundle's entries are much alike and lie far apart, so long matches are sought.
fn zstd(out: &mut dyn Write, size: Option<u64>) -> io::Result<StreamingEncoder<&mut dyn Write>> {
    let level = CompressionLevel::from_level(ZSTD_LEVEL);
    let parameters = CompressionParameters::builder(level).enable_long_distance_matching(size.is_some()).build();
    let mut encoder = StreamingEncoder::new(out, level);
    encoder.set_parameters(&parameters.map_err(io::Error::other)?)?;
    size.into_iter().try_for_each(|size| encoder.set_pledged_content_size(size))?;
    Ok(encoder)
}
