//! gfxfit against the compiler in `GFXFIT_CLANG`, which these tests name as they run.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::json;

use crate::support::{each, fixture, run, text};

/// What it printed, if it succeeded.
fn clang(arguments: &[&str]) -> Option<String> {
    let clang = std::env::var_os("GFXFIT_CLANG").expect("GFXFIT_CLANG is not set: run ./dev test-compiler");
    let output = Command::new(clang).args(arguments).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn compile(source: &Path, target: &str, more: &[&str]) -> Option<String> {
    clang(
        &[&["--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-O1", &format!("-mcpu={target}"), text(source)], more]
            .concat(),
    )
}

fn processors() -> Vec<String> {
    println!("{}", clang(&["--version"]).unwrap().lines().next().unwrap());
    let listed = clang(&["--target=amdgcn-amd-amdhsa", "--print-supported-cpus"]).unwrap();
    let names: Vec<String> = listed.lines().filter_map(|line| line.strip_prefix('\t')).map(str::to_owned).collect();
    assert!(names.len() > 60);
    names
}

#[test]
#[ignore = "needs clang 23: run ./dev test-compiler"]
fn the_registry_has_each_of_its_processors_with_the_same_mach_value_features_and_waves() {
    let (folder, source) = (tempfile::tempdir().unwrap(), fixture("src/kernels.cl"));
    processors().par_iter().for_each(|name| {
        let (ours, object) = (run(&["targets", name, "--json"]).json()["targets"][0].take(), folder.path().join(name));
        let built = |target: &str, flag: &str| {
            compile(&source, target, &["-c", flag, "-o", text(&object)]).map(|_| std::fs::read(&object).unwrap())
        };
        assert_eq!(ours["mach"], built(name, "-O2").unwrap()[48], "{name}");
        // The pseudo targets take no target ID.
        if !name.starts_with("generic") {
            let features = ["sramecc", "xnack"]
                .into_iter()
                .filter(|feature| built(&format!("{name}:{feature}+"), "-O2").is_some());
            assert_eq!(ours["features"], json!(features.collect::<Vec<_>>()), "{name}");
            let waves = |flag| {
                built(name, flag)
                    .map(|_| run(&["kernels", text(&object), "--json"]).json()["kernels"][0]["wave_size"].take())
            };
            let mut sizes: Vec<_> = ["-O2", "-mwavefrontsize64"].into_iter().filter_map(waves).collect();
            sizes.dedup();
            assert_eq!(ours["wave_sizes"], json!(sizes), "{name}");
        }
    });
}

/// Kernels that each use some VGPRs, SGPRs or LDS, in workgroups of several sizes.
fn sweep(most_lds: u64) -> String {
    let vgprs = (1..256).step_by(5).map(|last| (format!("\"v{last}\""), 0, "1, 64"));
    let sgprs = (9..90).step_by(4).map(|last| (format!("\"s{last}\""), 0, "1, 64"));
    let sizes = ["1, 64", "1, 256", "1, 1024", "64, 64", "128, 128", "192, 192", "256, 256", "640, 640", "1024, 1024"];
    let amounts = [
        0, 100, 1500, 3300, 6600, 8192, 10_900, 13_000, 16_384, 21_800, 32_768, 43_600, 54_000, 65_536, 109_000,
        163_840, 327_680,
    ];
    let lds = amounts
        .into_iter()
        .filter(|&bytes| bytes <= most_lds)
        .flat_map(|bytes| sizes.map(|size| ("\"v0\"".to_owned(), bytes, size)));
    let kernel = |(index, (clobber, lds, size)): (usize, (String, u64, &str))| {
        let size = match size.split_once(", ").unwrap() {
            (least, most) if least == most => format!("reqd_work_group_size({most}, 1, 1)"),
            _ => format!("amdgpu_flat_work_group_size({size})"),
        };
        let shared =
            if lds > 0 { format!("local volatile char shared[{lds}]; shared[at] = 1;") } else { String::new() };
        format!(
            "__attribute__(({size})) kernel void k{index}(int at) {{ {shared} __asm volatile(\"\" ::: {clobber}); }}\n"
        )
    };
    vgprs.chain(sgprs).chain(lds).enumerate().map(kernel).collect()
}

#[test]
#[ignore = "needs clang 23: run ./dev test-compiler"]
fn occupancy_equals_its_remark_over_a_sweep_of_registers_and_lds() {
    let folder = tempfile::tempdir().unwrap();
    let differences = |name: &String| {
        let target = run(&["targets", name, "--json"]).json()["targets"][0].take();
        let [source, assembly, object] = ["cl", "s", "o"].map(|ending| folder.path().join(format!("{name}.{ending}")));
        std::fs::write(&source, sweep(target["lds_bytes"].as_u64().unwrap())).unwrap();
        let mut modes = vec!["-O1"];
        modes.extend(
            (target["wave_sizes"] == json!([32, 64]))
                .then_some(["-mwavefrontsize64", "-mcumode"])
                .into_iter()
                .flatten(),
        );
        let mut compared = Vec::new();
        for mode in modes {
            compile(&source, name, &[mode, "-S", "-o", text(&assembly)]).unwrap();
            compile(&source, name, &[mode, "-c", "-o", text(&object)]).unwrap();
            let listing = std::fs::read_to_string(&assembly).unwrap();
            let remarks = listing.split(".amdhsa_kernel ").skip(1).map(|rest| {
                let waves = rest.split_once("; Occupancy: ").unwrap().1.lines().next().unwrap();
                (rest.lines().next().unwrap(), waves.parse::<u64>().unwrap())
            });
            let remarks: HashMap<&str, u64> = remarks.collect();
            for kernel in run(&["kernels", text(&object), "--json"]).json()["kernels"].as_array().unwrap() {
                let theirs = remarks[kernel["name"].as_str().unwrap()];
                let figures = ["name", "vgprs", "sgprs", "lds", "declared_workgroup", "waves_per_simd", "limited_by"]
                    .map(|name| &kernel[name]);
                compared.push(
                    (kernel["waves_per_simd"] != theirs)
                        .then(|| format!("{name} {mode}: {} but {theirs}", json!(figures))),
                );
            }
        }
        compared
    };
    let compared: Vec<_> =
        processors().par_iter().filter(|name| name.starts_with("gfx")).flat_map(differences).collect();
    println!("{} kernels", compared.len());
    assert!(compared.len() > 10_000);
    assert_eq!(compared.into_iter().flatten().collect::<Vec<_>>().join("\n"), "");
}

#[test]
#[ignore = "needs clang 23, lld and the offload bundler: run ./dev test-compiler"]
fn each_plan_passes_check_once_it_is_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let lists = [
        ("gfx900,gfx906,gfx908,gfx90a,gfx1010,gfx1012,gfx1030,gfx1031", &["5.2", "5.7", "6.4", "5.2.3-debian"][..]),
        ("gfx90a,gfx942,gfx1030,gfx1100,gfx1101,gfx1102", &["6.0", "6.2", "6.3", "6.4", "6.4.3-debian", "latest"]),
        ("gfx942,gfx950,gfx1100,gfx1150,gfx1151,gfx1200,gfx1201", &["7.0", "7.13", "10.0"]),
    ];
    for (gpus, oldest) in
        lists.into_iter().flat_map(|(gpus, releases)| releases.iter().map(move |oldest| (gpus, oldest)))
    {
        let planned = run(&["plan", "--gpu", gpus, "--rocm", oldest, "--json"]);
        let (plan, built) = (planned.json(), folder.path().join("built"));
        assert_eq!(planned.code, 0, "{plan}");
        let line = format!(
            "-x hip -nogpuinc -nogpulib --no-offload-new-driver --cuda-device-only --gpu-bundle-output -O2 -DUNIT=1 {}",
            plan["flags"]["clang"].as_str().unwrap()
        );
        clang(&line.split(' ').chain([text(&fixture("src/kernels.hip")), "-o", text(&built)]).collect::<Vec<_>>())
            .unwrap();
        for release in plan["releases"].as_array().unwrap() {
            let checked = run(&[
                "check",
                text(&built),
                "--loader=hip",
                "--gpu",
                gpus,
                "--rocm",
                release.as_str().unwrap(),
                "--json",
            ]);
            assert_eq!(
                checked.code,
                0,
                "{} on {release}: {}",
                plan["offload_archs"],
                each(&checked.json()["verdicts"], "outcome")
            );
        }
    }
}
