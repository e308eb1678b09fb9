//! Text files that describe other files: installers' records, and the JSON of a Triton kernel.
//!
//! One that cannot be read is only text. The files that it describes are still judged.

use serde::Deserialize;

use super::sniff::HEAD;
use crate::file_path::FilePath;
use crate::input::Window;
use crate::inventory::{Installer, Sidecar};
use crate::limits::SIDECAR_BYTES;

#[derive(Deserialize)]
struct CondaRecord {
    files: Vec<String>,
}

pub(super) fn read(window: &mut Window<'_>, path: &FilePath) -> Option<Sidecar> {
    let folder = path.parent();
    let extension = path.file_name().rsplit('.').next()?;
    let parse: fn(&[u8]) -> Option<Sidecar> = match (folder.file_name(), extension) {
        (folder, "RECORD") if folder.ends_with(".dist-info") => pip_record,
        ("conda-meta", "json") => conda_record,
        ("info", "list") if folder.parent().file_name() == "dpkg" => dpkg_list,
        ("dpkg", "status") => dpkg_status,
        (_, "json") if memchr::memmem::find(window.peek(0, HEAD).ok()?, b"\"num_warps\"").is_some() => triton_kernel,
        _ => return None,
    };
    parse(window.peek(0, SIDECAR_BYTES + 1).ok().filter(|whole| whole.len() as u64 <= SIDECAR_BYTES)?)
}

fn pip_record(bytes: &[u8]) -> Option<Sidecar> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(bytes);
    let path = |row: csv::ByteRecord| Some(String::from_utf8_lossy(row.get(0)?).into_owned() + "\n");
    Some(Sidecar::FileList(Installer::Pip, reader.byte_records().flatten().filter_map(path).collect()))
}

fn conda_record(bytes: &[u8]) -> Option<Sidecar> {
    let record: CondaRecord = serde_json::from_slice(bytes).ok()?;
    Some(Sidecar::FileList(Installer::Conda, record.files.join("\n")))
}

fn dpkg_list(bytes: &[u8]) -> Option<Sidecar> {
    Some(Sidecar::FileList(Installer::Dpkg, String::from_utf8_lossy(bytes).into_owned()))
}

fn dpkg_status(bytes: &[u8]) -> Option<Sidecar> {
    let version = |stanza: &str| {
        let field = |name| stanza.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
        field("Package: ").zip(field("Version: "))
    };
    Some(Sidecar::Versions(String::from_utf8_lossy(bytes).split("\n\n").filter_map(version).collect()))
}

fn triton_kernel(bytes: &[u8]) -> Option<Sidecar> {
    serde_json::from_slice(bytes).ok().map(Sidecar::TritonKernel)
}
