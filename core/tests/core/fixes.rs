//! Fixes, and which overrides may be offered.

use gfxfit_core::{Outcome, Safety, targets};

use crate::support::{assert_mentions, fixes, fixture, reasons, verdict, verdicts, warnings};
use crate::synth::{ZSTD, bundle, compressed, library, object};

/// Rebuilding is always possible, and needs no mention here.
#[track_caller]
fn assert_first_fix(bytes: &[u8], words: &str, expected: &str) {
    assert_eq!(fixes(&verdict(bytes, words)).first(), Some(&expected), "{words}");
}

/// Each row is from comparing LLVM 22's feature sets by hand: the real GPUs, those they pass for, and the label.
#[test]
fn overrides_are_labelled_by_llvms_feature_sets() {
    for (real, pretended, label) in [
        ("1031 1032 1036", "1030 1035", "identical"),
        ("902 90c", "900", "identical"),
        ("1011", "1012", "identical"),
        ("1152", "1150", "identical"),
        ("1201", "1200", "identical"),
        ("1011 1012 1013", "1010", "safe"),
        ("1101", "1100", "safe"),
        ("1100 1101 1103", "1102", "safe"),
        ("1151 1153", "1150 1152", "safe"),
        ("1102 1103", "1100", "kernel-dependent"),
        ("1103", "1101", "kernel-dependent"),
        ("1150 1152 1153", "1151", "kernel-dependent"),
        ("1010", "1011 1013", "unsafe"),
        ("1100 1102", "1101 1103", "unsafe"),
        ("1150 1151", "1100 1102", "unsafe"),
        ("1100 1103", "1150 1151", "unsafe"),
        ("1010 1012", "1030", "unsafe"),
        ("904 906", "900", "unsafe"),
        ("900", "904 906", "unsafe"),
        ("908 942 950", "90a", "unsafe"),
        ("90a 950", "908 942", "unsafe"),
        ("1250", "1200", "unsafe"),
        ("1201", "1250 1100", "unsafe"),
    ] {
        for (real, pretended) in real
            .split(' ')
            .flat_map(|real| pretended.split(' ').map(move |pretended| (real, format!("gfx{pretended}"))))
        {
            let assignment = format!(
                "HSA_OVERRIDE_GFX_VERSION={}",
                targets(&[&pretended], None).unwrap()[0].version.as_ref().unwrap()
            );
            let overridden = verdict(&bundle(&pretended), &format!("gfx{real} 7.13 {assignment}"));
            let notes = if label == "unsafe" { &overridden.reasons } else { &overridden.warnings };
            let codes: Vec<&str> = notes.iter().map(|note| note.code.as_str()).collect();
            assert_eq!(codes, [format!("override-{label}")], "{real} as {pretended}");
            let offered =
                fixes(&verdict(&bundle(&pretended), &format!("gfx{real} 7.13"))).contains(&assignment.as_str());
            assert_eq!(offered, label != "unsafe", "{real} as {pretended}");
        }
    }
}

#[test]
fn the_safest_override_comes_first() {
    let fix = verdict(&bundle("gfx1100 gfx1102"), "gfx1103").fixes.remove(0);
    assert_eq!((fix.text.as_str(), fix.safety), ("HSA_OVERRIDE_GFX_VERSION=11.0.2", Some(Safety::Safe)));
}

#[test]
fn a_kernel_dependent_override_is_worked_out_from_the_kernels() {
    assert_eq!(verdict(&fixture("hostcall.hsaco"), "gfx1103").fixes[0].safety, Some(Safety::KernelDependent));
    // 160 registers in 32 waves: gfx1100 holds nine such waves a SIMD, and gfx1103 six.
    let heavy = fixture("gfx1100-heavy.hsaco");
    let withheld = verdict(&heavy, "gfx1103");
    assert_eq!((fixes(&withheld), warnings(&withheld)), (vec!["--offload-arch=gfx1103"], vec!["override-withheld"]));
    assert_eq!(warnings(&verdict(&heavy, "gfx1100")), [""; 0]);
    let forced = verdict(&heavy, "gfx1103 HSA_OVERRIDE_GFX_VERSION=11.0.0");
    assert_mentions(
        &forced.reasons[0].message,
        &["1 kernel cannot launch on gfx1103", "heavy uses 160 VGPRs and fits 768 threads, not 1024"],
    );
}

#[test]
fn variables_come_first() {
    assert_first_fix(&bundle("gfx90a:xnack+"), "gfx90a", "HSA_XNACK=1");
    assert_first_fix(&bundle("gfx90a:xnack-"), "gfx90a:xnack+", "HSA_XNACK=0");
    assert_first_fix(&bundle("gfx1031"), "gfx1031 HSA_OVERRIDE_GFX_VERSION=10.3.0", "unset HSA_OVERRIDE_GFX_VERSION");
    assert_first_fix(&bundle("gfx1030"), "gfx1031 HSA_OVERRIDE_GFX_VERSION=10.3", "HSA_OVERRIDE_GFX_VERSION=10.3.0");
    assert_first_fix(&bundle("gfx1030"), "gfx1030 HIP_VISIBLE_DEVICES=1", "unset HIP_VISIBLE_DEVICES");
    assert_first_fix(&bundle("gfx1150"), "gfx1152 6.1", "HSA_OVERRIDE_GFX_VERSION=11.5.0");
    assert_first_fix(&bundle("gfx900:xnack-"), "gfx90c:xnack+ 6.3", "HSA_OVERRIDE_GFX_VERSION=9.0.0 HSA_XNACK=0");
}

