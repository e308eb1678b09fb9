//! Zips and wheels. A member that stays is copied as it is stored, with no new compression.

use std::io::Read;

use gfxfit_core::Source;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{MemberEdits, TWICE};
use crate::contents::Contents;
use crate::error::{Failure, Result, keep_unless};
use crate::record::{RecordChanges, folder_of_record};
use crate::storage::Spool;

/// Above this a member may need Zip64's sizes, even if deflate makes it a little larger.
const LARGE_MEMBER: u64 = 0xff00_0000;
const SIGNATURES: [&str; 4] = [".dist-info/RECORD.jws", ".dist-info/RECORD.p7s", ".signature.p7s", "META-INF/CERT.SF"];

impl From<ZipError> for Failure {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => Self::Io(error),
            _ => Self::Kept("its zip uses a feature that gfxfit does not write"),
        }
    }
}

pub(super) fn rewrite(old: &Contents, out: &mut Spool<'_>, members: &mut MemberEdits<'_>) -> Result<()> {
    let (mut old, mut new) = (ZipArchive::new(old.reader())?, ZipWriter::new(out));
    keep_unless(!old.has_duplicate_names(), TWICE)?;
    keep_unless(old.offset() == 0, "something comes before its zip")?;
    let names: Vec<String> = old.file_names_raw().map(|name| String::from_utf8_lossy(name).into_owned()).collect();
    let is_signature = |name: &String| SIGNATURES.iter().any(|ending| name.ends_with(ending));
    keep_unless(!names.iter().any(is_signature), "its package is signed, and a change would break that")?;
    new.set_raw_comment(old.comment().into())?;

    let (record, mut changes) =
        (names.iter().position(|name| folder_of_record(name) == Some("")), RecordChanges::default());
    for (index, name) in names.iter().enumerate().filter(|&(index, _)| Some(index) != record) {
        let member = old.by_index_raw(index)?;
        let (size, options, is_edited) =
            (member.size(), member.options(), member.is_file() && !members.of(name).is_empty());
        drop(member);
        if members.removes(name, size) {
            changes.remove(name);
            continue;
        }
        let replacement = if is_edited { members.replacement(name, &mut old.by_index(index)?)? } else { None };
        match replacement.as_ref().filter(|it| it.has_changed) {
            Some(replacement) => {
                add(&mut new, name, options, &replacement.contents)?;
                changes.write(name, name, &replacement.contents)?;
            }
            None => new.raw_copy_file(old.by_index_raw(index)?)?,
        }
        for (copy, contents) in replacement.iter().flat_map(|it| &it.copies) {
            add(&mut new, copy, options, contents)?;
            changes.write(copy, name, contents)?;
        }
    }
    if let Some(index) = record {
        let (mut member, mut rows) = (old.by_index(index)?, Vec::new());
        member.read_to_end(&mut rows)?;
        let rows = changes.applied_to(&rows, "")?.unwrap_or(rows);
        add(&mut new, &names[index], member.options(), &Contents::new(rows))?;
    }
    new.finish()?;
    Ok(())
}

fn add(zip: &mut ZipWriter<&mut Spool<'_>>, name: &str, options: SimpleFileOptions, contents: &Contents) -> Result<()> {
    zip.start_file(name, options.large_file(contents.size() > LARGE_MEMBER))?;
    Ok(contents.write_to(zip)?)
}
