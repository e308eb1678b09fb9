//! Environments, images and prefixes: a row for each package, and fixes that suit whoever holds them.

use gfxfit_core::{Inventory, Outcome, Reader, Verdict, check};
use serde_json::json;

use crate::support::{assert_mentions, fixes, fixture, gist, question, read, reasons, verdict, verdicts};
use crate::synth::{bundle, library, linking, object, tar};

type Files = Vec<(String, Vec<u8>)>;

const SITE: &str = "venv/lib/python3.12/site-packages";

fn extension(hip: u32, targets: &str) -> Vec<u8> {
    linking(&format!("libamdhip64.so.{hip}"), &[bundle(targets)])
}

/// `release` is `name-version`, as a wheel's folder has it.
fn pip(release: &str, files: &[(&str, Vec<u8>)]) -> Files {
    let record: String = files.iter().map(|(path, _)| format!("{path},sha256=x,1\r\n")).collect();
    let record = (format!("{SITE}/{release}.dist-info/RECORD"), record.into_bytes());
    files.iter().map(|(path, bytes)| (format!("{SITE}/{path}"), bytes.clone())).chain([record]).collect()
}

fn rows(verdict: &Verdict) -> Vec<String> {
    let row = |package: &gfxfit_core::PackageVerdict| {
        let fix = package.fixes.first().map_or("-", |fix| &fix.text);
        format!("{} | {} | {} | {fix}", package.title(), package.outcome, package.needs_rocm.as_deref().unwrap_or("-"))
    };
    verdict.packages.iter().map(row).collect()
}

#[test]
fn one_hopeless_package_does_not_hide_the_fix_for_the_others() {
    let files = [
        pip("fast_ops-1.2", &[("fast_ops/_C.so", extension(7, "gfx1030 gfx942"))]),
        pip("only_instinct-0.1", &[("only_instinct/_C.so", extension(7, "gfx942"))]),
        pip("plain-3.0", &[("plain/_speedups.so", linking("libc.so.6", &[]))]),
        pip("wide-2.0", &[("wide/_C.so", extension(7, "gfx1031"))]),
    ];
    let on_radeon = verdict(&tar(&files.concat()), "gfx1031 7.2");
    assert_eq!(
        rows(&on_radeon),
        [
            "fast-ops 1.2 | fails | 7.0 or later | HSA_OVERRIDE_GFX_VERSION=10.3.0",
            "only-instinct 0.1 | fails | 7.0 or later | a build of only-instinct that has gfx1031",
            "wide 2.0 | loads | 7.0 or later | -",
        ]
    );
    assert_mentions(&on_radeon.message, &["only in part", "because of fast-ops and only-instinct"]);
    // The override would not cure them all, so the whole environment is not offered it.
    assert_eq!(fixes(&on_radeon), ["a build of fast-ops and only-instinct that has gfx1031", "--offload-arch=gfx1031"]);
    assert_eq!(on_radeon.fixes[0].packages, ["fast-ops", "only-instinct"]);
    assert_eq!(json!(on_radeon.fixes[0].actions), json!([{ "kind": "install", "rocm": "7.2", "target": "gfx1031" }]));
}

#[test]
fn an_environment_that_mixes_releases_says_so_and_goes_by_most_of_its_packages() {
    let files = [
        pip("a-1", &[("a/_C.so", extension(6, "gfx1100"))]),
        pip("b-1", &[("b/_C.so", extension(6, "gfx1100"))]),
        pip("c-1", &[("c/_C.so", extension(7, "gfx1100"))]),
    ];
    let mixed = verdict(&tar(&files.concat()), "gfx1100");
    assert_eq!(gist(&mixed), "partial mixed-releases");
    assert_mentions(&mixed.reasons[0].message, &["ROCm 6 (a and b)", "ROCm 7 (c)"]);
    assert_eq!(
        mixed.packages.iter().map(|it| it.outcome).collect::<Vec<_>>(),
        [Outcome::Fails, Outcome::Loads, Outcome::Loads]
    );
    assert_eq!(fixes(&mixed), ["a build of c for ROCm 6.4"]);
}

#[test]
fn a_package_that_brings_its_runtime_is_judged_by_that_and_the_others_are_not() {
    let torch =
        [("torch/lib/libamdhip64.so.6.3.42134", linking("", &[])), ("torch/lib/libops.so", extension(6, "gfx1100"))];
    let files = [pip("torch-2.7", &torch), pip("cupy-14", &[("cupy/_C.so", extension(7, "gfx1100"))])];
    let mixed = verdict(&tar(&files.concat()), "gfx1100 7.2");
    assert_eq!(rows(&mixed), ["cupy 14 | loads | 7.0 or later | -", "torch 2.7 | loads | 6.3 | -"]);
    assert_eq!(gist(&mixed), "depends mixed-releases");
}

