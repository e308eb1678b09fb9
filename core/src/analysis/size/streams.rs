//! Where the bytes of a compressed bundle go. Code that is like the code before it in the stream takes almost none.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::analysis::Build;
use crate::codec::{Codec, ZstdDecoders};
use crate::extract::{Extraction, Location};
use crate::file_path::FilePath;
use crate::input::Budget;
use crate::inventory::{Binary, Bundle, Compression};
use crate::limits::HELD_BYTES;

/// zstd packs this much at a time, so nothing finer can be measured.
const BLOCK_BYTES: u64 = 128 << 10;
const READ_BYTES: usize = 32 << 10;

/// The compressed bundles that were measured, by their file's path and their offset.
#[derive(Default)]
pub(crate) struct StreamMaps(HashMap<(FilePath, u64), StreamMap>);

/// How a stream's stored bytes map to its unpacked ones, from its start to its end.
pub(super) struct StreamMap(Vec<StreamPoint>);

/// So many stored bytes unpack to so many.
#[derive(Clone, Copy, Default)]
struct StreamPoint {
    stored: u64,
    unpacked: u64,
}

impl StreamMaps {
    /// Measures the bundles in which several targets share a stream of more than one block.
    pub(crate) fn read(build: &Build<'_>) -> Self {
        let is_worth_measuring = |bundle: &Bundle| {
            let is_long = bundle.compression.as_ref().is_some_and(|packed| packed.unpacked_size > BLOCK_BYTES);
            is_long && bundle.size <= HELD_BYTES && bundle.code_objects().count() > 1
        };
        let files = build.inventory().binaries().iter();
        let all = files.flat_map(|file| file.bundles.iter().map(move |bundle| (file, bundle)));
        let bundles: Vec<_> = all.filter(|(_, bundle)| is_worth_measuring(bundle)).collect();

        let (decoders, maps) = (ZstdDecoders::default(), Mutex::new(HashMap::new()));
        let receive = |index: usize, bytes: &[u8]| {
            let (file, bundle) = bundles[index];
            if let Some(map) = StreamMap::measure(bundle, bytes, &decoders) {
                maps.lock().unwrap_or_else(PoisonError::into_inner).insert((file.path.clone(), bundle.offset), map);
            }
            Ok(())
        };
        let locations = bundles.iter().map(|(file, bundle)| Location::of_bundle(file, bundle));
        // A stream that could not be measured is divided by unpacked size.
        let _ = build.extract(Extraction::at(locations, receive));
        Self(maps.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn of(&self, file: &Binary, bundle: &Bundle) -> Option<&StreamMap> {
        self.0.get(&(file.path.clone(), bundle.offset))
    }
}

impl StreamMap {
    fn measure(bundle: &Bundle, bytes: &[u8], decoders: &ZstdDecoders) -> Option<Self> {
        let packed = bundle.compression.as_ref()?;
        let header_bytes = *[20, 24, 32].get(usize::from(packed.version).checked_sub(1)?)?;
        let input = CountingReader { bytes, used: &AtomicUsize::new(header_bytes) };
        // The first read has paid for these bytes.
        let unlimited = Budget::for_input(u64::MAX);
        let decoder: Box<dyn Read + Send> = match packed.method {
            Compression::ZLIB => Codec::Zlib.decoder(input, &unlimited),
            _ => Box::new(decoders.frame(input)),
        };
        // The first read charged this much to the input's budget.
        let mut decoder = decoder.take(packed.unpacked_size);
        let (mut points, mut buffer, mut latest) = (Vec::new(), vec![0; READ_BYTES], StreamPoint::default());
        while let read @ 1.. = decoder.read(&mut buffer).ok()? {
            let stored = input.used.load(Ordering::Relaxed) as u64;
            points.extend((stored > latest.stored).then_some(latest));
            latest = StreamPoint { stored, unpacked: latest.unpacked + read as u64 };
        }
        points.push(StreamPoint { stored: bundle.size, ..latest });
        (latest.unpacked == packed.unpacked_size).then_some(Self(points))
    }

    /// For a stream of which only the two sizes are known.
    pub(super) fn even(stored: u64, unpacked: u64) -> Self {
        Self(vec![StreamPoint::default(), StreamPoint { stored, unpacked }])
    }

    /// The stored bytes that a range of the unpacked ones takes. Between two points they go by proportion.
    pub(super) fn share(&self, range: &Range<u64>) -> u64 {
        self.stored_at(range.end) - self.stored_at(range.start)
    }

    /// The same with the whole of each block that it has a part in. Nothing grows by being compressed.
    pub(super) fn most(&self, range: &Range<u64>) -> u64 {
        let (first, last) = (self.around(range.start).0, self.around(range.end.saturating_sub(1).max(range.start)).1);
        (last.stored - first.stored).min(range.end - range.start).max(self.share(range))
    }

    /// What so many unpacked bytes would take, were they to compress as this stream does.
    pub(super) fn scaled(&self, unpacked: u64) -> u64 {
        let end = self.0[self.0.len() - 1];
        u64::try_from(u128::from(end.stored) * u128::from(unpacked) / u128::from(end.unpacked.max(1)))
            .unwrap_or(u64::MAX)
    }

    fn stored_at(&self, unpacked: u64) -> u64 {
        let (before, after) = self.around(unpacked);
        let (part, whole) = (unpacked.min(after.unpacked) - before.unpacked, after.unpacked - before.unpacked);
        let share = u128::from(after.stored - before.stored) * u128::from(part) / u128::from(whole.max(1));
        before.stored + u64::try_from(share).unwrap_or(0)
    }

    fn around(&self, unpacked: u64) -> (StreamPoint, StreamPoint) {
        let next = self.0.partition_point(|point| point.unpacked <= unpacked).min(self.0.len() - 1);
        (self.0[next.saturating_sub(1)], self.0[next])
    }
}

/// Bytes, with a count of those used that can be seen while a decoder has them.
#[derive(Clone, Copy)]
struct CountingReader<'a> {
    bytes: &'a [u8],
    used: &'a AtomicUsize,
}

impl BufRead for CountingReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.bytes.get(self.used.load(Ordering::Relaxed)..).unwrap_or_default())
    }

    fn consume(&mut self, amount: usize) {
        self.used.fetch_add(amount, Ordering::Relaxed);
    }
}

impl Read for CountingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}
