//! Releases with no measured rows, against what their sources say. None of them is an alias of a measured one.

use gfxfit_core::{Outcome, Question, check, releases};

use crate::support::{assert_gists, assert_mentions, fixture, read, verdict, warnings};
use crate::synth::{ZSTD, bundle, compressed, labelled, library, object, patched};

/// AMD's releases, in the order of the patterns below.
const AMD: &str =
    "5.2 5.3 5.4 5.5 5.6 5.7 6.0 6.1 6.2 6.3 6.4 7.0 7.1 7.2 7.9 7.10 7.11 7.12 7.13 7.14 10.0 10.1 latest";

/// A letter for each of [`AMD`]: `Y` loads, `.` fails, `?` depends. The groups are ROCm 5, 6, 7.0 to 7.2, 7.9 to 7.14, and the rest.
#[track_caller]
fn assert_across(bytes: &[u8], words: &str, expected: &str) {
    let letter = |release: &str| match verdict(bytes, &format!("{words} {release}")).outcome {
        Outcome::Loads => 'Y',
        Outcome::Fails => '.',
        Outcome::Depends => '?',
        other => panic!("{other}"),
    };
    let actual: String = AMD.split(' ').map(letter).collect();
    assert_eq!(
        [&actual[..6], &actual[6..11], &actual[11..14], &actual[14..20], &actual[20..]].join(" "),
        expected,
        "{words}"
    );
}

/// The error on each of [`AMD`], by number where it has one.
#[track_caller]
fn assert_errors(bytes: &[u8], words: &str, expected: &str) {
    let numbers = [
        ("InvalidValue", "1"),
        ("InvalidDeviceFunction", "98"),
        ("InvalidImage", "200"),
        ("NoBinaryForGpu", "209"),
        ("InvalidKernelFile", "218"),
        ("SharedObjectInitFailed", "303"),
    ];
    let error = |release| {
        let error = verdict(bytes, &format!("{words} {release}")).error.unwrap_or("-".to_owned());
        numbers
            .iter()
            .find(|(name, _)| error == format!("hipError{name}"))
            .map_or(error, |(_, number)| (*number).to_owned())
    };
    assert_eq!(AMD.split(' ').map(error).collect::<Vec<_>>().join(" "), expected, "{words}");
}

#[test]
fn every_release_has_a_profile() {
    assert_eq!(releases().join(" "), format!("{AMD} 5.2.3-debian 5.7.1-debian 6.4.3-debian 7.2.4-debian"));
}

#[test]
fn the_processors_that_rocr_and_hip_know() {
    for (gpu, rocr, hip) in [
        ("gfx701", "YYYYYY YYYYY ... ...... ...", "YYYYYY YYY.. ... ...... ..."),
        ("gfx803", "YYYYYY YYYYY ... ...... ...", ""),
        ("gfx909", "YYYYYY YYYYY YYY YYYYYY YYY", "...... ..... ... ...... ..."),
        ("gfx1035", "YYYYYY YYYYY YYY YYYYYY YYY", ""),
        ("gfx1036", ".YYYYY YYYYY YYY YYYYYY YYY", "..YYYY YYYYY YYY YYYYYY YYY"),
        ("gfx1100", ".YYYYY YYYYY YYY YYYYYY YYY", ""),
        ("gfx1101", "...YYY YYYYY YYY YYYYYY YYY", ""),
        ("gfx940", ".....Y YYYYY ... ...... ...", ""),
        ("gfx942", ".....Y YYYYY YYY YYYYYY YYY", ""),
        ("gfx1151", "...... .YYYY YYY YYYYYY YYY", ""),
        ("gfx1201", "...... ..YYY YYY YYYYYY YYY", ""),
        ("gfx1152", "...... ...YY YYY YYYYYY YYY", "...... ....Y YYY YYYYYY YYY"),
        ("gfx1153", "...... ....Y YYY YYYYYY YYY", ""),
        ("gfx950", "...... ....Y YYY YYYYYY YYY", "...... ..... YYY YYYYYY YYY"),
        ("gfx1250", "...... ..... ... ....YY YYY", ""),
        ("gfx1154", "...... ..... ... ...... .??", ""),
        ("gfx1251", "...... ..... ... ...... .??", ""),
    ] {
        assert_across(&object(gpu), &format!("{gpu} hsa"), rocr);
        assert_across(&object(gpu), &format!("{gpu} hip-module"), if hip.is_empty() { rocr } else { hip });
    }
}

