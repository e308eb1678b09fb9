//! Windows and WSL. The expected values are from CLR's and ROCr's source, and from public reports.

use gfxfit_core::{Os, Outcome, Question, check};

use crate::support::{assert_gists, assert_mentions, fixes, fixture, gist, read, verdict, verdicts};
use crate::synth::{bundle, object, tar};

const AS_GFX1030: &str = "HSA_OVERRIDE_GFX_VERSION=10.3.0";

#[test]
fn a_dll_is_judged_for_windows_by_rules_that_were_only_read() {
    let loading = verdict(&fixture("packages/windows.dll"), "gfx1100");
    assert_eq!((loading.outcome, loading.os), (Outcome::Loads, Os::Windows));
    assert_mentions(&loading.evidence, &["on Windows, read in source", "Nothing was run on Windows"]);
    assert!(loading.releases.iter().all(|(name, _)| !["6.0", "6.3", "6.4.3-debian"].contains(&name.as_str())));
    assert_gists(&fixture("packages/windows.dll"), &[("gfx1100 linux", "fails windows-binary")]);
}

#[test]
fn windows_has_its_own_gpus_and_generics() {
    assert_gists(&object("gfx90a"), &[("gfx90a windows", "fails hipErrorNoDevice gpu-unknown-to-platform")]);
    let outcome = |name: &str, words: &str| verdict(&object(name), &format!("{words} windows")).outcome;
    // ROCm/hip#3899: SDK 6.4 finds an RX 6800 that 7.1 misses.
    assert_eq!(
        ["6.4", "7.1"].map(|it| outcome("gfx1030", &format!("gfx1030 {it}"))),
        [Outcome::Loads, Outcome::Depends]
    );
    // rocm-systems#6309.
    assert_eq!(outcome("gfx11-generic", "gfx1100 7.13"), Outcome::Loads);
    assert_eq!(outcome("gfx12-generic", "gfx1201 7.13"), Outcome::Fails);
}

#[test]
fn windows_is_never_offered_an_hsa_variable_and_gets_powershell() {
    for words in ["gfx1031".to_owned(), format!("gfx1031 {AS_GFX1030}")] {
        let lacking = verdict(&fixture("packages/windows.dll"), &words);
        let expected = ["gfxfit mend input --gpu gfx1031 --to mended/input", "--offload-arch=gfx1031"];
        assert_eq!((lacking.outcome, fixes(&lacking)), (Outcome::Fails, expected.to_vec()), "{words}");
    }
    let both = verdicts(&bundle("gfx1100"), "gfx1036,gfx1100 together windows 6.2");
    assert_eq!(fixes(&both[0])[0], "$env:HIP_VISIBLE_DEVICES = '1'");
}

#[test]
fn the_text_may_name_the_system() {
    let ask = |bytes: &[u8], text| check(&read(bytes), &Question::about(text)).unwrap().verdicts.remove(0);
    let (loose, linux) = (object("gfx1100"), fixture("libradeon.so"));
    assert_eq!(gist(&ask(&loose, "RX 7900 XT, Windows 11")), "loads");
    assert!(ask(&loose, "RX 7800 XT, Windows 11").fixes.iter().all(|fix| !fix.text.contains("HSA_")));
    assert!(ask(&loose, "RX 7800 XT, Windows 11 with WSL2").fixes[0].text.contains("HSA_OVERRIDE"));
    assert_eq!(gist(&ask(&linux, "RX 7900 XT on Windows")), "depends linux-binary");
    assert_eq!(ask(&linux, "RX 7900 XT, Windows 11, WSL").outcome, Outcome::Loads);
}

#[test]
fn under_wsl_the_runtime_must_reach_the_gpu_and_no_override_admits_one() {
    assert_gists(
        &fixture("launch-v5.bundle"),
        &[
            ("gfx1201 wsl 7.0", "fails hipErrorNoDevice wsl-runtime"),
            ("gfx1201 wsl 7.1", "fails hipErrorNoDevice wsl-runtime"),
            ("gfx1201 wsl 7.1 HSA_ENABLE_DXG_DETECTION=1", "loads"),
            ("gfx1201 wsl 7.13", "loads"),
            ("gfx1201 wsl 7.13 HSA_ENABLE_DXG_DETECTION=0", "fails hipErrorNoDevice wsl-runtime"),
            ("gfx1030 wsl 7.13", "fails hipErrorNoDevice gpu-unknown-to-platform"),
        ],
    );
    assert_eq!(fixes(&verdict(&bundle("gfx1201"), "gfx1201 wsl 7.1"))[0], "HSA_ENABLE_DXG_DETECTION=1");
    assert_eq!(fixes(&verdict(&bundle("gfx1030"), "gfx1031 wsl 6.4")), [""; 0]);
}

#[test]
fn under_wsl_a_wheels_own_rocr_has_to_go() {
    let wheel = tar(&[
        ("torch/lib/libtorch_hip.so", fixture("libradeon.so")),
        ("torch/lib/libhsa-runtime64.so.1.14.0", fixture("libraw.so")),
    ]);
    assert_eq!(verdict(&wheel, "gfx1100").outcome, Outcome::Loads);
    let refused = verdict(&wheel, "gfx1100 wsl");
    assert_eq!(gist(&refused), "fails hipErrorNoDevice wsl-runtime");
    assert_eq!(fixes(&refused)[0], "mv -- FOLDER/torch/lib/libhsa-runtime64.so.1.14.0 /var/tmp");

    let cured = tar(&[
        ("torch/lib/libtorch_hip.so", fixture("libradeon.so")),
        ("torch-2.7.dist-info/METADATA", b"Name: torch\nVersion: 2.7\n".to_vec()),
        ("torch-2.7.dist-info/RECORD", b"torch/lib/libtorch_hip.so,,\ntorch/lib/libhsa-runtime64.so,,\n".to_vec()),
    ]);
    assert_eq!(["gfx1100 wsl", "gfx1100"].map(|it| verdict(&cured, it).outcome), [Outcome::Loads, Outcome::Depends]);
}
