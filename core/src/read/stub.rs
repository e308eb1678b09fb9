//! Archives behind a stub: a script or a small program that unpacks or runs what follows it.

use super::sniff::{self, Format, is_text};
use crate::fatbin::host::{Coff, HostElf, HostFormat};
use crate::input::{Window, clamped};
use crate::inventory::FileKind;
use crate::limits::{STUB_BYTES, TAIL_BYTES};
use crate::package::{Package, zip_ending_of};
use words::pattern;

const SCRIPT: &[u8] = b"#!";
/// An archive's first zero byte comes within this many of its start.
const BEFORE_ZERO: usize = 2048;
/// The end of a program that PyInstaller made.
const PYINSTALLER_MAGIC: &[u8] = b"MEI\x0c\x0b\x0a\x0b\x0e";

/// What only ever stands behind an installer's program, and where.
const INSTALLERS: [(usize, &[u8], &str); 4] = [
    (4, b"\xef\xbe\xad\xdeNullsoftInst", "an NSIS installer"),
    (0, b"zlb\x1a", "an Inno Setup installer"),
    (0, b"Inno Setup Setup Data", "an Inno Setup installer"),
    (0, b";!@Install@!UTF-8!", "a 7-Zip installer"),
];

/// File systems whose mark is not at their start, and where it is.
const DISK_IMAGES: [(u64, &[u8], &str); 5] = [
    (512, b"EFI PART", "a disk image"),
    (1024, b"\xe2\xe1\xf5\xe0", "an EROFS image"),
    // The magic, and that it was cleanly unmounted.
    (1080, b"\x53\xef\x01\0", "an ext4 image"),
    (0x8001, b"CD001", "an ISO image"),
    (0x8001, b"BEA01", "a UDF image"),
];

/// How gzip, zip, xz, bzip2, zstd and ELF begin in Base64.
const ENCODED_MAGICS: [&str; 6] = ["H4sI", "UEsDB", "/Td6WFoA", "Qlpo", "KLUv/", "f0VMR"];
/// A shorter run of Base64 is too small for GPU code, and a longer one is no key or certificate.
const ENCODED_BYTES: std::ops::Range<usize> = 512..8192;

pub(super) enum Behind {
    /// With its offset.
    Package(Package, u64),
    /// Something that gfxfit does not open, and what to call the whole file.
    Opaque(String),
}

/// Looks ahead without releasing anything, so the file can still be read from its start.
pub(super) fn behind(window: &mut Window<'_>, format: &Format) -> Option<Behind> {
    match format {
        Format::HostElf if matches!(window.peek(8, 3), Ok(b"AI\x01" | b"AI\x02")) => Some(Behind::Opaque(
            "an AppImage, which gfxfit does not open. Run it with --appimage-extract, and give it the files".to_owned(),
        )),
        Format::HostElf => behind_program::<HostElf>(window),
        Format::Windows => behind_program::<Coff>(window),
        // Every JDK has these modules.
        Format::Flat(_) if matches!(window.peek(0, 6), Ok(b"JM\x01\0PK")) => Some(Behind::Package(Package::Zip, 4)),
        Format::Flat(FileKind::Data) => behind_script(window, 0).or_else(|| disk_image(window).map(opaque)),
        Format::Flat(_) => behind_script(window, 0),
        _ => None,
    }
}

fn opaque(what: &str) -> Behind {
    Behind::Opaque(format!("{what}, which gfxfit does not open. Give it the files inside"))
}

