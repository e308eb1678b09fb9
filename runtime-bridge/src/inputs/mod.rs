//! From paths on this machine to an inventory: files, folders and pipes, and the libraries that they link.

mod folder;
mod libraries;

use std::fs::{self, File};
use std::io::{self, Read};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use gfxfit_core::{Extraction, FileSource, FolderEntry, Inventory, Observer, Reader, Sources};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::libraries::Linker;
#[cfg(target_os = "linux")]
pub(crate) use self::libraries::kpack_archives;

/// Each thread may hold a decompression window of over 100 MB, and more threads than this gain little.
const MOST_THREADS: usize = 8;

/// Makes the observer of one read, given its size in bytes. The size of a pipe is not known.
type NewObserver = dyn Fn(Option<u64>) -> Box<dyn Observer> + Send + Sync;

/// Files, folders and pipes on this machine, which are read as one input.
///
/// ```
/// use gfxfit_runtime_bridge::{Inputs, Linker};
///
/// let mut inputs = Inputs::new()?;
/// inputs.add("../tests/fixtures/libradeon.so".as_ref())?;
/// let inventory = inputs.read_with_libraries(&Linker::on_own_paths());
/// assert_eq!(inventory.binaries().len(), 1);
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// They are also the [`Sources`] of a second read, such as [`Extraction::run`].
pub struct Inputs {
    inputs: Vec<Input>,
    /// The libraries and kernel files that those have led to.
    found: Mutex<Vec<Input>>,
    pool: ThreadPool,
    new_observer: Option<Box<NewObserver>>,
}

struct Input {
    path: PathBuf,
    kind: InputKind,
}

enum InputKind {
    File {
        size: u64,
    },
    /// Or a device.
    Pipe,
    Stdin,
    /// A pipe's contents, in a temporary file.
    Spooled {
        copy: File,
        size: u64,
    },
    Unreadable(io::Error),
    /// One that was given. Its files follow.
    Folder,
    Link {
        target: Option<PathBuf>,
    },
}

impl Inputs {
    /// With no files yet. It fails if the threads that read cannot be started.
    pub fn new() -> io::Result<Self> {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
        Ok(Self { inputs: Vec::new(), found: Mutex::default(), pool, new_observer: None })
    }

    /// Has each read report to an observer of its own, made from the bytes that it has to read, if those are known.
    #[must_use]
    pub fn observed_by(self, new_observer: impl Fn(Option<u64>) -> Box<dyn Observer> + Send + Sync + 'static) -> Self {
        Self { new_observer: Some(Box::new(new_observer)), ..self }
    }

    /// Adds a file, a pipe or a whole folder.
    ///
    /// The path itself must open. What is found below it and does not open becomes a problem in the inventory.
    pub fn add(&mut self, path: &Path) -> io::Result<()> {
        for path in expanded(path) {
            self.inputs.extend(Input::all_at(&path)?);
        }
        Ok(())
    }

    /// Adds a path that nobody named and that did not open, to be listed as a problem.
    #[cfg(any(target_os = "linux", windows))]
    pub(crate) fn add_unreadable(&mut self, path: &Path, error: io::Error) {
        self.inputs.push(Input { path: path.to_owned(), kind: InputKind::Unreadable(error) });
    }

    /// Adds another name of a file.
    #[cfg(target_os = "linux")]
    pub(crate) fn add_link(&mut self, path: &Path, target: &Path) {
        self.inputs.push(Input { path: path.to_owned(), kind: InputKind::Link { target: Some(target.to_owned()) } });
    }

    /// Adds this process's standard input, to be listed as `name`.
    pub fn add_stdin(&mut self, name: &str) {
        self.inputs.push(Input { path: name.into(), kind: InputKind::Stdin });
    }

    /// Copies each pipe to a nameless temporary file, so that it can be read twice.
    pub fn spool(&mut self) -> io::Result<()> {
        for input in &mut self.inputs {
            let mut stream: Box<dyn Read> = match input.kind {
                InputKind::Pipe => Box::new(File::open(&input.path)?),
                InputKind::Stdin => Box::new(io::stdin()),
                _ => continue,
            };
            let mut copy = tempfile::tempfile()?;
            let size = io::copy(&mut stream, &mut copy)?;
            input.kind = InputKind::Spooled { copy, size };
        }
        Ok(())
    }

    /// Reads them all, several at a time.
    pub fn read(&self) -> Inventory {
        self.read_each(&self.inputs)
    }

    /// Also reads the libraries that they link, wherever `linker` finds them, and the kernel files of both.
    pub fn read_with_libraries(&self, linker: &Linker) -> Inventory {
        libraries::add_to(self.read(), self, linker)
    }

