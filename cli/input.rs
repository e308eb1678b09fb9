//! From paths to an inventory: files, folders and pipes.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxfit_core::{Inventory, Reader, Source};
use positioned_io::ReadAt;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::progress::Progress;
use crate::text_input::STDIN;

/// Each thread may hold a decompression window of over 100 MB, and more threads than this gain little.
const MOST_THREADS: usize = 8;

enum Input {
    File { path: PathBuf, size: u64 },
    Stream { path: PathBuf },
    Unreadable { path: PathBuf, error: io::Error },
}

pub(crate) fn read(paths: &[PathBuf]) -> Result<Inventory> {
    let mut inputs = Vec::new();
    for path in paths {
        inputs.extend(expand(path).with_context(|| format!("cannot read {}", path.display()))?);
    }
    let size = |input: &Input| match input {
        Input::File { size, .. } => Some(*size),
        Input::Stream { .. } => None,
        Input::Unreadable { .. } => Some(0),
    };
    let progress = Progress::new(inputs.iter().map(size).sum());
    let reader = Reader::new().observed_by(&progress);
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let inventories: Vec<Inventory> =
        pool.install(|| inputs.into_par_iter().map(|input| input.read(&reader)).collect());
    Ok(inventories.into_iter().collect())
}

/// A path that the user gave must open. What is found below it becomes a problem if it does not.
fn expand(path: &Path) -> io::Result<Vec<Input>> {
    let metadata = (path != Path::new(STDIN)).then(|| fs::metadata(path)).transpose()?;
    match metadata {
        Some(metadata) if metadata.is_dir() => fs::read_dir(path).and_then(|_| walk(path)),
        Some(metadata) if metadata.is_file() => {
            File::open(path).map(|_| vec![Input::File { path: path.to_owned(), size: metadata.len() }])
        }
        _ => Ok(vec![Input::Stream { path: path.to_owned() }]),
    }
}

/// Each regular file once. Links are followed only out of the folder, as `libfoo.so` is usually `libfoo.so.1` again.
fn walk(folder: &Path) -> io::Result<Vec<Input>> {
    let root = folder.canonicalize()?;
    let mut followed = HashSet::new();
    let is_new = |entry: &walkdir::DirEntry| {
        let leads_outside =
            |target: PathBuf| !target.starts_with(&root) && !root.starts_with(&target) && followed.insert(target);
        entry.depth() == 0 || !entry.path_is_symlink() || entry.path().canonicalize().is_ok_and(leads_outside)
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_new);
    let input = |entry: walkdir::Result<walkdir::DirEntry>| match entry.and_then(|entry| Ok((entry.metadata()?, entry)))
    {
        // Pipes and devices hold no files, and reading one could wait for ever.
        Ok((metadata, entry)) => {
            metadata.is_file().then(|| Input::File { path: entry.into_path(), size: metadata.len() })
        }
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            let leads_nowhere = path.is_symlink()
                && !path
                    .try_exists()
                    .unwrap_or(error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::PermissionDenied));
            error.into_io_error().filter(|_| !leads_nowhere).map(|error| Input::Unreadable { path, error })
        }
    };
    Ok(entries.filter_map(input).collect())
}

impl Input {
    fn read(self, reader: &Reader<'_>) -> Inventory {
        let (Self::File { path, .. } | Self::Stream { path } | Self::Unreadable { path, .. }) = &self;
        let (path, label) = (path.clone(), path.to_string_lossy().into_owned());
        let inventory = match self {
            Self::File { size, .. } => File::open(path).map(|file| reader.read(&label, &OpenFile { file, size })),
            Self::Stream { .. } if label == STDIN => Ok(reader.read_stream(&label, io::stdin())),
            Self::Stream { .. } => File::open(path).map(|pipe| reader.read_stream(&label, pipe)),
            Self::Unreadable { error, .. } => Err(error),
        };
        inventory.unwrap_or_else(|error| Inventory::unreadable(&label, &error))
    }
}

struct OpenFile {
    file: File,
    size: u64,
}

impl Source for OpenFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(offset, buffer)
    }
}
