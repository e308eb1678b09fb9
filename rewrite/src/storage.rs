//! Where the files come from and go: a disk, or a browser's store.

use std::io::{self, Read, Seek, SeekFrom, Write};

use gfxfit_core::Source;

use crate::contents::{Contents, Patches, sought};

const SPOOL_BYTES: usize = 4 << 20;

/// The input and its replacement. Paths are as the inventory has them, and lead into no package.
#[allow(clippy::missing_errors_doc, reason = "each passes on what the storage says")]
pub trait Storage {
    /// What the user calls the input.
    fn name(&self) -> String;

    /// The bytes of all its files.
    fn size(&self) -> u64;

    /// One file of it.
    fn open(&self, path: &str) -> io::Result<Contents>;

    /// Why the file at this path must not be changed, made or removed, as a clause.
    fn obstacle(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// Room outside memory. It is freed once all that it has kept is dropped.
    fn scratch(&self) -> io::Result<Box<dyn Scratch>>;

    /// Writes a file for `path` where nobody uses it yet, and gives it back to be read again.
    ///
    /// It has the mode and the owner of `original`, which is the same path unless the file is a copy.
    fn stage(&mut self, path: &str, original: &str, contents: &Contents) -> io::Result<Contents>;

    /// Notes that a file or a link is to go.
    fn stage_removal(&mut self, path: &str);

    /// Puts all that was staged in place, and says where in a sentence. It is called only for a good result.
    fn commit(&mut self) -> io::Result<String>;
}

/// See [`Storage::scratch`].
pub trait Scratch {
    /// Stores a few megabytes.
    ///
    /// # Errors
    ///
    /// If there is no room.
    fn keep(&mut self, bytes: &[u8]) -> io::Result<Contents>;
}

/// A file that is written into scratch. It can go back to fill in a header, as a zip needs.
pub(crate) struct Spool<'s> {
    scratch: &'s mut dyn Scratch,
    kept: Contents,
    buffer: Vec<u8>,
    patches: Patches,
    position: u64,
}

impl<'s> Spool<'s> {
    pub(crate) fn new(scratch: &'s mut dyn Scratch) -> Self {
        Self { scratch, kept: Contents::default(), buffer: Vec::new(), patches: Patches::default(), position: 0 }
    }

    pub(crate) fn all_of(reader: &mut dyn Read, scratch: &'s mut dyn Scratch) -> io::Result<Contents> {
        let mut spool = Self::new(scratch);
        io::copy(reader, &mut spool)?;
        spool.finish()
    }

    pub(crate) fn finish(mut self) -> io::Result<Contents> {
        self.keep()?;
        Ok(self.kept.patched(self.patches))
    }

    fn keep(&mut self) -> io::Result<()> {
        self.kept.append(self.scratch.keep(&self.buffer)?);
        self.buffer.clear();
        Ok(())
    }

    fn size(&self) -> u64 {
        self.kept.size() + self.buffer.len() as u64
    }
}

impl Write for Spool<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let behind = usize::try_from(self.size() - self.position).unwrap_or(usize::MAX);
        let (over, after) = bytes.split_at(behind.min(bytes.len()));
        self.patches.put(self.position, over);
        self.buffer.extend(after);
        self.position += bytes.len() as u64;
        if self.buffer.len() >= SPOOL_BYTES {
            self.keep()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Spool<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, self.size())?.min(self.size());
        Ok(self.position)
    }
}
