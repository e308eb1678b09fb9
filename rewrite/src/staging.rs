//! Carrying out the edits, file by file, and reading each result again.

use std::collections::{BTreeMap, HashSet};
use std::io;

use gfxfit_core::edits::{self, Edit, FileEdit};
use gfxfit_core::{FilePath, Inventory, Reader, Source};

use crate::contents::Contents;
use crate::error::{Error, or_kept};
use crate::progress::{OnProgress, Watched};
use crate::record::{RecordChanges, folder_of_record};
use crate::report::{FileAction, FileChange};
use crate::storage::Storage;
use crate::{file, package};

/// The result, before it is put in place.
pub(crate) struct Staged {
    pub(crate) inventory: Inventory,
    pub(crate) files: Vec<FileChange>,
    pub(crate) size: u64,
}

struct Staging<'a> {
    storage: &'a mut dyn Storage,
    reader: Reader<'static>,
    files: Vec<FileChange>,
    size: u64,
    /// The paths that no longer have what the old inventory says.
    gone: HashSet<String>,
    read_again: Vec<Inventory>,
    /// Kept only if the input has installed packages.
    records: Option<RecordChanges>,
}

pub(crate) fn stage(
    old: &Inventory,
    edits: &[FileEdit],
    storage: &mut dyn Storage,
    on_progress: &OnProgress,
) -> Result<Staged, Error> {
    let is_record = |path: &&FilePath| *path == path.input() && folder_of_record(&path.replace('\\', "/")).is_some();
    let records: Vec<&FilePath> = old.other_files().iter().map(|file| &file.path).filter(is_record).collect();
    let mut staging = Staging {
        size: storage.size(),
        storage,
        reader: Reader::new(),
        files: Vec::new(),
        gone: HashSet::new(),
        read_again: Vec::new(),
        records: (!records.is_empty()).then(RecordChanges::default),
    };
    let failed = |path: &str, cause| Error::Io { path: path.to_owned(), cause };

    let (mut by_input, mut whole) = (BTreeMap::<&str, Vec<&FileEdit>>::new(), 0);
    for file in edits {
        let copy = if let Edit::Copy(copy, _) = &file.edit { copy } else { &file.path };
        let obstacle = [&file.path, copy].into_iter().find_map(|path| staging.storage.obstacle(path.input()));
        match (&file.edit, obstacle) {
            (Edit::Keep, _) => staging.files.push(FileChange::kept(file, &file.reason)),
            (_, Some(why)) => staging.files.push(FileChange::kept(file, why)),
            _ => by_input.entry(file.path.input()).or_default().push(file),
        }
    }
    for path in by_input.keys() {
        whole += staging.storage.open(path).map_err(|cause| failed(path, cause))?.size();
    }
    for (path, files) in by_input {
        let old = staging.storage.open(path).map(|file| Watched::part_of(whole, file, on_progress));
        let staged = old.and_then(|old| match files[0].path == path {
            true => files.iter().try_for_each(|file| staging.file(&old, file)),
            false => staging.package(&old, path, &files),
        });
        staged.map_err(|cause| failed(path, cause))?;
    }
    if let Some(changes) = staging.records.take() {
        records.iter().try_for_each(|path| staging.record(path, &changes).map_err(|cause| failed(path, cause)))?;
    }

    let Staging { mut files, size, gone, read_again, .. } = staging;
    files.sort_by(|one, other| one.path.cmp(&other.path));
    let inventory = edits::after(old, &gone.iter().map(String::as_str).collect(), read_again.into_iter().collect());
    Ok(Staged { inventory, files, size })
}

impl Staging<'_> {
    fn file(&mut self, old: &Contents, file: &FileEdit) -> io::Result<()> {
        let (path, edit) = match &file.edit {
            Edit::Rewrite(edit) => (&file.path, edit),
            Edit::Copy(copy, edit) => (copy, edit),
            Edit::Keep => return Ok(()),
            Edit::Remove => {
                self.remove(file, old.size());
                return Ok(());
            }
        };
        let change = match or_kept(file::edited(old, file, edit, self.storage))? {
            Ok(new) => {
                self.write(path, &file.path, old, &new.contents)?;
                FileChange::written(file, &new)
            }
            Err(why) => FileChange::kept(file, why),
        };
        self.files.push(change);
        Ok(())
    }

    fn remove(&mut self, file: &FileEdit, size: u64) {
        for path in [&file.path].into_iter().chain(&file.other_names) {
            if self.storage.obstacle(path).is_none() {
                self.storage.stage_removal(path);
            }
            self.gone.insert(path.to_string());
            self.records.iter_mut().for_each(|records| records.remove(path));
        }
        self.size = self.size.saturating_sub(size);
        self.files.push(FileChange::removed(file, size));
    }

    fn package(&mut self, old: &Contents, path: &str, members: &[&FileEdit]) -> io::Result<()> {
        match or_kept(package::edited(old, members, self.storage))? {
            Ok((new, changes)) => {
                if changes.iter().any(|change| change.action != FileAction::Kept) {
                    self.write(path, path, old, &new)?;
                }
                self.files.extend(changes);
            }
            Err(why) => self.files.extend(members.iter().map(|member| FileChange::kept(member, why))),
        }
        Ok(())
    }

    /// pip goes by its record to uninstall a package.
    fn record(&mut self, path: &FilePath, changes: &RecordChanges) -> io::Result<()> {
        if self.storage.obstacle(path).is_some() {
            return Ok(());
        }
        let (old, with_slashes) = (self.storage.open(path)?, path.replace('\\', "/"));
        if let Some(new) = changes.applied_to(&old.to_vec()?, folder_of_record(&with_slashes).unwrap_or_default())? {
            let new = Contents::new(new);
            self.write(path, path, &old, &new)?;
            let sizes = [old.size(), new.size()].map(Some);
            self.files.push(FileChange::new(
                path,
                FileAction::Rewritten,
                "its list of files is brought up to date",
                sizes,
            ));
        }
        Ok(())
    }

    /// `old` is what `original` holds.
    fn write(&mut self, path: &str, original: &str, old: &Contents, new: &Contents) -> io::Result<()> {
        let staged = self.storage.stage(path, original, new)?;
        self.read_again.push(self.reader.read(path, &staged));
        self.records.iter_mut().try_for_each(|records| records.write(path, original, &staged))?;
        self.gone.insert(path.to_owned());
        self.size = (self.size + staged.size()).saturating_sub(if path == original { old.size() } else { 0 });
        Ok(())
    }
}
