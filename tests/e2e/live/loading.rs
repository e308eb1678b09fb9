//! Loading and launching.

use serde_json::{Value, json};

use super::known_gpus;
use crate::simulated::{Machine, release_is_at_least};
use crate::support::{each, fixture, run, text};

const MIX: &str = "--launch mix --blocks 2 --threads 3 --arg buffer:i32:6 --arg u8:2 --arg buffer:i32:[1,-2,3,4,5,6] \
    --arg u16:1000 --arg i64:30064771072";

/// `in[i] * 2 + 1000 + 7`, and then `in` as it was.
fn mixed() -> Value {
    json!([[1009, 1003, 1013, 1015, 1017, 1019], [1, -2, 3, 4, 5, 6]])
}

fn launchable() -> &'static str {
    if release_is_at_least("6") { "launch-v5.bundle" } else { "launch-v4.bundle" }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_kernel_returns_the_right_numbers_on_each_gpu_through_each_loader() {
    let objects = tempfile::tempdir().unwrap();
    assert_eq!(run(&["extract", launchable(), "--to", text(objects.path())]).code, 0);
    for gpu in known_gpus().into_iter().chain(["gfx90a,gfx1030"]) {
        for (input, loader) in [(launchable(), "hip"), (launchable(), "hip-module"), (text(objects.path()), "hsa")] {
            let verified = Machine(gpu).run(&format!("verify {input} --loader {loader} --json {MIX}"));
            let results = &verified.json()["results"];
            let expected: Value = gpu.split(',').map(|_| mixed()).collect();
            assert_eq!((verified.code, each(results, "outputs")), (0, expected), "{gpu} {loader}: {results}");
        }
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn outputs_are_compared_and_inputs_come_from_files() {
    let (machine, folder) = (Machine("gfx1030"), tempfile::tempdir().unwrap());
    let (raw, listed) = (folder.path().join("in.bin"), folder.path().join("out.csv"));
    std::fs::write(&raw, [1_i32, -2, 3, 4, 5, 6].map(i32::to_le_bytes).concat()).unwrap();
    std::fs::write(&listed, "\u{feff}1009,1003,1013\r\n1015,1017,1019\r\n").unwrap();
    let mix = format!("verify launch-v4.bundle --json {}", MIX.replace("[1,-2,3,4,5,6]", &format!("@{}", text(&raw))));
    assert_eq!(machine.run(&format!("{mix} --expect @{}", text(&listed))).code, 0);

    let wrong = machine.run(&format!("{mix} --expect 1009,1003,1013,1015,1017,1020"));
    let launch = wrong.json()["results"][0]["launch"].to_string();
    assert!(wrong.code == 1 && launch.contains("1019") && launch.contains("1020"), "{launch}");

    let keep = "verify launch-v4.bundle --launch keep --arg buffer:f32:1 --arg f32:0.1 --expect";
    let codes =
        ["0.1", "0.101", "0.101 --tolerance 0.02"].map(|expected| machine.run(&format!("{keep} {expected}")).code);
    assert_eq!(codes, [0, 1, 0]);
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_launch_that_does_not_suit_its_kernel_is_refused_before_anything_runs() {
    // Any dispatch would crash.
    let machine = Machine("gfx1030 SIMGPU_FAULT=crash");
    let refusals = [
        ("--launch keep --arg buffer:f32:1", "takes a buffer and a value of 4 bytes"),
        ("--launch keep --arg buffer:f32:1 --arg f64:1", "a value of 8 bytes"),
        ("--launch keep --arg buffer:f32:1 --arg f32:1 --threads 2048", "at most 1024 threads"),
        ("--launch kept", "no kernel “kept”"),
    ];
    for (launch, phrase) in refusals {
        let refused = machine.run(&format!("verify launch-v4.bundle {launch}"));
        assert!(refused.code == 2 && refused.stderr.contains(phrase), "{launch}: {}", refused.stderr);
    }
    assert_ne!(machine.run("verify gfx1030.hsaco --loader hsa --json").json()["results"][0]["observed"], "crashed");
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn what_is_seen_bears_out_the_prediction_for_every_fixture() {
    let inputs = [
        "libradeon.so",
        "libgeneric.so",
        "libuneven.so",
        "libraw.so",
        "launch-v4.bundle",
        "launch-v5.bundle",
        "gfx1030.hsaco",
        "gfx90a-xnack-on.hsaco",
        "unlinked.o",
        "undefined.hsaco",
        "generic-in-compressed.bundle",
    ];
    let mut seen = Vec::new();
    for (input, loader) in inputs.iter().flat_map(|input| ["hip", "hip-module", "hsa"].map(|loader| (input, loader))) {
        let verified = Machine("gfx1030").run(&format!("verify {input} --loader {loader} --json")).json();
        assert_eq!(verified["report"], Value::Null, "{input} {loader}");
        seen.push(verified["results"][0]["observed"].clone());
    }
    assert!(seen.contains(&json!("loads")) && seen.contains(&json!("fails")), "{seen:?}");
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn each_distinct_bundle_is_loaded_once_and_a_crash_spares_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "b"] {
        std::fs::copy(fixture("launch-v4.bundle"), folder.path().join(name)).unwrap();
    }
    let verified = Machine("gfx1030").run(&format!("verify {} --loader hip --json", text(folder.path())));
    assert_eq!(each(&verified.json()["results"][0]["loads"], "copies"), json!([2]));

    // HIP runs kernels of its own as it loads, so this crashes each load in turn.
    let crashed =
        Machine("gfx1030 SIMGPU_FAULT=crash").run(&format!("verify launch-v4.bundle libradeon.so --json {MIX}"));
    let result = &crashed.json()["results"][0];
    assert_eq!((crashed.code, &result["loads"][0]["observed"]), (1, &json!("crashed")));
    assert!(
        each(&result["loads"], "observed").as_array().unwrap().iter().filter(|seen| !seen.is_null()).count() == 3,
        "{result}"
    );
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_wrong_prediction_is_loud_and_comes_as_a_report() {
    // Told the wrong release, gfxfit errs about generic code.
    let lie = if release_is_at_least("6.4") { "6.1" } else { "7.2" };
    let verified = run(&["verify", "libgeneric.so", "--rocm", lie, "--launcher", &Machine("gfx1030").launcher()]);
    for phrase in ["GFXFIT PREDICTED WRONGLY", "| GPU | Code | Loader | Predicted | Observed | Detail |"] {
        assert!(verified.stdout.contains(phrase), "{}", verified.stdout);
    }
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn the_selftest_agrees_with_its_predictions_and_runs_generic_code_where_that_loads() {
    let generics = [("gfx942", "gfx9-4"), ("gfx1030", "gfx10-3"), ("gfx1100", "gfx11"), ("gfx1201", "gfx12")];
    for gpu in known_gpus() {
        let tested = Machine(gpu).run("selftest --json");
        let (test, generic) = (tested.json(), generics.iter().find(|(member, _)| *member == gpu));
        assert_eq!((tested.code, &test["report"]), (0, &Value::Null), "{test}");
        let ran = generic.map(|(_, name)| release_is_at_least("6.4").then(|| format!("{name}-generic")));
        let entries = [Some(gpu.to_owned())].into_iter().chain(ran.into_iter().flat_map(|ran| vec![ran; 4]));
        assert_eq!(each(&test["results"], "entry"), json!(entries.collect::<Vec<_>>()));
        assert_eq!(test["unverified"].to_string().contains("no generic"), generic.is_none());
    }
    assert_eq!(Machine("gfx90a,gfx1030").run("selftest --loader hip").code, 0);
    assert_eq!(Machine("gfx1030").run("selftest --loader hsa").code, 0);
    assert_eq!(Machine("gfx1030").run("selftest --require generic").code, i32::from(!release_is_at_least("6.4")));
}

/// A pool that is labelled gfx950 has eight MI325X to a node.
#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn a_build_for_the_pools_label_is_stopped_before_the_job() {
    let gpus = [if release_is_at_least("6") { "gfx942" } else { "gfx90a" }; 8].join(",");
    let checked = Machine(&gpus).run("check gfx950.bundle --here --json");
    assert_eq!((checked.code, each(&checked.json()["verdicts"], "outcome")), (1, json!(vec!["fails"; 8])));
    let verified = Machine(&gpus).run("verify gfx950.bundle --json");
    let results = &verified.json()["results"];
    assert_eq!((verified.code, each(results, "agrees")), (1, json!(vec![true; 8])));
    assert!(!each(results, "observed").as_array().unwrap().contains(&json!("loads")));
}

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn code_of_another_loader_or_system_is_never_tried_through_hip() {
    for (file, why) in [("openmp-llvm", "cannot drive LLVM's OpenMP"), ("packages/windows.dll", "is a Windows binary")]
    {
        let verified = Machine("gfx1030").run(&format!("verify {} --json", text(&fixture(file))));
        let answer = verified.json();
        assert!(verified.code != 0 && answer["unverified"].to_string().contains(why), "{answer}");
        assert!(!each(&answer["results"], "observed").to_string().contains("loads"), "{answer}");
    }
    let asked = Machine("gfx1030").run(&format!("verify {} --loader opencl", text(&fixture("gfx1030.hsaco"))));
    assert!(asked.code == 3 && asked.stdout.contains("cannot drive ROCm's OpenCL"), "{}", asked.stdout);
}
