//! The released packages of tests/corpus, which `./dev` downloads.

use std::path::PathBuf;
use std::process::Command;

/// The package whose file name begins with `prefix`.
pub(crate) fn package(prefix: &str) -> PathBuf {
    let folder = std::env::var_os("GFXFIT_CORPUS").expect("GFXFIT_CORPUS is not set: go through ./dev");
    let mut paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix)).expect(prefix)
}

/// That package as its own tools unpack it.
pub(crate) fn unpacked(prefix: &str) -> PathBuf {
    let package = package(prefix);
    let folder = package.with_file_name("unpacked").join(package.file_name().unwrap());
    if !folder.exists() {
        let unfinished = folder.with_extension("unfinished");
        std::fs::create_dir_all(&unfinished).unwrap();
        let script = r#"case $0 in *.deb) dpkg-deb -x "$0" "$1" ;; *) unzip -qo "$0" -d "$1" ;; esac"#;
        assert!(Command::new("sh").args(["-c", script]).args([&package, &unfinished]).status().unwrap().success());
        std::fs::rename(unfinished, &folder).unwrap();
    }
    folder
}

/// The largest file in that package.
pub(crate) fn library(prefix: &str) -> PathBuf {
    let entries = walkdir::WalkDir::new(unpacked(prefix)).into_iter().map(Result::unwrap);
    entries.max_by_key(|entry| entry.metadata().unwrap().len()).unwrap().into_path()
}
