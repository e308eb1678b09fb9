//! A slimmed or mended file, for the browser to save. It is made in blobs, which the browser may keep on disk.

use std::io::{self, BufWriter, Write};

use gfxfit_core::{Question, Source};
use gfxfit_messages::{Parcel, PickedFile, Rewritten};
use gfxfit_rewrite::{Contents, Goal, Rewriter, Scratch, Storage};
use web_sys::Blob;

use crate::blob_source::{BlobSource, Uncached};
use crate::parcels::{self, NO_ROOM, Parts};
use crate::progress::Untold;
use crate::{Opened, Refusal, Result};

const PART_BYTES: usize = 8 << 20;

pub(crate) fn rewrite(Opened { files, build, .. }: &Opened, goal: Goal, question: &Question) -> Result<Rewritten> {
    let [input] = &files.0[..] else {
        return Err("the page rewrites one file. Use the gfxfit command for several".into());
    };
    files.ensure_unchanged()?;
    let (question, untold, mut storage) = (question.parse()?, Untold::default(), InBrowser { input, output: None });
    let rewriter = Rewriter::new(goal, &question).observed_by(move |part| untold.add(|advance| advance.part += part));
    let report = rewriter.run(build.inventory().clone(), files, &mut storage).map_err(|it| Refusal(it.to_string()))?;
    Ok(Rewritten { file: storage.output.filter(|_| !report.refused), report })
}

struct InBrowser<'a> {
    input: &'a PickedFile,
    output: Option<Parcel>,
}

fn no_room<T>(_: T) -> io::Error {
    io::Error::other(NO_ROOM)
}

impl Storage for InBrowser<'_> {
    fn name(&self) -> String {
        self.input.file.name()
    }

    fn size(&self) -> u64 {
        self.input.size()
    }

    fn open(&self, _: &str) -> io::Result<Contents> {
        Ok(Contents::new(BlobSource::new(self.input)))
    }

    fn obstacle(&self, path: &str) -> Option<&'static str> {
        (path != self.input.path)
            .then_some("it needs a further file beside it, which only the gfxfit command can write")
    }

    fn scratch(&self) -> io::Result<Box<dyn Scratch>> {
        Ok(Box::new(Blobs))
    }

    fn stage(&mut self, _: &str, _: &str, contents: &Contents) -> io::Result<Contents> {
        let mut parts = BufWriter::with_capacity(PART_BYTES, Parts::default());
        contents.write_to(&mut parts)?;
        parts.flush()?;
        let blob = Blob::new_with_blob_sequence(&parts.get_ref().0).map_err(no_room)?;
        self.output = Some(Parcel(blob.clone()));
        Ok(Contents::new(BlobSource::of_blob(blob, contents.size())))
    }

    /// A result with no file has no code, and so is refused.
    fn stage_removal(&mut self, _: &str) {}

    fn commit(&mut self) -> io::Result<String> {
        Ok(String::new())
    }
}

struct Blobs;

impl Scratch for Blobs {
    fn keep(&mut self, bytes: &[u8]) -> io::Result<Contents> {
        Ok(Contents::new(Uncached(parcels::of_bytes(&[bytes]).map_err(no_room)?.0, bytes.len() as u64)))
    }
}
