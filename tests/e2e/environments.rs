//! An environment's packages in the command and the page, and a registry file in the commands that name targets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::browser::Page;
use crate::support::{each, fixture, run, text};

/// Three packages, of which an RX 6700 XT can be made to run one, and can never run another.
pub(crate) fn make_environment(folder: &Path) -> PathBuf {
    let packages = [("ops-1.0", "ops/_C.so", "libradeon.so"), ("hbm-2.1", "hbm/k.hsaco", "gfx90a-xnack-off.hsaco")];
    let site = folder.join("venv/lib/python3.12/site-packages");
    let write = |path: &str, bytes: &[u8]| {
        fs::create_dir_all(site.join(path).parent().unwrap()).unwrap();
        fs::write(site.join(path), bytes).unwrap();
    };
    let triton = ("triton-3.8.0", "triton/backends/amd/compiler.py", "generate");
    for (release, path, from) in packages.into_iter().chain([triton]) {
        write(path, &fs::read(fixture(from)).unwrap());
        write(&format!("{release}.dist-info/RECORD"), format!("{path},,\r\n").as_bytes());
    }
    folder.join("venv")
}

#[test]
fn the_command_names_each_package_at_fault_with_its_fix() {
    let folder = tempfile::tempdir().unwrap();
    let environment = make_environment(folder.path());
    let check = |more: &[&str]| run(&[&["check", text(&environment), "--gpu", "RX 6700 XT"], more].concat());
    let packages = &check(&["--json"]).json()["verdicts"][0]["packages"];
    assert_eq!(each(packages, "name"), json!(["hbm", "ops", "triton"]));
    assert_eq!(each(packages, "outcome"), json!(["fails", "fails", "loads"]));

    let (shown, markdown) = (check(&[]), check(&["--markdown"]).stdout);
    assert_eq!(shown.code, 1);
    assert!(shown.stdout.starts_with("◐ venv loads only in part") && shown.stdout.contains("because of hbm and ops"));
    for output in [shown.stdout, markdown.replace('\\', "")] {
        for words in ["ops 1.0", "HSA_OVERRIDE_GFX_VERSION=10.3.0", "a build of hbm that has gfx1031", "6.0 to 6.4"] {
            assert!(output.contains(words), "no “{words}” in {output}");
        }
    }
}

#[test]
#[ignore = "needs Chromium and the wasm32 target: run ./dev test"]
fn so_does_the_page() {
    let folder = tempfile::tempdir().unwrap();
    make_environment(folder.path());
    assert!(Command::new("tar").args(["-cf", "venv.tar", "venv"]).current_dir(&folder).status().unwrap().success());
    let page = Page::open("?gpu=gfx1031");
    page.choose(&folder.path().join("venv.tar"));
    page.wait_for("[data-package]");
    let rows = page.eval("$$('[data-package]').map(row => `${row.dataset.package} ${row.dataset.outcome}`)");
    assert_eq!(rows, json!(["hbm fails", "ops fails", "triton loads"]));
    assert!(page.text("[data-package=ops]").contains("HSA_OVERRIDE_GFX_VERSION=10.3.0"));
    page.review("packages");
}

#[test]
fn a_registry_file_names_a_new_target_in_every_command() {
    let folder = tempfile::tempdir().unwrap();
    let (object, registry) = (folder.path().join("new.hsaco"), folder.path().join("registry.toml"));
    let mut bytes = fs::read(fixture("gfx1030.hsaco")).unwrap();
    bytes[48] = 0x71;
    fs::write(&object, bytes).unwrap();
    let rows = "[[target]]\nname = 'gfx1260'\nmach = 0x71\nversion = '12.6.0'\nmach_decoding = true\nrocr_isas = true";
    fs::write(&registry, rows).unwrap();

    let with_registry = |words: &[&str]| run(&[words, &["--registry", text(&registry)]].concat());
    for command in ["inspect", "kernels", "size"] {
        assert!(run(&[command, text(&object)]).stdout.contains("mach-0x71"), "{command}");
        let named = with_registry(&[command, text(&object)]).stdout;
        assert!(named.contains("gfx1260") && !named.contains("mach-0x71"), "{named}");
    }
    assert_eq!(with_registry(&["plan", "--gpu", "gfx1260", "--json"]).json()["uncovered"].as_array().unwrap().len(), 1);

    let tables = &with_registry(&["targets", "gfx1260", "--rocm", "latest", "--json"]).json()["targets"][0]["tables"];
    assert_eq!(each(tables, "table"), json!(["mach_decoding", "rocr_isas", "hip_isas"]));
    assert_eq!(each(tables, "listed"), json!([true, true, false]));
    assert!(run(&["targets", "gfx950", "--rocm", "6.4"]).stdout.contains("In ROCm 6.4 it is missing from HIP's ISAs."));
}

/// pip puts it into the very environment that it is to judge.
#[test]
fn gfxfit_has_no_gpu_code_of_its_own() {
    let inspected = run(&["inspect", env!("CARGO_BIN_EXE_gfxfit"), "--json"]).json();
    assert_eq!([&inspected["binaries"], &inspected["problems"]], [&json!([]); 2]);
}
