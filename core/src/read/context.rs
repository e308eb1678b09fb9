//! Where in the input a parser is, and what all the parsers of one input share.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Reader;
use super::budget::Budget;
use crate::codec::{Codec, ZstdDecoders};
use crate::extract::{Deliver, Order, Place};
use crate::input::{Observer, Window};
use crate::inventory::CodeObject;
use crate::limits::{BZIP2_WEIGHT, NAME_BYTES, NESTING};
use crate::problem::{Fault, ProblemKind, Result};

/// One input's progress and budgets.
pub(super) struct Shared<'a> {
    zstd: &'a ZstdDecoders,
    observer: Option<&'a dyn Observer>,
    delivery: Option<&'a dyn Deliver>,
    /// `None` for a stream.
    size: Option<u64>,
    advanced: AtomicU64,
    budget: Budget,
}

impl<'a> Shared<'a> {
    pub(super) fn new(reader: &'a Reader<'_>, size: Option<u64>, delivery: Option<&'a dyn Deliver>) -> Self {
        let (advanced, budget): (_, Budget) = Default::default();
        budget.grow_to(size.unwrap_or(0));
        Self { zstd: &reader.zstd, observer: reader.observer, delivery, size, advanced, budget }
    }

    pub(super) fn into_budget(self) -> Budget {
        self.budget.renewed()
    }

    /// Reports the bytes that were never looked at as dealt with too.
    pub(super) fn complete(&self) {
        self.advanced(self.size.unwrap_or(0));
    }
}

impl Observer for Shared<'_> {
    /// Parsers count roughly, so this keeps the total within the size.
    fn advanced(&self, bytes: u64) {
        let after = |before: u64| before.saturating_add(bytes).min(self.size.unwrap_or(u64::MAX));
        let (Ok(before) | Err(before)) = self.advanced.fetch_update(Relaxed, Relaxed, |before| Some(after(before)));
        self.budget.grow_to(after(before));
        self.observer.inspect(|observer| observer.advanced(after(before) - before));
    }
}

#[derive(Clone)]
pub(crate) struct Context<'a> {
    shared: &'a Shared<'a>,
    path: Arc<str>,
    /// As [`Binary::origin`](crate::inventory::Binary::origin).
    origin: Arc<str>,
    depth: u32,
    /// The offset in the file of the bundle that is being read.
    bundle: Option<u64>,
}

impl<'a> Context<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, path: &str) -> Self {
        Self { shared, path: path.into(), origin: path.into(), depth: 0, bundle: None }
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn origin(&self) -> &str {
        &self.origin
    }

    pub(crate) fn zstd(&self) -> &'a ZstdDecoders {
        self.shared.zstd
    }

    pub(crate) fn budget(&self) -> &'a Budget {
        &self.shared.budget
    }

    /// For the same file, one layer further in. `offset` is where to report that this is too deep.
    pub(crate) fn deeper(&self, offset: u64) -> Result<Self> {
        if self.depth == NESTING {
            return Err(Fault::too_large(offset, format!("it is nested more than {NESTING} deep")));
        }
        Ok(Self { depth: self.depth + 1, ..self.clone() })
    }

    /// For a member of this package.
    pub(crate) fn member(&self, name: &str, offset: u64) -> Result<Self> {
        self.budget().member(offset)?;
        let name = words::clipped(name.trim_start_matches("./"), crate::input::clamped(NAME_BYTES));
        Ok(Self { path: format!("{}!{name}", self.path).into(), ..self.inside(offset)? })
    }

    /// For what is stored from `offset` on in this file.
    pub(crate) fn inside(&self, offset: u64) -> Result<Self> {
        Ok(Self { origin: format!("{}!{offset}", self.origin).into(), ..self.deeper(offset)? })
    }

    /// A compressed bundle says so first, and the plain bundle inside it leaves that standing.
    pub(crate) fn in_bundle(&self, offset: u64) -> Self {
        Self { bundle: self.bundle.or(Some(offset)), ..self.clone() }
    }

    /// A window on decompressed data whose size is not known beforehand, charged to the budget as it comes.
    pub(crate) fn unpacking<'w>(&'w self, codec: Codec, decoder: impl Read + Send + 'w) -> Window<'w> {
        let weight = if codec == Codec::Bzip2 { BZIP2_WEIGHT } else { 1 };
        Window::along(Charged { decoder, weight, budget: self.budget() }, ProblemKind::Damaged)
    }

    /// Announces a code object whose bytes are `extent` of the window, and hands them over if they are wanted.
    pub(crate) fn found(&self, window: &mut Window<'_>, extent: Range<u64>, object: &CodeObject) -> Result<()> {
        self.shared.observer.inspect(|observer| observer.found(object));
        for (delivery, order) in self.claim(Place::CodeObject { bundle: self.bundle, offset: object.offset }) {
            delivery.receive(order, window.exact(extent.start, extent.end - extent.start, "the code object")?);
        }
        Ok(())
    }

    /// Hands over what is stored at `offset`, if it is wanted. It may be cut short.
    pub(crate) fn passing(&self, window: &mut Window<'_>, offset: u64) -> Result<()> {
        for (delivery, order) in self.claim(Place::Stored(offset)) {
            delivery.receive(order, window.peek(offset, order.size)?);
        }
        Ok(())
    }

    fn claim(&self, place: Place) -> impl Iterator<Item = (&'a dyn Deliver, Order)> {
        let orders = move |delivery: &'a dyn Deliver| {
            delivery.claim(&self.origin, place).into_iter().map(move |order| (delivery, order))
        };
        self.shared.delivery.into_iter().flat_map(orders)
    }
}

struct Charged<'a, R> {
    decoder: R,
    weight: u64,
    budget: &'a Budget,
}

impl<R: Read> Read for Charged<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer)?;
        self.budget.expanded(read as u64 * self.weight)?;
        Ok(read)
    }
}
