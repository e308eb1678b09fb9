//! `slim` and `mend`, held against linkers, ld.so, packers and a real runtime.

mod bundles;
mod corpus;
mod files;
mod libraries;
mod mending;
mod packages;
mod page;
mod runtime;
mod windows;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Run, fixture, gfxfit};

/// A folder to work in. `$FIXTURES` leads to the fixtures.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn after(script: &str) -> Self {
        let desk = Self::new();
        desk.sh(script);
        desk
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.at(name)).unwrap()
    }

    fn size(&self, name: &str) -> u64 {
        fs::metadata(self.at(name)).unwrap().len()
    }

    /// It must succeed.
    #[track_caller]
    fn bytes_from(&self, script: &str) -> Vec<u8> {
        let programs = Path::new(env!("CARGO_BIN_EXE_gfxfit")).parent().unwrap().display();
        let mut shell = Command::new("bash");
        shell.args(["-eo", "pipefail", "-c", script]).current_dir(&self.0).env("FIXTURES", fixture(""));
        let output = shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())).output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success(), "{script}: {}\n{stderr}\n{}", output.status, words::clipped(&stdout, 2000));
        output.stdout
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        String::from_utf8(self.bytes_from(script)).unwrap()
    }

    /// The arguments are split at spaces.
    fn run(&self, arguments: &str) -> Run {
        let mut command = gfxfit(&arguments.split(' ').collect::<Vec<_>>());
        command.current_dir(&self.0);
        Run::of(command, b"")
    }

    #[track_caller]
    fn json(&self, code: i32, arguments: &str) -> Value {
        let run = self.run(&format!("{arguments} --json"));
        assert_eq!(run.code, code, "{arguments}: {}{}", words::clipped(&run.stdout, 2000), run.stderr);
        run.json()
    }

    /// Every name below a folder, with its kind, mode, link and hash.
    fn listing(&self, folder: &str) -> String {
        self.sh(&format!(
            "cd {folder}; find . -printf '%p %y %m %l\\n' | sort; find . -type f -exec md5sum {{}} + | sort"
        ))
    }
}

#[track_caller]
fn assert_says(answer: &Value, words: &str) {
    let told = [&answer["message"], &answer["files"], &answer["notes"]].map(Value::to_string).concat();
    assert!(told.contains(words), "{told}");
}

impl Drop for Desk {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            println!("the files are in {}", self.0.path().display());
        }
    }
}
