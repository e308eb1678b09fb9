//! A host binary, by either of two routes that must agree.
//!
//! The section walk reads the tables first, goes straight to the fat binary and leaves out sections that cannot hold
//! GPU code. The forward scan passes over everything and meets the tables last.

mod coff;
mod dynamic;
mod elf;
mod imports;
mod layout;
mod linker;
mod memo;
mod openmp;
#[cfg(test)]
mod tests;
mod versions;

use std::ops::Range;

pub(crate) use coff::{Coff, is_coff_object, is_pe};
pub(crate) use elf::HostElf;
pub(super) use memo::Memo;

use self::layout::Layout;
use super::Finds;
use super::scan::{ScanPlan, scan};
use crate::context::Context;
use crate::input::Window;
use crate::inventory::{FileKind, Kpack};
use crate::mach::Usage;
use crate::problem::{Fault, Result};

/// A format of host binary, opened as far as its first headers.
pub(crate) trait HostFormat: Sized {
    fn open(window: &mut Window<'_>) -> Result<Self>;
    fn kind(&self) -> FileKind;
    /// Where the first headers say that the file ends.
    fn declared_end(&self) -> u64;
    /// The tables that [`HostFormat::layout`] will read.
    fn tables(&self) -> Vec<Range<u64>>;
    fn layout(&self, window: &mut Window<'_>) -> Result<Layout>;
}

fn scan_plan<'m>(host: &impl HostFormat, layout: Option<&Layout>) -> ScanPlan<'m> {
    let whole = ScanPlan { declared_end: host.declared_end(), usage: Usage::Registered, ..ScanPlan::everything() };
    match layout {
        Some(layout) => ScanPlan { ranges: layout.ranges_to_scan(), ..whole },
        None => whole,
    }
}

/// How [`read`] would scan a file that can be read at any offset.
pub(crate) fn planned_scan<H: HostFormat>(window: &mut Window<'_>) -> Option<ScanPlan<'static>> {
    let host = H::open(window).ok()?;
    Some(scan_plan(&host, host.layout(window).ok().as_ref()))
}

/// `None` unless its GPU code is kept in kpack archives.
pub(crate) fn kpack_search_paths<H: HostFormat>(window: &mut Window<'_>) -> Option<Vec<String>> {
    match H::open(window).ok()?.layout(window).ok()?.kpack? {
        Kpack::Reference { search_paths, .. } => Some(search_paths),
        Kpack::Archive { .. } => None,
    }
}

pub(crate) fn read<'a, H: HostFormat>(window: &mut Window<'a>, context: &Context<'a>) -> (FileKind, Finds) {
    let host = match H::open(window) {
        Ok(host) => host,
        Err(fault) => {
            let finds = scan(window, ScanPlan::everything(), context).0;
            return (FileKind::Data, [finds, fault.within("the file", 0).into()].into_iter().collect());
        }
    };
    let with_requirements = |layout: Result<Layout>, window: &mut Window<'_>, finds: &mut Finds| -> Result<Layout> {
        let layout = layout?;
        finds.requirements = layout.requirements(window, finds)?;
        Ok(layout)
    };
    let (layout, finds, covered) = if window.is_seekable() {
        let layout = host.layout(window);
        let (mut finds, covered) = scan(window, scan_plan(&host, layout.as_ref().ok()), context);
        (with_requirements(layout, window, &mut finds), finds, covered)
    } else {
        let mut memo = Memo::new(host.tables());
        let (mut finds, covered) = scan(window, ScanPlan { memo: Some(&mut memo), ..scan_plan(&host, None) }, context);
        memo.size = window.finish();
        let remembered = &mut Window::over(&memo);
        let layout = match memo.is_full() {
            true => Err(Fault::too_large(0, "its tables are too large to remember while reading forwards")),
            false => host.layout(remembered),
        };
        (with_requirements(layout, remembered, &mut finds), finds, covered)
    };
    let kind = if layout.as_ref().is_ok_and(Layout::is_debug_file) { FileKind::DebugInfo } else { host.kind() };
    let from_layout = layout.map(|layout| layout.into_finds(&covered, &finds.faults)).unwrap_or_else(|fault| {
        let offset = fault.offset;
        fault.within("the file", offset).into()
    });
    (kind, [finds, from_layout].into_iter().collect())
}
