//! What the loader accepts and is still no yes.

use gfxfit_core::{Outcome, Question, check};

use crate::support::{
    assert_gists, assert_mentions, fixes, fixture, gist, question, read, verdict, verdicts, warnings,
};
use crate::synth::{ZSTD, bundle, compressed, library, object, patched, tar};

const AS_GFX1030: &str = "HSA_OVERRIDE_GFX_VERSION=10.3.0";

#[test]
fn an_unsafe_override_is_no_yes_and_the_fix_takes_it_away() {
    for gpu in ["gfx1010", "gfx906"] {
        let forced = verdict(&fixture("gfx1030.hsaco"), &format!("{gpu} 6.3 {AS_GFX1030}"));
        assert_eq!(gist(&forced), "depends override-unsafe");
        assert_mentions(&forced.message, &["unsafe override", "fault"]);
        assert_eq!(forced.binaries[0].outcome, Outcome::Depends);
        assert_eq!(fixes(&forced), [format!("unset HSA_OVERRIDE_GFX_VERSION\n--offload-arch={gpu}")]);
    }
    let needless = verdict(&bundle("gfx1010 gfx1030"), &format!("gfx1010 6.3 {AS_GFX1030}"));
    assert_eq!(fixes(&needless), ["unset HSA_OVERRIDE_GFX_VERSION"]);
    assert_gists(&fixture("gfx1030.hsaco"), &[(&format!("gfx1031 {AS_GFX1030}"), "loads")]);
}

#[test]
fn kernels_that_do_not_fit_the_real_gpu_are_no_yes() {
    let words = "gfx1102 HSA_OVERRIDE_GFX_VERSION=11.0.0";
    assert_gists(&fixture("gfx1100-heavy.hsaco"), &[(words, "depends workgroup-too-large"), ("gfx1100", "loads")]);
    assert_gists(&fixture("hostcall.hsaco"), &[(words, "loads")]);
}

#[test]
fn another_processors_code_is_a_yes_only_if_the_two_are_alike() {
    let alike = verdict(&object("gfx1030"), "gfx1034 hsa 6.4.3-debian");
    assert_eq!((alike.outcome, warnings(&alike)), (Outcome::Loads, vec!["foreign-code"]));
    assert_gists(&object("gfx900"), &[("gfx906 hsa 6.4.3-debian", "depends foreign-code")]);
    assert_gists(&object("gfx12-generic"), &[("gfx1250 hsa 7.13", "depends foreign-code")]);
}

#[test]
fn a_library_that_another_gpu_would_void_is_no_yes() {
    let voided = verdicts(&library(&[bundle("gfx1030")]), "gfx1030,gfx1036,gfx1030 together 6.4").remove(0);
    assert_eq!((gist(&voided).as_str(), fixes(&voided)[0]), ("depends late-library", "HIP_VISIBLE_DEVICES=0,2"));
}

#[test]
fn code_that_hip_has_yet_to_compile_or_may_crash_on_is_no_yes() {
    let spirv = verdict(&fixture("spirv.bundle"), "gfx1201");
    assert_eq!((gist(&spirv).as_str(), fixes(&spirv)), ("depends compiled-at-load", vec!["--offload-arch=gfx1201"]));
    let old = verdict(&compressed(&bundle("gfx1030"), 1, ZSTD), "gfx1030 6.3");
    assert_eq!((gist(&old).as_str(), fixes(&old)[1]), ("depends compressed-v1", "COMPRESSED_BUNDLE_FORMAT_VERSION=2"));
}

#[test]
fn a_release_with_no_rules_gives_no_yes_but_may_give_a_no() {
    for release in ["3.5", "4", "6.5", "10.2", "99.1"] {
        assert_gists(&object("gfx1030"), &[(&format!("gfx1030 {release}"), "depends nearest-release")]);
        assert_eq!(verdict(&object("gfx1030"), &format!("gfx1100 {release}")).outcome, Outcome::Fails);
    }
    let debians = verdict(&object("gfx1030"), "gfx1030 6.1.2-debian");
    assert_eq!((debians.outcome, warnings(&debians)), (Outcome::Loads, vec!["nearest-release"]));
}

#[test]
fn with_no_release_given_unreleased_source_gives_no_yes() {
    assert_eq!(verdict(&object("gfx1030"), "gfx1030").rocm, "10.1");
    let generic = fixture("gfx12-5-generic.hsaco");
    assert_gists(&generic, &[("gfx1250", "depends depends-on-release"), ("gfx1250 latest", "loads")]);
}

