//! One file's new contents.

use gfxfit_core::Source;
use gfxfit_core::edits::{ContentEdit, FileEdit};

use crate::contents::Contents;
use crate::error::{Result, keep_unless};
use crate::storage::Storage;
use crate::{bundle, elf, pe, relabel};

pub(crate) struct Edited {
    pub(crate) contents: Contents,
    /// What the file has lost besides, in a sentence.
    pub(crate) remark: Option<&'static str>,
}

pub(crate) fn edited(old: &Contents, file: &FileEdit, edit: &ContentEdit, storage: &dyn Storage) -> Result<Edited> {
    keep_unless(file.size == Some(old.size()), "it is compressed as a whole, or has changed since it was read")?;
    let contents = match edit {
        ContentEdit::Host(edit) if old.slice(0..4).to_vec()? != goblin::elf::header::ELFMAG => {
            return pe::edited(old.clone(), edit, storage);
        }
        ContentEdit::Host(edit) => elf::edited(old.clone(), edit, storage)?,
        ContentEdit::Bundles(edits) => bundle::repack(old, 0, &Vec::from_iter(edits), storage)?.contents,
        ContentEdit::CodeObject(relabel) => relabel::code_object(old.clone(), relabel)?,
        ContentEdit::Catalogue(relabel) => relabel::catalogue(old.clone(), &relabel.from, &relabel.to)?,
    };
    Ok(Edited { contents, remark: None })
}
