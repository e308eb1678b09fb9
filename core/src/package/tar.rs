//! Tar archives. The tar crate decodes the headers; its own walker cannot hand members to other threads.

use tar::{EntryType, Header, PaxExtensions};

use super::Members;
use crate::input::c_string;
use crate::limits::NAME_BYTES;
use crate::problem::{Fault, Result};

const BLOCK: u64 = 512;
const CHECKSUM: std::ops::Range<usize> = 148..156;
/// Extended attributes can make these long.
const PAX_BYTES: u64 = 1 << 20;

/// The oldest tar format has no magic, so this goes by the checksum.
pub(super) fn is_tar(head: &[u8]) -> bool {
    head.get(..512).is_some_and(|block| {
        let sum =
            block.iter().enumerate().map(|(at, &byte)| u32::from(if CHECKSUM.contains(&at) { b' ' } else { byte }));
        Header::from_byte_slice(block).cksum().is_ok_and(|stored| stored == sum.sum::<u32>())
    })
}

/// What extension headers say about the member that follows them.
#[derive(Default)]
struct Extended {
    name: Option<String>,
    size: Option<u64>,
    sparse: bool,
}

pub(super) fn walk(members: &mut Members<'_, '_, '_>) -> Result<()> {
    let (mut position, mut extended) = (0, Extended::default());
    loop {
        members.window.release(position);
        let block = members.window.exact(position, BLOCK, "its list of members")?;
        if block.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        let header = Header::from_byte_slice(block).clone();
        let size = header
            .entry_size()
            .ok()
            .filter(|_| is_tar(block))
            .ok_or_else(|| Fault::damaged(position, "a member's header is corrupt"))?;
        let mut start = position + BLOCK;
        let size = match header.entry_type() {
            EntryType::GNULongName => {
                extended.name = Some(c_string(members.window.exact(start, size.min(NAME_BYTES), "a member's name")?));
                size
            }
            EntryType::XHeader => {
                extended.read_pax(members.window.exact(start, size.min(PAX_BYTES), "a member's header")?);
                size
            }
            EntryType::GNULongLink | EntryType::XGlobalHeader => size,
            kind => {
                let Extended { name, size: extended_size, sparse } = std::mem::take(&mut extended);
                let (name, size) =
                    (name.unwrap_or_else(|| c_string(&header.path_bytes())), extended_size.unwrap_or(size));
                let mut has_more_map = kind.is_gnu_sparse() && header.as_gnu().is_some_and(tar::GnuHeader::is_extended);
                while has_more_map {
                    members.window.release(start);
                    has_more_map = members.window.exact(start, BLOCK, "a member's header")?[504] != 0;
                    start += BLOCK;
                }
                // A link is another name for a member that is counted already.
                if sparse || kind.is_gnu_sparse() {
                    members.skipped(&name, position, "it is stored as a sparse file")?;
                } else if (kind.is_file() || kind.is_contiguous()) && !name.ends_with('/') {
                    members.stored(&name, start..start.saturating_add(size))?;
                }
                size
            }
        };
        position = start
            .saturating_add(size)
            .checked_next_multiple_of(BLOCK)
            .ok_or_else(|| Fault::truncated(position, "a member"))?;
    }
}

impl Extended {
    fn read_pax(&mut self, records: &[u8]) {
        for record in PaxExtensions::new(records).map_while(std::io::Result::ok) {
            match record.key_bytes() {
                b"path" => self.name = Some(c_string(record.value_bytes())),
                b"size" => self.size = record.value().ok().and_then(|size| size.parse().ok()),
                key => self.sparse |= key.starts_with(b"GNU.sparse."),
            }
        }
    }
}
