//! Offload bundles, laid out as clang does it.

use std::io::{self, Read};
use std::ops::Range;

use gfxfit_core::Source;
use gfxfit_core::edits::{BundleEdit, Codec, NewEntry};
use md5::{Digest, Md5};

use crate::compress::compress;
use crate::contents::Contents;
use crate::error::{Failure, Result, keep_unless};
use crate::host_signs::ELSEWHERE;
use crate::relabel;
use crate::storage::{Scratch, Spool, Storage};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// What HIP's compiler aligns bundles and their entries to.
pub(crate) const ALIGNMENT: u64 = 4096;

/// Bundles that lay one after the other, as they are to be.
pub(crate) struct Packed {
    pub(crate) contents: Contents,
    /// The offset and the size of each.
    pub(crate) places: Vec<(u64, u64)>,
}

/// Those that lie in the fat binary's section, which is at `place`. No other may change.
pub(crate) fn within<'e>(place: &Range<u64>, edits: &'e [BundleEdit]) -> Result<Vec<&'e BundleEdit>> {
    let (inside, outside): (Vec<_>, Vec<_>) =
        edits.iter().partition(|it| place.start <= it.offset && it.offset + it.size <= place.end);
    keep_unless(outside.iter().all(|bundle| bundle.new.is_none()), ELSEWHERE)?;
    Ok(inside)
}

/// Rebuilds the bundles in `region`, which must hold nothing else. It begins at `start` in the file.
pub(crate) fn repack(region: &Contents, start: u64, edits: &[&BundleEdit], storage: &dyn Storage) -> Result<Packed> {
    const SHARED: &str = "something that gfxfit does not understand lies among its bundles";
    let alignment = common_alignment(edits.iter().map(|edit| edit.offset - start));
    let (mut scratch, mut contents, mut places, mut end) = (storage.scratch()?, Contents::default(), Vec::new(), 0);
    for edit in edits {
        let offset = edit.offset - start;
        keep_unless(offset >= end && region.slice(end..offset).is_blank()?, SHARED)?;
        end = offset + edit.size;
        let bundle = rebuilt(region.slice(offset..end), edit, storage, &mut *scratch)?;
        contents.pad_to(contents.size().next_multiple_of(alignment));
        places.push((contents.size(), bundle.size()));
        contents.append(bundle);
    }
    keep_unless(region.slice(end..region.size()).is_blank()?, SHARED)?;
    Ok(Packed { contents, places })
}

fn common_alignment(offsets: impl Iterator<Item = u64>) -> u64 {
    1 << offsets.fold(ALIGNMENT, |all, offset| all | offset).trailing_zeros()
}

fn rebuilt(old: Contents, edit: &BundleEdit, storage: &dyn Storage, scratch: &mut dyn Scratch) -> Result<Contents> {
    let Some(new) = &edit.new else { return Ok(old) };
    let magic = if edit.compression.is_some() { COMPRESSED_MAGIC } else { MAGIC };
    keep_unless(old.slice(0..magic.len() as u64).to_vec()? == magic, "it has changed since it was read")?;
    // A runtime that was built without zstd may be why a bundle is in zlib.
    let codec = if edit.compression.as_ref().is_some_and(|it| it.method == "zlib") { Codec::Zlib } else { Codec::Zstd };
    // What is compressed again is needed only until then.
    let mut brief = new.compressed_version.map(|_| storage.scratch()).transpose()?;
    let old = match &edit.compression {
        Some(compression) => {
            let stream = old.slice(header_size(compression.version)..old.size());
            unpacked(&stream, codec, &new.entries, if let Some(brief) = &mut brief { &mut **brief } else { scratch })?
        }
        None => old,
    };
    let plain = plain(&old, &new.entries)?;
    match new.compressed_version {
        Some(version) => compressed(&plain, version, codec, scratch),
        None => Ok(plain),
    }
}

/// The plain bundle, with zeros in place of all but these entries.
fn unpacked(stream: &Contents, codec: Codec, entries: &[NewEntry], scratch: &mut dyn Scratch) -> io::Result<Contents> {
    let mut wanted: Vec<_> = entries.iter().filter(|entry| entry.size > 0).collect();
    wanted.sort_by_key(|entry| entry.offset);
    codec.decode(stream.reader(), stream.size(), |stream| {
        let mut plain = Contents::default();
        for entry in wanted {
            io::copy(&mut stream.take(entry.offset.saturating_sub(plain.size())), &mut io::sink())?;
            plain.pad_to(entry.offset);
            let rest = (entry.offset + entry.size).saturating_sub(plain.size());
            plain.append(Spool::all_of(&mut stream.take(rest), scratch)?);
        }
        Ok(plain)
    })
}

fn plain(old: &Contents, entries: &[NewEntry]) -> Result<Contents> {
    const ROW_BYTES: usize = 24;
    let alignment = common_alignment(entries.iter().filter(|entry| entry.size > 0).map(|entry| entry.offset));
    let mut table = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let table_size = (table.len() + entries.iter().map(|entry| ROW_BYTES + entry.id.len()).sum::<usize>()) as u64;
    let mut bundle = Contents::zeros(table_size);
    for entry in entries {
        let payload = old.slice(entry.offset..entry.offset.saturating_add(entry.size));
        keep_unless(payload.size() == entry.size, "it has changed since it was read")?;
        bundle.pad_to(bundle.size().next_multiple_of(alignment));
        table.extend([bundle.size(), entry.size, entry.id.len() as u64].into_iter().flat_map(u64::to_le_bytes));
        table.extend(entry.id.as_bytes());
        bundle.append(match &entry.relabel {
            Some(relabel) => relabel::code_object(payload, relabel)?,
            None => payload,
        });
    }
    Ok(bundle.with_replaced(0..table_size, Contents::new(table)))
}

fn header_size(version: u16) -> u64 {
    match version {
        1 => 20,
        2 => 24,
        _ => 32,
    }
}

fn compressed(plain: &Contents, version: u16, codec: Codec, scratch: &mut dyn Scratch) -> Result<Contents> {
    let (mut spool, mut hash) = (Spool::new(scratch), Md5::new());
    compress(codec, Some(plain.size()), &mut spool, &mut |out| {
        Ok(plain.chunks(0, |_, chunk| {
            hash.update(chunk);
            out.write_all(chunk)
        })?)
    })?;
    let stream = spool.finish()?;
    let total = header_size(version) + stream.size();
    let narrow = |size: u64| {
        let size =
            u32::try_from(size).map_err(|_| Failure::Kept("a bundle would be too large for its compressed format"));
        size.map(u32::to_le_bytes)
    };
    let sizes = match version {
        1 => narrow(plain.size())?.to_vec(),
        2 => [narrow(total)?, narrow(plain.size())?].concat(),
        _ => [total.to_le_bytes(), plain.size().to_le_bytes()].concat(),
    };
    let method = u16::from(codec == Codec::Zstd);
    let header = [COMPRESSED_MAGIC, &version.to_le_bytes(), &method.to_le_bytes(), &sizes, &hash.finalize()[..8]];
    let mut bundle = Contents::new(header.concat());
    bundle.append(stream);
    Ok(bundle)
}
