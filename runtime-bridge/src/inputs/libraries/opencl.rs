//! The drivers that this host's OpenCL loader opens.

use std::path::PathBuf;
use std::{env, fs};

const VENDORS: &str = "/etc/OpenCL/vendors";

/// Their names or paths. `OCL_ICD_VENDORS` may be a folder of files that each name one, such a file, or a driver itself.
pub(super) fn drivers_of_rocm() -> Vec<String> {
    let place = PathBuf::from(env::var_os("OCL_ICD_VENDORS").filter(|it| !it.is_empty()).unwrap_or(VENDORS.into()));
    let files = match fs::read_dir(&place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![place],
    };
    let driver = |file: PathBuf| match file.extension().is_some_and(|extension| extension == "icd") {
        true => Some(fs::read_to_string(file).ok()?.trim().to_owned()),
        false => Some(file.to_str()?.to_owned()).filter(|path| path.contains(".so")),
    };
    files.into_iter().filter_map(driver).filter(|name| name.contains("libamdocl64")).collect()
}