#[test]
fn generics_and_hips_map_to_them() {
    assert_across(&object("gfx11-generic"), "gfx1100 hsa", "...... ....Y YYY YYYYYY YYY");
    assert_across(&bundle("gfx11-generic"), "gfx1100", "...... ....Y YYY YYYYYY YYY");
    assert_across(&bundle("gfx11-generic"), "gfx1153", "...... ..... .YY YYYYYY YYY");
    assert_across(&bundle("gfx9-generic"), "gfx906", "...... ....Y Y.. ...... ...");
    assert_across(&object("gfx9-generic"), "gfx906 hsa", "...... ....Y YYY YYYYYY YYY");
    assert_across(&object("gfx9-4-generic"), "gfx940 hsa", "...... ....? ... ...... ...");
    assert_across(&bundle("gfx9-4-generic"), "gfx940", "...... ..... ... ...... ...");
    assert_across(&object("gfx12-generic"), "gfx1250 hsa", "...... ..... ... ....?? ?..");
    assert_across(&bundle("gfx12-generic"), "gfx1250", "...... ..... ... ...... ...");
    assert_gists(
        &compressed(&bundle("gfx11-generic"), 2, ZSTD),
        &[("gfx1100 6.4.0", "depends depends-on-runtime"), ("gfx1100 6.4.3", "loads")],
    );
}

#[test]
fn code_object_versions() {
    assert_across(&object("gfx1030/v5"), "gfx1030 hsa", "YYYYYY YYYYY YYY YYYYYY YYY");
    assert_across(&object("gfx1030/v5"), "gfx1030 hip-module", ".????Y YYYYY YYY YYYYYY YYY");
    assert_across(&object("gfx1030/v6"), "gfx1030 hsa", "...... ..YYY YYY YYYYYY YYY");
    assert_across(&object("gfx1030/v6"), "gfx1030 hip-module", "...... ..?YY YYY YYYYYY YYY");
    assert_across(&fixture("v3.hsaco"), "gfx906:sramecc+:xnack+ hip-module", "YYYYYY YYYYY ??. ?..... ...");
}

#[test]
fn compressed_bundles_and_spirv() {
    assert_across(&compressed(&bundle("gfx1030"), 2, ZSTD), "gfx1030", "...... ..YYY YYY YYYYYY YYY");
    assert_across(&compressed(&bundle("gfx1030"), 3, ZSTD), "gfx1030", "...... ....? YYY YYYYYY YYY");
    assert_across(&fixture("spirv.bundle"), "gfx1030", "...... ....? ??? ?????? ???");
    assert_across(&compressed(&fixture("spirv.bundle"), 2, ZSTD), "gfx1030", "...... ..... .?? ?????? ???");
    assert_across(&bundle("gfx1030"), "gfx1030 HIP_FORCE_SPIRV_CODEOBJECT=1", "YYYYYY YYYY. ... ...... ...");
    let spirv = fixture("spirv.bundle")[4096..].to_vec();
    let beside_generic = labelled(&[
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", spirv.clone()),
        ("hipv4-amdgcn-amd-amdhsa--gfx11-generic", object("gfx11-generic")),
    ]);
    assert_across(&beside_generic, "gfx1030", "...... ..... .?? ?????? ???");
    let unknown_environment = labelled(&[("hip-spirv64-amd-amdhsa-unknown-amdgcnspirv", spirv)]);
    assert_gists(
        &unknown_environment,
        &[
            ("gfx1030 6.4.0", "fails hipErrorInvalidValue spirv-not-supported"),
            ("gfx1030 6.4.3", "depends compiled-at-load"),
        ],
    );
}

#[test]
fn the_labels_that_each_matcher_takes() {
    for (id, plain, packed) in [
        ("hip-amdgcn-amd-amdhsa-gfx1030", "YYYYYY ..... ... ...... ...", "...... ..YY? ... ...... ..."),
        ("hipv4-amdgcn-amd-amdhsa-unknown-gfx1030", "...... ..... ... ...... ?YY", "...... ..YYY YYY YYYYYY YYY"),
        ("hcc-amdgcn-amd-amdhsa--gfx1030", "YYYYYY YYYYY YYY YYYYYY YYY", "...... ..... ... ...... ..."),
        ("openmp-amdgcn-amd-amdhsa--gfx1030", "...... ..... ... ...... ...", "...... ..YYY YYY YYYYYY YYY"),
    ] {
        let file = labelled(&[(id, object("gfx1030"))]);
        assert_across(&file, "gfx1030", plain);
        assert_across(&compressed(&file, 2, ZSTD), "gfx1030", packed);
    }
    let reversed = labelled(&[("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-:sramecc+", object("gfx90a"))]);
    assert_across(&reversed, "gfx90a:sramecc+", "...... YYYYY YYY YYYYYY YYY");
}

