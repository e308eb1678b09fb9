//! Running the program.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    in_repository("tests/fixtures").join(name)
}

/// It runs among the fixtures, so that they go by their bare names.
pub(crate) fn gfxfit(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxfit"));
    command.args(arguments).current_dir(fixture("")).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(mut command: Command, stdin: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        // A program that needs none of its input may be gone before it is written.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    pub(crate) fn json(&self) -> Value {
        let value: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr));
        assert_eq!(value["schema"], 1);
        value
    }
}

pub(crate) fn run(arguments: &[&str]) -> Run {
    Run::of(gfxfit(arguments), b"")
}

pub(crate) fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// A process that ends when this is dropped.
pub(crate) struct Running(pub(crate) Child);

impl Running {
    /// Reads its output until `find` sees what it wants, and lets the rest run off.
    pub(crate) fn wait_for(&mut self, find: impl Fn(&str) -> Option<&str>) -> String {
        let mut lines = BufReader::new(self.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let found =
            lines.find_map(|line| find(&line).map(str::to_owned)).expect("the process ended before it was ready");
        std::thread::spawn(move || lines.count());
        found
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `gfxfit serve` on a free port, and its address.
pub(crate) fn serve() -> (Running, String) {
    let mut server = Running(gfxfit(&["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::inherit()).spawn().unwrap());
    let url = server.wait_for(|line| line.strip_prefix("gfxfit is at "));
    (server, url)
}

/// Each target of a summary with its code objects and kernels, sorted as text: `gfx1030 2 3`.
pub(crate) fn targets(summary: &Value) -> Vec<String> {
    let row = |(target, share): (&String, &Value)| format!("{target} {} {}", share["code_objects"], share["kernels"]);
    let mut rows: Vec<String> = summary["targets"].as_object().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}
