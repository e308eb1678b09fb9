//! The decompressors.

use std::io::{BufRead, Read};

use structured_zstd::decoding::{ContentChecksum, FrameDecoder, StreamingDecoder};

use super::Codec;
use crate::input::Meter;
use crate::limits::DECODER_WINDOW_BYTES;

impl Codec {
    /// Each reads on through concatenated streams, as parallel compressors write them, and checks their checksums.
    pub(crate) fn decoder<'a>(
        self,
        input: impl BufRead + Send + 'a,
        meter: &'a dyn Meter,
    ) -> Box<dyn Read + Send + 'a> {
        // Boxed, so that each decoder is compiled once and the page stays small.
        let input: Box<dyn BufRead + Send + 'a> = Box::new(input);
        match self {
            Self::Stored => Box::new(input),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(super::bzip2::Streams::new(input, meter)),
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

/// Also gives the CRC-32 of all that `read` took.
pub(crate) fn checksummed<T>(input: impl Read + Send, read: impl FnOnce(&mut (dyn Read + Send)) -> T) -> (T, u32) {
    let mut summed = flate2::CrcReader::new(input);
    (read(&mut summed), summed.crc().sum())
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
