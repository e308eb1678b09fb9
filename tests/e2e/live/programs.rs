//! GPU code that really loads, in a program that may not run.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::dashboard::{Dashboard, launcher_row};
use crate::simulated::{Machine, release, release_is_at_least};
use crate::support::{each, fixture, run, text};

/// The override makes a gfx1010 pass for a gfx1030.
const OVERRIDDEN: Machine<'_> = Machine("gfx1010 HSA_OVERRIDE_GFX_VERSION=10.3.0");

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_doubt_about_the_program_outlasts_a_real_load_and_is_no_wrong_prediction() {
    let cases = [
        (OVERRIDDEN, "gfx1030.hsaco", "override-unsafe"),
        (Machine("gfx1030"), "libexecstack.so", "executable-stack"),
        (Machine("gfx1030"), "libfreebsd.so", "host-binary-refused"),
    ];
    for (machine, input, code) in cases {
        let verified = machine.run(&format!("verify {input} --json"));
        let seen = verified.json();
        assert_eq!((&seen["results"][0]["observed"], &seen["report"]), (&json!("loads"), &Value::Null), "{seen}");
        assert!(each(&seen["reasons"], "code").as_array().unwrap().contains(&json!(code)), "{seen}");
        assert_eq!(verified.code, if code == "host-binary-refused" { 1 } else { 3 }, "{seen}");
        assert!(seen["message"].as_str().unwrap().contains("not run"), "{seen}");
    }
}

#[test]
#[ignore = "needs patchelf, a real runtime and the simulator: run ./dev test"]
fn a_library_that_this_machine_lacks_fails_a_verification_here() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libraw.so");
    fs::copy(fixture("libraw.so"), &library).unwrap();
    assert!(
        Command::new("patchelf").args(["--add-needed", "libabsent.so.1", text(&library)]).status().unwrap().success()
    );
    let words = Machine("gfx1030").words();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args([
        env!("CARGO_BIN_EXE_gfxfit"),
        "verify",
        text(&library),
        "--json",
        "--rocm",
        &release(),
    ]);
    let output = command.output().unwrap();
    let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &seen["results"][0]["observed"]), (Some(1), &json!("loads")), "{seen}");
    assert!(seen["reasons"].to_string().contains("libabsent.so.1"), "{seen}");
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_real_load_settles_a_release_that_gfxfit_has_no_rules_for() {
    let launcher = Machine("gfx1030").launcher();
    // By the rules of the oldest release, neither would load.
    let input = if release_is_at_least("6") { "launch-v5.bundle" } else { "launch-v4.bundle" };
    for unknown in ["3.5", "99.1"] {
        let verified = run(&["verify", input, "--json", "--rocm", unknown, "--launcher", &launcher]);
        assert_eq!((verified.code, &verified.json()["report"]), (0, &Value::Null), "{}", verified.stdout);
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_filter_and_a_doubt_show_in_a_verification_a_forecast_and_a_saved_run() {
    let selected = "gfx1030.hsaco launch-v4.bundle gfx950.bundle --exclude gfx950*";
    let verified = Machine("gfx1030").run(&format!("verify {selected}"));
    assert!(verified.code == 0 && verified.stdout.contains("(2 of 3 files) was seen"), "{}", verified.stdout);

    let rows = [("plain", Machine("gfx1030")), ("overridden", OVERRIDDEN)];
    let dashboard =
        Dashboard::over(&rows.map(|(name, machine)| launcher_row(name, &machine.words(), &release())).concat());
    let forecast = dashboard.run(&format!("check {selected} --refresh --markdown"));
    let headline = "(2 of 3 files) is predicted to load on 1 of 2 hosts; 1 may load it.";
    assert!(forecast.code == 3 && forecast.stdout.contains(headline), "{}", forecast.stdout);

    let both = dashboard.run(&format!("verify {selected} --json"));
    let saved = both.json();
    assert_eq!((both.code, &saved["selection"]), (3, &json!("2 of 3 files")), "{saved}");
    let seen = ["observed", "agrees", "passed"].map(|field| each(&saved["results"], field));
    assert_eq!(seen, [json!(["loads", "loads"]), json!([true, true]), json!([true, null])]);
    assert!(saved["results"][1]["message"].as_str().unwrap().contains("unsafe"), "{saved}");

    let one = dashboard.run(&format!("verify {selected} --on plain --markdown"));
    let headline = "(2 of 3 files) was seen to load on the one chosen host. That leaves out 1 other host of the fleet.";
    assert!(one.code == 0 && one.stdout.contains(headline), "{}", one.stdout);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_runtime_is_held_to_what_a_registry_file_predicts() {
    let folder = tempfile::tempdir().unwrap();
    let registry = folder.path().join("registry.toml");
    fs::write(&registry, "[[target]]\nname = 'gfx1030'\nmach_decoding = false").unwrap();
    for command in ["verify gfx1030.hsaco", "selftest"] {
        let seen = Machine("gfx1030").run(&format!("{command} --json --registry {}", text(&registry))).json();
        let result = &seen["results"][0];
        assert_eq!(
            json!([result["predicted"], result["observed"], result["agrees"]]),
            json!(["fails", "loads", false]),
            "{seen}"
        );
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn an_opencl_program_is_a_yes_only_where_rocms_driver_is_registered() {
    let home = tempfile::tempdir().unwrap();
    let script = r#"for name in OpenCL.so.1 amdocl64.so; do cc -shared -xc /dev/null -Wl,-soname,lib$name -o lib$name; done
        echo 'int main() {}' | cc -xc - -xnone -Wl,--no-as-needed,-rpath,"$PWD" libOpenCL.so.1 -o app
        mkdir none amd; echo "$PWD/libamdocl64.so" >amd/amdocl64.icd"#;
    assert!(Command::new("sh").args(["-ec", script]).current_dir(&home).status().unwrap().success());
    let codes = ["none", "amd"].map(|vendors| {
        let mut command = Machine("gfx1030").gfxfit(home.path(), &["check", "app", "--here"]);
        command.env("OCL_ICD_VENDORS", vendors);
        crate::support::Run::of(command, b"").code
    });
    assert_eq!(codes, [3, 0]);
}