#[test]
fn the_lookup_sees_4096_bytes_of_the_table() {
    let filler = vec!["gfx900"; 90].join(" ");
    assert_across(&bundle(&format!("gfx1030 {filler}")), "gfx1030", "YYYYYY YYYY. ... ...... ...");
    assert_across(&bundle(&format!("{filler} gfx1030")), "gfx1030", "YYYYYY ..... ... ...... ...");
}

#[test]
fn only_6_4_lets_a_generic_entry_ahead_of_the_specific_one_win() {
    let picked = |release| {
        verdict(&bundle("gfx11-generic gfx1100"), &format!("gfx1100 {release}")).picked.unwrap().target.to_string()
    };
    assert_eq!(["6.3", "6.4", "7.0", "7.13"].map(picked), ["gfx1100", "gfx11-generic", "gfx1100", "gfx1100"]);
}

#[test]
fn one_unmatched_gpu_spoils_others() {
    let (plain, packed) = (bundle("gfx1030"), compressed(&bundle("gfx1030"), 2, ZSTD));
    assert_across(&plain, "gfx1031,gfx1030 together hip", "...... ..... ... ...... ..Y");
    assert_across(&packed, "gfx1031,gfx1030 together hip", "...... ..YY? Y.. ...... ..Y");
    assert_across(&plain, "gfx1031,gfx1030 together hip-module", "YYYYYY YYYYY YYY YYYYYY YYY");
    assert_across(&plain, "gfx1031,gfx1030 together hip ROCR_VISIBLE_DEVICES=1,0", "...... .YYY? YYY YYYYYY YYY");
    assert_across(&plain, "gfx1031,gfx1030 together hip HIP_VISIBLE_DEVICES=1", "YYYYYY YYYYY YYY YYYYYY YYY");
    assert_across(&plain, "gfx803,gfx1030 together hip-module", "YYYYYY YYYYY ... ...... ...");
    assert_across(&bundle("gfx90a"), "gfx90a:sramecc+,gfx90a:sramecc- together hip", "YYYYYY ..... ... ...... ...");
}

#[test]
fn what_the_user_sees() {
    let (absent, refused) = (bundle("gfx906"), labelled(&[("hipv4-amdgcn-amd-amdhsa--gfx1030", object("gfx906"))]));
    assert_errors(
        &absent,
        "gfx1030 hip",
        "crash crash - - - 98 303 98 98 98 98 98 - crash crash crash 200 200 200 200 200 200 200",
    );
    assert_errors(
        &absent,
        "gfx906,gfx1030 together hip",
        "crash crash - - - 98 303 98 98 98 98 98 - crash crash crash 218 218 218 218 218 218 218",
    );
    assert_errors(
        &absent,
        "gfx1030 hip-module",
        "crash crash 209 209 209 209 1 209 209 209 1 1 200 200 200 200 200 200 200 200 200 200 200",
    );
    assert_errors(
        &compressed(&absent, 2, ZSTD),
        "gfx1030",
        "crash crash crash crash crash crash crash crash 209 209 209 209 200 200 200 200 200 200 200 200 200 200 200",
    );
    assert_errors(
        &refused,
        "gfx1030 hip",
        "98 - - - - 303 303 209 209 209 209 209 - crash crash crash crash crash crash crash crash crash crash",
    );
}

#[test]
fn features_that_a_runtime_takes_away() {
    assert_across(&object("gfx90c:xnack-"), "gfx90c:xnack- hsa", "YYYYYY YYYYY YYY YYY... .YY");
    assert_across(&bundle("gfx90c:xnack-"), "gfx90c:xnack-", "YYYYYY YYYYY YYY YYY... ...");
    assert_across(&object("gfx902:xnack+"), "gfx902:xnack+ hsa", "YYYYYY YYYYY YYY YYYYYY Y..");
    assert_across(&object("gfx1250:sramecc+"), "gfx1250 hsa", "...... ..... ... ...... ...");
    assert_gists(
        &patched(&object("gfx1250"), 49, &[0x07]),
        &[("gfx1250 hsa", "fails HSA_STATUS_ERROR_INVALID_ISA_NAME xnack-mismatch")],
    );
}