#[test]
fn a_cuda_build_is_named_and_keeps_the_environment_from_a_yes() {
    let files = [
        pip("torch-2.9.0", &[("torch/lib/libtorch_cuda.so", linking("libcudart.so.12", &[]))]),
        pip("nvidia_cublas_cu12-12.8", &[("nvidia/libcublas.so.12", linking("libcuda.so.1", &[]))]),
        pip("ops-1", &[("ops/_C.so", extension(7, "gfx1100"))]),
    ];
    let with_cuda = verdict(&tar(&files.concat()), "gfx1100");
    assert_eq!(
        rows(&with_cuda),
        ["torch 2.9.0 | no-gpu-code | - | the ROCm build of torch", "ops 1 | loads | 7.0 or later | -"]
    );
    assert_eq!(gist(&with_cuda), "depends cuda-build");
    assert_eq!(gist(&verdict(&tar(&files[1..].concat()), "gfx1100")), "loads");

    for name in ["cudamat", "nvidia_dali_cuda120"] {
        let user = pip(&format!("{name}-1"), &[("user/_C.so", linking("libcudart.so.12", &[]))]);
        assert_eq!(gist(&verdict(&tar(&[user, files[2].clone()].concat()), "gfx1100")), "depends cuda-build");
    }

    let alone = verdict(&tar(&files[0]), "gfx1100");
    assert_eq!((reasons(&alone), fixes(&alone)), (vec!["no-gpu-code", "cuda-build"], vec!["the ROCm build of torch"]));
}

#[test]
fn a_package_fails_with_the_library_that_it_links_and_the_fix_names_that_ones_owner() {
    let status = "Package: libmath1\nVersion: 6.4.4-1\n\nPackage: app\nStatus: install ok installed\nVersion: 1:2.0\n";
    let files = [
        ("var/lib/dpkg/status", status.into()),
        ("var/lib/dpkg/info/libmath1:amd64.list", "/.\n/lib/libmath.so.1\n".into()),
        ("var/lib/dpkg/info/app.list", "/usr/bin/app\n".into()),
        ("usr/lib/libmath.so.1", extension(6, "gfx942")),
        ("usr/bin/app", linking("libmath.so.1", &[])),
        ("opt/tool/lib/libtool.so", extension(6, "gfx1100")),
    ];
    assert_eq!(
        rows(&verdict(&tar(&files), "gfx1100")),
        [
            "app 1:2.0 | fails | 6.0 to 6.4 | a build of libmath1 that has gfx1100",
            "libmath1 6.4.4-1 | fails | 6.0 to 6.4 | a build of libmath1 that has gfx1100",
            "tool | loads | 6.0 to 6.4 | -",
        ]
    );
}

#[test]
fn conda_owns_what_it_installed_and_pip_what_came_later() {
    let python = |path: &str| format!("lib/python3.12/site-packages/{path}");
    let listed = json!({ "files": [python("a/_C.so"), python("a-1.dist-info/RECORD"), python("b/_C.so")] });
    let record = ("venv/conda-meta/py-both-1.0-h1234_0.json".to_owned(), listed.to_string().into_bytes());
    let files = [
        pip("a-1", &[("a/_C.so", extension(6, "gfx942"))]),
        pip("b-2", &[("b/_C.so", extension(6, "gfx942"))]),
        vec![record],
    ];
    let names = verdict(&tar(&files.concat()), "gfx942").packages.into_iter().map(|package| package.title());
    assert_eq!(names.collect::<Vec<_>>(), ["b 2", "py-both 1.0"]);
}

#[test]
fn one_packages_loose_code_is_no_alternative_to_anothers() {
    let files = [pip("a-1", &[("a/k.hsaco", object("gfx942"))]), pip("b-1", &[("b/k.hsaco", object("gfx1100"))])];
    assert_eq!(verdict(&tar(&files.concat()), "gfx1100").outcome, Outcome::Partial);
}

#[test]
fn what_could_not_be_read_is_laid_to_its_package_alone() {
    let cut = extension(7, "gfx1100");
    let files = [pip("a-1", &[("a/_C.so", cut[..cut.len() / 2].to_vec())]), pip("b-1", &[("b/_C.so", cut)])];
    let judged = verdict(&tar(&files.concat()), "gfx1100");
    assert_ne!(judged.outcome, Outcome::Loads);
    assert_eq!((judged.packages[0].name.as_str(), judged.packages[1].outcome), ("a", Outcome::Loads));
}

#[test]
fn each_file_that_lacks_the_gpu_is_named_with_its_own_targets() {
    let files = tar(&[("a.so", library(&[bundle("gfx906")])), ("b.so", library(&[bundle("gfx942")]))]);
    let refused = verdict(&files, "gfx1100");
    assert_mentions(
        &refused.reasons[0].message,
        &["a.so: ", "only for gfx906.", "compiler's default", "no override can help"],
    );
    assert_mentions(&refused.reasons[1].message, &["b.so: ", "only for gfx942."]);
}

#[test]
fn the_headline_has_the_folder_that_was_given() {
    let file = Reader::new().read("tree/usr/lib/liba.so", &library(&[bundle("gfx942")]));
    let report = check(&[Inventory::folder("tree/"), file].into_iter().collect(), &question("gfx942")).unwrap();
    assert!(report.message.starts_with("tree loads"), "{}", report.message);
}

