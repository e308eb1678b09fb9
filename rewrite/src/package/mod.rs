//! Wheels, zips and tar archives. Members keep their order, names and attributes, and none is ever unpacked by its name.

mod tar;
mod zip;

use std::collections::HashMap;
use std::io::{self, Read};

use gfxfit_core::edits::{Codec, Container, Edit, FileEdit};
use gfxfit_core::{FilePath, Source};

use crate::contents::Contents;
use crate::error::{Failure, Result, keep_unless, or_kept};
use crate::file;
use crate::record::plain_path;
use crate::report::FileChange;
use crate::storage::{Spool, Storage};

const NOT_WRITTEN: &str = "gfxfit writes no packages but wheels, zips and tar archives. Unpack it, and give the folder";
const TWICE: &str = "its package has two members of one name";
const HEAD_BYTES: u64 = 512;

/// Also gives what became of each edit, in their order.
pub(crate) fn edited(
    old: &Contents,
    edits: &[&FileEdit],
    storage: &dyn Storage,
) -> Result<(Contents, Vec<FileChange>)> {
    let (mut members, mut scratch) = (MemberEdits::new(edits, storage), storage.scratch()?);
    let mut new = Spool::new(&mut *scratch);
    match Container::of(&old.slice(0..HEAD_BYTES).to_vec()?).ok_or(Failure::Kept(NOT_WRITTEN))? {
        Container::Zip => zip::rewrite(old, &mut new, &mut members)?,
        Container::Tar => tar::rewrite(old, Codec::Stored, &mut new, &mut members)?,
        Container::Compressed(codec) => {
            let mut head = Vec::new();
            codec.decode(old.reader(), old.size(), |inner| inner.take(HEAD_BYTES).read_to_end(&mut head))?;
            keep_unless(Container::of(&head) == Some(Container::Tar), NOT_WRITTEN)?;
            tar::rewrite(old, codec, &mut new, &mut members)?;
        }
    }
    Ok((new.finish()?, members.into_changes()))
}

/// The edits of one package's members, and what has become of each so far.
struct MemberEdits<'a> {
    edits: &'a [&'a FileEdit],
    changes: Vec<Option<FileChange>>,
    /// The indexes of the edits for each name of a file.
    by_name: HashMap<String, Vec<usize>>,
    storage: &'a dyn Storage,
}

/// What to write in place of a member that is edited.
struct Replacement {
    /// The same as before, if only copies are made.
    contents: Contents,
    has_changed: bool,
    copies: Vec<(String, Contents)>,
}

fn name_in_package(path: &FilePath) -> &str {
    path.members().next().unwrap_or_default()
}

impl<'a> MemberEdits<'a> {
    fn new(edits: &'a [&'a FileEdit], storage: &'a dyn Storage) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, edit) in edits.iter().enumerate() {
            for name in [&edit.path].into_iter().chain(&edit.other_names) {
                by_name.entry(plain_path(name_in_package(name))).or_default().push(index);
            }
        }
        Self { edits, changes: vec![None; edits.len()], by_name, storage }
    }

    fn of(&self, name: &str) -> Vec<usize> {
        self.by_name.get(&plain_path(name)).cloned().unwrap_or_default()
    }

    /// Whether this file or link is to be left out.
    fn removes(&mut self, name: &str, size: u64) -> bool {
        let removal = self.of(name).into_iter().find(|&index| self.edits[index].edit == Edit::Remove);
        let Some(index) = removal else { return false };
        self.changes[index].get_or_insert(FileChange::removed(self.edits[index], size));
        true
    }

    /// `None` if the member stays as it is, and then `data` is not read.
    fn replacement(&mut self, name: &str, data: &mut dyn Read) -> Result<Option<Replacement>> {
        let indexes = self.of(name);
        if indexes.is_empty() {
            return Ok(None);
        }
        let old = Spool::all_of(data, &mut *self.storage.scratch()?)?;
        let mut new = Replacement { contents: old.clone(), has_changed: false, copies: Vec::new() };
        for index in indexes {
            keep_unless(self.changes[index].is_none(), TWICE)?;
            self.changes[index] = Some(self.apply(self.edits[index], &old, &mut new)?);
        }
        Ok(Some(new))
    }

    fn apply(&self, member: &FileEdit, old: &Contents, new: &mut Replacement) -> io::Result<FileChange> {
        let (Edit::Rewrite(edit) | Edit::Copy(_, edit)) = &member.edit else {
            return Ok(FileChange::kept(member, &member.reason));
        };
        let edited = match or_kept(file::edited(old, member, edit, self.storage))? {
            Ok(edited) => edited,
            Err(why) => return Ok(FileChange::kept(member, why)),
        };
        let change = FileChange::written(member, &edited);
        match &member.edit {
            Edit::Copy(path, _) => new.copies.push((name_in_package(path).to_owned(), edited.contents)),
            _ => (new.contents, new.has_changed) = (edited.contents, true),
        }
        Ok(change)
    }

    fn into_changes(self) -> Vec<FileChange> {
        let unmatched = |edit| FileChange::kept(edit, "its package stores it under another name");
        self.changes
            .into_iter()
            .zip(self.edits)
            .map(|(change, edit)| change.unwrap_or_else(|| unmatched(edit)))
            .collect()
    }
}
