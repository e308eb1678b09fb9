//! Tar archives, header by header, so that owners, times and extended attributes stay as they are.

use std::io::{self, Read, Write};

use gfxfit_core::Source;
use gfxfit_core::edits::Codec;
use tar::{Archive, Builder, EntryType, Header, PaxExtensions};

use super::MemberEdits;
use crate::compress::compress;
use crate::contents::Contents;
use crate::error::{Result, keep_unless};
use crate::record::plain_path;

/// conda checks each file of a package against this.
const CONDA_INDEX: &str = "info/paths.json";

type Output<'w> = Builder<&'w mut dyn Write>;

/// The headers that come before a member to say more about it, with their data.
#[derive(Default)]
struct Extensions(Vec<(Header, Vec<u8>)>);

pub(super) fn rewrite(old: &Contents, codec: Codec, out: &mut dyn Write, members: &mut MemberEdits<'_>) -> Result<()> {
    compress(codec, None, out, &mut |out| codec.decode(old.reader(), old.size(), |old| copy_members(old, out, members)))
}

fn copy_members(old: &mut dyn Read, out: &mut dyn Write, members: &mut MemberEdits<'_>) -> Result<()> {
    let (mut old, mut new, mut pending) = (Archive::new(old), Builder::new(out), Extensions::default());
    for entry in old.entries()?.raw(true) {
        let mut entry = entry?;
        let header = entry.header().clone();
        let kind = header.entry_type();
        if matches!(kind, EntryType::GNULongName | EntryType::GNULongLink | EntryType::XHeader) {
            let mut data = Vec::new();
            entry.read_to_end(&mut data)?;
            pending.0.push((header, data));
            continue;
        }
        let extensions = std::mem::take(&mut pending);
        let name = extensions.name(&header);
        let has_long_size =
            extensions.records().any(|(key, size)| key == "size" && size != entry.size().to_string().as_bytes());
        keep_unless(!has_long_size, "its archive has a member of 8 GB or more")?;
        keep_unless(
            plain_path(&name) != CONDA_INDEX,
            "it is in a conda package, whose index would no longer be right",
        )?;
        if members.removes(&name, entry.size()) {
            continue;
        }
        let is_file = matches!(kind, EntryType::Regular | EntryType::Continuous);
        let Some(replacement) = (if is_file { members.replacement(&name, &mut entry)? } else { None }) else {
            extensions.0.iter().try_for_each(|(header, data)| new.append(header, &data[..]))?;
            new.append(&header, entry)?;
            continue;
        };
        add(&mut new, &name, (&header, &extensions), &replacement.contents)?;
        for (copy, contents) in &replacement.copies {
            add(&mut new, copy, (&header, &extensions), contents)?;
        }
    }
    Ok(new.finish()?)
}

/// With the attributes of an old member.
fn add(new: &mut Output<'_>, name: &str, like: (&Header, &Extensions), contents: &Contents) -> io::Result<()> {
    let mut header = like.0.clone();
    let is_named_so = header.path_bytes() == name.as_bytes();
    if !is_named_so {
        // `set_path` is not implemented for wasm32. A reader that knows no pax headers gets the name's start.
        let field = &mut header.as_old_mut().name;
        field.fill(0);
        field.iter_mut().zip(name.bytes()).for_each(|(slot, byte)| *slot = byte);
        header.as_ustar_mut().into_iter().for_each(|ustar| ustar.prefix.fill(0));
    }
    let path = (header.path_bytes() != name.as_bytes()).then_some(("path", name.as_bytes()));
    new.append_pax_extensions(like.1.records().filter(|(key, _)| !["path", "size"].contains(key)).chain(path))?;
    header.set_size(contents.size());
    header.set_cksum();
    new.append(&header, contents.reader())
}

impl Extensions {
    fn data_of(&self, kind: EntryType) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter(move |(header, _)| header.entry_type() == kind).map(|(_, data)| &data[..])
    }

    fn records(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let records = self.data_of(EntryType::XHeader).flat_map(PaxExtensions::new).flatten();
        records.filter_map(|record| Some((record.key().ok()?, record.value_bytes())))
    }

    fn name(&self, header: &Header) -> String {
        let long = self.records().filter(|(key, _)| *key == "path").map(|(_, path)| path);
        let long = self.data_of(EntryType::GNULongName).chain(long).last();
        String::from_utf8_lossy(long.unwrap_or(&header.path_bytes())).trim_end_matches('\0').to_owned()
    }
}
