//! pip's list of a package's files, `RECORD`, with the hash and the size of each.

use std::collections::HashMap;
use std::io;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use gfxfit_core::Source;
use sha2::{Digest, Sha256};

use crate::contents::Contents;

/// The rows that take the place of each file's own. Paths have slashes, and no `.` or `..`.
#[derive(Default)]
pub(crate) struct RecordChanges {
    /// `None` if the file is gone.
    replaced: HashMap<String, Option<Entry>>,
    copies: HashMap<String, Vec<(String, Entry)>>,
}

/// A hash and a size.
type Entry = [String; 2];

/// The folder that a record's paths begin in, if `path` is that of a record.
pub(crate) fn folder_of_record(path: &str) -> Option<&str> {
    let info = path.strip_suffix(".dist-info/RECORD")?;
    Some(info.rsplit_once('/').map_or("", |(folder, _)| folder))
}

/// With single slashes, and without `.` and what `..` undoes.
pub(crate) fn plain_path(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split(['/', '\\']).filter(|step| !["", "."].contains(step)) {
        if step != ".." || steps.pop_if(|last| *last != "..").is_none() {
            steps.push(step);
        }
    }
    steps.join("/")
}

impl RecordChanges {
    pub(crate) fn remove(&mut self, path: &str) {
        self.replaced.insert(plain_path(path), None);
    }

    /// `original` is the same path, unless the file is a copy.
    pub(crate) fn write(&mut self, path: &str, original: &str, contents: &Contents) -> io::Result<()> {
        let mut hash = Sha256::new();
        contents.chunks(0, |_, chunk| {
            hash.update(chunk);
            Ok(())
        })?;
        let entry = [format!("sha256={}", URL_SAFE_NO_PAD.encode(hash.finalize())), contents.size().to_string()];
        match path == original {
            true => _ = self.replaced.insert(plain_path(path), Some(entry)),
            false => self.copies.entry(plain_path(original)).or_default().push((plain_path(path), entry)),
        }
        Ok(())
    }

    /// `None` if it lists none of the files that changed.
    pub(crate) fn applied_to(&self, record: &[u8], folder: &str) -> io::Result<Option<Vec<u8>>> {
        let mut rows = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(record);
        let mut new = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        let (folder, mut has_changed) = (plain_path(folder), false);
        for row in rows.byte_records() {
            let row = row?;
            let listed = String::from_utf8_lossy(row.get(0).unwrap_or_default());
            let path = plain_path(&format!("{folder}/{listed}"));
            has_changed |= self.replaced.contains_key(&path) || self.copies.contains_key(&path);
            match self.replaced.get(&path) {
                Some(Some([hash, size])) => new.write_record([&*listed, hash, size])?,
                Some(None) => {}
                None => new.write_byte_record(&row)?,
            }
            for (copy, [hash, size]) in self.copies.get(&path).into_iter().flatten() {
                if let Some(listed) = copy.strip_prefix(&folder) {
                    new.write_record([listed.trim_start_matches('/'), hash, size])?;
                }
            }
        }
        Ok(Some(new.into_inner().map_err(io::Error::other)?).filter(|_| has_changed))
    }
}
