//! The numbers of a launch, from a file or as typed. What could be read in two ways is refused, with its line.

mod list;
mod marks;
mod npy;
mod table;

use words::{self, count, file_name};

use super::Failure;
use super::numbers::Type;
use crate::limits::NUMBER_FILE_BYTES;

const TEXT_ENDINGS: [&str; 4] = ["csv", "tsv", "txt", "json"];
const RAW_ENDINGS: [&str; 2] = ["bin", "raw"];
/// Formats with more in them than the numbers.
const OTHER_ENDINGS: [&str; 20] = [
    "npz",
    "pt",
    "pth",
    "safetensors",
    "gguf",
    "pkl",
    "pickle",
    "mat",
    "h5",
    "hdf5",
    "parquet",
    "feather",
    "xlsx",
    "xls",
    "ods",
    "zip",
    "gz",
    "bz2",
    "xz",
    "zst",
];

/// A file of numbers, which may be raw or written out.
#[derive(Clone, Default)]
pub struct DataFile {
    /// As it is stored.
    pub bytes: Vec<u8>,
    /// The same as UTF-8, or as its byte order mark says. A browser has a decoder of its own for that.
    pub text: String,
}

struct Mistake {
    line: usize,
    why: String,
}

/// `1,2,3` or `[1, 2, 3]`, as the GPU holds them.
pub(super) fn typed(element: Type, text: &str) -> Result<Vec<u8>, Failure> {
    list::read(element, text).map_err(|mistake| Failure::usage(mistake.why))
}

/// The numbers of a file, as the GPU holds them.
pub(super) fn in_file(element: Type, name: &str, DataFile { bytes, text }: DataFile) -> Result<Vec<u8>, Failure> {
    let refusal = |why: String| Failure::usage(format!("the file {name} {why}"));
    if bytes.len() as u64 > NUMBER_FILE_BYTES {
        return Err(refusal(format!("is over {}", words::bytes(NUMBER_FILE_BYTES))));
    }
    let ending = file_name(name).rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase()).unwrap_or_default();
    let ending = ending.as_str();
    let numbers = if bytes.starts_with(npy::MAGIC) || ending == "npy" {
        npy::read(element, &bytes).map_err(refusal)?
    } else if OTHER_ENDINGS.contains(&ending) {
        return Err(refusal("is in a format that gfxfit does not read: save the numbers as .csv, .npy or .bin".into()));
    } else if let Some(text) = as_text(&text, ending) {
        if let Some(index) = text.lines().position(|line| line.starts_with("```")) {
            return Err(Failure::usage(format!("in {name}, line {}: leave out the Markdown fence", index + 1)));
        }
        let is_list = text.lines().any(|line| line.trim_start().starts_with(['[', '{']));
        let numbers = match is_list || ending == "json" {
            true => list::read(element, &text),
            false => table::read(element, &text, ["csv", "tsv"].contains(&ending)),
        };
        numbers.map_err(|Mistake { line, why }| Failure::usage(format!("in {name}, line {line}: {why}")))?
    } else {
        bytes
    };
    match numbers.len() {
        0 => Err(refusal("holds no numbers".to_owned())),
        size if size % element.bytes != 0 => {
            Err(refusal(format!("has {}, which is no whole number of {element}", count(size, "byte"))))
        }
        _ => Ok(numbers),
    }
}

/// With every line ended by `\n`. `None` if the file holds raw bytes.
fn as_text(text: &str, ending: &str) -> Option<String> {
    if RAW_ENDINGS.contains(&ending) {
        return None;
    }
    // Python's csv module ends lines with CR CR LF on Windows.
    let lines = || text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    (TEXT_ENDINGS.contains(&ending) || looks_written(text)).then(lines)
}

/// Raw numbers soon have a control character among their bytes, and are seldom made of digits.
fn looks_written(text: &str) -> bool {
    let is_numeric = |character: char| character.is_ascii_digit() || " \t\r\n.,;+-eE[]\"".contains(character);
    let is_mostly_numeric = |text: &str| 2 * text.matches(is_numeric).count() > text.len();
    let last_line = text.trim_end().rsplit_once(['\n', '\r']).map(|(_, line)| line);
    !text.contains(|character: char| character.is_ascii_control() && !character.is_ascii_whitespace())
        && text.contains(|character: char| character.is_ascii_digit())
        && (is_mostly_numeric(text) || last_line.is_some_and(is_mostly_numeric))
}