#[test]
fn xnack_is_not_offered_where_the_driver_would_refuse_it() {
    assert_eq!(fixes(&verdict(&bundle("gfx90a:xnack+"), "gfx1030,gfx90a together")), ["--offload-arch=gfx90a"]);
    assert_eq!(fixes(&verdict(&bundle("gfx906:xnack+"), "gfx906")), ["--offload-arch=gfx906"]);
}

#[test]
fn a_gpu_is_hidden_by_the_index_that_hip_gives_it() {
    let file = library(&[bundle("gfx1030")]);
    // ROCm 6.0 does not know gfx1150, so HIP counts from the next one.
    assert_first_fix(&file, "gfx1150,gfx1036,gfx1030 together 6.0", "HIP_VISIBLE_DEVICES=1");
    assert_first_fix(&file, "gfx1030,gfx1103,gfx1030 together 6.3", "HIP_VISIBLE_DEVICES=0,2");
}

#[test]
fn an_override_spares_the_other_gpus() {
    let file = library(&[bundle("gfx1030 gfx1100")]);
    assert_first_fix(&file, "gfx1100,gfx1031 together 6.3", "HSA_OVERRIDE_GFX_VERSION_2=10.3.0");
    assert_first_fix(&file, "gfx1100,gfx1031 together 6.1", "HSA_OVERRIDE_GFX_VERSION=10.3.0 ROCR_VISIBLE_DEVICES=1");
}

#[test]
fn then_releases_and_rebuilds() {
    assert_eq!(fixes(&verdict(&bundle("gfx11-generic"), "gfx1100 6.3")), ["ROCm 6.4", "--offload-arch=gfx1100"]);
    assert_eq!(
        fixes(&verdict(&compressed(&bundle("gfx1030"), 3, ZSTD), "gfx1030 6.3")),
        [
            "ROCm 7.0",
            "gfxfit mend input --gpu gfx1030 --rocm 6.3 --to mended/input",
            "COMPRESSED_BUNDLE_FORMAT_VERSION=2"
        ]
    );
    assert_eq!(
        fixes(&verdict(&compressed(&bundle("gfx1030"), 2, ZSTD), "gfx1030 6.1")),
        ["ROCm 6.2", "gfxfit mend input --gpu gfx1030 --rocm 6.1 --to mended/input", "--no-offload-compress"]
    );
    assert_eq!(
        fixes(&verdict(&bundle("gfx906/v6"), "gfx1030 6.1")),
        ["--offload-arch=gfx1030 -mcode-object-version=5"]
    );
    assert_eq!(fixes(&verdict(&bundle("gfx906"), "gfx1201 6.1")), ["ROCm 6.2\n--offload-arch=gfx1201"]);
    assert_eq!(fixes(&verdict(&fixture("unlinked.o"), "gfx1030")), ["ld.lld -shared input -o input.hsaco"]);
    assert_eq!(fixes(&verdict(&fixture("bitcode.bundle"), "gfx1030"))[0], "-fno-gpu-rdc");
}

/// `every_offered_variable_really_loads`, among the live tests, asks a real runtime.
#[test]
fn every_offered_variable_is_a_yes_once_pasted_back() {
    let file = library(&[bundle("gfx900:xnack- gfx90a:xnack+ gfx1010 gfx1030 gfx1100 gfx1150 gfx1200")]);
    let mut tried = 0;
    for (gpu, release) in targets(&[], None)
        .unwrap()
        .iter()
        .filter(|target| !target.products.is_empty())
        .zip(["5.7", "6.3", "7.13", "latest"].iter().cycle())
    {
        let words = format!("gfx1036,{} together {release}", gpu.name);
        for (index, verdict) in verdicts(&file, &words).iter().enumerate() {
            for fix in verdict.fixes.iter().filter(|fix| fix.text.starts_with('H') && !fix.text.contains('\n')) {
                let after = verdicts(&file, &format!("{words} {}", fix.text));
                // An integrated GPU's fix may be to use the other one.
                let cured = if reasons(&after[index]).first() == Some(&"gpu-hidden") { 1 } else { index };
                assert_eq!(after[cured].outcome, Outcome::Loads, "{words} {}", fix.text);
                tried += 1;
            }
        }
    }
    assert!(tried > 30, "{tried}");
}

#[test]
fn a_file_that_is_fine_gets_advice_and_no_fix() {
    let fine = verdict(&object("gfx1030"), "gfx1030");
    assert_eq!((fine.fixes, fine.reasons), (vec![], vec![]));
    assert_mentions(&fine.advice.unwrap(), &["elsewhere"]);
}

#[test]
fn bundles_that_want_opposite_xnack_modes_get_a_rebuild_and_no_variable() {
    let torn = verdict(&library(&[bundle("gfx90a:xnack+"), bundle("gfx90a:xnack-")]), "gfx90a 6.3");
    assert_eq!(fixes(&torn), ["--offload-arch=gfx90a"]);
}
