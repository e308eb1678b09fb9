//! Getting an answer onto standard output.

use gfxfit_core::Versioned;
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use words::is_invisible;

use crate::output::Document;

pub(crate) fn show(json: bool, value: &impl Serialize, render: impl FnOnce() -> Document) -> Result<()> {
    if json { print_json(value) } else { print(&render().into_text()) }
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    stream(|output| {
        serde_json::to_writer_pretty(Escaping(&mut *output), &Versioned::new(value))?;
        writeln!(output)
    })
}

/// JSON may hold characters that would drive a terminal. As escapes they mean the same to a program.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    /// serde_json writes whole characters, and any that is not ASCII lies within a string.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() {
            return self.0.write(bytes);
        }
        for character in String::from_utf8_lossy(bytes).chars() {
            match is_invisible(character) {
                true => {
                    character.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?
                }
                false => write!(self.0, "{character}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn print(text: &str) -> Result<()> {
    delivered(anstream::stdout().lock().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()))
}

/// For output that has no colours, and may be too long to hold.
pub(crate) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    delivered(write(&mut output).and_then(|()| output.flush()))
}

/// A reader that stops early, such as `head`, is no error.
fn delivered(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the output"))
        }
        _ => Ok(()),
    }
}
