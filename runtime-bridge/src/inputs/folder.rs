//! The files and links below a folder.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Input, InputKind};

/// Each regular file once, and its other names as links. A link out of the folder stands for what it leads to.
pub(super) fn walk(folder: &Path) -> io::Result<Vec<Input>> {
    let root = folder.canonicalize()?;
    let mut walk = FolderWalk { root: root.clone(), ..FolderWalk::default() };
    walk.add(folder, &root);
    // Links come last, so that a file in the folder is listed under its own name. Following one may find more.
    let mut next = 0;
    while let Some(link) = walk.links.get(next).cloned() {
        next += 1;
        if let Err(error) = walk.follow(&link) {
            match error.kind() {
                io::ErrorKind::PermissionDenied => walk.push(&link, InputKind::Unreadable(error)),
                _ => walk.push(&link, InputKind::Link { target: None }),
            }
        }
    }
    Ok(walk.inputs)
}

#[derive(Default)]
struct FolderWalk {
    root: PathBuf,
    inputs: Vec<Input>,
    /// The path that each file and folder is listed under.
    paths: HashMap<FileId, PathBuf>,
    /// The symbolic links met so far.
    links: Vec<PathBuf>,
}

impl FolderWalk {
    fn push(&mut self, path: &Path, kind: InputKind) {
        self.inputs.push(Input { path: path.to_owned(), kind });
    }

    /// Adds a file or a whole folder. `top` may be a link, and `real_top` is where that leads.
    fn add(&mut self, top: &Path, real_top: &Path) {
        let real = |path: &Path| real_top.iter().chain(path.strip_prefix(top).unwrap_or(path)).collect();
        let mut entries = WalkDir::new(top).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => self.links.push(entry.into_path()),
                Ok(entry) => match self.list(entry.path(), real(entry.path())) {
                    Ok(false) if entry.file_type().is_dir() => entries.skip_current_dir(),
                    Ok(_) => {}
                    Err(error) => self.push(entry.path(), InputKind::Unreadable(error)),
                },
                Err(error) => {
                    let path = error.path().unwrap_or(top).to_owned();
                    if let Some(error) = error.into_io_error() {
                        self.push(&path, InputKind::Unreadable(error));
                    }
                }
            }
        }
    }

    /// Returns whether this is its first name.
    fn list(&mut self, path: &Path, real: PathBuf) -> io::Result<bool> {
        let metadata = fs::metadata(path)?;
        // Pipes and devices hold no files, and reading one could wait for ever.
        if !metadata.is_file() && !metadata.is_dir() {
            return Ok(true);
        }
        match self.paths.entry(FileId::of(real, &metadata)) {
            Entry::Occupied(first) => {
                let target = Some(first.get().clone());
                self.push(path, InputKind::Link { target });
                Ok(false)
            }
            Entry::Vacant(place) => {
                place.insert(path.to_owned());
                if metadata.is_file() {
                    self.push(path, InputKind::File { size: metadata.len() });
                }
                Ok(true)
            }
        }
    }

    fn follow(&mut self, link: &Path) -> io::Result<()> {
        let (real, metadata) = (link.canonicalize()?, fs::metadata(link)?);
        let target = self.paths.get(&FileId::of(real.clone(), &metadata)).cloned();
        let is_new = target.is_none() && (metadata.is_file() || metadata.is_dir());
        // A link to a folder above would bring in far more than was given.
        if is_new && !self.root.starts_with(&real) {
            self.add(link, &real);
        } else {
            self.push(link, InputKind::Link { target });
        }
        Ok(())
    }
}

/// What all the names of a file or a folder share.
#[derive(PartialEq, Eq, Hash)]
enum FileId {
    RealPath(PathBuf),
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
}

impl FileId {
    /// Some network file systems make their inode numbers up, so those count only for a file with several names.
    fn of(real: PathBuf, metadata: &Metadata) -> Self {
        match metadata {
            #[cfg(unix)]
            file if file.is_file() && file.nlink() > 1 => Self::Inode { device: file.dev(), number: file.ino() },
            _ => Self::RealPath(real),
        }
    }
}
