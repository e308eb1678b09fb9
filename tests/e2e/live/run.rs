//! `run`, of a program that opens a HIP library with `dlopen`, on a real runtime.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::simulated::{Machine, openable_library, runtime_folder};
use crate::support::{Run, each, fixture, text};

/// In the shell's script, `APP RADEON` opens libradeon.so. Also gives the report, if one is asked for.
fn watched(machine: &str, flags: &str, script: &str) -> (Run, Value) {
    fed(machine, flags, script, b"")
}

/// The same, with `input` in a pipe.
fn fed(machine: &str, flags: &str, script: &str, input: &[u8]) -> (Run, Value) {
    let home = tempfile::tempdir().unwrap();
    let script = script.replace("APP", &format!("python3 {}", text(&fixture("src/app.py"))));
    let script = script.replace("RADEON", text(&openable_library(home.path())));
    let arguments: Vec<&str> =
        ["run"].into_iter().chain(flags.split_whitespace()).chain(["--", "sh", "-c", &script]).collect();
    let run = Run::of(Machine(machine).gfxfit(home.path(), &arguments), input);
    let report = fs::read_to_string(home.path().join("report")).ok();
    let validated = |stdout| Run { code: 0, stdout, stderr: String::new() }.json();
    (run, report.map_or(Value::Null, validated))
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_failure_names_the_library_that_a_child_opened_and_nothing_is_run_again() {
    let (run, report) = watched("gfx1031", "--report report", "APP RADEON; exit $?");
    assert_eq!((run.code, run.stdout.lines().count(), &report["status"]), (7, 1, &json!(7)), "{}", run.stderr);
    for words in ["libradeon.so does not load on", "gfx1031", "HSA_OVERRIDE_GFX_VERSION=10.3.0", "run --fix"] {
        assert!(run.stderr.contains(words), "no “{words}” in {}", run.stderr);
    }
    let libraries = each(&report["libraries"], "path").to_string();
    assert!(
        ["libradeon.so", "libamdhip64", "libhsa-runtime64"].iter().all(|it| libraries.contains(it))
            && !libraries.contains("libc.so")
    );
    assert_eq!(
        json!([each(&report["causes"], "code"), report["verdicts"][0]["outcome"], report["applied"]]),
        json!([["no-code-for-gpu"], "fails", []])
    );
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn fix_applies_safe_variables_once_and_the_real_runtime_then_loads_the_code() {
    let cases = [
        ("gfx1031", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ("gfx1030 HSA_OVERRIDE_GFX_VERSION=10.3.1", "unset HSA_OVERRIDE_GFX_VERSION"),
        ("gfx1030 HIP_VISIBLE_DEVICES=3", "unset HIP_VISIBLE_DEVICES"),
        ("gfx1031 HSA_OVERRIDE_GFX_VERSION=11.0.0", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ("gfx1036,gfx1100", "HIP_VISIBLE_DEVICES=1"),
        ("gfx1201,gfx1100", "HIP_VISIBLE_DEVICES=1"),
    ];
    for (machine, fix) in cases {
        let (run, report) = watched(machine, "--fix --report report", "APP RADEON");
        assert_eq!((run.code, run.stdout.lines().last()), (0, Some("status 0")), "{machine}: {}", run.stderr);
        assert_eq!(each(&report["applied"], "text"), json!([fix]));
        assert!(report["first_run"]["status"].as_i64().unwrap() > 0);
        assert!(run.stderr.contains(&format!("Running it once more, with {fix}\n")), "{}", run.stderr);
    }
    let (twice, _) = watched("gfx1031", "--fix", "APP RADEON; exit 7");
    assert_eq!((twice.code, twice.stdout.lines().count()), (7, 2), "{}", twice.stdout);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn fix_repeats_no_run_that_has_read_from_a_pipe() {
    let (run, _) = fed("gfx1031", "--fix", "cat; APP RADEON", b"data\n");
    assert_eq!((run.code, run.stdout.lines().count()), (7, 2), "{}", run.stderr);
    assert!(run.stderr.contains("run it again yourself, with HSA_OVERRIDE_GFX_VERSION=10.3.0"), "{}", run.stderr);

    let (unread, _) = fed("gfx1031", "--fix", "APP RADEON && cat", b"data\n");
    assert_eq!((unread.code, unread.stdout.lines().last()), (0, Some("data")), "{}", unread.stderr);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn fix_applies_no_unsafe_override_takes_no_other_jobs_gpu_and_repeats_no_unrelated_failure() {
    let cases = [
        ("gfx1010", "APP RADEON", "does not load"),
        ("gfx1102", "APP RADEON", "HSA_OVERRIDE_GFX_VERSION=11.0.0"),
        ("gfx1030 HIP_VISIBLE_DEVICES=3 SLURM_JOB_ID=1", "APP RADEON", "HIP_VISIBLE_DEVICES"),
        ("gfx1030", "APP RADEON; exit 7", "finds no fault"),
        ("gfx1030 HIP_VISIBLE_DEVICES=-1", "APP RADEON", "a doubt"),
        ("gfx1100,gfx1201", "APP RADEON; exit 7", "a doubt"),
        ("gfx1031", "APP HSA_OVERRIDE_GFX_VERSION=10.3.1 RADEON", "sets HSA_OVERRIDE_GFX_VERSION: change it there"),
    ];
    for (machine, script, words) in cases {
        let (run, _) = watched(machine, "--fix", script);
        assert_eq!((run.code, run.stdout.lines().count()), (7, 1), "{machine}: {}", run.stderr);
        assert!(run.stderr.contains(words) && run.stderr.contains("not run again"), "{machine}: {}", run.stderr);
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_success_is_silent_unless_a_library_has_no_code() {
    for (machine, script) in [("gfx1030", "APP RADEON"), ("gfx1031", "APP HSA_OVERRIDE_GFX_VERSION=10.3.0 RADEON")] {
        for flags in ["", "--report report"] {
            let (run, _) = watched(machine, flags, script);
            assert_eq!((run.code, run.stdout.as_str(), run.stderr.as_str()), (0, "status 0\n", ""), "{machine}");
        }
    }
    let (run, _) = watched("gfx1031", "--fix", "APP lenient RADEON");
    assert_eq!((run.code, run.stdout.lines().count()), (0, 1));
    assert!(run.stderr.contains("libradeon.so does not load on"), "{}", run.stderr);
}

#[test]
#[ignore = "needs patchelf, a real runtime and the simulator: run ./dev test"]
fn a_library_that_is_not_found_is_named_and_put_on_the_path_if_it_is_installed() {
    let machine = format!("gfx1030 ROCM_PATH={}/..", runtime_folder());
    let (run, report) = watched(&machine, "--report report", "LD_LIBRARY_PATH= APP RADEON");
    assert!(run.stderr.contains("libradeon.so needs libamdhip64.so.6"), "{}", run.stderr);
    assert_eq!(
        report["fixes"][0]["text"],
        format!("LD_LIBRARY_PATH={}", text(&fs::canonicalize(runtime_folder()).unwrap()))
    );

    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libmine.so");
    fs::copy(fixture("libradeon.so"), &library).unwrap();
    assert!(
        Command::new("patchelf").args(["--add-needed", "libabsent.so.1", text(&library)]).status().unwrap().success()
    );
    let (_, report) = watched("gfx1030", "--report report", &format!("APP {}", text(&library)));
    assert_eq!(
        json!([each(&report["missing"], "name"), each(&report["causes"], "code")]),
        json!([["libabsent.so.1"], ["missing-library"]])
    );
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn an_openmp_program_that_succeeds_on_the_cpu_is_found_out() {
    // The runtime may have a libgomp beside it that was built with no offloading.
    let program = format!("xz -dc {} >~/omp; chmod +x ~/omp; LD_LIBRARY_PATH= ~/omp", text(&fixture("openmp-gcc.xz")));
    let (run, _) = watched("gfx1100", "", &program);
    // Where libgomp's plugin is installed, the program stops instead.
    assert_eq!(run.stderr.contains("But OpenMP did not use the GPU."), run.code == 0, "{}", run.stderr);
    assert!(run.stderr.contains("omp does not load on"), "{}", run.stderr);
    assert_eq!(watched("gfx1100 OMP_TARGET_OFFLOAD=disabled", "", &program).0.stderr, "");
}
