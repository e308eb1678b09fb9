//! Where the bytes of a compressed bundle go. Code that is like the code before it in the stream takes almost none.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::codec::{Codec, ZstdDecoders};
use crate::extract::{Extraction, Location};
use crate::input::Budget;
use crate::inventory::{Binary, Bundle, Inventory};
use crate::limits::HELD_BYTES;

/// zstd packs this much at a time, so nothing finer can be measured.
const BLOCK_BYTES: u64 = 128 << 10;
const READ_BYTES: usize = 32 << 10;

/// The compressed bundles that were measured, by their file's path and their offset.
#[derive(Default)]
pub struct Streams(HashMap<(String, u64), Marks>);

/// Ascending, from the start of a stream to its end.
#[derive(Clone)]
pub(super) struct Marks(Vec<Mark>);

/// So many stored bytes unpack to so many.
#[derive(Clone, Copy, Default)]
struct Mark {
    stored: u64,
    unpacked: u64,
}

/// [`Streams`] in the making, from a second read of the input.
pub struct StreamReader<'a> {
    bundles: Vec<(&'a Binary, &'a Bundle)>,
    decoders: ZstdDecoders,
    measured: Mutex<Streams>,
}

impl<'a> StreamReader<'a> {
    /// Of the bundles in which several targets share a stream of more than one block.
    pub fn new(inventory: &'a Inventory) -> Self {
        let is_worth_it = |bundle: &Bundle| {
            let is_long = bundle.compression.as_ref().is_some_and(|packed| packed.unpacked_size > BLOCK_BYTES);
            is_long && bundle.size <= HELD_BYTES && bundle.code_objects().count() > 1
        };
        let all = inventory.binaries().iter().flat_map(|file| file.bundles.iter().map(move |bundle| (file, bundle)));
        let bundles = all.filter(|(_, bundle)| is_worth_it(bundle)).collect();
        Self { bundles, decoders: ZstdDecoders::default(), measured: Mutex::default() }
    }

    /// To be given to [`Reader::extract`](crate::Reader::extract) on each input.
    pub fn extraction(&self) -> Extraction<'_> {
        let locations = self.bundles.iter().map(|(file, bundle)| Location::of_bundle(file, bundle));
        Extraction::at(locations, |index, bytes| {
            self.add(index, bytes);
            Ok(())
        })
    }

    /// A stream that could not be measured is shared out by unpacked size.
    pub fn finish(self) -> Streams {
        self.measured.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, index: usize, bytes: &[u8]) {
        let (file, bundle) = self.bundles[index];
        if let Some(marks) = self.measure(bundle, bytes) {
            let mut measured = self.measured.lock().unwrap_or_else(PoisonError::into_inner);
            measured.0.insert((file.path.clone(), bundle.offset), marks);
        }
    }

    fn measure(&self, bundle: &Bundle, bytes: &[u8]) -> Option<Marks> {
        let packed = bundle.compression.as_ref()?;
        let header_bytes = *[20, 24, 32].get(usize::from(packed.version).checked_sub(1)?)?;
        let input = Counted { bytes, used: &AtomicUsize::new(header_bytes) };
        // The first read has paid for these bytes.
        let unlimited = Budget::for_input(u64::MAX);
        let decoder: Box<dyn Read + Send> = match packed.method {
            "zlib" => Codec::Zlib.decoder(input, &unlimited),
            _ => Box::new(self.decoders.frame(input)),
        };
        // The first read charged this much to the input's budget.
        let mut decoder = decoder.take(packed.unpacked_size);
        let (mut marks, mut buffer, mut latest) = (Vec::new(), vec![0; READ_BYTES], Mark::default());
        while let read @ 1.. = decoder.read(&mut buffer).ok()? {
            let stored = input.used.load(Ordering::Relaxed) as u64;
            marks.extend((stored > latest.stored).then_some(latest));
            latest = Mark { stored, unpacked: latest.unpacked + read as u64 };
        }
        marks.push(Mark { stored: bundle.size, ..latest });
        (latest.unpacked == packed.unpacked_size).then_some(Marks(marks))
    }
}

impl Streams {
    pub(super) fn of(&self, file: &Binary, bundle: &Bundle) -> Option<Marks> {
        self.0.get(&(file.path.clone(), bundle.offset)).cloned()
    }
}

impl Marks {
    /// For a stream of which only the two sizes are known.
    pub(super) fn even(stored: u64, unpacked: u64) -> Self {
        Self(vec![Mark::default(), Mark { stored, unpacked }])
    }

    /// The stored bytes that a stretch of the unpacked ones takes. Between two marks they go by proportion.
    pub(super) fn share(&self, stretch: &Range<u64>) -> u64 {
        self.stored_at(stretch.end) - self.stored_at(stretch.start)
    }

    /// The same with the whole of each block that it has a part in. Nothing grows by being compressed.
    pub(super) fn most(&self, stretch: &Range<u64>) -> u64 {
        let (first, last) =
            (self.around(stretch.start).0, self.around(stretch.end.saturating_sub(1).max(stretch.start)).1);
        (last.stored - first.stored).min(stretch.end - stretch.start).max(self.share(stretch))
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

    fn around(&self, unpacked: u64) -> (Mark, Mark) {
        let next = self.0.partition_point(|mark| mark.unpacked <= unpacked).min(self.0.len() - 1);
        (self.0[next.saturating_sub(1)], self.0[next])
    }
}

/// Bytes, with a count of those used that can be seen while a decoder has them.
#[derive(Clone, Copy)]
struct Counted<'a> {
    bytes: &'a [u8],
    used: &'a AtomicUsize,
}

impl BufRead for Counted<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.bytes.get(self.used.load(Ordering::Relaxed)..).unwrap_or_default())
    }

    fn consume(&mut self, amount: usize) {
        self.used.fetch_add(amount, Ordering::Relaxed);
    }
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}
