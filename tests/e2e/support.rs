//! Running the program.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    in_repository("tests/fixtures").join(name)
}

/// It runs among the fixtures, so that they go by their bare names. `GFXFIT_PORT` may name another platform's build.
pub(crate) fn gfxfit(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("GFXFIT_PORT").unwrap_or(env!("CARGO_BIN_EXE_gfxfit").into()));
    command.args(arguments).current_dir(fixture("")).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.env("GFXFIT_TOKEN", TOKEN).env_remove("GFXFIT_READ_TOKEN");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn is_under_wine() -> bool {
    std::env::var("GFXFIT_PORT").is_ok_and(|port| port.ends_with("windows"))
}

static SCHEMA: LazyLock<(boon::Schemas, boon::SchemaIndex)> = LazyLock::new(|| {
    let mut schemas = boon::Schemas::new();
    let root = boon::Compiler::new().compile(text(&in_repository("docs/schema.json")), &mut schemas).unwrap();
    (schemas, root)
});

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(mut command: Command, stdin: &[u8]) -> Self {
        let mut attempt = || {
            let mut child = command.spawn().unwrap();
            // A program that needs none of its input may be gone before it is written.
            let _ = child.stdin.take().unwrap().write_all(stdin);
            child.wait_with_output().unwrap()
        };
        let mut output = attempt();
        // Now and then Wine kills a program that has said all, and so loses its exit code.
        while is_under_wine() && output.status.code().is_none() && !output.stdout.is_empty() {
            assert_eq!(std::mem::replace(&mut output, attempt()).stdout, output.stdout);
        }
        Self::with(output)
    }

    /// Of a process that is already running.
    pub(crate) fn ending(child: Child) -> Self {
        Self::with(child.wait_with_output().unwrap())
    }

    fn with(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let code = output.status.code().unwrap_or_else(|| panic!("{}: {stderr}", output.status));
        // A path in the JSON of Windows has backslashes.
        Self { code, stdout: if is_under_wine() { stdout.replace(r"\\", "/") } else { stdout }, stderr }
    }

    /// Every test that looks at JSON also holds it against the schema.
    pub(crate) fn json(&self) -> Value {
        let value: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr));
        let (schemas, root) = &*SCHEMA;
        schemas.validate(&value, *root).unwrap_or_else(|error| panic!("it breaks docs/schema.json: {error:#}"));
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
        self.try_wait_for(find).expect("the process ended before it was ready")
    }

    /// `None` if it ends first.
    pub(crate) fn try_wait_for(&mut self, find: impl Fn(&str) -> Option<&str>) -> Option<String> {
        let mut lines = BufReader::new(self.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let found = lines.find_map(|line| find(&line).map(str::to_owned));
        std::thread::spawn(move || lines.count());
        found
    }

    /// The processes below it, parents first.
    pub(crate) fn descendants(&self) -> Vec<u32> {
        let children = |parent: u32| {
            let threads = std::fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
            let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
            lists.collect::<String>().split_whitespace().map(|id| id.parse().unwrap()).collect::<Vec<u32>>()
        };
        let below = |parents: &Vec<u32>| Some(parents.iter().copied().flat_map(children).collect::<Vec<_>>());
        std::iter::successors(Some(children(self.0.id())), below).take_while(|ids| !ids.is_empty()).flatten().collect()
    }
}

pub(crate) fn signal(name: &str, process: u32) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {process}")).status().unwrap().success());
}

/// A process that only waits to be reaped counts as gone.
pub(crate) fn is_alive(process: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(crate) const TOKEN: &str = "a-token-for-tests";

/// `gfxfit serve` on a free port, and its address.
pub(crate) fn serve(arguments: &[&str]) -> (Running, String) {
    start_server(gfxfit(&[&["serve", "--listen", "127.0.0.1:0"], arguments].concat()))
}

pub(crate) fn start_server(mut command: Command) -> (Running, String) {
    let mut server = Running(command.stderr(Stdio::inherit()).spawn().unwrap());
    let url = server.wait_for(|line| line.strip_prefix("gfxfit is at "));
    (server, url)
}

/// Python's plain file server over a folder, and its address.
pub(crate) fn serve_files(folder: &Path) -> (Running, String) {
    let mut python = Command::new("python3");
    python.args(["-u", "-m", "http.server", "--bind=127.0.0.1", "0"]).current_dir(folder);
    let mut server = Running(python.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let url = server.wait_for(|line| line.split(['(', ')']).nth(1));
    (server, url)
}

/// Tries until there is a value.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Some(value) => return value,
            None => assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The field `name` of each element of an array.
pub(crate) fn each(array: &Value, name: &str) -> Value {
    array.as_array().unwrap_or_else(|| panic!("{array} is no array")).iter().map(|item| item[name].clone()).collect()
}

/// Each target of a summary with its code objects and kernels, sorted as text: `gfx1030 2 3`.
pub(crate) fn targets(summary: &Value) -> Vec<String> {
    let row = |(target, share): (&String, &Value)| format!("{target} {} {}", share["code_objects"], share["kernels"]);
    let mut rows: Vec<String> = summary["targets"].as_object().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}