#[test]
fn a_major_number_stands_for_each_of_its_releases() {
    assert_eq!(verdict(&object("gfx1100"), "gfx1100 7").message, "input loads on gfx1100 with ROCm 7.x.");
    let generic = verdict(&object("gfx11-generic"), "gfx1100 6.x");
    assert_eq!(gist(&generic), "depends depends-on-release");
    assert_mentions(&generic.reasons[0].message, &["loads with 6.4 but not with 6.0"]);
    assert_gists(&fixture("libradeon.so"), &[("gfx1100 7", "fails needs-other-hip"), ("gfx1100 6", "loads")]);
}

#[test]
fn a_host_library_that_the_dynamic_linker_may_refuse_is_no_yes() {
    let refused = verdict(&fixture("libfreebsd.so"), "gfx1100");
    assert_eq!((gist(&refused).as_str(), fixes(&refused)), ("fails host-binary-refused", vec![]));
    assert_mentions(&refused.reasons[0].message, &["ELF file OS ABI invalid"]);
    let both = tar(&[("a.so", fixture("libfreebsd.so")), ("b.so", fixture("libradeon.so"))]);
    assert_gists(&both, &[("gfx1100", "partial host-binary-refused")]);

    let stack = verdict(&fixture("libexecstack.so"), "gfx1030");
    assert_eq!(gist(&stack), "depends executable-stack");
    assert_mentions(&stack.message, &["glibc 2.41"]);
}

#[test]
fn a_git_lfs_pointer_in_place_of_a_library_is_unread() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9000\n", "0".repeat(64));
    let with = |name| tar(&[("libgood.so", fixture("libradeon.so")), (name, pointer.clone().into_bytes())]);
    assert_gists(&with("libother.so"), &[("gfx1100", "unknown git-lfs-pointer")]);
    assert_gists(&with("model.safetensors"), &[("gfx1100", "loads")]);
    assert_gists(pointer.as_bytes(), &[("gfx1100", "unknown git-lfs-pointer")]);
}

#[test]
fn half_a_file_is_told_to_be_downloaded_again_and_gets_no_other_fix() {
    for name in ["libradeon.so", "packages/python.whl"] {
        let whole = fixture(name);
        let report = check(&read(&whole[..whole.len() / 2]), &question("gfx1031,gfx1030")).unwrap();
        assert_eq!(report.message, "input is cut short. Download or copy it again.", "{name}");
        assert!(report.verdicts.iter().all(|verdict| verdict.outcome != Outcome::Loads && verdict.fixes.is_empty()));
    }
}

#[test]
fn the_headline_says_how_much_a_filter_left() {
    let files = [("a.so", "libradeon.so"), ("b.so", "libradeon.so"), ("tests/c.so", "libraw.so")];
    let inventory = read(&tar(&files.map(|(path, name)| (path, fixture(name)))));
    let mut question = question("gfx1100 6.3");
    question.exclude = vec!["tests".to_owned()];
    let report = check(&inventory, &question).unwrap();
    assert_eq!(report.message, "input (2 of 3 files) loads on gfx1100 with ROCm 6.3.");
    assert_mentions(&report.to_markdown(), &["2 of 3 files"]);
}

#[test]
fn a_gate_does_not_pass_damaged_code() {
    let mut gate = question("gfx1030");
    gate.expect_targets = Some("gfx1030".to_owned());
    let passed = |bytes: &[u8]| check(&read(bytes), &gate).unwrap().expected_targets.unwrap().passed;
    let sound = fixture("gfx1030.hsaco");
    assert_eq!([passed(&sound), passed(&patched(&sound, 2835, &[8]))], [Some(true), None]);
}

#[test]
fn an_error_of_hsas_does_not_take_a_library_away_from_hip() {
    let mut question = question("gfx1100");
    question.error = Some("HSA_STATUS_ERROR_INVALID_CODE_OBJECT".to_owned());
    assert_eq!(gist(&check(&read(&fixture("libradeon.so")), &question).unwrap().verdicts[0]), "loads");
}

