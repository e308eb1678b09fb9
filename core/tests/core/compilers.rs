//! Programs that compile as they run. Triton's targets and its cache's JSON are as the real Triton gave them.

use gfxfit_core::analysis::Build;
use gfxfit_core::{Outcome, Question};
use serde_json::json;

use crate::support::{assert_gists, assert_mentions, fixes, gist, read, verdict, warnings};
use crate::synth::{ZSTD, bundle, compressed, library, linking, object, tar};

fn triton(version: &str) -> Vec<u8> {
    let backend = "triton/backends/amd/compiler.py";
    let record = (format!("triton-{version}.dist-info/RECORD"), format!("{backend},sha256=x,1\r\n").into_bytes());
    tar(&[(backend.to_owned(), b"import os\n".to_vec()), record])
}

/// A kernel for gfx942 with each of these amounts of LDS.
fn cache(shared: &[u32]) -> Vec<u8> {
    let entry = |(stages, shared): (usize, &u32)| {
        let metadata = json!({ "num_warps": 4, "num_stages": stages, "shared": shared, "triton_version": "3.9.0" });
        let files = [
            ("add.hsaco", object("gfx942")),
            ("add.json", metadata.to_string().into()),
            ("__grp__add.json", "{}".into()),
        ];
        files.map(|(name, bytes)| (format!("K{stages}/{name}"), bytes))
    };
    tar(&Vec::from_iter((1..).zip(shared).flat_map(entry)))
}

#[test]
fn a_library_that_links_hiprtc_runs_wherever_its_hip_does() {
    let plugin = linking("libhiprtc.so.7 libamdhip64.so.7", &[]);
    assert_mentions(&read(&plugin).summary().message, &["no GPU code", "hiprtc"]);
    let on_radeon = verdict(&plugin, "gfx1032");
    assert_mentions(&on_radeon.message, &["loads", "ROCm 7.0 or later"]);
    assert_eq!(warnings(&on_radeon), ["compiles-at-run-time"]);
    assert_gists(
        &plugin,
        &[("gfx1032 6.4", "fails needs-other-hip"), ("gfx1250 7.2", "fails hipErrorNoDevice gpu-unknown-to-runtime")],
    );
}

#[test]
fn a_compiler_does_not_make_up_for_code_that_fails() {
    let files = tar(&[("nvrtc.so", linking("libhiprtc.so.7", &[])), ("ops.so", library(&[bundle("gfx942")]))]);
    assert_eq!(["gfx942", "gfx1100"].map(|gpu| verdict(&files, gpu).outcome), [Outcome::Loads, Outcome::Fails]);
}

#[test]
fn each_version_of_triton_has_its_own_targets() {
    assert_gists(&triton("3.9.0"), &[("RX-7800-XT", "loads"), ("RX-6600", "fails compiler-lacks-gpu")]);
    let refused = verdict(&triton("3.9.0"), "RX-6600");
    assert_mentions(&refused.reasons[0].message, &["Triton 3.9.0", "gfx1032"]);
    assert_eq!(fixes(&refused), ["Triton 3.8"]);
    assert_gists(&triton("3.8.0"), &[("RX-6600", "loads"), ("RX-6600 5.7", "fails needs-other-hip")]);
    assert_gists(&triton("3.9.0+rocm7.2"), &[("RX-7800-XT", "loads"), ("RX-6600", "depends compiler-not-checked")]);
    assert_gists(&triton("4.0.0"), &[("RX-7800-XT", "depends compiler-not-checked")]);
}

#[test]
fn triton_compiles_again_for_a_gpu_that_its_cache_lacks() {
    assert_gists(&cache(&[0]), &[("gfx942", "loads"), ("gfx90a", "loads"), ("gfx1030", "fails compiler-lacks-gpu")]);
    let other = verdict(&cache(&[0]), "gfx90a");
    assert_eq!((warnings(&other), fixes(&other)), (vec!["compiles-at-run-time"], vec![]));
}

#[test]
fn triton_refuses_a_kernel_with_more_lds_than_the_gpu_has() {
    assert_gists(&cache(&[65_536]), &[("MI300X", "loads")]);
    assert_gists(&cache(&[65_536, 131_072]), &[("MI300X", "partial lds-too-large"), ("MI250X", "loads")]);
    let refused = verdict(&cache(&[131_072]), "MI300X");
    assert_eq!(gist(&refused), "fails lds-too-large");
    assert_mentions(&refused.reasons[0].message, &["131,072", "65,536"]);
}

#[test]
fn kernels_count_the_lds_of_a_launch() {
    let mut kernels = Build::read("cache", cache(&[32_768, 131_072])).kernels(&Question::default()).unwrap();
    let [fits, too_large] = [0, kernels.len() - 1].map(|index| kernels.get(index).unwrap());
    assert_eq!(
        (fits.figures.lds, fits.tuning(), fits.short_path()),
        (Some(32_768), "4 warps, 1 stage".into(), "K1/add.hsaco".into())
    );
    assert_eq!((too_large.figures.dynamic_lds, too_large.waves_per_simd), (Some(131_072), Some(0)));
    assert_mentions(&too_large.advice(), &["cannot launch", "LDS"]);

    kernels.set_dynamic_lds(1024);
    assert!(kernels.iter().all(|kernel| kernel.figures.lds == Some(1024) && kernel.waves_per_simd > Some(1)));
}

/// As Debian's hipBLASLt did, among the recorded programs.
#[test]
fn comgrs_cache_mixes_up_compressed_bundles_on_debians_6_4() {
    let both = ["gfx1100", "gfx1100 gfx942"].map(|targets| compressed(&bundle(targets), 2, ZSTD));
    let (single, several) = (library(&both[..1]), library(&both));
    assert_gists(&single, &[("gfx1100 6.4.3-debian", "depends comgr-cache")]);
    assert_gists(
        &several,
        &[
            ("gfx1100 6.4.3-debian", "partial comgr-cache"),
            ("gfx1100 6.4.3-debian AMD_COMGR_CACHE=0", "loads"),
            ("gfx1100 7.2.4-debian", "loads"),
        ],
    );
    assert_eq!(fixes(&verdict(&several, "gfx1100 6.4.3-debian"))[0], "AMD_COMGR_CACHE=0");
}
