//! AOTriton's `.aks2`: a short header, then a directory and one kernel's code objects in an xz stream.

use super::Finds;
use super::scan::{ScanPlan, scan};
use crate::codec::Codec;
use crate::context::Context;
use crate::input::{Cursor, Fields, Window};
use crate::problem::{Fault, Result};

pub(crate) const MAGIC: &[u8] = b"AKS2";

const HEADER_BYTES: u64 = 16;
const ROW_BYTES: u64 = 20;

pub(crate) fn read(window: &mut Window<'_>, context: &Context<'_>) -> Result<Finds> {
    let images = window.exact(0, HEADER_BYTES, "its header")?.u32_at(8).unwrap_or_default();
    let mut stream = Cursor::metered(window, HEADER_BYTES..u64::MAX, context.budget());
    let mut plain = context.unpacking(Codec::Xz, Codec::Xz.decoder(&mut stream, context.budget()));

    // An image of size 0 is a compilation that failed.
    let (mut position, mut expected) = (0, 0);
    for _ in 0..images {
        plain.release(position);
        let row = plain.exact(position, ROW_BYTES, "its directory")?;
        expected += usize::from(row.u32_at(12) != Some(0));
        position += ROW_BYTES + u64::from(row.u32_at(16).unwrap_or_default());
    }
    let mut finds = scan(&mut plain, ScanPlan::within(position..u64::MAX), context).0;
    plain.finish();
    let found = finds.objects.len();
    let miscounted = (found != expected && finds.faults.is_empty())
        .then(|| Fault::damaged(0, format!("it lists {expected} images, and {found} are code objects")));
    finds.faults.extend(plain.failure().or(miscounted).map(|fault| fault.within("the archive", 0)));
    Ok(finds)
}