#[test]
fn a_release_and_an_override_come_together_where_neither_is_enough() {
    let refused = verdict(&fixture("libradeon.so"), "RX-6700-XT 7.2");
    assert_eq!(fixes(&refused)[0], "ROCm 6.4\nHSA_OVERRIDE_GFX_VERSION=10.3.0");
}

#[test]
fn the_first_fix_keeps_the_discrete_card() {
    for verdict in verdicts(&fixture("libradeon.so"), "gfx1036,RX-7900-XTX together 6.3") {
        assert_eq!(fixes(&verdict)[0], "HIP_VISIBLE_DEVICES=1");
        assert_mentions(&verdict.fixes[0].message, &["discrete GPU 1", "7900 XTX", "integrated GPU 0"]);
    }
}

#[test]
fn all_gpus_of_a_host_are_judged_by_one_release() {
    let report = check(&read(&library(&[bundle("gfx1100")])), &question("gfx1036,gfx1100 together")).unwrap();
    assert_eq!(report.verdicts[0].rocm, report.verdicts[1].rocm);
    assert_mentions(&report.message, &[&format!("ROCm {}", report.verdicts[0].rocm)]);
}

#[test]
fn an_override_that_is_unsafe_is_mentioned_and_not_offered() {
    let refused = verdict(&library(&[bundle("gfx1100")]), "gfx1151");
    assert_eq!(
        (refused.warnings[0].code.as_str(), fixes(&refused)),
        ("override-withheld", vec!["--offload-arch=gfx1151"])
    );
    assert_mentions(&refused.warnings[0].message, &["HSA_OVERRIDE_GFX_VERSION=11.0.0", "unsafe"]);
}

#[test]
fn a_runtime_that_is_a_package_of_its_own_is_the_one_that_all_meet() {
    let files = [
        pip("rocm_sdk_core-6.3", &[("core/libamdhip64.so.6.3.42134", linking("", &[]))]),
        pip("old-1", &[("old/_C.so", extension(6, "gfx1100"))]),
        pip("new-1", &[("new/_C.so", extension(7, "gfx1100"))]),
    ];
    assert_eq!(
        rows(&verdict(&tar(&files.concat()), "gfx1100")),
        ["new 1 | fails | 7.0 or later | a build of new for ROCm 6.3", "old 1 | loads | 6.3 | -"]
    );
}

#[test]
fn a_package_with_a_build_for_each_release_goes_with_the_others() {
    let builds = [("bnb/libbnb_rocm64.so", extension(6, "gfx1100")), ("bnb/libbnb_rocm72.so", extension(7, "gfx942"))];
    let files = [pip("bnb-1", &builds), pip("ops-1", &[("ops/_C.so", extension(6, "gfx1100"))])];
    let judged = verdict(&tar(&files.concat()), "gfx1100");
    assert_eq!((gist(&judged), judged.rocm.as_str()), ("loads".into(), "6.4"));
}

#[test]
fn two_packages_are_never_builds_of_one() {
    let files = [
        pip("jax_rocm60_plugin-1", &[("jax_rocm60_plugin/_C.so", extension(6, "gfx1100"))]),
        pip("jax_rocm7_plugin-1", &[("jax_rocm7_plugin/_C.so", extension(7, "gfx1100"))]),
    ];
    assert_eq!(gist(&verdict(&tar(&files.concat()), "gfx1100")), "partial mixed-releases");
}

#[test]
fn a_library_that_a_record_lists_and_that_is_gone_is_a_doubt() {
    let less_gone = |mut files: Files| {
        files.retain(|(path, _)| !path.contains("gone"));
        verdict(&tar(&files), "gfx1100")
    };
    let (kept, gone) = (("a/kept.so", extension(7, "gfx1100")), ("a/gone.so", Vec::new()));
    let doubted = less_gone(pip("a-1", &[kept.clone(), gone.clone()]));
    assert_eq!(gist(&doubted), "depends missing-library");
    assert_mentions(&doubted.message, &["gone.so was deleted"]);
    assert_eq!(gist(&less_gone(pip("cupy_rocm-1", std::slice::from_ref(&gone)))), "depends missing-library");
    assert_eq!(gist(&less_gone([pip("a-1", &[kept]), pip("numpy-2", &[gone])].concat())), "loads");
}

#[test]
fn an_override_comes_with_the_triton_that_it_needs() {
    let triton = pip("triton-3.9.0", &[("triton/backends/amd/compiler.py", b"import os\n".to_vec())]);
    let files = [triton, pip("ops-1", &[("ops/_C.so", extension(7, "gfx1030"))])];
    let refused = verdict(&tar(&files.concat()), "gfx1031 7.2");
    assert_eq!(fixes(&refused)[0], "HSA_OVERRIDE_GFX_VERSION=10.3.0\nTriton 3.8");
    assert_eq!(rows(&refused)[1], "triton 3.9.0 | fails | 6.0 or later | Triton 3.8");
}
