//! The guide and the README print what they say, on a real runtime and a simulated RX 6700 XT.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::environments::make_environment;
use crate::manual::blocks;
use crate::simulated::{Machine, openable_library};
use crate::support::{fixture, in_repository, text};

const TRAINING: &str = r#"
import ctypes
ops = ctypes.CDLL("venv/lib/python3.12/site-packages/ops/_C.so")
if ops.hipFuncGetAttributes(ctypes.create_string_buffer(256), ops.negate):
    raise RuntimeError("HIP error: invalid device function")
print("trained")
"#;

fn make_files(home: &Path) {
    let packages = make_environment(home).join("lib/python3.12/site-packages");
    fs::write(home.join("venv/pyvenv.cfg"), "").unwrap();
    fs::write(home.join("train.py"), TRAINING).unwrap();
    let builds = [
        ("old", "builds/light"),
        ("new", "builds/heavy"),
        ("before", "instructions/fast"),
        ("after", "instructions/slow"),
    ];
    for (name, build) in builds {
        fs::copy(fixture(&format!("{build}.bundle")), home.join(format!("{name}.hsaco"))).unwrap();
    }
    fs::create_dir(home.join("dist")).unwrap();
    let wheel = home.join("dist/ops.whl");
    assert!(Command::new("zip").args(["-qr", text(&wheel), "ops"]).current_dir(&packages).status().unwrap().success());
    fs::copy(openable_library(home), packages.join("ops/_C.so")).unwrap();

    // The node behind it has another GPU. slurm.rs tests the real one.
    let srun = home.join("srun");
    fs::write(&srun, format!("#!/bin/sh\nshift 3\nexec {} \"$@\"\n", Machine("gfx90a").launcher())).unwrap();
    fs::set_permissions(srun, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The manual wraps its lines, and a line of `...` stands for any text.
fn matches(shown: &str, printed: &str) -> bool {
    let words = |text: &str| text.split_whitespace().map(|word| format!("{word} ")).collect::<String>();
    let pieces: Vec<String> = shown.split("...\n").map(|piece| regex_lite::escape(&words(piece))).collect();
    regex_lite::Regex::new(&format!("^{}$", pieces.join(".*"))).unwrap().is_match(&words(printed))
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn each_command_prints_what_is_shown() {
    let home = tempfile::tempdir().unwrap();
    make_files(home.path());
    let programs = Path::new(env!("CARGO_BIN_EXE_gfxfit")).parent().unwrap();
    let examples = ["README.md", "docs/guide.md"].map(|page| blocks(&in_repository(page), "console")).concat();
    assert!(examples.len() > 8);
    let mut wrong = Vec::new();
    for example in examples {
        let (line, shown) = example.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        let words = Machine("gfx1031").words();
        let mut shell = Command::new(&words[0]);
        shell.args(&words[1..]).args(["sh", "-c", &format!("{line} 2>&1")]).current_dir(&home).env_clear();
        shell.env("PATH", format!("{}:{}:/usr/bin:/bin", text(home.path()), text(programs)));
        shell.env("HOME", home.path()).env("VIRTUAL_ENV", home.path().join("venv"));
        let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
        wrong.extend((!matches(shown, &printed)).then(|| format!("$ {line}\n{printed}")));
    }
    assert!(wrong.is_empty(), "these print something else:\n\n{}", wrong.join("\n"));
}

#[test]
fn only_a_line_of_dots_leaves_text_out() {
    assert!(matches("a\nb\n...\nd\n", "a  b c\nd") && matches("...\nb\n...\n", "a b c"));
    assert!(!matches("a\n", "a b") && !matches("b\n...\n", "a b") && !matches("...\nb\n...\na\n", "a b"));
}
