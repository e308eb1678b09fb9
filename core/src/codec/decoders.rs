//! The decompressors.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

use super::Codec;
use super::streams::Streams;
use crate::input::Budget;
use crate::limits::DECODER_WINDOW_BYTES;
use crate::problem::Fault;

impl Codec {
    /// Each reads on through concatenated streams, as parallel compressors write them, and checks their checksums.
    pub(crate) fn decoder<'a>(self, input: impl BufRead + Send + 'a, budget: &'a Budget) -> Box<dyn Read + Send + 'a> {
        // Boxed, so that each decoder is compiled only once.
        let input: Box<dyn BufRead + Send + 'a> = Box::new(input);
        match self {
            Self::Stored => Box::new(input),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
            Self::Gzip => Box::new(Streams::<GzDecoder<_>>::new(input, budget)),
            Self::Bzip2 => Box::new(Streams::<BzDecoder<_>>::new(input, budget)),
            Self::Xz => Box::new(WithinWindow(xz(input))),
            Self::Lzma => Box::new(WithinWindow(lzma(input))),
            Self::Zstd => Box::new(super::zstd::Frames::new(input)),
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

#[cfg(feature = "liblzma")]
fn lzma<'a>(input: impl BufRead + Send + 'a) -> Box<dyn Read + Send + 'a> {
    let stream = liblzma::stream::Stream::new_lzma_decoder(DECODER_WINDOW_BYTES);
    Box::new(liblzma::bufread::XzDecoder::new_stream(input, stream.expect("liblzma takes any limit")))
}

#[cfg(not(feature = "liblzma"))]
fn lzma<'a>(input: impl BufRead + Send + 'a) -> Box<dyn Read + Send + 'a> {
    /// Gives the error of a header when the data is asked for, as the other decoders do.
    struct Refused(io::ErrorKind);

    impl Read for Refused {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(self.0.into())
        }
    }

    let kibibytes = u32::try_from(DECODER_WINDOW_BYTES >> 10).unwrap_or(u32::MAX);
    match lzma_rust2::LzmaReader::new_mem_limit(input, kibibytes, None) {
        Ok(reader) => Box::new(reader),
        Err(error) => Box::new(Refused(error.kind())),
    }
}

#[cfg(feature = "liblzma")]
fn is_past_limit(error: &io::Error) -> bool {
    error.get_ref().and_then(|inner| inner.downcast_ref()) == Some(&liblzma::stream::Error::MemLimit)
}

#[cfg(not(feature = "liblzma"))]
fn is_past_limit(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::OutOfMemory
}

/// Tells a dictionary that is past our limit from damage.
struct WithinWindow<R>(R);

impl<R: Read> Read for WithinWindow<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let clause = || format!("its dictionary takes more than {}", words::bytes(DECODER_WINDOW_BYTES));
            if is_past_limit(&error) { Fault::too_large(0, clause()).into() } else { error }
        })
    }
}
