//! The examples of the README, the manual and core/examples, run as they stand.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::dashboard::Dashboard;
use crate::simulated::{Machine, release};
use crate::support::{Running, TOKEN, fixture, in_repository, start_server, text};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["CONTRIBUTING.md", "README.md", "SECURITY.md"].map(in_repository));
    pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect()
}

pub(crate) fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

/// A folder with each file that the examples name.
fn readers_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("dist")).unwrap();
    for wheel in ["foo.whl", "old.whl", "new.whl", "last-release.whl", "dist/foo.whl"] {
        fs::copy(fixture("packages/python.whl"), at(wheel)).unwrap();
    }
    fs::copy(fixture("libradeon.so"), at("libfoo.so")).unwrap();
    fs::copy(fixture("openmp-gcc.xz"), at("app")).unwrap();
    fs::copy(fixture("launch-v4.bundle"), at("add.hsaco")).unwrap();
    crate::environments::make_environment(folder.path());
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    for (name, contents) in [
        ("train.py", String::new()),
        ("server.log", "HIP error: invalid device function\n".to_owned()),
        ("known-spills.txt", "scale\n".to_owned()),
        ("sums.txt", "7\n".repeat(128)),
        ("token", TOKEN.to_owned()),
        ("mi300-a.token", TOKEN.to_owned()),
        ("cert.pem", identity.cert.pem()),
        ("key.pem", identity.signing_key.serialize_pem()),
        (
            "hosts.toml",
            blocks(&in_repository("docs/fleet.md"), "toml")[0]
                .replace("mi300-a.example:7430", "127.0.0.1:1")
                .replace("srun", "false"),
        ),
    ] {
        fs::write(at(name), contents).unwrap();
    }
    folder
}

fn shell(script: &str, folder: &TempDir) -> Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_gfxfit")).parent().unwrap();
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", script]).current_dir(folder).stdout(std::process::Stdio::piped());
    shell.env("PATH", format!("{}:{}", text(programs), std::env::var("PATH").unwrap()));
    shell.env("GFXFIT_TOKEN", TOKEN).env("HOME", folder.path()).env("XDG_DATA_HOME", folder.path());
    shell.env("VIRTUAL_ENV", folder.path().join("venv"));
    shell
}

/// An example may answer yes, no or undecided. Only its addresses and its kernel are changed, and a simulated GPU is put behind it.
#[test]
#[ignore = "needs a runtime and the simulator: run ./dev test"]
fn every_command_in_the_manual_can_be_put() {
    let (folder, machine) = (readers_folder(), Machine("gfx1030"));
    let (_host, host): (Running, _) = machine.serve();
    let dashboard = Dashboard::over(&format!("[[host]]\nname = 'a'\nurl = '{host}'\ntoken_file = 'token'"));
    dashboard.hosts_when("status", Value::from(["up"]));

    let examples: Vec<String> = pages().iter().flat_map(|page| blocks(page, "sh")).collect();
    let lines = examples.iter().flat_map(|block| block.lines()).map(|line| line.split(" # ").next().unwrap().trim());
    let commands: Vec<&str> = lines.filter(|line| line.starts_with("gfxfit ") || line.starts_with("curl ")).collect();
    assert!(commands.len() > 20, "{commands:?}");
    for line in commands {
        let mut script = line.replace("https://gpus.example", &dashboard.url).replace("https://mi300-a:7430/", &host);
        script = script.replace("--launch add", "--launch keep");
        if line.starts_with("gfxfit serve") {
            let script = format!("exec {} --listen 127.0.0.1:0", script.replace("--listen 0.0.0.0:7430", ""));
            start_server(shell(&script, &folder));
            continue;
        }
        if ["t doctor", "t agents", "t verify", "t selftest", "--here"].iter().any(|word| line.contains(word))
            && !line.contains("--fleet")
        {
            script += &format!(" --launcher {} --rocm {}", shlex::try_quote(&machine.launcher()).unwrap(), release());
        }
        let output = shell(&script, &folder).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1 | 3)) && complaint.is_empty(), "{line}: {complaint}");
    }
}

#[test]
fn the_action_gates_a_wheel() {
    let (folder, action) = (readers_folder(), fs::read_to_string(in_repository("action.yml")).unwrap());
    fs::copy(fixture("libgeneric.so"), folder.path().join("dist/foo.whl")).unwrap();
    fs::copy(fixture("gfx1030.hsaco"), folder.path().join("my kernel.hsaco")).unwrap();
    let summary = folder.path().join("summary.md");
    let status = |inputs: &[(&str, &str)]| {
        let mut step = shell(action.split_once("run: '").unwrap().1.trim_end().trim_end_matches('\''), &folder);
        for (input, value) in inputs {
            let passing = format!(": ${{{{ inputs.{input} }}}}");
            step.env(action.lines().find_map(|line| line.trim().strip_suffix(&passing)).unwrap(), value);
        }
        step.env("GITHUB_ACTION_PATH", in_repository("")).env("GITHUB_STEP_SUMMARY", &summary);
        step.output().unwrap().status.code().unwrap()
    };
    let (wheels, both) = (("files", "dist/*.whl"), ("files", "dist/*.whl\nmy kernel.hsaco\n"));
    assert_eq!(status(&[wheels, ("expect-targets", "gfx90a;gfx942")]), 1);
    assert!(fs::read_to_string(&summary).unwrap().contains("gfx90a"));
    assert_eq!(status(&[wheels, ("expect-targets", crate::packages::GENERICS)]), 0);
    assert_eq!(status(&[both, ("require-targets", "gfx90a")]), 1);
    assert_eq!(status(&[both, ("require-targets", "gfx90a"), ("exclude", "tests\n*.hsaco")]), 0);
    assert_eq!(status(&[("files", "my k*"), ("gpu", "RX 6800"), ("rocm", "6.4")]), 0);
    assert_eq!(status(&[("files", "my k*"), ("gpu", "RX 6800"), ("rocm", "5.7")]), 1);
    // Neither a gate with nothing to ask nor one with nothing to look at is a pass.
    assert_eq!([status(&[wheels]), status(&[("files", "absent/*.whl"), ("gpu", "RX 6800")])], [2, 2]);
}

/// `cargo test --workspace` builds them beside the program.
#[test]
#[ignore = "needs the examples built: run ./dev test"]
fn the_crates_examples_do_their_jobs() {
    let example = |name: &str, arguments: &[&str]| {
        let program = Path::new(env!("CARGO_BIN_EXE_gfxfit")).with_file_name("examples").join(name);
        let output = Command::new(program).args(arguments).current_dir(fixture("")).output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let size = fs::metadata(fixture("gfx1030.hsaco")).unwrap().len();
    assert_eq!(example("pick_code_object", &["libraw.so", "RX 6800"]), (true, format!("gfx1030: {size} bytes\n")));
    let (launched, advice) = example("pick_code_object", &["libradeon.so", "gfx1031", "6.3"]);
    assert!(!launched && advice.contains("try: HSA_OVERRIDE_GFX_VERSION=10.3.0"), "{advice}");
    let (_, table) = example("support_table", &["libradeon.so"]);
    assert!(table.contains("| gfx1100 | RX 7900 XTX") && !table.contains("gfx1031"), "{table}");
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .to_lowercase()
            .replace(|it: char| !it.is_alphanumeric() && !" -".contains(it), "")
            .trim()
            .replace(' ', "-")
    };
    for page in pages() {
        let contents = fs::read_to_string(&page).unwrap();
        for link in
            contents.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(target.exists() && (section.is_empty() || has_section()), "{page:?} links to {link}");
        }
    }
}