#[test]
fn overrides_and_other_variables() {
    let file = object("gfx1030");
    assert_across(&file, "gfx1031 hsa HSA_OVERRIDE_GFX_VERSION_1=10.3.0", "...... ..?YY YYY YYYYYY YYY");
    assert_across(&file, "gfx1100 hsa HSA_OVERRIDE_GFX_VERSION=10.3.0", "?????? ????? ??? ?????. ...");
    assert_across(&file, "gfx1030 hsa HSA_OVERRIDE_GFX_VERSION=", "...... ..... ... .....Y YYY");
    assert_across(
        &object("gfx90a:sramecc-"),
        "gfx90a:sramecc+ hsa HSA_ENABLE_SRAMECC=0",
        ".....Y YYYYY YYY YYYYYY YYY",
    );
    assert_gists(
        &file,
        &[
            ("gfx1030 CUDA_VISIBLE_DEVICES=1", "fails hipErrorNoDevice gpu-hidden"),
            ("gfx1030 hsa HIP_VISIBLE_DEVICES=1", "loads"),
        ],
    );
}

#[test]
fn debians_peculiarities_stay_debians() {
    let sibling = "fails HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS no-code-for-gpu";
    assert_gists(
        &object("gfx1030"),
        &[("gfx1034 hsa 6.4.3-debian", "loads"), ("gfx1034 hsa 6.4.3", sibling), ("gfx1034 hsa 7.2.4", sibling)],
    );
    assert_gists(&library(&[bundle("gfx1030")]), &[("RX-6700-XT 5.7.1-debian", "loads")]);
    assert_mentions(&verdict(&library(&[bundle("gfx1030")]), "RX-6700-XT").message, &["any of AMD's ROCm releases"]);
    assert_gists(
        &compressed(&bundle("gfx1030"), 3, ZSTD),
        &[("gfx1030 6.4-debian AMD_COMGR_CACHE=0", "loads"), ("gfx1030 6.4.3", "depends depends-on-runtime")],
    );
}

#[test]
fn a_release_with_no_profile_is_judged_by_the_nearest_and_says_so() {
    for (given, nearest) in [("6.5", "6.4"), ("10.2", "latest"), ("4.5", "5.2")] {
        assert_mentions(
            &verdict(&object("gfx1030"), &format!("gfx1030 {given}")).reasons[0].message,
            &["no rules", &format!("nearest, {nearest}.")],
        );
    }
    for (given, name) in [
        ("ROCm-6.3.3", "6.3"),
        ("6.3.42134", "6.3"),
        ("7.13.0a20260401", "7.13"),
        ("LATEST", "latest"),
        ("7.10", "7.10"),
        ("5.4.3", "5.4"),
        ("6.4.0-47", "6.4.0"),
        ("6.4.60400", "6.4.0"),
        ("6.4.1-83", "6.4"),
        ("7.15.0a20260630", "10.0"),
    ] {
        let verdict = verdict(&object("gfx1030"), &format!("gfx1030 {given}"));
        assert_eq!((verdict.rocm.as_str(), warnings(&verdict)), (name, vec![]));
    }
    let mut question = Question::default();
    question.rocm = Some("six".to_owned());
    assert_mentions(&check(&read(&[]), &question).unwrap_err().to_string(), &["“six” is no ROCm release"]);
}

/// Both were measured on hosts that the tables of measured answers do not have.
#[test]
fn quirks_of_hosts_with_several_kinds_of_gpu() {
    assert_across(
        &bundle("gfx90a gfx1010 gfx1030"),
        "gfx90a,gfx1010,gfx1030 together hip",
        "YYYYYY .YYYY YYY YYYYYY YYY",
    );
    let file = compressed(&bundle("gfx1030 gfx1031 gfx10-3-generic"), 2, ZSTD);
    let picked =
        |release| verdict(&file, &format!("gfx1031,gfx1030 together hip {release}")).picked.unwrap().target.to_string();
    assert_eq!(["6.4.3-debian", "7.2.4-debian"].map(picked), ["gfx10-3-generic", "gfx1030"]);
}