    /// Opens each file and each spooled pipe in turn.
    pub fn files(&self) -> impl Iterator<Item = io::Result<FileSource>> {
        self.inputs.iter().filter_map(Input::file)
    }

    /// Files that nobody named, so that one which does not open is a problem and no error.
    fn read_found(&self, paths: Vec<PathBuf>) -> Inventory {
        let inputs_at = |path: PathBuf| match Input::all_at(&path) {
            Ok(inputs) => inputs,
            Err(error) => vec![Input { path, kind: InputKind::Unreadable(error) }],
        };
        let found: Vec<Input> = paths.into_iter().flat_map(inputs_at).collect();
        let inventory = self.read_each(&found);
        self.found.lock().unwrap_or_else(PoisonError::into_inner).extend(found);
        inventory
    }

    fn read_each(&self, inputs: &[Input]) -> Inventory {
        self.in_parallel(inputs, Input::read).into_iter().collect()
    }

    fn in_parallel<T: Send>(&self, inputs: &[Input], work: impl Fn(&Input, &Reader<'_>) -> T + Sync) -> Vec<T> {
        let size = inputs.iter().map(Input::size).sum();
        let observer = self.new_observer.as_ref().map(|new_observer| new_observer(size));
        let reader = match &observer {
            Some(observer) => Reader::new().observed_by(observer.as_ref()),
            None => Reader::new(),
        };
        self.pool.install(|| inputs.par_iter().map(|input| work(input, &reader)).collect())
    }
}

/// A pipe that was not [spooled](Inputs::spool) delivers nothing, nor does a file that no longer opens.
impl Sources for Inputs {
    fn deliver(&self, extraction: &Extraction<'_>) {
        let found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        for inputs in [&self.inputs, &*found].into_iter().filter(|inputs| !inputs.is_empty()) {
            self.in_parallel(inputs, |input, reader| {
                if let Some(Ok(file)) = input.file() {
                    reader.extract(&input.path.to_string_lossy(), &file, extraction);
                }
            });
        }
    }
}

/// The shells of Windows leave `*` and `?` to the program, and no name there has one.
fn expanded(path: &Path) -> Vec<PathBuf> {
    let pattern = path.to_str().filter(|text| cfg!(windows) && text.contains(['*', '?']) && !path.exists());
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let matches = pattern.and_then(|text| glob::glob_with(&text.replace('[', "[[]"), options).ok());
    let paths: Vec<PathBuf> = matches.into_iter().flatten().flatten().collect();
    if paths.is_empty() { vec![path.to_owned()] } else { paths }
}

impl Input {
    fn all_at(path: &Path) -> io::Result<Vec<Self>> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            let files = fs::read_dir(path).and_then(|_| folder::walk(path))?;
            return Ok([Self { path: path.to_owned(), kind: InputKind::Folder }].into_iter().chain(files).collect());
        }
        let kind = match metadata.is_file() {
            true => File::open(path).map(|_| InputKind::File { size: metadata.len() })?,
            false => InputKind::Pipe,
        };
        Ok(vec![Self { path: path.to_owned(), kind }])
    }

    fn read(&self, reader: &Reader<'_>) -> FolderEntry {
        let path = self.path.to_string_lossy();
        let unreadable = |error: &io::Error| Inventory::unreadable(&path, error).into();
        let read_file = |file: FileSource| reader.read_entry(&path, &file);
        let entry = match &self.kind {
            InputKind::File { .. } => FileSource::open(&self.path).map(read_file),
            InputKind::Spooled { copy, .. } => copy.try_clone().and_then(FileSource::new).map(read_file),
            InputKind::Pipe => File::open(&self.path).map(|pipe| reader.read_stream(&path, pipe).into()),
            InputKind::Stdin => Ok(reader.read_stream(&path, io::stdin()).into()),
            InputKind::Unreadable(error) => Ok(unreadable(error)),
            InputKind::Folder => Ok(Inventory::folder(&path).into()),
            InputKind::Link { target } => {
                let target = target.as_deref().map(Path::to_string_lossy);
                Ok(Inventory::link(&path, target.as_deref()).into())
            }
        };
        entry.unwrap_or_else(|error| unreadable(&error))
    }

    fn file(&self) -> Option<io::Result<FileSource>> {
        match &self.kind {
            InputKind::File { .. } => Some(FileSource::open(&self.path)),
            InputKind::Spooled { copy, .. } => Some(copy.try_clone().and_then(FileSource::new)),
            _ => None,
        }
    }

    fn size(&self) -> Option<u64> {
        match self.kind {
            InputKind::File { size } | InputKind::Spooled { size, .. } => Some(size),
            InputKind::Pipe | InputKind::Stdin => None,
            InputKind::Unreadable(_) | InputKind::Folder | InputKind::Link { .. } => Some(0),
        }
    }
}