#[test]
fn a_shipped_runtime_gives_the_rules_and_has_no_vote() {
    let rocr = ("lib/libhsa-runtime64.so.1.14.60303", library_with_raw(&["gfx1100", "gfx1152"]));
    let hip = ("lib/libamdhip64.so.6.3.60303", fixture("libhost.so"));
    let install = tar(&[rocr.clone(), hip.clone()]);
    assert_gists(&install, &[("gfx1152", "fails hipErrorNoDevice gpu-unknown-to-hip"), ("gfx1030", "loads")]);
    let alone = tar(std::slice::from_ref(&rocr));
    assert_eq!(["gfx1152", "gfx1030"].map(|gpu| verdict(&alone, gpu).outcome), [Outcome::Loads, Outcome::Fails]);

    let app = tar(&[rocr, hip, ("lib/libapp.so", library(&[bundle("gfx1030")]))]);
    assert_eq!(["gfx1030", "gfx1100"].map(|gpu| verdict(&app, gpu).outcome), [Outcome::Loads, Outcome::Fails]);
    let mut gate = question("gfx1030");
    gate.expect_targets = Some("gfx1030".to_owned());
    assert_eq!(check(&read(&app), &gate).unwrap().expected_targets.unwrap().passed, Some(true));
}

fn library_with_raw(targets: &[&str]) -> Vec<u8> {
    let data: Vec<u8> = targets.iter().flat_map(|target| object(target)).collect();
    crate::synth::host_elf(3, &[(".data", &data)])
}

#[test]
fn a_build_may_be_named_for_a_releases_nightly_number() {
    let builds = ["libdemo_rocm714.so", "libdemo_rocm715.so"].map(|name| (name, library(&[bundle("gfx1100")])));
    assert_gists(&tar(&builds), &[("gfx1100", "loads"), ("gfx1100 10.0", "loads")]);
}

#[test]
fn each_of_several_like_gpus_gets_a_fix_that_is_aimed_at_it() {
    let file = library(&[bundle("gfx1030 gfx1100")]);
    let words = "gfx1100,gfx1031,gfx1031,gfx1031 together 6.3";
    for (index, verdict) in verdicts(&file, words).iter().enumerate().skip(1) {
        let fix = fixes(verdict)[0];
        assert_eq!(
            fix,
            format!(
                "HSA_OVERRIDE_GFX_VERSION_{}=10.3.0{}",
                index + 1,
                if index > 1 { format!(" HIP_VISIBLE_DEVICES=0,{index}") } else { String::new() }
            )
        );
        assert_eq!(verdicts(&file, &format!("{words} {fix}"))[index].outcome, Outcome::Loads);
    }
}

/// The replay works each kind of GPU out once, and must still count them all.
#[test]
fn a_large_host_gets_the_indexes_of_all_its_usable_gpus() {
    let gpus = ["gfx1036", "gfx1100", "gfx1100", "gfx942"].repeat(4).join(",");
    let all = verdicts(&library(&[bundle("gfx942 gfx1100")]), &format!("{gpus} together 7.13"));
    let usable: Vec<String> = (0..16).filter(|index| index % 4 != 0).map(|index| index.to_string()).collect();
    for verdict in [&all[1], &all[2], &all[15]] {
        assert_eq!(fixes(verdict)[0], format!("HIP_VISIBLE_DEVICES={}", usable.join(",")));
    }
}

#[test]
fn a_file_that_is_named_as_code_and_has_none_is_a_doubt() {
    let beside = |name: &str, bytes: &[u8]| {
        gist(&verdict(&tar(&[("lib/libgpu.so", library(&[bundle("gfx1030")])), (name, bytes.to_vec())]), "gfx1030"))
    };
    assert_eq!(beside("lib/libplugin.so", b""), "depends missing-library");
    assert_eq!(beside("lib/attention.hsaco", b"<html>Not found</html>"), "depends missing-library");
    assert_eq!(beside("lib/libscript.so", b"INPUT(libgpu.so)"), "loads");
}

#[test]
fn a_sentence_sets_the_variable_that_it_means_to() {
    let outcome = |text: &str| check(&read(&object("gfx1030")), &Question::about(text)).unwrap().verdicts[0].outcome;
    assert_eq!(outcome("RX 6700 XT with HSA_OVERRIDE_GFX_VERSION set to 10.3.0"), Outcome::Loads);
    assert_eq!(outcome(&format!("RX 6700 XT without {AS_GFX1030}")), Outcome::Fails);
}