fn disk_image(window: &mut Window<'_>) -> Option<&'static str> {
    let mut is_marked = |at, mark: &[u8]| window.peek(at, mark.len() as u64).is_ok_and(|bytes| bytes == mark);
    DISK_IMAGES.into_iter().find(|&(at, mark, _)| is_marked(at, mark)).map(|(.., what)| what)
}

/// Whether a script holds a file in Base64 or as uuencode writes it.
fn has_encoded_file(script: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\r\n".contains(byte);
    let has_magic =
        |run: &[u8]| ENCODED_MAGICS.iter().any(|magic| memchr::memmem::find(run, magic.as_bytes()).is_some());
    let is_file = |run: &[u8]| run.len() >= ENCODED_BYTES.end || (run.len() >= ENCODED_BYTES.start && has_magic(run));
    let begins_uuencode = |at: usize| {
        let lines = String::from_utf8_lossy(&script[at..script.len().min(at + 512)]);
        pattern!(r"^\nbegin [0-7]{3,4} [^\n]+\nM[ -`]{60}\r?\n").is_match(&lines)
    };
    script.split(|byte| !is_base64(byte)).any(is_file)
        || memchr::memmem::find_iter(script, b"\nbegin ").any(begins_uuencode)
}

fn behind_program<H: HostFormat>(window: &mut Window<'_>) -> Option<Behind> {
    let end = Some(H::open(window).ok()?.declared_end()).filter(|end| (1..=STUB_BYTES).contains(end))?;
    // A Windows program's last section is padded.
    let end = end + window.peek(end, sniff::HEAD).ok()?.iter().position(|&byte| byte != 0)? as u64;
    let head = window.peek(end, sniff::HEAD).ok()?;
    let installer =
        INSTALLERS.iter().find(|(at, magic, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(magic)));
    // The launchers that pip makes on Windows have a script's first line between the program and the zip.
    installer.map(|(.., what)| opaque(what)).or_else(|| archive(head, end)).or_else(|| behind_script(window, end))
}

fn archive(head: &[u8], offset: u64) -> Option<Behind> {
    let package = Package::recognise(head).map(|package| Behind::Package(package, offset));
    package.or_else(|| sniff::opaque(head).map(|what| opaque(&format!("{what} behind a program"))))
}

/// The archive begins on a new line, where the text ends.
fn behind_script(window: &mut Window<'_>, start: u64) -> Option<Behind> {
    if window.peek(start, SCRIPT.len() as u64).ok()? != SCRIPT {
        return None;
    }
    let bytes = window.peek(start, STUB_BYTES).ok()?;
    let zero = memchr::memchr(0, bytes);
    let first_lines = String::from_utf8_lossy(&bytes[..zero.unwrap_or(bytes.len()).min(clamped(sniff::HEAD))]);
    let makeself_sizes =
        pattern!(r#"(?s)^[^\n]*\n# This script was generated using Makeself \d.*\nfilesizes="([\d ]+)""#);
    let makeself_sizes = makeself_sizes.captures(&first_lines).and_then(|found| found.get(1));
    if makeself_sizes.is_some_and(|sizes| sizes.as_str().trim().contains(' ')) {
        return Some(opaque("a makeself installer of several archives"));
    }
    let found = zero.and_then(|zero| {
        let from = zero.saturating_sub(BEFORE_ZERO);
        let mut lines = memchr::memchr_iter(b'\n', &bytes[from..zero]).map(|at| from + at + 1);
        lines.find_map(|line| archive(&bytes[line..], start + line as u64))
    });
    // A script may hold a stray zero byte, but a shell script that turns into data is an installer.
    let is_shell = pattern!(r"^#![^\n]*[/ ](?:(?:ba|da|k|z)?sh|run-singularity)\s").is_match(&first_lines);
    let turns_into_data =
        zero.is_some_and(|zero| bytes[zero..].chunks(16).take(64).filter(|piece| !is_text(piece)).count() > 16);
    let is_installer = makeself_sizes.is_some() || (is_shell && (turns_into_data || has_encoded_file(bytes)));
    found.or_else(|| is_installer.then(|| opaque("a script with packed data behind it")))
}

/// Why a file that was read as plain data is not: its end or its name shows an archive that its start did not.
pub(super) fn missed(window: &mut Window<'_>, size: u64, file_name: &str, is_data: bool) -> Option<&'static str> {
    let tail = window.peek(size.saturating_sub(TAIL_BYTES), TAIL_BYTES.min(size)).ok()?;
    // The middle parts of a split archive have no mark but their names.
    let is_part = is_data && pattern!(r"(?i)\.(?:z\d\d+|(?:zip|7z)\.\d\d\d)$").is_match(file_name);
    let part = is_part.then_some("it is one part of a split archive. Join the parts first");
    let packed = is_pyinstaller_single_file(tail).is_some_and(|is| is).then_some(
        "it is a program that PyInstaller packed into one file, which gfxfit does not open. Give it a --onedir build",
    );
    zip_ending_of(tail).or(part).or(packed)
}

/// PyInstaller ends a program with a list of its contents and a record that names Python's library. That library is in
/// the list only if the libraries are packed inside.
fn is_pyinstaller_single_file(tail: &[u8]) -> Option<bool> {
    let (before, record) = tail.split_at(memchr::memmem::find_iter(tail, PYINSTALLER_MAGIC).last()?);
    let list_bytes = u32::from_be_bytes(*record.get(16..)?.first_chunk()?);
    let library = record.get(24..88)?.split(|&byte| byte == 0).next()?;
    memchr::memmem::find(&library.to_ascii_lowercase(), b"python")?;
    let list = before.len().checked_sub(clamped(list_bytes.into())).map(|start| &before[start..]);
    Some(list.is_none_or(|list| memchr::memmem::find(list, library).is_some()))
}
