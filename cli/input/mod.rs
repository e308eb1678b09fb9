//! From paths to an inventory: files, folders and pipes.

mod folder;
mod libraries;
mod progress;
pub(crate) mod text;

use std::fs::{self, File};
use std::io::{self, Read};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxfit_core::live::Fingerprint;
use gfxfit_core::privacy::short_path;
use gfxfit_core::{Extraction, FolderEntry, Inventory, Reader, Source};
use positioned_io::ReadAt;
use rayon::prelude::*;

pub(crate) use self::libraries::{Linker, with_libraries};
use self::progress::Progress;

pub(crate) const STDIN: &str = "-";

/// Each thread may hold a decompression window of over 100 MB, and more threads than this gain little.
const MOST_THREADS: usize = 8;

pub(crate) struct Inputs(Vec<Input>);

enum Input {
    File { path: PathBuf, size: u64 },
    Stream { path: PathBuf },
    Spooled { path: PathBuf, copy: OpenFile },
    Unreadable { path: PathBuf, error: io::Error },
    Link { path: PathBuf, target: Option<PathBuf> },
}

impl Inputs {
    pub(crate) fn at(paths: &[PathBuf]) -> Result<Self> {
        let mut inputs = Vec::new();
        for path in paths {
            inputs.extend(expand(path).with_context(|| format!("cannot read {}", path.display()))?);
        }
        Ok(Self(inputs))
    }

    /// Files that the user did not name, so that one which does not open is a problem and no error.
    fn found(paths: Vec<PathBuf>) -> Self {
        let inputs = |path: PathBuf| expand(&path).unwrap_or_else(|error| vec![Input::Unreadable { path, error }]);
        Self(paths.into_iter().flat_map(inputs).collect())
    }

    /// Copies each pipe to a nameless temporary file, so that it can be read twice.
    pub(crate) fn spooled(self) -> Result<Self> {
        let spool = |input| {
            let Input::Stream { path } = input else { return Ok(input) };
            let mut file = tempfile::tempfile()?;
            let size = io::copy(&mut open_stream(&path)?, &mut file)?;
            Ok(Input::Spooled { path, copy: OpenFile { file, size } })
        };
        self.0
            .into_iter()
            .map(spool)
            .collect::<io::Result<_>>()
            .map(Self)
            .context("cannot copy the pipe to a temporary file")
    }

    pub(crate) fn read(&self) -> Result<Inventory> {
        let read = |input: &Input, reader: &Reader<'_>| {
            let label = input.label();
            let entry: io::Result<FolderEntry> = match input {
                Input::File { path, .. } => OpenFile::at(path).map(|file| reader.read_entry(&label, &file)),
                Input::Stream { path } => open_stream(path).map(|stream| reader.read_stream(&label, stream).into()),
                Input::Spooled { copy, .. } => Ok(reader.read_entry(&label, copy)),
                Input::Unreadable { error, .. } => Ok(Inventory::unreadable(&label, error).into()),
                Input::Link { target, .. } => {
                    Ok(Inventory::link(&label, target.as_ref().map(|target| target.to_string_lossy()).as_deref())
                        .into())
                }
            };
            entry.unwrap_or_else(|error| Inventory::unreadable(&label, &error).into())
        };
        Ok(self.for_each(read)?.into_iter().collect())
    }

    /// As [`Reader::extract`]. A file that no longer opens delivers nothing.
    pub(crate) fn extract(&self, extraction: &Extraction<'_>) -> Result<()> {
        let extract = |input: &Input, reader: &Reader<'_>| match input {
            Input::File { path, .. } => {
                OpenFile::at(path).iter().for_each(|file| reader.extract(&input.label(), file, extraction))
            }
            Input::Spooled { copy, .. } => reader.extract(&input.label(), copy, extraction),
            Input::Stream { .. } | Input::Unreadable { .. } | Input::Link { .. } => {}
        };
        self.for_each(extract).map(drop)
    }

    /// `paths` are those that the user gave.
    pub(crate) fn fingerprint(&self, paths: &[PathBuf]) -> Result<Fingerprint> {
        let name =
            |path: &PathBuf| words::file_name(short_path(&path.to_string_lossy()).trim_end_matches('/')).to_owned();
        let names = paths.iter().map(name);
        let files = self.0.iter().filter_map(|input| match input {
            Input::File { path, .. } => Some(OpenFile::at(path)),
            Input::Spooled { copy, .. } => Some(copy.file.try_clone().map(|file| OpenFile { file, size: copy.size })),
            Input::Stream { .. } | Input::Unreadable { .. } | Input::Link { .. } => None,
        });
        Fingerprint::of(words::short_list(names, 3), files).context("cannot read the input for its hash")
    }

    fn for_each<T: Send>(&self, work: impl Fn(&Input, &Reader<'_>) -> T + Sync) -> Result<Vec<T>> {
        let progress = Progress::new(self.0.iter().map(Input::size).sum());
        let reader = Reader::new().observed_by(&progress);
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(pool.install(|| self.0.par_iter().map(|input| work(input, &reader)).collect()))
    }
}

/// A path that the user gave must open. What is found below it becomes a problem if it does not.
fn expand(path: &Path) -> io::Result<Vec<Input>> {
    let metadata = (path != Path::new(STDIN)).then(|| fs::metadata(path)).transpose()?;
    match metadata {
        Some(metadata) if metadata.is_dir() => fs::read_dir(path).and_then(|_| folder::walk(path)),
        Some(metadata) if metadata.is_file() => {
            File::open(path).map(|_| vec![Input::File { path: path.to_owned(), size: metadata.len() }])
        }
        _ => Ok(vec![Input::Stream { path: path.to_owned() }]),
    }
}

fn open_stream(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == Path::new(STDIN) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

impl Input {
    fn label(&self) -> String {
        let (Self::File { path, .. }
        | Self::Stream { path }
        | Self::Spooled { path, .. }
        | Self::Unreadable { path, .. }
        | Self::Link { path, .. }) = self;
        path.to_string_lossy().into_owned()
    }

    fn size(&self) -> Option<u64> {
        match self {
            Self::File { size, .. } | Self::Spooled { copy: OpenFile { size, .. }, .. } => Some(*size),
            Self::Stream { .. } => None,
            Self::Unreadable { .. } | Self::Link { .. } => Some(0),
        }
    }
}

struct OpenFile {
    file: File,
    size: u64,
}

impl OpenFile {
    fn at(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file })
    }
}

impl Source for OpenFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(offset, buffer)
    }
}
