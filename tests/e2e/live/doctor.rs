//! `doctor`, with a real runtime and a home folder of its own.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::browser::Page;
use crate::environments::make_environment;
use crate::simulated::{Machine, runtime_folder};
use crate::support::{Run, TOKEN, each, fixture, run, start_server, text};

/// With an empty environment that is active, so that the machine's own Python plays no part.
fn home() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("venv")).unwrap();
    fs::write(home.path().join("venv/pyvenv.cfg"), "include-system-site-packages = false\n").unwrap();
    home
}

fn doctor(machine: &str, home: &TempDir, arguments: &[&str]) -> Run {
    let mut command = Machine(machine).gfxfit(home.path(), &[&["doctor"], arguments].concat());
    command.env("VIRTUAL_ENV", home.path().join("venv"));
    Run::of(command, b"")
}

/// Each finding but the notes, which depend on where the tests run: `error no-gpu: FIX`.
fn gist(diagnosis: &Value) -> Vec<String> {
    let findings = diagnosis["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    let line = |it: &Value| format!("{} {}: {}", it["severity"], it["code"], it["fixes"][0]["text"]).replace('"', "");
    findings.map(line).collect()
}

fn copy(name: &str, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::copy(fixture(name), to).unwrap();
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_sound_machine_has_no_problem_and_each_fault_has_one_finding_with_its_fix() {
    let cases: [(&str, &[&str]); 15] = [
        ("gfx1030", &[]),
        ("gfx1030,gfx1100 HIP_VISIBLE_DEVICES=1", &[]),
        ("gfx1030 SIMGPU_FAULT=denied", &["error no-permission: sudo usermod -aG render,video \\$USER\\"]),
        ("", &["error no-gpu: sudo dmesg | grep -i -e amdgpu -e kfd"]),
        ("gfx1030 HSA_OVERRIDE_GFX_VERSION=gfx1030", &["error malformed-override: unset HSA_OVERRIDE_GFX_VERSION"]),
        ("gfx1030 HIP_VISIBLE_DEVICES=1", &["error gpu-hidden: unset HIP_VISIBLE_DEVICES"]),
        ("gfx1030 ROCR_VISIBLE_DEVICES=1", &["error gpu-hidden: unset ROCR_VISIBLE_DEVICES"]),
        ("gfx1010 HSA_OVERRIDE_GFX_VERSION=10.3.0", &["warning override-unsafe: unset HSA_OVERRIDE_GFX_VERSION"]),
        ("gfx1036,gfx1100", &["warning integrated-gpu: HIP_VISIBLE_DEVICES=1"]),
        ("gfx1030 HIP_VISIBLE_DEVICE=0", &["warning misspelt-variable: HIP_VISIBLE_DEVICES=0"]),
        ("gfx1100 HSA_OVERRIDE_GFX_VERSON=10.3.0", &["warning misspelt-variable: unset HSA_OVERRIDE_GFX_VERSON"]),
        ("gfx1030 CONDA_PREFIX=/gone", &["warning stale-variable: unset CONDA_PREFIX"]),
        ("gfx1030 ROCM_PATH=/opt/rocm-0.1", &["warning stale-variable: unset ROCM_PATH"]),
        ("gfx1030 PYTORCH_ROCM_ARCH=gfx1030;gfx1100", &[]),
        ("gfx1201 TRITON_OVERRIDE_ARCH=gfx1200", &["warning stale-variable: TRITON_OVERRIDE_ARCH=gfx1201"]),
    ];
    for (machine, expected) in cases {
        let examined = doctor(machine, &home(), &["--json"]);
        let diagnosis = examined.json();
        assert_eq!(gist(&diagnosis), expected, "{machine}: {diagnosis}");
        assert_eq!(examined.code == 1, expected.iter().any(|finding| finding.starts_with("error")), "{machine}");
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn the_environment_the_apps_and_a_given_path_get_a_row_each_and_nothing_is_run_or_changed() {
    let home = home();
    make_environment(home.path());
    let python = home.path().join("venv/bin/python3");
    fs::create_dir(python.parent().unwrap()).unwrap();
    fs::write(&python, "#!/bin/sh\ntouch \"$HOME/ran\"\n").unwrap();
    fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
    copy(
        "libradeon.so",
        &home.path().join(".lmstudio/extensions/backends/llama.cpp-linux-amd-rocm-1.2/libggml-hip.so"),
    );
    copy("gfx1030.hsaco", &home.path().join("blender-4.2/4.2/scripts/addons_core/cycles/lib/kernel_gfx1030.fatbin"));
    copy("gfx950.bundle", &home.path().join("mine.bundle"));
    let files = || walkdir::WalkDir::new(&home).into_iter().count();
    let before = files();

    // The environment is only on PATH.
    let mut command = Machine("gfx1030").gfxfit(home.path(), &["doctor", "--json", "mine.bundle"]);
    command.env("PATH", format!("{}:/usr/bin:/bin", text(python.parent().unwrap())));
    let diagnosis = Run::of(command, b"").json();
    let packages = &diagnosis["verdicts"][0]["packages"];
    assert_eq!(each(packages, "name"), json!(["mine.bundle", "hbm", "ops", "triton", "LM Studio", "Blender"]));
    assert_eq!(each(packages, "outcome"), json!(["fails", "fails", "loads", "loads", "loads", "loads"]));
    assert_eq!(
        gist(&diagnosis),
        ["error no-code-for-gpu: --offload-arch=gfx1030", "error no-code-for-gpu: a build of hbm that has gfx1030"]
    );
    assert_eq!(
        (files(), &diagnosis["installs"][0]["rocm"], &diagnosis["installs"][0]["wins"]),
        (before, &json!("6.3"), &json!(true))
    );

    let missing = doctor("gfx1030", &home, &["absent"]);
    assert!(missing.code == 2 && missing.stderr.contains("cannot read absent"), "{}", missing.stderr);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn an_override_is_offered_where_it_is_needed_and_called_stale_where_it_is_not() {
    let (home, library) = (home(), fixture("libradeon.so"));
    let found = |machine| gist(&doctor(machine, &home, &["--json", text(&library)]).json());
    assert_eq!(found("gfx1031"), ["error no-code-for-gpu: HSA_OVERRIDE_GFX_VERSION=10.3.0"]);
    assert_eq!(found("gfx1031 HSA_OVERRIDE_GFX_VERSION=10.3.0"), [""; 0]);
    assert_eq!(
        found("gfx1031 HSA_OVERRIDE_GFX_VERSION=11.0.0"),
        ["warning override-unsafe: HSA_OVERRIDE_GFX_VERSION=10.3.0"]
    );
    assert_eq!(
        found("gfx1030 HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ["warning stale-override: unset HSA_OVERRIDE_GFX_VERSION"]
    );
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn with_no_runtime_the_gpus_come_from_the_driver_and_one_inside_a_wheel_will_do() {
    let (home, mut launcher) = (home(), Machine("gfx1036,gfx1100").words());
    *launcher.last_mut().unwrap() = text(home.path()).to_owned();
    launcher.insert(1, format!("VIRTUAL_ENV={}/venv", text(home.path())));
    let examine = || run(&["doctor", "--json", "--launcher", &launcher.join(" ")]).json();
    let bare = examine();
    assert_eq!(gist(&bare), ["error no-runtime: an install of ROCm"]);
    let gpus = ["processor", "integrated", "source"].map(|field| each(&bare["agents"], field));
    assert_eq!(gpus, [json!(["gfx1036", "gfx1100"]), json!([true, false]), json!(["driver", "driver"])]);

    // As in PyTorch's wheels, the libraries have no versions in their names.
    let (packages, runtime) = (home.path().join("venv/lib/python3.12/site-packages"), runtime_folder());
    let folder = packages.join("torch/lib");
    fs::create_dir_all(&folder).and_then(|()| fs::create_dir(packages.join("torch-2.7.1+rocm6.3.dist-info"))).unwrap();
    for entry in fs::read_dir(&runtime).unwrap().map(Result::unwrap) {
        match entry.file_name().into_string().unwrap() {
            name if name == "libhsa-runtime64.so" => _ = fs::copy(entry.path(), folder.join(name)).unwrap(),
            name if name.starts_with("libhsa-runtime64") || name.starts_with("libamd") || !name.contains(".so") => {}
            name => symlink(entry.path(), folder.join(name)).unwrap(),
        }
    }
    let with_wheel = examine();
    let install = &with_wheel["installs"][0];
    assert_eq!(
        json!([install["path"], install["kind"], install["rocm"], install["wins"]]),
        json!([folder, "wheel", "6.3", false])
    );
    assert_eq!(each(&with_wheel["agents"], "source"), json!(["runtime", "runtime"]));
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn markdown_has_no_user_name_home_path_or_secret() {
    let home = home();
    make_environment(home.path());
    copy("libradeon.so", &home.path().join("alice/alice_ssd/libalices.so"));
    let machine = format!("gfx1031 HF_TOKEN=hunter2 ROCM_PATH={}/gone", text(home.path()));
    let markdown = doctor(&machine, &home, &["--markdown", "alice/alice_ssd/libalices.so"]).stdout;
    for private in ["alice", "hunter2", text(Path::new(home.path().file_name().unwrap())), &runtime_folder()] {
        assert!(!markdown.replace('\\', "").contains(private), "{private} is in {markdown}");
    }
    assert!(
        markdown.contains("| ops 1.0 | fails |") && markdown.contains("HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        "{markdown}"
    );
}

#[test]
#[ignore = "needs Chromium, a real runtime and the simulator: run ./dev test"]
fn a_server_and_its_page_give_the_same_diagnosis() {
    let home = home();
    make_environment(home.path());
    let mut command = Machine("gfx1031").gfxfit(home.path(), &["serve", "--listen", "127.0.0.1:0"]);
    command
        .env("VIRTUAL_ENV", home.path().join("venv"))
        .env("GFXFIT_TOKEN", TOKEN)
        .env("GFXFIT_READ_TOKEN", "only-for-reading");
    let (_server, url) = start_server(command);
    let remote = run(&["doctor", "--json", "--host", &url]).json();
    assert_eq!(remote["findings"], doctor("gfx1031", &home, &["--json"]).json()["findings"]);
    assert!(run(&["doctor", "--host", &url, "libradeon.so"]).stderr.contains("check --host"));
    let mut reader = crate::support::gfxfit(&["doctor", "--host", &url]);
    reader.env("GFXFIT_TOKEN", "only-for-reading");
    assert_eq!(Run::of(reader, b"").code, 2);

    let page = Page::at(url, &format!("?view=host#token={TOKEN}"));
    page.wait_for("#doctor .finding");
    assert_eq!(
        page.eval("$$('#doctor .finding').map(it => it.dataset.severity)"),
        each(&remote["findings"], "severity")
    );
    assert!(page.text("#doctor").contains("export HSA_OVERRIDE_GFX_VERSION=10.3.0"));
    page.review("doctor");
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn an_override_that_the_instructions_allow_is_offered_and_the_runtime_then_loads_the_code() {
    let (home, bundle) = (home(), fixture("instructions/plain.bundle"));
    let diagnosis = doctor("gfx1151", &home, &[text(&bundle), "--json"]).json();
    assert_eq!(gist(&diagnosis), ["error no-code-for-gpu: HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
    let verify = Machine("gfx1151 HSA_OVERRIDE_GFX_VERSION=11.0.0").gfxfit(home.path(), &["verify", text(&bundle)]);
    let verified = Run::of(verify, b"");
    assert!(verified.code == 0 && verified.stdout.contains("was seen to load"), "{}", verified.stdout);
}
