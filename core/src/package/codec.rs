//! The compressions that packages use.

use std::io::{BufRead, Read};

use structured_zstd::decoding::{ContentChecksum, FrameDecoder, StreamingDecoder};

use crate::fatbin::zstd;
use crate::limits::DECODER_WINDOW_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Stored,
    Deflate,
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Codec {
    pub(super) fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, 0x26, ..] => Some(Self::Bzip2),
            // pzstd begins with a skippable frame.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => head.starts_with(zstd::MAGIC).then_some(Self::Zstd),
        }
    }

    /// Each reads on through concatenated streams, as parallel compressors write them, and checks their checksums.
    pub(crate) fn decoder<'a>(self, input: impl BufRead + Send + 'a) -> Box<dyn Read + Send + 'a> {
        // Boxed, so that each decoder is compiled once and the page stays small.
        let input: Box<dyn BufRead + Send + 'a> = Box::new(input);
        match self {
            Self::Stored => Box::new(input),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Xz => xz(input),
            Self::Zstd => {
                let mut decoder = FrameDecoder::new();
                decoder.set_content_checksum(ContentChecksum::Verify);
                // It refuses only a ceiling outside zstd's own range.
                let _ = decoder.set_max_window_size(DECODER_WINDOW_BYTES);
                // `take` hides its `read_to_end`, which would put a second copy of the decoder into the page.
                Box::new(StreamingDecoder::new_with_decoder(input, decoder).take(u64::MAX))
            }
        }
    }
}

#[cfg(feature = "liblzma")]
fn xz<'a>(input: impl BufRead + Send + 'a) -> Box<dyn Read + Send + 'a> {
    let stream = liblzma::stream::Stream::new_stream_decoder(DECODER_WINDOW_BYTES, liblzma::stream::CONCATENATED);
    Box::new(liblzma::bufread::XzDecoder::new_stream(input, stream.expect("liblzma knows its own flag")))
}

#[cfg(not(feature = "liblzma"))]
fn xz<'a>(input: impl BufRead + Send + 'a) -> Box<dyn Read + Send + 'a> {
    let kibibytes = u32::try_from(DECODER_WINDOW_BYTES >> 10).unwrap_or(u32::MAX);
    Box::new(lzma_rust2::XzReader::new_mem_limit(input, true, kibibytes))
}
