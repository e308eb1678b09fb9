//! How parsers hand bytes over in a second read.

use crate::inventory::Origin;

/// Where something lies in a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    CodeObject {
        bundle: Option<u64>,
        offset: u64,
    },
    /// Whatever begins at this offset, as it is stored: a whole bundle, say.
    Stored(u64),
}

pub(crate) trait Recipient: Sync {
    /// How many bytes it awaits from there at most, or `None` if it awaits nothing.
    fn awaits(&self, origin: &Origin, place: Place) -> Option<u64>;
    fn receive(&self, origin: &Origin, place: Place, bytes: &[u8]);
}
