//! Failures that users have reported, each rebuilt in miniature.

use gfxfit_core::{Inventory, Outcome, Reader, StepKind, check};

use crate::support::{
    assert_gists, assert_mentions, counts, fixes, fixture, gist, question, read, verdict, verdicts, warnings,
};
use crate::synth::{ZSTD, bundle, compressed, library, object, patched};

#[test]
fn a_radeon_one_digit_away_from_a_supported_one() {
    let verdict = verdict(&library(&[bundle("gfx906 gfx1030 gfx1100")]), "gfx1031 5.7.1");
    assert_eq!(gist(&verdict), "fails hipErrorInvalidDeviceFunction no-code-for-gpu");
    assert_mentions(&verdict.reasons[0].message, &["The gfx1030 code is for a similar GPU"]);
    let mend = "gfxfit mend input --gpu gfx1031 --rocm 5.7 --to mended/input";
    assert_eq!(fixes(&verdict), ["HSA_OVERRIDE_GFX_VERSION=10.3.0", mend, "--offload-arch=gfx1031"]);
    assert_mentions(&verdict.fixes[0].message, &["the same instruction set", "workaround"]);
    assert_mentions(&verdict.evidence, &["Judged for ROCm 5.7 on Linux", "AMD's build"]);
}

#[test]
fn an_integrated_gpu_spoils_it_for_the_discrete_one() {
    let file = library(&[bundle("gfx1100 gfx1101 gfx1102")]);
    let both = verdicts(&file, "gfx1036,gfx1100 together 7.13");
    assert_eq!(
        both.iter().map(gist).collect::<Vec<_>>(),
        ["fails hipErrorInvalidImage no-code-for-gpu", "fails hipErrorInvalidImage spoiled-by-other-gpu"]
    );
    assert_eq!(fixes(&both[1])[0], "HIP_VISIBLE_DEVICES=1");
    let others = [
        ("gfx1100 7.13", "loads"),
        ("gfx1036,gfx1100 together 7.10", "fails crash spoiled-by-other-gpu"),
        ("gfx1036,gfx1100 together", "depends depends-on-release"),
    ];
    assert_gists(&file, &others);
}

#[test]
fn one_library_of_many_lacks_the_target() {
    let files = [("torch/libtorch_hip.so", "gfx90a gfx1030"), ("torch/libhipblaslt.so", "gfx90a gfx942 gfx1100")];
    let inventory: Inventory =
        files.into_iter().map(|(path, targets)| Reader::new().read(path, &library(&[bundle(targets)]))).collect();
    let verdict = check(&inventory, &question("gfx1030")).unwrap().verdicts.remove(0);
    assert_eq!(
        verdict.binaries.iter().map(|binary| binary.outcome).collect::<Vec<_>>(),
        [Outcome::Loads, Outcome::Fails]
    );
    assert_eq!(verdict.outcome, Outcome::Partial);
    assert_mentions(&verdict.reasons[0].message, &["libhipblaslt.so: There is no code for gfx1030"]);
}

#[test]
fn the_code_object_is_newer_than_the_runtime() {
    let verdict = verdict(&fixture("gfx1030.hsaco"), "gfx1030 6.1 hsa");
    assert_eq!(gist(&verdict), "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT code-object-version");
    assert_mentions(&verdict.reasons[0].message, &["version 6", "not corrupt"]);
    assert_eq!(fixes(&verdict), ["ROCm 6.2", "-mcode-object-version=5"]);
    assert_mentions(
        &crate::support::verdict(&fixture("gfx1030.hsaco"), "gfx1030 6.1").reasons[0].message,
        &["ROCm 6.3 or later"],
    );
    // A generic cannot step down by itself.
    assert_eq!(
        fixes(&crate::support::verdict(&object("gfx11-generic"), "gfx1100 6.1")),
        ["ROCm 6.4", "--offload-arch=gfx1100 -mcode-object-version=5"]
    );
}

#[test]
fn the_compiler_knows_a_target_before_the_runtime_does() {
    let known = verdict(&fixture("gfx12-5-generic.hsaco"), "gfx1250 7.13 hsa");
    assert_eq!(gist(&known), "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT target-unknown-to-runtime");
    assert_eq!(
        (known.steps.last().unwrap().step, fixes(&known)),
        (StepKind::Isa, vec!["ROCm latest", "--offload-arch=gfx1250"])
    );
    assert_mentions(&known.reasons[0].message, &["valid", "0x5b"]);
    let unknown = verdict(&patched(&fixture("gfx12-5-generic.hsaco"), 48, &[0x77]), "gfx1250");
    assert_eq!(gist(&unknown), "unknown unknown-mach");
    assert_mentions(&unknown.reasons[0].message, &["unknown", "0x77"]);
}

#[test]
fn same_processor_other_xnack_mode() {
    for release in ["7.2", "latest"] {
        let verdict = verdict(&library(&[bundle("gfx90c:xnack-")]), &format!("gfx90c:xnack+ {release}"));
        assert_eq!((verdict.outcome, verdict.reasons[0].code.as_str()), (Outcome::Fails, "xnack-mismatch"));
        assert_mentions(&verdict.reasons[0].message, &["xnack-", "xnack+"]);
    }
}

#[test]
fn a_hsaco_that_is_not_an_elf_file() {
    let file = compressed(&bundle("gfx1151/v6"), 3, ZSTD);
    assert_gists(
        &file,
        &[
            ("gfx1151 7.2.3", "loads"),
            ("gfx1151 7.2.3 hsa", "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT bundle-given-to-hsa"),
        ],
    );
    assert_mentions(fixes(&verdict(&file, "gfx1151 7.2.3 hsa"))[0], &["gfxfit extract input", "--gpu gfx1151"]);
}

#[test]
fn a_kernel_needs_hostcall() {
    let verdict = verdict(&fixture("hostcall.hsaco"), "gfx1100");
    assert_eq!((verdict.outcome, warnings(&verdict)), (Outcome::Loads, vec!["needs-pcie-atomics"]));
    assert_mentions(&verdict.warnings[0].message, &["talkative", "PCIe atomics"]);
}

#[test]
fn invalid_isa_that_means_too_many_registers() {
    let mut question = question("gfx906");
    question.error =
        Some("HSA_STATUS_ERROR_INVALID_ISA: The instruction set architecture is invalid. code: 0x100f".to_owned());
    let report = check(&read(&fixture("gfx906-heavy.hsaco")), &question).unwrap();
    let found = report.error_match.unwrap();
    assert_eq!((report.verdicts[0].outcome, found.explained), (Outcome::Loads, Some(true)));
    // 256 registers a lane hold two such waves on each of four SIMDs.
    assert_mentions(&found.message, &["the target is right", "heavy uses 120 VGPRs and fits 512 threads"]);
}

#[test]
fn many_compressed_bundles_in_one_library() {
    let unit = |index: u16| {
        compressed(&bundle(if index == 63 { "gfx90a" } else { "gfx90a gfx1100" }), 2 + index % 2, index / 2 % 2)
    };
    let file = library(&(0..64).map(unit).collect::<Vec<_>>());
    assert_eq!(counts(&read(&file)), ["gfx90a 64 64", "gfx1100 63 63"]);
    assert_gists(&file, &[("gfx90a", "loads"), ("gfx1100", "partial hipErrorInvalidImage no-code-for-gpu")]);
}
