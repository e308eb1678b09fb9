//! From bytes to an [`Inventory`].

mod context;
mod file;
mod sniff;

use std::io::Read;

pub(crate) use context::Context;

use crate::fatbin::zstd::Decoders;
use crate::input::{Observer, Source, Window};
use crate::inventory::Inventory;
use crate::problem::ProblemKind;

/// Finds the GPU code in files.
///
/// Reading cannot fail: whatever is damaged or out of reach becomes one of the inventory's
/// [problems](Inventory::problems). Use one reader for many files, since it keeps its decompression buffers.
#[derive(Default)]
pub struct Reader<'a> {
    observer: Option<&'a dyn Observer>,
    zstd: Decoders,
}

impl<'a> Reader<'a> {
    /// A reader that reports to nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports progress and finds to `observer` while reading.
    #[must_use]
    pub fn observed_by(self, observer: &'a dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Reads a file that can be read at any offset, and touches only the parts that it needs.
    ///
    /// `path` only labels the results.
    pub fn read(&self, path: &str, source: &impl Source) -> Inventory {
        let context = Context::new(self, Some(source.size()));
        let inventory = read_input(path, Window::over(source), &context);
        context.complete();
        inventory
    }

    /// Reads a file that can only be read forwards, such as a pipe. The result is the same as from [`Reader::read`].
    pub fn read_stream(&self, path: &str, stream: impl Read + Send) -> Inventory {
        read_input(path, Window::along(stream, ProblemKind::Unreadable), &Context::new(self, None))
    }
}

fn read_input<'a>(path: &str, window: Window<'a>, context: &'a Context<'a>) -> Inventory {
    let read = move || file::read(path, &mut window.reporting_to(context), context);
    // From inside the pool, so that the reading thread is one of its threads and not one more.
    #[cfg(feature = "threads")]
    let read = move || rayon::scope(|_| read());
    read()
}
