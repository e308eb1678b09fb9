//! One file's new contents.

use gfxfit_core::Source;
use gfxfit_core::edits::{ContentEdit, FileEdit};

use crate::contents::Contents;
use crate::error::{Result, keep_unless};
use crate::storage::Storage;
use crate::{bundle, elf, relabel};

pub(crate) fn edited(old: &Contents, file: &FileEdit, edit: &ContentEdit, storage: &dyn Storage) -> Result<Contents> {
    keep_unless(file.size == Some(old.size()), "it is compressed as a whole, or has changed since it was read")?;
    match edit {
        ContentEdit::Host(edit) => elf::edited(old.clone(), edit, storage),
        ContentEdit::Bundles(edits) => Ok(bundle::repack(old, 0, &Vec::from_iter(edits), storage)?.contents),
        ContentEdit::CodeObject(relabel) => relabel::code_object(old.clone(), relabel),
        ContentEdit::Catalogue(relabel) => relabel::catalogue(old.clone(), &relabel.from, &relabel.to),
    }
}
